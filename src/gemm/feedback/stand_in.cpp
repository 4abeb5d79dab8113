#include "gemm/feedback/stand_in.hpp"

#include "core/arithmetic.hpp"
#include "gemm/bind.hpp"
#include "gemm/proof.hpp"

namespace clgemm::engine {

StandIn::StandIn(const Problem& problem, runtime::Runtime& runtime, runtime::StepList& call)
    : problem_(problem), stopwatch_(runtime, call) {
  const auto input = [&](const Side& side, Index outer) {
    return side.form.along_k ? matrix(side, outer, problem.k)
                             : matrix(side, problem.k, outer).transposed();
  };
  operands_ = {.alpha = 1,
               .a = input(problem.a, problem.m),
               .b = input(problem.b, problem.n).transposed(),
               .beta = 0,
               .c = matrix(problem.c, problem.m, problem.n),
               .activation = problem.epilogue.activation,
               .math = problem.math};
  if (const std::optional<Type> type = problem.epilogue.bias) {
    operands_.bias = matrix({*type, {.shared = true}}, 1, problem.n);
    Layout& layout = operands_.bias->layout;
    layout = layout.broadcast(problem.m, problem.n, problem.batch);
  }
}

runtime::View StandIn::matrix(const Side& side, Index lines, Index length) {
  const Type type = side.type;
  const Form form = side.form;
  const Index alignment =
      std::max(form.aligned ? run_length(type) : 1, form.pitched ? 16 / size_of(type) : 1);
  const Index pitch = form.aligned || form.pitched ? round_up(length, alignment) : length | 1;
  const Index entries = form.shared ? 1 : problem_.batch;
  return {"",
          stopwatch_.buffer(entries * lines * pitch * size_of(type)),
          type,
          {lines, length, pitch, 1, 0, problem_.batch, form.shared ? 0 : lines * pitch}};
}

double StandIn::seconds(const Plan& plan, int runs) {
  std::vector<const runtime::Kernel*> kernels;
  kernels.reserve(plan.steps.size());
  for (const Step& step : plan.steps)
    kernels.push_back(&proved_kernel(stopwatch_, plan, step, problem_));
  stopwatch_.clear();
  add_steps(plan, kernels, operands_, 0, stopwatch_);
  return stopwatch_.seconds(runs);
}

}  // namespace clgemm::engine
