// The rewrite that computes the transposed product, in which A and B change places. It serves a
// kernel that treats them differently.
#pragma once

#include "gemm/plan.hpp"

namespace clgemm::engine {

/// Its C lies down its columns.
Problem mirrored(Problem problem);

/// Turns a plan for the mirrored problem into one for the problem itself. It comes last.
void mirror(Plan& plan);

}  // namespace clgemm::engine
