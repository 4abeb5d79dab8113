// Right values in the wrong places: an offset, a leading dimension or a batch stride is off.
#include "core/arithmetic.hpp"
#include "diagnosis/addressing.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

#include <set>

namespace clgemm::diagnosis::causes {
namespace {

/// The farthest offset of the result that is looked for.
constexpr Index farthest = Index{1} << 15;
constexpr std::size_t shift_anchors = 12;
constexpr int most_considered = 64;

constexpr const char* offset_advice =
    "Check the offset that is added to the matrix, whether it counts elements or bytes, and any "
    "index that starts at 1 or is off by one.";
constexpr const char* ld_advice =
    "Check the leading dimension that the kernel gets for each matrix, and that it steps by that, "
    "not by m, n or k.";
constexpr const char* stride_advice =
    "Check the batch stride that the kernel gets for each matrix, and that it is that matrix's own "
    "size, with any padding.";

/// What can be off in an address.
enum class Slip { offset, ld, batch_stride };
constexpr std::array slips{Slip::offset, Slip::ld, Slip::batch_stride};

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
  std::vector<std::string> sizes;
  for (const auto& [size, what] : {std::pair(&Storage::ld, "leading dimension"),
                                   std::pair(&Storage::batch_stride, "batch stride")}) {
    if (assumed.*size != stored.*size)
      sizes.push_back(formatted("a {} of {} in place of {}", what, assumed.*size, stored.*size));
  }
  if (!sizes.empty()) return formatted("{} with {}", subject, enumerated(sizes));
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
  std::string culprits;
  const char* advice = nullptr;
  for (int matrix = 0; matrix < 3; ++matrix) {
    const std::optional<Mismatch>& mismatch = mismatches[matrix];
    if (!mismatch) continue;
    culprits += "ABC"[matrix];
    clauses.push_back(describe(culprits.back(), *mismatch));
    advice = mismatch->assumed.offset != 0                 ? offset_advice
             : mismatch->assumed.ld != mismatch->stored.ld ? ld_advice
                                                           : stride_advice;
  }
  if (clauses.empty()) return;
  const Scene& scene = inquiry.scene;
  const auto [a, b, c] = std::tie(mismatches[0], mismatches[1], mismatches[2]);
  inquiry.consider(
      {CauseId::shifted, formatted("C is what results if {}.", enumerated(clauses)), advice,
       test_of(scene, {scene.problem.a, a}, {scene.problem.b, b}, c ? source_of(*c) : Source()),
       cost, a || b ? 2 : long_patience, true, culprits});
}

Mismatches only(int matrix, const Mismatch& mismatch) {
  Mismatches mismatches;
  mismatches[matrix] = mismatch;
  return mismatches;
}

Mismatch with(const Storage& stored, Index Storage::*size, Index other) {
  Mismatch mismatch{stored, stored};
  mismatch.assumed.*size = other;
  return mismatch;
}

/// The ways in which a matrix's addresses can be off by `d`. It may have lain in either order, and
/// with gaps that its file no longer shows.
std::vector<Mismatch> mismatches_by(const HostView& view, Slip slip, Index d) {
  const Storage own = Storage::of(view);
  std::vector<Mismatch> all;
  for (const Storage& stored : {own, own.in_other_order()}) {
    const bool by_lines = d < stored.lines() && stored.ld > 1;
    const bool may_pad = d <= std::max(stored.lines(), 3 * stored.ld) + 64;
    const Index stride = stored.batch_stride;
    for (const Index by : {d, -d}) {
      if (slip == Slip::offset) {
        if (d < stored.size()) all.push_back({stored, stored.shifted(by)});
        if (by_lines) all.push_back({stored, stored.shifted(by * stored.ld)});
      } else if (slip == Slip::ld) {
        if (stored.lines() > 1 && stored.ld + by >= 0 && may_pad)
          all.push_back(with(stored, &Storage::ld, stored.ld + by));
      } else if (d < stride) {
        all.push_back(with(stored, &Storage::batch_stride, stride + by));
        if (by_lines) all.push_back(with(stored, &Storage::batch_stride, stride + by * stored.ld));
      }
    }
    if (slip == Slip::ld && stored.lines() > 1 && may_pad) {
      all.push_back({stored.with_ld(stored.ld + d), stored});
      if (stride != 0) all.push_back({stored, stored.with_ld(stored.ld + d)});
    }
    if (slip == Slip::batch_stride && d < stride)
      all.push_back({with(stored, &Storage::batch_stride, stride + d).assumed, stored});
  }
  return all;
}

/// Looks for the right values of a few elements elsewhere in the result, which takes no sums.
class ShiftSearch {
 public:
  explicit ShiftSearch(Inquiry& inquiry) : inquiry_(inquiry), scene_(inquiry.scene) {}

