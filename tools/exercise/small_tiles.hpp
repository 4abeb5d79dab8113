// GEMM plans for a device with small work-groups, and for a quick test: a program's proof covers
// several tiles, which can take a simulator minutes.
#pragma once

#include <string>

namespace clgemm::exercise {

/// Gives a plan that names no tile a small one, which has room for every type.
inline std::string with_small_tiles(const std::string& plan) {
  if (plan.find("tile_") != std::string::npos || plan.find("block_") != std::string::npos)
    return plan;
  for (const auto& [family, small] :
       {std::pair("packed", "width=4,micro_m=2,micro_n=8,block_n=16,block_k=16"),
        std::pair("unpacked", "width=4,micro_m=2,micro_n=8,block_n=16,block_k=16,carry_m=8"),
        std::pair("skinny", "tile_m=4,tile_n=16,tile_k=16,share=4,lanes_k=4"),
        std::pair("sliver", "tile_m=2,tile_n=8,tile_k=256,share=2,lanes_k=8"),
        std::pair("tiled", "tile_m=16,tile_n=16,tile_k=8,item_m=4,item_n=4,teams=1")}) {
    if (plan.starts_with(family)) return plan + (plan == family ? ':' : ',') + small;
  }
  return plan;
}

}  // namespace clgemm::exercise
