// The routines on vectors.
#include "exercise/operands.hpp"
#include "exercise/slots.hpp"

namespace clgemm::exercise {
namespace {

using reference::Formula;
using reference::Position;
using reference::Value;

Slot one(std::string_view name, Type type) { return {name, type, 1, 1, 1}; }
Slot result_of(const Terms& t, Type usual) {
  return one("result", t.out.value_or(usual)).output(0);
}

/// For the routines that make a rotation from a few numbers.
Formula of_rotation(std::function<Value(Position)> value) {
  constexpr Index terms = 16;
  return {std::move(value), terms, false};
}

constexpr Family swaps{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n).output(), y_of(t, t.n).output()}, 0};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { swap(h, c[0], c[1], o); },
    [](Trial& t) {
      t.expect(0, copied(t[1]));
      t.expect(1, copied(t[0]));
    },
};

constexpr Family scalings{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n).output()}, 1};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { scal(h, c.alpha, c[0], o); },
    [](Trial& t) { t.expect(0, scaled(t.alpha, t[0])); },
};

constexpr Family copies{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n), y_of(t, t.n).output(0)}, 0};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { copy(h, c[0], c[1], o); },
    [](Trial& t) { t.expect(1, copied(t[0])); },
};

constexpr Family axpys{
    axpy_shape,
    [](const Call& c, const Handle& h, const BlasOptions& o) { axpy(h, c.alpha, c[0], c[1], o); },
    [](Trial& t) { t.expect(1, accumulated(t.alpha, t[0], {}, 1, t[1])); },
};

constexpr Family rotations{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n).output(), y_of(t, t.n).output()}, 6};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      rot(h, c[0], c[1], c.alpha.real(), c.beta, o);
    },
    [](Trial& t) {
      t.expect(0, combined(t.alpha.real(), t[0], t.beta, t[1]));
      t.expect(1, combined(t.alpha.real(), t[1], -std::conj(t.beta), t[0]));
    },
};

constexpr Family modified_rotations{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n).output(), y_of(t, t.n).output(), column(t, "param", 5)}, 6};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { rotm(h, c[0], c[1], c[2], o); },
    [](Trial& t) {
      const auto rotated = modified_rotation(t[0], t[1], t[2]);
      for (const std::size_t slot : {0, 1}) t.expect(slot, rotated.at(slot));
    },
    prepare_rotm,
};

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
    },
};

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
    prepare_rotmg,
};

constexpr Family dots{
    [](const Terms& t) {
      return Shape{
          {conjugated(x_of(t, t.n), t.has(conjugates)), y_of(t, t.n), result_of(t, t.type)}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { dot(h, c[0], c[1], c[2], o); },
    [](Trial& t) {
      expect_update(t, 2, {{1, t[0].transposed(), t[1]}}, 0);
    },
};

constexpr Family sums{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n), result_of(t, t.has(absolute) ? real_type(t.type) : t.type)}, 1};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) {
      c.has(absolute) ? asum(h, c[0], c[1], o) : sum(h, c[0], c[1], o);
    },
    [](Trial& t) { t.expect(1, t.has(absolute) ? absolute_sum(t[0]) : reference::sum(t[0])); },
};

constexpr Family norms{
    [](const Terms& t) {
      return Shape{{x_of(t, t.n), result_of(t, real_type(t.type))}, 2};
    },
    [](const Call& c, const Handle& h, const BlasOptions& o) { nrm2(h, c[0], c[1], o); },
    [](Trial& t) { t.expect(1, reference::norm(t[0])); },
};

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
    prepare_search,
};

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
};

}  // namespace

std::span<const Routine> level1() { return table; }

}  // namespace clgemm::exercise
