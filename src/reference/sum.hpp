// Sums that are kept beyond f64.
#pragma once

#include "reference/problem.hpp"

#include <cmath>

namespace clgemm::reference {

/// The unevaluated sum high + low. Once `high` is not finite, `low` means nothing.
struct DoubleDouble {
  double high = 0;
  double low = 0;

  double value() const { return std::isfinite(high) ? high + low : high; }
  /// What value() rounds away.
  double remainder() const { return std::isfinite(value()) ? (high - value()) + low : 0; }
  DoubleDouble operator-() const { return {-high, -low}; }

  /// Knuth's two-sum: what `high` loses goes to `low`.
  DoubleDouble& operator+=(DoubleDouble other) {
    const double sum = high + other.high;
    const double taken = sum - high;
    low += ((high - (sum - taken)) + (other.high - taken)) + other.low;
    high = sum;
    return *this;
  }

  friend DoubleDouble operator*(double factor, DoubleDouble x) {
    const double product = factor * x.high;
    return {product, std::fma(factor, x.high, -product) + factor * x.low};
  }
};

/// A whole number below 2^63 in magnitude, modulo 2^32.
inline std::uint32_t residue(double whole) {
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(whole));
}

/// A sum of products, and the sum of their sizes.
struct Sum {
  DoubleDouble real, imag;
  double size = 0;

  Scalar value() const { return {real.value(), imag.value()}; }
  Scalar remainder() const { return {real.remainder(), imag.remainder()}; }

  /// Adds factor * term. A real problem must leave `imag` alone: 0 * Inf is NaN.
  void add_scaled(Scalar factor, const Sum& term, const Problem& problem) {
    size += problem.tolerance.size(factor) * term.size;
    real += factor.real() * term.real;
    if (!is_complex(problem.type)) return;
    real += -factor.imag() * term.imag;
    imag += factor.real() * term.imag;
    imag += factor.imag() * term.real;
  }
};

}  // namespace clgemm::reference
