// Which work-group computes which part of a product. A job is one tile of one matrix of C, over one
// span of k. See cl_kernels/common/scheduler.cl, which has the reasons for each choice.
#pragma once

#include "core/device_facts.hpp"
#include "gemm/plan.hpp"
#include "gemm/problem.hpp"

namespace clgemm::engine {

/// How k is cut. The last span may be shorter.
struct Spans {
  Index count = 1, length = 0;
};

/// At most `split_k` spans. They depend on neither the family nor the tile.
Spans spans_of(const Problem& problem, int split_k);

/// The tiles of `height` x `width` elements that cover C, in all entries of the batch.
Index tiles_of(const Problem& problem, Index height, Index width);

/// Which jobs a work-group takes.
enum class Assignment { one_each, strided, consecutive, by_layers };

struct Schedule {
  Index tile_m = 1, tile_n = 1;
  /// The tile is a constant of the program, and jobs are counted in 32 bits. Else it may follow the
  /// problem's size, and has no limit.
  bool fixed_tile = true;
  int split_k = 1;
  Assignment assignment = Assignment::one_each;
  int band = 8;   ///< The rows of tiles in a band.
  int teams = 1;  ///< With one_each, the jobs that a work-group takes side by side.

  Index jobs(const Problem& problem) const;
  /// How many work-groups to launch; for by_layers, how many layers at most.
  Index groups(const Problem& problem, const DeviceFacts& device) const;
  /// Gives the scheduler its constants.
  void define_in(runtime::ProgramSource& source) const;
};

Reason unless_countable(const Schedule& schedule, const Problem& problem);

}  // namespace clgemm::engine
