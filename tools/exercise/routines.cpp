#include "exercise/routines.hpp"

#include "exercise/operands.hpp"

namespace clgemm::exercise {
namespace {

using reference::Formula;
using reference::Position;
using reference::Product;
using reference::Stored;
using reference::Update;
using reference::Value;

// ---- Slots ----

Slot column(const Terms& t, std::string_view name, Index n, Index increment = 1) {
  return {name, t.type, n, 1, increment};
}
Slot x_of(const Terms& t, Index n) { return column(t, "x", n, t.increment_x); }
Slot y_of(const Terms& t, Index n) { return column(t, "y", n, t.increment_y); }
Slot one(std::string_view name, Type type) { return {name, type, 1, 1, 1}; }
Slot result_of(const Terms& t, Type usual) {
  return one("result", t.out.value_or(usual)).output(0);
}

Slot matrix(const Terms& t, std::string_view name, Index rows, Index cols) {
  return {name, t.type, rows, cols};
}

Slot structured(Slot slot) {
  slot.structured = true;
  return slot;
}

Slot conjugated(Slot slot, bool condition) {
  slot.conjugated = condition;
  return slot;
}

/// An input that alpha scales.
Slot factor(const Terms& t, const Slot& slot) { return slot.read_if(t.alpha != 0.0); }

/// The call transposes what is stored.
Slot turned(Slot slot, bool transpose, bool conjugate) {
  slot.transposed = transpose;
  return conjugated(slot, transpose && conjugate);
}

/// The same, for a slot whose extents are those after the transposition.
Slot turned_into(Slot slot, bool transpose, bool conjugate) {
  if (transpose) std::swap(slot.rows, slot.cols);
  return turned(slot, transpose, conjugate);
}

Slot c_of(const Terms& t, Index rows, Index cols) {
  return Slot{"C", t.out.value_or(t.type), rows, cols}.output(t.beta);
}

Slot a_by_side(const Terms& t) {
  const Index order = t.side == Side::left ? t.m : t.n;
  return factor(t, structured(matrix(t, "A", order, order)));
}

/// The extent of B that a square A does not share.
double breadth(const Terms& t) { return static_cast<double>(t.side == Side::left ? t.n : t.m); }

Slot image_of(const Terms& t) { return matrix(t, "image", t.k, t.sliding().pixels()); }
Slot columns_of(const Terms& t) {
  return matrix(t, "columns", t.k * t.sliding().taps(), t.sliding().places());
}

// ---- Pieces of references ----

void expect_update(Trial& t, std::size_t slot, std::vector<Product> products, Scalar beta) {
  t.audits[slot]->expect(Update{std::move(products), beta, t[slot]});
}

/// alpha * A * B or alpha * B * A, of the first two operands.
Product by_side(const Trial& t, Scalar alpha) {
  const bool left = !t.has(has_side) || t.side == Side::left;
  return left ? Product{alpha, t[0], t[1]} : Product{alpha, t[1], t[0]};
}

/// alpha * x * transpose(y), with adjoints if Hermitian, and for rank two its mirror image too.
std::vector<Product> outer_products(const Trial& t, const Stored& x, const Stored& y) {
  const bool adjoint = t.has(hermitian);
  const auto across = [=](const Stored& z) { return (adjoint ? z.conjugated() : z).transposed(); };
  if (!t.has(rank_two)) return {{t.alpha, x, across(y)}};
  return {{t.alpha, x, across(y)}, {adjoint ? std::conj(t.alpha) : t.alpha, y, across(x)}};
}

void judge_triangular(Trial& t) {
  const Scalar alpha = t.has(has_side) ? t.alpha : 1;
  if (!t.has(solves)) return expect_update(t, 1, {by_side(t, alpha)}, 0);
  t.audits[1]->expect(
      reference::Solve{!t.has(has_side) || t.side == Side::left, alpha, t[0], t[1]});
}

void judge_product(Trial& t) { expect_update(t, 2, {by_side(t, t.alpha)}, t.beta); }

/// For the routines that make a rotation from a few numbers.
Formula of_rotation(std::function<Value(Position)> value) {
  constexpr Index terms = 16;
  return {std::move(value), terms, false};
}

Scalar scalar_of(const Trial& t, clgemm_scalar value) {
  return t.rounded({value.real, value.imag});
}

// ---- Level 1 ----

constexpr Family swaps{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n).output(), y_of(t, t.n).output()}, 0};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { swap(h, c[0], c[1], o); },
    [](Trial& t) {
      t.expect(0, copied(t[1]));
      t.expect(1, copied(t[0]));
    }};

