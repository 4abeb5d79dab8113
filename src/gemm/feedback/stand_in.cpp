#include "gemm/feedback/stand_in.hpp"

#include "core/arithmetic.hpp"
#include "gemm/bind.hpp"
#include "gemm/proof.hpp"

#include <numeric>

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
  const Epilogue& epilogue = problem.epilogue;
  if (epilogue.bias) operands_.bias = factors(*epilogue.bias, 1, problem.n);
  if (epilogue.gate) operands_.gate = matrix(problem.c, problem.m, problem.n);
  if (epilogue.residual) operands_.residual = matrix(problem.c, problem.m, problem.n);
  if (epilogue.pre_activation) operands_.pre_activation = matrix(problem.c, problem.m, problem.n);
  const auto scales = [&](Scaling scaling, Index outer) {
    const auto count = [](Index extent, int each) {
      return each == 0 ? 1 : ceil_div(extent, each);
    };
    return Scales{factors(Type::f32, count(outer, scaling.outer), count(problem.k, scaling.depth)),
                  scaling.outer, scaling.depth};
  };
  if (problem.a.scaling) operands_.a_scales = scales(*problem.a.scaling, problem.m);
  if (problem.b.scaling) operands_.b_scales = scales(*problem.b.scaling, problem.n).transposed();
}

runtime::View StandIn::matrix(const Side& side, Index lines, Index length) {
  const Format format = side.format();
  const Form form = side.form;
  const Index alignment =
      std::max<Index>(form.aligned ? run_length(side.type) : 1,
                      form.pitched ? 16 / std::gcd(format.block_bytes, 16) : 1) *
      format.block_length;
  const Index pitch =
      alignment > 1 || form.aligned || form.pitched ? round_up(length, alignment) : length | 1;
  const Index entries = form.shared ? 1 : problem_.entries();
  return {"",
          stopwatch_.buffer(format.bytes(entries * lines * pitch)),
          side.type,
          {lines, length, pitch, 1, 0, problem_.entries(), form.shared ? 0 : lines * pitch}};
}

runtime::View StandIn::factors(Type type, Index rows, Index cols) {
  return {"", stopwatch_.buffer(rows * cols * size_of(type)), type,
          Layout::dense(rows, cols).broadcast(rows, cols, problem_.entries())};
}

runtime::View StandIn::offsets() {
  // From half the mean to one and a half times, so that groups do not end with their tiles.
  const Index groups = problem_.groups, m = problem_.m;
  std::vector<std::int32_t> all;
  for (Index group = 0; group <= groups; ++group) {
    const Index early = group < groups ? group % 2 * (m / groups / 2) : 0;
    all.push_back(static_cast<std::int32_t>(group * m / groups - early));
  }
  return {"", stopwatch_.upload(std::as_bytes(std::span(all))), Type::i32,
          Layout::dense(groups + 1, 1)};
}

double StandIn::seconds(const Plan& plan, int runs) {
  std::vector<const runtime::Kernel*> kernels;
  kernels.reserve(plan.steps.size());
  for (const Step& step : plan.steps)
    kernels.push_back(&proved_kernel(stopwatch_, plan, step, problem_));
  stopwatch_.clear();
  if (problem_.groups > 0) operands_.offsets = offsets();
  add_steps(plan, kernels, operands_, 0, stopwatch_);
  return stopwatch_.seconds(runs);
}

}  // namespace clgemm::engine
