// Arithmetic that remembers how much rounding it could excuse.
#pragma once

#include "core/types.hpp"

namespace clgemm::reference {

/// A number in extended precision, and what it would be if nothing had cancelled on the way.
struct Value {
  long double real = 0, imag = 0;
  long double size = 0;  ///< 0 says that no arithmetic made it, so that it has no error at all.

  Value() = default;
  Value(Scalar x) : Value(x.real(), x.imag(), std::abs(x.real()) + std::abs(x.imag())) {}
  Value(long double re, long double im, long double of_size) : real(re), imag(im), size(of_size) {}

  static Value moved(Scalar x) { return {x.real(), x.imag(), 0}; }

  Scalar rounded() const { return {static_cast<double>(real), static_cast<double>(imag)}; }

  Value inverse() const {
    if (imag == 0) return {1 / real, 0, 1 / std::abs(real)};
    const long double norm = real * real + imag * imag;
    return {real / norm, -imag / norm, (std::abs(real) + std::abs(imag)) / norm};
  }

  friend Value operator+(const Value& x, const Value& y) {
    return {x.real + y.real, x.imag + y.imag, x.size + y.size};
  }
  friend Value operator-(const Value& x, const Value& y) {
    return {x.real - y.real, x.imag - y.imag, x.size + y.size};
  }
  friend Value operator*(const Value& x, const Value& y) {
    // Real numbers must stay real, and 0 * Inf is NaN.
    if (x.imag == 0 && y.imag == 0) return {x.real * y.real, 0, x.size * y.size};
    return {x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real, x.size * y.size};
  }
};

}  // namespace clgemm::reference
