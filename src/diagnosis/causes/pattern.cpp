// Errors whose places repeat, or follow the edges of tiles.
#include "core/arithmetic.hpp"
#include "diagnosis/causes/causes.hpp"
#include "diagnosis/lines.hpp"

namespace clgemm::diagnosis::causes {
namespace {

constexpr Index largest_tile = 256;
/// The bits by which a pattern among single elements must beat chance.
constexpr double margin = 12;
constexpr Index longest_profile = 1 << 14;

constexpr const char* period_advice =
    "The period is likely a tile's size or a vector's width. Check that the work-items of a group "
    "cover their whole tile, in the loads and in the store, and that a barrier parts each write of "
    "local memory from its reads.";

Cause pattern(std::string evidence, std::string advice) {
  return {CauseId::pattern, 1, std::move(evidence), std::move(advice)};
}

/// How unlikely it is that scattered errors would all fall `inside`.
double bits_of_confinement(const Census& inside, const Census& all) {
  const auto spared = static_cast<double>(all.known - inside.known);
  return spared == 0 ? 0 : -spared * std::log2(1 - all.density());
}

/// Counts by the place in a tile, or by the tile.
struct Table {
  Index height, width;
  std::vector<Census> cells = std::vector<Census>(height * width);

  Census& at(Index y, Index x) { return cells[y * width + x]; }

