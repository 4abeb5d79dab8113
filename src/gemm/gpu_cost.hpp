// How long a kernel takes on a GPU, in clock cycles. The families describe their work in the same
// terms, so that their plans can be compared. The constants, here and in each cost_of(), are fitted
// to timings of thin, small and large products on an H200.
#pragma once

#include "gemm/rewrites/repack.hpp"

namespace clgemm::engine {

/// The work of a main kernel. Times are in cycles.
struct Work {
  Extents tile;  ///< In elements. A tile of C goes through its span of k in steps of tile.k.
  int split_k;
  Index resident;         ///< The tiles that a compute unit works on at once.
  double step_busy;       ///< What a step takes of the compute unit, which others cannot use.
  double step_alone = 0;  ///< What it takes with the unit to itself, waiting included.
  double tile_busy;       ///< The same two for starting a tile and writing it.
  double tile_alone = 0;
  double cache_rate;  ///< The bytes that a unit draws from the level-2 cache in a cycle, at most.
  double set_up = 0;  ///< Once for the launch.
  Repacking repacking;
};

/// The local memory that an NVIDIA GPU from sm_80 on has for a work-group. The driver reports less.
Index true_local_memory(const DeviceFacts& device);

/// How many work-groups a compute unit holds. `registers` are each work-item's.
Index resident_groups(Index items, Index registers, Index local_bytes, const DeviceFacts& device);

/// The multiply-adds of the problem's elements that a compute unit does in a cycle, without tensor
/// cores.
double plain_rate(Type input, const DeviceFacts& device);

/// What `busy` cycles of a compute unit take if only so many work-items are there to hide each
/// other's waits.
double busy_alone(double busy, Index items);

/// Whether the device is one of NVIDIA's for computing centres, with fast f64 and memory.
bool is_for_computing(const DeviceFacts& device);

/// The whole call: all its launches, and the copies and partial sums between them.
double cycles_of(const Work& work, const Problem& problem, const DeviceFacts& device);

}  // namespace clgemm::engine
