// A new program multiplies small integers before it may touch the caller's data.
#pragma once

#include "core/device_facts.hpp"
#include "gemm/plan.hpp"
#include "gemm/problem.hpp"
#include "runtime/opencl.hpp"

namespace clgemm::engine {

/// Runs the program of `plan` on a small problem of the same kind as `problem`, with tails in every
/// direction and NaN around the matrices. Returns what came out wrong, if anything.
std::optional<std::string> prove(const Plan& plan, const Problem& problem,
                                 const DeviceFacts& device, const cl::Program& program,
                                 const cl::CommandQueue& queue);

}  // namespace clgemm::engine
