#include "blas/level3.hpp"
#include "api/routine.hpp"
#include "blas/blend.hpp"
#include "core/text.hpp"

using namespace clgemm;
using api::read_scalar;
using api::run_routine;
using api::Views;
using blas::Mirror;
using blas::Steps;
using blas::Triangular;

namespace {

bool is_right(clgemm_side side) {
  if (side != CLGEMM_LEFT && side != CLGEMM_RIGHT)
    throw Error(Status::invalid_argument,
                formatted("{} is not a side: that is CLGEMM_LEFT or CLGEMM_RIGHT", side), "side");
  return side == CLGEMM_RIGHT;
}

}  // namespace

clgemm_status clgemm_symm(clgemm_handle handle, clgemm_side side, clgemm_scalar alpha,
                          const clgemm_matrix* a, const clgemm_matrix* b, clgemm_scalar beta,
                          const clgemm_matrix* c, const clgemm_blas_options* options) {
  return run_routine("symm", handle, options, [&](Steps& steps, Views& view) {
    blas::symm(steps, Mirror::symmetric, is_right(side), read_scalar(alpha), view(a, "A"),
               view(b, "B"), read_scalar(beta), view(c, "C"));
  });
}

clgemm_status clgemm_hemm(clgemm_handle handle, clgemm_side side, clgemm_scalar alpha,
                          const clgemm_matrix* a, const clgemm_matrix* b, clgemm_scalar beta,
                          const clgemm_matrix* c, const clgemm_blas_options* options) {
  return run_routine("hemm", handle, options, [&](Steps& steps, Views& view) {
    blas::symm(steps, Mirror::hermitian, is_right(side), read_scalar(alpha), view(a, "A"),
               view(b, "B"), read_scalar(beta), view(c, "C"));
  });
}

clgemm_status clgemm_syrk(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          clgemm_scalar beta, const clgemm_matrix* c,
                          const clgemm_blas_options* options) {
  return run_routine("syrk", handle, options, [&](Steps& steps, Views& view) {
    blas::rank_k(steps, Mirror::symmetric, read_scalar(alpha), view(a, "A"), std::nullopt,
                 read_scalar(beta), view(c, "C"));
  });
}

clgemm_status clgemm_herk(clgemm_handle handle, double alpha, const clgemm_matrix* a, double beta,
                          const clgemm_matrix* c, const clgemm_blas_options* options) {
  return run_routine("herk", handle, options, [&](Steps& steps, Views& view) {
    blas::rank_k(steps, Mirror::hermitian, alpha, view(a, "A"), std::nullopt, beta, view(c, "C"));
  });
}

clgemm_status clgemm_syr2k(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                           const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                           const clgemm_blas_options* options) {
  return run_routine("syr2k", handle, options, [&](Steps& steps, Views& view) {
    blas::rank_k(steps, Mirror::symmetric, read_scalar(alpha), view(a, "A"), view(b, "B"),
                 read_scalar(beta), view(c, "C"));
  });
}

clgemm_status clgemm_her2k(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                           const clgemm_matrix* b, double beta, const clgemm_matrix* c,
                           const clgemm_blas_options* options) {
  return run_routine("her2k", handle, options, [&](Steps& steps, Views& view) {
    blas::rank_k(steps, Mirror::hermitian, read_scalar(alpha), view(a, "A"), view(b, "B"), beta,
                 view(c, "C"));
  });
}

clgemm_status clgemm_trmm(clgemm_handle handle, clgemm_side side, clgemm_scalar alpha,
                          const clgemm_matrix* a, const clgemm_matrix* b,
                          const clgemm_blas_options* options) {
  return run_routine("trmm", handle, options, [&](Steps& steps, Views& view) {
    blas::apply_triangle(steps, Triangular::multiply, is_right(side), read_scalar(alpha),
                         view(a, "A"), view(b, "B"));
  });
}

clgemm_status clgemm_trsm(clgemm_handle handle, clgemm_side side, clgemm_scalar alpha,
                          const clgemm_matrix* a, const clgemm_matrix* b,
                          const clgemm_blas_options* options) {
  return run_routine("trsm", handle, options, [&](Steps& steps, Views& view) {
    blas::apply_triangle(steps, Triangular::solve, is_right(side), read_scalar(alpha), view(a, "A"),
                         view(b, "B"));
  });
}

clgemm_status clgemm_omatcopy(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                              const clgemm_matrix* b, const clgemm_blas_options* options) {
  return run_routine("omatcopy", handle, options, [&](Steps& steps, Views& view) {
    blas::omatcopy(steps, read_scalar(alpha), view(a, "A"), view(b, "B"));
  });
}
