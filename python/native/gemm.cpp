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

std::optional<clgemm_matrix> scales_of(const clgemm_matrix& factor, const clgemm_scales& given,
                                       const Gemm& gemm) {
  if (given.values != nullptr) return *given.values;
  if (!needs_scales(factor.type, gemm.c->type)) return std::nullopt;
  return clgemm_row_major(gemm.one, CLGEMM_F32, 1, 1, 0);
}

}  // namespace

GemmArguments::GemmArguments(const Gemm& gemm, const clgemm_blas_options& common)
    : a(*gemm.a),
      b(*gemm.b),
      c(*gemm.c),
      a_scales_(scales_of(a, gemm.a_scales, gemm)),
      b_scales_(scales_of(b, gemm.b_scales, gemm)) {
  if (gemm.bias != nullptr) bias_ = spread_bias(*gemm.bias, c);
  if (gemm.gate != nullptr) gate_ = spread(*gemm.gate, c);
  if (gemm.residual != nullptr) residual_ = spread(*gemm.residual, c);
  if (gemm.pre_activation != nullptr) pre_activation_ = *gemm.pre_activation;
  options = {.size = sizeof options,
             .wait_count = common.wait_count,
             .wait_for = common.wait_for,
             .done = common.done,
             .bias = pointer_to(bias_),
             .plan = common.plan,
             .activation = gemm.activation,
             .f32_math = common.f32_math,
             .a_scales = gemm.a_scales,
             .b_scales = gemm.b_scales,
             .gate = pointer_to(gate_),
             .residual = pointer_to(residual_),
             .pre_activation = pointer_to(pre_activation_),
             .group_offsets = gemm.group_offsets};
  options.a_scales.values = pointer_to(a_scales_);
  options.b_scales.values = pointer_to(b_scales_);
  if (c.batch > 1 && a.cols == b.rows) stack_rows();
}

/// A batch times one B is one tall product, which reads B once.
void GemmArguments::stack_rows() {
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
  const GemmArguments all(gemm, *options);
  return clgemm_gemm(handle, gemm.alpha, &all.a, &all.b, gemm.beta, &all.c, &all.options);
}

clgemm_status explain_gemm(clgemm_handle handle, const Gemm& gemm,
                           const clgemm_blas_options* options, const char** json) {
  const GemmArguments all(gemm, *options);
  return clgemm_explain_gemm(handle, gemm.alpha, &all.a, &all.b, gemm.beta, &all.c, &all.options,
                             json);
}

}  // namespace clgemm::python
