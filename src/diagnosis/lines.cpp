#include "diagnosis/lines.hpp"

#include "core/text.hpp"
#include "diagnosis/inquiry.hpp"

#include <bit>

namespace clgemm::diagnosis {
namespace {

constexpr Index longest_line_period = 512;
constexpr std::size_t runs_listed = 4;

struct Run {
  Index first, last;
};

/// Unknown lines do not end a run.
std::vector<Run> runs_of(const Profile& profile) {
  std::vector<Run> runs;
  bool open = false;
  for (Index line = 0; line < std::ssize(profile); ++line) {
    if (profile[line] == Mark::unknown) continue;
    if (profile[line] == Mark::wrong && !open) runs.push_back({line, line});
    open = profile[line] == Mark::wrong;
    if (open) runs.back().last = line;
  }
  return runs;
}

double cost_of(const Profile& period) {
  const auto size = static_cast<std::uint64_t>(period.size());
  const double of_length = std::has_single_bit(size) ? 1.5 : 1 + cost_of_rank(std::ssize(period));
  double of_marks = 0;
  for (const auto [first, last] : runs_of(period)) {
    const bool at_edge = first == 0 || last + 1 == std::ssize(period);
    of_marks += 1 + cost_of_rank(last - first) + (at_edge ? 0 : cost_of_rank(std::ssize(period)));
  }
  return of_length + std::min(of_marks, static_cast<double>(size));
}

/// Nothing, unless the set comes round again, and has nearly all the lines that the period gives
/// it.
std::optional<Period> fold(const Profile& profile, Index length) {
  std::vector<Census> places(length);
  for (Index line = 0, place = 0; line < std::ssize(profile); ++line) {
    places[place].add(profile[line]);
    if (++place == length) place = 0;
  }
  Period period{Profile(length)};
  Census inside;
  Index repeats = 0;
  for (Index place = 0; place < length; ++place) {
    const auto [known, wrong] = places[place];
    period.marks[place] = wrong > 0 ? Mark::wrong : known > 0 ? Mark::right : Mark::unknown;
    if (wrong > 0) inside += places[place];
    repeats = std::max(repeats, wrong);
  }
  if (repeats < 2 || inside.density() < 0.6) return std::nullopt;
  period.bits = -bits_to_choose(inside.known, inside.wrong) - cost_of(period.marks);
  return period;
}

}  // namespace

std::optional<Period> period_of(const Profile& profile) {
  Census all;
  for (const Mark mark : profile) all.add(mark);
  if (runs_of(profile).size() < 2) return std::nullopt;

  std::optional<Period> best;
  for (Index length = 2; length <= std::min(longest_line_period, std::ssize(profile) - 1);
       ++length) {
    std::optional<Period> period = fold(profile, length);
    if (period && (!best || period->bits > best->bits)) best = std::move(period);
  }
  if (!best) return best;
  // Chance may have scattered the lines, or may have placed a few runs of them.
  const auto runs = static_cast<double>(runs_of(profile).size());
  best->bits += std::min(bits_to_choose(all.known, all.wrong), 2 * runs * cost_of_rank(all.known));
  return best->bits >= 3 ? best : std::nullopt;
}

std::string name_lines(Index first, Index end, Noun noun) {
  return first + 1 == end ? formatted("{} {}", noun.one, first)
                          : formatted("{} {} to {}", noun.many, first, end - 1);
}

std::string list_lines(const Profile& profile, Noun noun) {
  const std::vector<Run> runs = runs_of(profile);
  std::vector<std::string> items;
  Index count = 0, unlisted = 0;
  for (const auto [first, last] : runs) {
    count += last - first + 1;
    if (items.size() == runs_listed)
      unlisted += last - first + 1;
    else
      items.push_back(first == last ? formatted("{}", first) : formatted("{} to {}", first, last));
  }
  if (unlisted > 0) items.push_back(formatted("{} more", unlisted));
  return formatted("{} {}", count == 1 ? noun.one : noun.many, enumerated(items));
}

std::string list_lines(const Period& period, Noun noun) {
  return formatted("{} of every {}", list_lines(period.marks, noun), period.marks.size());
}

Index tile_ending_at(Index line) {
  const Index tile = std::min<Index>(line & -line, 256);
  return tile >= 4 ? tile : 0;
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] += 'A' - 'a';
  return text;
}

std::string enumerated(const std::vector<std::string>& items) {
  if (items.size() < 2) return joined(items, "");
  return joined(std::span(items).first(items.size() - 1), ", ") + " and " + items.back();
}

std::string enumerated(const std::vector<std::string>& items, std::size_t most) {
  if (items.size() <= most) return enumerated(items);
  return joined(std::span(items).first(most), ", ") + ", and so on";
}

}  // namespace clgemm::diagnosis
