// What can be said of errors that have no known cause.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

namespace clgemm::diagnosis::causes {
namespace {

std::string where(const ErrorMap& map) {
  Profile entries(map.batch(), Mark::right), rows(map.rows(), Mark::right),
      cols(map.cols(), Mark::right);
  map.for_each([&](const Position& at, Mark mark) {
    if (mark == Mark::wrong) entries[at.entry] = rows[at.row] = cols[at.col] = mark;
  });
  std::vector<std::string> places;
  for (const auto& [profile, noun] : {std::pair(&entries, entry_noun), std::pair(&rows, row_noun),
                                      std::pair(&cols, column_noun)}) {
    if (std::ranges::count(*profile, Mark::right) > 0) places.push_back(list_lines(*profile, noun));
  }
  return places.empty() ? "" : formatted(" The errors found lie in {}.", joined(places, "; "));
}

/// The excess that all wrong elements share, if they do.
std::optional<Scalar> common_excess(const std::vector<Probe>& wrong) {
  const auto excess = [](const Probe& probe) { return probe.truth.got - probe.truth.expected; };
  const Probe& first = wrong.front();
  const auto shares_it = [&](const Probe& probe) {
    const double doubt = probe.truth.bound + first.truth.bound;
    return std::abs(excess(probe) - excess(first)) <= std::min(doubt, first.truth.error / 16);
  };
  if (wrong.size() < 4 || !std::ranges::all_of(wrong, shares_it)) return std::nullopt;
  return excess(first);
}

/// As unknown_initial_c() makes it. An integer type has a stand-in for NaN.
bool is_unknown(const HostView& initial) {
  const Scalar first = value_at(initial, {});
  return initial.layout.row_stride == 0 && initial.layout.col_stride == 0 &&
         (!is_finite(first) || first == round_to(initial.type, std::nan("")));
}

}  // namespace

Cause describe_unexplained(const Scene& scene, const ErrorMap& map,
                           const std::vector<Probe>& wrong) {
  Cause cause{CauseId::unexplained, 0, "None of the known causes fits these numbers." + where(map),
              "Check that the inputs are the ones that the kernel got. Run it twice: errors that "
              "move point to a race, or to memory that is read before it is written. An identity "
              "matrix for A or B shows which elements the kernel really reads."};
  if (const std::optional<Scalar> excess = common_excess(wrong)) {
    cause.evidence += formatted(" Each wrong element is off by {}.", in_words(*excess, 4));
    cause.advice = "Check what the accumulator starts from.";
  }
  if (is_unknown(scene.initial)) {
    cause.advice =
        "If the kernel adds to C, or leaves some of it as it was, that shows only beside C as it "
        "was before the call: give that with --initial-c (initial_c in a program), and check "
        "again. " +
        cause.advice;
  }
  return cause;
}

}  // namespace clgemm::diagnosis::causes
