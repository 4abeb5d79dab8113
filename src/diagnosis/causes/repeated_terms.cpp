// Sums that have some of their terms twice: parts that overlap, and stages that were stale.
#include "core/arithmetic.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/terms.hpp"
#include "diagnosis/windows.hpp"

#include <set>

namespace clgemm::diagnosis::causes {
namespace {

constexpr Uses twice{2, 1};
constexpr Index most_stages = 8, most_tiles = 1 << 16;

/// The operands whose stages are stale.
struct Operands {
  bool a, b;

  /// The terms from `first` on, with these operands' factors taken from `source` on.
  Stretch read(Index source, Index first, Index count) const {
    return {a ? source : first, b ? source : first, count};
  }
};
constexpr Operands both{true, true}, a_alone{true, false}, b_alone{false, true};

/// The lengths below k that a tile may have, the likeliest first.
std::vector<Index> tile_lengths(Index k) {
  std::vector<Index> lengths(usual_tiles.begin(), usual_tiles.end());
  for (Index length = 512; length < k; length *= 2) lengths.push_back(length);
  for (Index length = 1; length <= 256; ++length)
    if (std::ranges::find(lengths, length) == lengths.end()) lengths.push_back(length);
  std::erase_if(lengths, [=](Index length) { return length >= k; });
  return lengths;
}

/// The terms from `first` to `end` gave way to those of `taken`.
struct Replacement {
  Index first, end;
  Stretch taken;
};

void submit(Shortlist<Replacement>& list, const Scene& scene) {
  list.submit([&](const Replacement& replacement) {
    return hypothesis_of_terms(scene, {Stretch::of_terms(0, replacement.first), replacement.taken,
                                       Stretch::of_terms(replacement.end, scene.problem.k)});
  });
}

/// One tile of both operands holds another's values: one that shares its stage, or the first.
void suspect_stale_tiles(Inquiry& inquiry, Anchors anchors) {
  const Index k = inquiry.scene.problem.k;
  Shortlist<Replacement> list(inquiry, anchors);
  const auto offer = [&](Index first, Index end, Index source, Index count) {
    if (source < 0 || source + count > k || source == first || count <= 0) return;
    list.offer({first, end, both.read(source, first, count)}, [&](std::size_t i) {
      return anchors[i].sums(source, source + count) - anchors[i].sums(first, end);
    });
  };
  Index tiles = 0;
  for (const Index tile : tile_lengths(k)) {
    if (tiles > 2 * most_tiles && k > 256 * tile) continue;
    for (Index first = 0; first < k; first += tile, ++tiles) {
      const Index end = std::min(first + tile, k), count = end - first;
      offer(first, end, 0, tile);
      for (Index stages = -most_stages / 2; stages <= most_stages; ++stages) {
        const Index source = first - stages * tile;
        offer(first, end, source, count);
        if (count == tile) continue;
        // A last tile that is not full: all of its stage is stale, or what was not loaded.
        offer(first, end, source, tile);
        offer(k, k, source + count, tile - count);
      }
    }
  }
  submit(list, inquiry.scene);
}

/// One operand runs `lag` terms behind the other, for one tile or from one on.
void offer_lagging(Shortlist<Replacement>& list, const Scene& scene, Anchors anchors,
                   Operands stale, Index lag) {
  const Index k = scene.problem.k, low = std::max<Index>(lag, 0), high = std::min(k, k + lag);
  // Most candidates fail on the first anchors, so the others' sums are seldom needed.
  std::vector<PartialSums> lagging;
  const auto offer = [&](Index first, Index end) {
    list.offer({first, end, stale.read(first - lag, first, end - first)}, [&](std::size_t i) {
      if (i == lagging.size())
        lagging.emplace_back(scene, anchors[i].probe->at, stale.read(low - lag, low, high - low));
      return lagging[i](first - low, end - low) - anchors[i].sums(first, end);
    });
  };
  for (Index stages = 1; stages <= most_stages; ++stages) {
    const Index tile = std::abs(lag) / stages;
    if (lag % stages != 0 || k > tile * most_tiles) continue;
    for (Index first = low; first < high; first += tile) {
      offer(first, std::min(first + tile, high));
      if (first + tile < high) offer(first, high);
    }
  }
}

void suspect_one_stale_operand(Inquiry& inquiry, Anchors anchors) {
  Shortlist<Replacement> list(inquiry, anchors);
  Index spent = 0;
  for (const Index sign : {1, -1}) {
    for (const Index lag : tile_lengths(inquiry.scene.problem.k)) {
      if (2 * spent >= inquiry.affordable_sums() * (sign > 0 ? 2 : 3)) break;
      for (const Operands stale : {a_alone, b_alone})
        offer_lagging(list, inquiry.scene, anchors, stale, sign * lag);
      spent += 8;
    }
  }
  submit(list, inquiry.scene);
}

/// The stages are filled once, and then read again and again.
void suspect_stages_never_refilled(Inquiry& inquiry) {
  const Index k = inquiry.scene.problem.k;
  Index rank = 0;
  for (const Index ring : tile_lengths(k)) {
    if (2 * rank >= inquiry.affordable_sums()) return;
    for (const Operands stale : {both, a_alone, b_alone}) {
      Stretches terms;
      for (Index first = 0; first < k; first += ring)
        terms.push_back(stale.read(0, first, std::min(ring, k - first)));
      ++rank;
      if (!inquiry.is_promising(test_of(inquiry.scene, terms))) continue;
      Hypothesis hypothesis = hypothesis_of_terms(inquiry.scene, std::move(terms));
      hypothesis.cost = 3 + cost_of_rank(rank);
      inquiry.consider(std::move(hypothesis));
    }
  }
}

/// Each part of a split k goes on into the next, or starts in the one before.
void suspect_overlaps(Inquiry& inquiry, Anchors anchors) {
  const Index k = inquiry.scene.problem.k;
  struct Overlap {
    const Cuts* cuts;
    Index length;  ///< Negative before the cut.

    Stretch at(std::size_t cut, Index all) const {
      const Index here = (*cuts)[cut], there = std::clamp<Index>(here + length, 0, all);
      return Stretch::of_terms(std::min(here, there), std::max(here, there));
    }
  };
  std::vector<Cuts> splits = even_splits(k, 32);
  for (Index tile = 4; tile < k; tile *= 2)
    if (k / tile <= 1024) splits.push_back(cuts_every(tile, k));
  Shortlist<Overlap> list(inquiry, anchors);
  const auto offer = [&](const Overlap& overlap) {
    list.offer(overlap, [&](std::size_t i) {
      Scalar excess = 0;
      for (std::size_t cut = 1; cut + 1 < overlap.cuts->size(); ++cut) {
        const Stretch again = overlap.at(cut, k);
        excess += anchors[i].sums(again.of_a, again.of_a + again.count);
      }
      return excess;
    });
  };
  for (const Cuts& cuts : splits) {
    const Index part = cuts[1];
    std::set<Index> lengths{part, k};
    for (Index length = 1; length < part; length += length < 64 ? 1 : length) {
      lengths.insert(length);
      // Or it is rounded up to whole tiles.
      if (part % length != 0 && length > 64) lengths.insert(round_up(part, length) - part);
    }
    for (const Index length : lengths)
      for (const Index sign : {1, -1}) offer({&cuts, sign * length});
  }
  list.submit([&](const Overlap& overlap) {
    Stretches terms = inquiry.scene.all_terms();
    for (std::size_t cut = 1; cut + 1 < overlap.cuts->size(); ++cut)
      terms.push_back(overlap.at(cut, k));
    return hypothesis_of_terms(inquiry.scene, std::move(terms));
  });
}

/// The index is clamped, so that the last term pads the last tile.
void suspect_clamped_tail(Inquiry& inquiry, Anchors anchors) {
  const Index k = inquiry.scene.problem.k;
  Shortlist<Index> list(inquiry, anchors);
  for (Index tile = 4; tile <= 256; tile *= 2) {
    if (const Index more = round_up(k, tile) - k; more > 0) {
      list.offer(more, [&](std::size_t i) {
        return static_cast<double>(more) * anchors[i].sums(k - 1, k);
      });
    }
  }
  list.submit([&](Index more) {
    Stretches terms = inquiry.scene.all_terms();
    terms.insert(terms.end(), more, Stretch::of_terms(k - 1, k));
    return hypothesis_of_terms(inquiry.scene, std::move(terms));
  });
}

}  // namespace

void suspect_repeated_terms(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  // In regular data some terms always stand for others, so these are no rivals to a simpler cause.
  if (scene.problem.k < 2 || inquiry.solved()) return;
  const Anchors anchors = inquiry.anchors.first();
  if (anchors.empty()) return;
  const auto open = [&] { return !inquiry.settled(CauseId::repeated_terms); };
  for (const auto suspect : {suspect_stale_tiles, suspect_overlaps, suspect_clamped_tail})
    if (open()) suspect(inquiry, anchors);
  if (open()) {
    search_windows(inquiry, anchors, CauseId::repeated_terms, {twice}, [&](const Window& window) {
      return hypothesis_of_terms(scene, window.terms(scene.problem.k));
    });
  }
  if (open()) suspect_one_stale_operand(inquiry, anchors);
  if (open()) suspect_stages_never_refilled(inquiry);
}

}  // namespace clgemm::diagnosis::causes
