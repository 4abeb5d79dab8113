// What the families for CPUs share: the model of a core, and the division of a product among the
// cores. Each share of it is a job of the scheduler.
#pragma once

#include "gemm/family.hpp"
#include "gemm/hardware.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <cmath>
#include <functional>

namespace clgemm::engine {

Reason unless_cpu(const Problem& problem, const DeviceFacts& device);
Reason unless_threads_run(int width, int split_k, const Problem& problem,
                          const DeviceFacts& device);

/// Whether a launch takes longer than the product, however that is computed. One program should
/// then serve all shapes.
bool is_tiny(const Problem& problem);

/// They prefetch otherwise than Intel's. See cl_kernels/common/thread.cl.
inline bool is_amd_cpu(const DeviceFacts& device) { return device.vendor == "AuthenticAMD"; }

/// The reals of `type` in a vector register.
int register_width(Type type, const DeviceFacts& device);
int register_count(const DeviceFacts& device);

/// The largest multiple of `unit` up to `count`, but at least `unit`.
int whole(Index count, int unit);

/// One step of a micro-kernel that loads `rows` and `cols` vectors, and multiplies each pair.
double step_cycles(int rows, int cols);

struct Division {
  Extents share;  ///< A block of C, and the step in k.
  int split_k = 1;
  double cycles = 0;  ///< Until the last core has finished.
};

using ShareCycles = std::function<double(double rows, double cols, double depth)>;

/// What decides how small jobs should be. See cl_kernels/cpu/dealer.cl.
struct Dealing {
  double lag = 0.3;  ///< The slowest of many threads ends about so much of a job late.
  /// What a job of one step is spared if the thread's last had the same columns.
  ShareCycles kept;
  /// If not 0, idle threads take over rows of a job, down to about so many.
  Index least_rows = 0;
};

/// The quickest division into shares of whole `unit`s, up to the `most` that a group can hold.
Division divide_among_cores(const Extents& unit, const Extents& most, int split_k,
                            const ShareCycles& cycles, const Problem& problem,
                            const DeviceFacts& device, const Dealing& dealing);

/// All of a product but the family's own constants, kernel and proof.
Product threads_product(const Division& division, int width, const Problem& problem,
                        const DeviceFacts& device, Type beside_codes = any_coded_type);

/// The `tiles` for make_offer_with_splits(). Shares adapt to any number of spans, so this has it
/// try from a sixteenth of the cores up to all of them.
Index nominal_tiles(const Problem& problem);

}  // namespace clgemm::engine
