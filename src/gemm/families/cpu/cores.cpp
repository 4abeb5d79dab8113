#include "gemm/families/cpu/cores.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <cl_kernels.hpp>

#include <bit>
#include <limits>
#include <utility>

namespace clgemm::engine {
namespace {

int floats_per_register(const DeviceFacts& device) {
  return static_cast<int>(std::bit_floor<unsigned>(std::clamp(device.vector_width, 4, 16)));
}

/// To fetch a tile of sums from another core, and add it to one's own.
double add_tile_cycles(Index elements, const Problem& problem) {
  const auto bytes = static_cast<double>(elements * problem.sum_bytes());
  return cpu_core.wake_thread / 10 + 2 * bytes / cpu_core.memory_rate;
}

}  // namespace

Reason unless_cpu(const Problem& /*problem*/, const DeviceFacts& device) {
  if (device.kind != DeviceKind::cpu) return "it is for CPUs";
  if (device.vector_width < 4) return "the runtime offers a work-item no vector registers";
  return std::nullopt;
}

Reason unless_threads_run(int width, int split_k, const Problem& problem,
                          const DeviceFacts& device) {
  if (device.loop_limit != 0) return "the runtime cuts long loops short";
  if (device.is_zink()) return "Mesa's zink crashes on vectors in private memory";
  if (width < 2 || width > 16 || !std::has_single_bit<unsigned>(width))
    return formatted("width {} is not 2, 4, 8 or 16", width);
  return why_not_split(problem, split_k);
}

bool is_tiny(const Problem& problem) {
  constexpr Index most = 1 << 14;
  return problem.k <= most / problem.m / problem.n / problem.batch;
}

int register_width(Type type, const DeviceFacts& device) {
  return floats_per_register(device) / (is_double(type) ? 2 : 1);
}

int register_count(const DeviceFacts& device) {
  return floats_per_register(device) == 16 ? 32 : 16;
}

int whole(Index count, int unit) {
  return static_cast<int>(std::max<Index>(round_down(count, unit), unit));
}

double step_cycles(int rows, int cols) {
  // A core starts two loads and two multiply-adds in a cycle, and the latter take four.
  return std::max({rows * cols, rows + cols, 6}) / 2.0 + 0.5;
}

Division divide_among_cores(const Extents& unit, const Extents& most, int split_k,
                            const ShareCycles& cycles, const Problem& problem,
                            const DeviceFacts& device, const Dealing& dealing) {
  const Index cores = device.compute_units;
  const Spans spans = spans_of(problem, split_k);
  const auto depth = static_cast<double>(spans.length);
  const double lag = cores > 2 ? dealing.lag : cores > 1 ? dealing.lag / 8 : 0;
  const Index fewest_m = ceil_div(problem.m, most.m);
  const Index fewest_n = ceil_div(problem.n, most.n);
  Division best{.cycles = std::numeric_limits<double>::infinity()};
  const auto levels =
      static_cast<double>(std::bit_width(static_cast<std::uint64_t>(spans.count - 1)));
  const auto cycles_of = [&](const ShareCycles& part, Index rows, Index cols) {
    return part(static_cast<double>(rows), static_cast<double>(cols), depth);
  };
  for (Index across = fewest_n, cols = 0; across < fewest_n + 2 * cores; ++across) {
    const Index evenly_n = std::min(round_up(ceil_div(problem.n, across), unit.n), problem.n);
    if (std::exchange(cols, evenly_n) == evenly_n) continue;
    const Index columns = ceil_div(problem.n, cols) * problem.batch * spans.count;
    const auto own_columns = static_cast<double>(ceil_div(columns, cores));
    const double kept = spans.length <= most.k ? cycles_of(dealing.kept, 0, cols) : 0;
    const bool shares_rows = dealing.least_rows > 0 && cores > 1;
    const double last_rows = shares_rows ? cycles_of(cycles, dealing.least_rows, cols) : 0;
    Index rows = 0;
    for (const Index each_core : {0, 1, 2, 3, 4, 6, 8, 16, 32}) {
      // The most rows of jobs that give no core more than so many.
      const Index down = std::max(each_core * cores / columns, fewest_m + (each_core > 1 ? 1 : 0));
      const Index evenly_m = std::min(round_up(ceil_div(problem.m, down), unit.m), problem.m);
      if (std::exchange(rows, evenly_m) == evenly_m) continue;
      const Index jobs = ceil_div(problem.m, rows) * columns;
      // On average a job adds one tile of sums, and the last to end one for each level of the tree.
      const double add_tile = split_k > 1 ? add_tile_cycles(rows * cols, problem) : 0;
      const double each = cpu_core.start_job + cycles_of(cycles, rows, cols) - kept + add_tile;
      const double even = std::max(static_cast<double>(jobs) / static_cast<double>(cores), 1.0);
      const double turns = std::max(even + lag, std::ceil(even) + lag / 4);
      double time = turns * each + std::min(own_columns + lag, turns) * kept;
      if (shares_rows && rows > 2 * dealing.least_rows)
        time = std::min(time, even * each + std::min(own_columns, even) * kept + last_rows / 2);
      time += levels * add_tile + (jobs > 1 ? cpu_core.wake_thread : 0);
      if (time < best.cycles) best = {{rows, cols}, split_k, time};
    }
    if (cols <= unit.n) break;
  }
  // Equal steps: a short last one would cost a whole pass over the sums.
  best.share.k = round_up(ceil_div(spans.length, ceil_div(spans.length, most.k)), unit.k);
  // Scratch memory and another program must earn more than smaller shares alone would.
  if (split_k > 1) best.cycles = (1.03 + lag / 4) * best.cycles + cpu_core.wake_thread;
  return best;
}

Index nominal_tiles(const Problem& problem) {
  return 16 * std::min(problem.batch, widest_striding_grid);
}

Product threads_product(const Division& division, int width, const Problem& problem,
                        const DeviceFacts& device, Type beside_codes) {
  constexpr int down_first = 1 << 30;  // Jobs that follow each other then share their columns of B.
  const Schedule schedule{.tile_m = division.share.m,
                          .tile_n = division.share.n,
                          .fixed_tile = false,
                          .split_k = division.split_k,
                          .assignment = Assignment::consecutive,
                          .band = down_first};
  Product product{.source = common_source(problem, device, width, false, beside_codes),
                  .schedule = schedule,
                  .grid = {{schedule.groups(problem, device), 1, 1}},
                  .strides = true,
                  .step_k = division.share.k,
                  .cost = division.cycles};
  product.source.define("AMD_CPU", is_amd_cpu(device));
  product.source.define("KNOWS_CORE", device.instructions.contains("rdpid"));
  product.source.define("DEALER_COUNTERS", dealer_counters);
  product.source.include({cl_kernels::thread, cl_kernels::dealer, cl_kernels::spans});
  return product;
}

}  // namespace clgemm::engine
