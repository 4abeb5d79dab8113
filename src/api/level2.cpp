#include "blas/level2.hpp"

#include "api/routine.hpp"

using namespace clgemm;
using blas::Mirror;

namespace {

clgemm_status multiply(std::string_view name, Mirror mirror, clgemm_handle handle,
                       clgemm_scalar alpha, const clgemm_matrix* a, const clgemm_matrix* x,
                       clgemm_scalar beta, const clgemm_matrix* y,
                       const clgemm_blas_options* options) {
  return api::run_routine(name, handle, options, [&](blas::Steps& steps, api::Views& view) {
    blas::gemv(steps, mirror, api::read_scalar(alpha), view(a, "A"), view(x, "x"),
               api::read_scalar(beta), view(y, "y"));
  });
}

}  // namespace

clgemm_status clgemm_gemv(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* x, clgemm_scalar beta, const clgemm_matrix* y,
                          const clgemm_blas_options* options) {
  return multiply("gemv", Mirror::nothing, handle, alpha, a, x, beta, y, options);
}

clgemm_status clgemm_symv(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* x, clgemm_scalar beta, const clgemm_matrix* y,
                          const clgemm_blas_options* options) {
  return multiply("symv", Mirror::symmetric, handle, alpha, a, x, beta, y, options);
}

clgemm_status clgemm_hemv(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* x, clgemm_scalar beta, const clgemm_matrix* y,
                          const clgemm_blas_options* options) {
  return multiply("hemv", Mirror::hermitian, handle, alpha, a, x, beta, y, options);
}

clgemm_status clgemm_trmv(clgemm_handle handle, const clgemm_matrix* a, const clgemm_matrix* x,
                          const clgemm_blas_options* options) {
  return api::run_routine("trmv", handle, options, [&](blas::Steps& steps, api::Views& view) {
    blas::trmv(steps, view(a, "A"), view(x, "x"));
  });
}

clgemm_status clgemm_trsv(clgemm_handle handle, const clgemm_matrix* a, const clgemm_matrix* x,
                          const clgemm_blas_options* options) {
  return api::run_routine("trsv", handle, options, [&](blas::Steps& steps, api::Views& view) {
    blas::trsv(steps, view(a, "A"), view(x, "x"));
  });
}
