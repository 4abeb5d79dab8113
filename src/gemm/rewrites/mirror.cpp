#include "gemm/rewrites/mirror.hpp"

#include <utility>

namespace clgemm::engine {

Problem mirrored(Problem problem) {
  std::swap(problem.m, problem.n);
  std::swap(problem.a, problem.b);
  problem.c.form.along_k = false;
  return problem;
}

void mirror(Plan& plan) {
  for (Program& program : plan.programs) std::swap(program.proof.least.m, program.proof.least.n);
  for (Step& step : plan.steps) {
    for (Argument& argument : step.arguments) {
      auto* matrix = std::get_if<OfCall>(&argument.value);
      if (matrix == nullptr) continue;
      matrix->transposed = !matrix->transposed;
      if (matrix->operand == Operand::a || matrix->operand == Operand::b)
        matrix->operand = matrix->operand == Operand::a ? Operand::b : Operand::a;
    }
  }
}

}  // namespace clgemm::engine
