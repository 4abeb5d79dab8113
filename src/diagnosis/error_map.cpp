#include "diagnosis/error_map.hpp"

#include "core/arithmetic.hpp"

#include <bit>

namespace clgemm::diagnosis {
namespace {

/// The exponent of the least power of two that cuts `extent` into at most `most` pieces.
int shift_for(Index extent, Index most) {
  return std::countr_zero(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(extent, most))));
}

}  // namespace

void ErrorMap::mark_the_rest_right() {
  std::ranges::replace(marks_, static_cast<std::byte>(Mark::unknown),
                       static_cast<std::byte>(Mark::right));
}

Census ErrorMap::census() const {
  Census all;
  for_each([&](const Position&, Mark mark) { all.add(mark); });
  return all;
}

Picture ErrorMap::picture(Index most_height, Index most_width) const {
  if (size() == 0) return {};
  const int down = shift_for(batch_ * rows_, most_height), across = shift_for(cols_, most_width);
  Picture picture{.cell_rows = Index{1} << down, .cell_cols = Index{1} << across};
  picture.height = ceil_div(batch_ * rows_, picture.cell_rows);
  picture.width = ceil_div(cols_, picture.cell_cols);
  picture.cells.resize(picture.height * picture.width);
  for_each([&](const Position& at, Mark mark) {
    const Index y = (at.entry * rows_ + at.row) >> down;
    picture.cells[y * picture.width + (at.col >> across)].add(mark);
  });
  return picture;
}

}  // namespace clgemm::diagnosis
