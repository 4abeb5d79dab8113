// Parts of the result that still hold what they held before the kernel ran.
#include "diagnosis/addressing.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

#include <set>

namespace clgemm::diagnosis::causes {
namespace {

/// A hypothesis with this cost and patience is kept however few of the errors it explains.
constexpr double proven = -1000;
constexpr Index endless = std::numeric_limits<Index>::max() / 2;
/// Fewer elements than this may be blank by chance.
constexpr Index least_region = 4;

/// What an element holds if it was never written.
struct Blank {
  std::string name;
  std::function<Scalar(const Position&)> value;
  bool may_be_scattered = true;

  bool is(Scalar got, const Position& at) const {
    const Scalar blank = value(at);
    return std::isnan(blank.real()) ? std::isnan(got.real()) || std::isnan(got.imag())
                                    : got == blank;
  }
};

/// A value that many wrong elements share, although their right values differ.
std::optional<Scalar> fill_value(const std::vector<Probe>& wrong) {
  using Pair = std::pair<double, double>;
  std::map<Pair, std::set<Pair>> replaced;
  for (const Probe& probe : wrong) {
    const Scalar got = probe.truth.got, expected = probe.truth.expected;
    if (is_finite(got) && is_finite(expected) && got != 0.0)
      replaced[{got.real(), got.imag()}].insert({expected.real(), expected.imag()});
  }
  const auto commonest =
      std::ranges::max_element(replaced, {}, [](const auto& pair) { return pair.second.size(); });
  if (commonest == replaced.end() || commonest->second.size() < 3) return std::nullopt;
  return Scalar(commonest->first.first, commonest->first.second);
}

std::vector<Blank> blanks_of(const Inquiry& inquiry) {
  const auto constant = [](Scalar value) { return [=](const Position&) { return value; }; };
  std::vector<Blank> blanks{{"zero", constant(0)}, {"NaN", constant(std::nan(""))}};
  const HostView& initial = inquiry.scene.initial;
  const auto kept = [&](const Probe& probe) {
    return probe.truth.got != 0.0 && probe.truth.got == value_at(initial, probe.at);
  };
  if (std::ranges::any_of(inquiry.wrong, kept))
    blanks.push_back({"the initial C", [&](const Position& at) { return value_at(initial, at); }});
  if (const std::optional<Scalar> fill = fill_value(inquiry.wrong)) {
    // Clamping and coarse rounding scatter one value too, but not in place of much smaller ones.
    const auto is_foreign = [&](const Probe& probe) {
      return probe.truth.got == *fill && (probe.truth.expected / *fill).real() < 0.5;
    };
    blanks.push_back({"the one value " + in_words(*fill), constant(*fill),
                      std::ranges::any_of(inquiry.wrong, is_foreign)});
  }
  return blanks;
}

/// Finds the regions that hold one kind of blank.
class BlankSearch {
 public:
  BlankSearch(Inquiry& inquiry, Blank blank)
      : inquiry_(inquiry), map_(inquiry.map), blank_(std::move(blank)) {}

  void run() const {
    const Storage stored = Storage::of(inquiry_.scene.result);
    const Index end = end_of_written(stored);
    const bool in_bytes = end == stored.size() / size_of(inquiry_.scene.result.type);
    if (in_bytes) suspect_end_of_buffer(stored, end, in_bytes);
    suspect_lines();
    suspect_end_of_buffer(stored, end, in_bytes);
    suspect_block();
    if (!blank_.may_be_scattered) return;
    const Test anywhere = test_in([](const Position&) { return true; });
    inquiry_.consider({CauseId::unwritten, formatted("Single elements hold {}.", blank_.name),
                       advice("Check the conditions around the store, and the mapping from "
                              "work-items to elements."),
                       anywhere, 2, long_patience});
  }

 private:
  bool is_blank(const Position& at) const {
    return blank_.is(value_at(inquiry_.scene.result, at), at);
  }

  Test test_in(std::function<bool(const Position&)> region) const {
    return [region = std::move(region), blank = blank_](const Probe& probe) {
      return region(probe.at) ? exactly(blank.is(probe.truth.got, probe.at)) : probe.truth;
    };
  }

  std::string advice(std::string_view first) const {
    if (blank_.name != "NaN") return std::string(first);
    return formatted("{} NaN also comes of reading past A or B, or of reading C when beta is 0.",
                     first);
  }

  void consider(std::string evidence, std::string_view first_advice, Index elements,
                std::function<bool(const Position&)> region) const {
    const Test test = test_in(std::move(region));
    inquiry_.consider({CauseId::unwritten, capitalised(std::move(evidence)), advice(first_advice),
                       test, elements >= least_region_ ? proven : -2, endless});
  }

  /// Wrong where a whole line is blank and should not be; unknown where it may be rightly so.
  Profile blank_lines(Index entry, Index Position::*across, Index count, Index Position::*along,
                      Index length) const {
    Profile profile(count, Mark::unknown);
    for (Position at{entry}; at.*across < count; ++(at.*across)) {
      Mark& mark = profile[at.*across];
      for (at.*along = 0; at.*along < length && mark != Mark::right; ++(at.*along))
        mark = !is_blank(at) ? Mark::right : map_[at] == Mark::wrong ? Mark::wrong : mark;
    }
    return profile;
  }

  struct Lines {
    Profile rows, cols;

    bool has(const Position& at) const {
      return rows[at.row] != Mark::right || cols[at.col] != Mark::right;
    }
    bool operator==(const Lines&) const = default;
  };

  static bool any(const Profile& profile, Mark mark = Mark::wrong) {
    return std::ranges::find(profile, mark) != profile.end();
  }

