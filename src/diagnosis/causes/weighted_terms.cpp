// Sums in which each run of terms counts for more or less than it should. The error is linear in
// the weights, so least squares finds them, given more elements than runs.
#include "core/arithmetic.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"
#include "diagnosis/terms.hpp"

#include <numeric>

namespace clgemm::diagnosis::causes {
namespace {

using Column = std::vector<double>;

double dot(const Column& x, const Column& y) {
  return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
}

/// The weight of each part of k, and how far rounding may have moved it.
struct Weights {
  Cuts cuts;
  std::vector<double> values, doubts;
};

/// The most parts that so many anchors can weigh, and still have some left to confirm it.
Index most_parts(Anchors anchors) {
  return std::min(std::ssize(anchors) * 4 / 5, std::ssize(anchors) - 4);
}

/// What the terms from `first` to `end` add to anchor i, for each unit of weight beyond 1.
using Effect = std::function<Scalar(std::size_t i, Index first, Index end)>;

/// By Gram-Schmidt. Nothing, if no weights fit, or if the data cannot tell some parts apart.
std::optional<Weights> weigh(Anchors anchors, const Cuts& cuts, const Effect& effect) {
  const std::size_t parts = cuts.size() - 1;
  if (parts < 2 || std::ssize(cuts) - 1 > most_parts(anchors)) return std::nullopt;
  // The last column is the excess.
  const std::size_t count = std::min(anchors.size(), 2 * parts + 32);
  std::vector<Column> columns(parts + 1, Column(count));
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < parts; ++j)
      columns[j][i] = effect(i, cuts[j], cuts[j + 1]).real() * anchors[i].weight;
    columns[parts][i] = anchors[i].excess->real() * anchors[i].weight;
  }

  std::vector<Column> shares(parts, Column(parts + 1));
  Column norms(parts);
  for (std::size_t j = 0; j < parts; ++j) {
    norms[j] = dot(columns[j], columns[j]);
    if (!(norms[j] > 1)) return std::nullopt;
    for (std::size_t later = j + 1; later <= parts; ++later) {
      const double share = shares[j][later] = dot(columns[j], columns[later]) / norms[j];
      for (std::size_t i = 0; i < count; ++i) columns[later][i] -= share * columns[j][i];
    }
  }
  const double variance = dot(columns[parts], columns[parts]) / static_cast<double>(count - parts);
  if (!(variance <= 1)) return std::nullopt;

  Weights weights{cuts, Column(parts), Column(parts)};
  for (std::size_t j = parts; j-- > 0;) {
    weights.values[j] = 1 + shares[j][parts];
    for (std::size_t later = j + 1; later < parts; ++later)
      weights.values[j] -= shares[j][later] * (weights.values[later] - 1);
    weights.doubts[j] = 1e-9 + 16 * std::sqrt(variance / norms[j]);
  }
  return weights;
}

/// Only the cuts at which the weight changes.
Cuts steps_of(const Weights& weights) {
  const auto& [cuts, values, doubts] = weights;
  Cuts steps{0};
  for (std::size_t j = 1; j < values.size(); ++j)
    if (std::abs(values[j] - values[j - 1]) > std::min(0.5, doubts[j] + doubts[j - 1]))
      steps.push_back(cuts[j]);
  steps.push_back(cuts.back());
  return steps;
}

/// Each weight is the number of times that its terms were used.
void suspect_counts(Inquiry& inquiry, const Weights& weights) {
  Stretches terms;
  for (std::size_t j = 0; j < weights.values.size(); ++j) {
    const double times = std::rint(weights.values[j]);
    if (times < 0 || times > 64 || std::abs(weights.values[j] - times) > weights.doubts[j]) return;
    terms.insert(terms.end(), static_cast<std::size_t>(times),
                 Stretch::of_terms(weights.cuts[j], weights.cuts[j + 1]));
  }
  Hypothesis hypothesis = hypothesis_of_terms(inquiry.scene, std::move(terms));
  hypothesis.cost =
      static_cast<double>(weights.values.size()) * cost_of_rank(4 * weights.cuts.back());
  hypothesis.may_be_partial = false;
  inquiry.consider(std::move(hypothesis));
}

