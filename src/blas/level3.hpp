// Level 3. Each routine hands all that is rectangular to GEMM. See <clgemm/blas.h> for the
// meanings.
#pragma once

#include "blas/mirror.hpp"
#include "blas/steps.hpp"

namespace clgemm::blas {

/// C = alpha * A * B + beta * C, or with A on the right.
void symm(Steps& steps, Mirror mirror, bool on_the_right, Scalar alpha, View a, View b, Scalar beta,
          View c);

/// The update of rank k, or with a B, of rank 2k.
void rank_k(Steps& steps, Mirror mirror, Scalar alpha, View a, std::optional<View> b, Scalar beta,
            const View& c);

enum class Triangular { multiply, solve };

void apply_triangle(Steps& steps, Triangular what, bool on_the_right, Scalar alpha, View a, View b);

}  // namespace clgemm::blas
