/* clBLAS's interface, as libclgemm's libclBLAS.so provides it. See docs/switching.md. */
#ifndef CLBLAS_H_
#define CLBLAS_H_

#include "clBLAS-complex.h"

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
typedef enum clblasOrder_ { clblasRowMajor, clblasColumnMajor } clblasOrder;
typedef enum clblasTranspose_ { clblasNoTrans, clblasTrans, clblasConjTrans } clblasTranspose;
typedef enum clblasUplo_ { clblasUpper, clblasLower } clblasUplo;
typedef enum clblasDiag_ { clblasUnit, clblasNonUnit } clblasDiag;
typedef enum clblasSide_ { clblasLeft, clblasRight } clblasSide;

typedef enum clblasStatus_ {
  clblasSuccess = CL_SUCCESS,
  clblasCompilerNotAvailable = CL_COMPILER_NOT_AVAILABLE,
  clblasOutOfResources = CL_OUT_OF_RESOURCES,
  clblasOutOfHostMemory = CL_OUT_OF_HOST_MEMORY,
  clblasBuildProgramFailure = CL_BUILD_PROGRAM_FAILURE,
  clblasInvalidValue = CL_INVALID_VALUE,
  clblasInvalidDevice = CL_INVALID_DEVICE,
  clblasInvalidContext = CL_INVALID_CONTEXT,
  clblasInvalidCommandQueue = CL_INVALID_COMMAND_QUEUE,
  clblasInvalidMemObject = CL_INVALID_MEM_OBJECT,
  clblasInvalidEventWaitList = CL_INVALID_EVENT_WAIT_LIST,
  clblasInvalidOperation = CL_INVALID_OPERATION,

  clblasNotImplemented = -1024, clblasNotInitialized,
  clblasInvalidMatA, clblasInvalidMatB, clblasInvalidMatC, clblasInvalidVecX, clblasInvalidVecY,
  clblasInvalidDim,
  clblasInvalidLeadDimA, clblasInvalidLeadDimB, clblasInvalidLeadDimC,
  clblasInvalidIncX, clblasInvalidIncY,
  clblasInsufficientMemMatA, clblasInsufficientMemMatB, clblasInsufficientMemMatC,
  clblasInsufficientMemVecX, clblasInsufficientMemVecY
} clblasStatus;

clblasStatus clblasGetVersion(cl_uint* major, cl_uint* minor, cl_uint* patch);

/** The routines work from this call until the next clblasTeardown(). */
clblasStatus clblasSetup(void);

/** Lets go of every queue, context and program that calls have left behind. */
void clblasTeardown(void);

/* Runs of parameters. Offsets and increments count elements. The scratch buffer is not used. */
#define CLBLAS_AT(v) cl_mem v##_buffer, size_t v##_offset
#define CLBLAS_VECTOR(v) CLBLAS_AT(v), int v##_inc
#define CLBLAS_MATRIX(v) CLBLAS_AT(v), size_t v##_ld
#define CLBLAS_XY CLBLAS_VECTOR(x), CLBLAS_VECTOR(y)
#define CLBLAS_SCRATCH cl_mem
#define CLBLAS_MN size_t m, size_t n
#define CLBLAS_NK size_t n, size_t k
#define CLBLAS_LAYOUT clblasOrder layout
#define CLBLAS_OP(v) clblasTranspose v##_transpose
#define CLBLAS_UPLO CLBLAS_LAYOUT, clblasUplo triangle
#define CLBLAS_SIDED CLBLAS_LAYOUT, clblasSide side, clblasUplo triangle
#define CLBLAS_OP_DIAG CLBLAS_OP(a), clblasDiag diagonal
#define CLBLAS_DOT size_t n, CLBLAS_AT(result), CLBLAS_XY, CLBLAS_SCRATCH
#define CLBLAS_REDUCTION size_t n, CLBLAS_AT(result), CLBLAS_VECTOR(x), CLBLAS_SCRATCH
#define CLBLAS_TRV CLBLAS_UPLO, CLBLAS_OP_DIAG, size_t n, CLBLAS_MATRIX(a), CLBLAS_VECTOR(x)
#define CLBLAS_TBV CLBLAS_UPLO, CLBLAS_OP_DIAG, CLBLAS_NK, CLBLAS_MATRIX(a), CLBLAS_VECTOR(x)
#define CLBLAS_TPV CLBLAS_UPLO, CLBLAS_OP_DIAG, size_t n, CLBLAS_AT(a), CLBLAS_VECTOR(x)
#define CLBLAS_MV(T, a) T alpha, a, CLBLAS_VECTOR(x), T beta, CLBLAS_VECTOR(y)
#define CLBLAS_MM(T, U) T alpha, CLBLAS_MATRIX(a), CLBLAS_MATRIX(b), U beta, CLBLAS_MATRIX(c)
#define CLBLAS_GER(T) CLBLAS_LAYOUT, CLBLAS_MN, T alpha, CLBLAS_XY, CLBLAS_MATRIX(a)
#define CLBLAS_TRM(T) \
  CLBLAS_SIDED, CLBLAS_OP_DIAG, CLBLAS_MN, T alpha, CLBLAS_MATRIX(a), CLBLAS_MATRIX(b)
