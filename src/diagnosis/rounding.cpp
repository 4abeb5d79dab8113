#include "diagnosis/rounding.hpp"

#include <bit>

namespace clgemm::diagnosis {

FloatFormat float_format_of(Type type) {
  if (is_16_bit(type)) return type == Type::f16 ? f16_format : bf16_format;
  return is_double(type) ? f64_format : f32_format;
}

double rounded(double x, const FloatFormat& format, Rounding rounding) {
  if (format.bits == f64_format.bits || !std::isfinite(x)) return x;
  const auto power_of_two = [](int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  };
  const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(x) >> 52 & 0x7ff) - 1023;
  const double step = power_of_two(std::max(exponent, format.least_exponent) - format.bits + 1);
  const double steps = rounding == Rounding::nearest_even   ? std::rint(x / step)
                       : rounding == Rounding::nearest_away ? std::round(x / step)
                                                            : std::trunc(x / step);
  const bool overflows = std::abs(steps * step) >= power_of_two(format.most_exponent + 1);
  return overflows ? std::copysign(std::numeric_limits<double>::infinity(), x) : steps * step;
}

Scalar rounded(Scalar z, const FloatFormat& format, Rounding rounding) {
  return {rounded(z.real(), format, rounding), rounded(z.imag(), format, rounding)};
}

void RunningSum::add(double term) {
  reference::DoubleDouble exact{value};
  exact += {term};
  value = rounded(exact.high, format, rounding);
  scatter = std::hypot(scatter, (value - exact.high) - exact.low);
}

}  // namespace clgemm::diagnosis
