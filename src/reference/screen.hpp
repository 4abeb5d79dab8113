// Finds the rows that are worth recomputing, in quadratic time: for a random x, a right C has
// C x = alpha * A (B x) + beta * C0 x + bias x. Each block of columns has its own x, so that one
// wrong element stands against the rounding of its block and not of its whole row.
#pragma once

#include "reference/problem.hpp"

namespace clgemm::reference {

/// For each row, its largest residual as a multiple of what rounding is likely to leave. Infinite
/// if rounding cannot leave that much, or if Inf or NaN kept the row from being screened.
/// The problem must have no activation.
std::vector<float> suspicion_of_rows(const Problem& problem, const HostView& result);

}  // namespace clgemm::reference
