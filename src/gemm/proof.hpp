// The proof of a program of GEMM.
#pragma once

#include "gemm/plan.hpp"
#include "runtime/step_list.hpp"

namespace clgemm::engine {

/// Has the program multiply a small problem of the same kind as `problem`, with tails in every
/// direction.
void prove(runtime::Trial& trial, const Program& program, const Problem& problem);

}  // namespace clgemm::engine
