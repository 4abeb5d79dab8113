// How long a kernel takes on a GPU, in clock cycles. The families describe their work in the same
// terms, so that their plans can be compared. What belongs to a device is in hardware.hpp. What
// belongs to a kernel is in its cost_of(), fitted to thin, small and large products on an H200.
#pragma once

#include "gemm/hardware.hpp"
#include "gemm/rewrites/repack.hpp"

namespace clgemm::engine {

/// The work of a main kernel. Times are in cycles.
struct Work {
  Extents tile;  ///< In elements. A tile of C goes through its span of k in steps of tile.k.
  int split_k;   ///< As in Schedule, as are the next two.
  int stream_k = 0;
  bool fix_up = false;
  int spans_at_once = 3;  ///< That a fix-up reads.
  Index resident;         ///< The tiles that a compute unit works on at once.
  Index abreast = 1;      ///< Fewer tiles than this take as long, as they leave schedulers idle.
  double step_busy;       ///< What a step takes of the compute unit, which others cannot use.
  double step_alone = 0;  ///< What it takes with the unit to itself, waiting included.
  double tile_busy;       ///< The same two for starting a tile and writing it.
  double tile_alone = 0;
  double cache_rate;  ///< The bytes that a unit draws from the level-2 cache in a cycle, at most.
  bool is_short_of_power = true;  ///< So that a unit is faster while others idle.
  double set_up = 0;              ///< Once for the launch.
  Repacking repacking;
};

/// The whole call: all its launches, and the copies and partial sums between them.
double cycles_of(const Work& work, const Problem& problem, const DeviceFacts& device);

}  // namespace clgemm::engine
