// Floating-point formats narrower than f64, and sums that are kept in them.
#pragma once

#include "diagnosis/scene.hpp"

namespace clgemm::diagnosis {

struct FloatFormat {
  std::string_view name;
  int bits;                           ///< Significant ones.
  int least_exponent, most_exponent;  ///< Of its normal numbers.
};

inline constexpr FloatFormat f64_format{"f64", 53, -1022, 1023}, f32_format{"f32", 24, -126, 127},
    tf32_format{"tf32", 11, -126, 127}, f16_format{"f16", 11, -14, 15},
    bf16_format{"bf16", 8, -126, 127};

/// Of a floating-point type's real numbers.
FloatFormat float_format_of(Type type);

enum class Rounding { nearest_even, nearest_away, towards_zero };

double rounded(double x, const FloatFormat& format, Rounding rounding = Rounding::nearest_even);
Scalar rounded(Scalar z, const FloatFormat& format, Rounding rounding = Rounding::nearest_even);

/// A sum that is rounded after each term, and what that has cost.
struct RunningSum {
  FloatFormat format;
  Rounding rounding = Rounding::nearest_even;
  double value = 0;
  double scatter = 0;  ///< The 2-norm of the errors of the single steps.

  void add(double term);
};

}  // namespace clgemm::diagnosis
