#include "adapters.hpp"

#include <clgemm/common.hpp>

namespace clgemm::python {
namespace {

/// Whether the rows of the whole batch are evenly spaced, and lie clear of each other.
bool rows_run_on(const clgemm_matrix& matrix) {
  const Index pitch = matrix.rows == 1 ? matrix.batch_stride : matrix.row_stride;
  return matrix.batch_stride == matrix.rows * pitch &&
         std::abs(pitch) >= matrix.cols * std::abs(matrix.col_stride);
}

void stack_rows(clgemm_matrix& matrix) {
  if (matrix.rows == 1) matrix.row_stride = matrix.batch_stride;
  matrix.rows *= matrix.batch;
  matrix.batch = 1;
}

}  // namespace

clgemm_window to_c(const Window& window) {
  const auto axis = [](const std::array<Index, 5>& of) {
    return clgemm_window_axis{of[0], of[1], of[2], of[3], of[4]};
  };
  const auto& [height, width, flipped] = window;
  return {axis(height), axis(width), flipped ? 1 : 0};
}

clgemm_status gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                   const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                   const clgemm_matrix* bias, clgemm_activation activation,
                   const clgemm_blas_options* options) {
  clgemm_matrix left = *a, right = *b, result = *c;
  clgemm_matrix addend = bias != nullptr ? spread_bias(*bias, result) : clgemm_matrix{.rows = 1};
  // A batch times one B is one tall product, which reads B once.
  if (result.batch > 1 && right.batch_stride == 0 && addend.batch_stride == 0 && addend.rows == 1 &&
      left.cols == right.rows && rows_run_on(left) && rows_run_on(result)) {
    stack_rows(left);
    stack_rows(result);
    right.batch = addend.batch = 1;
  }
  const clgemm_gemm_options all{.size = sizeof all,
                                .wait_count = options->wait_count,
                                .wait_for = options->wait_for,
                                .done = options->done,
                                .bias = bias != nullptr ? &addend : nullptr,
                                .plan = options->plan,
                                .activation = activation,
                                .f32_math = options->f32_math};
  return clgemm_gemm(handle, alpha, &left, &right, beta, &result, &all);
}

clgemm_status gemm_list(clgemm_handle handle, const GemmEntries& entries, Stack a, Stack b, Stack c,
                        const clgemm_blas_options* options) {
  std::vector<clgemm_gemm_entry> list;
  list.reserve(entries.size());
  for (const auto& [alpha, beta, i, j, k] : entries) {
    list.push_back(
        {detail::to_c(alpha), detail::to_c(beta), i * a.stride, j * b.stride, k * c.stride});
  }
  return clgemm_gemm_list(handle, list.size(), list.data(), &a.first, &b.first, &c.first, options);
}

clgemm_status axpy_list(clgemm_handle handle, const AxpyEntries& entries, Stack x, Stack y,
                        const clgemm_blas_options* options) {
  std::vector<clgemm_axpy_entry> list;
  list.reserve(entries.size());
  for (const auto& [alpha, i, j] : entries)
    list.push_back({detail::to_c(alpha), i * x.stride, j * y.stride});
  return clgemm_axpy_list(handle, list.size(), list.data(), &x.first, &y.first, options);
}

}  // namespace clgemm::python
