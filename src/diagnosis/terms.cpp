#include "diagnosis/terms.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "diagnosis/lines.hpp"

#include <numeric>
#include <set>

namespace clgemm::diagnosis {
namespace {

/// Among more terms than this, a period takes too long to find.
constexpr Index longest_profile = 1 << 14;

/// How often each place along k is read in one operand.
std::vector<int> uses_of(const Stretches& terms, Index Stretch::*start, Index k) {
  std::vector<int> uses(k + 1);
  for (const Stretch& stretch : terms) {
    ++uses[stretch.*start];
    --uses[stretch.*start + stretch.count];
  }
  uses.pop_back();
  std::partial_sum(uses.begin(), uses.end(), uses.begin());
  return uses;
}

std::string terms_used(const std::vector<int>& uses, int times) {
  Profile profile(uses.size());
  std::ranges::transform(uses, profile.begin(),
                         [=](int used) { return used == times ? Mark::wrong : Mark::right; });
  std::string listed = list_lines(profile, term_noun);
  if (!listed.ends_with("more") || std::ssize(uses) > longest_profile) return listed;
  const std::optional<Period> period = period_of(profile);
  return period ? list_lines(*period, term_noun) : listed;
}

/// "terms 32 to 47 were used twice, and terms 64 to 79 not at all".
std::string describe(const std::vector<int>& uses) {
  std::set<int> counts;
  for (const int used : uses)
    if (used > 1) counts.insert(used);
  std::vector<std::string> clauses;
  for (const int times : counts) {
    const std::string terms = terms_used(uses, times);
    const char* verb = terms.starts_with(term_noun.many) ? " were used" : " was used";
    clauses.push_back(formatted("{}{} {}", terms, clauses.empty() ? verb : "",
                                times == 2 ? "twice" : formatted("{} times", times)));
    if (clauses.size() == 4) break;
  }
  const bool lacks_some = std::ranges::find(uses, 0) != uses.end();
  return enumerated(clauses, 3) +
         (lacks_some ? formatted(", and {} not at all", terms_used(uses, 0)) : "");
}

}  // namespace

Cuts cuts_every(Index length, Index k) {
  Cuts cuts;
  for (Index first = 0; first < k; first += length) cuts.push_back(first);
  cuts.push_back(k);
  return cuts;
}

std::vector<Cuts> even_splits(Index k, Index most) {
  std::vector<Cuts> splits;
  const auto add = [&](Cuts cuts) {
    if (cuts.size() > 2 && std::ranges::find(splits, cuts) == splits.end())
      splits.push_back(std::move(cuts));
  };
  for (Index parts = 2; parts <= std::min(k, most); ++parts) {
    // What does not divide goes to the last part, to the first ones, or here and there.
    Cuts to_last(parts + 1, k), to_first = to_last, spread = to_last;
    for (Index i = 0; i < parts; ++i) {
      to_last[i] = i * (k / parts);
      to_first[i] = to_last[i] + std::min(i, k % parts);
      spread[i] = i * k / parts;
    }
    for (const Cuts& cuts : {to_last, to_first, spread}) add(cuts);
    for (const Index tile : {1, 8, 16, 32, 64})
      add(cuts_every(round_up(ceil_div(k, parts), tile), k));
  }
  return splits;
}

Test test_of(const Scene& scene, Stretches terms) {
  return [&scene, terms = std::move(terms)](const Probe& probe) {
    return scene.compare(probe, scene.product(probe.at, terms));
  };
}

Hypothesis hypothesis_of_terms(const Scene& scene, Stretches terms) {
  const Index k = scene.problem.k;
  const std::vector<int> of_a = uses_of(terms, &Stretch::of_a, k),
                         of_b = uses_of(terms, &Stretch::of_b, k);
  const auto repeats = [](const std::vector<int>& uses) { return std::ranges::max(uses) > 1; };
  Hypothesis hypothesis{.id = CauseId::repeated_terms,
                        .test = test_of(scene, std::move(terms)),
                        .patience = long_patience};
  if (!repeats(of_a) && !repeats(of_b)) {
    hypothesis.id = CauseId::short_sum;
    hypothesis.evidence = formatted("C equals the sum without {}, of {}.", terms_used(of_a, 0), k);
    hypothesis.advice = "Check that every tile of k, or every part of a split k, is added in.";
    return hypothesis;
  }
  const std::vector<int>& uses = repeats(of_a) ? of_a : of_b;
  hypothesis.evidence =
      of_a == of_b ? capitalised(describe(uses)) + "."
                   : formatted("In {} alone, {}.", repeats(of_a) ? 'A' : 'B', describe(uses));
  hypothesis.advice =
      std::ranges::find(uses, 0) != uses.end()
          ? "A stage was read before it was filled again, or a load's address did not move on. "
            "Check the barrier or the wait between each load and its use, the index of the stage, "
            "and the steps before and after the main loop."
          : "Check that the parts of a split k do not overlap, that the bound of the loop over k "
            "is exclusive, and that a last tile which is not full is padded with zeros.";
  return hypothesis;
}

}  // namespace clgemm::diagnosis
