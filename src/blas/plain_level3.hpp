// Level 3 for a call that has no workspace. See cl_kernels/blas/plain_level3.cl.
#pragma once

#include "blas/level3.hpp"

namespace clgemm::blas {

/// C = P + beta * C with P = alpha * A * B. An A with a triangle is mirrored, and of a C with one,
/// only that is written. `twice` adds the mirror image of P.
void multiply_plainly(Steps& steps, Mirror mirror, Scalar alpha, const View& a, const View& b,
                      Scalar beta, const View& c, bool twice = false);

/// B, which is not conjugated, is multiplied or solved from the left.
void substitute_plainly(Steps& steps, Triangular what, Scalar alpha, const View& a, const View& b);

}  // namespace clgemm::blas
