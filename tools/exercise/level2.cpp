// The routines on a matrix and vectors.
#include "exercise/operands.hpp"
#include "exercise/slots.hpp"

namespace clgemm::exercise {
namespace {

constexpr Family general_vector_products{
    [](const Terms& t) {
      const Slot a = turned(structured(matrix(t, "A", t.m, t.n)), t.transpose_a, t.conjugate);
      return Shape{{factor(t, a), factor(t, x_of(t, t.transpose_a ? t.m : t.n)),
                    y_of(t, t.transpose_a ? t.n : t.m).output(t.beta)},
                   2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      gemv(h, c.alpha, c[0], c[1], c.beta, c[2], o);
    },
    judge_product,
};

constexpr Family symmetric_vector_products{
    [](const Terms& t) {
      return Shape{{factor(t, structured(matrix(t, "A", t.n, t.n))), factor(t, x_of(t, t.n)),
                    y_of(t, t.n).output(t.beta)},
                   4};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      c.has(hermitian) ? hemv(h, c.alpha, c[0], c[1], c.beta, c[2], o)
                       : symv(h, c.alpha, c[0], c[1], c.beta, c[2], o);
    },
    judge_product,
};

constexpr Family triangles_on_vectors{
    [](const Terms& t) {
      const Slot a = turned(structured(matrix(t, "A", t.n, t.n)), t.transpose_a, t.conjugate);
      return Shape{{a, x_of(t, t.n).output()}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      c.has(solves) ? trsv(h, c[0], c[1], o) : trmv(h, c[0], c[1], o);
    },
    judge_triangular,
    prepare_solve,
};

constexpr Family general_updates{
    [](const Terms& t) {
      return Shape{{matrix(t, "A", t.m, t.n).output(), factor(t, x_of(t, t.m)),
                    factor(t, conjugated(y_of(t, t.n), t.has(conjugates)))},
                   2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      ger(h, c.alpha, c[1], c[2], c[0], o);
    },
    [](Trial& t) { expect_update(t, 0, outer_products(t, t[1], t[2]), 1); },
};

constexpr Family vector_updates{
    [](const Terms& t) {
      const Slot a = structured(matrix(t, "A", t.n, t.n)).output(), x = factor(t, x_of(t, t.n));
      return t.has(rank_two) ? Shape{{a, x, factor(t, y_of(t, t.n))}, 4} : Shape{{a, x}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      if (c.has(rank_two))
        return c.has(hermitian) ? her2(h, c.alpha, c[1], c[2], c[0], o)
                                : syr2(h, c.alpha, c[1], c[2], c[0], o);
      c.has(hermitian) ? her(h, c.alpha.real(), c[1], c[0], o) : syr(h, c.alpha, c[1], c[0], o);
    },
    [](Trial& t) { expect_update(t, 0, outer_products(t, t[1], t.views.back()), 1); },
};

constexpr Routine table[] = {
    {"gemv", general_vector_products},
    {"gbmv", general_vector_products, banded},
    {"symv", symmetric_vector_products, symmetric},
    {"sbmv", symmetric_vector_products, symmetric | banded},
    {"spmv", symmetric_vector_products, symmetric | packed},
    {"hemv", symmetric_vector_products, hermitian},
    {"hbmv", symmetric_vector_products, hermitian | banded},
    {"hpmv", symmetric_vector_products, hermitian | packed},
    {"trmv", triangles_on_vectors, triangular},
    {"tbmv", triangles_on_vectors, triangular | banded},
    {"tpmv", triangles_on_vectors, triangular | packed},
    {"trsv", triangles_on_vectors, triangular | solves},
    {"tbsv", triangles_on_vectors, triangular | solves | banded},
    {"tpsv", triangles_on_vectors, triangular | solves | packed},
    {"ger", general_updates},
    {"gerc", general_updates, conjugates},
    {"syr", vector_updates, symmetric},
    {"spr", vector_updates, symmetric | packed},
    {"her", vector_updates, hermitian | real_alpha},
    {"hpr", vector_updates, hermitian | real_alpha | packed},
    {"syr2", vector_updates, symmetric | rank_two},
    {"spr2", vector_updates, symmetric | rank_two | packed},
    {"her2", vector_updates, hermitian | rank_two},
    {"hpr2", vector_updates, hermitian | rank_two | packed},
};

}  // namespace

std::span<const Routine> level2() { return table; }

}  // namespace clgemm::exercise
