// Sums that leave some of their terms out.
#include "diagnosis/causes/causes.hpp"

#include <numeric>

namespace clgemm::diagnosis {
namespace {

/// The wrong elements on which every window is tried.
constexpr std::size_t anchor_count = 6;
/// Within a period up to this, every window is tried; within a longer one, first those of tiles.
constexpr Index short_period = 128;
constexpr Index most_looked_up = 1 << 18;

/// How many of the windows that pass the sieve are worth their full sums.
Index most_considered(Index k) { return std::clamp<Index>((1 << 19) / k, 1, 24); }

/// The terms p with first <= p % period < end.
struct Window {
  Index period, first, end;
  bool kept;  ///< Whether the sum has these terms alone, or all but these.

  bool keeps(Index p) const { return (first <= p % period && p % period < end) == kept; }
};

Hypothesis hypothesis_of(const Scene& scene, const Window& window, double cost) {
  const auto [period, first, end, kept] = window;
  const Index k = scene.problem.k;
  const std::string terms =
      first + 1 == end ? formatted("term {}", first) : formatted("terms {} to {}", first, end - 1);
  Hypothesis hypothesis{.id = CauseId::short_sum, .cost = cost, .patience = long_patience};
  if (period < k) {
    hypothesis.evidence = formatted("C equals the sum {} {} of every {}.",
                                    kept ? "over only" : "without", terms, period);
    hypothesis.advice =
        "Check the step of the loop over k against the depth of a tile, and the bounds of the "
        "inner loop.";
  } else if (kept && first == 0) {
    hypothesis.evidence = formatted("C equals the sum over the first {} of {} terms.", end, k);
    hypothesis.advice =
        "Check the bound of the loop over k, and its tail: a count of tiles that is rounded down, "
        "or a last tile that is loaded and never used.";
  } else if (kept && end == k) {
    hypothesis.evidence = formatted("C equals the sum over the last {} of {} terms.", k - first, k);
    hypothesis.advice =
        "Check where the loop over k starts, and that the accumulator is neither cleared nor "
        "overwritten inside it.";
  } else {
    hypothesis.evidence =
        formatted("C equals the sum {} {} of {}.", kept ? "over only" : "without", terms, k);
    hypothesis.advice = "Check that every tile of k, or every part of a split k, is added in.";
  }
  hypothesis.test = [window, &scene](const Probe& probe) {
    Values a = scene.row_of_a(probe.at), b = scene.col_of_b(probe.at);
    for (Index p = 0; p < std::ssize(a); ++p)
      if (!window.keeps(p)) a[p] = b[p] = 0;
    return scene.compare(probe, scene.dot(a, b));
  };
  return hypothesis;
}

/// Sifts windows in constant time each, by the partial sums of a few elements.
class Sieve {
 public:
  explicit Sieve(Inquiry& inquiry) : inquiry_(inquiry) {
    for (const Probe& probe : inquiry.wrong) {
      if (anchors_.size() < anchor_count && is_finite(probe.truth.expected))
        anchors_.push_back({&probe, inquiry.scene.terms(probe.at)});
    }
  }

  void sift(Index period) {
    if (anchors_.empty() || inquiry_.settled(CauseId::short_sum)) return;
    for (Anchor& anchor : anchors_) {
      anchor.sums.assign(period + 1, 0);
      for (Index place = 0; const Scalar term : anchor.terms) {
        anchor.sums[++place] += term;
        if (place == period) place = 0;
      }
      std::partial_sum(anchor.sums.begin(), anchor.sums.end(), anchor.sums.begin());
    }
    for (Index end = period - 1; end > 0; --end) offer({period, 0, end, true});
    for (Index first = 1; first < period; ++first) offer({period, first, period, true});
    const bool all = period <= short_period;
    for (Index length = 1; length < period; length += all ? 1 : length) {
      const Index step = all ? 1 : length;
      for (Index first = step; first + length < period; first += step)
        for (const bool kept : {false, true}) offer({period, first, first + length, kept});
    }
    if (!all && period == inquiry_.scene.problem.k)
      for (const bool kept : {false, true}) offer_by_value(kept);
  }

 private:
  struct Anchor {
    const Probe* probe;
    Values terms;
    Values sums = {};  ///< Of the terms before each place of the period.
  };

  /// Any window whose sum is what the first anchor lacks, or has. Sorting finds them.
  void offer_by_value(bool kept) {
    const Scene& scene = inquiry_.scene;
    const Probe& probe = *anchors_[0].probe;
    const Values& sums = anchors_[0].sums;
    const Index k = scene.problem.k;
    const double lack = ((probe.truth.expected - probe.truth.got) / scene.factors.alpha).real();
    const double wanted = kept ? sums.back().real() - lack : lack;
    const double reach = 2 * probe.truth.bound / std::abs(scene.factors.alpha);
    if (!std::isfinite(wanted) || !is_finite(sums.back())) return;

    const auto sum_before = [&](Index p) { return sums[p].real(); };
    std::vector<Index> ends(k - 1);
    std::iota(ends.begin(), ends.end(), 1);
    std::ranges::sort(ends, {}, sum_before);
    offered_ += k * k / 2;
    Index left = most_looked_up;
    for (Index first = 1; first < k && left > 0; ++first) {
      const double target = sum_before(first) + wanted;
      auto end = std::ranges::lower_bound(ends, target - reach, {}, sum_before);
      for (; end != ends.end() && sum_before(*end) <= target + reach; ++end, --left)
        if (*end > first) offer({k, first, *end, kept});
    }
  }

  void offer(const Window& window) {
    ++offered_;
    std::size_t misses = 0;
    for (const auto& [probe, terms, sums] : anchors_) {
      const Scalar inside = sums[window.end] - sums[window.first];
      // These sums have errors of their own.
      const Sum product =
          as_sum(window.kept ? inside : sums.back() - inside, 2 * probe->product.size);
      if (!inquiry_.scene.compare(*probe, product).right() && ++misses > allowed_misses()) return;
    }
    if (misses < fewest_misses_) considered_ = 0;
    fewest_misses_ = misses;
    if (considered_++ < most_considered(inquiry_.scene.problem.k))
      inquiry_.consider(hypothesis_of(inquiry_.scene, window, cost_of_rank(offered_ - 1)));
  }

  std::size_t allowed_misses() const { return std::min(fewest_misses_, anchors_.size() / 2); }

  Inquiry& inquiry_;
  std::vector<Anchor> anchors_;
  std::size_t fewest_misses_ = anchor_count;
  Index offered_ = 0;
  Index considered_ = 0;
};

}  // namespace

void suspect_short_sum(Inquiry& inquiry) {
  const Index k = inquiry.scene.problem.k;
  if (k < 2) return;
  Sieve sieve(inquiry);
  sieve.sift(k);
  for (Index period = 2; period < std::min<Index>(k, 1025); period += period < 16 ? 1 : period)
    sieve.sift(period);
}

}  // namespace clgemm::diagnosis