#define CLBLAS_QUEUES \
  cl_uint queue_count, cl_command_queue* queues, cl_uint wait_count, const cl_event* wait_for, \
  cl_event* events

/* A row is X(precision, routine, name after "clblas", parameters), and CLBLAS_QUEUES follows those
 * parameters. R is the type of a real part, and N the prefix of a norm: Sc where P is C. */
#define CLBLAS_FOR_ALL(X, P, N, T) \
  X(P, Swap, P##swap, size_t n, CLBLAS_XY) \
  X(P, Scal, P##scal, size_t n, T alpha, CLBLAS_VECTOR(x)) \
  X(P, Copy, P##copy, size_t n, CLBLAS_XY) \
  X(P, Axpy, P##axpy, size_t n, T alpha, CLBLAS_XY) \
  X(P, Rotg, P##rotg, CLBLAS_AT(a), CLBLAS_AT(b), CLBLAS_AT(c), CLBLAS_AT(s)) \
  X(P, Nrm2, N##nrm2, CLBLAS_REDUCTION) \
  X(P, Asum, N##asum, CLBLAS_REDUCTION) \
  X(P, Amax, i##P##amax, CLBLAS_REDUCTION) \
  X(P, Gemv, P##gemv, CLBLAS_LAYOUT, CLBLAS_OP(a), CLBLAS_MN, CLBLAS_MV(T, CLBLAS_MATRIX(a))) \
  X(P, Gbmv, P##gbmv, CLBLAS_LAYOUT, CLBLAS_OP(a), CLBLAS_MN, size_t kl, size_t ku, \
    CLBLAS_MV(T, CLBLAS_MATRIX(a))) \
  X(P, Trmv, P##trmv, CLBLAS_TRV, CLBLAS_SCRATCH) X(P, Trsv, P##trsv, CLBLAS_TRV) \
  X(P, Tbmv, P##tbmv, CLBLAS_TBV, CLBLAS_SCRATCH) X(P, Tbsv, P##tbsv, CLBLAS_TBV) \
  X(P, Tpmv, P##tpmv, CLBLAS_TPV, CLBLAS_SCRATCH) X(P, Tpsv, P##tpsv, CLBLAS_TPV) \
  X(P, Gemm, P##gemm, CLBLAS_LAYOUT, CLBLAS_OP(a), CLBLAS_OP(b), CLBLAS_MN, size_t k, \
    CLBLAS_MM(T, T)) \
  X(P, Trmm, P##trmm, CLBLAS_TRM(T)) X(P, Trsm, P##trsm, CLBLAS_TRM(T))

/* The symmetric routines of real types, and the Hermitian ones of complex types: sy or he, sb or
 * hb, sp or hp. */
#define CLBLAS_LEVEL2(X, P, T, R, Dense, Band, Packed, dense, band, packed) \
  X(P, Dense##mv, P##dense##mv, CLBLAS_UPLO, size_t n, CLBLAS_MV(T, CLBLAS_MATRIX(a))) \
  X(P, Band##mv, P##band##mv, CLBLAS_UPLO, CLBLAS_NK, CLBLAS_MV(T, CLBLAS_MATRIX(a))) \
  X(P, Packed##mv, P##packed##mv, CLBLAS_UPLO, size_t n, CLBLAS_MV(T, CLBLAS_AT(a))) \
  X(P, Dense##r, P##dense##r, CLBLAS_UPLO, size_t n, R alpha, CLBLAS_VECTOR(x), CLBLAS_MATRIX(a)) \
  X(P, Packed##r, P##packed##r, CLBLAS_UPLO, size_t n, R alpha, CLBLAS_VECTOR(x), CLBLAS_AT(a)) \
  X(P, Dense##r2, P##dense##r2, CLBLAS_UPLO, size_t n, T alpha, CLBLAS_XY, CLBLAS_MATRIX(a)) \
  X(P, Packed##r2, P##packed##r2, CLBLAS_UPLO, size_t n, T alpha, CLBLAS_XY, CLBLAS_AT(a))
#define CLBLAS_LEVEL3(X, P, T, R, Dense, dense) \
  X(P, Dense##mm, P##dense##mm, CLBLAS_SIDED, CLBLAS_MN, CLBLAS_MM(T, T)) \
  X(P, Dense##rk, P##dense##rk, CLBLAS_UPLO, CLBLAS_OP(a), CLBLAS_NK, R alpha, CLBLAS_MATRIX(a), \
    R beta, CLBLAS_MATRIX(c)) \
  X(P, Dense##r2k, P##dense##r2k, CLBLAS_UPLO, CLBLAS_OP(ab), CLBLAS_NK, CLBLAS_MM(T, R))

#define CLBLAS_FOR_REAL(X, P, T) \
  CLBLAS_FOR_ALL(X, P, P, T) \
  CLBLAS_LEVEL2(X, P, T, T, Sy, Sb, Sp, sy, sb, sp) CLBLAS_LEVEL3(X, P, T, T, Sy, sy) \
  X(P, Dot, P##dot, CLBLAS_DOT) X(P, Ger, P##ger, CLBLAS_GER(T)) \
  X(P, Rot, P##rot, size_t n, CLBLAS_XY, T c, T s) \
  X(P, Rotm, P##rotm, size_t n, CLBLAS_XY, CLBLAS_AT(param)) \
  X(P, Rotmg, P##rotmg, CLBLAS_AT(d1), CLBLAS_AT(d2), CLBLAS_AT(x1), CLBLAS_AT(y1), \
    CLBLAS_AT(param))

/* M is the prefix of a routine with real scalars: Cs where P is C. */
#define CLBLAS_FOR_COMPLEX(X, P, N, M, T, R) \
  CLBLAS_FOR_ALL(X, P, N, T) CLBLAS_LEVEL3(X, P, T, T, Sy, sy) \
  CLBLAS_LEVEL2(X, P, T, R, He, Hb, Hp, he, hb, hp) CLBLAS_LEVEL3(X, P, T, R, He, he) \
  X(P, Dotu, P##dotu, CLBLAS_DOT) X(P, Geru, P##geru, CLBLAS_GER(T)) \
  X(P, Dotc, P##dotc, CLBLAS_DOT) X(P, Gerc, P##gerc, CLBLAS_GER(T)) \
  X(P, Scal, M##scal, size_t n, R alpha, CLBLAS_VECTOR(x)) \
  X(P, Rot, M##rot, size_t n, CLBLAS_XY, R c, R s)

#define CLBLAS_ROUTINES(X) \
  CLBLAS_FOR_REAL(X, S, cl_float) CLBLAS_FOR_COMPLEX(X, C, Sc, Cs, FloatComplex, cl_float) \
  CLBLAS_FOR_REAL(X, D, cl_double) CLBLAS_FOR_COMPLEX(X, Z, Dz, Zd, DoubleComplex, cl_double)

#define CLBLAS_DECLARE(P, Routine, name, ...) clblasStatus clblas##name(__VA_ARGS__, CLBLAS_QUEUES);
#include "clgemm_hide_letters.h"
CLBLAS_ROUTINES(CLBLAS_DECLARE)
#include "clgemm_restore_letters.h"
#undef CLBLAS_DECLARE
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif /* CLBLAS_H_ */
