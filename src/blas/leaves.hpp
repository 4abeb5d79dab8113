// The blocks on the diagonal of TRMM and TRSM. See cl_kernels/blas/leaf.cl.
#pragma once

#include "blas/level3.hpp"

namespace clgemm::blas {

class Leaves {
 public:
  Leaves(Steps& steps, Triangular what, Type type, bool has_sums);

  /// The most rows in a block: a power of two.
  Index size() const { return size_; }

  /// All blocks of A at once. `sums` has B's shape, and lies as B does.
  void apply(Scalar alpha, const View& a, const View& b, const std::optional<View>& sums) const;

 private:
  Index share_of_columns(Index blocks, Index cols) const;
  void prove(Trial& trial, Type type, bool has_sums) const;

  Steps& steps_;
  Triangular what_;
  Index size_ = 0, items_ = 1;
  Index cols_ = 0;  ///< Those of a work-group's tile, or a thread's strip.
  ProgramSource source_;
};

}  // namespace clgemm::blas
