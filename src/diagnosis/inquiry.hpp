// Tries hypotheses on elements of a wrong result, and keeps the best one of each cause.
//
// Among thousands of hypotheses, some fit a few elements by chance. So each pays for the choice
// that singles it out, in bits, and earns a bit wherever it halves an element's error.
#pragma once

#include "diagnosis/anchors.hpp"
#include "diagnosis/examine.hpp"
#include "diagnosis/scene.hpp"

#include <functional>
#include <map>

namespace clgemm::diagnosis {

/// Compares a probe with what a hypothesis predicts. Nothing, if it predicts nothing there: the
/// kernel would have read memory that is not known, say.
using Test = std::function<std::optional<Comparison>(const Probe&)>;

/// For a test that knows only yes and no.
inline Comparison exactly(bool matches) { return {.error = matches ? 0.0 : 1.0}; }

struct Hypothesis {
  CauseId id;
  std::string evidence, advice;
  Test test;
  double cost = 0;  ///< In bits. Negative if the result itself has given evidence for it.
  /// It is given up after so many misses without a match. A cause that may act on a part of the
  /// result needs more than one that acts on all of it.
  Index patience = 2;
  bool may_be_partial = true;
  /// The matrices that it blames. If a hypothesis that blames others fits as well, both are told.
  std::string culprits = {};
};

inline constexpr Index long_patience = 8;

/// The cost of the hypothesis in this place, from 0, of a list that has the likeliest first.
inline double cost_of_rank(Index rank) { return std::log2(static_cast<double>(rank + 1)); }

/// What rounding usually leaves, as a share of the bound.
inline constexpr double negligible_residual = 0.2;

struct Fit {
  Hypothesis hypothesis;
  std::vector<bool> explains;  ///< For each wrong probe.
  Index matched = 0, missed = 0, unpredicted = 0;
  bool local = false;   ///< It does not hold where the result is right.
  double residual = 0;  ///< The typical error that it leaves, as a share of the bound.
  std::string rival;    ///< The evidence of a hypothesis with other culprits that fits as well.

  /// A stray element, or a tie that was rounded the other way, does not spoil a fit.
  bool complete() const { return 50 * missed <= matched; }
  bool solves() const { return complete() && !local; }
  /// What a hypothesis does not predict, another may.
  bool solves_all() const { return solves() && unpredicted == 0; }
};

/// A thrifty inquiry tries only the likelier hypotheses, and stops at one that solves the case.
enum class Effort { thrifty, thorough };

class Inquiry {
 public:
  Inquiry(const Scene& product, const ErrorMap& errors, std::vector<Probe> wrong_probes,
          std::vector<Probe> right_probes, Effort effort);
  Inquiry(const Inquiry&) = delete;

  /// Keeps it if chance cannot account for its fit, and none of its cause fits better.
  void consider(Hypothesis hypothesis);

  /// Whether a test matches soon enough that it is worth describing its hypothesis.
  bool is_promising(const Test& test) const;

  /// Whether a hypothesis of this cause is known that no other can beat.
  bool settled(CauseId id) const;
  /// Whether some hypothesis predicts every probe.
  bool solved() const;
  const std::map<CauseId, Fit>& fits() const { return fits_; }

  /// How many sums over k a search may spend. With it, time follows the product's.
  Index affordable_sums() const;
  /// How many probes hypotheses have been tried on.
  Index tries() const { return tries_; }
  bool thrifty() const { return effort_ == Effort::thrifty; }

  const Scene& scene;
  const ErrorMap& map;
  const std::vector<Probe> wrong, right;  ///< Each in random order.
  AnchorCache anchors{scene, wrong};

 private:
  double noise_of(const Probe& probe) const;
  double bits_gained(const Probe& probe, const Comparison& predicted) const;

  Effort effort_;
  Index tries_ = 0;
  double grain_;  ///< Whole numbers agree by chance far more often than others.
  std::map<CauseId, Fit> fits_;
};

/// The bits that it takes to pick `some` things out of `all`.
double bits_to_choose(Index all, Index some);

}  // namespace clgemm::diagnosis
