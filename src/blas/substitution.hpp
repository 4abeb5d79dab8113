// x = inverse(A) * x in a GPU's work-groups, for a triangle of any storage: see
// cl_kernels/blas/substitution.cl. The views have been claimed, and are not empty.
#pragma once

#include "blas/source.hpp"

namespace clgemm::blas {

/// For the triangle within `rows`, with one work-group for each entry of the batch.
void solve_in_group(Steps& steps, const View& a, const View& x, Range rows);

/// In one launch, whose work-groups wait for each other. It takes the workspace. Returns false, and
/// lists nothing, if the device or the workspace does not allow that, or it would not pay.
bool solve_in_relay(Steps& steps, const View& a, const View& x);

}  // namespace clgemm::blas
