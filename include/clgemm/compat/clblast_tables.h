/* CLBlast's status codes and routines, listed once for <clblast.h> and <clblast_c.h>. */
#ifndef CLGEMM_CLBLAST_TABLES_H
#define CLGEMM_CLBLAST_TABLES_H

#include <stddef.h>

#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/opencl.h>
#endif

/* The release whose interface this is. */
#define CLBLAST_VERSION_MAJOR 1
#define CLBLAST_VERSION_MINOR 5
#define CLBLAST_VERSION_PATCH 3

/* clang-format off */

/* OpenCL's own codes come first. The three for z are CLBlast 1.7's, and are never returned. */
#define CLBLAST_STATUSES(P) \
  P##Success = 0, P##OpenCLCompilerNotAvailable = -3, P##TempBufferAllocFailure = -4, \
  P##OpenCLOutOfResources = -5, P##OpenCLOutOfHostMemory = -6, P##OpenCLBuildProgramFailure = -11, \
  P##InvalidValue = -30, P##InvalidCommandQueue = -36, P##InvalidMemObject = -38, \
  P##InvalidBinary = -42, P##InvalidBuildOptions = -43, P##InvalidProgram = -44, \
  P##InvalidProgramExecutable = -45, P##InvalidKernelName = -46, P##InvalidKernelDefinition = -47, \
  P##InvalidKernel = -48, P##InvalidArgIndex = -49, P##InvalidArgValue = -50, \
  P##InvalidArgSize = -51, P##InvalidKernelArgs = -52, P##InvalidLocalNumDimensions = -53, \
  P##InvalidLocalThreadsTotal = -54, P##InvalidLocalThreadsDim = -55, \
  P##InvalidGlobalOffset = -56, P##InvalidEventWaitList = -57, P##InvalidEvent = -58, \
  P##InvalidOperation = -59, P##InvalidBufferSize = -61, P##InvalidGlobalWorkSize = -63, \
  \
  P##NotImplemented = -1024, \
  P##InvalidMatrixA = -1022, P##InvalidMatrixB, P##InvalidMatrixC, \
  P##InvalidVectorX, P##InvalidVectorY, \
  P##InvalidDimension = -1017, \
  P##InvalidLeadDimA = -1016, P##InvalidLeadDimB, P##InvalidLeadDimC, \
  P##InvalidIncrementX, P##InvalidIncrementY, \
  P##InsufficientMemoryA = -1011, P##InsufficientMemoryB, P##InsufficientMemoryC, \
  P##InsufficientMemoryX, P##InsufficientMemoryY, \
  \
  P##InsufficientMemoryTemp = -2050, P##InvalidBatchCount, P##InvalidOverrideKernel, \
  P##MissingOverrideParameter, P##InvalidLocalMemUsage, P##NoHalfPrecision, P##NoDoublePrecision, \
  P##InvalidVectorScalar = -2043, P##InsufficientMemoryScalar, \
  P##DatabaseError = -2041, P##UnknownError, P##UnexpectedError, \
  P##InvalidVectorZ = -2038, P##InvalidIncrementZ, P##InsufficientMemoryZ

/* Runs of parameters. Offsets, increments and strides count elements. Whoever expands a list
 * defines CLBLAST_ENUM, which turns Layout into the name of that type. */
#define CLBLAST_AT(v) cl_mem v##_buffer, size_t v##_offset
#define CLBLAST_VECTOR(v) CLBLAST_AT(v), size_t v##_inc
#define CLBLAST_MATRIX(v) CLBLAST_AT(v), size_t v##_ld
#define CLBLAST_STRIDED(v) CLBLAST_MATRIX(v), size_t v##_stride
#define CLBLAST_LISTED(v, step) cl_mem v##_buffer, const size_t* v##_offsets, size_t v##_##step
#define CLBLAST_XY CLBLAST_VECTOR(x), CLBLAST_VECTOR(y)
#define CLBLAST_MN size_t m, size_t n
#define CLBLAST_NK size_t n, size_t k
#define CLBLAST_LAYOUT CLBLAST_ENUM(Layout) layout
#define CLBLAST_OP(v) CLBLAST_ENUM(Transpose) v##_transpose
#define CLBLAST_UPLO CLBLAST_LAYOUT, CLBLAST_ENUM(Triangle) triangle
#define CLBLAST_SIDED CLBLAST_LAYOUT, CLBLAST_ENUM(Side) side, CLBLAST_ENUM(Triangle) triangle
#define CLBLAST_OP_DIAG CLBLAST_OP(a), CLBLAST_ENUM(Diagonal) diagonal
#define CLBLAST_PRODUCT CLBLAST_LAYOUT, CLBLAST_OP(a), CLBLAST_OP(b), CLBLAST_MN, size_t k
#define CLBLAST_WINDOW \
  CLBLAST_ENUM(KernelMode) kernel_mode, size_t channels, size_t height, size_t width, \
  size_t kernel_h, size_t kernel_w, size_t pad_h, size_t pad_w, size_t stride_h, size_t stride_w, \
  size_t dilation_h, size_t dilation_w
