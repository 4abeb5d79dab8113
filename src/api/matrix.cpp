#include <clgemm/blas.h>
#include <clgemm/common.hpp>

#include <algorithm>
#include <utility>

namespace {

/// A view with a number so large is refused where it is used.
constexpr int64_t too_large = INT64_MAX / 2;

int64_t product(int64_t a, int64_t b) {
  int64_t result = 0;
  return __builtin_mul_overflow(a, b, &result) ? too_large : result;
}

int64_t tamed(int64_t count) { return std::clamp(count, -too_large, too_large); }

template <class View>
View by_rows(View view, int64_t rows, int64_t cols, int64_t ld) {
  view.rows = rows;
  view.cols = cols;
  view.row_stride = ld == 0 ? cols : ld;
  view.col_stride = 1;
  view.batch = 1;
  view.batch_stride = product(rows, view.row_stride);
  return view;
}

}  // namespace

clgemm_matrix clgemm_row_major(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                               int64_t ld) {
  return by_rows<clgemm_matrix>({.buffer = buffer, .type = type}, rows, cols, ld);
}

clgemm_matrix clgemm_col_major(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                               int64_t ld) {
  std::swap(rows, cols);
  return clgemm_transposed(clgemm_row_major(buffer, type, rows, cols, ld));
}

clgemm_matrix clgemm_transposed(clgemm_matrix matrix) { return clgemm::View(matrix).transposed(); }

clgemm_matrix clgemm_vector(cl_mem buffer, clgemm_type type, int64_t n, int64_t increment) {
  clgemm_matrix view = clgemm_col_major(buffer, type, n, 1, 0);
  const int64_t spacing = std::abs(tamed(increment));
  view.row_stride = increment;
  view.col_stride = view.batch_stride = product(n, spacing);
  if (increment < 0 && n > 0) view.offset = product(n - 1, spacing);
  return view;
}

clgemm_matrix clgemm_row_major_banded(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                                      int64_t below, int64_t above, int64_t ld) {
  if (ld == 0) ld = tamed(below) + tamed(above) + 1;
  clgemm_matrix view = clgemm_row_major(buffer, type, rows, cols, ld);
  view.flags = CLGEMM_BANDED;
  view.below = view.offset = below;
  view.above = above;
  // Each row starts one column further on than the last.
  view.row_stride = tamed(ld) - 1;
  return view;
}

clgemm_matrix clgemm_col_major_banded(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                                      int64_t below, int64_t above, int64_t ld) {
  std::swap(rows, cols);
  std::swap(below, above);
  return clgemm_transposed(clgemm_row_major_banded(buffer, type, rows, cols, below, above, ld));
}

clgemm_matrix clgemm_row_major_packed(cl_mem buffer, clgemm_type type, int64_t n) {
  clgemm_matrix view = clgemm_row_major(buffer, type, n, n, 0);
  view.flags = CLGEMM_PACKED;
  view.row_stride = 0;
  view.batch_stride = product(n, tamed(n) + 1) / 2;
  return view;
}

clgemm_matrix clgemm_col_major_packed(cl_mem buffer, clgemm_type type, int64_t n) {
  return clgemm_transposed(clgemm_row_major_packed(buffer, type, n));
}

clgemm_host_array clgemm_host_row_major(const void* data, clgemm_type type, int64_t rows,
                                        int64_t cols, int64_t ld) {
  return by_rows<clgemm_host_array>({.data = data, .type = type}, rows, cols, ld);
}

clgemm_host_array clgemm_host_col_major(const void* data, clgemm_type type, int64_t rows,
                                        int64_t cols, int64_t ld) {
  std::swap(rows, cols);
  return clgemm_host_transposed(clgemm_host_row_major(data, type, rows, cols, ld));
}

clgemm_host_array clgemm_host_transposed(clgemm_host_array array) {
  return clgemm::View(array).transposed();
}

clgemm_scalar clgemm_real(double value) { return {value, 0}; }
