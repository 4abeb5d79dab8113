// A few wrong elements, for which the sum of any run of terms takes constant time.
#pragma once

#include "diagnosis/scene.hpp"

#include <optional>
#include <span>
#include <vector>

namespace clgemm::diagnosis {

/// The sum of any run of some terms, times alpha.
class PartialSums {
 public:
  PartialSums(const Scene& scene, const Position& at, const Stretch& terms);

  Scalar operator()(Index first, Index end) const {
    return {real_[end] - real_[first], imag_.empty() ? 0 : imag_[end] - imag_[first]};
  }
  Index count() const { return std::ssize(real_) - 1; }

  /// Of `period` terms, each the sum of all that lie a multiple of the period after it.
  PartialSums folded(Index period) const;

 private:
  PartialSums() = default;

  std::vector<double> real_, imag_;  ///< Of the terms before each place.
};

/// A wrong element, with its partial sums.
struct Anchor {
  const Probe* probe;
  PartialSums sums;
  Scalar right;                  ///< Its right value, before the activation.
  std::optional<Scalar> excess;  ///< Over that, if the activation has not hidden it.
  double reach;                  ///< How near a prediction has to come. Generous.
  double weight = 1 / reach;
};
using Anchors = std::span<const Anchor>;

/// Enough to tell one candidate among billions.
inline constexpr Index few_anchors = 6;

/// The anchors of some wrong elements, each summed when it is first asked for.
class AnchorCache {
 public:
  AnchorCache(const Scene& scene, const std::vector<Probe>& wrong);

  /// Up to `most`, and fewer for a long k. Those whose excess is known come first.
  Anchors first(Index most = few_anchors);

 private:
  const Scene& scene_;
  std::vector<const Probe*> probes_;
  std::vector<Anchor> anchors_;  ///< Of the first of those. They never move.
};

}  // namespace clgemm::diagnosis
