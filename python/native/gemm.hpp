// The product, whose C arguments do not come one from each of Python's.
#pragma once

#include "view.hpp"

#include <optional>

namespace clgemm::python {

/// In the order of Python's arguments, which may end after the activation.
struct Gemm {
  clgemm_scalar alpha;
  const clgemm_matrix *a, *b;
  clgemm_scalar beta;
  const clgemm_matrix *c, *bias;
  clgemm_activation activation;
  clgemm_scales a_scales, b_scales;
  const clgemm_matrix *gate, *residual, *pre_activation, *group_offsets;
  cl_mem one;  ///< Holds 1 in f32: the scale of a factor that needs one and has none.
};

/// A bias of 1 x 1 serves every element.
template <class Matrix>
Matrix spread_bias(Matrix bias, const Matrix& c) {
  if (bias.rows == 1 && bias.cols == 1) bias.cols = c.cols;
  return bias;
}

/// A side of length 1 serves all of C's, as in NumPy.
template <class Matrix>
Matrix spread(Matrix matrix, const Matrix& c) {
  if (matrix.rows == 1) matrix.rows = c.rows;
  if (matrix.cols == 1) matrix.cols = c.cols;
  return matrix;
}

inline bool needs_scales(clgemm_type factor, clgemm_type c) {
  return factor == CLGEMM_E4M3 || factor == CLGEMM_E5M2 || (factor == CLGEMM_I8 && c != CLGEMM_I32);
}

/// The same as clgemm_gemm takes it.
class GemmArguments {
 public:
  GemmArguments(const Gemm& gemm, const clgemm_blas_options& common);
  GemmArguments(const GemmArguments&) = delete;

  clgemm_matrix a, b, c;
  clgemm_gemm_options options;

 private:
  void stack_rows();

  std::optional<clgemm_matrix> bias_, a_scales_, b_scales_, gate_, residual_, pre_activation_;
};

clgemm_status gemm(clgemm_handle handle, const Gemm& gemm, const clgemm_blas_options* options);

clgemm_status explain_gemm(clgemm_handle handle, const Gemm& gemm,
                           const clgemm_blas_options* options, const char** json);

}  // namespace clgemm::python
