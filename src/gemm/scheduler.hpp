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

/// The first counters, by which consecutive jobs are dealt. See cl_kernels/cpu/dealer.cl.
inline constexpr Index dealer_counters = most_counters / 2;

struct Schedule {
  Index tile_m = 1, tile_n = 1;
  /// The tile is a constant of the program, and jobs are counted in 32 bits. Else it may follow the
  /// problem's size, and has no limit.
  bool fixed_tile = true;
  /// If not 0, the tiles along that side of C share it evenly, in multiples of so many elements.
  /// There are as many as otherwise, and none is larger. The tile must be fixed.
  Index grain_m = 0, grain_n = 0;
  int split_k = 1;
  /// If not 0, the jobs in a wave. Then only the tiles of the last wave are cut into spans.
  int stream_k = 0;
  /// The jobs of a tile add up its spans, in place of a second launch.
  bool fix_up = false;
  Assignment assignment = Assignment::one_each;
  int band = 8;   ///< The rows of tiles in a band.
  int teams = 1;  ///< The jobs that a work-group has in hand at once.

  Index tiles(const Problem& problem) const { return tiles_of(problem, tile_m, tile_n); }
  /// Those that are cut into spans. They are the last ones.
  Index cut_tiles(const Problem& problem) const;
  Spans spans(const Problem& problem) const;
  Index jobs(const Problem& problem) const;
  /// How many work-groups to launch; for by_layers, how many layers at most.
  Index groups(const Problem& problem, const DeviceFacts& device) const;
  /// Member for member as Schedule in cl_kernels/common/problem.cl.
  std::vector<Index> as_argument(const Problem& problem) const;
  /// Gives the scheduler its constants.
  void define_in(runtime::ProgramSource& source) const;
};

Reason unless_countable(const Schedule& schedule, const Problem& problem);

}  // namespace clgemm::engine
