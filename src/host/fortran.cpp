// The Fortran names. The lengths of strings, which follow the other arguments, are not needed.
#include "host/entries.hpp"

using namespace clgemm;
using namespace clgemm::host;

using Letter = const char*;
using In = const void*;
using Size = const void*;  ///< Of either width.

// clang-format off
#define GEMM(letter, name, T, Alpha, Beta)                                                        \
  void letter##name##_(Letter op_a, Letter op_b, Size m, Size n, Size k, const Alpha* alpha,      \
                       In a, Size lda, In b, Size ldb, const Beta* beta, void* c, Size ldc) {     \
    CLGEMM_SERVE(fortran, name, T,                                                                \
          (.op_a = *op_a, .op_b = *op_b, .m = size(m), .n = size(n), .k = size(k),                \
           .alpha = *alpha, .a = {a, size(lda)}, .b = {b, size(ldb)},                             \
           .beta = *beta, .c = {c, size(ldc)}),                                                   \
          op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                              \
  }

#define SYMMETRIC(letter, name, T, Alpha, Beta)                                                   \
  void letter##name##_(Letter side, Letter triangle, Size m, Size n, const Alpha* alpha,          \
                       In a, Size lda, In b, Size ldb, const Beta* beta, void* c, Size ldc) {     \
    CLGEMM_SERVE(fortran, name, T,                                                                \
          (.side = *side, .triangle = *triangle, .m = size(m), .n = size(n),                      \
           .alpha = *alpha, .a = {a, size(lda)}, .b = {b, size(ldb)},                             \
           .beta = *beta, .c = {c, size(ldc)}),                                                   \
          side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc);                             \
  }

#define RANK_K(letter, name, T, Alpha, Beta)                                                      \
  void letter##name##_(Letter triangle, Letter op, Size n, Size k, const Alpha* alpha,            \
                       In a, Size lda, const Beta* beta, void* c, Size ldc) {                     \
    CLGEMM_SERVE(fortran, name, T,                                                                \
          (.triangle = *triangle, .op_a = *op, .n = size(n), .k = size(k),                        \
           .alpha = *alpha, .a = {a, size(lda)}, .beta = *beta, .c = {c, size(ldc)}),             \
          triangle, op, n, k, alpha, a, lda, beta, c, ldc);                                       \
  }

#define RANK_2K(letter, name, T, Alpha, Beta)                                                     \
  void letter##name##_(Letter triangle, Letter op, Size n, Size k, const Alpha* alpha,            \
                       In a, Size lda, In b, Size ldb, const Beta* beta, void* c, Size ldc) {     \
    CLGEMM_SERVE(fortran, name, T,                                                                \
          (.triangle = *triangle, .op_a = *op, .n = size(n), .k = size(k),                        \
           .alpha = *alpha, .a = {a, size(lda)}, .b = {b, size(ldb)},                             \
           .beta = *beta, .c = {c, size(ldc)}),                                                   \
          triangle, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                               \
  }

#define TRIANGULAR(letter, name, T, Alpha, Beta)                                                  \
  void letter##name##_(Letter side, Letter triangle, Letter op, Letter diagonal, Size m, Size n,  \
                       const Alpha* alpha, In a, Size lda, void* b, Size ldb) {                   \
    CLGEMM_SERVE(fortran, name, T,                                                                \
          (.side = *side, .triangle = *triangle,                                                  \
           .op_a = *op, .diagonal = *diagonal, .m = size(m), .n = size(n),                        \
           .alpha = *alpha, .a = {a, size(lda)}, .c = {b, size(ldb)}),                            \
          side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb);                             \
  }
// clang-format on

extern "C" {
CLGEMM_EACH_ROUTINE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR)
}
