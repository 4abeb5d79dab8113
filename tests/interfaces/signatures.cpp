#include "interfaces/signatures.hpp"

#include <clBLAS.h>
#include <clblast_c.h>
#include <clblast_half.h>

// CBLAS's enums have the values of CLBlast's.
#define CBLAS_MM(T, U) T, const void*, int, const void*, int, U, void*, int
#define CBLAS_SIDED CLBlastLayout, CLBlastSide, CLBlastTriangle
#define CBLAS_UPDATE CLBlastLayout, CLBlastTriangle, CLBlastTranspose, int, int
#define CBLAS_PRODUCT CLBlastLayout, CLBlastTranspose, CLBlastTranspose, int, int, int
#define CBLAS_TRIANGULAR \
  CBLAS_SIDED, CLBlastTranspose, CLBlastDiagonal, int, int, float, const void*, int, void*, int
extern "C" {
void cblas_sgemm(CBLAS_PRODUCT, CBLAS_MM(float, float));
void cblas_cgemm(CBLAS_PRODUCT, CBLAS_MM(const void*, const void*));
void cblas_ssymm(CBLAS_SIDED, int, int, CBLAS_MM(float, float));
void cblas_chemm(CBLAS_SIDED, int, int, CBLAS_MM(const void*, const void*));
void cblas_ssyrk(CBLAS_UPDATE, float, const void*, int, float, void*, int);
void cblas_cherk(CBLAS_UPDATE, float, const void*, int, float, void*, int);
void cblas_ssyr2k(CBLAS_UPDATE, CBLAS_MM(float, float));
void cblas_cher2k(CBLAS_UPDATE, CBLAS_MM(const void*, float));
void cblas_strmm(CBLAS_TRIANGULAR);
void cblas_strsm(CBLAS_TRIANGULAR);
}

namespace clgemm::test {
namespace {

/// It becomes whatever a parameter asks for, and so does a Choice.
struct Number {
  explicit Number(Scalar exact)
      : value{{static_cast<float>(exact.real()), static_cast<float>(exact.imag())}} {}

  operator float() const { return value.s[0]; }
  operator cl_half() const { return FloatToHalf(value.s[0]); }
  operator cl_float2() const { return value; }
  operator const void*() const { return &value; }

  cl_float2 value;
};

template <class CLBlast, class Clblas>
struct Choice {
  operator CLBlast() const { return clblast; }
  operator Clblas() const { return clblas; }

