#include <clgemm/clgemm.h>
#include <clgemm/common.hpp>

#include <utility>

namespace {

template <class View>
View by_rows(View view, int64_t rows, int64_t cols, int64_t ld) {
  view.rows = rows;
  view.cols = cols;
  view.row_stride = ld == 0 ? cols : ld;
  view.col_stride = 1;
  view.batch = 1;
  // A view so large is refused where it is used.
  if (__builtin_mul_overflow(rows, view.row_stride, &view.batch_stride))
    view.batch_stride = INT64_MAX;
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
