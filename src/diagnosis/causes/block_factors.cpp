// Results in which each row, column, entry or block has a factor of its own.
//
// Any number is some multiple of any other. So no element has a say in its own factor: that is
// measured on other elements of its block, and the hypothesis costs next to nothing.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

#include <memory>
#include <set>
#include <utility>

namespace clgemm::diagnosis::causes {
namespace {

constexpr std::size_t scouts = 32;  ///< The probes from which the edges of blocks are sought.
constexpr int witnesses = 8;        ///< The elements on which a block's factor is measured.
constexpr std::size_t factors_listed = 8;

using Coordinate = Index Position::*;
constexpr std::array<std::pair<Coordinate, Noun>, 3> coordinates{
    {{&Position::entry, entry_noun}, {&Position::row, row_noun}, {&Position::col, column_noun}}};

struct Factor {
  Scalar value;
  double doubt;  ///< How far rounding may have moved it.

  double relative_doubt() const { return doubt / std::abs(value); }
  /// With the fewest digits that fit, and five at most.
  std::string name() const {
    int digits = 1;
    while (digits < 5 && std::abs(to_digits(value, digits) - value) > doubt / 2) ++digits;
    return in_words(to_digits(value, digits));
  }
};

/// Measures factors, either on the product alone or on all that goes into the activation.
class FactorMeter {
 public:
  FactorMeter(const Scene& scene, bool product_alone)
      : scene_(scene), product_alone_(product_alone) {}

  Position extent() const { return {scene_.problem.batch, scene_.problem.m, scene_.problem.n}; }

  const Probe& probe(const Position& at) {
    const auto [place, is_new] = probes_.try_emplace({at.entry, at.row, at.col});
    if (is_new) place->second = scene_.probe(at);
    return place->second;
  }

  /// Nothing, if the element is too small to tell, or hidden by the activation.
  std::optional<Factor> measure(const Probe& probe) const {
    const std::optional<Scalar> got = scene_.before_activation(probe);
    if (!got) return std::nullopt;
    const Scalar part = part_of(probe);
    const Scalar value = (*got - scene_.finish(probe.product, probe.at).value) / part + 1.0;
    const double doubt = 2 * compare(probe, value).bound / std::abs(part);
    if (!is_finite(value) || !(doubt < 0.25 * std::max(1.0, std::abs(value)))) return std::nullopt;
    return Factor{value, doubt};
  }

  Comparison predict(const Probe& probe, const Factor& factor) const {
    Comparison predicted = compare(probe, factor.value);
    predicted.bound += factor.doubt * std::abs(part_of(probe));
    return predicted;
  }

  /// Elements that should be nearly equal would share a factor, whatever the fault: an offset, say.
  bool are_alike(const Probe& x, const Probe& probe) const {
    const double off_by =
        probe.truth.right() ? 1 : std::min(probe.truth.error / std::abs(part_of(probe)), 1.0);
    return off_by * std::abs(part_of(x) - part_of(probe)) <=
           2 * (x.truth.bound + probe.truth.bound);
  }

 private:
  Scalar part_of(const Probe& probe) const {
    return product_alone_ ? scene_.factors.alpha * probe.product.value()
                          : scene_.finish(probe.product, probe.at).value;
  }

  Comparison compare(const Probe& probe, Scalar factor) const {
    const auto [alpha, beta, bias] = scene_.factors;
    const Scalar rest = product_alone_ ? 1 : factor;
    Comparison predicted =
        scene_.compare(probe.truth.got, scene_.finish(probe.product, probe.at, probe.at,
                                                      {factor * alpha, rest * beta, rest * bias}));
    // A result that was scaled after it was stored is rounded twice.
    if (is_16_bit(scene_.problem.type)) predicted.bound *= 2;
    return predicted;
  }

