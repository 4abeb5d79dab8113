// The products to tune, and how they share the budget.
#pragma once

#include "cli/product_list.hpp"

#include <span>

namespace clgemm::cli {

struct Job : ListedProduct {
  double weight = 1;
};

/// The heaviest first.
std::vector<Job> jobs_of(const ListOptions& options);

/// The first job's part of `seconds`. Up to half is shared equally, so that light jobs get a turn.
/// Of more jobs than there is time for, the last get none.
double share_of(std::span<const Job> jobs, double seconds);

}  // namespace clgemm::cli
