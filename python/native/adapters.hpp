// The routines whose C arguments do not come one from each of Python's.
#pragma once

#include "view.hpp"

#include <clgemm/types.hpp>

#include <tuple>

namespace clgemm::python {

/// Matrices or vectors that a list picks from by index.
struct Stack {
  clgemm_matrix first;
  Index stride;
};

using GemmEntries = std::vector<std::tuple<Scalar, Scalar, Index, Index, Index>>;
using AxpyEntries = std::vector<std::tuple<Scalar, Index, Index>>;

/// The height's and the width's members of clgemm_window_axis, and whether the taps are flipped.
using Window = std::tuple<std::array<Index, 5>, std::array<Index, 5>, bool>;

clgemm_window to_c(const Window& window);

/// A bias of 1 x 1 serves every element.
template <class Matrix>
Matrix spread_bias(Matrix bias, const Matrix& c) {
  if (bias.rows == 1 && bias.cols == 1) bias.cols = c.cols;
  return bias;
}

clgemm_status gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                   const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                   const clgemm_matrix* bias, clgemm_activation activation,
                   const clgemm_blas_options* options);

clgemm_status gemm_list(clgemm_handle handle, const GemmEntries& entries, Stack a, Stack b, Stack c,
                        const clgemm_blas_options* options);

clgemm_status axpy_list(clgemm_handle handle, const AxpyEntries& entries, Stack x, Stack y,
                        const clgemm_blas_options* options);

template <auto routine>
clgemm_status search(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                     bool skip_nan, const clgemm_blas_options* options) {
  clgemm_blas_options all = *options;
  all.skip_nan = skip_nan ? 1 : 0;
  return routine(handle, x, result, &all);
}

}  // namespace clgemm::python
