// How far rounding can take a right result from the exact one. docs/numerics.md has the formulas.
#pragma once

#include "reference/verify.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace clgemm::reference {

constexpr double unit_roundoff(Type type) {
  if (is_16_bit(type)) return type == Type::f16 ? 0x1p-11 : 0x1p-8;
  return is_double(type) ? 0x1p-53 : 0x1p-24;
}

/// What the reference knows about one element of the result.
struct Exact {
  Scalar value;             ///< Before the activation.
  double size = 0;          ///< |alpha| |A||B| + |beta| |C| + |bias|
  double product_size = 0;  ///< |A||B|, which may overflow before alpha scales it.
  Scalar remainder = 0;     ///< What f64 cannot hold of the value.
  double piled = 0;         ///< What these very terms can add to the usual error, if that is known.
  double gate = 1, residual = 0;
  bool is_kept = false;  ///< It lies in no group, so `value` is the initial C, and must stay.
};

/// Tensor cores add 32 products of fp8 to a sum at once, and cut each of the 33 to a multiple of
/// this share of the largest. After 128 terms the sum moves to f32.
inline constexpr double short_sum_step = 0x1p-13;
inline constexpr Index short_sum_width = 32, short_sum_depth = 128;

/// They tell the largest by its factors' exponents, so a subnormal one counts as the least normal.
inline double aligned_size(double code, Type fp8) {
  return code == 0 ? 0 : std::max(std::abs(code), fp8 == Type::e4m3 ? 0x1p-6 : 0x1p-14);
}

/// What a kernel may do to the terms of a sum.
struct Arithmetic {
  static Arithmetic of(Type both, F32Math asked);
  static Arithmetic of(const Input& a, const Input& b, F32Math asked);

  F32Math math = F32Math::strict;  ///< Strict unless an input is f32 or c32.
  bool truncates = false;          ///< Matrix units may, where they add.
  bool is_coded = false;           ///< Scales take roundings of their own.
  double weight_error = 0;         ///< The relative error of rounding a decoded weight.
  bool sums_short = false;         ///< Both are fp8, whose tensor cores keep few bits.
};

/// The error model of one product, with or without FMA and subnormals.
struct Tolerance {
  /// `k` counts the products in each sum.
  Tolerance(const Arithmetic& allowed, Type output, Index k, Scalar alpha, Activation applied,
            Bound bound = Bound::worst_case, const Slack& slack = {});

  /// What `x` counts for in Exact::size. A subnormal may be read as 0, and so may the two low
  /// terms of a split number, so those count for enough that the bound covers them.
  /// Inf and NaN cause no rounding error.
  double size(double x) const {
    const double magnitude = std::abs(x);
    const double flushed = magnitude < flushes_below ? std::min(magnitude, 2 * smallest) : 0;
    return magnitude <= std::numeric_limits<double>::max() ? magnitude + flushed * flush_weight : 0;
  }
  double size(Scalar x) const { return size(x.real()) + size(x.imag()); }
  /// A kernel may take the zero point and the minimum off its partial sums, so they count too.
  /// Where weights may be rounded, that rounding's bound leaves room for most of it.
  double size(const BlockElement& x) const {
    const double own = size(x.value());
    const double parts = size(double{x.scale} * (std::abs(x.code) + x.zero)) + size(x.least);
    return arithmetic.weight_error > 0 ? own + (parts - own) / 16 : parts;
  }

  /// After the activation, the gate and the residual.
  Scalar expected(const Exact& exact) const;
  /// Fills in all but the position. The element is right if error <= bound.
  Comparison compare(Scalar got, const Exact& exact) const;
  /// The part of a right element's error that only its sum can excuse: not the digits that it is
  /// known to, nor the activation, nor the rounding of the result.
  double doubt(const Comparison& element, const Exact& exact) const;

  Type output_type;
  Activation activation;
  Arithmetic arithmetic;
  double smallest;          ///< The sum type's smallest normal number.
  double largest;           ///< The sum type's largest number.
  double nearest_unit;      ///< The relative error of rounding to the sum type.
  double unit;              ///< That of one operation: twice as much, if it truncates.
  double growth;            ///< The error of a whole sum, relative to its size if nothing cancels.
  double term_error;        ///< The relative error of one product, before it is summed.
  double flushes_below;     ///< See size().
  double flush_weight;      ///< See size().
  double underflow;         ///< What a whole sum can lose below `smallest`.
  double exact_up_to = 0;   ///< A sum of whole numbers below this size has no rounding error.
  double output_unit;       ///< The relative error of storing a result.
  double output_underflow;  ///< The absolute error of storing a tiny one.

 private:
  double error_of_sum(const Exact& exact) const;
  double error_of_terms(const Exact& exact) const;
  double after_epilogue(double error, const Exact& exact) const;

  Slack slack_;
  double alpha_size_;
  /// A partial sum is taken to reach the whole sum's magnitude, plus this share of its size.
  double stray_;
  double least_growth_;  ///< The error of a sum that cancels altogether, relative to its size.
};

}  // namespace clgemm::reference
