#include "core/footprint.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cstdlib>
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

/// Is there a whole x for each term, within its range, such that the sum of step * x is `target`?
class Equation {
 public:
  explicit Equation(Index target) : target_(target) {}

  void add(Index step, Index from, Index to) {
    target_ -= step * (step > 0 ? from : to);
    if (step != 0 && to > from) terms_.push_back({std::abs(step), to - from});
  }

  bool solvable() {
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
    return search(merged, target_);
  }

 private:
  struct Term {
    Index step, most;  // x runs from 0 to `most`
  };

  bool search(std::span<const Term> terms, Index target) {
    if (terms.empty() || target < 0) return target == 0;
    const Term largest = terms.back();
    const auto rest = terms.first(terms.size() - 1);
    Index span = 0;
    Index divisor = largest.step;
    for (const Term& term : rest) {
      span += term.step * term.most;
      divisor = std::gcd(divisor, term.step);
    }
    if (target % divisor != 0) return false;
    const Index last = std::min(largest.most, target / largest.step);
    for (Index x = ceil_div(std::max<Index>(target - span, 0), largest.step); x <= last; ++x) {
      if (--patience_ < 0) return false;
      if (search(rest, target - x * largest.step)) return true;
    }
    return false;
  }

  std::vector<Term> terms_;
  Index target_;
  int patience_ = 1 << 16;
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
  return same_byte.solvable();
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
    if (same_index.solvable()) return true;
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
