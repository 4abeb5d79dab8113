// Shapes that nothing was fitted to: five of each of eight kinds, from a seed.
#pragma once

#include "core/types.hpp"

#include <string>
#include <vector>

namespace clgemm::cli {

struct DrawnShape {
  std::string name;  ///< Its kind and a number, as in "deep-3".
  Index m, n, k;
  bool transpose_a, transpose_b;
  Index batch = 1;
};

std::vector<DrawnShape> draw_shapes(std::uint64_t seed, bool for_cpu);

}  // namespace clgemm::cli
