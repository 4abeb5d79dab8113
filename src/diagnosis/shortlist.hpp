// Searches over the terms of a sum, which try each candidate in constant time on a few elements.
#pragma once

#include "diagnosis/inquiry.hpp"

#include <utility>

namespace clgemm::diagnosis {

/// The candidates that come nearest to the anchors, for what they cost. Where the bound is wide,
/// many lie within it, and the first of those is seldom the true one.
template <class Candidate>
class Shortlist {
 public:
  Shortlist(Inquiry& inquiry, Anchors anchors)
      : inquiry_(inquiry),
        anchors_(anchors),
        allowed_misses_(anchors.size() / (inquiry.thrifty() ? 6 : 2)),
        length_(std::clamp<Index>((1 << 16) / inquiry.scene.problem.k, 1, 12)) {}

  /// `excess(i)` is what the candidate adds to the right value of anchor i.
  template <class Excess>
  void offer(const Candidate& candidate, const Excess& excess) {
    ++offered_;
    std::size_t misses = 0;
    double squares = 1e-9;
    for (std::size_t i = 0; i < anchors_.size(); ++i) {
      const double square = squared_error(anchors_[i], excess(i));
      if (square <= 1)
        squares += square;
      else if (++misses > allowed_misses_)
        return;
    }
    if (misses < allowed_misses_) entries_.clear();
    allowed_misses_ = misses;
    const double cost = cost_of_rank(offered_ - 1);
    const double score = cost + static_cast<double>(anchors_.size()) / 2 * std::log2(squares);
    entries_.insert(std::ranges::upper_bound(entries_, score, {}, &Entry::score),
                    {candidate, cost, score});
    if (std::ssize(entries_) > length_) entries_.pop_back();
  }

  /// Charges for candidates that a search has ruled out by other means.
  void count_offers(Index count) { offered_ += count; }

  /// Puts those on the list to the inquiry, and empties it.
  template <class Describe>
  void submit(const Describe& hypothesis_of) {
    for (const Entry& entry : std::exchange(entries_, {})) {
      Hypothesis hypothesis = hypothesis_of(entry.candidate);
      hypothesis.cost += entry.cost;
      inquiry_.consider(std::move(hypothesis));
    }
  }

 private:
  struct Entry {
    Candidate candidate;
    double cost, score;
  };

  /// In units of its reach.
  double squared_error(const Anchor& anchor, Scalar excess) const {
    const Scene& scene = inquiry_.scene;
    Scalar error = anchor.excess
                       ? excess - *anchor.excess
                       : reference::activate(scene.activation(), (anchor.right + excess).real()) -
                             anchor.probe->truth.got;
    if (is_integer(scene.problem.type) && std::abs(error.real()) > 0x1p31)
      error = std::remainder(error.real(), 0x1p32);
    error *= anchor.weight;
    return error.real() * error.real() + error.imag() * error.imag();
  }

  Inquiry& inquiry_;
  Anchors anchors_;
  std::size_t allowed_misses_;
  Index length_;
  Index offered_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace clgemm::diagnosis
