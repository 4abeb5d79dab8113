// What the values of a matrix have in common. The parts of a complex number count as two values.
#pragma once

#include "core/host_matrix.hpp"

#include <algorithm>
#include <cmath>

namespace clgemm::cli {

/// Calls visit(entry, row, col, element), matrix by matrix and row by row.
template <class Visit>
void for_each_element(const HostView& matrix, Visit visit) {
  const Layout& at = matrix.layout;
  for (Index line = 0; !at.empty() && line < at.batch * at.rows; ++line) {
    const Index entry = line / at.rows, row = line % at.rows;
    for (Index col = 0; col < at.cols; ++col) visit(entry, row, col, matrix.at(entry, row, col));
  }
}

/// Follows the memory, and stops at the first value that fails the test.
template <class Test>
bool all_values(const HostView& matrix, Test test) {
  const Layout at = matrix.layout.col_stride == 1 ? matrix.layout : matrix.layout.transposed();
  const bool complex = is_complex(matrix.type);
  for (Index line = 0; !at.empty() && line < at.batch * at.rows; ++line) {
    const Index start = at.index(line / at.rows, line % at.rows, 0);
    for (Index i = 0; i < at.cols; ++i) {
      const Scalar value = load_element(matrix.type, matrix.data, start + i * at.col_stride);
      if (!test(value.real()) || (complex && !test(value.imag()))) return false;
    }
  }
  return true;
}

/// Of the values that are finite and not 0.
struct Magnitudes {
  explicit Magnitudes(const HostView& matrix) {
    long double squares = 0, count = 0;
    all_values(matrix, [&](double value) {
      ++count;
      nonzero += value != 0 ? 1 : 0;
      if (value == 0 || !std::isfinite(value)) return true;
      least = std::min(least, std::abs(value));
      largest = std::max(largest, std::abs(value));
      squares += static_cast<long double>(value) * value;
      return true;
    });
    if (largest > 0) typical = static_cast<double>(std::sqrt(squares / count));
  }

  double least = HUGE_VAL, largest = 0;
  double typical = 0;  ///< The root mean square, in which the other values count as 0.
  Index nonzero = 0;   ///< With Inf and NaN.
};

/// Whether all finite values are whole numbers, and none is larger than `limit`.
inline bool all_whole(const HostView& matrix, double limit = 0x1p53) {
  return all_values(matrix, [=](double value) {
    return !std::isfinite(value) || (std::abs(value) <= limit && value == std::trunc(value));
  });
}

/// Whether storing in `type` makes no value overflow, and changes none if it is an integer type.
inline bool in_range(const HostView& matrix, Type type) {
  if (matrix.type == type || is_double(type)) return true;
  if (!is_integer(type)) return is_finite(round_to(type, Magnitudes(matrix).largest));
  return all_values(matrix, [=](double value) { return round_to(type, value) == value; });
}

}  // namespace clgemm::cli
