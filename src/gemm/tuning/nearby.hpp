// Which problems are so much alike that one tuning record serves them.
#pragma once

#include "gemm/problem.hpp"

namespace clgemm::engine {

/// From 1 up, and nothing unless the problems are nearby.
std::optional<double> distance(const Problem& x, const Problem& y);

bool are_aligned_alike(const Problem& x, const Problem& y);

}  // namespace clgemm::engine
