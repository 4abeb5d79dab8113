// A batch whose entries each have their own places and scalars. See cl_kernels/common/list.cl.
#pragma once

#include "gemm/problem.hpp"
#include "runtime/operand.hpp"
#include "runtime/step_list.hpp"

#include <array>
#include <span>

namespace clgemm::engine {

struct ListEntry {
  Scalar alpha, beta;
  std::array<Index, 3> offsets;  ///< Of A, B and C. Only their differences count.
};

/// The entries of a call whose other operands are those of the first. Whoever makes one has checked
/// the scalars and places of the rest. Either all have an alpha of 0, or none.
struct List {
  std::span<const ListEntry> entries;
  bool transposed = false, conjugated = false;  ///< What has been done to the call since.

  /// The first entry's problem, for all of them.
  Problem whole(Problem first) const;
  /// Returns the view that kernels take in place of a bias.
  runtime::View upload(Type input, runtime::StepList& steps) const;
};

}  // namespace clgemm::engine
