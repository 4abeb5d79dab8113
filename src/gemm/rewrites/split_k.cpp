#include "gemm/rewrites/split_k.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/hardware.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

constexpr std::string_view partial_sums = "partial sums", many_counters = "many counters";

Index adding_items(const DeviceFacts& device) {
  return std::min({Index{128}, device.max_group_size, device.max_group_extents[0]});
}

/// Only where that is known to be worth two barriers.
bool shares_spans(const DeviceFacts& device) {
  return gpu_of(device).is_known && adding_items(device) == 128;
}

runtime::Grid grid_of(Index runs, const DeviceFacts& device) {
  const Index items = adding_items(device);
  const Index widest = device.needs_widest_grid_first ? widest_striding_grid : Index{1} << 24;
  return {{std::min(ceil_div(runs, items), widest / items), 1, 1}, {items, 1, 1}};
}

/// See cl_kernels/cpu/spans.cl. It needs coherent caches, which a CPU's family forced on another
/// device cannot count on.
bool adds_in_pairs(const Schedule& schedule, const DeviceFacts& device) {
  return schedule.assignment == Assignment::consecutive && device.kind == DeviceKind::cpu;
}

/// Gives the product so many counters. More than the scratch keeps at 0 are filled for each call.
void add_counters(Plan& plan, Index count) {
  const bool are_many = count > most_counters;
  plan.scratch.push_back({are_many ? many_counters : counters_region, 4 * count, are_many});
  (*plan.product())["counters"] = StartOf{plan.scratch.back().name};
}

}  // namespace

Reason why_not_split(const Problem& problem, int split_k, int teams) {
  if (problem.taper != 0 && split_k * teams > 1) return "a taper allows neither spans nor teams";
  if (split_k == 1) return std::nullopt;
  if (teams > 1)
    return "teams share their barriers, so they cannot have spans of different lengths";
  if (split_k > most_spans) return formatted("split_k {} exceeds {}", split_k, most_spans);
  if (problem.m > Index{UINT32_MAX} / problem.n / problem.batch)
    return "C is too large to keep partial sums of";
  return std::nullopt;
}

void split_into_spans(Plan& plan, const Schedule& schedule, int width, const Problem& problem,
                      const DeviceFacts& device) {
  if (schedule.split_k == 1) return;
  const Spans spans = schedule.spans(problem);
  const Index cut = schedule.cut_tiles(problem);
  const Index real_bytes = problem.sum_bytes() / problem.parts();
  // A fix-up keeps sums in the order of their registers, so what lies outside C has a place too.
  const Index rows = schedule.fix_up ? schedule.tile_m : std::min(schedule.tile_m, problem.m);
  const Index cols = schedule.fix_up ? schedule.tile_n : std::min(schedule.tile_n, problem.n);
  const Index pitch = round_up(cols * problem.parts(), width);
  const Layout partials{rows, cols, pitch, problem.parts(), 0, spans.count * cut, rows * pitch};
  plan.scratch.push_back({partial_sums, partials.batch * partials.batch_stride * real_bytes});

  Step& product = *plan.product();
  product["partials"] = InScratch{partial_sums, partials, real_bytes};
  product.writes_c = schedule.fix_up || schedule.stream_k > 0;

  Program& program = plan.program();
  program.source.define("SPLIT_K", 1);
  // Two spans run the same program as any number, and the first takes its main loop all the way
  // round. Of the proof's eight tiles, a wave of five leaves three for spans of unequal length.
  program.proof.settings += ",split_k=2";
  program.proof.least.k = 2 * std::max<Index>(program.proof.least.k, 192);
  if (product.writes_c) {
    program.source.define("STREAM_K", 1);
    program.proof.settings += ",stream_k=5";
  }
  if (schedule.fix_up) return;
  if (adds_in_pairs(schedule, device)) {
    program.source.define("ADDS_IN_PAIRS", 1);
    product.writes_c = true;
    return add_counters(plan, dealer_counters + partials.batch);
  }

  program.source.define("SPANS_IN_FLIGHT", spans_in_flight(device));
  program.source.define("SHARING_ITEMS", shares_spans(device) ? adding_items(device) : 0);
  program.source.include({cl_kernels::add_spans});
  const Index sharers = span_sharers(spans.count, device);
  plan.steps.push_back({.kernel = "add_spans",
                        .grid = grid_of(cut * rows * pitch / width * sharers, device),
                        .arguments = product.arguments,
                        .strides = true,
                        .writes_c = true});
}

Index spans_in_flight(const DeviceFacts& device) {
  const Index registers = gpu_of(device).item_registers;
  return device.kind == DeviceKind::cpu ? 16 : registers <= 128 ? 4 : ceil_div(registers, 16);
}

Index span_sharers(Index spans, const DeviceFacts& device) {
  if (!shares_spans(device) || spans <= 24) return 1;
  return spans <= 96 ? 4 : 16;
}

bool splits_k(const Plan& plan) { return plan.start_of(partial_sums) >= 0; }

std::vector<int> even_splits(Index tiles, const Problem& problem, const DeviceFacts& device) {
  std::vector<int> splits;
  if (why_not_split(problem, 2)) return splits;
  for (const Index each : {1, 2, 3, 4, 6, 8, 12, 16}) {
    const Index wanted = std::min(each * device.compute_units / tiles, most_spans);
    const auto count = static_cast<int>(spans_of(problem, static_cast<int>(wanted)).count);
    if (count > (splits.empty() ? 1 : splits.back())) splits.push_back(count);
  }
  return splits;
}

std::vector<int> last_wave_splits(Index tiles, Index wave, const Problem& problem,
                                  const DeviceFacts& device) {
  constexpr Index most_waves = 12;
  // The gain is a part of one wave, which only a fitted cost can tell from the loss.
  // Only the device knows the last wave of groups.
  if (!gpu_of(device).is_known || problem.groups > 0 || why_not_split(problem, 2) ||
      tiles % wave == 0 || tiles > most_waves * wave)
    return {};
  const auto filling = static_cast<int>(wave / (tiles % wave));
  std::vector<int> splits{2, 3, 4, 5, 6, 8};
  if (filling > 6) splits.insert(splits.end(), {filling, filling + 1});
  return splits;
}

}  // namespace clgemm::engine
