// The start of a routine's program, and the arguments that its kernels take.
#pragma once

#include "blas/steps.hpp"
#include "gemm/arguments.hpp"

namespace clgemm::blas {

namespace arguments = engine::arguments;
using arguments::argument;

/// Member for member as in cl_kernels/blas/range.cl.
struct Range {
  Index first = 0, end = 0;

  Index size() const { return end - first; }
};

/// Member for member as Region in cl_kernels/blas/region.cl.
struct RegionArgument {
  arguments::View view;
  std::int64_t rows, cols;
  std::int64_t below, above;
  std::int64_t row_growth, col_growth;
  std::int64_t unit_diagonal;
};

RegionArgument region_argument(const View& view);
RegionArgument without_diagonal(const View& triangle);

/// The reals that a work-item moves at a time: a CPU's vector register, or 16 bytes of sums.
int natural_width(const Steps& steps, Type type);

/// The same for a kernel that keeps up with a GPU's memory: 16 bytes as they are stored, if the
/// registers allow.
int stored_width(const Steps& steps, Type type);

/// Whether a GPU's work-item must hold half as much at a time, lest it spill.
bool has_few_registers(const Steps& steps);

/// Whether so many waits for memory, one after another, take longer than a launch.
inline bool outlasts_a_launch(const engine::Gpu& gpu, Index waits) {
  return static_cast<double>(waits) * gpu.memory_latency > gpu.device_launch;
}

bool lies_along_rows(const View& view);
/// The view or its transpose, whichever does.
View along_rows(const View& view);
/// Whether the rows of a claimed view are contiguous, and each starts with an aligned run.
bool has_aligned_rows(const Steps& steps, const View& view, Index run);

/// What GEMM's kernels start with, region.cl and arithmetic.cl, for work-groups of so many items.
ProgramSource start_source(const Steps& steps, Type input, Type output, int width, Index items);

}  // namespace clgemm::blas
