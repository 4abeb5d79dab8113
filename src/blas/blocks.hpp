// How level 3 cuts its matrices into what GEMM takes and what the workspace holds.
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

/// Some matrices of a batch.
struct Entries {
  Index first, count;

  View of(View view) const {
    view.layout.offset += first * view.layout.batch_stride;
    view.layout.batch = count;
    return view;
  }
};

/// The workspace as matrices with aligned lines.
class Room {
 public:
  /// For as many of `batch` matrices of `lines` x `length` as fit. Failing that, one with fewer
  /// lines, or with `square`, smaller both ways. They fit transposed too.
  Room(Steps& steps, Type type, Index lines, Index length, Index batch, bool square = false);

  explicit operator bool() const { return buffer_ != nullptr; }
  Index lines() const { return lines_; }

  /// The batch, in parts that fit.
  std::vector<Entries> parts_of(Index batch) const;

  /// Matrices of the shape and batch of `model`, whose lines are its rows or its columns.
  View like(const View& model, bool by_rows = true) const;

 private:
  Index pitch(Index length) const;

  Type type_;
  Index lines_, batch_;
  cl_mem buffer_ = nullptr;
  Index offset_ = 0;
};

}  // namespace clgemm::blas
