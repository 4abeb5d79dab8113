// One adapter for each signature that CLBlast and clBLAS have in common. ADAPT_Name is the routine
// of routines.hpp and its arguments, in terms of the parameters that our headers name. A library
// adds `the()`, which translates its enums, and RESULT, which gives a scalar its name in a status.
#pragma once

#include "compat/routines.hpp"

#include <clblast_half.h>

#include <complex>

namespace clgemm::compat {

inline constexpr clgemm_type type_S = CLGEMM_F32, type_D = CLGEMM_F64, type_C = CLGEMM_C32,
                             type_Z = CLGEMM_C64, type_H = CLGEMM_F16;

inline Scalar the(double x) { return {x, 0}; }
inline Scalar the(cl_half x) { return {HalfToFloat(x), 0}; }
inline Scalar the(cl_float2 z) { return {z.s[0], z.s[1]}; }
inline Scalar the(cl_double2 z) { return {z.s[0], z.s[1]}; }
template <class Real>
Scalar the(std::complex<Real> z) {
  return {z.real(), z.imag()};
}

/// The enumerator that lies as far from our first as `value` does from `first`.
template <class Ours>
Ours counted(int value, int first, int count = 2) {
  require(value >= first && value < first + count, CL_INVALID_VALUE);
  return static_cast<Ours>(value - first);
}

}  // namespace clgemm::compat

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define VECTOR(v) Vector{v##_buffer, v##_offset, static_cast<std::int64_t>(v##_inc)}
#define DENSE(v) Matrix{v##_buffer, v##_offset, v##_ld}
#define BAND(below, above) Matrix{a_buffer, a_offset, a_ld, Storage::banded, below, above}
#define PACKED Matrix{a_buffer, a_offset, 0, Storage::packed}
#define XY VECTOR(x), VECTOR(y)
#define UPLO the(layout), the(triangle)
#define PRODUCT Product{the(layout), the(a_transpose), the(b_transpose), m, n, k}
#define MV(a) the(alpha), a, VECTOR(x), the(beta), VECTOR(y)
#define MM the(alpha), DENSE(a), DENSE(b), the(beta), DENSE(c)

#define ADAPT_Swap clgemm::compat::swap(call, n, XY)
#define ADAPT_Scal scal(call, n, the(alpha), VECTOR(x))
#define ADAPT_Copy clgemm::compat::copy(call, n, XY)
#define ADAPT_Axpy axpy(call, n, the(alpha), XY)
#define ADAPT_Rot rot(call, n, XY, the(c), the(s))
#define ADAPT_Rotg rotg(call, RESULT(a, x), RESULT(b, y), RESULT(c, x), RESULT(s, y))
#define ADAPT_Rotm rotm(call, n, XY, RESULT(param, y))
#define ADAPT_Rotmg \
  rotmg(call, RESULT(d1, x), RESULT(d2, y), RESULT(x1, x), RESULT(y1, y), RESULT(param, y))
#define ADAPT_Dot dot(call, Conjugate::no, n, RESULT(result, y), XY)
#define ADAPT_Dotu ADAPT_Dot
#define ADAPT_Dotc dot(call, Conjugate::yes, n, RESULT(result, y), XY)
#define ADAPT_Nrm2 norm(call, clgemm_nrm2, n, RESULT(result, y), VECTOR(x))
#define ADAPT_Asum norm(call, clgemm_asum, n, RESULT(result, x), VECTOR(x))
#define SEARCH(routine) search(call, routine, n, RESULT(result, x), VECTOR(x))
#define ADAPT_Amax SEARCH(clgemm_iamax)

#define ADAPT_Gemv gemv(call, the(layout), the(a_transpose), m, n, MV(DENSE(a)))
#define ADAPT_Gbmv gemv(call, the(layout), the(a_transpose), m, n, MV(BAND(kl, ku)))
#define ADAPT_Symv symv(call, UPLO, n, MV(DENSE(a)))
#define ADAPT_Sbmv symv(call, UPLO, n, MV(BAND(k, k)))
#define ADAPT_Spmv symv(call, UPLO, n, MV(PACKED))
#define ADAPT_Hemv ADAPT_Symv
#define ADAPT_Hbmv ADAPT_Sbmv
#define ADAPT_Hpmv ADAPT_Spmv
#define TRIANGULAR_MV(routine, a) \
  triangular_mv(call, routine, UPLO, the(a_transpose), the(diagonal), n, a, VECTOR(x))
#define ADAPT_Trmv TRIANGULAR_MV(clgemm_trmv, DENSE(a))
#define ADAPT_Tbmv TRIANGULAR_MV(clgemm_trmv, BAND(k, k))
#define ADAPT_Tpmv TRIANGULAR_MV(clgemm_trmv, PACKED)
#define ADAPT_Trsv TRIANGULAR_MV(clgemm_trsv, DENSE(a))
#define ADAPT_Tbsv TRIANGULAR_MV(clgemm_trsv, BAND(k, k))
#define ADAPT_Tpsv TRIANGULAR_MV(clgemm_trsv, PACKED)
#define ADAPT_Ger ger(call, Conjugate::no, the(layout), m, n, the(alpha), XY, DENSE(a))
#define ADAPT_Geru ADAPT_Ger
#define ADAPT_Gerc ger(call, Conjugate::yes, the(layout), m, n, the(alpha), XY, DENSE(a))
#define ADAPT_Syr syr(call, UPLO, n, the(alpha), VECTOR(x), DENSE(a))
#define ADAPT_Spr syr(call, UPLO, n, the(alpha), VECTOR(x), PACKED)
#define ADAPT_Syr2 syr2(call, UPLO, n, the(alpha), XY, DENSE(a))
#define ADAPT_Spr2 syr2(call, UPLO, n, the(alpha), XY, PACKED)
#define ADAPT_Her ADAPT_Syr
#define ADAPT_Hpr ADAPT_Spr
#define ADAPT_Her2 ADAPT_Syr2
#define ADAPT_Hpr2 ADAPT_Spr2

#define ADAPT_Gemm gemm(call, PRODUCT, MM)
#define SYMM(kind) symm(call, Symmetry::kind, the(layout), the(side), the(triangle), m, n, MM)
#define RANK_K(kind) \
  rank_k(call, Symmetry::kind, UPLO, the(a_transpose), n, k, the(alpha), DENSE(a), std::nullopt, \
         the(beta), DENSE(c))
#define RANK_2K(kind) rank_k(call, Symmetry::kind, UPLO, the(ab_transpose), n, k, MM)
#define TRIANGULAR_MM(routine) \
  triangular_mm(call, routine, the(layout), the(side), the(triangle), the(a_transpose), \
                the(diagonal), m, n, the(alpha), DENSE(a), DENSE(b))
#define ADAPT_Symm SYMM(symmetric)
#define ADAPT_Hemm SYMM(hermitian)
#define ADAPT_Syrk RANK_K(symmetric)
#define ADAPT_Herk RANK_K(hermitian)
#define ADAPT_Syr2k RANK_2K(symmetric)
#define ADAPT_Her2k RANK_2K(hermitian)
#define ADAPT_Trmm TRIANGULAR_MM(clgemm_trmm)
#define ADAPT_Trsm TRIANGULAR_MM(clgemm_trsm)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
