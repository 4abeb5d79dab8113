#include "gemm/rewrites/reshape.hpp"

#include <utility>

namespace clgemm::engine {
namespace {

void change_matrices(Plan& plan, auto change) {
  for (Step& step : plan.steps) {
    for (Argument& argument : step.arguments)
      if (auto* matrix = std::get_if<OfCall>(&argument.value)) change(*matrix);
  }
}

}  // namespace

Problem mirrored(Problem problem) {
  std::swap(problem.m, problem.n);
  std::swap(problem.a, problem.b);
  problem.c.form.along_k = false;
  return problem;
}

void mirror(Plan& plan) {
  for (Program& program : plan.programs) std::swap(program.proof.least.m, program.proof.least.n);
  change_matrices(plan, [](OfCall& matrix) {
    matrix.transposed = !matrix.transposed;
    for (const auto& [x, y] :
         {std::pair(Operand::a, Operand::b), {Operand::a_scales, Operand::b_scales}})
      if (matrix.operand == x || matrix.operand == y) matrix.operand = matrix.operand == x ? y : x;
  });
}

Problem by_parity(Problem problem) {
  problem.m /= 2;
  problem.batch = 2;
  problem.a.form.shared = problem.c.form.shared = false;
  problem.b.form.shared = true;
  return problem;
}

void part_by_parity(Plan& plan) {
  change_matrices(plan, [](OfCall& matrix) { matrix.by_parity = !is_of_b(matrix.operand); });
}

}  // namespace clgemm::engine
