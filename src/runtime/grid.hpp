#pragma once

#include "core/types.hpp"

#include <array>

namespace clgemm::runtime {

/// The size of a launch.
struct Grid {
  std::array<Index, 3> groups{1, 1, 1};
  std::array<Index, 3> group_size{1, 1, 1};

  Index items_per_group() const { return group_size[0] * group_size[1] * group_size[2]; }
};

}  // namespace clgemm::runtime
