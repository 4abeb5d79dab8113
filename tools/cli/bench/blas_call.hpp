// A product in the terms of column-major BLAS, which all peers speak.
#pragma once

#include "cli/bench/contender.hpp"

#include <complex>

namespace clgemm::cli {

struct BlasCall {
  enum class Op { none, transpose, adjoint };
  struct Matrix {
    Op op;
    int ld;
    Index offset, stride;
  };
  /// y = alpha * op(matrix) * x + beta * y, where y is C, and x is whichever input the matrix is
  /// not.
  struct Gemv {
    bool matrix_is_a;
    Op op;
    int rows, cols, ld;  ///< Of the matrix as it is stored.
    int x_step, y_step;
  };
  static constexpr int cblas_col_major = 102;

  /// Throws Unavailable for what BLAS cannot say.
  explicit BlasCall(const Product& product);

  /// The same product, if m or n is 1 and GEMV can say it.
  std::optional<Gemv> as_gemv() const;

  bool swapped;  ///< C is row-major, so `a` describes the product's B, and `b` its A.
  int m, n, k, batch;
  Matrix a, b, c;
};

/// Throws Unavailable if BLAS's int cannot hold it.
int narrow(Index value);

/// CBLAS's constant, which CLBlast uses too.
inline int cblas_op(BlasCall::Op op) { return 111 + static_cast<int>(op); }

/// The product as a peer without math modes computes it.
inline Product in_strict_math(Product product) {
  product.math = F32Math::strict;
  return product;
}

/// Calls `use` with the type's BLAS letter, and alpha and beta in that type. Throws Unavailable for
/// the 16-bit types and i8.
template <class Use>
void with_blas_scalars(const Product& product, Use use) {
  const Scalar alpha = product.alpha;
  const Scalar beta = product.beta;
  switch (product.a.type) {
    case Type::f32:
      return use('s', static_cast<float>(alpha.real()), static_cast<float>(beta.real()));
    case Type::f64: return use('d', alpha.real(), beta.real());
    case Type::c32: return use('c', std::complex<float>(alpha), std::complex<float>(beta));
    case Type::c64: return use('z', alpha, beta);
    case Type::i8: throw Unavailable("it has no integer GEMM");
    default: throw Unavailable("it has no GEMM that sums 16-bit types in f32");
  }
}

/// For a peer that has only those types to refuse the others before it copies any data.
inline const Product& in_blas_types(const Product& product) {
  with_blas_scalars(product, [](char, auto, auto) {});
  return product;
}

}  // namespace clgemm::cli
