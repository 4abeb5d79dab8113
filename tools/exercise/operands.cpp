// Memory and seeded values for the operands of a routine.
#include "core/arithmetic.hpp"
#include "exercise/recipe.hpp"
#include "platform/parallel.hpp"
#include "reference/random.hpp"

#include <limits>

namespace clgemm::exercise {
namespace {

using reference::Position;
using reference::Stored;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr Scalar poison{not_a_number, not_a_number};

/// One of a Spec's sequences of numbers.
class Draws {
 public:
  Draws(const Spec& spec, Index stream)
      : seed_((std::uint64_t{spec.seed} << 8) + stream),
        whole_(spec.data == Data::whole),
        complex_(is_complex(spec.type)) {}

  /// From 0 to limit - 1.
  Index below(Index limit, Index position) const {
    return static_cast<Index>((reference::uniform(seed_, position) + 1) / 2 *
                              static_cast<double>(limit));
  }

  /// Whole parts are from -largest to largest.
  Scalar value(Index position, Index largest = 3) const {
    const auto part = [&](Index at) {
      return whole_ ? static_cast<double>(below(2 * largest + 1, at) - largest)
                    : reference::uniform(seed_, at);
    };
    return {part(2 * position), complex_ ? part(2 * position + 1) : 0};
  }

