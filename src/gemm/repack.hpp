// The step that copies A or B into the form that GPU kernels read fastest. See cl_kernels/pack.cl.
#pragma once

#include "gemm/plan.hpp"
#include "gemm/problem.hpp"

namespace clgemm::engine {

/// The local memory that the step takes.
Index repack_local_bytes(Type type);

/// Adds a step to `plan` for each operand asked for, in work-groups of the plan's own size. Returns
/// the problem that is left for the main kernel.
Problem add_repacking(Plan& plan, const Problem& problem, bool a, bool b);

/// Adds the kernel that the plan's steps need, if there are any.
void include_repacking(Plan& plan);

}  // namespace clgemm::engine
