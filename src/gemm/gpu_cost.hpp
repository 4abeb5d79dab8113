// How long a kernel takes on a GPU, in clock cycles. The families describe their work in the same
// terms, so that their plans can be compared.
#pragma once

#include "gemm/repack.hpp"

namespace clgemm::engine {

/// The work of a main kernel. Times are in cycles.
struct Work {
  Index tiles;  ///< Of C, for all entries of the batch.
  int split_k;
  Index step_k;       ///< A tile goes through its span of k in steps of so many elements.
  Index resident;     ///< The tiles that a compute unit works on at once.
  double step_busy;   ///< What a step takes of the compute unit, which others cannot use.
  double step_alone;  ///< What it takes with the unit to itself, waiting included.
  double tile_busy;   ///< The same two for starting a tile and writing it.
  double tile_alone;
  double tile_bytes;  ///< What a tile loads for each element of k.
  Repacking repacking;
};

/// The local memory that an NVIDIA GPU from sm_80 on has for a work-group. The driver reports less.
Index true_local_memory(const DeviceFacts& device);

/// How many work-groups a compute unit holds. `registers` are each work-item's.
Index resident_groups(Index items, Index registers, Index local_bytes, const DeviceFacts& device);

/// The multiply-adds of the problem's elements that a compute unit does in a cycle, without tensor
/// cores.
double plain_rate(Type input, const DeviceFacts& device);

/// Whether the device is one of NVIDIA's for computing centres, with fast f64 and memory.
bool is_for_computing(const DeviceFacts& device);

/// The whole call: all its launches, and the copies and partial sums between them.
double cycles_of(const Work& work, const Problem& problem, const DeviceFacts& device);

}  // namespace clgemm::engine