 private:
  std::uint64_t seed_;
  bool whole_, complex_;
};

/// The streams before this one are the operands'.
constexpr Index spare_stream = 16;

Structure structure_of(const Terms& terms) {
  Structure structure{.unit_diagonal = terms.row.is_triangular() && terms.unit_diagonal,
                      .packed = terms.row.kind == Routine::Kind::packed};
  if (terms.row.has("triangle")) structure.triangle = terms.triangle;
  if (terms.row.kind == Routine::Kind::banded) {
    structure.band = {structure.triangle == Triangle::upper ? 0 : terms.below,
                      structure.triangle == Triangle::lower ? 0 : terms.above};
  }
  return structure;
}

/// One matrix or vector, from the start of its storage.
struct Placement {
  Layout layout;  ///< Its batch stride leaves no gap.
  Index ld;
  Index size;
};

Placement place_vector(Index n, Index increment) {
  const Index span = std::max<Index>(n - 1, 0) * std::abs(increment);
  const Index stride = span + std::max<Index>(std::abs(increment), 1);
  return {{n, 1, increment, stride, increment < 0 ? span : 0, 1, stride}, increment, span + 1};
}

Placement place_by_rows(Index rows, Index cols, const Structure& structure, Index padding) {
  if (structure.packed) {
    const Index size = rows * (rows + 1) / 2;
    return {{rows, cols, 0, 1, 0, 1, size}, 0, size};
  }
  const std::optional<Band>& band = structure.band;
  const Index length = band ? band->below + band->above + 1 : cols;
  const Index ld = std::max<Index>(length + padding, 1);
  return {{rows, cols, band ? ld - 1 : ld, 1, band ? band->below : 0, 1, rows * ld},
          ld,
          (rows - 1) * ld + length};
}

Placement place(const Terms& terms, const Slot& slot, const Structure& structure) {
  if (slot.increment) return place_vector(slot.rows, *slot.increment);
  if (terms.order == Order::row_major)
    return place_by_rows(slot.rows, slot.cols, structure, terms.padding);
  Placement placed = place_by_rows(slot.cols, slot.rows, structure.transposed(), terms.padding);
  placed.layout = placed.layout.transposed();
  return placed;
}

/// Gives each element value(where, its index).
template <class Function>
void fill(Operand& operand, Function value) {
  HostView view = operand.host.view();
  // With an increment of 0, two threads would write one element.
  if (operand.ld == 0 && operand.structure.is_plain())
    view.layout.rows = std::min<Index>(view.layout.rows, 1);
  const Stored places(view, operand.structure);
  assign(operand.host, places, [&](Position at) -> Scalar {
    if (operand.structure.unit_diagonal && at.row == at.col) return poison;
    return value(at, places.index(at));
  });
}

void condition(Operand& a, const Spec& spec) {
  const Draws draws(spec, spare_stream), coins(spec, spare_stream + 1);
  const Index width = stored(a).width();
  const double scale = 0.5 / std::sqrt(static_cast<double>(width));
  fill(a, [&](Position at, Index index) -> Scalar {
    const Scalar value = draws.value(index);
    if (at.row != at.col) return scale * value;
    return value * 0.5 + (coins.below(2, index) == 0 ? 1.5 : -1.5);
  });
}

/// Its diagonal divides exactly. In 16 bits it is sparse, so that partial sums fit them too.
void make_whole_triangle(Operand& a, const Spec& spec) {
  constexpr std::array<Scalar, 6> pivots{{{1, 0}, {-1, 0}, {2, 0}, {-2, 0}, {0, 1}, {0, -2}}};
  constexpr Index most_terms = 32;
  const Draws draws(spec, spare_stream), coins(spec, spare_stream + 1);
  const Index width = stored(a).width();
  fill(a, [&](Position at, Index index) -> Scalar {
    if (at.row == at.col) return pivots.at(coins.below(is_complex(spec.type) ? 6 : 4, index));
    if (!is_16_bit(spec.type)) return draws.value(index);
    return coins.below(width, index) < most_terms ? draws.value(index, 1) : 0;
  });
}

/// b = a * a whole solution. Its columns repeat, so that the product takes quadratic time.
void make_right_side(Operand& b, const Stored& a, bool from_left, const Spec& spec) {
  constexpr Index period = 13;
  const Draws draws(spec, spare_stream + 2);
  const Layout at = from_left ? b.host.layout : b.host.layout.transposed();
  const Index cols = std::min(at.cols, period);
  const HostMatrix x = reference::tabulate(spec.type, at.batch, at.rows, cols, [&](Position p) {
    return draws.value((p.entry * at.rows + p.row) * period + p.col);
  });
  const reference::Formula product =
      reference::Update{{{1, from_left ? a : a.transposed(), x.view()}}, 0, x.view()}.formula();
  const HostMatrix sides = reference::tabulate(
      spec.type, at.batch, at.rows, cols, [&](Position p) { return product.value(p).rounded(); },
      product.terms);
  fill(b, [&](Position p, Index) {
    if (!from_left) p = p.transposed();
    return sides.at(p.entry, p.row, p.col % period);
  });
}

}  // namespace

// Most of the time goes to touching new pages, so all cores do it.
HostMatrix poisoned(Type type, const Layout& layout, Index count) {
  constexpr Index share = 1 << 19;
  HostMatrix matrix(type, Layout::dense(1, count));
  platform::parallel_for(ceil_div(count, share), [&](Index task) {
    fill_elements(type, &matrix.bytes[task * share * size_of(type)],
                  std::min(share, count - task * share), poison);
  });
  matrix.layout = layout;
  return matrix;
}

Stored stored(const Operand& operand, reference::Symmetry symmetry) {
  const bool has_triangle = operand.structure.triangle != Triangle::both;
  return {operand.host.view(), operand.structure,
          has_triangle ? symmetry : reference::Symmetry::none};
}

Operand make_operand(const Terms& terms, const Slot& slot, Index number) {
  const Structure structure = slot.has_structure ? structure_of(terms) : Structure{};
  auto [layout, ld, size] = place(terms, slot, structure);
  layout.offset += terms.offset;
  layout.batch = slot.is_shared ? 1 : terms.batch;
  layout.batch_stride += terms.padding;
  const Index end = terms.offset + (layout.batch - 1) * layout.batch_stride + size;

  Operand operand{.name = std::string(slot.name),
                  .host = poisoned(slot.type, layout, layout.empty() ? 0 : end),
                  .structure = structure,
                  .start = terms.offset,
                  .ld = ld,
                  .written = slot.written,
                  .read = slot.read,
                  .listed = terms.row.kind == Routine::Kind::list,
                  .transposed = slot.transposed,
                  .conjugated = slot.conjugated};

  if (!slot.read) return operand;

  const Draws draws(terms, number);
  const bool real_diagonal = slot.has_structure && terms.row.is_hermitian();
  fill(operand, [&](Position at, Index index) {
    const Scalar value = draws.value(index);
    return real_diagonal && at.row == at.col ? Scalar(value.real(), not_a_number) : value;
  });
  return operand;
}

void prepare_search(Exercise& exercise) {
  const Spec& spec = exercise.spec;
  if (spec.data != Data::whole || spec.n == 0) return;
  const Draws draws(spec, spare_stream), places(spec, spare_stream + 1);
  Operand& x = exercise.operand("x");
  fill(x, [&](Position, Index index) {
    const Scalar value = draws.value(index);
    return value + std::copysign(2.0, value.real());
  });
  Index drawn = 0;
  for (Index entry = 0; entry < spec.batch; ++entry)
    for (const double extreme : {1, -1, 9, -9, 9, -9})
      x.set(entry, places.below(spec.n, drawn++), 0, extreme);
}

void prepare_rotm(Exercise& exercise) {
  Operand& param = exercise.operand("param");
  for (Index entry = 0; entry < exercise.spec.batch; ++entry) {
    // The default seed gives the full matrix.
    const double flag = static_cast<double>((exercise.spec.seed + entry) % 4) - 2;
    param.set(entry, 0, 0, flag);
    for (int place = 0; place < 4; ++place)
      if (flag == -2 || reference::is_implied(flag, place)) param.set(entry, 1 + place, 0, poison);
  }
}

void prepare_rotmg(Exercise& exercise) {
  for (const char* name : {"d1", "d2"}) {
    Operand& weight = exercise.operand(name);
    fill(weight, [&](Position at, Index) { return std::abs(weight.at(at.entry, 0, 0)) + 1; });
  }
}

void prepare_solve(Exercise& exercise) {
  const Terms terms(exercise.spec);
  Operand& a = exercise.operands[0];
  if (!terms.row.solves() || !a.read) return;
  if (terms.data == Data::random) return condition(a, terms);
  make_whole_triangle(a, terms);
  make_right_side(exercise.operands[1], Trial(exercise)[0], terms.from_left(), terms);
}

void prepare_list(Exercise& exercise) {
  const Terms terms(exercise.spec);
  const Index count = terms.batch;
  const auto offset = [&](std::size_t slot, Index entry) {
    return entry * exercise.operands[slot].host.layout.batch_stride;
  };
  for (Index i = 0; i < count; ++i) {
    const clgemm_scalar alpha =
        detail::to_c(terms.alpha * std::array{1.0, -2.0, 3.0, -1.0}.at(i % 4));
    const clgemm_scalar beta = detail::to_c(terms.beta * std::array{1.0, -1.0, 0.0}.at(i % 3));
    const Index rotated = (i + 1) % count, reversed = count - 1 - i;
    const Index paired = std::min(i ^ 1, count - 1);
    if (exercise.operands.size() == 2) {
      exercise.axpy_entries.push_back({alpha, offset(0, rotated), offset(1, paired)});
    } else {
      exercise.gemm_entries.push_back(
          {alpha, beta, offset(0, rotated), offset(1, reversed), offset(2, paired)});
    }
  }
}

}  // namespace clgemm::exercise
