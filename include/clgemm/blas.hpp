// The rest of BLAS in C++17. <clgemm/blas.h> says what each routine computes.
#pragma once

#include <clgemm/blas.h>
#include <clgemm/clgemm.hpp>

namespace clgemm {

// ---- Views ----

/// n x 1. As in BLAS, a negative increment starts at the far end.
inline Matrix vector_view(Borrowed<cl_mem> buffer, Type type, std::int64_t n,
                          std::int64_t increment = 1) {
  return clgemm_vector(buffer.raw, static_cast<clgemm_type>(type), n, increment);
}

template <class T>
Matrix vector_view(Borrowed<cl_mem> buffer, std::int64_t n, std::int64_t increment = 1) {
  return vector_view(buffer, TypeOf<T>::value, n, increment);
}

inline Matrix row_major_banded(Borrowed<cl_mem> buffer, Type type, std::int64_t rows,
                               std::int64_t cols, std::int64_t below, std::int64_t above,
                               std::int64_t ld = 0) {
  return clgemm_row_major_banded(buffer.raw, static_cast<clgemm_type>(type), rows, cols, below,
                                 above, ld);
}

inline Matrix col_major_banded(Borrowed<cl_mem> buffer, Type type, std::int64_t rows,
                               std::int64_t cols, std::int64_t below, std::int64_t above,
                               std::int64_t ld = 0) {
  return clgemm_col_major_banded(buffer.raw, static_cast<clgemm_type>(type), rows, cols, below,
                                 above, ld);
}

/// Follow these with lower() or upper().
inline Matrix row_major_packed(Borrowed<cl_mem> buffer, Type type, std::int64_t n) {
  return clgemm_row_major_packed(buffer.raw, static_cast<clgemm_type>(type), n);
}

inline Matrix col_major_packed(Borrowed<cl_mem> buffer, Type type, std::int64_t n) {
  return clgemm_col_major_packed(buffer.raw, static_cast<clgemm_type>(type), n);
}

enum class Side : clgemm_side { left = CLGEMM_LEFT, right = CLGEMM_RIGHT };

using GemmEntry = clgemm_gemm_entry;
using AxpyEntry = clgemm_axpy_entry;
using Window = clgemm_window;

struct BlasOptions {
  EventList wait_for = {};  ///< The call starts after these events.
  EventOut done = {};       ///< Covers the whole call.
  EventOut started = {};    ///< The first launch, for profiling.
  std::string plan = {};    ///< "relay", "groups", "threads", "unoptimised", or GEMM's.
  F32Math f32_math = F32Math::by_default;  ///< Overrides CLGEMM_F32_MATH.
  std::int32_t index_base = 0;             ///< What a search adds to its result.
  bool skip_nan = false;                   ///< A search ranks NaN last, and not first.
};

namespace detail {

inline const clgemm_matrix* argument(const Matrix& view) { return &view; }
inline clgemm_scalar argument(Scalar value) { return to_c(value); }
inline clgemm_side argument(Side side) { return static_cast<clgemm_side>(side); }
template <class Plain, class = std::enable_if_t<std::is_scalar_v<Plain>>>
Plain argument(Plain value) {
  return value;
}

template <class Function, class... Arguments>
void call(Function function, const Handle& handle, const BlasOptions& options,
          const Arguments&... arguments) {
  clgemm_blas_options raw{};
  raw.size = sizeof raw;
  raw.plan = options.plan.c_str();
  raw.f32_math = static_cast<clgemm_f32_math>(options.f32_math);
  raw.index_base = options.index_base;
  raw.skip_nan = options.skip_nan ? 1 : 0;
  with_events(options, raw, [&] { return function(handle.get(), argument(arguments)..., &raw); });
}

}  // namespace detail

// ---- Level 1 ----

inline void swap(const Handle& handle, const Matrix& x, const Matrix& y,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_swap, handle, options, x, y);
}

inline void scal(const Handle& handle, Scalar alpha, const Matrix& x,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_scal, handle, options, alpha, x);
}

inline void copy(const Handle& handle, const Matrix& x, const Matrix& y,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_copy, handle, options, x, y);
}

inline void axpy(const Handle& handle, Scalar alpha, const Matrix& x, const Matrix& y,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_axpy, handle, options, alpha, x, y);
}

