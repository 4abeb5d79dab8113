// The tiled family, for any GPU. See cl_kernels/portable/tiled.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/cost.hpp"
#include "gemm/families/portable/streams.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <numeric>

namespace clgemm::engine {
namespace {

struct TiledConfig {
  int tile_m, tile_n, tile_k;
  int item_m, item_n;
  int teams = 1, split_k = 1, stream_k = 0;
  int repack_a = 0, repack_b = 0;

  Index items() const { return Index{tile_m / item_m} * (tile_n / item_n); }
  Index tiles(const Problem& problem) const { return tiles_of(problem, tile_m, tile_n); }
  Schedule schedule() const {
    return {.tile_m = tile_m,
            .tile_n = tile_n,
            .split_k = split_k,
            .stream_k = stream_k,
            .teams = teams};
  }
  Repacking repacking() const { return {.a = repack_a != 0, .b = repack_b != 0}; }

  static constexpr std::string_view family = "tiled";
  static constexpr auto parameters() {
    using C = TiledConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},           P{"tile_n", &C::tile_n},
                      P{"tile_k", &C::tile_k},           P{"item_m", &C::item_m},
                      P{"item_n", &C::item_n},           P{"teams", &C::teams},
                      P{"split_k", &C::split_k},         P{"stream_k", &C::stream_k, 0},
                      P{"repack_a", &C::repack_a, 0, 1}, P{"repack_b", &C::repack_b, 0, 1}};
  }
};

runtime::Grid grid_of(const TiledConfig& config, const Problem& problem,
                      const DeviceFacts& device) {
  return {{config.schedule().groups(problem, device), 1, 1}, {config.items(), config.teams, 1}};
}

Index local_bytes(const TiledConfig& config, Type type) {
  return Index{2} * config.teams * config.tile_k *
         (config.tile_m + config.tile_n + 2 * run_length(type)) * size_of(sum_type(type));
}

/// A work-item's sums, its fragments, its share of the next tiles, and its addresses.
Index registers_of(const TiledConfig& config, const Problem& problem, const Gpu& gpu) {
  const Index fragments = Index{gpu.reads_ahead ? 2 : 1} * (config.item_m + config.item_n);
  const Index next = Index{config.tile_m + config.tile_n} * config.tile_k / config.items();
  return (Index{config.item_m} * config.item_n + fragments + next) * problem.sum_bytes() / 4 +
         gpu.address_registers;
}

/// Each work-item loads whole runs of an operand's tile, all at one position in m or n.
Reason why_unloadable(const TiledConfig& config, std::string_view name, int tile, int run) {
  if (auto reason = unless_multiple("the work-group of", config.items(), name, tile)) return reason;
  const Index spacing = config.items() / tile * run;
  if (auto reason = unless_multiple("tile_k", config.tile_k, "the loads' spacing", spacing))
    return reason;
  if (config.tile_k / spacing > 16)
    return formatted("{} loads for each work-item exceed 16", config.tile_k / spacing);
  return std::nullopt;
}

Reason why_illegal(const TiledConfig& config, const Problem& problem, const DeviceFacts& device) {
  const int run = problem.run();
  for (const Reason& reason : {unless_multiple("tile_m", config.tile_m, "item_m", config.item_m),
                               unless_multiple("tile_n", config.tile_n, "item_n", config.item_n),
                               unless_multiple("item_m", config.item_m, "a run of", run),
                               unless_multiple("item_n", config.item_n, "a run of", run),
                               unless_multiple("tile_k", config.tile_k, "a pair,", 2)}) {
    if (reason) return reason;
  }
  if (auto reason = why_unloadable(config, "tile_m", config.tile_m, run)) return reason;
  if (auto reason = why_unloadable(config, "tile_n", config.tile_n, run)) return reason;
  if (config.tile_k > 64) return formatted("tile_k {} is too long to unroll", config.tile_k);
  if (const Index words = Index{config.item_m} * config.item_n * 4 / run; words > 256)
    return formatted("sums in {} registers exceed 256", words);
  // Half a GPU's register file. CPU runtimes keep these on the stack, and crash if it overflows.
  if (const Index words = Index{config.tile_m} * config.tile_n * config.teams * 4 / run;
      words > 32768)
    return formatted("a work-group's sums in {} registers exceed 32768", words);
  if (auto reason = why_not_split(problem, config.split_k, config.teams)) return reason;
  if (problem.k > INT32_MAX) return formatted("k {} does not fit 32 bits", problem.k);
  if (auto reason = unless_countable(config.schedule(), problem)) return reason;
  // As if the compiler unrolled nothing.
  const Index turns = Index{config.item_m + 2} * (config.item_n + 2);
  if (auto reason = unless_loops_finish(
          config.stream_k > 0 ? problem.k : spans_of(problem, config.split_k).length, turns,
          device))
    return reason;

  if (auto reason = unless_launchable(grid_of(config, problem, device),
                                      local_bytes(config, problem.sums()), device))
    return reason;
  return why_illegal(config.repacking(), problem, device);
}

