// The steps of one call of a routine: its own kernels and GEMMs, each after the one before.
#pragma once

#include "gemm/engine.hpp"
#include "gemm/hardware.hpp"
#include "runtime/step_list.hpp"

#include <functional>

namespace clgemm::blas {

using runtime::Access;
using runtime::Grid;
using runtime::ProgramSource;
using runtime::View;

class Trial;

/// Each kernel pattern comes in these styles. Each is the fallback of the one before.
enum class Style {
  relay,        ///< As the next, but work-groups may wait for each other. Only TRSV's do.
  groups,       ///< Neighbouring work-items take neighbouring elements, as GPUs need.
  threads,      ///< A work-group of one item is a CPU's thread. Nearly any device runs it.
  unoptimised,  ///< The same with the compiler's optimiser off, for a compiler that gets it wrong.
};

struct Request {
  std::string_view plan;
  F32Math math = F32Math::strict;
  Index index_base = 0;
  bool skip_nan = false;
};

class Steps {
 public:
  /// Has `routine` list its steps, in the first style whose kernels can run. Returns the name of
  /// the plan.
  static std::string list(runtime::StepList& list, engine::Engine& engine, const Request& request,
                          const std::function<void(Steps&)>& routine);

  const DeviceFacts& device() const { return list_.device(); }
  const engine::Gpu& gpu() const { return engine::gpu_of(device()); }
  const cl::Context& context() const { return list_.context(); }
  bool in_threads() const { return style_ > Style::groups; }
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
  Index workspace_limit() const { return list_.scratch_limit() / 2; }
  /// The call's one workspace, or null if there is no room. Ask until it is given.
  cl_mem workspace(Index bytes);
  bool may_relay() const { return style_ == Style::relay; }
  /// A step that clears so many bytes of the workspace, in which the next one's work-groups meet.
  void start_relay(Index bytes);
  /// A copy of host memory, for the steps to read until the next is made.
  cl_mem upload(std::span<const std::byte> bytes) { return list_.upload(bytes); }

  /// If the kernel is new, `proof` first has it work on a small problem: see trial.hpp.
  void launch(ProgramSource source, const char* name, const Grid& grid,
              const runtime::Arguments& arguments, const std::function<void(Trial&)>& proof);
  /// The same for a program of the engine's that has a proof of its own.
  void launch(engine::Program program, const char* name, const Grid& grid,
              const runtime::Arguments& arguments);

  /// C = alpha * A * B + beta * C, with the plan and the arithmetic that the caller asked for.
  void gemm(Scalar alpha, const View& a, const View& b, Scalar beta, const View& c) {
    gemm({.alpha = alpha, .a = a, .b = b, .beta = beta, .c = c});
  }
  void gemm(engine::Operands product);
  /// Unless the caller has forced a plan that may not.
  bool gemm_takes(engine::Batches batches) const;

 private:
  Steps(runtime::StepList& list, engine::Engine& engine, const Request& request, Style style)
      : list_(list), engine_(engine), request_(request), style_(style) {}

  struct Claim {
    cl_mem buffer;
    Access access;
    runtime::Placement placement;
  };

  runtime::StepList& list_;
  engine::Engine& engine_;
  const Request& request_;
  Style style_;
  std::vector<Claim> claims_;
  Index workspace_bytes_ = 0;
  bool relays_ = false;
  std::string gemm_plan_;  ///< That of the largest product.
  double gemm_work_ = 0;
};

}  // namespace clgemm::blas
