// The steps of one call of a routine: its own kernels and GEMMs, each after the one before.
#pragma once

#include "gemm/engine.hpp"
#include "runtime/runtime.hpp"

#include <functional>
#include <map>

namespace clgemm::blas {

using runtime::Access;
using runtime::Grid;
using runtime::ProgramSource;
using runtime::View;
using Loan = runtime::ScratchPool::Loan;

/// Each kernel pattern comes in two styles.
enum class Style {
  threads,  ///< A work-group of one item is a CPU's thread. This runs on any device.
  groups,   ///< Neighbouring work-items take neighbouring elements, as GPUs need.
};

struct Request {
  runtime::Events events;
  std::string_view plan;
  F32Math math = F32Math::strict;
  Index index_base = 0;
  bool skip_nan = false;
};

/// What a handle keeps for the routines.
struct Workshop {
  runtime::Runtime& runtime;
  engine::Engine& engine;
  /// Guarded by the runtime's mutex.
  std::map<std::pair<ProgramSource, std::string_view>, cl::Kernel> kernels{};
  /// For the lists of the call that has the runtime's turn with scratch.
  cl::Buffer list{};
};

class Steps {
 public:
  /// Enqueues what `routine` asks for, and gives the caller its events. If the kernels in groups
  /// cannot run here, it starts again with threads. Returns the name of the plan.
  static std::string run(Workshop& workshop, const Request& request,
                         const std::function<void(Steps&)>& routine);

  Steps(const Steps&) = delete;
  ~Steps();

  const DeviceFacts& device() const { return workshop_.runtime.facts; }
  const cl::Context& context() const { return workshop_.runtime.context; }
  Style style() const { return style_; }
  const Request& request() const { return request_; }

  /// The largest power of two up to `wanted` that the device allows along axis 0. 1 for threads.
  Index group_size(Index wanted) const;

  /// For a kernel that says EACH_JOB, with work-groups of so many items. `turns` bounds how often
  /// one item goes round all the loops of a job that are not unrolled.
  Grid grid(Index jobs, Index items, Index turns) const;

  struct Use {
    const View& view;
    Access access;
  };
  /// Checks views against their buffers, and that none that is written overlaps itself or another.
  /// Empty ones are passed over. Call it once, before the first step. Only then may `aligns` be.
  void claim(std::initializer_list<Use> uses);
  /// Whether element 0 of a claimed buffer, or of the workspace, lies on so many bytes.
  bool aligns(cl_mem buffer, Index bytes) const;

  /// The most that a workspace can have: half of the scratch limit. GEMM has the rest.
  Index workspace_limit() const;
  /// Scratch memory until the call ends, or null if there is no room. Ask until it is given.
  cl_mem workspace(Index bytes) { return borrow(bytes, false).buffer(); }
  /// The same for a call that runs GEMMs. It starts at an offset.
  const Loan& shared_workspace(Index bytes) { return borrow(bytes, true); }
  /// A copy of host memory, for the steps to read until the next is made.
  cl_mem upload(std::span<const std::byte> bytes);

  /// The kernel's arguments are `block` and then the buffers, which may be null.
  template <class Block>
  void launch(const ProgramSource& source, const char* name, const Grid& grid, const Block& block,
              std::initializer_list<cl_mem> buffers) {
    const cl::Kernel& kernel = find_kernel(source, name, grid);
    step(buffers, [&](const runtime::Events& events) {
      const std::scoped_lock lock(workshop_.runtime.mutex);
      runtime::Chain chain(workshop_.runtime.queue, events);
      chain.launch(kernel, grid, block, buffers);
      chain.hand_over();
    });
  }

  /// C = alpha * A * B + beta * C, with the plan and the arithmetic that the caller asked for.
  void gemm(Scalar alpha, const View& a, const View& b, Scalar beta, const View& c);

 private:
  Steps(Workshop& workshop, const Request& request, Style style)
      : workshop_(workshop), request_(request), style_(style) {}

  const Loan& borrow(Index bytes, bool shared);
  const cl::Kernel& find_kernel(const ProgramSource& source, const char* name, const Grid& grid);
  /// `touched` are the buffers that the step may write.
  void step(std::initializer_list<cl_mem> touched,
            const std::function<void(const runtime::Events&)>& enqueue);
  std::string finish();

  struct Claim {
    cl_mem buffer;
    Access access;
    runtime::Placement placement;
  };

  Workshop& workshop_;
  const Request& request_;
  Style style_;
  std::vector<Claim> claims_;
  std::unique_lock<std::recursive_mutex> turn_;
  Loan workspace_;
  Index workspace_bytes_ = 0;
  std::vector<cl::Buffer> uploads_;
  cl::Event first_, last_;
  bool begun_ = false, wrote_ = false;
  std::string gemm_plan_;  ///< That of the largest product.
  double gemm_work_ = 0;
};

}  // namespace clgemm::blas
