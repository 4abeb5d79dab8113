// GER, SYR, HER, SYR2 and HER2. Each throws an Error for the first thing that is wrong.
#pragma once

#include "blas/steps.hpp"

namespace clgemm::blas {

/// A = alpha * x * transpose(y) + A
void ger(Steps& steps, Scalar alpha, const View& x, const View& y, const View& a);

/// A = P + A with P = alpha * x * transpose(x), or with the adjoint, in A's triangle.
void syr(Steps& steps, bool hermitian, Scalar alpha, const View& x, const View& a);

/// A = P + transpose(P) + A with P = alpha * x * transpose(y), or with adjoints, in A's triangle.
void syr2(Steps& steps, bool hermitian, Scalar alpha, const View& x, const View& y, const View& a);

}  // namespace clgemm::blas
