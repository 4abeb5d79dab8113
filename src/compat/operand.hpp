// From BLAS's description of a vector or a matrix to a view.
#pragma once

#include "compat/routines.hpp"

#include <algorithm>
#include <span>

namespace clgemm::compat {

using Index = std::int64_t;

/// Larger than any buffer, yet a few of them can be added.
inline constexpr Index too_large = Index{1} << 59;

inline Index tamed(Size size) { return static_cast<Index>(std::min<Size>(size, too_large)); }

inline Index times(Index a, Index b) {
  Index product = 0;
  return __builtin_mul_overflow(a, b, &product) ? too_large
                                                : std::clamp(product, -too_large, too_large);
}

inline bool is_complex(clgemm_type type) { return type == CLGEMM_C32 || type == CLGEMM_C64; }

inline clgemm_type real_type_of(clgemm_type type) {
  return type == CLGEMM_C32 ? CLGEMM_F32 : type == CLGEMM_C64 ? CLGEMM_F64 : type;
}

inline Index size_of(clgemm_type type) {
  const clgemm_type part = real_type_of(type);
  return (part == CLGEMM_F16 ? 2 : part == CLGEMM_F64 ? 8 : 4) << (is_complex(type) ? 1 : 0);
}

struct Operand {
  Name name;
  clgemm_matrix view;
  Index first, end;  ///< The buffer must hold these elements.
  int fault = 0;     ///< The status for a size of 0, or else for a bad stride.
  bool written = false;
  std::span<const Size> list = {};  ///< In a list, what each entry adds to the offset.

  /// Makes room for `count` copies, `step` apart.
  void repeat(Index count, Index step) {
    if (count <= 1) return;
    const Index reach = times(count - 1, step);
    (reach < 0 ? first : end) += reach;
  }

  void shift(Index elements) { view.offset += elements, first += elements, end += elements; }
};

inline Operand output(Operand operand) {
  operand.written = true;
  return operand;
}

inline Operand flagged(std::uint32_t flags, Operand operand) {
  operand.view.flags |= flags;
  return operand;
}

inline Operand applied(Op op, Operand operand) {
  if (op != Op::none) operand.view = clgemm_transposed(operand.view);
  return flagged(op == Op::adjoint && is_complex(operand.view.type) ? CLGEMM_CONJUGATE : 0,
                 operand);
}

/// Checked as it is, but passed on as a vector without elements.
inline Operand emptied(Operand operand) {
  operand.view.rows = 0;
  return operand;
}

inline Operand batched(Operand operand, Index count, Index stride) {
  operand.view.batch = count;
  operand.view.batch_stride = count == 1 ? 0 : stride;
  operand.repeat(count, stride);
  return operand;
}

inline Operand vector(const Call& call, Name name, Size n, const Vector& x) {
  Operand made{name, clgemm_vector(x.buffer, call.type, tamed(n), n == 1 ? 1 : x.increment), 0, 1};
  made.view.offset = 0;
  made.repeat(tamed(n), x.increment);
  // With a negative increment, clBLAS's offset is that of the last element, CLBlast's of the first.
  made.shift(tamed(x.offset) - (call.dialect == Dialect::clblas ? made.first : 0));
  made.fault = n == 0 ? invalid_dimension : x.increment == 0 ? invalid_stride(name) : 0;
  return made;
}

/// The stored matrix is rows x cols.
inline Operand matrix(const Call& call, Name name, Layout layout, Size rows, Size cols, Matrix a) {
  if (layout == Layout::col_major) {
    std::swap(a.below, a.above);
    std::swap(rows, cols);
    return applied(Op::transpose, matrix(call, name, Layout::row_major, rows, cols, a));
  }
  const Index m = tamed(rows), n = tamed(cols), ld = tamed(a.ld);
  Operand made{name, clgemm_row_major(a.buffer, call.type, m, n, 0), 0, n};
  if (m > 1) made.view.row_stride = ld;
  if (a.storage == Storage::packed) {
    made.view = clgemm_row_major_packed(a.buffer, call.type, n);
    made.end = times(n, n + 1) / 2;
  } else {
    if (a.storage == Storage::banded) {
      const Index below = tamed(a.below), above = tamed(a.above);
      made.view = clgemm_row_major_banded(a.buffer, call.type, m, n, below, above, ld);
      made.end = below + 1 + above;
    }
    if (ld < made.end) made.fault = invalid_stride(name);
    made.repeat(m, ld);
  }
  if (m == 0 || n == 0) made.fault = invalid_dimension;
  made.shift(tamed(a.offset));
  return made;
}

/// The matrix is rows x cols once `op` has been applied.
inline Operand matrix(const Call& call, Name name, Layout layout, Op op, Size rows, Size cols,
                      const Matrix& a) {
  if (op != Op::none) std::swap(rows, cols);
  return applied(op, matrix(call, name, layout, rows, cols, a));
}

inline Operand triangle_of(const Call& call, Name name, Layout layout, Triangle triangle, Size n,
                           Matrix a, Diagonal diagonal = Diagonal::stored) {
  const bool upper = triangle == Triangle::upper;
  (upper ? a.below : a.above) = 0;
  return flagged((upper ? CLGEMM_UPPER : CLGEMM_LOWER) |
                     (diagonal == Diagonal::unit ? CLGEMM_UNIT_DIAGONAL : 0),
                 matrix(call, name, layout, n, n, a));
}

/// Rows without gaps.
inline Operand block(const Call& call, Name name, Place place, Size rows, Size cols) {
  return matrix(call, name, Layout::row_major, rows, cols, {place.buffer, place.offset, cols});
}

inline Operand scalars(Call call, clgemm_type type, Place place, Size count = 1) {
  call.type = type;
  return block(call, place.name, place, count, 1);
}

}  // namespace clgemm::compat
