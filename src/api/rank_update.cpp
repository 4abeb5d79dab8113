#include "blas/rank_update.hpp"

#include "api/routine.hpp"

using namespace clgemm;
using api::read_scalar;
using api::run_routine;
using api::Views;
using blas::Steps;

clgemm_status clgemm_ger(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                         const clgemm_matrix* y, const clgemm_matrix* a,
                         const clgemm_blas_options* options) {
  return run_routine("ger", handle, options, [&](Steps& steps, Views& view) {
    blas::ger(steps, read_scalar(alpha), view(x, "x"), view(y, "y"), view(a, "A"));
  });
}

clgemm_status clgemm_syr(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                         const clgemm_matrix* a, const clgemm_blas_options* options) {
  return run_routine("syr", handle, options, [&](Steps& steps, Views& view) {
    blas::syr(steps, false, read_scalar(alpha), view(x, "x"), view(a, "A"));
  });
}

clgemm_status clgemm_her(clgemm_handle handle, double alpha, const clgemm_matrix* x,
                         const clgemm_matrix* a, const clgemm_blas_options* options) {
  return run_routine("her", handle, options, [&](Steps& steps, Views& view) {
    blas::syr(steps, true, alpha, view(x, "x"), view(a, "A"));
  });
}

clgemm_status clgemm_syr2(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                          const clgemm_matrix* y, const clgemm_matrix* a,
                          const clgemm_blas_options* options) {
  return run_routine("syr2", handle, options, [&](Steps& steps, Views& view) {
    blas::syr2(steps, false, read_scalar(alpha), view(x, "x"), view(y, "y"), view(a, "A"));
  });
}

clgemm_status clgemm_her2(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                          const clgemm_matrix* y, const clgemm_matrix* a,
                          const clgemm_blas_options* options) {
  return run_routine("her2", handle, options, [&](Steps& steps, Views& view) {
    blas::syr2(steps, true, read_scalar(alpha), view(x, "x"), view(y, "y"), view(a, "A"));
  });
}
