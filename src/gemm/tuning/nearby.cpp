#include "gemm/tuning/nearby.hpp"

#include <algorithm>
#include <tuple>

namespace clgemm::engine {
namespace {

/// By how much each extent of a nearby problem may differ.
constexpr double reach = 1.25;

/// What two problems must have in common, whatever their sizes and alignment.
auto kind_of(const Problem& problem) {
  return std::tie(problem.input, problem.output, problem.math, problem.bias, problem.activation,
                  problem.a.along_k, problem.a.shared, problem.b.along_k, problem.b.shared);
}

}  // namespace

std::optional<double> distance(const Problem& x, const Problem& y) {
  if (kind_of(x) != kind_of(y)) return std::nullopt;
  double product = 1;
  for (Index Problem::*extent : {&Problem::m, &Problem::n, &Problem::k, &Problem::batch}) {
    const auto less = static_cast<double>(std::min(x.*extent, y.*extent));
    const auto more = static_cast<double>(std::max(x.*extent, y.*extent));
    if (more > reach * less) return std::nullopt;
    product *= more / less;
  }
  return product;
}

bool are_aligned_alike(const Problem& x, const Problem& y) {
  return std::tie(x.a, x.b, x.c) == std::tie(y.a, y.b, y.c);
}

}  // namespace clgemm::engine
