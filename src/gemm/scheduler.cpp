#include "gemm/scheduler.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace clgemm::engine {

namespace {

Spans spans_of_at_least(Index length, const Problem& problem) {
  // Spans start on whole steps of every tensor-core kernel.
  const bool are_bytes = takes_scales(problem.a.type) && takes_scales(problem.b.type);
  length = round_up(length, are_bytes ? 128 : problem.is_coded() ? 256 : 64);
  return {ceil_div(problem.k, length), std::min(length, problem.k)};
}

/// As in Divisor, in cl_kernels/common/problem.cl.
Index inverse_of(Index divisor) {
  // Only numbers below 2^30 are divided so.
  divisor = std::clamp<Index>(divisor, 1, 1 << 30);
  const Index shift =
      30 + static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(divisor - 1)));
  return shift << 32 | ceil_div(Index{1} << shift, divisor);
}

/// As in share_evenly(), in cl_kernels/common/scheduler.cl.
Index even_shares(Index side, Index tiles, Index grain) {
  const Index grains = grain == 0 ? 0 : ceil_div(side, grain);
  return grains % tiles << 32 | grains / tiles;
}

}  // namespace

Spans spans_of(const Problem& problem, int split_k) {
  if (split_k <= 1) return {1, problem.k};
  return spans_of_at_least(ceil_div(problem.k, split_k), problem);
}

Index tiles_of(const Problem& problem, Index height, Index width) {
  // At most, since each group may end just after a tile has begun.
  const Index ends = std::clamp<Index>(problem.groups, 1, problem.m);
  return (problem.m + ends * (height - 1)) / height * ceil_div(problem.n, width) * problem.batch;
}

Index Schedule::cut_tiles(const Problem& problem) const {
  if (split_k == 1) return 0;
  return stream_k == 0 ? tiles(problem) : (tiles(problem) - 1) % stream_k + 1;
}

// If the spans overfill a wave by some of the last ones, those are made shorter, and the
// work-groups that the others leave free take several each. To cut the wave's steps into equal
// shares would balance as well. But work-groups that are not in step cannot share their reads of
// the level-2 cache, which costs an H200 a third of that cache's rate.
Spans Schedule::spans(const Problem& problem) const {
  const Index cut = cut_tiles(problem), longer = split_k - 1, free = stream_k - longer * cut;
  if (free <= 0 || free >= cut) return spans_of(problem, split_k);
  const Index each = ceil_div(cut, free);
  // While a job hands over its sums, tensor cores could multiply some 900 bytes of k.
  const bool is_quick = size_of(problem.a.type) <= 2 || problem.math == F32Math::tf32;
  const Index handing_over =
      is_quick ? std::min<Index>(896 / size_of(problem.a.type), problem.k / 4) : 0;
  return spans_of_at_least(ceil_div((problem.k + handing_over) * each, longer * each + 1), problem);
}

Index Schedule::jobs(const Problem& problem) const {
  return tiles(problem) + cut_tiles(problem) * (spans(problem).count - 1);
}

Index Schedule::groups(const Problem& problem, const DeviceFacts& device) const {
  const Index count = jobs(problem);
  switch (assignment) {
    case Assignment::one_each: return ceil_div(count, teams);
    case Assignment::strided:
      if (split_k > 1 && stream_k > 0) return std::min<Index>(count, stream_k);
      // As few as finish in the least number of rounds: they share more of their operands.
      return ceil_div(count, ceil_div(count, device.compute_units));
    case Assignment::consecutive:
      return std::min({count, device.compute_units, widest_striding_grid});
    default: return std::min(count, widest_striding_grid);
  }
}

std::vector<Index> Schedule::as_argument(const Problem& problem) const {
  const Index down = ceil_div(problem.m, tile_m), across = ceil_div(problem.n, tile_n);
  const Index cut = cut_tiles(problem);
  const auto [count, length] = spans(problem);
  std::vector<Index> members{jobs(problem), tiles(problem) - cut, count, length,
                             across,        down / band};
  members.insert(members.end(),
                 {even_shares(problem.m, down, grain_m), even_shares(problem.n, across, grain_n)});
  for (const Index divisor : {cut, (problem.groups > 0 ? 1 : down) * across,
                              std::min<Index>(band, down) * across, down % band})
    members.insert(members.end(), {divisor, inverse_of(divisor)});
  return members;
}

void Schedule::define_in(runtime::ProgramSource& source) const {
  constexpr std::array assignments{"ONE_EACH", "STRIDED", "CONSECUTIVE", "BY_LAYERS"};
  source.define("JOB_M", fixed_tile ? tile_m : 0);
  source.define("JOB_N", fixed_tile ? tile_n : 0);
  source.define("GRAIN_M", grain_m);
  source.define("GRAIN_N", grain_n);
  source.define("JOB_BITS", fixed_tile ? 32 : 64);
  source.define("BAND", band);
  source.define("ASSIGNMENT", assignments.at(static_cast<std::size_t>(assignment)));
  source.define("TEAMS", teams);
}

Reason unless_countable(const Schedule& schedule, const Problem& problem) {
  const Index jobs = schedule.jobs(problem);
  if (!schedule.fixed_tile || jobs < Index{1} << 29) return std::nullopt;
  return formatted("{} tiles are too many", jobs);
}

}  // namespace clgemm::engine
