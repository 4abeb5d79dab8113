// Operands that are laid out in the workspace for GEMM, a piece of a batch at a time.
#pragma once

#include "blas/steps.hpp"
#include "core/arithmetic.hpp"

namespace clgemm::blas {

/// Elements in 16 bytes: GEMM is quickest on rows that start so far apart.
constexpr Index pitch_unit(Type type) { return 16 / size_of(type); }

/// Row-major matrices with such rows, one after another.
constexpr Layout pitched(Index rows, Index cols, Index batch, Type type) {
  return Layout::dense(rows, round_up(cols, pitch_unit(type)), Order::row_major, batch)
      .block(0, 0, rows, cols);
}

/// Takes a workspace for up to `wanted` things of so many bytes, and returns how many, which may be
/// 0. That is what the device works on best at a time, but at least `least` if there is room.
Index take_workspace(Steps& steps, Index bytes, Index least, Index wanted);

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
class Workspace {
 public:
  /// For as many of `batch` matrices of `lines` x `length` as fit. Failing that, one with fewer
  /// lines, or with `square`, smaller both ways. They fit transposed too.
  Workspace(Steps& steps, Type type, Index lines, Index length, Index batch, bool square = false);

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
};

}  // namespace clgemm::blas
