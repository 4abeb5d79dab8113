#include "blas/level1.hpp"

#include "api/routine.hpp"

using namespace clgemm;
using namespace clgemm::api;
using blas::Reduction;
using blas::Steps;

namespace {

clgemm_status run_reduction(std::string_view name, Reduction reduction, clgemm_handle handle,
                            const clgemm_matrix* x, const clgemm_matrix* result,
                            const clgemm_blas_options* options) {
  return run_routine(name, handle, options, [&](Steps& steps, Views& view) {
    blas::reduce(steps, reduction, view(x, "x"), view(result, "result"));
  });
}

}  // namespace

clgemm_status clgemm_swap(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                          const clgemm_blas_options* options) {
  return run_routine("swap", handle, options, [&](Steps& steps, Views& view) {
    blas::swap(steps, view(x, "x"), view(y, "y"));
  });
}

clgemm_status clgemm_scal(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                          const clgemm_blas_options* options) {
  return run_routine("scal", handle, options, [&](Steps& steps, Views& view) {
    blas::scal(steps, read_scalar(alpha), view(x, "x"));
  });
}

clgemm_status clgemm_copy(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                          const clgemm_blas_options* options) {
  return run_routine("copy", handle, options, [&](Steps& steps, Views& view) {
    blas::copy(steps, view(x, "x"), view(y, "y"));
  });
}

clgemm_status clgemm_axpy(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                          const clgemm_matrix* y, const clgemm_blas_options* options) {
  return run_routine("axpy", handle, options, [&](Steps& steps, Views& view) {
    blas::axpy(steps, read_scalar(alpha), view(x, "x"), view(y, "y"));
  });
}

clgemm_status clgemm_axpy_list(clgemm_handle handle, size_t count, const clgemm_axpy_entry* entries,
                               const clgemm_matrix* x, const clgemm_matrix* y,
                               const clgemm_blas_options* options) {
  return run_routine("axpy_list", handle, options, [&](Steps& steps, Views& view) {
    if (count > 0) required(entries, "entries");
    blas::axpy_list(steps, {entries, count}, view(x, "x"), view(y, "y"));
  });
}

clgemm_status clgemm_had(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* x,
                         const clgemm_matrix* y, clgemm_scalar beta, const clgemm_matrix* z,
                         const clgemm_blas_options* options) {
  return run_routine("had", handle, options, [&](Steps& steps, Views& view) {
    blas::had(steps, read_scalar(alpha), view(x, "x"), view(y, "y"), read_scalar(beta),
              view(z, "z"));
  });
}

clgemm_status clgemm_rot(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                         double c, clgemm_scalar s, const clgemm_blas_options* options) {
  return run_routine("rot", handle, options, [&](Steps& steps, Views& view) {
    blas::rot(steps, view(x, "x"), view(y, "y"), c, read_scalar(s));
  });
}

clgemm_status clgemm_rotg(clgemm_handle handle, const clgemm_matrix* a, const clgemm_matrix* b,
                          const clgemm_matrix* c, const clgemm_matrix* s,
                          const clgemm_blas_options* options) {
  return run_routine("rotg", handle, options, [&](Steps& steps, Views& view) {
    blas::rotg(steps, view(a, "a"), view(b, "b"), view(c, "c"), view(s, "s"));
  });
}

clgemm_status clgemm_rotm(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                          const clgemm_matrix* param, const clgemm_blas_options* options) {
  return run_routine("rotm", handle, options, [&](Steps& steps, Views& view) {
    blas::rotm(steps, view(x, "x"), view(y, "y"), view(param, "param"));
  });
}

clgemm_status clgemm_rotmg(clgemm_handle handle, const clgemm_matrix* d1, const clgemm_matrix* d2,
                           const clgemm_matrix* x1, const clgemm_matrix* y1,
                           const clgemm_matrix* param, const clgemm_blas_options* options) {
  return run_routine("rotmg", handle, options, [&](Steps& steps, Views& view) {
    blas::rotmg(steps, view(d1, "d1"), view(d2, "d2"), view(x1, "x1"), view(y1, "y1"),
                view(param, "param"));
  });
}

clgemm_status clgemm_dot(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* y,
                         const clgemm_matrix* result, const clgemm_blas_options* options) {
  return run_routine("dot", handle, options, [&](Steps& steps, Views& view) {
    blas::dot(steps, view(x, "x"), view(y, "y"), view(result, "result"));
  });
}

clgemm_status clgemm_sum(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                         const clgemm_blas_options* options) {
  return run_reduction("sum", Reduction::sum, handle, x, result, options);
}

clgemm_status clgemm_asum(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                          const clgemm_blas_options* options) {
  return run_reduction("asum", Reduction::asum, handle, x, result, options);
}

clgemm_status clgemm_nrm2(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                          const clgemm_blas_options* options) {
  return run_reduction("nrm2", Reduction::nrm2, handle, x, result, options);
}

clgemm_status clgemm_iamax(clgemm_handle handle, const clgemm_matrix* x,
                           const clgemm_matrix* result, const clgemm_blas_options* options) {
  return run_reduction("iamax", Reduction::iamax, handle, x, result, options);
}

clgemm_status clgemm_iamin(clgemm_handle handle, const clgemm_matrix* x,
                           const clgemm_matrix* result, const clgemm_blas_options* options) {
  return run_reduction("iamin", Reduction::iamin, handle, x, result, options);
}

clgemm_status clgemm_imax(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                          const clgemm_blas_options* options) {
  return run_reduction("imax", Reduction::imax, handle, x, result, options);
}

clgemm_status clgemm_imin(clgemm_handle handle, const clgemm_matrix* x, const clgemm_matrix* result,
                          const clgemm_blas_options* options) {
  return run_reduction("imin", Reduction::imin, handle, x, result, options);
}
