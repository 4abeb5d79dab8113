// The unstaged family, for small matrices and for GPUs that emulate local memory. See
// cl_kernels/portable/unstaged.cl.
#include "core/text.hpp"
#include "gemm/cost.hpp"
#include "gemm/families/portable/streams.hpp"
#include "gemm/rewrites/split_k.hpp"

namespace clgemm::engine {
namespace {

struct UnstagedConfig {
  int tile_m, tile_n;
  int item_m, item_n;
  int teams = 1, split_k = 1;

  Index items() const { return Index{tile_m / item_m} * (tile_n / item_n); }
  Index tiles(const Problem& problem) const { return tiles_of(problem, tile_m, tile_n); }
  Schedule schedule() const {
    return {.tile_m = tile_m, .tile_n = tile_n, .split_k = split_k, .teams = teams};
  }

  static constexpr std::string_view family = "unstaged";
  static constexpr auto parameters() {
    using C = UnstagedConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},        P{"tile_n", &C::tile_n},
                      P{"item_m", &C::item_m, 1, 16}, P{"item_n", &C::item_n, 1, 16},
                      P{"teams", &C::teams},          P{"split_k", &C::split_k}};
  }
};

runtime::Grid grid_of(const UnstagedConfig& config, const Problem& problem,
                      const DeviceFacts& device) {
  return {{config.schedule().groups(problem, device), 1, 1}, {config.items(), config.teams, 1}};
}

/// A work-item's sums, a block of each operand, a pointer to each line, and its other addresses.
Index registers_of(const UnstagedConfig& config, const Problem& problem) {
  constexpr Index address_registers = 28;
  return Index{config.item_m} * config.item_n * problem.sum_bytes() / 4 +
         Index{4 + 2} * (config.item_m + config.item_n) + address_registers;
}

Reason why_illegal(const UnstagedConfig& config, const Problem& problem,
                   const DeviceFacts& device) {
  const int run = problem.run();
  for (const Reason& reason : {unless_multiple("tile_m", config.tile_m, "item_m", config.item_m),
                               unless_multiple("tile_n", config.tile_n, "item_n", config.item_n),
                               unless_multiple("item_m", config.item_m, "a run of", run),
                               unless_multiple("item_n", config.item_n, "a run of", run)}) {
    if (reason) return reason;
  }
  // CPU runtimes keep these on the stack, and crash if it overflows.
  if (const Index registers = registers_of(config, problem) * config.items() * config.teams;
      registers > 65536)
    return formatted("a work-group's {} registers exceed 65536", registers);
  if (problem.k > INT32_MAX) return formatted("k {} does not fit 32 bits", problem.k);
  if (auto reason = why_not_split(problem, config.split_k)) return reason;
  if (auto reason = unless_countable(config.schedule(), problem)) return reason;
  // As if the compiler unrolled nothing.
  const Index turns = Index{config.item_m + 2} * (config.item_n + 2);
  if (auto reason = unless_loops_finish(spans_of(problem, config.split_k).length, turns, device))
    return reason;
  return unless_launchable(grid_of(config, problem, device), 0, device);
}

double cost_of(const UnstagedConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Bytes in a cycle: from the sums to C, and from the level-2 cache.
  constexpr double write_sums = 23, cache_rate = 18;
  constexpr double step_latency = 300, tile_latency = 450, unaligned_slowdown = 2;

  const Gpu& gpu = gpu_of(device);
  const double size = problem.sum_bytes(), area = 1.0 * config.tile_m * config.tile_n;
  const auto reading = [&](int reuse, const Form& form) {
    return area / reuse * size / gpu.first_cache_rate * (form.aligned ? 1 : unaligned_slowdown);
  };
  const double busy = problem.run() * (area / gpu.multiply_adds(problem.sums()) +
                                       reading(config.item_n, problem.a.form) +
                                       reading(config.item_m, problem.b.form));
  return cycles_of(
      {.tile = {config.tile_m, config.tile_n, problem.run()},
       .split_k = config.split_k,
       .resident = config.teams * gpu.resident_groups(config.items() * config.teams,
                                                      registers_of(config, problem), 0),
       .step_busy = busy,
       .step_alone = std::max(gpu.busy_alone(busy, config.items()), step_latency),
       .tile_busy = area * size / write_sums,
       .tile_alone = tile_latency,
       .cache_rate = cache_rate},
      problem, device);
}

Plan make_plan(const UnstagedConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product{.source = streaming_source(problem, device),
                  .schedule = config.schedule(),
                  .grid = grid_of(config, problem, device),
                  .proof = {config.tile_m, config.tile_n, Index{3} * problem.run()},
                  .cost = cost_of(config, problem, device)};
  product.source.define("TILE_M", config.tile_m);
  product.source.define("TILE_N", config.tile_n);
  product.source.define("ITEM_M", config.item_m);
  product.source.define("ITEM_N", config.item_n);
  product.source.include({cl_kernels::item_sums, cl_kernels::unstaged});

  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, config.schedule(), problem.run() * problem.parts(), problem, device);
  return plan;
}

Reason why_staging_pays(const Problem& /*problem*/, const DeviceFacts& device) {
  if (device.kind == DeviceKind::cpu) return "it is for GPUs";
  if (gpu_of(device).is_known) return "this GPU is known to gain from local memory";
  return std::nullopt;
}

Offer offer_unstaged(const Problem& problem, const DeviceFacts& device,
                     const Overrides& overrides) {
  const int run = problem.run(), item = std::max(run, 2);
  std::vector<UnstagedConfig> candidates{{8 * item, 8 * item, item, item},
                                         {4 * item, 4 * item, item, item, 4}};
  if (const UnstagedConfig large{16 * item, 8 * item, 2 * item, item};
      registers_of(large, problem) + registers_to_gather(problem) <= gpu_of(device).item_registers)
    candidates.push_back(large);
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

extern const Family unstaged_family{UnstagedConfig::family, Tier::gpu,           offer_unstaged,
                                    why_staging_pays,       Batches::listed_too, true};

}  // namespace clgemm::engine
