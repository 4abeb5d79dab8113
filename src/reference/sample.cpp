#include "reference/sample.hpp"

#include <algorithm>
#include <random>

namespace clgemm::reference {

Rows sample_rows(const Problem& problem, Index count) {
  const Index total = problem.rows();
  if (total == 0) return {};
  // One row of an entry costs about as much as reading its B.
  if (!problem.shares_b()) count = std::max(count, problem.batch);

  // One row from each stratum, at random, since a fixed step could keep missing one row of a
  // kernel's tile. Strata start afresh in each entry when there are enough of them.
  const Index period = count >= problem.batch ? problem.m : total;
  const Index step = std::clamp<Index>(total / std::max<Index>(count, 1), 1, period);
  std::mt19937_64 random;
  Rows rows{0};
  for (Index start = 0; start < total; start += period)
    for (Index first = 0; first < period; first += step)
      rows.push_back(start + first + static_cast<Index>(random() % std::min(step, period - first)));
  rows.push_back(total - 1);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

}  // namespace clgemm::reference
