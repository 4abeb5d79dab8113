// SYMM and HEMM spell out their matrix in the workspace. The updates of rank k and 2k leave there
// the products that reach beyond their triangle.
#include "blas/blend.hpp"
#include "blas/blocks.hpp"
#include "blas/level3.hpp"
#include "blas/plain_level3.hpp"
#include "blas/rules.hpp"
#include "blas/workspace.hpp"

namespace clgemm::blas {
namespace {

/// The side of the squares that an update of rank k computes whole, for the sake of half of each.
/// On a GPU, smaller ones must save more than the launch that they add.
Index update_leaf(const Steps& steps, const View& a) {
  const Index parts = parts_of(a.type);
  const bool is_long =
      a.layout.cols * parts * parts >= (steps.device().compute_units << 16) / a.layout.rows;
  return steps.in_threads() || (is_long && !is_16_bit(a.type)) ? 128 : 256;
}

View mirrored(const View& view, Mirror mirror) {
  return view.transposed().conjugated(mirror == Mirror::hermitian);
}

Mask triangle_of(const View& view, Mirror mirror) {
  return {.triangle = view.structure.triangle,
          .hermitian = mirror == Mirror::hermitian && is_complex(view.type)};
}

/// Writes out the rows of A from `first` on.
void spell_out(Steps& steps, Mirror mirror, const View& a, Index first, const View& rows) {
  for (const bool stored : {true, false}) {
    const View half = stored ? a : mirrored(a, mirror);
    Mask mask = triangle_of(half, mirror);
    mask.diagonal = first, mask.strict = !stored;
    blend(steps, 1, half.block(first, 0, rows.layout.rows, rows.layout.cols), 0, rows, mask);
  }
}

void update_rank_k(Steps& steps, Mirror mirror, Scalar alpha, const View& a, Scalar beta,
                   const View& c) {
  const Index n = c.layout.rows, batch = c.layout.batch, leaf = std::min(update_leaf(steps, a), n);
  const Workspace workspace(steps, sum_type(a.type), leaf, leaf, batch > 1 ? batch : n / leaf,
                            true);
  const auto right = [&](const Blocks& blocks) { return mirrored(blocks.cols_of(a), mirror); };

  for (const Blocks& blocks :
       off_diagonal_blocks(n, workspace.lines(), c.structure.triangle, batch))
    steps.gemm(alpha, blocks.rows_of(a), right(blocks), beta, blocks.of(c));
  for (const Blocks& blocks : diagonal_blocks(n, workspace.lines(), batch)) {
    View squares = blocks.of(c);
    squares.structure = c.structure;
    if (!workspace) {
      multiply_plainly(steps, mirror, alpha, blocks.rows_of(a), right(blocks), beta, squares);
      continue;
    }
    for (const Entries& part : workspace.parts_of(squares.layout.batch)) {
      const View product = workspace.like(part.of(squares), c.layout.lies_along_rows());
      steps.gemm(alpha, part.of(blocks.rows_of(a)), part.of(right(blocks)), 0, product);
      blend(steps, 1, product, beta, part.of(squares), triangle_of(c, mirror));
    }
  }
}

/// One block of C's triangle. On the diagonal, one whole product has all that the triangle needs.
void update_block(Steps& steps, Mirror mirror, Scalar alpha, const View& a, const View& b,
                  Scalar beta, const View& c, const Blocks& block, const Workspace& workspace) {
  const View sums = workspace.like(block.of(c), c.layout.lies_along_rows());
  const Mask mask = block.row == block.col ? triangle_of(c, mirror) : Mask{};
  steps.gemm(alpha, block.rows_of(a), mirrored(block.cols_of(b), mirror), 0, sums);
  if (block.row == block.col) {
    blend(steps, 1, mirrored(sums, mirror), 1, sums, mask);
  } else {
    steps.gemm(mirror == Mirror::hermitian ? std::conj(alpha) : alpha, block.rows_of(b),
               mirrored(block.cols_of(a), mirror), 1, sums);
  }
  blend(steps, 1, sums, beta, block.of(c), mask);
}

void update_rank_2k(Steps& steps, Mirror mirror, Scalar alpha, const View& a, const View& b,
                    Scalar beta, const View& c) {
  const Index n = c.layout.rows;
  const Workspace workspace(steps, sum_type(a.type), n, n, c.layout.batch, true);
  if (!workspace)
    return multiply_plainly(steps, mirror, alpha, a, mirrored(b, mirror), beta, c, true);
  const Index side = workspace.lines();
  for (const Entries& part : workspace.parts_of(c.layout.batch)) {
    for (Index row = 0; row < n; row += side) {
      for (Index col = 0; col <= row; col += side) {
        const Blocks block{row, col, std::min(side, n - row), std::min(side, n - col)};
        update_block(steps, mirror, alpha, part.of(a), part.of(b), beta, part.of(c),
                     c.structure.triangle == Triangle::lower ? block : block.transposed(),
                     workspace);
      }
    }
  }
}

}  // namespace

void symm(Steps& steps, Mirror mirror, bool on_the_right, Scalar alpha, View a, View b, Scalar beta,
          View c) {
  check_matrix(a, {.triangle = true});
  check_matrix(b);
  check_matrix(c);
  check_types(a, {&b});
  check_type(c, a.type, a, true);
  const Index n = a.layout.rows;
  check_shape(b, on_the_right ? b.layout.rows : n, on_the_right ? n : b.layout.cols, "to match A");
  check_shape(c, b.layout.rows, b.layout.cols, "to match B");
  share_batch(c, {&a, &b});
  alpha = checked_scalar("alpha", alpha, a.type);
  beta = checked_scalar("beta", beta, a.type);
  if (c.layout.empty()) return;
  if (alpha == 0.0) return claim_and_scale(steps, beta, c);
  steps.claim({{a, Access::read}, {b, Access::read}, {c, access_for(beta)}});
  if (on_the_right) a = a.transposed(), b = b.transposed(), c = c.transposed();

  const Workspace workspace(steps, a.type, n, n, c.layout.batch);
  if (!workspace) return multiply_plainly(steps, mirror, alpha, a, b, beta, c);
  for (const Entries& part : workspace.parts_of(c.layout.batch)) {
    for (Index first = 0; first < n; first += workspace.lines()) {
      const Blocks panel{first, 0, std::min(workspace.lines(), n - first), n};
      const View rows = workspace.like(panel.of(part.of(a)));
      spell_out(steps, mirror, part.of(a), first, rows);
      steps.gemm(alpha, rows, part.of(b), beta, panel.rows_of(part.of(c)));
    }
  }
}

void rank_k(Steps& steps, Mirror mirror, Scalar alpha, View a, std::optional<View> b, Scalar beta,
            const View& c) {
  View& second = b ? *b : a;
  check_matrix(a);
  check_matrix(second);
  check_matrix(c, {.triangle = true});
  check_types(a, {&second});
  check_type(c, a.type, a, true);
  check_shape(second, a.layout.rows, a.layout.cols, "to match A");
  check_shape(c, a.layout.rows, a.layout.rows, "to match A");
  share_batch(c, {&a, &second});
  alpha = checked_scalar("alpha", alpha, a.type);
  beta = checked_scalar("beta", beta, a.type);
  if (c.layout.empty()) return;
  if (alpha == 0.0 || a.layout.cols == 0)
    return claim_and_scale(steps, beta, c, triangle_of(c, mirror));
  steps.claim({{a, Access::read}, {second, Access::read}, {c, access_for(beta)}});
  if (b) return update_rank_2k(steps, mirror, alpha, a, *b, beta, c);
  update_rank_k(steps, mirror, alpha, a, beta, c);
}

}  // namespace clgemm::blas
