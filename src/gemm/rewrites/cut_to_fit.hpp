// A product whose repacked operands exceed the scratch limit is computed a block of C at a time.
#pragma once

#include "core/device_facts.hpp"
#include "gemm/plan.hpp"
#include "gemm/problem.hpp"

namespace clgemm::engine {

/// If `plan` needs more scratch than `limit`, gives it pieces that need less, as long as these stay
/// large enough to be faster than a plan without scratch. Otherwise leaves it as it is.
void divide_to_fit(Plan& plan, const Problem& problem, const DeviceFacts& device, Index limit);

}  // namespace clgemm::engine
