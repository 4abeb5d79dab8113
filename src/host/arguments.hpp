// The arguments of a routine as its caller gave them, in either interface.
#pragma once

#include "host/call.hpp"

namespace clgemm::host {

struct Array {
  const void* data = nullptr;
  Index ld = 1;
};

/// Choices are letters, of either case. What a routine does not take keeps its default.
struct Arguments {
  Routine routine;
  Type type;
  char order = 'C';  ///< Or 'R', for row-major.
  char side = 'L', triangle = 'L', op_a = 'N', op_b = 'N', diagonal = 'N';
  Index m = 0, n = 0, k = 0;
  Scalar alpha;
  Array a, b;
  Scalar beta;
  Array c;  ///< Also the B of TRMM and TRSM.
};

/// Nothing, if the reference BLAS would take an error exit.
std::optional<Call> to_call(Arguments given);

}  // namespace clgemm::host
