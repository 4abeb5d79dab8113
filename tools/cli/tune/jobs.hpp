// The products to tune, and how they share the budget.
#pragma once

#include "cli/shapes.hpp"

#include <span>

namespace clgemm::cli {

struct Job {
  std::string name;
  ProductOptions options;
  Index calls = 1;
  double weight = 1;
};

/// From the log if one is named, else from the shapes, else the one product. The heaviest first.
std::vector<Job> jobs_of(const std::string& log, const ShapeOptions& shapes,
                         const ProductOptions& product);

/// The first job's part of `seconds`. Up to half is shared equally, so that light jobs get a turn.
double share_of(std::span<const Job> jobs, double seconds);

}  // namespace clgemm::cli
