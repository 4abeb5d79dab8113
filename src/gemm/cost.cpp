#include "gemm/cost.hpp"

#include "core/arithmetic.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <cmath>

namespace clgemm::engine {
namespace {

double real(Index count) { return static_cast<double>(count); }

/// The time of activities that overlap, but not perfectly.
double overlapped(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time * time * time;
  return std::cbrt(std::sqrt(sum));
}

double operand_bytes(Index outer, const Side& side, const Problem& problem) {
  return real(outer) * real(side.format().bytes(problem.k)) *
         real(side.form.shared ? 1 : std::max(problem.batch, problem.busy_groups()));
}

/// Of the tiles that groups might need, those that they will: each leaves half of one empty.
double share_with_rows(Index height, const Problem& problem) {
  const double whole = real(problem.m) / real(height), ends = real(problem.busy_groups());
  return problem.groups == 0 ? 1 : std::max(whole + ends / 2, ends) / (whole + ends);
}

}  // namespace

double cycles_of(const Work& work, const Problem& problem, const DeviceFacts& device) {
  const Gpu& gpu = gpu_of(device);
  const double memory_rate = real(device.compute_units) * gpu.memory_rate;
  const Repacking& copies = work.repacking;
  const double a_bytes = operand_bytes(problem.m, problem.a, problem);
  const double b_bytes = operand_bytes(problem.n, problem.b, problem);
  const double c_elements = real(problem.m) * real(problem.n) * real(problem.batch);
  const double bytes = a_bytes + b_bytes + c_elements * size_of(problem.c.type);
  const double streaming = bytes / memory_rate;

  // The device works through jobs of `depth` steps of k in waves, of which the last is seldom full.
  const Schedule schedule{.tile_m = work.tile.m,
                          .tile_n = work.tile.n,
                          .split_k = work.split_k,
                          .stream_k = work.stream_k};
  const double exist = share_with_rows(work.tile.m, problem);
  const double tiles = std::ceil(exist * real(schedule.tiles(problem)));
  const double cut = std::ceil(exist * real(schedule.cut_tiles(problem)));
  const double full = real(device.compute_units * work.resident);
  const double rows = real(std::min(problem.typical().m, work.tile.m)),
               cols = real(std::min(problem.n, work.tile.n));
  const auto waves = [&](double jobs, Index depth, double tiles_worth) {
    if (jobs == 0) return 0.0;
    const double steps = real(ceil_div(depth, work.tile.k));
    const double job_bytes =
        rows * real(problem.a.format().bytes(depth)) + cols * real(problem.b.format().bytes(depth));
    const auto wave = [&](double count) {
      const double each = std::ceil(count / real(device.compute_units));
      const double paid = real(round_up(static_cast<Index>(each), work.abreast));
      // Units that idle leave their power to the others, and their way to the cache to a neighbour.
      const double at_work = count / each / real(device.compute_units);
      const double haste = work.is_short_of_power ? 1 - gpu.idle_gain * (1 - at_work) : 1;
      return overlapped({haste * paid * (steps * work.step_busy + work.tile_busy),
                         steps * work.step_alone + work.tile_alone,
                         std::max(at_work, 0.5) * each * job_bytes / work.cache_rate,
                         streaming * tiles_worth / tiles * count / jobs});
    };
    const double earlier = std::ceil(jobs / full) - 1;
    return earlier * wave(full) + wave(jobs - earlier * full);
  };
  const Spans spans = schedule.spans(problem);
  // Short last spans that go several to a work-group count as one.
  const double free = full - cut * real(spans.count - 1);
  const double last_span = real(problem.k - (spans.count - 1) * spans.length);
  const bool fill_one_wave =
      work.stream_k > 0 && free > 0 && std::ceil(cut / free) * last_span <= real(spans.length);
  const double cut_jobs = std::min(cut * real(spans.count), fill_one_wave ? full : HUGE_VAL);
  double cycles =
      work.set_up + waves(tiles - cut, problem.k, tiles - cut) + waves(cut_jobs, spans.length, cut);
  if (problem.taper != 0) {
    // Jobs of all lengths share the units out evenly, but the longest must still get through.
    const Index mean = problem.k - std::abs(problem.taper) * (problem.batch - 1) / 2;
    cycles = work.set_up + overlapped({tiles / full * waves(full, mean, full / 2),
                                       waves(std::ceil(std::min(tiles / 2, full)), problem.k, 1)});
  }

  // A copy reads its operand once, and writes at least as much.
  const double growth = copies.terms > 1 ? copies.terms / 2.0 : 1;
  const double copied = (copies.a ? a_bytes * (1 + growth) : 0) +
                        (copies.b ? b_bytes * (1 + growth * (copies.as_reals ? 2 : 1)) : 0);
  cycles += copied / memory_rate;
  const double partial_bytes = rows * cols * problem.sum_bytes();
  const bool adds_spans = work.split_k > 1 && !work.fix_up;
  if (adds_spans) {
    const Index at_once = spans_in_flight(device) * span_sharers(spans.count, device);
    cycles += cut * real(spans.count) * partial_bytes / memory_rate +
              real(ceil_div(spans.count, at_once)) * gpu.memory_latency;
  } else if (work.split_k > 1) {
    // All spans but one write their sums, at so many bytes in a cycle, and have them read in turn.
    constexpr double handing_over = 14.7;
    const double handed = partial_bytes * (1 - 1 / real(spans.count));
    cycles +=
        std::ceil(cut_jobs / real(device.compute_units)) * handed / handing_over +
        (2.8 + 0.86 * real(ceil_div(spans.count - 1, work.spans_at_once))) * gpu.memory_latency;
  }
  const int launches = 1 + (copies.a || copies.b ? 1 : 0) + (adds_spans ? 1 : 0);
  return overlapped({cycles + launches * gpu.device_launch, launches * gpu.host_launch});
}

}  // namespace clgemm::engine
