#include "diagnosis/explain.hpp"

#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

#include <random>

namespace clgemm::diagnosis {
namespace {

using namespace causes;

using reference::Bound;

/// The terms that the probes of one kind may hold together.
constexpr Index probe_work = Index{1} << 19;
/// Beyond this, the sums of a thorough inquiry would take far longer than a small product does.
constexpr Index long_k = Index{1} << 16;
constexpr int most_faults = 3;

/// A cause, and what it is called where it fits beside another by a coincidence of the data.
struct Rival {
  CauseId id;
  std::string_view name = {};
};

/// Of causes that fit alike, the earlier is told first.
constexpr std::array<Rival, 15> precedence{{{CauseId::nibble_order},
                                            {CauseId::zero_point},
                                            {CauseId::scales},
                                            {CauseId::saturation},
                                            {CauseId::wrong_group},
                                            {CauseId::swapped_operands},
                                            {CauseId::transposed},
                                            {CauseId::layout},
                                            {CauseId::unwritten, "an unwritten part"},
                                            {CauseId::short_sum, "a short sum"},
                                            {CauseId::epilogue, "a faulty epilogue"},
                                            {CauseId::scaled, "a wrong factor"},
                                            {CauseId::shifted, "a shift"},
                                            {CauseId::repeated_terms, "a repeated term"},
                                            {CauseId::low_precision, "low precision"}}};

auto place_of(CauseId id) { return std::ranges::find(precedence, id, &Rival::id); }

/// A fair sample of the elements with this mark, in random order.
std::vector<Position> draw(const ErrorMap& map, Mark wanted, Index count) {
  std::mt19937_64 random;
  std::vector<Position> drawn;
  std::uint64_t seen = 0;
  map.for_each([&](const Position& at, Mark mark) {
    if (mark != wanted) return;
    const std::uint64_t place = random() % ++seen;
    if (std::ssize(drawn) < count) {
      drawn.push_back(at);
      std::swap(drawn[place], drawn.back());
    } else if (place < drawn.size()) {
      drawn[place] = at;
    }
  });
  return drawn;
}

std::vector<Probe> probes_of(const Scene& scene, const ErrorMap& map, Mark mark) {
  const Index count = std::clamp<Index>(probe_work / (scene.problem.k + 1), 16, 256);
  std::vector<Position> positions = draw(map, mark, count);
  // These are right whatever the sums are, or have not been judged.
  if (mark == Mark::right)
    std::erase_if(positions, [&](const Position& at) { return scene.is_kept(at); });
  std::vector<Probe> probes(positions.size());
  std::ranges::transform(positions, probes.begin(),
                         [&](const Position& at) { return scene.probe(at); });
  return probes;
}

struct Finding {
  Cause cause;
  bool local = false;
};

struct Explanation {
  std::vector<Finding> findings;
  std::vector<Probe> unexplained;
  bool solved = false;  ///< Every error has a cause that also tells why the rest is right.
};

Finding finding_of(const Fit& fit, Index probes) {
  const Index explained = fit.matched + fit.unpredicted;
  const double share = static_cast<double>(explained) / static_cast<double>(probes);
  Cause cause{fit.hypothesis.id, share, fit.hypothesis.evidence, fit.hypothesis.advice};
  if (!fit.rival.empty()) cause.evidence += " Equally, " + fit.rival;
  if (fit.unpredicted > fit.matched)
    cause.evidence +=
        formatted(" That is a guess: only {} of {} errors can test it.", fit.matched, probes);
  if (fit.local) cause.evidence += " This holds only in places.";
  return {cause, fit.local};
}

/// All that fit the remaining errors about as closely as any, or else the one that fits most of
/// them.
std::vector<const Fit*> best_of(const Inquiry& inquiry) {
  std::vector<const Fit*> best;
  const auto merit = [](const Fit& fit) {
    const bool thorough = fit.complete() && 4 * fit.unpredicted <= fit.matched;
    return std::tuple(fit.solves(), fit.complete(), thorough, fit.complete() ? 0 : fit.matched);
  };
  for (const auto& [id, fit] : inquiry.fits()) {
    if (!best.empty() && merit(fit) > merit(*best[0])) best.clear();
    if (best.empty() || (fit.complete() && merit(fit) == merit(*best[0]))) best.push_back(&fit);
  }
  if (best.empty()) return best;
  const double closest = (*std::ranges::min_element(best, {}, &Fit::residual))->residual;
  std::erase_if(best,
                [&](const Fit* fit) { return fit->residual > 3 * closest + negligible_residual; });
  std::ranges::sort(best, {}, [](const Fit* fit) { return place_of(fit->hypothesis.id); });
  return best;
}

void try_each_cause(Inquiry& inquiry) {
  for (const auto suspect : {suspect_nibble_order, suspect_zero_point, suspect_scales,
                             suspect_groups, suspect_overflow_of_f16, suspect_unwritten,
                             suspect_short_sum, suspect_scaling, suspect_epilogue})
    suspect(inquiry);
  // Other causes that fit as well are worth knowing.
  for (const auto suspect :
       {suspect_swapped_operands, suspect_transposition, suspect_layout, suspect_batch_index,
        suspect_conversions, suspect_integer_sums, suspect_repeated_terms, suspect_shift})
    if (!inquiry.thrifty() || !inquiry.solved()) suspect(inquiry);
  // These have so many numbers to choose that they can imitate the others.
  for (const auto suspect : {suspect_uneven_parts, suspect_block_factors, suspect_weighted_terms,
                             suspect_sums_in_any_order})
    if (!inquiry.solved()) suspect(inquiry);
}

/// Explains the errors one fault at a time.
Explanation explain_errors(const Scene& scene, const ErrorMap& map, Effort effort) {
  const std::vector<Probe> right = probes_of(scene, map, Mark::right);
  Explanation explanation{.unexplained = probes_of(scene, map, Mark::wrong)};
  const Index probes = std::ssize(explanation.unexplained);
  for (int fault = 0; fault < most_faults; ++fault) {
    Inquiry inquiry(scene, map, explanation.unexplained, right, effort);
    try_each_cause(inquiry);
    const std::vector<const Fit*> best = best_of(inquiry);
    const auto id_of = [](const Finding& finding) { return finding.cause.id; };
    // A cause that is needed twice, with other numbers, is being stretched.
    if (best.empty() || std::ranges::count(explanation.findings, best[0]->hypothesis.id, id_of) > 0)
      break;

    for (const Fit* fit : best) explanation.findings.push_back(finding_of(*fit, probes));
    explanation.unexplained.clear();
    if (best[0]->complete()) {
      explanation.solved = std::ranges::none_of(explanation.findings, &Finding::local);
      break;
    }
    for (std::size_t i = 0; i < inquiry.wrong.size(); ++i)
      if (!best[0]->explains[i]) explanation.unexplained.push_back(inquiry.wrong[i]);
  }
  // Many an unknown fault agrees with a known one on some elements. Blanks speak for themselves.
  if (!explanation.unexplained.empty()) {
    std::erase_if(explanation.findings, [](const Finding& finding) {
      return finding.cause.share < 0.75 && finding.cause.id != CauseId::unwritten;
    });
  }
  return explanation;
}

/// Whether its bound is plainly wider than the probes', and still narrow beside their values.
bool is_worth_trying(const Scene& scene, const std::vector<Probe>& probes) {
  double before = 0, after = 0, values = 0;
  for (const Probe& probe : probes) {
    if (!is_finite(probe.truth.expected)) continue;
    before += probe.truth.bound;
    after += scene.compare(probe, probe.product).bound;
    values += std::abs(probe.truth.expected);
  }
  return after > 2 * before && after < values / 4;
}

/// Whole tiles and periods that a solved case shows are those of its data, or of its cause.
std::optional<Cause> find_pattern(const Explanation& explanation, const ErrorMap& map) {
  if (explanation.solved && explanation.findings[0].cause.id != CauseId::unwritten)
    return std::nullopt;
  const std::optional<Cause> period = find_period(map);
  return period || explanation.solved ? period : find_tile_edges(map);
}

/// Swapped, transposed and misread matrices are often the same thing, and so are a bias that is
/// added twice and one that is doubled, or a missing scale and a factor. Any other tie comes of
/// data that is too regular to tell the causes apart.
void mention_ties(std::vector<Cause>& causes) {
  const CauseId first = causes[0].id;
  if (first == CauseId::pattern) return;
  std::vector<std::string> names;
  for (const Cause& cause : causes) {
    const auto rival = place_of(cause.id);
    const bool is_a_factor = first == CauseId::epilogue || first == CauseId::scales;
    if (cause.id == first || (is_a_factor && cause.id == CauseId::scaled)) continue;
    if (rival != precedence.end() && !rival->name.empty() && cause.share > 0.9)
      names.emplace_back(rival->name);
  }
  if (names.empty()) return;
  causes[0].advice += formatted(" {} fit{} too, so try random data.",
                                capitalised(enumerated(names)), names.size() == 1 ? "s" : "");
}

}  // namespace

std::vector<Cause> explain(const reference::Gemm& gemm, const HostView& result,
                           const ErrorMap& map) {
  // The narrow bound tells causes apart; the wide one is for data whose rounding errors pile up.
  const Scene narrow(gemm.within(Bound::usual), result), wide(gemm, result);
  Explanation explanation =
      explain_errors(narrow, map, narrow.problem.k > long_k ? Effort::thrifty : Effort::thorough);
  if (!explanation.unexplained.empty() && is_worth_trying(wide, explanation.unexplained)) {
    Explanation wider = explain_errors(wide, map, Effort::thrifty);
    if (wider.solved) explanation = std::move(wider);
  }

  std::vector<Finding>& findings = explanation.findings;
  if (const std::optional<Cause> pattern = find_pattern(explanation, map)) {
    // A pattern tells where the errors are, and a local fit what they are. The former leads
    // further.
    const auto place = explanation.solved
                           ? findings.end()
                           : std::ranges::find_if(findings, [](const Finding& finding) {
                               return finding.local || finding.cause.share < 0.9;
                             });
    findings.insert(place, {*pattern});
  }
  if (findings.empty()) return {describe_unexplained(narrow, map, explanation.unexplained)};

  std::vector<Cause> causes(findings.size());
  std::ranges::transform(findings, causes.begin(), &Finding::cause);
  mention_ties(causes);
  return causes;
}

}  // namespace clgemm::diagnosis
