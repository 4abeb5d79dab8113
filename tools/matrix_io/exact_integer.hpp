// Integers in files that become f64 must not change on the way.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace clgemm::matrix_io {

constexpr bool fits_f64(std::uint64_t value) {
  return std::countl_zero(value) + std::countr_zero(value) >=
         64 - std::numeric_limits<double>::digits;
}

constexpr bool fits_f64(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return fits_f64(value < 0 ? -bits : bits);
}

}  // namespace clgemm::matrix_io
