#include "core/footprint.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

namespace clgemm {
namespace {

struct Axis {
  Index extent, stride;
};

std::array<Axis, 3> axes_of(const Layout& layout) {
  return {{{layout.rows, layout.row_stride},
           {layout.cols, layout.col_stride},
           {layout.batch, layout.batch_stride}}};
}

/// The least x >= 0, and its y, such that a * x = b + m * y. There must be one, and 0 <= b < m.
std::pair<Index, Index> least_solution(Index a, Index b, Index m) {
  if (b == 0) return {0, 0};
  if (b % a == 0) return {b / a, 0};
  // Modulo a, the same question is asked of y, as in Euclid's algorithm.
  const auto [y, z] = least_solution(m % a, a - b % a, a);
  return {b / a + 1 + m / a * y + z, y};
}

/// Is there a whole x for each term, within its range, such that the sum of step * x is `target`?
class Equation {
 public:
  explicit Equation(Index target) : target_(target) {}

  void add(Index step, Index from, Index to) {
    target_ -= step * (step > 0 ? from : to);
    if (step != 0 && to > from) terms_.push_back({std::abs(step), to - from});
  }

  /// Nothing, if it would take too long to tell.
  std::optional<bool> solvable() {
    std::ranges::sort(terms_, {}, &Term::step);
    // A term whose step is a multiple of a smaller one, which can bridge it, only extends that one.
    // This is what makes blocks of one matrix quick to decide.
    std::vector<Term> merged;
    for (const Term& term : terms_) {
      const auto bridge = std::ranges::find_if(merged, [&](const Term& small) {
        return term.step % small.step == 0 && term.step / small.step <= small.most + 1;
      });
      if (bridge == merged.end()) {
        merged.push_back(term);
      } else {
        bridge->most += term.step / bridge->step * term.most;
      }
    }
    const bool solved = search(merged, target_);
    return solved || patience_ >= 0 ? std::optional(solved) : std::nullopt;
  }

 private:
  struct Term {
    Index step, most;  // x runs from 0 to `most`
  };

  /// first, first + period, and so on.
  struct Values {
    Index first = 0, period = 1, count = 0;
  };

  /// Those of a term's x that leave the others a target within their span, and a multiple of their
  /// steps' common divisor. Beside a single other term, each of them is a solution.
  static Values candidates(const Term& term, std::span<const Term> terms, Index target) {
    Index span = 0, divisor = 0;
    for (const Term& other : terms) {
      if (&other == &term) continue;
      span += other.step * other.most;
      divisor = std::gcd(divisor, other.step);
    }
    const Index low = ceil_div(std::max<Index>(target - span, 0), term.step);
    const Index high = std::min(term.most, target / term.step);
    const Index common = std::gcd(divisor, term.step);
    if (low > high || target % common != 0) return {};
    if (divisor == 0) return {low, 1, 1};
    const Index left = (target - low * term.step) % divisor;
    const Index first = low + least_solution(term.step % divisor, left, divisor).first;
    const Index period = divisor / common;
    return {first, period, first > high ? 0 : (high - first) / period + 1};
  }

  /// Tries the values of the term that has the fewest, which it moves to the front.
  bool search(std::span<Term> terms, Index target) {
    if (terms.empty() || target < 0) return target == 0;
    Values fewest{.count = std::numeric_limits<Index>::max()};
    for (Term& term : terms) {
      const Values values = candidates(term, terms, target);
      if (values.count == 0) return false;
      if (values.count >= fewest.count) continue;
      fewest = values;
      std::swap(term, terms.front());
    }
    for (Index i = 0; i < fewest.count && --patience_ >= 0; ++i) {
      const Index x = fewest.first + i * fewest.period;
      if (search(terms.subspan(1), target - x * terms.front().step)) return true;
    }
    return false;
  }

  std::vector<Term> terms_;
  Index target_;
  /// Enough for the three axes of any layout, since one of them is under 2^19 long.
  int patience_ = 1 << 20;
};

/// Whether each axis steps clear over the smaller ones, as in any ordinary layout.
bool is_nested(const Layout& layout) {
  auto axes = axes_of(layout);
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.stride); });
  Index span = 0;
  for (const auto [extent, stride] : axes) {
    if (extent > 1 && std::abs(stride) <= span) return false;
    span += (extent - 1) * std::abs(stride);
  }
  return true;
}

bool share_a_byte(const Footprint& first, const Footprint& second) {
  const auto start = [](const Footprint& print) {
    return print.origin + print.layout.offset * print.element_size;
  };
  Equation same_byte(start(second) - start(first));
  for (const auto& [print, sign] : {std::pair(&first, 1), std::pair(&second, -1)}) {
    same_byte.add(sign, 0, print->element_size - 1);
    for (const auto [extent, stride] : axes_of(print->layout))
      same_byte.add(sign * stride * print->element_size, 0, extent - 1);
  }
  if (const std::optional<bool> shared = same_byte.solvable()) return *shared;
  throw Error(Status::overlap,
              formatted("{} and {} are too tangled to tell whether they share memory; keep them "
                        "in separate parts of the buffer",
                        describe(first.layout), describe(second.layout)));
}

