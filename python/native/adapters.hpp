// The routines whose C arguments do not come one from each of Python's.
#pragma once

#include "view.hpp"

#include <clgemm/types.hpp>

#include <tuple>

namespace clgemm::python {

using GemmEntries = std::vector<std::tuple<Scalar, Scalar, Index, Index, Index>>;
using AxpyEntries = std::vector<std::tuple<Scalar, Index, Index>>;

/// The height's and the width's members of clgemm_window_axis, and whether the taps are flipped.
using Window = std::tuple<std::array<Index, 5>, std::array<Index, 5>, bool>;

clgemm_window to_c(const Window& window);

/// The entries' indices pick from the operands' batches.
clgemm_status gemm_list(clgemm_handle handle, const GemmEntries& entries, const clgemm_matrix* a,
                        const clgemm_matrix* b, const clgemm_matrix* c,
                        const clgemm_blas_options* options);

clgemm_status axpy_list(clgemm_handle handle, const AxpyEntries& entries, const clgemm_matrix* x,
                        const clgemm_matrix* y, const clgemm_blas_options* options);

clgemm_status convert(clgemm_handle handle, const clgemm_matrix* from, clgemm_scales from_scales,
                      const clgemm_matrix* to, clgemm_scales to_scales,
                      const clgemm_blas_options* options);

template <auto routine>
clgemm_status search(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                     bool skip_nan, const clgemm_blas_options* options) {
  clgemm_blas_options all = *options;
  all.skip_nan = skip_nan ? 1 : 0;
  return routine(handle, x, result, &all);
}

}  // namespace clgemm::python
