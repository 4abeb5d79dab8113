// The product, whose C arguments do not come one from each of Python's.
#pragma once

#include "view.hpp"

#include <optional>

namespace clgemm::python {

/// In the order of Python's arguments.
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

clgemm_gemm_options gemm_options(const clgemm_blas_options& common);

/// The same as clgemm_gemm takes it.
class GemmArguments {
 public:
  GemmArguments(const Gemm& gemm, const clgemm_blas_options& common);
  GemmArguments(const GemmArguments&) = delete;

  /// Makes a batch times one B into one tall product, which reads B once.
  void stack_rows();

  clgemm_scalar alpha, beta;
  clgemm_matrix a, b, c;
  clgemm_gemm_options options;

 private:
  std::optional<clgemm_matrix> bias_, a_scales_, b_scales_, gate_, residual_, pre_activation_;
};

clgemm_status gemm(clgemm_handle handle, const Gemm& gemm, const clgemm_blas_options* options);

}  // namespace clgemm::python
