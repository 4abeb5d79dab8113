// to = alpha * from + beta * to, on a matrix or a triangle of it: OMATCOPY, and the step that
// carries triangles to and from GEMM. See cl_kernels/blas/blend.cl.
#pragma once

#include "blas/steps.hpp"

namespace clgemm::blas {

/// Which elements are written.
struct Mask {
  Triangle triangle = Triangle::both;
  Index diagonal = 0;      ///< Its col - row: a block need not start on the diagonal.
  bool strict = false;     ///< Whether the diagonal is left out.
  bool hermitian = false;  ///< Whether the diagonal is made real. Then so must the scalars be.
};

/// The views have one shape and batch. Either may be f32 where the other has 16 bits.
void blend(Steps& steps, Scalar alpha, View from, Scalar beta, View to, Mask mask = {});

/// to = beta * to
inline void scale(Steps& steps, Scalar beta, const View& to, const Mask& mask = {}) {
  blend(steps, 0, to, beta, to, mask);
}

/// All of a call that has no product to add: it claims the output, and scales it.
void claim_and_scale(Steps& steps, Scalar beta, const View& output, const Mask& mask = {});

void omatcopy(Steps& steps, Scalar alpha, View a, const View& b);

}  // namespace clgemm::blas
