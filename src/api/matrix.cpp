#include <clgemm/clgemm.h>

#include <utility>

clgemm_matrix clgemm_row_major(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                               int64_t ld) {
  if (ld == 0) ld = cols;
  int64_t batch_stride = 0;
  // A view so large is refused where it is used.
  if (__builtin_mul_overflow(rows, ld, &batch_stride)) batch_stride = INT64_MAX;
  return {.buffer = buffer,
          .type = type,
          .rows = rows,
          .cols = cols,
          .row_stride = ld,
          .col_stride = 1,
          .batch = 1,
          .batch_stride = batch_stride};
}

clgemm_matrix clgemm_col_major(cl_mem buffer, clgemm_type type, int64_t rows, int64_t cols,
                               int64_t ld) {
  std::swap(rows, cols);
  return clgemm_transposed(clgemm_row_major(buffer, type, rows, cols, ld));
}

clgemm_matrix clgemm_transposed(clgemm_matrix matrix) {
  std::swap(matrix.rows, matrix.cols);
  std::swap(matrix.row_stride, matrix.col_stride);
  return matrix;
}

clgemm_scalar clgemm_real(double value) { return {value, 0}; }
