// The screen for integer products, where C x = alpha * A (B x) + beta * C0 x + bias x holds exactly
// modulo 2^32.
#pragma once

#include "reference/problem.hpp"

namespace clgemm::reference {

/// Rows that are certainly wrong, among them every row with exactly one wrong element. The problem
/// must have no activation.
Rows wrong_integer_rows(const Problem& problem, const HostView& result);

}  // namespace clgemm::reference
