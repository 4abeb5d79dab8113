// Compares rows of a result with their recomputed values, and keeps the score.
#pragma once

#include "reference/problem.hpp"

namespace clgemm::reference {

/// Adds `rows`, none of which it has seen, to `verdict`, and returns their relative error in norm.
/// The outcome does not depend on the order of the calls, nor on the number of threads.
double tally(const Problem& problem, const HostView& result, const Rows& rows, Verdict& verdict);

}  // namespace clgemm::reference