constexpr Family scalings{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n).output()}, 1};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { scal(h, c.alpha, c[0], o); },
    [](Trial& t) { t.expect(0, scaled(t.alpha, t[0])); }};

constexpr Family copies{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n), y_of(t, t.n).output(0)}, 0};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { copy(h, c[0], c[1], o); },
    [](Trial& t) { t.expect(1, copied(t[0])); }};

Shape axpy_shape(const Terms& t) { return {{factor(t, x_of(t, t.n)), y_of(t, t.n).output()}, 2}; }

constexpr Family axpys{
    axpy_shape,
    [](const Call& c, const Handle& h, const BlasOptions& o) { axpy(h, c.alpha, c[0], c[1], o); },
    [](Trial& t) { t.expect(1, accumulated(t.alpha, t[0], {}, 1, t[1])); }};

constexpr Family hadamards{
    [](const Terms& t) {
      const Slot z = column(t, "z", t.n, t.increment_y == 0 ? 1 : t.increment_y);
      return Shape{{factor(t, x_of(t, t.n)), factor(t, y_of(t, t.n)), z.output(t.beta)}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      had(h, c.alpha, c[0], c[1], c.beta, c[2], o);
    },
    [](Trial& t) { t.expect(2, accumulated(t.alpha, t[0], t[1], t.beta, t[2])); }};

constexpr Family rotations{[](const Terms& t) {
                             return Shape{{x_of(t, t.n).output(), y_of(t, t.n).output()}, 6};
                           },
                           [](const Call& c, const Handle& h, const BlasOptions& o) {
                             rot(h, c[0], c[1], c.alpha.real(), c.beta, o);
                           },
                           [](Trial& t) {
                             t.expect(0, combined(t.alpha.real(), t[0], t.beta, t[1]));
                             t.expect(1, combined(t.alpha.real(), t[1], -std::conj(t.beta), t[0]));
                           }};

constexpr Family modified_rotations{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n).output(), y_of(t, t.n).output(), column(t, "param", 5)}, 6};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { rotm(h, c[0], c[1], c[2], o); },
    [](Trial& t) {
      const auto rotated = modified_rotation(t[0], t[1], t[2]);
      for (const std::size_t slot : {0, 1}) t.expect(slot, rotated.at(slot));
    },
    prepare_rotm};

constexpr Family givens{
    [](const Terms& t) {
      return Shape{{one("a", t.type).output(), one("b", t.type).output(),
                    one("c", real_type(t.type)).output(0), one("s", t.type).output(0)},
                   0};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      rotg(h, c[0], c[1], c[2], c[3], o);
    },
    [](Trial& t) {
      for (const std::size_t slot : {0, 1, 2, 3}) {
        t.expect(slot, of_rotation([&](Position at) {
                   return reference::givens(t.type, t[0][at], t[1][at]).at(slot);
                 }));
      }
    }};

constexpr Family modified_givens{
    [](const Terms& t) {
      return Shape{{one("d1", t.type).output(), one("d2", t.type).output(),
                    one("x1", t.type).output(), one("y1", t.type), column(t, "param", 5).output(0)},
                   0};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      rotmg(h, c[0], c[1], c[2], c[3], c[4], o);
    },
    [](Trial& t) {
      for (const Index slot : {0, 1, 2, 4}) {
        t.expect(
            slot, of_rotation([&](Position at) {
              const auto given = [&](std::size_t i) { return t[i][{at.entry, 0, 0}].real(); };
              const auto made = reference::modified_givens(given(0), given(1), given(2), given(3));
              return made.at(std::min<Index>(slot, 3) + at.row).value_or(Value::moved(t[slot][at]));
            }));
      }
    },
    prepare_rotmg};

