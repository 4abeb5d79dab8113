#include "gemm.hpp"

#include <algorithm>
#include <cstdlib>

namespace clgemm::python {
namespace {

Index row_pitch(const clgemm_matrix& matrix) {
  return matrix.rows == 1 ? matrix.batch_stride : matrix.row_stride;
}

/// Whether the rows of the whole batch are evenly spaced, and lie clear of each other.
bool rows_run_on(const clgemm_matrix& matrix) {
  return matrix.batch_stride == matrix.rows * row_pitch(matrix) &&
         std::abs(row_pitch(matrix)) >= matrix.cols * std::abs(matrix.col_stride);
}

clgemm_matrix* pointer_to(std::optional<clgemm_matrix>& matrix) {
  return matrix ? &*matrix : nullptr;
}

/// A side of length 1 serves all of C's, as in NumPy.
clgemm_matrix spread(clgemm_matrix matrix, const clgemm_matrix& c) {
  if (matrix.rows == 1) matrix.rows = c.rows;
  if (matrix.cols == 1) matrix.cols = c.cols;
  return matrix;
}

std::optional<clgemm_matrix> scales_of(const clgemm_matrix& factor, const clgemm_scales& given,
                                       const Gemm& gemm) {
  if (given.values != nullptr) return *given.values;
  const bool is_fp8 = factor.type == CLGEMM_E4M3 || factor.type == CLGEMM_E5M2;
  if (!is_fp8 && (factor.type != CLGEMM_I8 || gemm.c->type == CLGEMM_I32)) return std::nullopt;
  return clgemm_row_major(gemm.one, CLGEMM_F32, 1, 1, 0);
}

}  // namespace

clgemm_gemm_options gemm_options(const clgemm_blas_options& common) {
  return {.size = sizeof(clgemm_gemm_options),
          .wait_count = common.wait_count,
          .wait_for = common.wait_for,
          .done = common.done,
          .plan = common.plan,
          .f32_math = common.f32_math};
}

GemmArguments::GemmArguments(const Gemm& gemm, const clgemm_blas_options& common)
    : alpha(gemm.alpha),
      beta(gemm.beta),
      a(*gemm.a),
      b(*gemm.b),
      c(*gemm.c),
      options(gemm_options(common)),
      a_scales_(scales_of(a, gemm.a_scales, gemm)),
      b_scales_(scales_of(b, gemm.b_scales, gemm)) {
  if (gemm.bias != nullptr) bias_ = *gemm.bias;
  if (bias_ && bias_->rows == 1 && bias_->cols == 1) bias_->cols = c.cols;
  if (gemm.gate != nullptr) gate_ = spread(*gemm.gate, c);
  if (gemm.residual != nullptr) residual_ = spread(*gemm.residual, c);
  if (gemm.pre_activation != nullptr) pre_activation_ = *gemm.pre_activation;
  options.bias = pointer_to(bias_);
  options.activation = gemm.activation;
  options.a_scales = {pointer_to(a_scales_), gemm.a_scales.block_rows, gemm.a_scales.block_cols};
  options.b_scales = {pointer_to(b_scales_), gemm.b_scales.block_rows, gemm.b_scales.block_cols};
  options.gate = pointer_to(gate_);
  options.residual = pointer_to(residual_);
  options.pre_activation = pointer_to(pre_activation_);
  options.group_offsets = gemm.group_offsets;
}

void GemmArguments::stack_rows() {
  if (c.batch <= 1 || a.cols != b.rows || (a.flags & CLGEMM_PANELS) != 0) return;
  const auto is_shared = [](const clgemm_matrix* matrix) {
    return matrix == nullptr || matrix->batch == 1 || matrix->batch_stride == 0;
  };
  const auto is_tall = [&](const clgemm_matrix* matrix) {
    return matrix == nullptr || (matrix->rows == c.rows && rows_run_on(*matrix));
  };
  clgemm_matrix* const scales = pointer_to(a_scales_);
  const bool by_row = scales != nullptr && !(is_shared(scales) && scales->rows == 1);
  const std::array shared{&b, pointer_to(bias_), pointer_to(b_scales_), by_row ? nullptr : scales};
  const std::array tall{&a,
                        &c,
                        by_row ? scales : nullptr,
                        pointer_to(gate_),
                        pointer_to(residual_),
                        pointer_to(pre_activation_)};
  if ((bias_ && bias_->rows != 1) || options.a_scales.block_rows > (by_row ? 1 : 0) ||
      !std::ranges::all_of(shared, is_shared) || !std::ranges::all_of(tall, is_tall))
    return;
  for (clgemm_matrix* matrix : shared)
    if (matrix != nullptr) matrix->batch = 1;
  for (clgemm_matrix* matrix : tall) {
    if (matrix == nullptr) continue;
    matrix->row_stride = row_pitch(*matrix);
    matrix->rows *= matrix->batch;
    matrix->batch = 1;
  }
}

clgemm_status gemm(clgemm_handle handle, const Gemm& gemm, const clgemm_blas_options* options) {
  GemmArguments all(gemm, *options);
  all.stack_rows();
  return clgemm_gemm(handle, all.alpha, &all.a, &all.b, all.beta, &all.c, &all.options);
}

}  // namespace clgemm::python
