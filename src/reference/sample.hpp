// Chooses rows to recompute without looking at the result.
#pragma once

#include "reference/problem.hpp"

namespace clgemm::reference {

/// The first row, the last, and about `count` more, spread evenly over the batch. Each entry that
/// has its own B gets one at least. The same problem always gives the same rows.
Rows sample_rows(const Problem& problem, Index count);

}  // namespace clgemm::reference
