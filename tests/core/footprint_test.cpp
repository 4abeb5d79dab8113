#include "core/footprint.hpp"

#include "support/catch.hpp"

#include <algorithm>
#include <random>
#include <set>

namespace clgemm {
namespace {

auto drawing_from(std::mt19937& engine) {
  return
      [&](Index low, Index high) { return low + static_cast<Index>(engine() % (high - low + 1)); };
}

Footprint draw(std::mt19937& engine) {
  const auto between = drawing_from(engine);
  return {{between(1, 4), between(1, 4), between(-3, 14), between(-3, 9), between(0, 30),
           between(1, 3), between(-5, 40)},
          Index{2} << between(0, 2),
          2 * between(0, 8)};
}

/// A triangle, a band, both, or a packed triangle.
Footprint draw_structured(std::mt19937& engine) {
  const auto between = drawing_from(engine);
  Footprint print = draw(engine);
  Layout& layout = print.layout;
  Structure& structure = print.structure;
  structure.triangle = static_cast<Triangle>(between(0, 2));
  const bool triangle = structure.triangle != Triangle::both;
  if (triangle) layout.cols = layout.rows;
  if (triangle && between(0, 2) == 0) {
    structure.packed = true;
    layout.row_stride = 0;
    layout.col_stride = std::array{1, 2, -1}.at(between(0, 2));
    if (between(0, 1) == 0) layout = layout.transposed();
    return print;
  }
  structure.unit_diagonal = triangle && between(0, 1) == 0;
  if (!triangle || between(0, 1) == 0) structure.band = {between(0, 4), between(0, 4)};
  return print;
}

/// Of one entry, from the definitions. A packed triangle is one run, whatever its order.
std::vector<Index> indices_of(const Footprint& print, Index entry) {
  const Layout& layout = print.layout;
  const Structure& structure = print.structure;
  const Band band = structure.band.value_or(Band{layout.rows, layout.cols});
  std::vector<Index> indices;
  for (Index row = 0; row < layout.rows; ++row) {
    for (Index col = 0; col < layout.cols; ++col) {
      if (row - col > (structure.triangle == Triangle::upper ? 0 : band.below) ||
          col - row > (structure.triangle == Triangle::lower ? 0 : band.above) ||
          (row == col && structure.unit_diagonal))
        continue;
      const Index count = std::ssize(indices);
      indices.push_back(structure.packed ? layout.index(entry, count, count)
                                         : layout.index(entry, row, col));
    }
  }
  return indices;
}

std::set<Index> bytes_of(const Footprint& print) {
  std::set<Index> bytes;
  for (Index entry = 0; entry < print.layout.batch; ++entry)
    for (const Index index : indices_of(print, entry))
      for (Index byte = 0; byte < print.element_size; ++byte)
        bytes.insert(print.origin + index * print.element_size + byte);
  return bytes;
}

bool share_a_listed_byte(const Footprint& first, const Footprint& second) {
  const std::set<Index> ours = bytes_of(first);
  return std::ranges::any_of(bytes_of(second), [&](Index byte) { return ours.contains(byte); });
}

TEST_CASE("overlap agrees with listing every byte") {
  std::mt19937 engine(7);
  int overlapping = 0;
  constexpr int rounds = 20000;
  for (int round = 0; round < rounds; ++round) {
    const Footprint first = draw(engine);
    const Footprint second = draw(engine);
    const std::set<Index> ours = bytes_of(first);
    const bool meet = share_a_listed_byte(first, second);
    const Layout& layout = first.layout;
    INFO(describe(layout) << " and " << describe(second.layout));
    REQUIRE(overlaps(first, second) == meet);
    REQUIRE(overlaps_itself(layout) ==
            (std::ssize(ours) < layout.rows * layout.cols * layout.batch * first.element_size));
    overlapping += meet ? 1 : 0;
  }
  CHECK(overlapping > rounds / 10);
  CHECK(overlapping < rounds * 9 / 10);
}

TEST_CASE("the overlap of triangles, bands and packed matrices agrees with listing every byte") {
  std::mt19937 engine(8);
  for (int round = 0; round < 20000; ++round) {
    const Footprint first = draw_structured(engine);
    const Footprint second = round % 2 == 0 ? draw(engine) : draw_structured(engine);
    INFO("round " << round << ": " << describe(first.layout) << " and " << describe(second.layout));
    const bool meet = share_a_listed_byte(first, second);
    REQUIRE(overlaps(first, second) == meet);
    REQUIRE(overlaps(second, first) == meet);
  }
}

TEST_CASE("a region has the listed elements, and its hull reaches just as far") {
  std::mt19937 engine(9);
  for (int round = 0; round < 20000; ++round) {
    Footprint print = draw_structured(engine);
    print.structure.unit_diagonal = false;
    print.layout.batch = 1;
    INFO("round " << round << ": " << describe(print.layout));
    const std::vector<Index> listed = indices_of(print, 0);
    const Region region(print.layout, print.structure);
    const Region turned(print.layout.transposed(), print.structure.transposed());
    std::vector<Index> indices;
    for (Index row = 0; row < region.stored_rows(); ++row) {
      for (Index col = region.first_col(row); col < region.end_col(row); ++col) {
        indices.push_back(region.index(0, row, col));
        REQUIRE(turned.index(0, col, row) == indices.back());
      }
    }
    REQUIRE(std::ranges::is_permutation(indices, listed));
    // As in BLAS, a dense triangle needs the memory of its square.
    if (!print.structure.band && !print.structure.packed) continue;
    const Reach reach =
        reach_of(hull_of(print.layout, print.structure).value_or(Layout{})).value_or(Reach{});
    REQUIRE(reach.lowest == std::ranges::min(listed));
    REQUIRE(reach.highest == std::ranges::max(listed));
  }
}

TEST_CASE("the overlap of long vectors with unrelated strides agrees with marking every element") {
  std::mt19937 engine(10);
  const auto between = drawing_from(engine);
  constexpr int rounds = 60;
  int overlapping = 0;
  for (int round = 0; round < rounds; ++round) {
    // Their steps have a common divisor, so that it is the offset and the batch that decide.
    const Index unit = between(2, 6), length = between(70'000, 100'000);
    const auto draw_vectors = [&] {
      const Index step = unit * between(1, 5);
      return Layout{length, 1, step, 1, between(0, 5), 2, step * length + between(0, 9)};
    };
    const Layout first = draw_vectors(), second = draw_vectors();
    std::vector<bool> marked(std::max(first.end(), second.end()));
    bool meet = false;
    for (Index i = 0; i < 2 * length; ++i) marked[first.index(i % 2, i / 2, 0)] = true;
    for (Index i = 0; i < 2 * length; ++i) meet = meet || marked[second.index(i % 2, i / 2, 0)];
    INFO(describe(first) << " and " << describe(second));
    REQUIRE(overlaps({first, 4, 0}, {second, 4, 0}) == meet);
    overlapping += meet ? 1 : 0;
  }
  CHECK(overlapping > rounds / 10);
  CHECK(overlapping < rounds * 9 / 10);
}

TEST_CASE("a huge layout that meets itself only far along its axes is found out") {
  // 70000 steps down are 70001 steps along.
  CHECK(overlaps_itself({70'001, 70'002, 700'010, 700'000, 0, 100'000, 7}));
  CHECK(overlaps_itself({1'000'001, 1'000'002, 1'000'001, 1'000'000}));
  CHECK(!overlaps_itself({1'000'000, 1'000'002, 1'000'001, 1'000'000}));
}

TEST_CASE("strides that are too tangled to decide are refused") {
  const Footprint first{{2000, 2000, 9'000'000'011, 7'000'000'003, 0, 2000, 5'000'000'017}, 1, 0};
  const Footprint second{
      {2000, 2000, 8'000'000'023, 6'000'000'007, 500'000'000, 2000, 4'000'000'009}, 1, 0};
  CHECK_THROWS_AS(overlaps(first, second), Error);
}

TEST_CASE("blocks of a huge matrix are told apart to the element") {
  constexpr Index ld = 10'000'019;
  const auto block = [](Index row, Index col, Index rows, Index cols) {
    return Footprint{{rows, cols, ld, 1, row * ld + col}, 8, 0};
  };
  const Footprint trailing = block(500, 500, 9'000'000, 9'000'000);
  CHECK(!overlaps(block(500, 0, 9'000'000, 500), trailing));
  CHECK(!overlaps(block(0, 500, 500, 9'000'000), trailing));
  CHECK(overlaps(block(9'000'499, 0, 1, 501), trailing));
}

TEST_CASE("the reach of a layout counts negative strides and refuses overflow") {
  const Reach reach = reach_of({3, 4, -10, 2, 25}).value_or(Reach{});
  CHECK(reach.lowest == 5);
  CHECK(reach.highest == 31);
  CHECK(!reach_of({5, 1, Index{1} << 62, 1}));
  CHECK(!reach_of({Index{1} << 40, Index{1} << 40, 0, 0}));
}

}  // namespace
}  // namespace clgemm