  /// All cells with an error in them, together.
  Census touched() const {
    Census sum;
    for (const Census& cell : cells)
      if (cell.wrong > 0) sum += cell;
    return sum;
  }
  Index count_touched() const {
    return std::ranges::count_if(cells, [](const Census& cell) { return cell.wrong > 0; });
  }
};

/// A way to number the elements, so that those of one line share a number.
struct Axis {
  Noun noun;
  Index extent;
  Position strides;
  std::string_view remark = {};
};

/// "columns 16 to 31 of every 32", if the wrong lines have a period up to `longest`.
std::optional<std::string> period_along(const ErrorMap& map, const Axis& axis, Index longest) {
  std::vector<Census> lines(std::min(axis.extent, longest_profile));
  map.for_each([&](const Position& at, Mark mark) {
    const Index line =
        at.entry * axis.strides.entry + at.row * axis.strides.row + at.col * axis.strides.col;
    if (line < longest_profile) lines[line].add(mark);
  });
  Profile profile;
  profile.reserve(lines.size());
  Census touched;
  for (const Census& line : lines) {
    profile.push_back(line.wrong > 0 ? Mark::wrong : line.known > 0 ? Mark::right : Mark::unknown);
    if (line.wrong > 0) touched += line;
  }
  // Lines that are wrong throughout were not struck by chance, so they need less of a period.
  const bool solid =
      touched.density() >= 0.5 && touched.wrong >= 3 * std::ranges::count(profile, Mark::wrong);
  const std::optional<Period> period = period_of(profile);
  if (!period || std::ssize(period->marks) > longest || (!solid && period->bits < margin))
    return std::nullopt;
  return list_lines(*period, axis.noun) + std::string(axis.remark);
}

std::optional<Cause> find_period_along(const ErrorMap& map, const std::vector<Axis>& axes,
                                       Index longest) {
  std::vector<std::string> places;
  for (const Axis& axis : axes)
    if (std::optional<std::string> place = period_along(map, axis, longest))
      places.push_back(std::move(*place));
  if (places.empty()) return std::nullopt;
  return pattern(formatted("The wrong elements lie in {}.", joined(places, ", and in ")),
                 period_advice);
}

/// The rows and the columns of a tile that are wrong throughout, if they hold all of its errors.
std::optional<std::string> as_whole_lines(Table& tile) {
  Period rows{Profile(tile.height, Mark::wrong)}, cols{Profile(tile.width, Mark::wrong)};
  for (Index y = 0; y < tile.height; ++y)
    for (Index x = 0; x < tile.width; ++x)
      if (tile.at(y, x).wrong == 0) rows.marks[y] = cols.marks[x] = Mark::right;
  for (Index y = 0; y < tile.height; ++y)
    for (Index x = 0; x < tile.width; ++x)
      if (tile.at(y, x).wrong > 0 && rows.marks[y] == Mark::right && cols.marks[x] == Mark::right)
        return std::nullopt;
  return formatted("{} and in {}", list_lines(rows, row_noun), list_lines(cols, column_noun));
}

/// The same places in each tile: its edges, a diagonal, every second square.
std::optional<Cause> find_period_of_tiles(const ErrorMap& map) {
  Table largest{largest_tile, largest_tile};
  Census all;
  map.for_each([&](const Position& at, Mark mark) {
    largest.at(at.row % largest_tile, at.col % largest_tile).add(mark);
    all.add(mark);
  });

  std::optional<Table> best;
  double most_bits = margin;
  for (Index height = 2; height <= std::min(largest_tile, map.rows()); height *= 2) {
    for (Index width = 2; width <= std::min(largest_tile, map.cols()); width *= 2) {
      if (2 * height > map.rows() + height / 2 || 2 * width > map.cols() + width / 2) continue;
      Table tile{height, width};
      for (Index y = 0; y < largest_tile; ++y)
        for (Index x = 0; x < largest_tile; ++x) tile.at(y % height, x % width) += largest.at(y, x);
      const Census inside = tile.touched();
      if (inside.density() < 0.75 || inside.wrong < 2 * tile.count_touched()) continue;
      const double bits = bits_to_choose(all.known, all.wrong) -
                          bits_to_choose(inside.known, inside.wrong) -
                          bits_to_choose(height * width, tile.count_touched()) - 4;
      if (bits <= most_bits) continue;
      most_bits = bits;
      best = std::move(tile);
    }
  }
  if (!best) return std::nullopt;
  if (const std::optional<std::string> lines = as_whole_lines(*best))
    return pattern(formatted("The wrong elements lie in {}.", *lines), period_advice);
  return pattern(formatted("The same {} of the {} places of every {} x {} tile are wrong.",
                           best->count_touched(), best->cells.size(), best->height, best->width),
                 period_advice);
}

/// All is right in a rectangle from the first element on, and wrong beyond it.
std::optional<Cause> find_wrong_margin(const ErrorMap& map, const Census& all) {
  const Index m = map.rows(), n = map.cols();
  std::vector<Index> first_wrong(m, n);
  map.for_each([&](const Position& at, Mark mark) {
    if (mark == Mark::wrong) first_wrong[at.row] = std::min(first_wrong[at.row], at.col);
  });
  const auto is_edge = [](Index line, Index extent) {
    return line >= extent - 1 || tile_ending_at(line) != 0;
  };
  Index rows = 0, cols = 0;
  for (Index height = 1, width = n; height <= m; ++height) {
    width = std::min(width, first_wrong[height - 1]);
    const bool ends_here = height == m || first_wrong[height] < width;
    if (ends_here && is_edge(height, m) && is_edge(width, n) && height * width > rows * cols)
      std::tie(rows, cols) = std::pair(height, width);
  }

  Census below, beside, beyond;
  map.for_each([&](const Position& at, Mark mark) {
    if (at.row >= rows) below.add(mark);
    if (at.col >= cols) beside.add(mark);
    if (at.row >= rows || at.col >= cols) beyond.add(mark);
  });
  std::vector<std::string> places;
  for (const auto& [side, noun, first, extent] :
       {std::tuple(below, row_noun, rows, m), std::tuple(beside, column_noun, cols, n)}) {
    if (first == extent) continue;
    if (side.density() < 0.6) return std::nullopt;
    Profile profile(extent, Mark::wrong);
    std::fill_n(profile.begin(), first, Mark::right);
    places.push_back(list_lines(profile, noun));
  }
  if (bits_of_confinement(beyond, all) < margin) return std::nullopt;
  return pattern(
      formatted("The wrong elements lie in {}: at the end of C, from the edge of a tile on.",
                enumerated(places)),
      "Check the last tiles: that the grid is rounded up, and that their loads and stores "
      "test the bounds of all three of m, n and k.");
}

/// Each tile is right or wrong as a whole.
std::optional<Cause> find_wrong_tiles(const ErrorMap& map, const Census& all) {
  for (Index size = largest_tile; size >= 4; size /= 2) {
    const Index down = ceil_div(map.rows(), size);
    Table tiles{map.batch() * down, ceil_div(map.cols(), size)};
    if (down * tiles.width == 1) continue;
    map.for_each([&](const Position& at, Mark mark) {
      tiles.at(at.entry * down + at.row / size, at.col / size).add(mark);
    });
    const Census inside = tiles.touched();
    const auto is_mixed = [](const Census& tile) { return tile.wrong > 0 && tile.density() < 0.8; };
    if (std::ranges::any_of(tiles.cells, is_mixed) || bits_of_confinement(inside, all) < margin)
      continue;
    // Entries that are wrong as a whole say nothing of tiles.
    const Index per_entry = down * tiles.width;
    bool divides_an_entry = false;
    for (Index i = 0; i < std::ssize(tiles.cells); ++i)
      divides_an_entry |= (tiles.cells[i].wrong > 0) != (tiles.cells[i - i % per_entry].wrong > 0);
    if (!divides_an_entry) continue;
    return pattern(
        formatted(
            "The wrong elements fill {0} of the {1} tiles of {2} x {2}; the others are right.",
            tiles.count_touched(), tiles.cells.size(), size),
        "Check how work-groups are mapped to tiles. If other tiles are wrong in each "
        "run, look for a missing barrier.");
  }
  return std::nullopt;
}

}  // namespace

std::optional<Cause> find_period(const ErrorMap& map) {
  const auto [m, n] = std::pair(map.rows(), map.cols());
  std::optional<Cause> found = find_period_along(map,
                                                 {{column_noun, n, {.col = 1}},
                                                  {row_noun, m, {.row = 1}},
                                                  {entry_noun, map.batch(), {.entry = 1}}},
                                                 longest_profile);
  if (!found) found = find_period_of_tiles(map);
  // Whatever happens in each line has the period of a line, so this one must be shorter.
  if (!found)
    found = find_period_along(map, {{element_noun, m * n, {0, n, 1}, ", counted along the rows"}},
                              n - 1);
  if (!found)
    found = find_period_along(map, {{element_noun, m * n, {0, 1, m}, ", counted down the columns"}},
                              m - 1);
  return found;
}

std::optional<Cause> find_tile_edges(const ErrorMap& map) {
  const Census all = map.census();
  if (all.wrong < 4) return std::nullopt;
  const std::optional<Cause> at_end = find_wrong_margin(map, all);
  return at_end ? at_end : find_wrong_tiles(map, all);
}

}  // namespace clgemm::diagnosis::causes
