// A recipe for each family of routines, and the table of all.
#include "core/text.hpp"
#include "exercise/recipe.hpp"

#include <algorithm>

namespace clgemm::exercise {
namespace {

using reference::Formula;
using reference::Position;
using reference::Product;
using reference::Stored;
using reference::Value;

// Vectors

Slot one(std::string_view name, Type type) { return {name, type, 1, 1, 1}; }
Slot result(const Terms& c, Type usual) { return one("result", c.out.value_or(usual)).output(0); }

/// For the routines that make a rotation from a few numbers.
Formula of_rotation(std::function<Value(Position)> value) {
  constexpr Index terms = 16;
  return {std::move(value), terms, false};
}

Recipe swaps(const Terms& c) {
  return {{c.x(c.n).output(), c.y(c.n).output()}, 0, [](Trial& t) {
            t.expect(0, copied(t[1]));
            t.expect(1, copied(t[0]));
          }};
}

Recipe scalings(const Terms& c) {
  return {{c.x(c.n).output()}, 1, [](Trial& t) { t.expect(0, scaled(t.alpha, t[0])); }};
}

Recipe copies(const Terms& c) {
  return {{c.x(c.n), c.y(c.n).output(0)}, 0, [](Trial& t) { t.expect(1, copied(t[0])); }};
}

Recipe axpys(const Terms& c) {
  const auto judge = [](Trial& t) { t.expect(1, accumulated(t.alpha, t[0], {}, 1, t[1])); };
  return {{c.x(c.n).times(c.alpha), c.y(c.n).output()}, 2, judge};
}

Recipe hadamards(const Terms& c) {
  const Slot z = c.column("z", c.n, c.increment_y == 0 ? 1 : c.increment_y);
  const auto judge = [](Trial& t) { t.expect(2, accumulated(t.alpha, t[0], t[1], t.beta, t[2])); };
  return {{c.x(c.n).times(c.alpha), c.y(c.n).times(c.alpha), z.output(c.beta)}, 2, judge};
}

Recipe rotations(const Terms& c) {
  return {{c.x(c.n).output(), c.y(c.n).output()}, 6, [](Trial& t) {
            t.expect(0, combined(t.alpha.real(), t[0], t.beta, t[1]));
            t.expect(1, combined(t.alpha.real(), t[1], -std::conj(t.beta), t[0]));
          }};
}

Recipe modified_rotations(const Terms& c) {
  const auto judge = [](Trial& t) {
    const auto rotated = modified_rotation(t[0], t[1], t[2]);
    for (const std::size_t slot : {0, 1}) t.expect(slot, rotated.at(slot));
  };
  return {{c.x(c.n).output(), c.y(c.n).output(), c.column("param", 5)}, 6, judge, prepare_rotm};
}

Recipe givens(const Terms& c) {
  const auto judge = [](Trial& t) {
    const auto made = [&](Position at) { return reference::givens(t.type, t[0][at], t[1][at]); };
    for (const std::size_t slot : {0, 1, 2, 3})
      t.expect(slot, of_rotation([&](Position at) { return made(at).at(slot); }));
  };
  const Slot cosine = one("c", real_type(c.type)).output(0), sine = one("s", c.type).output(0);
  return {{one("a", c.type).output(), one("b", c.type).output(), cosine, sine}, 0, judge};
}

Recipe modified_givens(const Terms& c) {
  const auto judge = [](Trial& t) {
    for (const Index slot : {0, 1, 2, 4}) {
      const auto value = [&](Position at) {
        const auto given = [&](std::size_t i) { return t[i][{at.entry, 0, 0}].real(); };
        const auto made = reference::modified_givens(given(0), given(1), given(2), given(3));
        return made.at(std::min<Index>(slot, 3) + at.row).value_or(Value::moved(t[slot][at]));
      };
      t.expect(slot, of_rotation(value));
    }
  };
  const auto changed = [&](std::string_view name) { return one(name, c.type).output(); };
  const Slot y1 = one("y1", c.type), param = c.column("param", 5).output(0);
  return {{changed("d1"), changed("d2"), changed("x1"), y1, param}, 0, judge, prepare_rotmg};
}

Recipe dots(const Terms& c) {
  const auto judge = [](Trial& t) { t.expect_update(2, {Product{1, t[0].transposed(), t[1]}}, 0); };
  return {{c.x(c.n).conjugated_if(c.row.conjugates()), c.y(c.n), result(c, c.type)}, 2, judge};
}

Recipe sums(const Terms& c) {
  return {{c.x(c.n), result(c, c.type)}, 1, [](Trial& t) { t.expect(1, reference::sum(t[0])); }};
}

Recipe absolute_sums(const Terms& c) {
  const auto judge = [](Trial& t) { t.expect(1, absolute_sum(t[0])); };
  return {{c.x(c.n), result(c, real_type(c.type))}, 1, judge};
}

Recipe norms(const Terms& c) {
  const auto judge = [](Trial& t) { t.expect(1, reference::norm(t[0])); };
  return {{c.x(c.n), result(c, real_type(c.type))}, 2, judge};
}

Recipe searches(const Terms& c) {
  const auto judge = [](Trial& t) {
    const bool absolute = t.routine.starts_with("ia"), largest = t.routine.ends_with("max");
    t.expect(1, index_of(t[0], {absolute, largest, t.index_base}));
  };
  return {{c.x(c.n), one("result", Type::i32).output(0)}, 1, judge, prepare_search};
}

// Matrices

/// alpha * A * B or alpha * B * A, of the first two operands.
Product by_side(const Trial& t, Scalar alpha) {
  return t.from_left() ? Product{alpha, t[0], t[1]} : Product{alpha, t[1], t[0]};
}

void judge_product(Trial& t) { t.expect_update(2, {by_side(t, t.alpha)}, t.beta); }

void judge_triangular(Trial& t) {
  const Scalar alpha = t.row.has("alpha") ? t.alpha : 1;
  if (!t.row.solves()) return t.expect_update(1, {by_side(t, alpha)}, 0);
  t.audits[1]->expect(reference::Solve{t.from_left(), alpha, t[0], t[1]});
}

/// alpha * x * transpose(y), with adjoints if Hermitian, and for rank two its mirror image too.
std::vector<Product> outer_products(const Trial& t, const Stored& x, const Stored& y) {
  const bool adjoint = t.row.is_hermitian();
  const auto across = [=](const Stored& z) { return (adjoint ? z.conjugated() : z).transposed(); };
  if (t.routine.find('2') == std::string::npos) return {{t.alpha, x, across(y)}};
  return {{t.alpha, x, across(y)}, {adjoint ? std::conj(t.alpha) : t.alpha, y, across(x)}};
}

void judge_update(Trial& t) { t.expect_update(0, outer_products(t, t[1], t.views.back()), 1); }

Slot square(const Terms& c, Index order) { return c.matrix("A", order, order).structured(); }
Slot square_by_side(const Terms& c) { return square(c, c.from_left() ? c.m : c.n).times(c.alpha); }
/// The extent of B that such an A does not share.
double breadth(const Terms& c) { return static_cast<double>(c.from_left() ? c.n : c.m); }

Recipe general_products(const Terms& c) {
  const Slot a = c.matrix("A", c.m, c.n).structured().turned(c.transpose_a, c.conjugate);
  const Slot x = c.x(c.transpose_a ? c.m : c.n), y = c.y(c.transpose_a ? c.n : c.m);
  return {{a.times(c.alpha), x.times(c.alpha), y.output(c.beta)}, 2, judge_product};
}

Recipe symmetric_on_x(const Terms& c) {
  const Slot a = square(c, c.n).times(c.alpha);
  return {{a, c.x(c.n).times(c.alpha), c.y(c.n).output(c.beta)}, 4, judge_product};
}

Recipe symmetric_on_b(const Terms& c) {
  const Slot b = c.matrix("B", c.m, c.n).times(c.alpha);
  return {{square_by_side(c), b, c.matrix_c(c.m, c.n)}, 4 * breadth(c), judge_product};
}

Recipe triangle_on_x(const Terms& c) {
  const Slot a = square(c, c.n).turned(c.transpose_a, c.conjugate);
  return {{a, c.x(c.n).output()}, 2, judge_triangular, prepare_solve};
}

Recipe triangle_on_b(const Terms& c) {
  const Slot a = square_by_side(c).turned(c.transpose_a, c.conjugate);
  const Slot b = c.matrix("B", c.m, c.n).output(c.alpha);
  return {{a, b}, 2 * breadth(c), judge_triangular, prepare_solve};
}

Recipe general_updates(const Terms& c) {
  const Slot y = c.y(c.n).times(c.alpha).conjugated_if(c.row.conjugates());
  return {{c.matrix("A", c.m, c.n).output(), c.x(c.m).times(c.alpha), y}, 2, judge_update};
}

Recipe updates_by_x(const Terms& c) {
  const Slot a = square(c, c.n).output(), x = c.x(c.n).times(c.alpha);
  if (!c.row.has("y")) return {{a, x}, 2, judge_update};
  return {{a, x, c.y(c.n).times(c.alpha)}, 4, judge_update};
}

Recipe updates_by_a(const Terms& c) {
  const auto judge = [](Trial& t) {
    const std::size_t last = t.views.size() - 1;
    t.expect_update(last, outer_products(t, t[0], t[last - 1]), t.beta);
  };
  const auto input = [&](std::string_view name) {
    const Slot slot = c.matrix(name, c.n, c.k, c.transpose_a).times(c.alpha);
    return slot.turned(c.transpose_a, c.row.is_hermitian());
  };
  const auto flops = static_cast<double>(c.n + 1);
  if (!c.row.has("B")) return {{input("A"), c.matrix_c(c.n, c.n).structured()}, flops, judge};
  return {{input("A"), input("B"), c.matrix_c(c.n, c.n).structured()}, 2 * flops, judge};
}

Recipe matrix_copies(const Terms& c) {
  const Slot a = c.matrix("A", c.m, c.n).turned(c.transpose_a, c.conjugate);
  const auto judge = [](Trial& t) { t.expect(1, accumulated(t.alpha, t[0], {}, 0, t[1])); };
  return {{a.times(c.alpha), c.matrix("B", c.m, c.n, c.transpose_a).output(0)}, 1, judge};
}

// Lists

Scalar scalar_of(const Trial& t, clgemm_scalar value) {
  return t.rounded({value.real, value.imag});
}

Recipe gemm_lists(const Terms& c) {
  const auto judge = [](Trial& t) {
    for (const GemmEntry& e : t.exercise.gemm_entries) {
      const Product product{scalar_of(t, e.alpha), t[0].single(e.a_offset),
                            t[1].single(e.b_offset)};
      t.audits[2]->expect(
          reference::Update{{product}, scalar_of(t, e.beta), t[2].single(e.c_offset)});
    }
  };
  const Slot a = c.matrix("A", c.m, c.k, c.transpose_a).turned(c.transpose_a, c.conjugate);
  const Slot b = c.matrix("B", c.k, c.n, c.transpose_b).turned(c.transpose_b, c.conjugate);
  const double flops = 2 * static_cast<double>(c.n);
  return {{a.times(c.alpha), b.times(c.alpha), c.matrix_c(c.m, c.n)}, flops, judge, prepare_list};
}

Recipe axpy_lists(const Terms& c) {
  const auto judge = [](Trial& t) {
    for (const AxpyEntry& e : t.exercise.axpy_entries) {
      const Stored x = t[0].single(e.x_offset), y = t[1].single(e.y_offset);
      t.audits[1]->expect(y, accumulated(scalar_of(t, e.alpha), x, {}, 1, y));
    }
  };
  return {axpys(c).slots, 2, judge, prepare_list};
}

// Windows

reference::Sliding sliding(const Terms& c) {
  const auto axis = [](const clgemm_window_axis& given) {
    return reference::Axis{given.image, given.kernel, given.padding,
                           std::max<Index>(given.stride, 1), std::max<Index>(given.dilation, 1)};
  };
  return {axis(c.window.height), axis(c.window.width), c.window.flipped != 0};
}

Slot image(const Terms& c) { return c.matrix("image", c.k, sliding(c).pixels()); }
Slot columns(const Terms& c) {
  return c.matrix("columns", c.k * sliding(c).taps(), sliding(c).places());
}

Recipe unfoldings(const Terms& c) {
  const auto judge = [](Trial& t) { t.expect(1, unfolded(sliding(t), t[0])); };
  return {{image(c), columns(c).output(0)}, 0, judge};
}

Recipe foldings(const Terms& c) {
  const auto judge = [](Trial& t) { t.expect(1, folded(sliding(t), t[0], t.beta, t[1])); };
  return {{columns(c), image(c).output(c.beta)}, 1, judge};
}

Recipe convolutions(const Terms& c) {
  const auto judge = [](Trial& t) {
    const Formula taps = unfolded(sliding(t), t[1]);
    const HostMatrix unfolded_image =
        reference::tabulate(t.type, t.batch, columns(t).rows, columns(t).cols,
                            [&](Position at) { return taps.value(at).rounded(); });
    t.expect_update(2, {{1, t[0], unfolded_image.view()}}, 0);
  };
  const Slot kernels = c.matrix("kernels", c.m, columns(c).rows).shared();
  const Slot output{"result", c.out.value_or(c.type), c.m, columns(c).cols};
  return {{kernels, image(c), output.output(0)}, 2 * static_cast<double>(output.cols), judge};
}

using enum Routine::Kind;

constexpr Routine level1[] = {
    {"swap", vector, "n x y", via<swap>, swaps},
    {"scal", vector, "n alpha x", via<scal>, scalings},
    {"copy", vector, "n x y", via<copy>, copies},
    {"axpy", vector, "n alpha x y", via<axpy>, axpys},
    {"rot", vector, "n x y cosine sine", via<rot>, rotations},
    {"rotg", scalars, "a b c s", via<rotg>, givens},
    {"rotm", vector, "n x y param", via<rotm>, modified_rotations},
    {"rotmg", scalars, "d1 d2 x1 y1 param", via<rotmg>, modified_givens},
    {"dot", vector, "n x y result", via<dot>, dots},
    {"dotc", vector, "n x y result", via<dot>, dots},
    {"sum", vector, "n x result", via<sum>, sums},
    {"asum", vector, "n x result", via<asum>, absolute_sums},
    {"nrm2", vector, "n x result", via<nrm2>, norms},
    {"iamax", vector, "n x result", via<iamax>, searches},
    {"iamin", vector, "n x result", via<iamin>, searches},
    {"imax", vector, "n x result", via<imax>, searches},
    {"imin", vector, "n x result", via<imin>, searches},
};

constexpr Routine level2[] = {
    {"gemv", dense, "order op_a m n alpha A x beta y", via<gemv>, general_products},
    {"gbmv", banded, "order op_a m n below above alpha A x beta y", via<gemv>, general_products},
    {"symv", dense, "order triangle n alpha A x beta y", via<symv>, symmetric_on_x},
    {"sbmv", banded, "order triangle n width alpha A x beta y", via<symv>, symmetric_on_x},
    {"spmv", packed, "order triangle n alpha A x beta y", via<symv>, symmetric_on_x},
    {"hemv", dense, "order triangle n alpha A x beta y", via<hemv>, symmetric_on_x},
    {"hbmv", banded, "order triangle n width alpha A x beta y", via<hemv>, symmetric_on_x},
    {"hpmv", packed, "order triangle n alpha A x beta y", via<hemv>, symmetric_on_x},
    {"trmv", dense, "order triangle op_a diagonal n A x", via<trmv>, triangle_on_x},
    {"tbmv", banded, "order triangle op_a diagonal n width A x", via<trmv>, triangle_on_x},
    {"tpmv", packed, "order triangle op_a diagonal n A x", via<trmv>, triangle_on_x},
    {"trsv", dense, "order triangle op_a diagonal n A x", via<trsv>, triangle_on_x},
    {"tbsv", banded, "order triangle op_a diagonal n width A x", via<trsv>, triangle_on_x},
    {"tpsv", packed, "order triangle op_a diagonal n A x", via<trsv>, triangle_on_x},
    {"ger", dense, "order m n alpha x y A", via<ger>, general_updates},
    {"gerc", dense, "order m n alpha x y A", via<ger>, general_updates},
    {"syr", dense, "order triangle n alpha x A", via<syr>, updates_by_x},
    {"spr", packed, "order triangle n alpha x A", via<syr>, updates_by_x},
    {"her", dense, "order triangle n real_alpha x A", via<her>, updates_by_x},
    {"hpr", packed, "order triangle n real_alpha x A", via<her>, updates_by_x},
    {"syr2", dense, "order triangle n alpha x y A", via<syr2>, updates_by_x},
    {"spr2", packed, "order triangle n alpha x y A", via<syr2>, updates_by_x},
    {"her2", dense, "order triangle n alpha x y A", via<her2>, updates_by_x},
    {"hpr2", packed, "order triangle n alpha x y A", via<her2>, updates_by_x},
};

constexpr Routine level3[] = {
    {"symm", product, "order side triangle m n alpha A B beta C", via<symm>, symmetric_on_b},
    {"hemm", product, "order side triangle m n alpha A B beta C", via<hemm>, symmetric_on_b},
    {"syrk", product, "order triangle transpose n k alpha A beta C", via<syrk>, updates_by_a},
    {"herk", product, "order triangle adjoint n k real_alpha A real_beta C", via<herk>,
     updates_by_a},
    {"syr2k", product, "order triangle transpose n k alpha A B beta C", via<syr2k>, updates_by_a},
    {"her2k", product, "order triangle adjoint n k alpha A B real_beta C", via<her2k>,
     updates_by_a},
    {"trmm", product, "order side triangle op_a diagonal m n alpha A B", via<trmm>, triangle_on_b},
    {"trsm", product, "order side triangle op_a diagonal m n alpha A B", via<trsm>, triangle_on_b},
};

constexpr Routine extras[] = {
    {"had", vector, "n alpha x y beta z", via<had>, hadamards},
    {"omatcopy", dense, "order op_a m n alpha A B", via<omatcopy>, matrix_copies},
    {"axpy_list", list, "n alpha x y", via<axpy_list>, axpy_lists},
    {"gemm_list", list, "order op_a op_b m n k alpha A B beta C", via<gemm_list>, gemm_lists},
    {"im2col", window, "order k window image columns", via<im2col>, unfoldings},
    {"col2im", window, "order k window columns beta image", via<col2im>, foldings},
    {"convgemm", window, "order m k window kernels image result", via<convgemm>, convolutions},
};

}  // namespace

bool Routine::has(std::string_view argument) const {
  for (std::size_t start = 0, end = 0; start < arguments.size(); start = end + 1) {
    end = std::min(arguments.find(' ', start), arguments.size());
    if (arguments.substr(start, end - start) == argument) return true;
  }
  return false;
}

std::span<const Routine> routines() {
  using Group = std::pair<std::string_view, std::span<const Routine>>;
  static const auto table = [] {
    std::vector<Routine> all;
    for (const auto& [group, members] :
         {Group{"level1", level1}, {"level2", level2}, {"level3", level3}, {"extras", extras}})
      for (const Routine& routine : members) all.emplace_back(routine).group = group;
    return all;
  }();
  return table;
}

std::span<const std::string_view> routine_names() {
  static const auto names = [] {
    std::vector<std::string_view> all(routines().size());
    std::ranges::transform(routines(), all.begin(), &Routine::name);
    return all;
  }();
  return names;
}

const Routine& routine_named(std::string_view name) {
  const auto found = std::ranges::find(routines(), name, &Routine::name);
  if (found != routines().end()) return *found;
  throw Error(Status::invalid_argument, formatted("there is no routine named '{}'; there are {}",
                                                  name, joined(routine_names(), ", ")));
}

bool takes(std::string_view routine, Type type) {
  return std::ranges::count(routine_names(), routine) > 0 && !is_integer(type) && !is_fp8(type) &&
         !has_blocks(type) && !(is_complex(type) && routine.starts_with("rotm"));
}

}  // namespace clgemm::exercise
