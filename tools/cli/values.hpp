// What the values of a matrix tell of its type. The parts of a complex number count as two values.
#pragma once

#include "matrix_io/matrix_io.hpp"

namespace clgemm::cli {

/// Stops at the first value that fails the test.
template <class Test>
bool all_values(const HostView& matrix, Test test) {
  const Layout at = matrix.layout.col_stride == 1 ? matrix.layout : matrix.layout.transposed();
  if (at.empty()) return true;
  const bool complex = is_complex(matrix.type);
  for (Index line = 0; line < at.batch * at.rows; ++line) {
    const Index start = at.index(line / at.rows, line % at.rows, 0);
    for (Index i = 0; i < at.cols; ++i) {
      const Scalar value = load_element(matrix.type, matrix.data, start + i * at.col_stride);
      if (!test(value.real()) || (complex && !test(value.imag()))) return false;
    }
  }
  return true;
}

/// The largest finite magnitude.
double largest_of(const HostView& matrix);

/// Whether all finite values are whole numbers, and none is larger than `limit`.
bool all_whole(const HostView& matrix, double limit = 0x1p53);

/// Whether storing in `type` makes no value overflow, and changes none if it is an integer type.
bool in_range(const HostView& matrix, Type type);

/// Whether all finite values are numbers of `type`, as far as their digits show.
bool all_of_type(const HostView& matrix, const matrix_io::Digits& digits, Type type);

/// The most that any value has, when written out in the fewest digits: 120 and 0.05 have 2
/// significant ones, 3 whole places and 2 decimals. 120 alone has -1 decimals.
struct Places {
  int significant, whole, decimals;

  /// Whether the largest values have as many decimals as any, which %g would not give them.
  bool are_fixed() const { return whole + decimals <= significant; }
};

/// Nothing if all values are zero, or one has more than 9 digits.
std::optional<Places> places_of(const HostView& matrix);

}  // namespace clgemm::cli
