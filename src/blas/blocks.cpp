#include "blas/blocks.hpp"

namespace clgemm::blas {
namespace {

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

}  // namespace clgemm::blas
