// A Gemm with the library's rules applied, so that nothing after it has to know them.
#pragma once

#include "reference/gemm.hpp"
#include "reference/tolerance.hpp"

#include <vector>

namespace clgemm::reference {

inline constexpr Index no_group = -1;

struct Problem {
  /// An m x n term beside the product: beta * C or the bias.
  struct Addend {
    Scalar factor;
    HostView view;
  };

  /// Throws Error if the operands do not fit together.
  explicit Problem(const Gemm& gemm);

  /// Throws Error unless `result` has the shape and type of C.
  void check_result(const HostView& result) const;

  bool has_groups() const { return !offsets.empty(); }
  /// The group that has this row, or else `no_group`. Without groups, `entry`.
  Index entry_of_inputs(Index entry, Index row) const;
  Index entry_of_c(Index of_inputs) const { return has_groups() ? 0 : of_inputs; }

  Type type;     ///< Of the result.
  Scalar alpha;  ///< Rounded to the sum type.
  Index batch, m, n;
  Index k;  ///< 0 if alpha is, or if there are offsets but no group.
  /// The groups, or else the batch. Every view has as many entries, if need be with a stride of 0.
  Index entries;
  std::vector<Index> offsets;
  Input a, b;
  HostView c;
  std::vector<Addend> addends;
  std::optional<HostView> gate, residual;
  Tolerance tolerance;
};

/// Throws Error unless they rise, or stay, from 0 or more to `rows` or fewer.
void check_offsets(const std::vector<Index>& offsets, Index rows);

}  // namespace clgemm::reference
