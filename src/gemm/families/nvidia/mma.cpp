// The mma family, for NVIDIA's GPUs from sm_80 on. See cl_kernels/nvidia/mma.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/nvidia/tensor_cores.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

struct MmaConfig : TensorTile {
  int warp_m, warp_n;
  int teams = 1;
  int isa = 80;

  Index items() const { return Index{32} * (tile_m / warp_m) * (tile_n / warp_n); }

  static constexpr std::string_view family = "mma";
  static constexpr auto parameters() {
    using C = MmaConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},
                      P{"tile_n", &C::tile_n},
                      P{"tile_k", &C::tile_k},
                      P{"warp_m", &C::warp_m, 16},
                      P{"warp_n", &C::warp_n, 16},
                      P{"stages", &C::stages, 2, 8},
                      P{"isa", &C::isa},
                      P{"teams", &C::teams},
                      P{"split_k", &C::split_k},
                      P{"repack_a", &C::repack_a, 0, 1},
                      P{"repack_b", &C::repack_b, 0, 1}};
  }
};

runtime::Grid grid_of(const MmaConfig& config, const Problem& problem) {
  return {{ceil_div(config.jobs(problem), config.teams), 1, 1}, {config.items(), config.teams, 1}};
}

/// The driver adds a few bytes of its own.
Index local_bytes(const MmaConfig& config, const Problem& problem) {
  return config.stage_bytes(problem) * config.stages * config.teams + 128;
}

/// A work-item's sums, and its fragments of two slices.
Index registers_of(const MmaConfig& config, const FactorType& factor) {
  const Index words = Index{config.warp_m} * config.warp_n / 32 +
                      Index{2} * factor.terms * (config.warp_m + config.warp_n) / 4;
  return factor.bytes == 8 ? 2 * words : words;
}

Reason why_misshapen(const MmaConfig& config, const Problem& problem) {
  const FactorType factor = factor_type(problem);
  for (const unsigned size :
       {config.tile_m, config.tile_n, config.tile_k, config.warp_m, config.warp_n}) {
    if (!std::has_single_bit(size)) return formatted("{} is not a power of two", size);
  }
  for (const Reason& reason :
       {unless_multiple("tile_m", config.tile_m, "warp_m", config.warp_m),
        unless_multiple("tile_n", config.tile_n, "warp_n", config.warp_n),
        unless_multiple("tile_k", config.tile_k, "a slice of", factor.slice())}) {
    if (reason) return reason;
  }
  if (config.tile_k * factor.bytes > 128)
    return formatted("tile_k {} exceeds 128 bytes", config.tile_k);
  // With more, a work-item could not count on 255 registers.
  if (const Index items = config.items() * config.teams; items > 256)
    return formatted("{} work-items exceed 256", items);
  if (const Index words = registers_of(config, factor); words > 224)
    return formatted("sums and fragments in {} registers exceed 224", words);
  if (std::min(config.a_bytes(problem), config.b_bytes(problem)) < 16 * config.items())
    return "a tile has less than 16 bytes for each work-item";
  if (std::max(config.a_bytes(problem), config.b_bytes(problem)) > 256 * config.items())
    return "a tile has more than 16 copies for each work-item";
  const Index longest = std::max(config.a_bytes(problem), config.b_bytes(problem)) / config.tile_k *
                        (problem.input == Type::c64 ? 2 : 1);
  if (longest > 16 * config.items())
    return "a line of a tile has more than 16 bytes for each work-item";
  return std::nullopt;
}

Reason why_illegal(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_misshapen(config, problem)) return reason;
  if (auto reason = why_illegal(static_cast<const TensorTile&>(config), problem, device))
    return reason;
  if (auto reason = why_not_split(problem, config.split_k, config.teams)) return reason;
  if (config.isa != 80 && config.isa != 90) return "isa is 80 or 90";
  if (config.isa > device.sm_version)
    return formatted("isa {} is beyond sm_{}", config.isa, device.sm_version);
  if (auto reason = unless_it_fits(local_bytes(config, problem), device)) return reason;
  return unless_launchable(grid_of(config, problem), 0, device);
}

/// What copying a step of one operand into local memory takes of a compute unit.
double copying_cost(bool direct, Index bytes, const FactorType& factor) {
  const double bytes_per_cycle = direct ? 86 : (factor.bytes >= 4 ? 5.7 : 4.4) * factor.bytes;
  return static_cast<double>(bytes * factor.terms) / bytes_per_cycle;
}

