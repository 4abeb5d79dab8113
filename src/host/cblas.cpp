// The CBLAS names.
#include "host/cblas_codes.hpp"
#include "host/entries.hpp"

using namespace clgemm;
using namespace clgemm::host;

namespace {

using In = const void*;

/// Real scalars come by value, and complex ones by address.
template <class T>
using Passed = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;

Scalar value_of(double real) { return real; }
template <class Real>
Scalar value_of(const std::complex<Real>* address) {
  return *address;
}

char order_of(Word code) { return orders.letter_of(code); }
char op_of(Word code) { return ops.letter_of(code); }
char triangle_of(Word code) { return triangles.letter_of(code); }
char diagonal_of(Word code) { return diagonals.letter_of(code); }
char side_of(Word code) { return sides.letter_of(code); }

}  // namespace

// clang-format off
#define GEMM(letter, name, T, Alpha, Beta)                                                        \
  void cblas_##letter##name(Word order, Word op_a, Word op_b, Word m, Word n, Word k,             \
                            Passed<Alpha> alpha, In a, Word lda, In b, Word ldb,                  \
                            Passed<Beta> beta, void* c, Word ldc) {                               \
    CLGEMM_SERVE(cblas, name, T,                                                                  \
          (.order = order_of(order),                                                              \
           .op_a = op_of(op_a), .op_b = op_of(op_b), .m = size(m), .n = size(n), .k = size(k),    \
           .alpha = value_of(alpha), .a = {a, size(lda)}, .b = {b, size(ldb)},                    \
           .beta = value_of(beta), .c = {c, size(ldc)}),                                          \
          order, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                       \
  }

#define SYMMETRIC(letter, name, T, Alpha, Beta)                                                   \
  void cblas_##letter##name(Word order, Word side, Word triangle, Word m, Word n,                 \
                            Passed<Alpha> alpha, In a, Word lda, In b, Word ldb,                  \
                            Passed<Beta> beta, void* c, Word ldc) {                               \
    CLGEMM_SERVE(cblas, name, T,                                                                  \
          (.order = order_of(order),                                                              \
           .side = side_of(side), .triangle = triangle_of(triangle), .m = size(m), .n = size(n),  \
           .alpha = value_of(alpha), .a = {a, size(lda)}, .b = {b, size(ldb)},                    \
           .beta = value_of(beta), .c = {c, size(ldc)}),                                          \
          order, side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc);                      \
  }

#define RANK_K(letter, name, T, Alpha, Beta)                                                      \
  void cblas_##letter##name(Word order, Word triangle, Word op, Word n, Word k,                   \
                            Passed<Alpha> alpha, In a, Word lda,                                  \
                            Passed<Beta> beta, void* c, Word ldc) {                               \
    CLGEMM_SERVE(cblas, name, T,                                                                  \
          (.order = order_of(order),                                                              \
           .triangle = triangle_of(triangle), .op_a = op_of(op), .n = size(n), .k = size(k),      \
           .alpha = value_of(alpha), .a = {a, size(lda)},                                         \
           .beta = value_of(beta), .c = {c, size(ldc)}),                                          \
          order, triangle, op, n, k, alpha, a, lda, beta, c, ldc);                                \
  }

#define RANK_2K(letter, name, T, Alpha, Beta)                                                     \
  void cblas_##letter##name(Word order, Word triangle, Word op, Word n, Word k,                   \
                            Passed<Alpha> alpha, In a, Word lda, In b, Word ldb,                  \
                            Passed<Beta> beta, void* c, Word ldc) {                               \
    CLGEMM_SERVE(cblas, name, T,                                                                  \
          (.order = order_of(order),                                                              \
           .triangle = triangle_of(triangle), .op_a = op_of(op), .n = size(n), .k = size(k),      \
           .alpha = value_of(alpha), .a = {a, size(lda)}, .b = {b, size(ldb)},                    \
           .beta = value_of(beta), .c = {c, size(ldc)}),                                          \
          order, triangle, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                        \
  }

#define TRIANGULAR(letter, name, T, Alpha, Beta)                                                  \
  void cblas_##letter##name(Word order, Word side, Word triangle, Word op, Word diagonal, Word m, \
                            Word n, Passed<Alpha> alpha, In a, Word lda, void* b, Word ldb) {     \
    CLGEMM_SERVE(cblas, name, T,                                                                  \
          (.order = order_of(order),                                                              \
           .side = side_of(side), .triangle = triangle_of(triangle), .op_a = op_of(op),           \
           .diagonal = diagonal_of(diagonal), .m = size(m), .n = size(n),                         \
           .alpha = value_of(alpha), .a = {a, size(lda)}, .c = {b, size(ldb)}),                   \
          order, side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb);                      \
  }
// clang-format on

extern "C" {
CLGEMM_EACH_ROUTINE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR)
}
