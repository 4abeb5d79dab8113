#include "adapters.hpp"

#include <clgemm/common.hpp>

namespace clgemm::python {
namespace {

clgemm_matrix first_of(clgemm_matrix stack) {
  stack.batch = 1;
  return stack;
}

}  // namespace

clgemm_window to_c(const Window& window) {
  const auto axis = [](const std::array<Index, 5>& of) {
    return clgemm_window_axis{of[0], of[1], of[2], of[3], of[4]};
  };
  const auto& [height, width, flipped] = window;
  return {axis(height), axis(width), flipped ? 1 : 0};
}

clgemm_status gemm_list(clgemm_handle handle, const GemmEntries& entries, const clgemm_matrix* a,
                        const clgemm_matrix* b, const clgemm_matrix* c,
                        const clgemm_blas_options* options) {
  std::vector<clgemm_gemm_entry> list;
  list.reserve(entries.size());
  for (const auto& [alpha, beta, i, j, k] : entries) {
    list.push_back({detail::to_c(alpha), detail::to_c(beta), i * a->batch_stride,
                    j * b->batch_stride, k * c->batch_stride});
  }
  const clgemm_matrix left = first_of(*a), right = first_of(*b), result = first_of(*c);
  return clgemm_gemm_list(handle, list.size(), list.data(), &left, &right, &result, options);
}

clgemm_status axpy_list(clgemm_handle handle, const AxpyEntries& entries, const clgemm_matrix* x,
                        const clgemm_matrix* y, const clgemm_blas_options* options) {
  std::vector<clgemm_axpy_entry> list;
  list.reserve(entries.size());
  for (const auto& [alpha, i, j] : entries)
    list.push_back({detail::to_c(alpha), i * x->batch_stride, j * y->batch_stride});
  const clgemm_matrix source = first_of(*x), target = first_of(*y);
  return clgemm_axpy_list(handle, list.size(), list.data(), &source, &target, options);
}

clgemm_status convert(clgemm_handle handle, const clgemm_matrix* from, clgemm_scales from_scales,
                      const clgemm_matrix* to, clgemm_scales to_scales,
                      const clgemm_blas_options* options) {
  const auto if_set = [](const clgemm_scales& scales) {
    return scales.values != nullptr ? &scales : nullptr;
  };
  return clgemm_convert(handle, from, if_set(from_scales), to, if_set(to_scales), options);
}

}  // namespace clgemm::python
