#include "blas/blocks.hpp"

#include "core/arithmetic.hpp"

#include <bit>

namespace clgemm::blas {
namespace {

/// With fewer, the launches would cost more than the workspace saves.
constexpr Index fewest_lines = 16;

View repeated(View block, Index count, Index stride) {
  if (count > 1) block.layout.batch = count, block.layout.batch_stride = stride;
  return block;
}

/// A batch has no second stride, so in one, each block goes alone.
void add(std::vector<Blocks>& all, const Blocks& blocks, Index batch) {
  if (blocks.count == 0 || blocks.rows <= 0) return;
  if (batch == 1) return all.push_back(blocks);
  for (Index shift = 0; shift < blocks.count * blocks.spacing; shift += blocks.spacing)
    all.push_back({blocks.row + shift, blocks.col + shift, blocks.rows, blocks.cols});
}

}  // namespace

View Blocks::of(const View& matrix) const {
  return repeated(matrix.block(row, col, rows, cols), count,
                  spacing * (matrix.layout.row_stride + matrix.layout.col_stride));
}

View Blocks::rows_of(const View& matrix) const {
  return repeated(matrix.block(row, 0, rows, matrix.layout.cols), count,
                  spacing * matrix.layout.row_stride);
}

std::vector<Blocks> diagonal_blocks(Index n, Index leaf, Index batch) {
  std::vector<Blocks> all;
  const Index rest = n % leaf;
  add(all, {0, 0, leaf, leaf, n / leaf, leaf}, batch);
  add(all, {n - rest, n - rest, rest, rest, 1, leaf}, batch);
  return all;
}

std::vector<Blocks> off_diagonal_blocks(Index n, Index leaf, Triangle triangle, Index batch) {
  std::vector<Blocks> all;
  for (Index side = leaf; side < n; side *= 2) {
    const Index pairs = n / (2 * side), end = pairs * 2 * side;
    add(all, {side, 0, side, side, pairs, 2 * side}, batch);
    add(all, {end + side, end, n - end - side, side, 1, side}, batch);
  }
  if (triangle == Triangle::upper) std::ranges::transform(all, all.begin(), &Blocks::transposed);
  return all;
}

Room::Room(Steps& steps, Type type, Index lines, Index length, Index batch, bool square)
    : type_(type), lines_(lines) {
  const Index elements = steps.workspace_limit() / size_of(type);
  const auto each = [&] { return pitch(lines_) * pitch(square ? lines_ : length); };
  while (each() > elements && lines_ > fewest_lines)
    lines_ = static_cast<Index>(std::bit_floor<std::uint64_t>(lines_ - 1));
  batch_ = std::clamp<Index>(elements / each(), 1, batch);
  const Loan& loan = steps.shared_workspace(batch_ * each() * size_of(type));
  buffer_ = loan.buffer(), offset_ = loan.offset / size_of(type);
}

Index Room::pitch(Index length) const {
  const Index bytes = length * size_of(type_);
  return round_up(bytes, bytes < 1024 ? 16 : 128) / size_of(type_);
}

std::vector<Entries> Room::parts_of(Index batch) const {
  std::vector<Entries> parts;
  parts.reserve(ceil_div(batch, batch_));
  for (Index first = 0; first < batch; first += batch_)
    parts.push_back({first, std::min(batch_, batch - first)});
  return parts;
}

View Room::like(const View& model, bool by_rows) const {
  if (!by_rows) return like(model.transposed()).transposed();
  const Layout& shape = model.layout;
  const Index stride = pitch(shape.cols);
  return {"the workspace",
          buffer_,
          type_,
          {shape.rows, shape.cols, stride, 1, offset_, shape.batch, shape.rows * stride}};
}

}  // namespace clgemm::blas
