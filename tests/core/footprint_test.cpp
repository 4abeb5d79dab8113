#include "core/footprint.hpp"

#include "support/catch.hpp"

#include <algorithm>
#include <random>
#include <set>

namespace clgemm {
namespace {

Footprint draw(std::mt19937& engine) {
  const auto between = [&](Index low, Index high) {
    return low + static_cast<Index>(engine() % (high - low + 1));
  };
  return {{between(1, 4), between(1, 4), between(-3, 14), between(-3, 9), between(0, 30),
           between(1, 3), between(-5, 40)},
          Index{2} << between(0, 2),
          2 * between(0, 8)};
}

std::set<Index> bytes_of(const Footprint& print) {
  std::set<Index> bytes;
  for (Index entry = 0; entry < print.layout.batch; ++entry)
    for (Index row = 0; row < print.layout.rows; ++row)
      for (Index col = 0; col < print.layout.cols; ++col)
        for (Index byte = 0; byte < print.element_size; ++byte)
          bytes.insert(print.origin + print.layout.index(entry, row, col) * print.element_size +
                       byte);
  return bytes;
}

TEST_CASE("overlap agrees with listing every byte") {
  std::mt19937 engine(7);
  int overlapping = 0;
  constexpr int rounds = 20000;
  for (int round = 0; round < rounds; ++round) {
    const Footprint first = draw(engine);
    const Footprint second = draw(engine);
    const std::set<Index> ours = bytes_of(first);
    const bool meet =
        std::ranges::any_of(bytes_of(second), [&](Index byte) { return ours.contains(byte); });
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
