// The CBLAS names.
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

/// The values of each enum follow one another from `first`.
char letter_for(int value, int first, std::string_view letters) {
  return value >= first && value - first < std::ssize(letters) ? letters[value - first] : '?';
}
char order_of(int value) { return letter_for(value, 101, "RC"); }
char op_of(int value) { return letter_for(value, 111, "NTC"); }
char triangle_of(int value) { return letter_for(value, 121, "UL"); }
char diagonal_of(int value) { return letter_for(value, 131, "NU"); }
char side_of(int value) { return letter_for(value, 141, "LR"); }

}  // namespace

// clang-format off
#define GEMM(letter, name, T, Alpha, Beta)                                                        \
  void cblas_##letter##name(int order, int op_a, int op_b, int m, int n, int k,                   \
                            Passed<Alpha> alpha, In a, int lda, In b, int ldb,                    \
                            Passed<Beta> beta, void* c, int ldc) {                                \
    serve(Interface::cblas,                                                                       \
          {.routine = Routine::name, .type = Type::T, .order = order_of(order),                   \
           .op_a = op_of(op_a), .op_b = op_of(op_b), .m = m, .n = n, .k = k,                      \
           .alpha = value_of(alpha), .a = {a, lda}, .b = {b, ldb},                                \
           .beta = value_of(beta), .c = {c, ldc}},                                                \
          order, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                       \
  }

#define SYMMETRIC(letter, name, T, Alpha, Beta)                                                   \
  void cblas_##letter##name(int order, int side, int triangle, int m, int n,                      \
                            Passed<Alpha> alpha, In a, int lda, In b, int ldb,                    \
                            Passed<Beta> beta, void* c, int ldc) {                                \
    serve(Interface::cblas,                                                                       \
          {.routine = Routine::name, .type = Type::T, .order = order_of(order),                   \
           .side = side_of(side), .triangle = triangle_of(triangle), .m = m, .n = n,              \
           .alpha = value_of(alpha), .a = {a, lda}, .b = {b, ldb},                                \
           .beta = value_of(beta), .c = {c, ldc}},                                                \
          order, side, triangle, m, n, alpha, a, lda, b, ldb, beta, c, ldc);                      \
  }

#define RANK_K(letter, name, T, Alpha, Beta)                                                      \
  void cblas_##letter##name(int order, int triangle, int op, int n, int k,                        \
                            Passed<Alpha> alpha, In a, int lda,                                   \
                            Passed<Beta> beta, void* c, int ldc) {                                \
    serve(Interface::cblas,                                                                       \
          {.routine = Routine::name, .type = Type::T, .order = order_of(order),                   \
           .triangle = triangle_of(triangle), .op_a = op_of(op), .n = n, .k = k,                  \
           .alpha = value_of(alpha), .a = {a, lda}, .beta = value_of(beta), .c = {c, ldc}},       \
          order, triangle, op, n, k, alpha, a, lda, beta, c, ldc);                                \
  }

#define RANK_2K(letter, name, T, Alpha, Beta)                                                     \
  void cblas_##letter##name(int order, int triangle, int op, int n, int k,                        \
                            Passed<Alpha> alpha, In a, int lda, In b, int ldb,                    \
                            Passed<Beta> beta, void* c, int ldc) {                                \
    serve(Interface::cblas,                                                                       \
          {.routine = Routine::name, .type = Type::T, .order = order_of(order),                   \
           .triangle = triangle_of(triangle), .op_a = op_of(op), .n = n, .k = k,                  \
           .alpha = value_of(alpha), .a = {a, lda}, .b = {b, ldb},                                \
           .beta = value_of(beta), .c = {c, ldc}},                                                \
          order, triangle, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                        \
  }

#define TRIANGULAR(letter, name, T, Alpha, Beta)                                                  \
  void cblas_##letter##name(int order, int side, int triangle, int op, int diagonal, int m,       \
                            int n, Passed<Alpha> alpha, In a, int lda, void* b, int ldb) {        \
    serve(Interface::cblas,                                                                       \
          {.routine = Routine::name, .type = Type::T, .order = order_of(order),                   \
           .side = side_of(side), .triangle = triangle_of(triangle), .op_a = op_of(op),           \
           .diagonal = diagonal_of(diagonal), .m = m, .n = n,                                     \
           .alpha = value_of(alpha), .a = {a, lda}, .c = {b, ldb}},                               \
          order, side, triangle, op, diagonal, m, n, alpha, a, lda, b, ldb);                      \
  }
// clang-format on

extern "C" {
CLGEMM_EACH_ROUTINE(GEMM, SYMMETRIC, RANK_K, RANK_2K, TRIANGULAR)
}
