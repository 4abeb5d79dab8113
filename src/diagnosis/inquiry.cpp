#include "diagnosis/inquiry.hpp"

#include "core/arithmetic.hpp"

namespace clgemm::diagnosis {
namespace {

/// The bits by which a fit must beat its cost: if it predicts every probe, and if not.
constexpr double margin_of_whole = 2, margin_of_part = 12;
constexpr double infinity = std::numeric_limits<double>::infinity();
/// Fewer elements than this tell nothing about a part of the result.
constexpr Index least_part = 4;

/// The errors of the probes that a hypothesis matches, with it and without, beyond C's own
/// rounding.
struct Squares {
  double before = 0, after = 0, count = 0;

  void add(const Comparison& truth, const Comparison& predicted, double noise) {
    const double bound = std::max(truth.bound, predicted.bound);
    if (!std::isfinite(truth.error) || bound == 0 || predicted.error == truth.error) return;
    const auto square = [&](double error) {
      return std::pow(std::max(error - noise, 0.0) / bound, 2);
    };
    before += square(truth.error);
    after += square(predicted.error);
    ++count;
  }
  /// Within a wide bound, a hypothesis can match without being much nearer than the truth.
  bool fell() const { return 16 * after <= before; }
  double residual() const { return count == 0 ? 0 : std::sqrt(after / count); }
};

/// The step between the values that a product of whole numbers can have, or else 0.
double grain_of(const Scene& scene, const std::vector<Probe>& wrong) {
  bool whole = true, whole_steps = true;
  for (const Probe& probe : wrong) {
    if (!std::isfinite(probe.truth.error)) continue;
    whole = whole && is_whole(probe.truth.got) && is_whole(probe.truth.expected);
    // Alpha, the addends and the activation may disguise whole numbers.
    const Scalar right = scene.finish(probe.product, probe.at).value;
    const Scalar got = scene.before_activation(probe).value_or(right);
    const double steps = ((got - right) / scene.factors.alpha).real();
    whole_steps = whole_steps && is_whole(probe.product.value()) &&
                  std::abs(steps - std::rint(steps)) <= 0.01 * std::min(std::abs(steps), 5.0);
  }
  return whole ? 1 : whole_steps ? std::abs(scene.factors.alpha) : 0;
}

auto rank(const Fit& fit) { return std::tuple(fit.solves(), -fit.missed, !fit.local, fit.matched); }

bool beats(const Fit& later, const Fit& earlier) {
  return rank(later) == rank(earlier) ? later.residual < 0.7 * earlier.residual
                                      : rank(later) > rank(earlier);
}

bool may_rival(const Hypothesis& later, const Fit& earlier) {
  return earlier.rival.empty() && !later.culprits.empty() && !earlier.hypothesis.culprits.empty() &&
         later.culprits != earlier.hypothesis.culprits;
}

}  // namespace

double bits_to_choose(Index all, Index some) {
  double bits = 0;
  for (Index i = 0; i < std::min(some, all - some); ++i)
    bits += std::log2(static_cast<double>(all - i) / static_cast<double>(i + 1));
  return bits;
}

Inquiry::Inquiry(const Scene& product, const ErrorMap& errors, std::vector<Probe> wrong_probes,
                 std::vector<Probe> right_probes, Effort effort)
    : scene(product),
      map(errors),
      wrong(std::move(wrong_probes)),
      right(std::move(right_probes)),
      effort_(effort),
      grain_(grain_of(scene, wrong)) {}

double Inquiry::noise_of(const Probe& probe) const {
  const reference::Tolerance& tolerance = scene.problem.tolerance;
  const double size = std::max(std::abs(probe.truth.got), std::abs(probe.truth.expected));
  return tolerance.output_unit * size + tolerance.output_underflow;
}

double Inquiry::bits_gained(const Probe& probe, const Comparison& predicted) const {
  const Comparison& truth = probe.truth;
  // Any fault can give NaN.
  if (!is_finite(truth.got)) return truth.right() || std::isnan(std::abs(truth.got)) ? 0 : 1;
  if (!is_finite(truth.expected)) return 4;
  // A plain yes is worth no more than the digits that the numbers are known to.
  const double doubt = predicted.bound == 0 ? scene.problem.tolerance.underflow : 0;
  const double noise = std::max({grain_, doubt, noise_of(probe)});
  const double bits = std::log2(std::max(truth.error, noise) / std::max(predicted.error, noise));
  return truth.right() ? bits : std::max(bits, 1.0);
}

void Inquiry::consider(Hypothesis hypothesis) {
  if (settled(hypothesis.id) && !may_rival(hypothesis, fits_.at(hypothesis.id))) return;
  const Index patience = thrifty() ? ceil_div(hypothesis.patience, 4) : hypothesis.patience;
  Fit fit;
  Index filled_gaps = 0;
  double bits = 0;
  Squares squares;
  const auto test = [&](const Probe& probe) {
    ++tries_;
    return hypothesis.test(probe);
  };
  const auto credit = [&](const Probe& probe, const Comparison& predicted) {
    squares.add(probe.truth, predicted, noise_of(probe));
    // An activation turns half of all wrong values into 0, or nearly.
    const double activated = scene.before_gate(probe).real() * std::abs(scene.gate_at(probe.at));
    const bool hidden = scene.activation() != Activation::none && activated <= 0 &&
                        -activated <= 4 * predicted.bound;
    const double most = !hidden ? infinity : hypothesis.id == CauseId::unwritten ? 1 : 0;
    bits += std::min(bits_gained(probe, predicted), most);
  };
  for (const Probe& probe : wrong) {
    const std::optional<Comparison> predicted = test(probe);
    const bool matches = predicted && predicted->right();
    ++(matches ? fit.matched : predicted ? fit.missed : fit.unpredicted);
    fit.explains.push_back(matches || !predicted);
    // A hypothesis may have a wider bound, but that alone earns nothing.
    if (matches && predicted->error < probe.truth.error) credit(probe, *predicted);
    if (!predicted && hypothesis.culprits == "C" && !scene.is_blank(probe.at)) ++filled_gaps;
    if (fit.missed + fit.unpredicted / 4 >= patience + 4 * fit.matched) return;
  }
  if (fit.matched == 0 || fit.unpredicted > 6 * fit.matched) return;
  // What a misplaced C leaves out is usually blank. A misread A or B fills it.
  if (filled_gaps > 2 * fit.matched) return;

  Index contradicted = 0;
  const auto where_wrong = std::pair(bits, squares);
  for (const Probe& probe : right) {
    const std::optional<Comparison> predicted = test(probe);
    if (predicted && predicted->right()) credit(probe, *predicted);
    if (predicted && !predicted->right()) ++contradicted;
    fit.local = 50 * contradicted > std::ssize(right);
    if (fit.local) break;
  }

  if (!fit.solves()) {
    if (!hypothesis.may_be_partial) return;
    std::tie(bits, squares) = where_wrong;
    // Only a hypothesis that holds throughout may claim what it does not predict.
    if (fit.unpredicted > fit.matched / 8 && fit.local) return;
    if (fit.matched < least_part && hypothesis.cost > -margin_of_part) return;
  }
  if (fit.missed > 0) {
    bits -= bits_to_choose(fit.matched + fit.missed, fit.missed);
    if (!fit.complete()) bits -= static_cast<double>(fit.matched);
  }
  bits -= bits_to_choose(fit.matched + fit.unpredicted, fit.unpredicted);
  if (bits < hypothesis.cost + (fit.solves_all() ? margin_of_whole : margin_of_part)) return;
  if (!squares.fell()) return;

  const CauseId id = hypothesis.id;
  fit.residual = squares.residual();
  fit.hypothesis = std::move(hypothesis);
  const auto held = fits_.find(id);
  if (held == fits_.end() || (!settled(id) && beats(fit, held->second)))
    fits_[id] = std::move(fit);
  else if (fit.solves() && may_rival(fit.hypothesis, held->second) && !beats(held->second, fit))
    held->second.rival = fit.hypothesis.evidence;
}

bool Inquiry::is_promising(const Test& test) const {
  int missed = 0;
  for (std::size_t i = 0;
       i < std::min<std::size_t>(wrong.size(), 8) && missed < (thrifty() ? 1 : 2); ++i) {
    const std::optional<Comparison> predicted = test(wrong[i]);
    if (predicted && predicted->right()) return true;
    missed += predicted ? 1 : 0;
  }
  return false;
}

bool Inquiry::settled(CauseId id) const {
  const auto found = fits_.find(id);
  return found != fits_.end() && found->second.solves_all() && found->second.missed == 0 &&
         found->second.residual < negligible_residual;
}

bool Inquiry::solved() const {
  return std::ranges::any_of(fits_, [](const auto& pair) { return pair.second.solves_all(); });
}

Index Inquiry::affordable_sums() const {
  if (thrifty()) return 16;
  // Setting a sum up takes as long as some 256 terms.
  const Index terms = scene.problem.k + 256;
  return std::clamp(map.size() / 64, (1 << 22) / terms, (1 << 25) / terms);
}

}  // namespace clgemm::diagnosis
