// Decides whether a computed product is right, up to the rounding that its types allow.
#pragma once

#include "reference/gemm.hpp"

#include <vector>

namespace clgemm::reference {

/// One element of a result beside its reference value.
struct Comparison {
  Index entry = 0, row = 0, col = 0;
  Scalar got, expected;
  double error = 0;  ///< Infinite if one side is not finite and the other does not match it.
  double bound = 0;  ///< The largest error that rounding can explain.

  bool right() const { return error <= bound; }
};

/// Errors beyond this share of a product are not called right, even if its sums can cause them.
inline constexpr double most_doubt = 0.01;

/// Right, wrong or undecided.
struct Verdict {
  Index rows = 0;  ///< In all entries of the batch.
  Index wrong = 0;
  Comparison worst;                    ///< The largest error relative to its bound.
  std::vector<Comparison> mismatches;  ///< The first 20 wrong elements by entry, row and column.
  /// |result - exact| / |exact| in the Frobenius norm, where the exact value is finite.
  double relative_error = 0;
  double doubt = 0;                ///< The same, of the errors that only the sums can excuse.
  Bound bound = Bound::usual;      ///< The worst case, if an element is beyond even that.
  bool of_pre_activation = false;  ///< All this is of that output, and C has no wrong element.

  bool right() const { return wrong == 0 && doubt <= most_doubt; }
  /// Rounding can explain every error, but then it can explain a fault too.
  bool undecided() const { return wrong == 0 && !right(); }
};

/// Hears of each wrong element, from several threads at once.
using OnWrong = std::function<void(const Comparison&)>;

/// Compares every element of `result` with the product. Throws Error if shapes or types differ.
Verdict verify(const Gemm& gemm, const HostView& result, const OnWrong& on_wrong = {});

/// Of so many neighbours in a row or a column, a sample holds one. It is a prime, so that no place
/// in a kernel's tile escapes.
inline constexpr Index sample_period = 31;

/// Whether each entry takes so long to recompute that a benchmark should make do with a sample.
bool is_worth_sampling(const Gemm& gemm);
/// As verify(), of every 31st diagonal. Fewer rows or columns than that are taken in turn.
Verdict verify_sample(const Gemm& gemm, const HostView& result);

}  // namespace clgemm::reference
