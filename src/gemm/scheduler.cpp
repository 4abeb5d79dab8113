#include "gemm/scheduler.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <array>

namespace clgemm::engine {

Spans spans_of(const Problem& problem, int split_k) {
  if (split_k <= 1) return {1, problem.k};
  // Spans start on whole steps of every tensor-core kernel.
  const Index granule = is_integer(problem.sums()) ? 128 : 64;
  const Index length = round_up(ceil_div(problem.k, split_k), granule);
  return {ceil_div(problem.k, length), std::min(length, problem.k)};
}

Index tiles_of(const Problem& problem, Index height, Index width) {
  return ceil_div(problem.m, height) * ceil_div(problem.n, width) * problem.batch;
}

Index Schedule::jobs(const Problem& problem) const {
  return tiles_of(problem, tile_m, tile_n) * spans_of(problem, split_k).count;
}

Index Schedule::groups(const Problem& problem, const DeviceFacts& device) const {
  const Index count = jobs(problem);
  switch (assignment) {
    case Assignment::one_each: return ceil_div(count, teams);
    // As few as finish in the least number of rounds: they share more of their operands.
    case Assignment::strided: return ceil_div(count, ceil_div(count, device.compute_units));
    // So many balance the load well enough, and each takes many small matrices.
    case Assignment::consecutive:
      return std::min({count, 64 * device.compute_units, widest_striding_grid});
    default: return std::min(count, widest_striding_grid);
  }
}

void Schedule::define_in(runtime::ProgramSource& source) const {
  constexpr std::array assignments{"ONE_EACH", "STRIDED", "CONSECUTIVE", "BY_LAYERS"};
  source.define("JOB_M", fixed_tile ? tile_m : 0);
  source.define("JOB_N", fixed_tile ? tile_n : 0);
  source.define("JOB_BITS", fixed_tile ? 32 : 64);
  source.define("BAND", band);
  source.define("ASSIGNMENT", assignments.at(static_cast<std::size_t>(assignment)));
  source.define("TEAMS", teams);
}

Reason unless_countable(const Schedule& schedule, const Problem& problem) {
  const Index jobs = schedule.jobs(problem);
  // With room for a band of rows that C does not fill.
  if (!schedule.fixed_tile || jobs < Index{1} << 29) return std::nullopt;
  return formatted("{} tiles are too many", jobs);
}

}  // namespace clgemm::engine