inline void had(const Handle& handle, Scalar alpha, const Matrix& x, const Matrix& y, Scalar beta,
                const Matrix& z, const BlasOptions& options = {}) {
  detail::call(clgemm_had, handle, options, alpha, x, y, beta, z);
}

inline void rot(const Handle& handle, const Matrix& x, const Matrix& y, double c, Scalar s,
                const BlasOptions& options = {}) {
  detail::call(clgemm_rot, handle, options, x, y, c, s);
}

inline void rotg(const Handle& handle, const Matrix& a, const Matrix& b, const Matrix& c,
                 const Matrix& s, const BlasOptions& options = {}) {
  detail::call(clgemm_rotg, handle, options, a, b, c, s);
}

inline void rotm(const Handle& handle, const Matrix& x, const Matrix& y, const Matrix& param,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_rotm, handle, options, x, y, param);
}

inline void rotmg(const Handle& handle, const Matrix& d1, const Matrix& d2, const Matrix& x1,
                  const Matrix& y1, const Matrix& param, const BlasOptions& options = {}) {
  detail::call(clgemm_rotmg, handle, options, d1, d2, x1, y1, param);
}

inline void dot(const Handle& handle, const Matrix& x, const Matrix& y, const Matrix& result,
                const BlasOptions& options = {}) {
  detail::call(clgemm_dot, handle, options, x, y, result);
}

inline void sum(const Handle& handle, const Matrix& x, const Matrix& result,
                const BlasOptions& options = {}) {
  detail::call(clgemm_sum, handle, options, x, result);
}

inline void asum(const Handle& handle, const Matrix& x, const Matrix& result,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_asum, handle, options, x, result);
}

inline void nrm2(const Handle& handle, const Matrix& x, const Matrix& result,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_nrm2, handle, options, x, result);
}

inline void iamax(const Handle& handle, const Matrix& x, const Matrix& result,
                  const BlasOptions& options = {}) {
  detail::call(clgemm_iamax, handle, options, x, result);
}

inline void iamin(const Handle& handle, const Matrix& x, const Matrix& result,
                  const BlasOptions& options = {}) {
  detail::call(clgemm_iamin, handle, options, x, result);
}

inline void imax(const Handle& handle, const Matrix& x, const Matrix& result,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_imax, handle, options, x, result);
}

inline void imin(const Handle& handle, const Matrix& x, const Matrix& result,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_imin, handle, options, x, result);
}

// ---- Level 2 ----

inline void gemv(const Handle& handle, Scalar alpha, const Matrix& a, const Matrix& x, Scalar beta,
                 const Matrix& y, const BlasOptions& options = {}) {
  detail::call(clgemm_gemv, handle, options, alpha, a, x, beta, y);
}

inline void symv(const Handle& handle, Scalar alpha, const Matrix& a, const Matrix& x, Scalar beta,
                 const Matrix& y, const BlasOptions& options = {}) {
  detail::call(clgemm_symv, handle, options, alpha, a, x, beta, y);
}

inline void hemv(const Handle& handle, Scalar alpha, const Matrix& a, const Matrix& x, Scalar beta,
                 const Matrix& y, const BlasOptions& options = {}) {
  detail::call(clgemm_hemv, handle, options, alpha, a, x, beta, y);
}

inline void trmv(const Handle& handle, const Matrix& a, const Matrix& x,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_trmv, handle, options, a, x);
}

inline void trsv(const Handle& handle, const Matrix& a, const Matrix& x,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_trsv, handle, options, a, x);
}

inline void ger(const Handle& handle, Scalar alpha, const Matrix& x, const Matrix& y,
                const Matrix& a, const BlasOptions& options = {}) {
  detail::call(clgemm_ger, handle, options, alpha, x, y, a);
}

inline void syr(const Handle& handle, Scalar alpha, const Matrix& x, const Matrix& a,
                const BlasOptions& options = {}) {
  detail::call(clgemm_syr, handle, options, alpha, x, a);
}

inline void her(const Handle& handle, double alpha, const Matrix& x, const Matrix& a,
                const BlasOptions& options = {}) {
  detail::call(clgemm_her, handle, options, alpha, x, a);
}

inline void syr2(const Handle& handle, Scalar alpha, const Matrix& x, const Matrix& y,
                 const Matrix& a, const BlasOptions& options = {}) {
  detail::call(clgemm_syr2, handle, options, alpha, x, y, a);
}

