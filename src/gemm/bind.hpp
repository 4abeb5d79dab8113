// From a plan, which fits any call of its problem, to the steps of one call.
#pragma once

#include "gemm/call.hpp"
#include "gemm/plan.hpp"
#include "runtime/step_list.hpp"

namespace clgemm::engine {

/// Adds the plan's steps to `list`. There is a kernel for each. The plan's regions start at byte
/// `scratch_start` of the scratch.
void add_steps(const Plan& plan, std::span<const runtime::Kernel* const> kernels,
               const Operands& operands, Index scratch_start, runtime::StepList& list);

}  // namespace clgemm::engine