constexpr Family dots{
    [](const Terms& t) {
      return Shape{
          {conjugated(x_of(t, t.n), t.has(conjugates)), y_of(t, t.n), result_of(t, t.type)}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { dot(h, c[0], c[1], c[2], o); },
    [](Trial& t) {
      expect_update(t, 2, {{1, t[0].transposed(), t[1]}}, 0);
    }};

constexpr Family sums{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n), result_of(t, t.has(absolute) ? real_type(t.type) : t.type)}, 1};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      c.has(absolute) ? asum(h, c[0], c[1], o) : sum(h, c[0], c[1], o);
    },
    [](Trial& t) { t.expect(1, t.has(absolute) ? absolute_sum(t[0]) : reference::sum(t[0])); }};

constexpr Family norms{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n), result_of(t, real_type(t.type))}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { nrm2(h, c[0], c[1], o); },
    [](Trial& t) { t.expect(1, reference::norm(t[0])); }};

constexpr Family searches{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n), one("result", Type::i32).output(0)}, 1};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      if (c.has(absolute))
        return c.has(smallest) ? iamin(h, c[0], c[1], o) : iamax(h, c[0], c[1], o);
      c.has(smallest) ? imin(h, c[0], c[1], o) : imax(h, c[0], c[1], o);
    },
    [](Trial& t) {
      t.expect(1, index_of(t[0], {t.has(absolute), !t.has(smallest), t.index_base}));
    },
    prepare_search};

// ---- Level 2 ----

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
    judge_product};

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
    judge_product};

constexpr Family triangles_on_vectors{
    [](const Terms& t) {
      const Slot a = turned(structured(matrix(t, "A", t.n, t.n)), t.transpose_a, t.conjugate);
      return Shape{{a, x_of(t, t.n).output()}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      c.has(solves) ? trsv(h, c[0], c[1], o) : trmv(h, c[0], c[1], o);
    },
    judge_triangular, prepare_solve};

constexpr Family general_updates{
    [](const Terms& t) {
      return Shape{{matrix(t, "A", t.m, t.n).output(), factor(t, x_of(t, t.m)),
                    factor(t, conjugated(y_of(t, t.n), t.has(conjugates)))},
                   2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      ger(h, c.alpha, c[1], c[2], c[0], o);
    },
    [](Trial& t) { expect_update(t, 0, outer_products(t, t[1], t[2]), 1); }};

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
    [](Trial& t) { expect_update(t, 0, outer_products(t, t[1], t.views.back()), 1); }};

// ---- Level 3 ----

constexpr Family symmetric_products{
    [](const Terms& t) {
      return Shape{{a_by_side(t), factor(t, matrix(t, "B", t.m, t.n)), c_of(t, t.m, t.n)},
                   4 * breadth(t)};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      c.has(hermitian) ? hemm(h, c.side, c.alpha, c[0], c[1], c.beta, c[2], o)
                       : symm(h, c.side, c.alpha, c[0], c[1], c.beta, c[2], o);
    },
    judge_product};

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
    }};

constexpr Family triangles_on_matrices{[](const Terms& t) {
                                         return Shape{
                                             {turned(a_by_side(t), t.transpose_a, t.conjugate),
                                              matrix(t, "B", t.m, t.n).output(t.alpha)},
                                             2 * breadth(t)};
                                       },
                                       [](const Call& c, const Handle& h, const BlasOptions& o) {
                                         c.has(solves) ? trsm(h, c.side, c.alpha, c[0], c[1], o)
                                                       : trmm(h, c.side, c.alpha, c[0], c[1], o);
                                       },
                                       judge_triangular, prepare_solve};

// ---- Beyond BLAS ----

constexpr Family matrix_copies{
    [](const Terms& t) {
      const Slot b = t.transpose_a ? matrix(t, "B", t.n, t.m) : matrix(t, "B", t.m, t.n);
      return Shape{
          {factor(t, turned(matrix(t, "A", t.m, t.n), t.transpose_a, t.conjugate)), b.output(0)},
          1};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      omatcopy(h, c.alpha, c[0], c[1], o);
    },
    [](Trial& t) { t.expect(1, accumulated(t.alpha, t[0], {}, 0, t[1])); }};