inline void her2(const Handle& handle, Scalar alpha, const Matrix& x, const Matrix& y,
                 const Matrix& a, const BlasOptions& options = {}) {
  detail::call(clgemm_her2, handle, options, alpha, x, y, a);
}

// ---- Level 3 ----

inline void symm(const Handle& handle, Side side, Scalar alpha, const Matrix& a, const Matrix& b,
                 Scalar beta, const Matrix& c, const BlasOptions& options = {}) {
  detail::call(clgemm_symm, handle, options, side, alpha, a, b, beta, c);
}

inline void hemm(const Handle& handle, Side side, Scalar alpha, const Matrix& a, const Matrix& b,
                 Scalar beta, const Matrix& c, const BlasOptions& options = {}) {
  detail::call(clgemm_hemm, handle, options, side, alpha, a, b, beta, c);
}

inline void syrk(const Handle& handle, Scalar alpha, const Matrix& a, Scalar beta, const Matrix& c,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_syrk, handle, options, alpha, a, beta, c);
}

inline void herk(const Handle& handle, double alpha, const Matrix& a, double beta, const Matrix& c,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_herk, handle, options, alpha, a, beta, c);
}

inline void syr2k(const Handle& handle, Scalar alpha, const Matrix& a, const Matrix& b, Scalar beta,
                  const Matrix& c, const BlasOptions& options = {}) {
  detail::call(clgemm_syr2k, handle, options, alpha, a, b, beta, c);
}

inline void her2k(const Handle& handle, Scalar alpha, const Matrix& a, const Matrix& b, double beta,
                  const Matrix& c, const BlasOptions& options = {}) {
  detail::call(clgemm_her2k, handle, options, alpha, a, b, beta, c);
}

inline void trmm(const Handle& handle, Side side, Scalar alpha, const Matrix& a, const Matrix& b,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_trmm, handle, options, side, alpha, a, b);
}

inline void trsm(const Handle& handle, Side side, Scalar alpha, const Matrix& a, const Matrix& b,
                 const BlasOptions& options = {}) {
  detail::call(clgemm_trsm, handle, options, side, alpha, a, b);
}

// ---- Beyond BLAS ----

inline void omatcopy(const Handle& handle, Scalar alpha, const Matrix& a, const Matrix& b,
                     const BlasOptions& options = {}) {
  detail::call(clgemm_omatcopy, handle, options, alpha, a, b);
}

inline void convert(const Handle& handle, const Matrix& from,
                    const std::optional<Scales>& from_scales, const Matrix& to,
                    const std::optional<Scales>& to_scales, const BlasOptions& options = {}) {
  const clgemm_scales read = detail::to_c(from_scales), stored = detail::to_c(to_scales);
  detail::call(clgemm_convert, handle, options, from, &read, to, &stored);
}

inline void convert(const Handle& handle, const Matrix& from, const Matrix& to,
                    const BlasOptions& options = {}) {
  convert(handle, from, std::nullopt, to, std::nullopt, options);
}

inline void gemm_list(const Handle& handle, const std::vector<GemmEntry>& entries, const Matrix& a,
                      const Matrix& b, const Matrix& c, const BlasOptions& options = {}) {
  detail::call(clgemm_gemm_list, handle, options, entries.size(), entries.data(), a, b, c);
}

inline void axpy_list(const Handle& handle, const std::vector<AxpyEntry>& entries, const Matrix& x,
                      const Matrix& y, const BlasOptions& options = {}) {
  detail::call(clgemm_axpy_list, handle, options, entries.size(), entries.data(), x, y);
}

inline void im2col(const Handle& handle, const Window& window, const Matrix& image,
                   const Matrix& columns, const BlasOptions& options = {}) {
  detail::call(clgemm_im2col, handle, options, &window, image, columns);
}

inline void col2im(const Handle& handle, const Window& window, const Matrix& columns, Scalar beta,
                   const Matrix& image, const BlasOptions& options = {}) {
  detail::call(clgemm_col2im, handle, options, &window, columns, beta, image);
}

inline void convgemm(const Handle& handle, const Window& window, const Matrix& kernels,
                     const Matrix& image, const Matrix& result, const BlasOptions& options = {}) {
  detail::call(clgemm_convgemm, handle, options, &window, kernels, image, result);
}

}  // namespace clgemm
