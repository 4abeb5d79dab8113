// A product whose repacked operands exceed the scratch limit is computed a block of C at a time.
#pragma once

#include "core/device_facts.hpp"
#include "gemm/plan.hpp"
#include "gemm/problem.hpp"

namespace clgemm::engine {

/// If `plan` needs more scratch than `limit`, replaces its steps by those of pieces that need less,
/// as long as these stay large enough to be faster than a plan without scratch.
void cut_to_fit(Plan& plan, const Problem& problem, const DeviceFacts& device, Index limit);

/// Adds the steps of `piece`, a plan for a block of C, moved to that block's entry, row and column.
void add_piece(Plan& plan, Plan piece, Index entry, Index row, Index col);

}  // namespace clgemm::engine
