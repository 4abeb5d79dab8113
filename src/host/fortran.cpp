// The Fortran names. The lengths of strings, which follow the other arguments, are not needed.
#include "host/entries.hpp"

using namespace clgemm;
using namespace clgemm::host;

using Letter = const char*;
using Size = const int*;
using In = const void*;

// clang-format off
#define GEMM(letter, name, T, Alpha, Beta)                                                        \
  void letter##name##_(Letter op_a, Letter op_b, Size m, Size n, Size k, const Alpha* alpha,      \
                       In a, Size lda, In b, Size ldb, const Beta* beta, void* c, Size ldc) {     \
    serve(Interface::fortran,                                                                     \
          {.routine = Routine::name, .type = Type::T, .op_a = *op_a, .op_b = *op_b,               \
           .m = *m, .n = *n, .k = *k,                                                             \
           .alpha = *alpha, .a = {a, *lda}, .b = {b, *ldb}, .beta = *beta, .c = {c, *ldc}},       \
          op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                              \
  }

#define SYMMETRIC(letter, name, T, Alpha, Beta)                                                   \
  void letter##name##_(Letter side, Letter triangle, Size m, Size n, const Alpha* alpha,          \
                       In a, Size lda, In b, Size ldb, const Beta* beta, void* c, Size ldc) {     \
    serve(Interface::fortran,                                                                     \
          {.routine = Routine::name, .type = Type::T, .side = *side, .triangle = *triangle,       \
           .m = *m, .n = *n,                                                                      \
           .alpha = *alpha, .a = {a, *lda}, .b = {b, *ldb}, .beta = *beta, .c = {c, *ldc}},       \
          side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc);                             \
  }

#define RANK_K(letter, name, T, Alpha, Beta)                                                      \
  void letter##name##_(Letter triangle, Letter op, Size n, Size k, const Alpha* alpha,            \
                       In a, Size lda, const Beta* beta, void* c, Size ldc) {                     \
    serve(Interface::fortran,                                                                     \
          {.routine = Routine::name, .type = Type::T, .triangle = *triangle, .op_a = *op,         \
           .n = *n, .k = *k,                                                                      \
           .alpha = *alpha, .a = {a, *lda}, .beta = *beta, .c = {c, *ldc}},                       \
          triangle, op, n, k, alpha, a, lda, beta, c, ldc);                                       \
  }

#define RANK_2K(letter, name, T, Alpha, Beta)                                                     \
  void letter##name##_(Letter triangle, Letter op, Size n, Size k, const Alpha* alpha,            \
                       In a, Size lda, In b, Size ldb, const Beta* beta, void* c, Size ldc) {     \
    serve(Interface::fortran,                                                                     \
          {.routine = Routine::name, .type = Type::T, .triangle = *triangle, .op_a = *op,         \
           .n = *n, .k = *k,                                                                      \
           .alpha = *alpha, .a = {a, *lda}, .b = {b, *ldb}, .beta = *beta, .c = {c, *ldc}},       \
          triangle, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                               \
  }

#define TRIANGULAR(letter, name, T, Alpha, Beta)                                                  \
  void letter##name##_(Letter side, Letter triangle, Letter op, Letter diagonal, Size m, Size n,  \
                       const Alpha* alpha, In a, Size lda, void* b, Size ldb) {                   \
    serve(Interface::fortran,                                                                     \
          {.routine = Routine::name, .type = Type::T, .side = *side, .triangle = *triangle,       \
           .op_a = *op, .diagonal = *diagonal, .m = *m, .n = *n,                                  \
           .alpha = *alpha, .a = {a, *lda}, .c = {b, *ldb}},                                      \
          side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb);                             \
  }
// clang-format on

extern "C" {
CLGEMM_EACH_ROUTINE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR)
}
