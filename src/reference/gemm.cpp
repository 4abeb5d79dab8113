#include "reference/gemm.hpp"

#include "reference/tile.hpp"

#include <numbers>

namespace clgemm::reference {

double activate(Activation activation, double x) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  if (activation != Activation::none && std::isinf(x)) return std::max(x, 0.0);
  switch (activation) {
    case Activation::none: return x;
    case Activation::relu: return x < 0 ? 0 : x;
    case Activation::gelu: return 0.5 * x * std::erfc(-x / sqrt2);
    case Activation::gelu_tanh:
      // (1 + tanh(t)) / 2 = 1 / (1 + exp(-2t)), which does not cancel.
      return x / (1 + std::exp(-2 * sqrt2 * inv_sqrtpi * (x + 0.044715 * x * x * x)));
    case Activation::silu: return x / (1 + std::exp(-x));
  }
  return x;
}

Gemm Gemm::before_activation() const {
  Gemm gemm = *this;
  gemm.activation = Activation::none;
  gemm.gate = gemm.residual = gemm.pre_activation = std::nullopt;
  gemm.knows_c = false;
  return gemm;
}

HostMatrix compute(const Gemm& gemm) {
  const Problem problem(gemm);
  HostMatrix result(problem.type,
                    Layout::dense(problem.m, problem.n, Order::row_major, problem.batch));
  recompute(problem, {}, {}, gemm.progress, [&](const Tile& tile) {
    const Window& at = tile.window();
    for (Index i = 0; i < at.rows; ++i)
      for (Index j = 0; j < at.cols; ++j)
        result.set(problem.entry_of_c(at.entry), at.row[i], at.col[j],
                   problem.tolerance.expected(tile.at(i, j)));
  });
  return result;
}

}  // namespace clgemm::reference