double cost_of(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  const FactorType factor = factor_type(problem);
  const bool direct_a = config.repack_a != 0 || is_copied_directly(problem.a, problem);
  const bool direct_b = config.repack_b != 0 || is_copied_directly(problem.b, problem);
  const double warps = static_cast<double>(config.items()) / 32;
  const double rate = factor.bytes == 8 ? 150 : 2800.0 / factor.bytes / factor.products();
  const double multiplying = 1.0 * config.tile_m * config.tile_n * config.tile_k / rate;
  const double fragment_bytes =
      warps * (config.warp_m + config.warp_n) * config.tile_k * factor.bytes * factor.terms;
  const double moving = fragment_bytes / 690 +
                        copying_cost(direct_a, config.a_bytes(problem), factor) +
                        copying_cost(direct_b, config.b_bytes(problem), factor);
  const double busy = std::max(multiplying, moving) + 0.4 * std::min(multiplying, moving);
  // Single elements of under 4 bytes are not copied ahead.
  const bool ahead = (direct_a && direct_b) || factor.bytes >= 4;
  const double waiting = ahead ? 980.0 / (config.stages - 1) : 2700;
  const double writing =
      config.c_bytes(problem) / (problem.c.aligned || config.split_k > 1 ? 29 : 12);
  return cycles_of(
      {.tile = config.extents(problem),
       .split_k = config.split_k,
       .resident = config.teams * resident_groups(config.items() * config.teams,
                                                  registers_of(config, factor) + 40,
                                                  local_bytes(config, problem), device),
       .step_busy = busy,
       // With fewer than four warps, some of a compute unit's tensor cores have none.
       .step_alone = 0.6 * std::max(busy, multiplying * 4 / warps) + waiting,
       .tile_busy = writing + 80 * warps,
       .tile_alone = writing + 2100,
       .cache_rate = 82,
       .repacking = config.repacking(problem)},
      problem, device);
}

Plan make_plan(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  Plan plan = start_plan(config, config.warp_n, 0, problem, device);
  plan.grid = grid_of(config, problem);
  plan.reliance = local_bytes(config, problem) > device.local_memory ? Reliance::more_local_memory
                                                                     : Reliance::inline_ptx;
  plan.cost = cost_of(config, problem, device);
  plan.source.define("WARP_M", config.warp_m);
  plan.source.define("WARP_N", config.warp_n);
  add_teams(plan, config.teams);
  plan.source.define("ISA", config.isa);
  plan.source.define("BAND", 8);
  plan.source.include({cl_kernels::mma_loader, cl_kernels::mma});
  return plan;
}

/// With tile_k in bytes. The largest need more local memory than the driver reports.
std::vector<MmaConfig> shapes_for(const FactorType& factor) {
  if (factor.terms > 1)
    return {{{128, 64, 64, 3}, 32, 32}, {{128, 64, 32, 2}, 64, 32}, {{64, 64, 32, 3}, 32, 32}};
  // For thin products, and in teams for batches of small matrices.
  std::vector<MmaConfig> shapes{{{32, 32, 128, 4}, 16, 16},
                                {{16, 32, 128, 6}, 16, 16},
                                {{32, 16, 128, 6}, 16, 16},
                                {{16, 16, std::max(32, 8 * factor.bytes), 2}, 16, 16, 4}};
  if (factor.bytes == 8) {
    shapes.insert(shapes.begin(), {{{128, 64, 128, 4}, 64, 32},
                                   {{128, 64, 64, 3}, 64, 32},
                                   {{64, 128, 128, 4}, 32, 32},
                                   {{64, 64, 128, 2}, 32, 32}});
  } else {
    shapes.insert(shapes.begin(), {{{256, 128, 128, 3}, 64, 64},
                                   {{128, 128, 128, 3}, 64, 64},
                                   {{128, 128, 64, 2}, 64, 64},
                                   {{64, 64, 128, 2}, 32, 32},
                                   {{32, 32, 64, 2}, 32, 32, 4}});
  }
  return shapes;
}

Offer offer(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  const FactorType factor = factor_type(problem);
  std::vector<MmaConfig> candidates;
  for (MmaConfig config : shapes_for(factor)) {
    config.tile_k /= factor.bytes;
    config.isa = device.sm_version >= 90 ? 90 : 80;
    if (!needs_conversion(problem)) candidates.push_back(config);
    config.repack_a = is_copied_directly(problem.a, problem) ? 0 : 1;
    config.repack_b = is_copied_directly(problem.b, problem) ? 0 : 1;
    candidates.push_back(config);
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

const Family mma_family{MmaConfig::family, why_no_gain, offer};

}  // namespace clgemm::engine
