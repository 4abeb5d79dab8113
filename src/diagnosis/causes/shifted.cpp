// Right values in the wrong places: an offset, a leading dimension or a batch stride is off.
#include "diagnosis/addressing.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

#include <set>

namespace clgemm::diagnosis {
namespace {

/// The terms that the search over A and B may spend on first tries.
constexpr Index search_work = Index{1} << 20;
/// The farthest offset of the result that is looked for.
constexpr Index farthest = Index{1} << 15;
constexpr std::size_t anchor_count = 12;
constexpr int most_considered = 64;

constexpr const char* offset_advice =
    "Check the offset that is added to the matrix, whether it counts elements or bytes, and any "
    "index that starts at 1 or is off by one.";
constexpr const char* ld_advice =
    "Check the leading dimension that the kernel gets for each matrix, and that it steps by that, "
    "not by m, n or k.";

/// From 1 to `most`, those that kernels deal in first. Only a short shift can rival another cause.
std::vector<Index> distances(const Inquiry& inquiry, Index most) {
  if (inquiry.solved()) most = std::min<Index>(most, 4);
  std::vector<Index> all;
  const auto is_common = [](Index d) { return d <= 256 && (d <= 4 || (d & (d - 1)) == 0); };
  for (const bool common : {true, false})
    for (Index d = 1; d <= most; ++d)
      if (is_common(d) == common) all.push_back(d);
  return all;
}

std::string counted(Index count, Noun noun) {
  return formatted("{} {}", std::abs(count), std::abs(count) == 1 ? noun.one : noun.many);
}

/// What is wrong with one matrix, as a clause.
std::string describe(char name, const Mismatch& mismatch) {
  const auto& [stored, assumed] = mismatch;
  const std::string subject =
      formatted("the {} {} was {}", name_of(stored.order), name, name == 'C' ? "written" : "read");
  if (assumed.ld != stored.ld)
    return formatted("{} with a leading dimension of {} in place of {}", subject, assumed.ld,
                     stored.ld);
  if (assumed.batch_stride != stored.batch_stride) {
    return formatted("{} with a batch stride of {} in place of {}", subject, assumed.batch_stride,
                     stored.batch_stride);
  }
  const bool whole_lines = assumed.offset % stored.ld == 0 && stored.ld > 1;
  const Noun line = stored.order == Order::row_major ? row_noun : column_noun;
  return formatted("{} {} too {}", subject,
                   whole_lines ? counted(assumed.offset / stored.ld, line)
                               : counted(assumed.offset, element_noun),
                   assumed.offset > 0 ? "late" : "early");
}

/// For A, B and C.
using Mismatches = std::array<std::optional<Mismatch>, 3>;

void suspect(Inquiry& inquiry, const Mismatches& mismatches, double cost) {
  if (inquiry.settled(CauseId::shifted)) return;
  std::vector<std::string> clauses;
  bool by_offset = false;
  for (int matrix = 0; matrix < 3; ++matrix) {
    const std::optional<Mismatch>& mismatch = mismatches[matrix];
    if (!mismatch) continue;
    clauses.push_back(describe("ABC"[matrix], *mismatch));
    by_offset = mismatch->assumed.offset != 0;
  }
  if (clauses.empty()) return;
  const Scene& scene = inquiry.scene;
  const auto [a, b, c] = std::tie(mismatches[0], mismatches[1], mismatches[2]);
  inquiry.consider(
      {CauseId::shifted, formatted("C is what results if {}.", enumerated(clauses)),
       by_offset ? offset_advice : ld_advice,
       test_of(scene, {scene.problem.a, a}, {scene.problem.b, b}, c ? source_of(*c) : Source()),
       cost, a || b ? 2 : long_patience});
}

/// The ways in which a matrix's addresses can be off by `d`. It may have lain in either order, and
/// with gaps that its file no longer shows.
std::vector<Mismatch> mismatches_by(const HostView& view, Index d) {
  const Storage own = Storage::of(view);
  std::vector<Mismatch> all;
  for (const Storage& stored : {own, own.in_other_order()}) {
    const Index most_padding = std::max(stored.lines(), 3 * stored.ld) + 64;
    for (const Index by : {d, -d}) {
      if (d < stored.size()) all.push_back({stored, stored.shifted(by)});
      if (d < stored.lines() && stored.ld > 1)
        all.push_back({stored, stored.shifted(by * stored.ld)});
      if (stored.lines() > 1 && stored.ld + by >= 0 && by <= most_padding) {
        all.push_back({stored, stored});
        all.back().assumed.ld += by;
      }
    }
    if (stored.lines() > 1 && d <= most_padding) {
      all.push_back({stored.with_ld(stored.ld + d), stored});
      if (stored.batch_stride != 0) all.push_back({stored, stored.with_ld(stored.ld + d)});
    }
  }
  return all;
}

/// Looks for the right values of a few elements elsewhere in the result, which takes no sums.
class Finder {
 public:
  explicit Finder(Inquiry& inquiry) : inquiry_(inquiry), scene_(inquiry.scene) {}