void suspect_factors(Inquiry& inquiry, const Weights& weights) {
  const Scene& scene = inquiry.scene;
  const auto& [cuts, values, doubts] = weights;
  std::vector<std::string> factors;
  factors.reserve(values.size());
  for (std::size_t j = 0; j < values.size(); ++j) {
    factors.push_back(formatted("{} for {}", in_words(values[j], 4),
                                name_lines(cuts[j], cuts[j + 1], term_noun)));
  }
  const Test test = [weights, &scene](const Probe& probe) {
    Sum sum;
    for (std::size_t j = 0; j < weights.values.size(); ++j) {
      const Stretch part = Stretch::of_terms(weights.cuts[j], weights.cuts[j + 1]);
      sum.add_scaled(weights.values[j], scene.product(probe.at, {part}), scene.problem);
    }
    Comparison predicted = scene.compare(probe, sum);
    predicted.bound = 2 * predicted.bound + 0x1p-40 * std::abs(scene.factors.alpha) * sum.size;
    return predicted;
  };
  inquiry.consider(
      {CauseId::scaled,
       formatted("Each block of k has a factor of its own: {}.", enumerated(factors, 6)),
       "Check the scales of the blocks along k, and that no factor is applied to the running sum.",
       test, 16 * static_cast<double>(values.size()), 2, false});
}

void suspect_weights(Inquiry& inquiry, Anchors anchors) {
  const Index k = inquiry.scene.problem.k;
  // The shortest tiles that there are elements for: single terms, if k is short.
  std::vector<Cuts> splits{cuts_every(1, k)};
  if (k > most_parts(anchors)) {
    splits = even_splits(k, 8);
    for (Index tile : {1, 3, 5, 7}) {
      while (ceil_div(k, tile) > most_parts(anchors)) tile *= 2;
      splits.push_back(cuts_every(tile, k));
    }
  }
  const Effect effect = [&](std::size_t i, Index first, Index end) {
    return anchors[i].sums(first, end);
  };
  for (const Cuts& cuts : splits) {
    std::optional<Weights> weights = weigh(anchors, cuts, effect);
    if (weights) weights = weigh(anchors, steps_of(*weights), effect);
    if (!weights) continue;
    suspect_counts(inquiry, *weights);
    if (!inquiry.solved()) suspect_factors(inquiry, *weights);
    if (inquiry.solved()) return;
  }
}

/// Any tiles of one operand hold what lies `lag` terms before them. Those weigh 2, and the rest 1.
void suspect_stale_tiles(Inquiry& inquiry, Anchors anchors, bool of_a, Index lag) {
  const Scene& scene = inquiry.scene;
  const Index k = scene.problem.k;
  const auto stale = [=](Index first, Index end) {
    return Stretch{of_a ? first : first + lag, of_a ? first + lag : first, end - first};
  };
  // Here places count from the first term that can be stale.
  std::vector<PartialSums> lagging;
  const Effect effect = [&](std::size_t i, Index first, Index end) {
    if (i == lagging.size()) lagging.emplace_back(scene, anchors[i].probe->at, stale(0, k - lag));
    return lagging[i](first, end) - anchors[i].sums(first + lag, end + lag);
  };
  for (Index stages = 1; stages <= 4 && !inquiry.solved(); ++stages) {
    const Index tile = lag / stages;
    if (tile * stages != lag || tile % 4 != 0 || k > 64 * tile) continue;
    const std::optional<Weights> weights = weigh(anchors, cuts_every(tile, k - lag), effect);
    if (!weights) continue;
    Stretches terms{Stretch::of_terms(0, lag)};
    for (std::size_t j = 0; j < weights->values.size(); ++j) {
      const Index first = weights->cuts[j], end = weights->cuts[j + 1];
      terms.push_back(weights->values[j] > 1.5 ? stale(first, end)
                                               : Stretch::of_terms(first + lag, end + lag));
    }
    Hypothesis hypothesis = hypothesis_of_terms(scene, std::move(terms));
    hypothesis.cost = 8 + static_cast<double>(weights->values.size());
    hypothesis.may_be_partial = false;
    inquiry.consider(std::move(hypothesis));
  }
}

}  // namespace

void suspect_weighted_terms(Inquiry& inquiry) {
  const Index k = inquiry.scene.problem.k;
  if (k < 2) return;
  const Anchors all = inquiry.anchors.first(std::ssize(inquiry.wrong));
  const Anchors anchors(
      all.begin(), std::ranges::find_if(all, [](const Anchor& anchor) { return !anchor.excess; }));
  if (most_parts(anchors) < 2) return;
  suspect_weights(inquiry, anchors);
  for (const Index lag : usual_tiles)
    for (const bool of_a : {true, false})
      if (lag < k && !inquiry.thrifty()) suspect_stale_tiles(inquiry, anchors, of_a, lag);
}

}  // namespace clgemm::diagnosis::causes
