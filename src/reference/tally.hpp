// The score of some elements of a result.
#pragma once

#include "reference/tolerance.hpp"

namespace clgemm::reference {

/// A 2-norm that squares nothing that could overflow or vanish.
class Norm {
 public:
  void add(double x);
  void add(Scalar z);
  double value() const { return scale_ * std::sqrt(squares_); }

 private:
  double scale_ = 0, squares_ = 0;
};

class Tally {
 public:
  /// `doubt` is what Tolerance::doubt() says of it.
  void add(const Comparison& element, Scalar remainder, double size, double doubt);
  void add(const Tally& other);
  void note_beyond_worst_case() { verdict_.bound = Bound::worst_case; }

  /// All but its rows.
  Verdict verdict() const;
  /// Norms over the elements.
  double doubt() const { return doubt_.value(); }
  double expected() const { return expected_.value(); }
  double size() const { return size_.value(); }

 private:
  void note_if_worst(const Comparison& element);
  void note_mismatch(const Comparison& element);

  Verdict verdict_;
  double worst_severity_ = -1;
  Norm error_, doubt_, expected_, size_;
};

}  // namespace clgemm::reference