  /// Adds the set's name to `names`, and the size of tile that it hints at to `tiles`.
  static void describe(const Profile& profile, Noun noun, std::vector<std::string>& names,
                       std::set<Index>& tiles) {
    if (!any(profile)) return;
    const std::optional<Period> period = period_of(profile);
    names.push_back(period ? list_lines(*period, noun) : list_lines(profile, noun));
    const Index first = std::ranges::find(profile, Mark::wrong) - profile.begin();
    if (!period && noun.one != entry_noun.one && tile_ending_at(first) != 0)
      tiles.insert(tile_ending_at(first));
  }

  void suspect_lines() const {
    const Index m = map_.rows(), n = map_.cols();
    std::vector<Lines> lines(map_.batch());
    Profile entries(map_.batch(), Mark::right);
    std::vector<Index> partly;
    for (Index entry = 0; entry < map_.batch(); ++entry) {
      lines[entry] = {blank_lines(entry, &Position::row, m, &Position::col, n),
                      blank_lines(entry, &Position::col, n, &Position::row, m)};
      const auto& [rows, cols] = lines[entry];
      if (!any(rows, Mark::right))
        entries[entry] = any(rows) ? Mark::wrong : Mark::unknown;
      else if (any(rows) || any(cols))
        partly.push_back(entry);
    }
    if (partly.empty() && !any(entries)) return;
    const auto region = [lines](const Position& at) { return lines[at.entry].has(at); };
    if (!any(entries, Mark::right)) {
      return consider(formatted("All of C holds {}.", blank_.name),
                      "Check that the kernel ran: the status of its build and launch, its "
                      "arguments, and that C is read back after it has finished.",
                      map_.size(), region);
    }

    std::vector<std::string> names;
    std::set<Index> tiles;
    Index shortest = m * n;
    if (!partly.empty()) {
      const Lines& first = lines[partly[0]];
      describe(first.rows, row_noun, names, tiles);
      describe(first.cols, column_noun, names, tiles);
      shortest = std::max(any(first.rows) ? n : 0, any(first.cols) ? m : 0);
      const bool alike = std::ranges::all_of(partly, [&](Index i) { return lines[i] == first; });
      if (!alike || std::ssize(partly) < map_.batch()) {
        names.back() += formatted(" of entry {}", partly[0]);
        if (partly.size() > 1) names.push_back(formatted("lines of {} more", partly.size() - 1));
      } else if (map_.batch() > 1) {
        names.back() += " of every entry";
      }
    }
    describe(entries, entry_noun, names, tiles);
    std::string evidence = formatted("C holds {} in {}.", blank_.name, enumerated(names));
    if (!tiles.empty())
      evidence += formatted(" {} looks like a tile size, or a multiple of one.", *tiles.begin());
    consider(evidence,
             partly.empty() ? "Check the grid's extent over the batch, and C's batch stride."
                            : "Check the grid's extents: that they are rounded up, and that each "
                              "axis is the one that the kernel takes it for. Then check the bounds "
                              "test around the store.",
             shortest, region);
  }

  Index end_of_written(const Storage& stored) const {
    Index end = stored.size();
    for (; end > 0; --end)
      if (const auto at = stored.position(end - 1); at && !is_blank(*at)) break;
    return end;
  }

  void suspect_end_of_buffer(const Storage& stored, Index end, bool in_bytes) const {
    if (end == 0 || stored.size() - end < least_region) return;
    consider(formatted("C holds {} after the first {} of its {} elements, in {} order.",
                       blank_.name, end, stored.size(), name_of(stored.order)),
             in_bytes ? "That many elements take as many bytes as C has elements: look for a size "
                        "that lacks its sizeof, where C is copied."
                      : "Check the size of the grid, and the size with which C is copied back.",
             stored.size() - end, [=](const Position& at) { return stored.address(at) >= end; });
  }

  void suspect_block() const {
    Census block;
    Position low{0, map_.rows(), map_.cols()}, high;
    map_.for_each([&](const Position& at, Mark mark) {
      if (mark != Mark::wrong || !is_blank(at)) return;
      block.add(mark);
      low = {0, std::min(low.row, at.row), std::min(low.col, at.col)};
      high = {0, std::max(high.row, at.row), std::max(high.col, at.col)};
    });
    if (block.wrong < least_region) return;
    const auto inside = [=](const Position& at) {
      return low.row <= at.row && at.row <= high.row && low.col <= at.col && at.col <= high.col;
    };
    for (Position at = low; at.row <= high.row; ++at.row)
      for (at.col = low.col; at.col <= high.col; ++at.col)
        if (!is_blank(at)) return;
    consider(formatted("C holds {} where rows {} to {} meet columns {} to {}.", blank_.name,
                       low.row, high.row, low.col, high.col),
             "Check how work-groups are mapped to tiles, and the bounds test around the store.",
             block.wrong, inside);
  }

  Inquiry& inquiry_;
  const ErrorMap& map_;
  Blank blank_;
  /// An activation makes zeros of half of all wrong values.
  Index least_region_ = blank_.name == "zero" && inquiry_.scene.activation() != Activation::none
                            ? 8 * least_region
                            : least_region;
};

}  // namespace

void suspect_unwritten(Inquiry& inquiry) {
  for (const Blank& blank : blanks_of(inquiry)) {
    const auto holds_it = [&](const Probe& probe) { return blank.is(probe.truth.got, probe.at); };
    if (std::ranges::any_of(inquiry.wrong, holds_it)) BlankSearch(inquiry, blank).run();
  }
}

}  // namespace clgemm::diagnosis::causes
