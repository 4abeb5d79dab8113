#include "gemm/tuning/nearby.hpp"

#include <algorithm>
#include <tuple>

namespace clgemm::engine {
namespace {

/// By how much each extent of a nearby problem may differ.
constexpr double reach = 1.25;

/// What two problems must have in common, whatever their sizes and alignment.
auto kind_of(const Problem& problem) {
  const auto [a, b] = std::tie(problem.a, problem.b);
  return std::tuple(a.type, b.type, problem.c.type, problem.math, problem.epilogue, a.form.along_k,
                    a.form.shared, b.form.along_k, b.form.shared, a.scaling, b.scaling,
                    problem.groups, a.form.in_panels, b.form.in_panels);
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
  return std::tie(x.a.form, x.b.form, x.c.form) == std::tie(y.a.form, y.b.form, y.c.form);
}

}  // namespace clgemm::engine