Layout run_of(const Layout& whole, Index first, Index count, Index step) {
  return {1, count, 0, step, first, whole.batch, whole.batch_stride};
}

std::optional<Layout> hull_of_band(const Layout& layout, const Structure& structure) {
  if (!reach_of(layout.block(0, 0, layout.rows, 1)) ||
      !reach_of(layout.block(0, 0, 1, layout.cols)))
    return std::nullopt;
  const Region region(layout, structure);
  const Index last = region.stored_rows() - 1;
  Reach reach{layout.offset, layout.offset};
  // The rows that have the band's corners.
  for (const Index corner :
       {Index{0}, region.band.below, layout.cols - 1 - region.band.above, last}) {
    const Index row = std::min(corner, last);
    for (const Index col : {region.first_col(row), region.end_col(row) - 1}) {
      reach.lowest = std::min(reach.lowest, layout.index(0, row, col));
      reach.highest = std::max(reach.highest, layout.index(0, row, col));
    }
  }
  return run_of(layout, reach.lowest, reach.highest - reach.lowest + 1, 1);
}

std::optional<Layout> hull_of_packed(const Layout& layout) {
  if (!reach_of(layout)) return std::nullopt;
  return run_of(layout, layout.offset, layout.rows * (layout.rows + 1) / 2,
                layout.row_stride + layout.col_stride);
}

}  // namespace

std::optional<Reach> reach_of(const Layout& layout) {
  const auto in_range = [](Index value) { return value >= -max_index && value <= max_index; };
  if (!in_range(layout.offset)) return std::nullopt;
  Reach reach{layout.offset, layout.offset};
  Index count = 1;
  for (const auto [extent, stride] : axes_of(layout)) {
    Index span = 0;
    if (__builtin_mul_overflow(count, extent, &count) || !in_range(count) || !in_range(stride) ||
        __builtin_mul_overflow(extent - 1, stride, &span) || !in_range(span))
      return std::nullopt;
    (span < 0 ? reach.lowest : reach.highest) += span;
  }
  return in_range(reach.lowest) && in_range(reach.highest) ? std::optional(reach) : std::nullopt;
}

std::optional<Layout> hull_of(const Layout& layout, const Structure& structure) {
  std::optional<Layout> hull = layout;
  if (structure.band) hull = hull_of_band(layout, structure);
  if (structure.packed) hull = hull_of_packed(layout);
  return hull && reach_of(*hull) ? hull : std::nullopt;
}

bool overlaps(const Footprint& first, const Footprint& second) {
  if (first.structure.is_plain() && second.structure.is_plain()) return share_a_byte(first, second);
  if (first.structure.is_plain()) return overlaps(second, first);
  const auto meets = [&](const Layout& part) {
    return overlaps({part, first.element_size, first.origin}, second);
  };
  if (!meets(hull_of(first.layout, first.structure).value())) return false;
  if (first.structure.packed) return true;

  const Region region(first.layout, first.structure);
  const bool unit = first.structure.unit_diagonal;
  for (Index row = 0; row < region.stored_rows(); ++row) {
    const Index begin = region.first_col(row) + (unit && region.first_col(row) == row ? 1 : 0);
    const Index end = region.end_col(row) - (unit && region.end_col(row) == row + 1 ? 1 : 0);
    if (begin < end && meets(first.layout.block(row, begin, 1, end - begin))) return true;
  }
  return false;
}

bool overlaps_itself(const Layout& layout) {
  if (is_nested(layout)) return false;
  // Two elements differ first along some axis, and in any way along the later ones.
  const auto axes = axes_of(layout);
  for (const auto* axis = axes.begin(); axis != axes.end(); ++axis) {
    if (axis->extent == 1) continue;
    Equation same_index(0);
    same_index.add(axis->stride, 1, axis->extent - 1);
    for (const auto* later = axis + 1; later != axes.end(); ++later)
      same_index.add(later->stride, 1 - later->extent, later->extent - 1);
    if (same_index.solvable().value_or(true)) return true;
  }
  return false;
}

std::string describe(const Layout& layout) {
  std::string text = formatted("{} x {} with ", layout.rows, layout.cols);
  if (layout.col_stride == 1 || layout.row_stride == 1) {
    const Index ld = layout.col_stride == 1 ? layout.row_stride : layout.col_stride;
    text += formatted("leading dimension {}", ld);
  } else {
    text += formatted("strides {} and {}", layout.row_stride, layout.col_stride);
  }
  text += formatted(" at offset {}", layout.offset);
  if (layout.batch != 1)
    text += formatted(", in a batch of {} with stride {},", layout.batch, layout.batch_stride);
  return text;
}

}  // namespace clgemm
