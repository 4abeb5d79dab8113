// A problem with made-up operands on the device, on which plans are timed.
#pragma once

#include "gemm/call.hpp"
#include "gemm/plan.hpp"
#include "runtime/stopwatch.hpp"

namespace clgemm::engine {

class StandIn {
 public:
  /// `call` builds and proves the kernels, and gets no step.
  StandIn(const Problem& problem, runtime::Runtime& runtime, runtime::StepList& call);

  const Problem& problem() const { return problem_; }
  const Operands& operands() const { return operands_; }

  /// Of so many runs together. Throws an Error if a kernel cannot be had, or else cl::Error.
  double seconds(const Plan& plan, int runs);

 private:
  runtime::View matrix(const Side& side, Index lines, Index length);
  /// A bias or scales, which serve the whole batch.
  runtime::View factors(Type type, Index rows, Index cols);
  /// They last until the stopwatch is cleared.
  runtime::View offsets();

  Problem problem_;
  runtime::Stopwatch stopwatch_;
  Operands operands_;
};

}  // namespace clgemm::engine
