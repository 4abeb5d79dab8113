#include "api/routine.hpp"
#include "blas/convert.hpp"
#include "blas/convolution.hpp"
#include "blas/gemm_list.hpp"

using namespace clgemm;
using api::read_scalar;
using api::required;
using api::run_routine;
using api::Views;
using blas::Steps;

namespace {

std::vector<blas::ListedGemm> read_entries(const clgemm_gemm_entry* entries, size_t count) {
  std::vector<blas::ListedGemm> list;
  if (count == 0) return list;
  const std::span given(&required(entries, "entries"), count);
  list.reserve(count);
  for (const auto& [alpha, beta, a, b, c] : given)
    list.push_back({read_scalar(alpha), read_scalar(beta), {a, b, c}});
  return list;
}

blas::SlidingWindow read_window(const clgemm_window* window) {
  return blas::SlidingWindow(required(window, "window"));
}

}  // namespace

clgemm_status clgemm_convert(clgemm_handle handle, const clgemm_matrix* from,
                             const clgemm_scales* from_scales, const clgemm_matrix* to,
                             const clgemm_scales* to_scales, const clgemm_blas_options* options) {
  const auto read = [](const clgemm_scales* scales, const char* name) {
    return scales == nullptr ? std::nullopt : api::read_scales(*scales, name);
  };
  return run_routine("convert", handle, options, [&](Steps& steps, Views& view) {
    blas::convert(steps, {view(from, "from"), read(from_scales, "from's scales")},
                  {view(to, "to"), read(to_scales, "to's scales")});
  });
}

clgemm_status clgemm_gemm_list(clgemm_handle handle, size_t count, const clgemm_gemm_entry* entries,
                               const clgemm_matrix* a, const clgemm_matrix* b,
                               const clgemm_matrix* c, const clgemm_blas_options* options) {
  return run_routine("gemm_list", handle, options, [&](Steps& steps, Views& view) {
    blas::gemm_list(steps, read_entries(entries, count), view(a, "A"), view(b, "B"), view(c, "C"));
  });
}

clgemm_status clgemm_im2col(clgemm_handle handle, const clgemm_window* window,
                            const clgemm_matrix* image, const clgemm_matrix* columns,
                            const clgemm_blas_options* options) {
  return run_routine("im2col", handle, options, [&](Steps& steps, Views& view) {
    blas::im2col(steps, read_window(window), view(image, "image"), view(columns, "columns"));
  });
}

clgemm_status clgemm_col2im(clgemm_handle handle, const clgemm_window* window,
                            const clgemm_matrix* columns, clgemm_scalar beta,
                            const clgemm_matrix* image, const clgemm_blas_options* options) {
  return run_routine("col2im", handle, options, [&](Steps& steps, Views& view) {
    blas::col2im(steps, read_window(window), view(columns, "columns"), read_scalar(beta),
                 view(image, "image"));
  });
}

clgemm_status clgemm_convgemm(clgemm_handle handle, const clgemm_window* window,
                              const clgemm_matrix* kernels, const clgemm_matrix* image,
                              const clgemm_matrix* result, const clgemm_blas_options* options) {
  return run_routine("convgemm", handle, options, [&](Steps& steps, Views& view) {
    blas::convgemm(steps, read_window(window), view(kernels, "kernels"), view(image, "image"),
                   view(result, "result"));
  });
}