  const Scene& scene_;
  bool product_alone_;
  std::map<std::array<Index, 3>, Probe> probes_;
};

/// The nearest line from the probe, in one direction, at which its factor is found not to hold.
std::optional<Index> edge_from(FactorMeter& meter, const Probe& probe, const Factor& factor,
                               Coordinate axis, Index direction) {
  const Index start = probe.at.*axis,
              room = direction > 0 ? meter.extent().*axis - 1 - start : start;
  const auto holds = [&](Index distance) {
    Position at = probe.at;
    at.*axis += direction * distance;
    return meter.predict(meter.probe(at), factor).right();
  };
  Index inside = 0, outside = std::min<Index>(1, room);
  while (inside < room && holds(outside))
    inside = std::exchange(outside, std::min(2 * outside, room));
  if (inside == room) return std::nullopt;
  while (outside - inside > 1) {
    const Index middle = (inside + outside) / 2;
    (holds(middle) ? inside : outside) = middle;
  }
  return start + direction * outside;
}

/// The largest size of block along an axis that puts no probe together with another factor.
Index block_size(FactorMeter& meter, const std::vector<Probe>& probes, Coordinate axis) {
  std::vector<std::pair<Index, Index>> apart;
  std::size_t sent = 0;
  for (const Probe& probe : probes) {
    const std::optional<Factor> factor = meter.measure(probe);
    if (!factor) continue;
    int neighbours_apart = 0;
    for (const Index direction : {-1, 1}) {
      const std::optional<Index> edge = edge_from(meter, probe, *factor, axis, direction);
      if (edge) apart.emplace_back(probe.at.*axis, *edge);
      if (edge == probe.at.*axis + direction) ++neighbours_apart;
    }
    if (neighbours_apart == 2) return 1;
    if (++sent == scouts) break;
  }
  const auto divides = [&](Index size) {
    return std::ranges::none_of(apart,
                                [=](auto pair) { return pair.first / size == pair.second / size; });
  };
  Index size = meter.extent().*axis;
  while (!divides(size)) --size;
  return size;
}

/// Blocks of one size, from the first element on.
class Blocks {
 public:
  Blocks(std::shared_ptr<FactorMeter> meter, const Position& size)
      : meter_(std::move(meter)), size_(size) {}

  /// The best that the probe's block tells without the probe, or with it.
  std::optional<Factor> factor_beside(const Probe& probe, bool counts_itself = false) const {
    const auto [first, count] = block_of(probe.at);
    const Index elements = count.entry * count.row * count.col;
    std::optional<Factor> best;
    for (Index i = 0, measured = 0;
         i < std::min<Index>(elements, Index{4} * witnesses) && measured < witnesses; ++i) {
      // A large prime takes the witnesses from all over the block.
      const Index place = i * 1000003 % elements;
      const Probe& witness =
          meter_->probe({first.entry + place / count.col / count.row,
                         first.row + place / count.col % count.row, first.col + place % count.col});
      if (!counts_itself && meter_->are_alike(witness, probe)) continue;
      const std::optional<Factor> factor = meter_->measure(witness);
      if (factor && (!best || factor->doubt < best->doubt)) best = factor;
      measured += factor ? 1 : 0;
    }
    return best;
  }

  std::optional<Comparison> operator()(const Probe& probe) const {
    const std::optional<Factor> factor = factor_beside(probe);
    return factor ? std::optional(meter_->predict(probe, *factor)) : std::nullopt;
  }

  /// "column", or "block of 16 rows and 8 columns".
  std::string name() const {
    std::vector<std::string> lines, sides;
    for (const auto& [axis, noun] : coordinates) {
      if (!is_divided(axis)) continue;
      if (size_.*axis == 1)
        lines.insert(lines.begin(), std::string(noun.one));
      else
        sides.push_back(formatted("{} {}", size_.*axis, noun.many));
    }
    if (!sides.empty()) lines.insert(lines.begin(), "block of " + enumerated(sides));
    return joined(lines, " of each ");
  }

  /// "2 in column 0", and so on, for the first blocks that are wrong.
  std::vector<std::string> first_factors(const ErrorMap& map) const {
    std::set<std::array<Index, 3>> seen;
    map.for_each([&](const Position& at, Mark mark) {
      if (mark != Mark::wrong) return;
      const std::array block{at.entry / size_.entry, at.row / size_.row, at.col / size_.col};
      if (seen.size() <= factors_listed || block < *seen.rbegin()) seen.insert(block);
      if (seen.size() > factors_listed + 1) seen.erase(std::prev(seen.end()));
    });
    std::vector<std::string> factors;
    for (const auto& [entry, row, col] : seen) {
      const auto [first, count] = block_of({entry * size_.entry, row * size_.row, col * size_.col});
      const std::optional<Factor> factor = factor_beside(meter_->probe(first), true);
      if (!factor) continue;
      std::vector<std::string> lines;
      for (const auto& [axis, noun] : coordinates)
        if (is_divided(axis))
          lines.push_back(name_lines(first.*axis, first.*axis + count.*axis, noun));
      factors.push_back(formatted("{} in {}", factor->name(), joined(lines, " by ")));
    }
    return factors;
  }

