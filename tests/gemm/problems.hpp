// Problems for the planner's tests.
#pragma once

#include "gemm/planner.hpp"

namespace clgemm::test {

/// Row-major matrices without padding.
inline engine::Problem cube(Index size, Type type = Type::f32, F32Math math = F32Math::strict) {
  const Type output = is_integer(type) ? Type::i32 : type;
  const auto form = [&](bool along_k, Type stored) {
    return engine::Form{
        .along_k = along_k, .aligned = size % 4 == 0, .pitched = size * size_of(stored) % 16 == 0};
  };
  return {.m = size,
          .n = size,
          .k = size,
          .input = type,
          .output = output,
          .a = form(true, type),
          .b = form(false, type),
          .c = form(true, output),
          .math = math};
}

inline engine::Plan best(const engine::Problem& problem, const DeviceFacts& device) {
  return engine::make_plans(problem, device).plans.at(0);
}

}  // namespace clgemm::test
