#include "diagnosis/windows.hpp"

#include "diagnosis/terms.hpp"

namespace clgemm::diagnosis {
namespace {

/// Within a period up to this, every window is tried; within a longer one, first those of tiles.
constexpr Index short_period = 128;
constexpr Index longest_period = 1024;
/// Shorter runs than so many tiles give are left to the search by value.
constexpr Index most_tiles = 1 << 16;
constexpr Index most_looked_up = 1 << 20;

class WindowSearch {
 public:
  WindowSearch(Inquiry& inquiry, Anchors anchors, const std::vector<Uses>& uses)
      : list(inquiry, anchors), anchors_(anchors), uses_(uses), k_(inquiry.scene.problem.k) {}

  /// The windows that touch an end of the period, and those of tiles.
  void try_period(Index period) {
    folded_.clear();
    for (std::size_t i = 0; period < k_ && i < anchors_.size(); ++i)
      folded_.push_back(anchors_[i].sums.folded(period));
    // To keep all but one end is to keep the other.
    for (Index end = period - 1; end > 0; --end) offer({period, 0, end, uses_[0]});
    for (Index first = 1; first < period; ++first) offer({period, first, period, uses_[0]});
    Index shortest = 1;
    while (shortest * most_tiles < period) shortest *= 2;
    const bool all = period <= short_period;
    for (Index length = shortest; length < period; length += all ? 1 : length) {
      const Index step = all ? 1 : length;
      for (Index first = step; first + length < period; first += step)
        offer_each(period, first, first + length);
    }
    if (all || period < k_) return;
    for (const Cuts& cuts : even_splits(k_, 16))
      for (std::size_t i = 1; i + 2 < cuts.size(); ++i) offer_each(k_, cuts[i], cuts[i + 1]);
  }

  /// Any window whose sum is what the first anchor lacks, or has. Sorting finds them.
  void try_by_value() {
    const Anchor& anchor = anchors_[0];
    if (k_ <= short_period || !anchor.excess) return;
    std::vector<std::pair<double, Index>> places;
    places.reserve(k_);
    for (Index p = 1; p < k_; ++p) places.emplace_back(anchor.sums(0, p).real(), p);
    if (!is_finite(anchor.sums(0, k_))) return;
    std::ranges::sort(places);

    for (const Uses& uses : uses_) {
      const double wanted = (*anchor.excess - (uses.outside - 1.0) * anchor.sums(0, k_)).real() /
                            (uses.inside - uses.outside);
      list.count_offers(k_ * k_ / 2);
      Index left = most_looked_up;
      auto low = places.begin();
      for (const auto& [before, first] : places) {
        while (low != places.end() && low->first < before + wanted - anchor.reach) ++low;
        for (auto end = low;
             end != places.end() && end->first <= before + wanted + anchor.reach && left-- > 0;
             ++end)
          if (end->second > first) offer({k_, first, end->second, uses});
      }
    }
  }

  Shortlist<Window> list;

 private:
  void offer_each(Index period, Index first, Index end) {
    for (const Uses& uses : uses_) offer({period, first, end, uses});
  }

  void offer(const Window& window) {
    const double inside = window.uses.inside, outside = window.uses.outside;
    list.offer(window, [&](std::size_t i) {
      const PartialSums& sums = window.period < k_ ? folded_[i] : anchors_[i].sums;
      return (inside - outside) * sums(window.first, window.end) +
             (outside - 1) * sums(0, window.period);
    });
  }

  Anchors anchors_;
  const std::vector<Uses>& uses_;
  Index k_;
  std::vector<PartialSums> folded_;
};

}  // namespace

Stretches Window::terms(Index k) const {
  Stretches all;
  const auto add = [&](Index from, Index to, int times) {
    if (from < std::min(to, k))
      all.insert(all.end(), times, Stretch::of_terms(from, std::min(to, k)));
  };
  for (Index start = 0; start < k; start += period) {
    add(start, start + first, uses.outside);
    add(start + first, start + end, uses.inside);
    add(start + end, start + period, uses.outside);
  }
  return all;
}

void search_windows(Inquiry& inquiry, Anchors anchors, CauseId id, const std::vector<Uses>& uses,
                    const std::function<Hypothesis(const Window&)>& hypothesis_of) {
  const Index k = inquiry.scene.problem.k;
  if (k < 2 || anchors.empty()) return;
  WindowSearch search(inquiry, anchors, uses);
  const auto settles = [&] {
    search.list.submit(hypothesis_of);
    return inquiry.settled(id);
  };
  search.try_period(k);
  if (settles()) return;
  for (Index period = 2; period < k && period <= longest_period;
       period += period < 16 && !inquiry.thrifty() ? 1 : period)
    search.try_period(period);
  if (settles()) return;
  search.try_by_value();
  settles();
}

}  // namespace clgemm::diagnosis