  void find_offsets() {
    const reference::Problem& problem = scene_.problem;
    Index rank = 0;
    for (const Index d : distances(inquiry_, std::min(farthest, inquiry_.map.size() - 1))) {
      if (inquiry_.settled(CauseId::shifted)) return;
      for (const Slip slip : slips) {
        for (const Mismatch& mismatch : mismatches_by(scene_.result, slip, d)) {
          if (finds_values(source_of({mismatch.assumed, mismatch.stored})))
            suspect(inquiry_, only(2, mismatch), cost_of_rank(rank));
          ++rank;
        }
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
    for (std::size_t i = 0; i < std::min(shift_anchors, inquiry_.wrong.size()); ++i) {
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
         cost_of_rank(rank), long_patience, true, "C"});
  }

  Inquiry& inquiry_;
  const Scene& scene_;
  int considered_ = 0;
};

/// Leading dimensions that are another of m, n and k, and batch strides that are missing or belong
/// to another matrix.
void suspect_mixed_up_sizes(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  const std::array views{problem.a.stored, problem.b.stored, inquiry.scene.result};
  const auto mixed_up = [&](Index Storage::*size, const std::vector<Index>& others,
                            bool other_order) {
    std::array<std::vector<std::optional<Mismatch>>, 3> ways;
    for (int matrix = 0; matrix < 3; ++matrix) {
      const Storage own = Storage::of(views[matrix]);
      const Storage stored = other_order ? own.in_other_order() : own;
      ways[matrix] = {std::nullopt};
      for (const Index other : std::set(others.begin(), others.end()))
        if (other != stored.*size) ways[matrix].emplace_back(with(stored, size, other));
    }
    for (const auto& c : ways[2]) {
      for (const auto& b : ways[1]) {
        for (const auto& a : ways[0]) {
          const int count = (a ? 1 : 0) + (b ? 1 : 0) + (c ? 1 : 0);
          if (count == 1 || !inquiry.thrifty()) suspect(inquiry, {a, b, c}, 3 * count);
        }
      }
    }
  };
  const auto [m, n, k] = std::tuple(problem.m, problem.n, problem.k);
  if (problem.batch > 1) mixed_up(&Storage::batch_stride, {0, m * k, k * n, m * n}, false);
  for (const bool other_order : {false, true}) mixed_up(&Storage::ld, {m, n, k}, other_order);
}

/// Sizes that count vectors or bytes, that are rounded to tiles, or that are worked out from the
/// wrong extents.
std::vector<Mismatch> miscounted_sizes(const reference::Problem& problem, const Storage& stored) {
  std::vector<Mismatch> all;
  const auto add = [&](Index Storage::*size, const std::set<Index>& others) {
    for (const Index other : others)
      if (other != stored.*size) all.push_back(with(stored, size, other));
  };
  const auto [m, n, k] = std::tuple(problem.m, problem.n, problem.k);
  const Index ld = stored.ld, stride = stored.batch_stride;
  if (stored.lines() > 1) {
    add(&Storage::ld, {ld / 2, ld / 4, ld / 8, 2 * ld, 4 * ld});
    for (Index tile = 8; tile <= 256; tile *= 2) {
      if (ld % tile == 0) continue;
      add(&Storage::ld, {round_down(ld, tile), round_up(ld, tile)});
      all.push_back({stored.with_ld(round_up(ld, tile)), stored});
    }
  }
  if (stride == 0) return all;
  add(&Storage::batch_stride,
      {1, m, n, k, m * m, n * n, k * k, stride / 2, stride / 4, 2 * stride, 4 * stride});
  for (const Index other : std::set{m, n, k}) {
    if (other == ld) continue;
    all.push_back(with(stored, &Storage::ld, other));
    all.back().assumed.batch_stride = stored.lines() * other;
  }
  return all;
}

void suspect_miscounted_sizes(Inquiry& inquiry) {
  const reference::Problem& problem = inquiry.scene.problem;
  const std::array views{problem.a.stored, problem.b.stored, inquiry.scene.result};
  const Index enough = inquiry.tries() + inquiry.affordable_sums();
  Index rank = 0;
  for (const bool other_order : {false, true}) {
    for (int matrix = 0; matrix < 3; ++matrix) {
      const Storage own = Storage::of(views[matrix]);
      for (const Mismatch& way :
           miscounted_sizes(problem, other_order ? own.in_other_order() : own))
        if (inquiry.tries() < enough) suspect(inquiry, only(matrix, way), 3 + cost_of_rank(rank++));
    }
  }
}

/// Lines or entries of C that overlap leave its end blank, and where that begins tells their
/// stride.
void suspect_overlap_in_c(Inquiry& inquiry) {
  const Storage own = Storage::of(inquiry.scene.result);
  Index last = own.size() - 1;
  for (; last > 0; --last)
    if (const auto at = own.position(last); at && !inquiry.scene.is_blank(*at)) break;
  const Index blank = own.size() - 1 - last;
  for (const auto& [size, count] :
       {std::pair(&Storage::ld, own.lines()), std::pair(&Storage::batch_stride, own.batch)}) {
    if (count == 1 || blank < count - 1 || blank / (count - 1) > own.*size) continue;
    // The last few values may be blank by chance.
    suspect(inquiry, only(2, with(own, size, own.*size - blank / (count - 1))), 3);
  }
}

/// Whether the first entry is right all along its first row, or its first column.
bool is_spared(const ErrorMap& map, Index Position::*along, Index count) {
  for (Position at; at.*along < count; ++(at.*along))
    if (map[at] == Mark::wrong) return false;
  return true;
}

void suspect_operands(Inquiry& inquiry, Slip slip) {
  const reference::Problem& problem = inquiry.scene.problem;
  const bool first_row = is_spared(inquiry.map, &Position::col, problem.n),
             first_col = is_spared(inquiry.map, &Position::row, problem.m);
  // A wrong stride spares the first entry or line. That tells where to look far.
  const auto fits_map = [&](int matrix, const Mismatch& way) {
    if (slip == Slip::batch_stride) return first_row && first_col;
    const Order along_k = matrix == 0 ? Order::row_major : Order::col_major;
    if (slip == Slip::ld && way.stored.order == along_k) return matrix == 0 ? first_row : first_col;
    return !first_row && !first_col;
  };

  const std::array views{problem.a.stored, problem.b.stored};
  const Index widest = std::max(problem.m, problem.n), sums = inquiry.affordable_sums();
  const Index most =
      slip == Slip::batch_stride ? widest * problem.k : 2 * std::max(widest, problem.k) + 64;
  const Index enough = inquiry.tries() + sums;
  Index rank = 0;
  for (const Index d : distances(inquiry, std::min(most, sums))) {
    for (int matrix = 0; matrix < 2; ++matrix) {
      for (const Mismatch& way : mismatches_by(views[matrix], slip, d)) {
        if (fits_map(matrix, way) || (d <= 4 && !inquiry.thrifty()))
          suspect(inquiry, only(matrix, way), 3 + cost_of_rank(rank++));
      }
    }
    if (inquiry.tries() >= enough || inquiry.settled(CauseId::shifted)) return;
  }
}

}  // namespace

void suspect_shift(Inquiry& inquiry) {
  ShiftSearch(inquiry).find_offsets();
  if (inquiry.scene.problem.k == 0) return;
  suspect_mixed_up_sizes(inquiry);
  suspect_miscounted_sizes(inquiry);
  suspect_overlap_in_c(inquiry);
  for (const Slip slip : slips) suspect_operands(inquiry, slip);
}

}  // namespace clgemm::diagnosis::causes
