#include "diagnosis/anchors.hpp"

#include <algorithm>

namespace clgemm::diagnosis {
namespace {

/// The terms that the anchors of one inquiry may hold together.
constexpr Index anchor_work = Index{1} << 21;

std::vector<double> fold(const std::vector<double>& before, Index period) {
  if (before.empty()) return {};
  const Index count = std::ssize(before) - 1;
  std::vector<double> folded(period + 1);
  for (Index first = 0; first < count; first += period)
    for (Index place = 1; place <= period; ++place)
      folded[place] += before[std::min(first + place, count)] - before[first];
  return folded;
}

Anchor anchor_of(const Scene& scene, const Probe& probe) {
  const reference::Tolerance& tolerance = scene.problem.tolerance;
  const Comparison& truth = probe.truth;
  const std::optional<Scalar> got = scene.before_activation(probe);
  const Exact right = scene.finish(probe.product, probe.at);
  // The partial sums have errors of their own, and a larger value is stored more coarsely.
  const double reach =
      is_integer(scene.problem.type)
          ? 0.5
          : 0x1p-40 * right.size + 3 *
                                       (truth.bound + (tolerance.output_unit + tolerance.growth) *
                                                          std::abs(truth.got)) /
                                       (right.gate == 0 ? 1 : std::abs(right.gate));
  return {&probe, PartialSums(scene, probe.at, Stretch::of_terms(0, scene.problem.k)), right.value,
          got ? std::optional(*got - right.value) : std::nullopt, reach};
}

}  // namespace

PartialSums::PartialSums(const Scene& scene, const Position& at, const Stretch& terms)
    : real_(terms.count + 1), imag_(is_complex(scene.problem.type) ? real_.size() : 0) {
  const Scalar alpha = scene.factors.alpha;
  Index done = 0;
  const auto add = [&](Piece a, Piece b) {
    Scalar sum = (*this)(0, done);
    for (std::size_t p = 0; p < a.size(); ++p) {
      sum += imag_.empty() ? alpha.real() * a[p].real() * b[p].real() : alpha * a[p] * b[p];
      real_[++done] = sum.real();
      if (!imag_.empty()) imag_[done] = sum.imag();
    }
  };
  for_each_piece(scene.feed_of_a(at), scene.feed_of_b(at), {terms}, add);
}

PartialSums PartialSums::folded(Index period) const {
  PartialSums sums;
  sums.real_ = fold(real_, period);
  sums.imag_ = fold(imag_, period);
  return sums;
}

AnchorCache::AnchorCache(const Scene& scene, const std::vector<Probe>& wrong) : scene_(scene) {
  for (const Probe& probe : wrong)
    if (std::isfinite(probe.truth.error)) probes_.push_back(&probe);
  std::ranges::stable_partition(
      probes_, [&](const Probe* probe) { return scene.before_activation(*probe).has_value(); });
  anchors_.reserve(probes_.size());
}

Anchors AnchorCache::first(Index most) {
  const Index affordable = std::max(anchor_work / (scene_.problem.k + 1), few_anchors);
  const auto count = static_cast<std::size_t>(std::min({most, affordable, std::ssize(probes_)}));
  while (anchors_.size() < count) anchors_.push_back(anchor_of(scene_, *probes_[anchors_.size()]));
  return Anchors(anchors_).first(count);
}

}  // namespace clgemm::diagnosis