  void find_offsets() {
    const reference::Problem& problem = scene_.problem;
    Index rank = 0;
    for (const Index d : distances(inquiry_, std::min(farthest, inquiry_.map.size() - 1))) {
      if (inquiry_.settled(CauseId::shifted)) return;
      for (const Mismatch& mismatch : mismatches_by(scene_.result, d)) {
        if (finds_values(source_of({mismatch.assumed, mismatch.stored})))
          suspect(inquiry_, {std::nullopt, std::nullopt, mismatch}, cost_of_rank(rank));
        ++rank;
      }
      for (const Index by : {d, -d}) {
        if (d < problem.m) find_translation({0, by, 0}, rank++);
        if (d < problem.n) find_translation({0, 0, by}, rank++);
        if (d < problem.batch) find_translation({by, 0, 0}, rank++);
      }
    }
    const Index near = inquiry_.solved() ? 0 : 16;
    for (Index down = -near; down <= near; ++down)
      for (Index across = -near; across <= near; ++across)
        if (down != 0 && across != 0) find_translation({0, down, across}, near * near * 4);
  }

 private:
  /// `destination` tells where the value of a position would have gone.
  bool finds_values(const Source& destination) {
    if (considered_ == most_considered) return false;
    int found = 0, missed = 0;
    for (std::size_t i = 0; i < std::min(anchor_count, inquiry_.wrong.size()); ++i) {
      const Probe& anchor = inquiry_.wrong[i];
      const std::optional<Position> to = destination(anchor.at);
      if (!to) continue;
      const auto is_there = [&](const Position& initial_at) {
        return scene_
            .compare(value_at(scene_.result, *to),
                     scene_.finish(anchor.product, anchor.at, initial_at, scene_.factors))
            .right();
      };
      ++(is_there(anchor.at) || (scene_.factors.beta != 0.0 && is_there(*to)) ? found : missed);
      if (missed > 2 + found) return false;
    }
    const bool promising =
        found >= std::min<Index>(3, std::ssize(inquiry_.wrong) / 2) && found >= missed;
    considered_ += promising ? 1 : 0;
    return promising;
  }

  Source translated(const Position& by) const {
    return [by, &map = inquiry_.map](const Position& at) -> std::optional<Position> {
      const Position to{at.entry + by.entry, at.row + by.row, at.col + by.col};
      const bool inside = std::min({to.entry, to.row, to.col}) >= 0 && to.entry < map.batch() &&
                          to.row < map.rows() && to.col < map.cols();
      return inside ? std::optional(to) : std::nullopt;
    };
  }

  void find_translation(const Position& by, Index rank) {
    if (inquiry_.settled(CauseId::shifted) || !finds_values(translated(by))) return;
    std::vector<std::string> moves;
    if (by.entry != 0)
      moves.push_back(counted(by.entry, entry_noun) + (by.entry > 0 ? " on" : " back"));
    if (by.row != 0) moves.push_back(counted(by.row, row_noun) + (by.row > 0 ? " down" : " up"));
    if (by.col != 0)
      moves.push_back(counted(by.col, column_noun) +
                      (by.col > 0 ? " to the right" : " to the left"));
    inquiry_.consider(
        {CauseId::shifted, formatted("C holds the right values, moved {}.", enumerated(moves)),
         "Check that the row of A and the column of B are those of the element that is stored.",
         test_of(scene_, {scene_.problem.a}, {scene_.problem.b},
                 translated({-by.entry, -by.row, -by.col})),
         cost_of_rank(rank), long_patience});
  }

  Inquiry& inquiry_;
  const Scene& scene_;
  int considered_ = 0;
};

/// Leading dimensions that are another of m, n and k, and batch strides that are missing or belong
/// to another matrix.
void suspect_mixed_up_sizes(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  const std::array views{problem.a, problem.b, inquiry.scene.result};
  const auto mixed_up = [&](Index Storage::*size, const std::vector<Index>& others,
                            bool other_order) {
    std::array<std::vector<std::optional<Mismatch>>, 3> ways;
    for (int matrix = 0; matrix < 3; ++matrix) {
      const Storage own = Storage::of(views[matrix]);
      const Storage stored = other_order ? own.in_other_order() : own;
      ways[matrix] = {std::nullopt};
      for (const Index other : std::set(others.begin(), others.end())) {
        Storage assumed = stored;
        assumed.*size = other;
        if (other != stored.*size) ways[matrix].emplace_back(Mismatch{stored, assumed});
      }
    }
    for (const auto& c : ways[2])
      for (const auto& b : ways[1])
        for (const auto& a : ways[0])
          suspect(inquiry, {a, b, c}, (a ? 3 : 0) + (b ? 3 : 0) + (c ? 3 : 0));
  };
  const auto [m, n, k] = std::tuple(problem.m, problem.n, problem.k);
  if (problem.batch > 1) mixed_up(&Storage::batch_stride, {0, m * k, k * n, m * n}, false);
  for (const bool other_order : {false, true}) mixed_up(&Storage::ld, {m, n, k}, other_order);
}

void suspect_operands(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  Index rank = 0;
  for (const Index d : distances(
           inquiry, std::min<Index>(2 * std::max({problem.m, problem.n, problem.k}) + 64, 1024))) {
    for (const Mismatch& a : mismatches_by(problem.a, d))
      suspect(inquiry, {a}, 2 + cost_of_rank(rank++));
    for (const Mismatch& b : mismatches_by(problem.b, d))
      suspect(inquiry, {std::nullopt, b}, 2 + cost_of_rank(rank++));
    if (rank * (problem.k + 64) > search_work) return;
  }
}

}  // namespace

void suspect_shift(Inquiry& inquiry) {
  Finder(inquiry).find_offsets();
  if (inquiry.scene.problem.k == 0) return;
  suspect_mixed_up_sizes(inquiry);
  suspect_operands(inquiry);
}

}  // namespace clgemm::diagnosis
