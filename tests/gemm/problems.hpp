// Problems for the planner's tests.
#pragma once

#include "gemm/planner.hpp"
#include "gemm/rewrites/repack.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <numeric>

namespace clgemm::test {

/// Row-major matrices without padding.
inline engine::Problem product(Index m, Index n, Index k, Type type = Type::f32, Index batch = 1) {
  const Type output = is_integer(type) ? Type::i32 : type;
  const auto side = [&](bool along_k, Index length, Type stored) {
    return engine::Side{
        stored,
        {.along_k = along_k,
         .aligned = length % 4 == 0,
         .pitched = length * size_of(stored) % 16 == 0},
        static_cast<int>(std::max<Index>(std::gcd(length * size_of(stored), 128), 16))};
  };
  return {m, n, k, batch, side(true, k, type), side(false, n, type), side(true, n, output)};
}

inline engine::Problem cube(Index size, Type type = Type::f32, F32Math math = F32Math::strict) {
  engine::Problem problem = product(size, size, size, type);
  problem.math = math;
  return problem;
}

/// fp8 or i8, with both operands along k, and a C of bf16.
inline engine::Problem scaled_product(Index m, Index n, Index k, Type type, engine::Scaling of_a,
                                      engine::Scaling of_b) {
  engine::Problem problem = product(m, n, k, type);
  problem.b = problem.a;
  problem.a.scaling = of_a, problem.b.scaling = of_b;
  problem.c = product(m, n, k, Type::bf16).c;
  return problem;
}

/// Activations times weights that lie along k. Those that take scales have one for each line.
inline engine::Problem layer(Index m, Type activations, Type weights, Index groups = 0) {
  engine::Problem problem = product(m, 4096, 4096, activations);
  problem.b = {weights, {.along_k = true, .aligned = !has_blocks(weights), .pitched = true}};
  if (takes_scales(weights)) problem.b.scaling = {.outer = 1};
  problem.groups = groups;
  problem.a.form.shared = problem.c.form.shared = true;
  problem.b.form.shared = groups == 0;
  return problem;
}

inline std::string family_of(const engine::Plan& plan) {
  return plan.name.substr(0, plan.name.find(':'));
}

inline engine::Reliance reliance_of(const engine::Plan& plan) { return plan.program().reliance; }

inline engine::Plan best(const engine::Problem& problem, const DeviceFacts& device) {
  return engine::make_plans(problem, device).plans.at(0);
}

inline std::string refusal_of(const engine::Problem& problem, const DeviceFacts& device,
                              std::string_view forced) {
  try {
    return "none: " + engine::make_plans(problem, device, forced).plans.at(0).name;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace clgemm::test