constexpr Family gemm_lists{
    [](const Terms& t) {
      return Shape{{factor(t, turned_into(matrix(t, "A", t.m, t.k), t.transpose_a, t.conjugate)),
                    factor(t, turned_into(matrix(t, "B", t.k, t.n), t.transpose_b, t.conjugate)),
                    c_of(t, t.m, t.n)},
                   2 * static_cast<double>(t.n)};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      gemm_list(h, c.exercise.gemm_entries, c[0], c[1], c[2], o);
    },
    [](Trial& t) {
      for (const GemmEntry& e : t.exercise.gemm_entries) {
        const Product product{scalar_of(t, e.alpha), t[0].single(e.a_offset),
                              t[1].single(e.b_offset)};
        t.audits[2]->expect(Update{{product}, scalar_of(t, e.beta), t[2].single(e.c_offset)});
      }
    },
    prepare_list};

constexpr Family axpy_lists{
    axpy_shape,
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      axpy_list(h, c.exercise.axpy_entries, c[0], c[1], o);
    },
    [](Trial& t) {
      for (const AxpyEntry& e : t.exercise.axpy_entries) {
        const Stored y = t[1].single(e.y_offset);
        t.audits[1]->expect(y,
                            accumulated(scalar_of(t, e.alpha), t[0].single(e.x_offset), {}, 1, y));
      }
    },
    prepare_list};

constexpr Family unfoldings{[](const Terms& t) {
                              return Shape{{image_of(t), columns_of(t).output(0)}, 0};
                            },
                            [](const Call& c, const Handle& h, const BlasOptions& o) {
                              im2col(h, c.window, c[0], c[1], o);
                            },
                            [](Trial& t) { t.expect(1, unfolded(t.sliding(), t[0])); }};

constexpr Family foldings{[](const Terms& t) {
                            return Shape{{columns_of(t), image_of(t).output(t.beta)}, 1};
                          },
                          [](const Call& c, const Handle& h, const BlasOptions& o) {
                            col2im(h, c.window, c[0], c.beta, c[1], o);
                          },
                          [](Trial& t) { t.expect(1, folded(t.sliding(), t[0], t.beta, t[1])); }};

constexpr Family convolutions{
    [](const Terms& t) {
      const Slot columns = columns_of(t);
      Slot kernels = matrix(t, "kernels", t.m, columns.rows);
      kernels.shared = true;
      return Shape{{kernels, image_of(t),
                    Slot{"result", t.out.value_or(t.type), t.m, columns.cols}.output(0)},
                   2 * static_cast<double>(columns.cols)};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      convgemm(h, c.window, c[0], c[1], c[2], o);
    },
    [](Trial& t) {
      const Slot shape = columns_of(t);
      const Formula taps = unfolded(t.sliding(), t[1]);
      const HostMatrix columns =
          reference::tabulate(t.type, t.batch, shape.rows, shape.cols,
                              [&](Position at) { return taps.value(at).rounded(); });
      expect_update(t, 2, {{1, t[0], columns.view()}}, 0);
    }};

constexpr Routine table[] = {
    {"swap", swaps},
    {"scal", scalings},
    {"copy", copies},
    {"axpy", axpys},
    {"rot", rotations},
    {"rotg", givens},
    {"rotm", modified_rotations, real_only},
    {"rotmg", modified_givens, real_only},
    {"dot", dots},
    {"dotc", dots, conjugates},
    {"sum", sums},
    {"asum", sums, absolute},
    {"nrm2", norms},
    {"iamax", searches, absolute},
    {"iamin", searches, absolute | smallest},
    {"imax", searches},
    {"imin", searches, smallest},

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

    {"symm", symmetric_products, symmetric | has_side},
    {"hemm", symmetric_products, hermitian | has_side},
    {"syrk", matrix_updates, symmetric},
    {"herk", matrix_updates, hermitian | real_alpha | real_beta},
    {"syr2k", matrix_updates, symmetric | rank_two},
    {"her2k", matrix_updates, hermitian | rank_two | real_beta},
    {"trmm", triangles_on_matrices, triangular | has_side},
    {"trsm", triangles_on_matrices, triangular | solves | has_side},

    {"had", hadamards},
    {"omatcopy", matrix_copies},
    {"gemm_list", gemm_lists, listed},
    {"axpy_list", axpy_lists, listed},
    {"im2col", unfoldings},
    {"col2im", foldings},
    {"convgemm", convolutions},
};

}  // namespace

std::span<const Routine> routines() { return table; }

}  // namespace clgemm::exercise