Index resident_tiles(const TiledConfig& config, const Problem& problem, const DeviceFacts& device) {
  const Gpu& gpu = gpu_of(device);
  return config.teams * gpu.resident_groups(config.items() * config.teams,
                                            registers_of(config, problem, gpu),
                                            local_bytes(config, problem.sums()));
}

double cost_of(const TiledConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Bytes in a cycle: from global memory into a local tile, by how the operand lies,
  constexpr double load_across_k = 32, load_along_k = 28, load_short_lines = 22;
  // from there into fragments, and from the sums to C, with and without other tiles to wait for.
  constexpr double read_fragments = 2300, write_busy = 23, write_alone = 100, cache_rate = 18;
  // Cycles.
  constexpr double step_latency = 770, start_group = 30, tile_latency = 450;
  constexpr double unaligned_slowdown = 1.5, share_not_hidden_by_loads = 0.88;

  const Gpu& gpu = gpu_of(device);
  const int size = problem.sum_bytes();
  // Along k, a short tile takes only part of each cache line that it touches.
  const double along_k = config.tile_k * size < 64 ? load_short_lines : load_along_k;
  const auto loading = [&](int lines, const Form& form) {
    return lines * size / (form.along_k ? along_k : load_across_k) *
           (form.aligned ? 1 : unaligned_slowdown);
  };
  const Problem rest = after(config.repacking(), problem);
  const double area = 1.0 * config.tile_m * config.tile_n;
  const double multiplying = share_not_hidden_by_loads * area / gpu.multiply_adds(problem.sums());
  const bool through_cache = device.emulates_local_memory && device.kind == DeviceKind::gpu;
  const double reading = (area / config.item_m + area / config.item_n) * size /
                         (through_cache ? gpu.first_cache_rate : read_fragments);
  const double busy = config.tile_k * (multiplying + reading + loading(config.tile_m, rest.a.form) +
                                       loading(config.tile_n, rest.b.form));
  const Index items = config.items() * config.teams;
  const double warps_filled =
      static_cast<double>(items) / static_cast<double>(round_up(items, gpu.warp));
  return cycles_of({.tile = {config.tile_m, config.tile_n, config.tile_k},
                    .split_k = config.split_k,
                    .stream_k = config.stream_k,
                    .resident = resident_tiles(config, problem, device),
                    .step_busy = busy / warps_filled,
                    .step_alone = std::max(gpu.busy_alone(busy, config.items()), step_latency),
                    .tile_busy = area * size / write_busy + start_group / config.teams,
                    .tile_alone = area * size / write_alone + tile_latency,
                    .cache_rate = cache_rate,
                    .repacking = config.repacking()},
                   problem, device);
}

Plan make_plan(const TiledConfig& config, const Problem& problem, const DeviceFacts& device) {
  const int width = problem.run() * problem.parts();
  const Problem rest = after(config.repacking(), problem);
  Product product{.source = streaming_source(rest, device),
                  .schedule = config.schedule(),
                  .grid = grid_of(config, problem, device),
                  .proof = {config.tile_m, config.tile_n, Index{3} * config.tile_k},
                  .cost = cost_of(config, problem, device)};
  // Only where the math mode split exists: PoCL 3.1 miscompiles this kernel if it can return before
  // its barriers.
  const bool can_stand_by =
      has_f32_math(problem.a.type) && device.sm_version >= 80 && config.split_k == 1;
  if (can_stand_by) product.source.include({cl_kernels::bf16_terms});

  const Gpu& gpu = gpu_of(device);
  if (gpu.can_double_registers && registers_of(config, problem, gpu) > gpu.item_registers * 3 / 4)
    product.source.add_option("-cl-intel-256-GRF-per-thread");
  product.source.define("READS_AHEAD", gpu.reads_ahead);
  product.source.define("CAN_STAND_BY", can_stand_by);
  product.source.define("TILE_M", config.tile_m);
  product.source.define("TILE_N", config.tile_n);
  product.source.define("TILE_K", config.tile_k);
  product.source.define("ITEM_M", config.item_m);
  product.source.define("ITEM_N", config.item_n);
  product.source.define("LANES_M", std::gcd(config.tile_m / config.item_m, 8));
  product.source.define("LANES_N", std::gcd(config.tile_n / config.item_n, 4));
  product.source.include({cl_kernels::item_sums, cl_kernels::tiled_loader, cl_kernels::tiled});

  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, config.schedule(), width, problem, device);
  repack(plan, config.repacking(), problem, device);
  return plan;
}

