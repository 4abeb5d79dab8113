// The rewrite that gives any family a coded problem: it first converts A, B or both into scratch,
// so that they have one plain type.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

/// The shortest type that holds both exactly. Only beside a bf16 operand may weights be rounded,
/// to as many digits as that has.
Type common_type(const Problem& problem);

/// The problem that the copies leave. Scales by lines stay for the epilogue.
Problem decoded(const Problem& coded);

/// Takes a plan for that, puts the conversions ahead of its steps, and has those read the copies.
void decode(Plan& plan, const Problem& coded, const DeviceFacts& device);

bool decodes_first(const Plan& plan);

}  // namespace clgemm::engine