#define CLBLAST_MV(T, a) T alpha, a, CLBLAST_VECTOR(x), T beta, CLBLAST_VECTOR(y)
#define CLBLAST_MM(T, U) T alpha, CLBLAST_MATRIX(a), CLBLAST_MATRIX(b), U beta, CLBLAST_MATRIX(c)
#define CLBLAST_RANK_K(T) \
  CLBLAST_UPLO, CLBLAST_OP(a), CLBLAST_NK, T alpha, CLBLAST_MATRIX(a), T beta, CLBLAST_MATRIX(c)
#define CLBLAST_TRIANGULAR_MM(T) \
  CLBLAST_SIDED, CLBLAST_OP_DIAG, CLBLAST_MN, T alpha, CLBLAST_MATRIX(a), CLBLAST_MATRIX(b)
#define CLBLAST_GER(T) CLBLAST_LAYOUT, CLBLAST_MN, T alpha, CLBLAST_XY, CLBLAST_MATRIX(a)
#define CLBLAST_TEMP_SIZE \
  CLBLAST_PRODUCT, size_t a_offset, size_t a_ld, size_t b_offset, size_t b_ld, size_t c_offset, \
  size_t c_ld, cl_command_queue* queue

/* A row is X(precision, template argument, C++ name, C name after "CLBlast", parameters). After
 * those parameters come `cl_command_queue* queue` and `cl_event* event`. N is the prefix of a
 * reduction: Sc where P is C. */
