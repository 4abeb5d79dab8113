// The routines on matrices, but for GEMM.
#include "exercise/operands.hpp"
#include "exercise/slots.hpp"

namespace clgemm::exercise {
namespace {

Slot a_by_side(const Terms& t) {
  const Index order = t.side == Side::left ? t.m : t.n;
  return factor(t, structured(matrix(t, "A", order, order)));
}

/// The extent of B that a square A does not share.
double breadth(const Terms& t) { return static_cast<double>(t.side == Side::left ? t.n : t.m); }

constexpr Family symmetric_products{
    [](const Terms& t) {
      return Shape{{a_by_side(t), factor(t, matrix(t, "B", t.m, t.n)), c_of(t, t.m, t.n)},
                   4 * breadth(t)};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      c.has(hermitian) ? hemm(h, c.side, c.alpha, c[0], c[1], c.beta, c[2], o)
                       : symm(h, c.side, c.alpha, c[0], c[1], c.beta, c[2], o);
    },
    judge_product,
};

constexpr Family matrix_updates{
    [](const Terms& t) {
      const auto input = [&](std::string_view name) {
        return factor(t, turned_into(matrix(t, name, t.n, t.k), t.transpose_a, t.has(hermitian)));
      };
      const Slot c = structured(c_of(t, t.n, t.n));
      const auto flops = static_cast<double>(t.n + 1);
      return t.has(rank_two) ? Shape{{input("A"), input("B"), c}, 2 * flops}
                             : Shape{{input("A"), c}, flops};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      if (c.has(rank_two))
        return c.has(hermitian) ? her2k(h, c.alpha, c[0], c[1], c.beta.real(), c[2], o)
                                : syr2k(h, c.alpha, c[0], c[1], c.beta, c[2], o);
      c.has(hermitian) ? herk(h, c.alpha.real(), c[0], c.beta.real(), c[1], o)
                       : syrk(h, c.alpha, c[0], c.beta, c[1], o);
    },
    [](Trial& t) {
      const std::size_t c = t.views.size() - 1;
      expect_update(t, c, outer_products(t, t[0], t[c - 1]), t.beta);
    },
};

constexpr Family triangles_on_matrices{
    [](const Terms& t) {
      return Shape{{turned(a_by_side(t), t.transpose_a, t.conjugate),
                    matrix(t, "B", t.m, t.n).output(t.alpha)},
                   2 * breadth(t)};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      c.has(solves) ? trsm(h, c.side, c.alpha, c[0], c[1], o)
                    : trmm(h, c.side, c.alpha, c[0], c[1], o);
    },
    judge_triangular,
    prepare_solve,
};

constexpr Routine table[] = {
    {"symm", symmetric_products, symmetric | has_side},
    {"hemm", symmetric_products, hermitian | has_side},
    {"syrk", matrix_updates, symmetric},
    {"herk", matrix_updates, hermitian | real_alpha | real_beta},
    {"syr2k", matrix_updates, symmetric | rank_two},
    {"her2k", matrix_updates, hermitian | rank_two | real_beta},
    {"trmm", triangles_on_matrices, triangular | has_side},
    {"trsm", triangles_on_matrices, triangular | solves | has_side},
};

}  // namespace

std::span<const Routine> level3() { return table; }

}  // namespace clgemm::exercise
