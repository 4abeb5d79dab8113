// Sums that leave some of their terms out.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"
#include "diagnosis/terms.hpp"
#include "diagnosis/windows.hpp"

namespace clgemm::diagnosis::causes {
namespace {

constexpr Uses only_these{1, 0}, all_but_these{0, 1};

Hypothesis hypothesis_of(const Scene& scene, const Window& window) {
  const auto [period, first, end, uses] = window;
  const bool kept = uses.inside == 1;
  const Index k = scene.problem.k;
  const std::string terms = name_lines(first, end, term_noun);
  // With an activation on each part, any sum whose other parts are negative looks short.
  Hypothesis hypothesis{.id = CauseId::short_sum,
                        .test = test_of(scene, window.terms(k)),
                        .patience = long_patience,
                        .may_be_partial = scene.activation() == Activation::none};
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
  return hypothesis;
}

}  // namespace

void suspect_short_sum(Inquiry& inquiry) {
  search_windows(inquiry, inquiry.anchors.first(), CauseId::short_sum, {only_these, all_but_these},
                 [&](const Window& window) { return hypothesis_of(inquiry.scene, window); });
}

}  // namespace clgemm::diagnosis::causes