#define CLBLAST_FOR_ALL(X, P, N, T) \
  X(P, T, Swap, P##swap, size_t n, CLBLAST_XY) \
  X(P, T, Scal, P##scal, size_t n, T alpha, CLBLAST_VECTOR(x)) \
  X(P, T, Copy, P##copy, size_t n, CLBLAST_XY) \
  X(P, T, Axpy, P##axpy, size_t n, T alpha, CLBLAST_XY) \
  X(P, T, Nrm2, N##nrm2, size_t n, CLBLAST_AT(result), CLBLAST_VECTOR(x)) \
  X(P, T, Asum, N##asum, size_t n, CLBLAST_AT(result), CLBLAST_VECTOR(x)) \
  X(P, T, Sum, N##sum, size_t n, CLBLAST_AT(result), CLBLAST_VECTOR(x)) \
  X(P, T, Amax, i##P##amax, size_t n, CLBLAST_AT(result), CLBLAST_VECTOR(x)) \
  X(P, T, Amin, i##P##amin, size_t n, CLBLAST_AT(result), CLBLAST_VECTOR(x)) \
  X(P, T, Max, i##P##max, size_t n, CLBLAST_AT(result), CLBLAST_VECTOR(x)) \
  X(P, T, Min, i##P##min, size_t n, CLBLAST_AT(result), CLBLAST_VECTOR(x)) \
  X(P, T, Gemv, P##gemv, CLBLAST_LAYOUT, CLBLAST_OP(a), CLBLAST_MN, \
    CLBLAST_MV(T, CLBLAST_MATRIX(a))) \
  X(P, T, Gbmv, P##gbmv, CLBLAST_LAYOUT, CLBLAST_OP(a), CLBLAST_MN, size_t kl, size_t ku, \
    CLBLAST_MV(T, CLBLAST_MATRIX(a))) \
  X(P, T, Trmv, P##trmv, CLBLAST_UPLO, CLBLAST_OP_DIAG, size_t n, CLBLAST_MATRIX(a), \
    CLBLAST_VECTOR(x)) \
  X(P, T, Tbmv, P##tbmv, CLBLAST_UPLO, CLBLAST_OP_DIAG, CLBLAST_NK, CLBLAST_MATRIX(a), \
    CLBLAST_VECTOR(x)) \
  X(P, T, Tpmv, P##tpmv, CLBLAST_UPLO, CLBLAST_OP_DIAG, size_t n, CLBLAST_AT(a), \
    CLBLAST_VECTOR(x)) \
  X(P, T, Symm, P##symm, CLBLAST_SIDED, CLBLAST_MN, CLBLAST_MM(T, T)) \
  X(P, T, Syrk, P##syrk, CLBLAST_RANK_K(T)) \
  X(P, T, Syr2k, P##syr2k, CLBLAST_UPLO, CLBLAST_OP(ab), CLBLAST_NK, CLBLAST_MM(T, T)) \
  X(P, T, Trmm, P##trmm, CLBLAST_TRIANGULAR_MM(T)) \
  X(P, T, Had, P##had, size_t n, T alpha, CLBLAST_XY, T beta, CLBLAST_VECTOR(z)) \
  X(P, T, Omatcopy, P##omatcopy, CLBLAST_LAYOUT, CLBLAST_OP(a), CLBLAST_MN, T alpha, \
    CLBLAST_MATRIX(a), CLBLAST_MATRIX(b)) \
  X(P, T, Im2col, P##im2col, CLBLAST_WINDOW, CLBLAST_AT(im), CLBLAST_AT(col)) \
  X(P, T, Col2im, P##col2im, CLBLAST_WINDOW, CLBLAST_AT(col), CLBLAST_AT(im)) \
  X(P, T, AxpyBatched, P##axpyBatched, size_t n, const T* alphas, CLBLAST_LISTED(x, inc), \
    CLBLAST_LISTED(y, inc), size_t batch_count) \
  X(P, T, GemmBatched, P##gemmBatched, CLBLAST_PRODUCT, const T* alphas, CLBLAST_LISTED(a, ld), \
    CLBLAST_LISTED(b, ld), const T* betas, CLBLAST_LISTED(c, ld), size_t batch_count) \
  X(P, T, GemmStridedBatched, P##gemmStridedBatched, CLBLAST_PRODUCT, T alpha, CLBLAST_STRIDED(a), \
    CLBLAST_STRIDED(b), T beta, CLBLAST_STRIDED(c), size_t batch_count)

#define CLBLAST_FOR_ALL_BUT_HALF(X, P, T) \
  X(P, T, Trsv, P##trsv, CLBLAST_UPLO, CLBLAST_OP_DIAG, size_t n, CLBLAST_MATRIX(a), \
    CLBLAST_VECTOR(x)) \
  X(P, T, Tbsv, P##tbsv, CLBLAST_UPLO, CLBLAST_OP_DIAG, CLBLAST_NK, CLBLAST_MATRIX(a), \
    CLBLAST_VECTOR(x)) \
  X(P, T, Tpsv, P##tpsv, CLBLAST_UPLO, CLBLAST_OP_DIAG, size_t n, CLBLAST_AT(a), \
    CLBLAST_VECTOR(x)) \
  X(P, T, Trsm, P##trsm, CLBLAST_TRIANGULAR_MM(T))

#define CLBLAST_FOR_REAL(X, P, T) \
  X(P, T, Dot, P##dot, size_t n, CLBLAST_AT(result), CLBLAST_XY) \
  X(P, T, Symv, P##symv, CLBLAST_UPLO, size_t n, CLBLAST_MV(T, CLBLAST_MATRIX(a))) \
  X(P, T, Sbmv, P##sbmv, CLBLAST_UPLO, CLBLAST_NK, CLBLAST_MV(T, CLBLAST_MATRIX(a))) \
  X(P, T, Spmv, P##spmv, CLBLAST_UPLO, size_t n, CLBLAST_MV(T, CLBLAST_AT(a))) \
  X(P, T, Ger, P##ger, CLBLAST_GER(T)) \
  X(P, T, Syr, P##syr, CLBLAST_UPLO, size_t n, T alpha, CLBLAST_VECTOR(x), CLBLAST_MATRIX(a)) \
  X(P, T, Spr, P##spr, CLBLAST_UPLO, size_t n, T alpha, CLBLAST_VECTOR(x), CLBLAST_AT(a)) \
  X(P, T, Syr2, P##syr2, CLBLAST_UPLO, size_t n, T alpha, CLBLAST_XY, CLBLAST_MATRIX(a)) \
  X(P, T, Spr2, P##spr2, CLBLAST_UPLO, size_t n, T alpha, CLBLAST_XY, CLBLAST_AT(a)) \
  X(P, T, Convgemm, P##convgemm, CLBLAST_WINDOW, size_t num_kernels, size_t batch_count, \
    CLBLAST_AT(im), CLBLAST_AT(kernel), CLBLAST_AT(result))

#define CLBLAST_FOR_REAL_BUT_HALF(X, P, T) \
  X(P, T, Rotg, P##rotg, CLBLAST_AT(a), CLBLAST_AT(b), CLBLAST_AT(c), CLBLAST_AT(s)) \
  X(P, T, Rotmg, P##rotmg, CLBLAST_AT(d1), CLBLAST_AT(d2), CLBLAST_AT(x1), CLBLAST_AT(y1), \
    CLBLAST_AT(param)) \
  X(P, T, Rot, P##rot, size_t n, CLBLAST_XY, T c, T s) \
  X(P, T, Rotm, P##rotm, size_t n, CLBLAST_XY, CLBLAST_AT(param))

/* R is the type of a real part. It is the template argument where all scalars are real. */
#define CLBLAST_FOR_COMPLEX(X, P, T) \
  X(P, T, Dotu, P##dotu, size_t n, CLBLAST_AT(result), CLBLAST_XY) \
  X(P, T, Dotc, P##dotc, size_t n, CLBLAST_AT(result), CLBLAST_XY) \
  X(P, T, Hemv, P##hemv, CLBLAST_UPLO, size_t n, CLBLAST_MV(T, CLBLAST_MATRIX(a))) \
  X(P, T, Hbmv, P##hbmv, CLBLAST_UPLO, CLBLAST_NK, CLBLAST_MV(T, CLBLAST_MATRIX(a))) \
  X(P, T, Hpmv, P##hpmv, CLBLAST_UPLO, size_t n, CLBLAST_MV(T, CLBLAST_AT(a))) \
  X(P, T, Geru, P##geru, CLBLAST_GER(T)) \
  X(P, T, Gerc, P##gerc, CLBLAST_GER(T)) \
  X(P, T, Her2, P##her2, CLBLAST_UPLO, size_t n, T alpha, CLBLAST_XY, CLBLAST_MATRIX(a)) \
  X(P, T, Hpr2, P##hpr2, CLBLAST_UPLO, size_t n, T alpha, CLBLAST_XY, CLBLAST_AT(a)) \
  X(P, T, Hemm, P##hemm, CLBLAST_SIDED, CLBLAST_MN, CLBLAST_MM(T, T))
#define CLBLAST_FOR_COMPLEX_BY_PART(X, P, R) \
  X(P, R, Her, P##her, CLBLAST_UPLO, size_t n, R alpha, CLBLAST_VECTOR(x), CLBLAST_MATRIX(a)) \
  X(P, R, Hpr, P##hpr, CLBLAST_UPLO, size_t n, R alpha, CLBLAST_VECTOR(x), CLBLAST_AT(a)) \
  X(P, R, Herk, P##herk, CLBLAST_RANK_K(R))
#define CLBLAST_HER2K(X, P, T, R) \
  X(P, T, Her2k, P##her2k, CLBLAST_UPLO, CLBLAST_OP(ab), CLBLAST_NK, CLBLAST_MM(T, R))

/* Every row above in each of its precisions, given the two complex types. GEMM stands apart. */
#define CLBLAST_ROUTINES(X, C32, C64) \
  CLBLAST_REAL_ROUTINES(X, S, float) CLBLAST_REAL_ROUTINES(X, D, double) \
  CLBLAST_COMPLEX_ROUTINES(X, C, Sc, C32, float) CLBLAST_COMPLEX_ROUTINES(X, Z, Dz, C64, double) \
  CLBLAST_FOR_ALL(X, H, H, cl_half) CLBLAST_FOR_REAL(X, H, cl_half)
#define CLBLAST_REAL_ROUTINES(X, P, T) \
  CLBLAST_FOR_ALL(X, P, P, T) CLBLAST_FOR_ALL_BUT_HALF(X, P, T) CLBLAST_FOR_REAL(X, P, T) \
  CLBLAST_FOR_REAL_BUT_HALF(X, P, T)
#define CLBLAST_COMPLEX_ROUTINES(X, P, N, T, R) \
  CLBLAST_FOR_ALL(X, P, N, T) CLBLAST_FOR_ALL_BUT_HALF(X, P, T) CLBLAST_FOR_COMPLEX(X, P, T) \
  CLBLAST_FOR_COMPLEX_BY_PART(X, P, R) CLBLAST_HER2K(X, P, T, R)
#define CLBLAST_PRECISIONS(X, C32, C64) X(S, float) X(D, double) X(C, C32) X(Z, C64) X(H, cl_half)

/* X(kernel, sizes): the tuner of each kernel, which only C++ has. */
#define CLBLAST_TUNERS(X) \
  X(Xaxpy, size_t) X(Xdot, size_t) X(Xgemv, size_t, size_t) X(Xger, size_t, size_t) \
  X(Copy, size_t, size_t) X(Pad, size_t, size_t) X(Transpose, size_t, size_t) \
  X(Padtranspose, size_t, size_t) X(Xgemm, size_t, size_t, size_t) \
  X(XgemmDirect, size_t, size_t, size_t) X(Invert, size_t, size_t, size_t)

/* clang-format on */

#endif /* CLGEMM_CLBLAST_TABLES_H */
