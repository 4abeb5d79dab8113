// A Gemm with the library's rules applied, so that nothing after it has to know them.
#pragma once

#include "reference/gemm.hpp"
#include "reference/tolerance.hpp"

#include <vector>

namespace clgemm::reference {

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

  Type type;     ///< Of the result.
  Scalar alpha;  ///< Rounded to the sum type.
  Index batch, m, n;
  Index k;        ///< 0 if alpha is.
  HostView a, b;  ///< Broadcast to the batch.
  std::vector<Addend> addends;
  Tolerance tolerance;
};

}  // namespace clgemm::reference
