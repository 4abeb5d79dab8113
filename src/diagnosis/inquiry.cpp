#include "diagnosis/inquiry.hpp"

namespace clgemm::diagnosis {
namespace {

/// The bits by which a fit must beat its cost: if it predicts every probe, and if not.
constexpr double margin_of_whole = 2, margin_of_part = 12;
/// Fewer elements than this tell nothing about a part of the result.
constexpr Index least_part = 4;

bool is_whole(Scalar z) {
  return !is_finite(z) || (z.real() == std::rint(z.real()) && z.imag() == std::rint(z.imag()));
}

auto rank_of(const Fit& fit) {
  return std::tuple(fit.solves(), -fit.missed, !fit.local, fit.matched);
}

}  // namespace

double bits_to_choose(Index all, Index some) {
  double bits = 0;
  for (Index i = 0; i < std::min(some, all - some); ++i)
    bits += std::log2(static_cast<double>(all - i) / static_cast<double>(i + 1));
  return bits;
}

Inquiry::Inquiry(const Scene& product, const ErrorMap& errors, std::vector<Probe> wrong_probes,
                 std::vector<Probe> right_probes)
    : scene(product), map(errors), wrong(std::move(wrong_probes)), right(std::move(right_probes)) {
  const auto holds_whole_numbers = [](const Probe& probe) {
    return is_whole(probe.truth.got) && is_whole(probe.truth.expected);
  };
  grain_ = std::ranges::all_of(wrong, holds_whole_numbers) ? 1 : 0;
}

double Inquiry::bits_gained(const Probe& probe, const Comparison& predicted) const {
  const Comparison& truth = probe.truth;
  // Any fault can give NaN.
  if (!is_finite(truth.got)) return truth.right() || std::isnan(std::abs(truth.got)) ? 0 : 1;
  if (!is_finite(truth.expected)) return 4;
  const reference::Tolerance& tolerance = scene.problem.tolerance;
  const double noise =
      std::max({grain_, tolerance.underflow + tolerance.output_underflow,
                tolerance.output_unit * std::max(std::abs(truth.got), std::abs(truth.expected))});
  const double bits = std::log2(std::max(truth.error, noise) / std::max(predicted.error, noise));
  return truth.right() ? bits : std::max(bits, 1.0);
}

void Inquiry::consider(Hypothesis hypothesis) {
  if (settled(hypothesis.id)) return;
  Fit fit;
  double bits = 0;
  for (const Probe& probe : wrong) {
    const std::optional<Comparison> predicted = hypothesis.test(probe);
    const bool matches = predicted && predicted->right();
    ++(matches ? fit.matched : predicted ? fit.missed : fit.unpredicted);
    fit.explains.push_back(matches || !predicted);
    if (matches) bits += bits_gained(probe, *predicted);
    if (fit.missed + fit.unpredicted / 4 >= hypothesis.patience + 4 * fit.matched) return;
  }
  if (fit.matched == 0 || fit.unpredicted > 6 * fit.matched) return;

  Index contradicted = 0;
  double bits_where_right = 0;
  for (const Probe& probe : right) {
    const std::optional<Comparison> predicted = hypothesis.test(probe);
    if (predicted && predicted->right()) bits_where_right += bits_gained(probe, *predicted);
    if (predicted && !predicted->right()) ++contradicted;
    fit.local = 50 * contradicted > std::ssize(right);
    if (fit.local) break;
  }

  if (fit.solves()) {
    bits += bits_where_right;
  } else {
    // Only a hypothesis that holds throughout may claim what it does not predict.
    if (fit.unpredicted > fit.matched / 8 && fit.local) return;
    if (fit.matched < least_part && hypothesis.cost > -margin_of_part) return;
  }
  if (fit.missed > 0) {
    bits -= bits_to_choose(fit.matched + fit.missed, fit.missed);
    if (!fit.complete()) bits -= static_cast<double>(fit.matched);
  }
  const bool whole = fit.solves() && fit.unpredicted == 0;
  if (bits < hypothesis.cost + (whole ? margin_of_whole : margin_of_part)) return;

  const CauseId id = hypothesis.id;
  fit.hypothesis = std::move(hypothesis);
  if (!fits_.contains(id) || rank_of(fit) > rank_of(fits_.at(id))) fits_[id] = std::move(fit);
}

bool Inquiry::settled(CauseId id) const {
  const auto found = fits_.find(id);
  return found != fits_.end() && found->second.solves() && found->second.missed == 0;
}

bool Inquiry::solved() const {
  return std::ranges::any_of(fits_, [](const auto& pair) { return pair.second.solves(); });
}

}  // namespace clgemm::diagnosis
