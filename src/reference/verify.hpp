// Decides whether a computed product is right, up to the rounding that its types allow.
#pragma once

#include "reference/gemm.hpp"

#include <string_view>
#include <vector>

namespace clgemm::reference {

enum class Method {
  full,         ///< Every element is recomputed.
  projections,  ///< Random projections screen all rows; flagged and sampled rows are recomputed.
  sampled_rows  ///< Sampled rows alone are recomputed: an activation defeats projections.
};

std::string_view name_of(Method method);

/// One element of a result beside its reference value.
struct Comparison {
  Index entry = 0, row = 0, col = 0;
  Scalar got, expected;
  double error = 0;  ///< Infinite if one side is not finite and the other does not match it.
  double bound = 0;  ///< The largest error that rounding can explain.

  bool right() const { return error <= bound; }
};

struct Verdict {
  Method method = Method::full;
  Index rows = 0;             ///< In all entries of the batch.
  Index rows_recomputed = 0;  ///< The figures below are of these rows.
  Index rows_unchecked = 0;   ///< Flagged, but left alone: the result was wrong enough already.
  Index wrong = 0;
  Comparison worst;                    ///< The largest error relative to its bound.
  std::vector<Comparison> mismatches;  ///< The first 20 wrong elements by entry, row and column.
  /// So many flags proved false that the screen fell back on its rigorous, wider threshold.
  bool screen_loosened = false;
  /// |result - exact| / |exact| in the Frobenius norm, where the exact value is finite. It leaves
  /// out the flagged rows, so that all results of one product are measured on the same rows.
  double relative_error = 0;
  Bound bound = Bound::worst_case;

  bool right() const { return wrong == 0; }
};

/// Compares `result` with the product. Without a method, the size of the product picks one.
/// With an activation, `projections` becomes `sampled_rows`. Throws Error if shapes or types
/// differ.
Verdict verify(const Gemm& gemm, const HostView& result, std::optional<Method> method = {});

}  // namespace clgemm::reference
