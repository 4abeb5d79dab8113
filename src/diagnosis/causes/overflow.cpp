// Sums that were kept in f16, and left its range.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/side.hpp"

namespace clgemm::diagnosis::causes {
namespace {

constexpr double largest_f16 = 65504;

/// How an element's sum relates to the end of f16.
struct Climb {
  double end;        ///< That end, in units of the product.
  double reach = 0;  ///< The largest term or partial sum, from first to last.
  double size = 0;
};

/// A kernel sums scaled terms, or scales the sum of the codes.
Climb climb_of(const Scene& scene, const Position& at, bool scales_last) {
  const Index entry = scene.entry_of_inputs(at);
  const double scale =
      scene.problem.a.scale_at(entry, at.row, 0) * scene.problem.b.scale_at(entry, 0, at.col);
  Climb climb{largest_f16 * (scales_last ? std::abs(scale) : 1)};
  double sum = 0;
  for_each_piece(scene.feed_of_a(at), scene.feed_of_b(at), scene.all_terms(),
                 [&](Piece a, Piece b) {
                   for (std::size_t p = 0; p < a.size(); ++p) {
                     const double term = a[p].real() * b[p].real();
                     sum += term, climb.size += std::abs(term);
                     climb.reach = std::max({climb.reach, std::abs(term), std::abs(sum)});
                   }
                 });
  return climb;
}

/// Whether the element is infinite, or its product the last number before that.
bool is_at_end(const Scene& scene, const Probe& probe, const Climb& climb) {
  return std::isinf(probe.truth.got.real()) ||
         scene.compare(probe, as_sum(climb.end, climb.end)).right() ||
         scene.compare(probe, as_sum(-climb.end, climb.end)).right();
}

}  // namespace

// The order of the sums is not known. So an element may overflow if it comes near in ours, and may
// have the errors of sums in f16 if it does not.
void suspect_overflow_of_f16(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  const reference::Problem& problem = scene.problem;
  if (sum_type(problem.type) != Type::f32 || problem.k == 0) return;
  for (const bool scales_last : {false, true}) {
    if (scales_last && !problem.a.scales && !problem.b.scales) return;
    const auto has_overflowed = [=, &scene](const Probe& probe) {
      const Climb climb = climb_of(scene, probe.at, scales_last);
      return is_finite(probe.truth.expected) && climb.reach >= climb.end &&
             is_at_end(scene, probe, climb);
    };
    if (std::ranges::none_of(inquiry.wrong, has_overflowed)) continue;
    const Test test = [=, &scene](const Probe& probe) {
      const Climb climb = climb_of(scene, probe.at, scales_last);
      if (!is_finite(probe.truth.got) || is_at_end(scene, probe, climb))
        return probe.truth.right()
                   ? probe.truth
                   : exactly(std::min(2 * climb.reach, climb.size) >= 0.99 * climb.end);
      if (std::abs(probe.product.value()) > 1.05 * climb.end && !probe.truth.right())
        return exactly(false);
      Exact exact = scene.finish(probe.product, probe.at);
      exact.piled = std::abs(scene.factors.alpha) * 0x1p-9 *
                    std::sqrt(static_cast<double>(scene.problem.k)) * climb.reach;
      return scene.compare(probe.truth.got, exact);
    };
    Hypothesis hypothesis{
        CauseId::saturation,
        formatted("C is infinite, NaN or stuck where the sums{} pass 65504, the end of f16.",
                  scales_last ? ", before their scales," : ""),
        "Keep the sums in f32, also those that are stored on the way.", test, -2};
    hypothesis.may_be_partial = false;
    inquiry.consider(hypothesis);
  }
}

}  // namespace clgemm::diagnosis::causes
