// Entries of a batch that read another entry's A or B, or were stored in another's place.
#include "diagnosis/addressing.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

#include <set>

namespace clgemm::diagnosis::causes {
namespace {

constexpr std::size_t examples_listed = 3;

/// The index that a kernel uses in place of an entry's own. It may lie outside the batch.
struct Rule {
  std::string name;  ///< To follow "B was read with".
  std::function<Index(Index)> index_for;
  double cost = 0;
};

/// The matrices that get that index.
struct Culprits {
  bool a, b;  ///< If neither, C.

  bool read() const { return a || b; }
  std::string name() const { return a && b ? "A and B" : a ? "A" : b ? "B" : "C"; }
};

/// Where an index may stop or come round: at a small number, or where the result changes.
std::set<Index> turning_points(const Inquiry& inquiry) {
  const Index batch = inquiry.map.batch();
  Index first_wrong = batch, last_written = 0;
  inquiry.map.for_each([&](const Position& at, Mark mark) {
    if (mark == Mark::wrong) first_wrong = std::min(first_wrong, at.entry);
    if (at.entry > last_written && !inquiry.scene.is_blank(at)) last_written = at.entry;
  });
  std::set<Index> points{first_wrong - 1, first_wrong, last_written, last_written + 1, batch - 1};
  for (Index point = 1; point < batch; point += point < 8 ? 1 : point) points.insert(point);
  std::erase_if(points, [=](Index point) { return point < 1 || point >= batch; });
  return points;
}

std::vector<Rule> rules_of(const Inquiry& inquiry) {
  const Index batch = inquiry.map.batch(), last = batch - 1;
  std::vector<Rule> rules{{"a batch stride of 0", [](Index) { return Index{0}; }}};
  const auto add = [&](const std::string& what, std::function<Index(Index)> index_for) {
    rules.push_back(
        {"a batch index " + what, std::move(index_for), cost_of_rank(std::ssize(rules))});
  };
  const std::set<Index> points = turning_points(inquiry);
  for (const Index d : points) {
    if (d < last) add(formatted("that stops at {}", d), [=](Index e) { return std::min(e, d); });
    if (d > 1) add(formatted("modulo {}", d), [=](Index e) { return e % d; });
  }
  for (Index d = 1; d <= std::min<Index>(last, 2); ++d) {
    for (const Index by : {d, -d}) {
      const std::string off = formatted("that is {} too {}", d, by > 0 ? "high" : "low");
      add(off, [=](Index e) { return e + by; });
      add(off + " and comes round", [=](Index e) { return (e + by + batch) % batch; });
      add(off + " and is clamped", [=](Index e) { return std::clamp<Index>(e + by, 0, last); });
    }
  }
  for (const Index d : points) {
    add(formatted("that stays at {}", d), [=](Index) { return d; });
    if (d > 1) add(formatted("divided by {}", d), [=](Index e) { return e / d; });
  }
  add("that runs backwards", [=](Index e) { return last - e; });
  return rules;
}

/// How the probe compares, if the culprits were read at this index.
std::optional<Comparison> read_at(const Scene& scene, Culprits culprits, const Probe& probe,
                                  Index index) {
  if (index == probe.at.entry) return probe.truth;
  if (index < 0 || index >= scene.problem.batch)
    return probe.truth.right() ? std::optional(exactly(false)) : std::nullopt;
  const Position there{index, probe.at.row, probe.at.col};
  return scene.compare(
      probe, scene.dot(scene.feed_of_a(culprits.a ? there : probe.at),
                       scene.feed_of_b(culprits.b ? there : probe.at), scene.all_terms()));
}

/// The last entry to be stored in a place stays there, and a place that gets none stays blank.
Test test_of_stores(const Scene& scene, const Rule& rule) {
  std::vector<Index> writers(scene.problem.batch, -1);
  for (Index entry = 0; entry < std::ssize(writers); ++entry)
    if (const Index to = rule.index_for(entry); to >= 0 && to < std::ssize(writers))
      writers[to] = entry;
  const Test written = test_of(scene, {scene.problem.a}, {scene.problem.b},
                               [writers = std::move(writers)](const Position& at) {
                                 const Position from{writers[at.entry], at.row, at.col};
                                 return from.entry < 0 ? std::nullopt : std::optional(from);
                               });
  return [written, &scene](const Probe& probe) {
    return written(probe).value_or(exactly(scene.is_blank(probe.at)));
  };
}

/// "entries 3 to 5 used entry 2 of B".
std::string examples_of(const Rule& rule, Culprits culprits, Index batch) {
  std::vector<std::string> examples;
  for (Index first = 0, end = 1; first < batch && examples.size() <= examples_listed;
       first = end++) {
    const Index index = rule.index_for(first);
    if (index == first || index < 0 || index >= batch) continue;
    while (end < batch && end != index && rule.index_for(end) == index) ++end;
    examples.push_back(formatted("{} {} entry {} of {}", name_lines(first, end, entry_noun),
                                 culprits.read() ? "used" : "went to", index, culprits.name()));
  }
  return enumerated(examples, examples_listed);
}

void suspect(Inquiry& inquiry, const Rule& rule, Culprits culprits) {
  const Scene& scene = inquiry.scene;
  const Test test =
      !culprits.read() ? test_of_stores(scene, rule) : Test([=, &scene](const Probe& probe) {
        return read_at(scene, culprits, probe, rule.index_for(probe.at.entry));
      });
  // Blanks alone say nothing of where the values went.
  const auto filled = std::ranges::find_if(inquiry.wrong, [&](const Probe& probe) {
    return !scene.is_blank(probe.at) && test(probe).has_value();
  });
  if (filled == inquiry.wrong.end() || !test(*filled)->right()) return;
  inquiry.consider(
      {CauseId::shifted,
       formatted("C is what results if {} {} with {}: {}.", culprits.name(),
                 !culprits.read()           ? "was written"
                 : culprits.a && culprits.b ? "were read"
                                            : "was read",
                 rule.name, examples_of(rule, culprits, scene.problem.batch)),
       "Check how the kernel gets its entry's number from the grid, and that each matrix is offset "
       "by that number times its own batch stride.",
       test, 3 + rule.cost, 2, true, culprits.name()});
}

/// Looks up, for each entry that has wrong probes, the index that gives them all.
void suspect_any_indices(Inquiry& inquiry, Culprits culprits) {
  const Index batch = inquiry.map.batch();
  std::map<Index, std::vector<const Probe*>> probes;
  for (const Probe& probe : inquiry.wrong) probes[probe.at.entry].push_back(&probe);
  if (std::ssize(probes) * batch > std::max(inquiry.affordable_sums(), 16 * batch)) return;

  std::map<Index, Index> indices;
  for (const auto& [entry, of_entry] : probes) {
    for (Index index = 0; index < batch && !indices.contains(entry); ++index) {
      const auto fits = [&](const Probe* probe) {
        return read_at(inquiry.scene, culprits, *probe, index)->right();
      };
      if (std::ranges::all_of(of_entry, fits)) indices[entry] = index;
    }
    if (!indices.contains(entry)) return;
  }
  const auto rule_of = [&](const std::map<Index, Index>& table) {
    return Rule{"a wrong batch index",
                [table](Index e) { return table.contains(e) ? table.at(e) : e; },
                2 * static_cast<double>(table.size()) * cost_of_rank(batch)};
  };
  suspect(inquiry, rule_of(indices), culprits);
  // To read in one order may be the same as to store in the inverse one.
  std::map<Index, Index> inverse;
  for (const auto& [entry, index] : indices) inverse[index] = entry;
  suspect(inquiry, rule_of(inverse), {false, false});
}

}  // namespace

void suspect_batch_index(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  if (problem.batch < 2 || problem.k == 0) return;
  // No index is wrong for a matrix that all entries share.
  std::vector<Culprits> readers;
  if (problem.a.layout().batch_stride != 0) readers.push_back({true, false});
  if (problem.b.layout().batch_stride != 0) readers.push_back({false, true});
  if (readers.size() == 2) readers.push_back({true, true});

  const std::vector<Rule> rules = rules_of(inquiry);
  for (const Culprits culprits : readers)
    for (const Rule& rule : rules) suspect(inquiry, rule, culprits);
  for (const Rule& rule : rules) suspect(inquiry, rule, {false, false});
  for (const Culprits culprits : readers)
    if (!inquiry.solved()) suspect_any_indices(inquiry, culprits);
}

}  // namespace clgemm::diagnosis::causes