/// Largest first.
std::vector<TiledConfig> all_shapes(const Problem& problem) {
  switch (problem.run()) {
    case 4:
      return {{128, 128, 8, 16, 8},  {128, 128, 16, 8, 8},  {128, 64, 16, 8, 8},
              {64, 128, 16, 8, 8},   {64, 64, 16, 8, 4},    {128, 32, 16, 8, 4},
              {32, 128, 16, 4, 8},   {32, 32, 16, 4, 4},    {64, 16, 16, 4, 4},
              {32, 16, 16, 4, 4, 2}, {16, 32, 16, 4, 4, 2}, {16, 16, 8, 4, 4, 4}};
    case 2:
      return {{128, 128, 8, 8, 8},
              {128, 64, 8, 8, 4},
              {64, 64, 8, 4, 4},
              {32, 32, 8, 4, 4},
              {16, 16, 8, 4, 4, 4}};
    default: return {{128, 64, 4, 8, 4}, {64, 64, 8, 4, 4}, {32, 32, 8, 2, 2}, {16, 16, 8, 2, 2}};
  }
}

/// Those that the device's compiler can keep in registers.
std::vector<TiledConfig> shapes_for(const Problem& problem, const DeviceFacts& device) {
  std::vector<TiledConfig> shapes = all_shapes(problem);
  const Gpu& gpu = gpu_of(device);
  if (holds_every_shape(gpu)) return shapes;
  // The first takes some 250 registers a work-item.
  shapes.erase(shapes.begin());
  if (device.kind != DeviceKind::gpu) return shapes;

  if (problem.run() == 4) {
    const auto lighter = std::ranges::find_if(
        shapes, [](const TiledConfig& shape) { return shape.item_m * shape.item_n < 64; });
    // A compiler with registers to spare fills them with a deep step's fragments, and then spills.
    if (gpu.item_registers > 128)
      for (TiledConfig& shape : std::span(shapes.begin(), lighter)) shape.tile_k = 8;
    shapes.insert(lighter, {128, 64, 16, 8, 4});
  }
  const Index room = gpu.item_registers * (gpu.can_double_registers ? 2 : 1);
  const Index for_single_elements =
      std::max<Index>(registers_to_gather(problem), problem.c.form.aligned ? 0 : 8);
  const auto spills = [&](const TiledConfig& shape) {
    return registers_of(shape, problem, gpu) + for_single_elements > room;
  };
  // The smallest stays in any case, if room is scarce with the shortest step that it can load.
  TiledConfig smallest = shapes.back();
  if (registers_of(smallest, problem, gpu) > room * 3 / 4) smallest.tile_k = 4;
  shapes.pop_back();
  std::erase_if(shapes, spills);
  shapes.push_back(smallest);
  return shapes;
}

Offer offer_tiled(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  std::vector<TiledConfig> candidates = shapes_for(problem, device);
  if (const Repacking copies{.a = !problem.a.form.aligned, .b = !problem.b.form.aligned};
      copies.a || copies.b) {
    TiledConfig& repacked = candidates.emplace_back(shapes_for(after(copies, problem), device)[0]);
    repacked.repack_a = copies.a ? 1 : 0;
    repacked.repack_b = copies.b ? 1 : 0;
  }
  const auto offer_of = [&](std::vector<TiledConfig> shapes) {
    // Teams fill up the work-groups of small tiles, and only slow down a larger one that is forced.
    for (TiledConfig& shape : shapes) {
      const TiledConfig forced = with_overrides(shape, overrides);
      if (forced.tile_m > shape.tile_m || forced.tile_n > shape.tile_n) shape.teams = 1;
    }
    return make_offer_with_splits(shapes, problem, device, overrides);
  };
  // What is forced may need a shape that spills.
  Offer offer = offer_of(candidates);
  return offer.plans.empty() && !overrides.empty() ? offer_of(all_shapes(problem)) : offer;
}

}  // namespace

extern const Family tiled_family{TiledConfig::family,  Tier::gpu, offer_tiled, nullptr,
                                 Batches::tapered_too, true};

}  // namespace clgemm::engine
