#include "cli/bench/blas_call.hpp"

#include <climits>

namespace clgemm::cli {
namespace {

BlasCall::Matrix describe(const Operand& operand, bool transpose) {
  const Layout layout = transpose ? operand.layout.transposed() : operand.layout;
  const bool by_columns = layout.row_stride == 1 && layout.col_stride >= layout.rows;
  const bool conjugate = operand.conjugate && is_complex(operand.type);
  if (conjugate && by_columns) throw Unavailable("it conjugates only what it also transposes");
  using Op = BlasCall::Op;
  return {by_columns  ? Op::none
          : conjugate ? Op::adjoint
                      : Op::transpose,
          narrow(by_columns ? layout.col_stride : layout.row_stride), layout.offset,
          layout.batch == 1 ? 0 : layout.batch_stride};
}

}  // namespace

int narrow(Index value) {
  if (value > INT_MAX) throw Unavailable("its sizes are 32-bit");
  return static_cast<int>(value);
}

BlasCall::BlasCall(const Product& product)
    : swapped(product.c.layout.col_stride == 1 && product.c.layout.row_stride >= product.n()),
      m(narrow(swapped ? product.n() : product.m())),
      n(narrow(swapped ? product.m() : product.n())),
      k(narrow(product.k())),
      batch(narrow(product.batch())),
      a(describe(swapped ? product.b : product.a, swapped)),
      b(describe(swapped ? product.a : product.b, swapped)),
      c(describe(product.c, swapped)) {
  if (product.bias || product.activation != Activation::none)
    throw Unavailable("its GEMM has no bias or activation");
}

std::optional<BlasCall::Gemv> BlasCall::as_gemv() const {
  const bool plain_a = a.op == Op::none, plain_b = b.op == Op::none;
  if (n == 1 && b.op != Op::adjoint)
    return Gemv{true, a.op, plain_a ? m : k, plain_a ? k : m, a.ld, plain_b ? 1 : b.ld, 1};
  if (m != 1 || a.op == Op::adjoint || b.op == Op::adjoint) return std::nullopt;
  // The transpose of the whole equation.
  const Op op = plain_b ? Op::transpose : Op::none;
  return Gemv{false, op, plain_b ? k : n, plain_b ? n : k, b.ld, plain_a ? a.ld : 1, c.ld};
}

}  // namespace clgemm::cli
