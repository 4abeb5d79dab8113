#include "host/system.hpp"

#include "host/cblas_codes.hpp"

#include <bit>

namespace clgemm::host {
namespace {

/// Only where the lower half comes first does one address serve both widths.
using Integer = std::conditional_t<std::endian::native == std::endian::little, Word, int>;

/// `choice` and `size` turn a letter and an integer into arguments. Only CBLAS has an `order`.
void call_with(void* function, const Call& call, auto choice, auto size, auto alpha, auto beta,
               auto... order) {
  const Block &a = call.a.block, &b = call.b.block, &c = call.c;
  const auto [m, n, k, lda, ldb, ldc] = [](auto... values) {
    return std::array{static_cast<Integer>(values)...};
  }(c.rows, c.cols, call.depth(), a.ld, b.ld, c.ld);
  const auto [side, triangle, op_a, op_b, diagonal] =
      [](auto... letters) { return std::array{static_cast<char>(letters)...}; }(
          call.a_on_right ? 'R' : 'L', is_rank_update(call.routine) ? c.part : a.part, call.a.op,
          call.b.op, call.unit_diagonal ? 'U' : 'N');

  if (call.routine == Routine::gemm) {
    invoke(function, order..., choice(ops, op_a), choice(ops, op_b), size(m), size(n), size(k),
           alpha, a.data, size(lda), b.data, size(ldb), beta, c.data, size(ldc));
  } else if (is_rank_k(call.routine)) {
    invoke(function, order..., choice(triangles, triangle), choice(ops, op_a), size(n), size(k),
           alpha, a.data, size(lda), beta, c.data, size(ldc));
  } else if (is_rank_2k(call.routine)) {
    invoke(function, order..., choice(triangles, triangle), choice(ops, op_a), size(n), size(k),
           alpha, a.data, size(lda), b.data, size(ldb), beta, c.data, size(ldc));
  } else if (is_triangular(call.routine)) {
    invoke(function, order..., choice(sides, side), choice(triangles, triangle), choice(ops, op_a),
           choice(diagonals, diagonal), size(m), size(n), alpha, a.data, size(lda), c.data,
           size(ldc));
  } else {
    invoke(function, order..., choice(sides, side), choice(triangles, triangle), size(m), size(n),
           alpha, a.data, size(lda), b.data, size(ldb), beta, c.data, size(ldc));
  }
}

template <class Real>
void call_in(Interface interface, void* function, const Call& call) {
  const std::complex<Real> alpha(call.alpha), beta(call.beta);
  if (interface == Interface::fortran) {  // A real scalar is the first part of a complex one.
    return call_with(
        function, call, [](const Codes&, const char& letter) { return &letter; },
        [](const Integer& value) { return &value; }, &alpha, &beta);
  }
  const auto cblas = [&](auto... scalars) {
    call_with(
        function, call, [](const Codes& codes, char letter) { return codes.code_of(letter); },
        [](Integer value) { return value; }, scalars..., orders.code_of('C'));
  };
  if (!is_complex(call.c.type) || call.routine == Routine::herk)
    return cblas(alpha.real(), beta.real());
  call.routine == Routine::her2k ? cblas(&alpha, beta.real()) : cblas(&alpha, &beta);
}

}  // namespace

void run_on_system(void* function, Interface interface, const Call& call) {
  const InsideSystem mark;
  (is_double(call.c.type) ? call_in<double> : call_in<float>)(interface, function, call);
}

}  // namespace clgemm::host
