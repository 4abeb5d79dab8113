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

/// The workspace, and how many things it holds.
struct Stage {
  cl_mem buffer = nullptr;
  Index offset = 0;  ///< In bytes.
  Index count = 0;
};

/// Room for up to `wanted` things of so many bytes, or for none. It holds what the device works on
/// best at a time, but at least `least` of them if it can.
inline Stage take_stage(Steps& steps, Index bytes, Index least, Index wanted) {
  // On a CPU this stays in the caches. On a GPU it is enough to hide the cost of the launches.
  const Index best = steps.device().compute_units * (Index{2} << 20);
  Index count = std::min({wanted, std::max(best / bytes, least), steps.workspace_limit() / bytes});
  for (; count > 0; count /= 2) {
    const Loan& loan = steps.shared_workspace(count * bytes);
    if (loan.buffer() != nullptr) return {loan.buffer(), loan.offset, count};
  }
  return {};
}

}  // namespace clgemm::blas