  CLBlast clblast;
  Clblas clblas;
};

Choice<CLBlastLayout, clblasOrder> order_of(const exercise::Spec& spec) {
  if (spec.order == Order::row_major) return {CLBlastLayoutRowMajor, clblasRowMajor};
  return {CLBlastLayoutColMajor, clblasColumnMajor};
}

Choice<CLBlastTranspose, clblasTranspose> op_of(const exercise::Spec& spec, bool transposed) {
  if (!transposed) return {CLBlastTransposeNo, clblasNoTrans};
  if (!spec.conjugate && !spec.routine.starts_with("her"))
    return {CLBlastTransposeYes, clblasTrans};
  return {CLBlastTransposeConjugate, clblasConjTrans};
}

Choice<CLBlastTriangle, clblasUplo> triangle_of(const exercise::Spec& spec) {
  if (spec.triangle == Triangle::upper) return {CLBlastTriangleUpper, clblasUpper};
  return {CLBlastTriangleLower, clblasLower};
}

Choice<CLBlastSide, clblasSide> side_of(const exercise::Spec& spec) {
  if (spec.side == Side::left) return {CLBlastSideLeft, clblasLeft};
  return {CLBlastSideRight, clblasRight};
}

Choice<CLBlastDiagonal, clblasDiag> diagonal_of(const exercise::Spec& spec) {
  if (spec.unit_diagonal) return {CLBlastDiagonalUnit, clblasUnit};
  return {CLBlastDiagonalNonUnit, clblasNonUnit};
}

template <class Entry>
std::vector<float> scalars_of(std::span<const Entry> entries, clgemm_scalar Entry::*member) {
  std::vector<float> all;
  for (const Entry& entry : entries) all.push_back(static_cast<float>((entry.*member).real));
  return all;
}

template <class Entry>
std::vector<std::size_t> offsets_of(std::span<const Entry> entries, Index Entry::*member,
                                    const Array& array) {
  std::vector<std::size_t> all;
  for (const Entry& entry : entries) all.push_back(array.offset + entry.*member);
  return all;
}

struct Row {
  Interface::Kind kind;
  std::string_view routine;
  Type type;
  Signature call;
};

constexpr Type type_S = Type::f32, type_C = Type::c32, type_H = Type::f16;

// clang-format off
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-macro-parentheses)
#define AT(i) it.arrays[i].buffer, it.arrays[i].offset
#define LD(i) AT(i), it.arrays[i].ld
#define STRIDED(i) LD(i), it.arrays[i].stride
#define HELD(i) it.arrays[i].data, it.arrays[i].ld
#define SCALARS(list, Entry, name) scalars_of(it.list, &Entry::name).data()
#define LISTED(i, list, Entry, name) \
  it.arrays[i].buffer, offsets_of(it.list, &Entry::name, it.arrays[i]).data(), it.arrays[i].ld
#define N it.spec.n
#define MN it.spec.m, N
#define ALPHA Number(it.spec.alpha)
#define BETA Number(it.spec.beta)
#define ORDER order_of(it.spec)
#define OP op_of(it.spec, it.spec.transpose_a)
#define UPLO ORDER, triangle_of(it.spec)
#define SIDED ORDER, side_of(it.spec), triangle_of(it.spec)
#define BAND (it.spec.triangle == Triangle::lower ? it.spec.below : it.spec.above)
#define TRIANGLE UPLO, OP, diagonal_of(it.spec), N
#define UPDATE UPLO, OP, N, it.spec.k, ALPHA
#define SOLVE SIDED, OP, diagonal_of(it.spec), MN, ALPHA
#define PRODUCT ORDER, OP, op_of(it.spec, it.spec.transpose_b), MN, it.spec.k
#define MM(FIRST, ARRAY) ALPHA, FIRST(0), ARRAY(1), BETA, ARRAY(2)
#define AXES(member) it.spec.window.height.member, it.spec.window.width.member
#define WINDOW CLBlastKernelModeCrossCorrelation, it.spec.k, AXES(image), AXES(kernel), \
  AXES(padding), AXES(stride), AXES(dilation)

// Each takes the type's letter, the routine as an Exercise calls it, and the function's own name.
#define ROW(kind, P, routine, ...) \
  {Interface::kind, #routine, type_##P, [](const Arguments& it) -> int { __VA_ARGS__; }}
#define CLBLAST(P, routine, name, ...) \
  ROW(clblast, P, routine, return CLBlast##name(__VA_ARGS__, it.queue, it.done))
#define CLBLAS(P, routine, name, ...) \
  ROW(clblas, P, routine, return clblas##name(__VA_ARGS__, 1, it.queue, it.wait_for.size(), \
                                              it.wait_for.data(), it.done))
#define CBLAS(P, routine, name, ...) ROW(host, P, routine, cblas_##name(__VA_ARGS__); return 0)
#define SCRATCH(P, routine, name, ...) \
  CLBLAST(P, routine, name, __VA_ARGS__), CLBLAS(P, routine, name, __VA_ARGS__, nullptr)

#define BOTH(P, name, ...) \
  CLBLAST(P, name, P##name, __VA_ARGS__), CLBLAS(P, name, P##name, __VA_ARGS__)
#define HALF(name, ...) CLBLAST(H, name, H##name, __VA_ARGS__)
#define REAL(name, ...) BOTH(S, name, __VA_ARGS__), HALF(name, __VA_ARGS__)
#define ANY(name, ...) REAL(name, __VA_ARGS__), BOTH(C, name, __VA_ARGS__)
#define TWINS(real, complex, ...) REAL(real, __VA_ARGS__), BOTH(C, complex, __VA_ARGS__)
#define EXTRA(name, ...) CLBLAST(S, name, S##name, __VA_ARGS__), HALF(name, __VA_ARGS__)

const Row table[] = {
  REAL(swap, N, LD(0), LD(1)),
  ANY(scal, N, ALPHA, LD(0)),
  REAL(copy, N, LD(0), LD(1)),
  ANY(axpy, N, ALPHA, LD(0), LD(1)),
  BOTH(S, rot, N, LD(0), LD(1), ALPHA, BETA),
  BOTH(S, rotg, AT(0), AT(1), AT(2), AT(3)),
  BOTH(S, rotm, N, LD(0), LD(1), AT(2)),
  BOTH(S, rotmg, AT(0), AT(1), AT(2), AT(3), AT(4)),
  SCRATCH(S, dot, Sdot, N, AT(2), LD(0), LD(1)), HALF(dot, N, AT(2), LD(0), LD(1)),
  SCRATCH(C, dotc, Cdotc, N, AT(2), LD(0), LD(1)),
  EXTRA(sum, N, AT(1), LD(0)),
  SCRATCH(S, asum, Sasum, N, AT(1), LD(0)), HALF(asum, N, AT(1), LD(0)),
  SCRATCH(S, nrm2, Snrm2, N, AT(1), LD(0)), HALF(nrm2, N, AT(1), LD(0)),
  SCRATCH(S, iamax, iSamax, N, AT(1), LD(0)),
  CLBLAST(S, iamin, iSamin, N, AT(1), LD(0)),
  CLBLAST(S, imax, iSmax, N, AT(1), LD(0)),
  CLBLAST(S, imin, iSmin, N, AT(1), LD(0)),

  ANY(gemv, ORDER, OP, MN, MM(LD, LD)),
  ANY(gbmv, ORDER, OP, MN, it.spec.below, it.spec.above, MM(LD, LD)),
  TWINS(symv, hemv, UPLO, N, MM(LD, LD)),
  TWINS(sbmv, hbmv, UPLO, N, BAND, MM(LD, LD)),
  TWINS(spmv, hpmv, UPLO, N, MM(AT, LD)),
  SCRATCH(S, trmv, Strmv, TRIANGLE, LD(0), LD(1)),
  SCRATCH(S, tbmv, Stbmv, TRIANGLE, BAND, LD(0), LD(1)),
  SCRATCH(S, tpmv, Stpmv, TRIANGLE, AT(0), LD(1)),
  BOTH(S, trsv, TRIANGLE, LD(0), LD(1)),
  BOTH(S, tbsv, TRIANGLE, BAND, LD(0), LD(1)),
  BOTH(S, tpsv, TRIANGLE, AT(0), LD(1)),
  TWINS(ger, gerc, ORDER, MN, ALPHA, LD(1), LD(2), LD(0)),
  TWINS(syr, her, UPLO, N, ALPHA, LD(1), LD(0)),
  TWINS(spr, hpr, UPLO, N, ALPHA, LD(1), AT(0)),
  TWINS(syr2, her2, UPLO, N, ALPHA, LD(1), LD(2), LD(0)),
  TWINS(spr2, hpr2, UPLO, N, ALPHA, LD(1), LD(2), AT(0)),

  ANY(gemm, PRODUCT, MM(LD, LD)),
  ANY(symm, SIDED, MN, MM(LD, LD)), BOTH(C, hemm, SIDED, MN, MM(LD, LD)),
  ANY(syrk, UPDATE, LD(0), BETA, LD(1)), BOTH(C, herk, UPDATE, LD(0), BETA, LD(1)),
  ANY(syr2k, UPDATE, LD(0), LD(1), BETA, LD(2)), BOTH(C, her2k, UPDATE, LD(0), LD(1), BETA, LD(2)),
  ANY(trmm, SOLVE, LD(0), LD(1)),
  BOTH(S, trsm, SOLVE, LD(0), LD(1)), BOTH(C, trsm, SOLVE, LD(0), LD(1)),

  EXTRA(had, N, MM(LD, LD)),
  EXTRA(omatcopy, ORDER, OP, MN, ALPHA, LD(0), LD(1)),
  EXTRA(im2col, WINDOW, AT(0), AT(1)),
  EXTRA(col2im, WINDOW, AT(0), AT(1)),
  EXTRA(convgemm, WINDOW, it.spec.m, 1, AT(1), AT(0), AT(2)),
  EXTRA(gemmStridedBatched, PRODUCT, MM(STRIDED, STRIDED), it.spec.batch),
  CLBLAST(S, axpy_list, SaxpyBatched, N, SCALARS(axpy_entries, AxpyEntry, alpha),
          LISTED(0, axpy_entries, AxpyEntry, x_offset),
          LISTED(1, axpy_entries, AxpyEntry, y_offset), it.spec.batch),
  CLBLAST(S, gemm_list, SgemmBatched, PRODUCT, SCALARS(gemm_entries, GemmEntry, alpha),
          LISTED(0, gemm_entries, GemmEntry, a_offset),
          LISTED(1, gemm_entries, GemmEntry, b_offset), SCALARS(gemm_entries, GemmEntry, beta),
          LISTED(2, gemm_entries, GemmEntry, c_offset), it.spec.batch),

  CBLAS(S, gemm, sgemm, PRODUCT, MM(HELD, HELD)),
  CBLAS(C, gemm, cgemm, PRODUCT, MM(HELD, HELD)),
  CBLAS(S, symm, ssymm, SIDED, MN, MM(HELD, HELD)),
  CBLAS(C, hemm, chemm, SIDED, MN, MM(HELD, HELD)),
  CBLAS(S, syrk, ssyrk, UPDATE, HELD(0), BETA, HELD(1)),
  CBLAS(C, herk, cherk, UPDATE, HELD(0), BETA, HELD(1)),
  CBLAS(S, syr2k, ssyr2k, UPDATE, HELD(0), HELD(1), BETA, HELD(2)),
  CBLAS(C, her2k, cher2k, UPDATE, HELD(0), HELD(1), BETA, HELD(2)),
  CBLAS(S, trmm, strmm, SOLVE, HELD(0), HELD(1)),
  CBLAS(S, trsm, strsm, SOLVE, HELD(0), HELD(1)),
};
// NOLINTEND(bugprone-narrowing-conversions, bugprone-macro-parentheses)
// clang-format on

}  // namespace

Signature find_signature(Interface::Kind kind, std::string_view routine, Type type) {
  for (const Row& row : table)
    if (row.kind == kind && row.routine == routine && row.type == type) return row.call;
  return nullptr;
}

void multiply_on_host(int m, int n, int k, const float* a, int lda, const float* b, int ldb,
                      float* c, int ldc) {
  cblas_sgemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k, 1, a, lda, b,
              ldb, 0, c, ldc);
}

}  // namespace clgemm::test