 private:
  bool is_divided(Coordinate axis) const { return size_.*axis < meter_->extent().*axis; }

  /// Its first element, and its extents.
  std::pair<Position, Position> block_of(const Position& at) const {
    Position first, count;
    for (const auto& [axis, noun] : coordinates) {
      first.*axis = at.*axis / size_.*axis * size_.*axis;
      count.*axis = std::min(size_.*axis, meter_->extent().*axis - first.*axis);
    }
    return {first, count};
  }

  std::shared_ptr<FactorMeter> meter_;
  Position size_;
};

/// The factor of an element is that of its row times that of its column. Three corners of a
/// rectangle then give the fourth.
std::optional<Comparison> predict_from_corners(FactorMeter& meter, const Probe& probe) {
  const auto [entry, row, col] = probe.at;
  const Position extent = meter.extent();
  std::optional<Factor> best;
  for (Index i = 0; i < Index{4} * witnesses && (!best || i < witnesses); ++i) {
    const Index other_row = i % extent.row, other_col = (i + i / extent.row) % extent.col;
    const Probe &beside = meter.probe({entry, row, other_col}),
                &below = meter.probe({entry, other_row, col});
    if (meter.are_alike(beside, probe) || meter.are_alike(below, probe)) continue;
    const auto x = meter.measure(beside), y = meter.measure(below),
               z = meter.measure(meter.probe({entry, other_row, other_col}));
    if (!x || !y || !z) continue;
    const Scalar value = x->value * y->value / z->value;
    const double doubt = x->relative_doubt() + y->relative_doubt() + z->relative_doubt();
    if (doubt < 0.25 && (!best || doubt < best->relative_doubt()))
      best = {value, doubt * std::abs(value)};
  }
  return best ? std::optional(meter.predict(probe, *best)) : std::nullopt;
}

void suspect(Inquiry& inquiry, bool product_alone) {
  const auto meter = std::make_shared<FactorMeter>(inquiry.scene, product_alone);
  const auto consider = [&](const std::string& evidence, const Test& test) {
    inquiry.consider(
        {CauseId::scaled,
         evidence + (product_alone ? " The factors act on the product alone." : ""),
         "Check the axis of the scales: whether they go by row or by column, how they are indexed, "
         "and that each is applied once.",
         test, 16, 2, false});
  };
  Position size;
  for (const auto& [axis, noun] : coordinates) size.*axis = block_size(*meter, inquiry.wrong, axis);
  const Blocks blocks(meter, size);
  const auto suspect_blocks = [&] {
    if (size == meter->extent() || !inquiry.is_promising(blocks)) return;
    consider(formatted("Each {} has a factor of its own: {}.", blocks.name(),
                       enumerated(blocks.first_factors(inquiry.map), factors_listed)),
             blocks);
  };
  const auto is_open = [&] {
    return !inquiry.fits().contains(CauseId::scaled) ||
           !inquiry.fits().at(CauseId::scaled).solves();
  };
  // Of the two accounts, the one with fewer numbers goes first.
  const bool by_element = size.row == 1 && size.col == 1;
  if (!by_element) suspect_blocks();
  if (is_open()) {
    consider("Each element is off by a factor for its row times a factor for its column.",
             [meter](const Probe& probe) { return predict_from_corners(*meter, probe); });
  }
  if (by_element && is_open()) suspect_blocks();
}

}  // namespace

void suspect_block_factors(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  if (problem.k == 0) return;
  suspect(inquiry, false);
  if (!problem.addends.empty() && !inquiry.solved()) suspect(inquiry, true);
}

}  // namespace clgemm::diagnosis::causes
