// How level 3 cuts its matrices into the blocks that GEMM takes.
#pragma once

#include "blas/steps.hpp"

namespace clgemm::blas {

/// `count` blocks of one size, each `spacing` rows and columns on from the last.
struct Blocks {
  Index row, col, rows, cols;
  Index count = 1, spacing = 0;

  Blocks transposed() const { return {col, row, cols, rows, count, spacing}; }

  /// The blocks of a matrix as a batch. If there are several, its own batch is 1.
  View of(const View& matrix) const;
  /// In the same way, the whole rows that they lie in, and the rows that have their columns'
  /// numbers.
  View rows_of(const View& matrix) const;
  View cols_of(const View& matrix) const { return transposed().rows_of(matrix); }
};

/// The squares of up to `leaf` rows on the diagonal of n x n matrices.
std::vector<Blocks> diagonal_blocks(Index n, Index leaf, Index batch);

/// The rest of a triangle, as recursive halving gives it, with each level's blocks together.
std::vector<Blocks> off_diagonal_blocks(Index n, Index leaf, Triangle triangle, Index batch);

}  // namespace clgemm::blas
