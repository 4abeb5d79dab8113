// Rows of a grouped product that met another group's weights, scales or bias.
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

namespace clgemm::diagnosis::causes {
namespace {

using reference::no_group;

/// What a kernel takes for one row of C: the entries of B, its scales and the bias, and A's row.
struct Taken {
  Index weights, scales, bias, row;
};
using Routing = std::function<Taken(Index row, Index own_group)>;

std::optional<Comparison> compare_taking(const Scene& scene, const Probe& probe,
                                         const Taken& taken) {
  if (taken.weights == no_group)
    return scene.is_kept(probe.at) ? probe.truth : exactly(scene.is_blank(probe.at));
  if (taken.weights < 0 || taken.weights >= scene.problem.entries) return std::nullopt;
  Input b = scene.problem.b.transposed();
  if (b.scales) {
    Layout& layout = b.scales->values.layout;
    layout.offset += (taken.scales - taken.weights) * layout.batch_stride;
  }
  const Sum sum = scene.dot(feed_of_row(scene.problem.a, 0, taken.row),
                            feed_of_row(b, taken.weights, probe.at.col), scene.all_terms());
  return scene.compare(probe.truth.got,
                       scene.finish(sum, probe.at, probe.at, scene.factors, taken.bias));
}

void suspect_routing(Inquiry& inquiry, const Routing& routing, const std::string& evidence,
                     const char* advice, double cost) {
  const Scene& scene = inquiry.scene;
  const Test test = [=, &scene](const Probe& probe) {
    return compare_taking(scene, probe,
                          routing(probe.at.row, scene.problem.entry_of_inputs(0, probe.at.row)));
  };
  // Blanks alone say nothing of groups.
  const auto shows_it = [&](const Probe& probe) {
    return !scene.is_blank(probe.at) && test(probe).value_or(exactly(false)).right();
  };
  if (!inquiry.is_promising(test) || std::ranges::none_of(inquiry.wrong, shows_it)) return;
  inquiry.consider({CauseId::wrong_group, evidence, advice, test, cost, long_patience});
}

constexpr const char* index_advice =
    "Check how a work-group finds its group among the offsets, empty groups too, and that B, its "
    "scales and the bias are each offset by that number times their own batch stride.";

/// Of a kernel that takes some group's weights, with that group's scales and bias or with the row's
/// own.
void suspect_choice(Inquiry& inquiry, const std::function<Index(Index row, Index own)>& choose,
                    const std::string& evidence, const char* advice = index_advice,
                    double cost = 3) {
  for (const bool alone : {false, true}) {
    const Routing routing = [=](Index row, Index own) {
      const Index group = choose(row, own), of_rest = alone && own != no_group ? own : group;
      return Taken{group, of_rest, of_rest, row};
    };
    suspect_routing(inquiry, routing, evidence, advice, cost);
  }
}

/// Looks up, for each group that has wrong probes, the group that gives one of them.
void suspect_any_groups(Inquiry& inquiry) {
  const Scene& scene = inquiry.scene;
  std::map<Index, Index> used;
  Index sums = 0;
  for (const Probe& probe : inquiry.wrong) {
    const Index own = scene.problem.entry_of_inputs(0, probe.at.row);
    if (used.contains(own) || !scene.before_activation(probe)) continue;
    double nearest = HUGE_VAL;
    for (Index group = 0; group < scene.problem.entries; ++group, ++sums) {
      const Comparison with =
          compare_taking(scene, probe, {group, group, group, probe.at.row}).value();
      if (with.right() && with.error < nearest) nearest = with.error, used[own] = group;
    }
    if (!used.contains(own) ||
        sums > std::max(inquiry.affordable_sums(), 16 * scene.problem.entries))
      return;
  }
  std::vector<std::string> examples;
  examples.reserve(used.size());
  for (const auto& [own, other] : used)
    examples.push_back(formatted("group {} used those of group {}", own, other));
  if (used.empty()) return;
  suspect_choice(
      inquiry, [=](Index, Index own) { return used.contains(own) ? used.at(own) : own; },
      formatted("Groups met the wrong weights: {}.", enumerated(examples, 3)), index_advice,
      3 + 2 * static_cast<double>(used.size()) * cost_of_rank(scene.problem.entries));
}

}  // namespace

void suspect_groups(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  if (!problem.has_groups() || problem.k == 0) return;
  const std::vector<Index>& offsets = problem.offsets;
  const auto by_group = [](const auto& other) {
    return [=](Index, Index own) { return own == no_group ? own : other(own); };
  };
  suspect_choice(inquiry, by_group([](Index) { return Index{0}; }),
                 "Every group met the weights of group 0.");
  suspect_choice(inquiry, by_group([](Index own) { return own + 1; }),
                 "Each group met the weights of the next.");
  suspect_choice(inquiry, by_group([](Index own) { return own == 0 ? no_group - 1 : own - 1; }),
                 "Each group met the weights of the one before.");
  std::vector<Index> filled_before{0};
  for (Index group = 0; group < problem.entries; ++group)
    filled_before.push_back(filled_before.back() + (offsets[group + 1] > offsets[group] ? 1 : 0));
  suspect_choice(inquiry, by_group([=](Index own) { return filled_before[own]; }),
                 "The groups met the weights in turn, as if the empty ones were not counted.");

  const char* edge_advice =
      "Group g has the rows from offsets[g] up to, but without, offsets[g + 1]. Start its tiles at "
      "its first row, and store no row beyond its last.";
  const auto group_of = [&problem](Index row) { return problem.entry_of_inputs(0, row); };
  for (const Index by : {1, -1}) {
    suspect_choice(
        inquiry,
        [=](Index row, Index own) { return row == 0 && by == 1 ? own : group_of(row - by); },
        formatted("Each group's bounds are one row too {}.", by == 1 ? "late" : "early"),
        edge_advice);
  }
  for (Index tile = 2; tile <= 256; tile *= 2) {
    suspect_choice(
        inquiry, [=](Index row, Index) { return group_of(row - row % tile); },
        formatted("Each tile of {} rows met the weights of its first row's group.", tile),
        edge_advice, 6);
    // A group's last tile is stored whole, over what follows.
    suspect_choice(
        inquiry,
        [=, &offsets](Index row, Index own) {
          for (Index before = row; before >= 0 && before > row - tile; --before) {
            const Index group = group_of(before);
            if (group != no_group && group != own &&
                (row - offsets[group]) / tile == (before - offsets[group]) / tile)
              return group;
          }
          return own;
        },
        formatted("Each group's last tile of {} rows was stored whole, over the rows that follow.",
                  tile),
        edge_advice, 6);
  }
  suspect_choice(
      inquiry,
      [=, &offsets](Index row, Index) {
        return group_of(std::min(std::max(row, offsets.front()), offsets.back() - 1));
      },
      "Rows in no group were computed with the nearest group's weights.", edge_advice);

  const auto suspect_part = [&](bool has_it, Index Taken::*part, const char* evidence, auto value) {
    const Routing routing = [=](Index row, Index own) {
      Taken taken{own, own, own, row};
      if (own != no_group) taken.*part = value(row, own);
      return taken;
    };
    if (has_it)
      suspect_routing(inquiry, routing, evidence, part == &Taken::row ? edge_advice : index_advice,
                      3);
  };
  const auto first = [](Index, Index) { return Index{0}; };
  suspect_part(problem.b.scales.has_value(), &Taken::scales,
               "Every group met the scales of group 0.", first);
  suspect_part(inquiry.scene.bias.has_value(), &Taken::bias, "Every group got the bias of group 0.",
               first);
  suspect_part(true, &Taken::row, "Every group read A from row 0, in place of its own first row.",
               [&offsets](Index row, Index own) { return row - offsets[own]; });
  if (!inquiry.solved()) suspect_any_groups(inquiry);
}

}  // namespace clgemm::diagnosis::causes
