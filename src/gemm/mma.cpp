// The mma family, for NVIDIA's GPUs from sm_80 on. See cl_kernels/mma.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/tensor_cores.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

struct MmaConfig : TensorTile {
  int warp_m, warp_n;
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
                      P{"stages", &C::stages, 2},
                      P{"isa", &C::isa},
                      P{"repack_a", &C::repack_a, 0},
                      P{"repack_b", &C::repack_b, 0}};
  }
};

runtime::Grid grid_of(const MmaConfig& config, const Problem& problem) {
  return {{config.tiles(problem), 1, 1}, {config.items(), 1, 1}};
}

/// The driver adds a few bytes of its own.
Index local_bytes(const MmaConfig& config, const Problem& problem) {
  return config.stages * config.stage_bytes(problem) + 128;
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
  if (config.items() > 256) return formatted("{} work-items exceed 256", config.items());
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
  if (config.stages > 8) return "there are at most 8 stages";
  return std::nullopt;
}

Reason why_illegal(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_misshapen(config, problem)) return reason;
  if (auto reason = why_illegal(static_cast<const TensorTile&>(config), problem, device))
    return reason;
  if (config.isa != 80 && config.isa != 90) return "isa is 80 or 90";
  if (config.isa > device.sm_version)
    return formatted("isa {} is beyond sm_{}", config.isa, device.sm_version);
  if (auto reason = unless_it_fits(local_bytes(config, problem), device)) return reason;
  return unless_launchable(grid_of(config, problem), 0, device);
}

/// The clock cycles of the busiest compute unit.
double cost_of(const MmaConfig& config, const Problem& rest, const DeviceFacts& device) {
  const FactorType factor = factor_type(rest);
  const Index rounds = ceil_div(config.tiles(rest), device.compute_units);
  const double rate = factor.bytes == 8 ? 128 : 2800.0 / factor.bytes / factor.products();
  // With fewer than four warps, some of a compute unit's tensor cores have none.
  const auto warps = static_cast<double>(std::max<Index>(rounds * config.items() / 32, 4));
  const double multiplying = warps * config.warp_m * config.warp_n * config.tile_k / rate;
  const double reading =
      warps * (config.warp_m + config.warp_n) * config.tile_k * factor.bytes * factor.terms / 128;
  const auto copying = [&](const Form& form, Index bytes) {
    return static_cast<double>(rounds * bytes * factor.terms) /
           (form.pitched ? 64.0 : 4.0 * factor.bytes);
  };
  const double moving =
      reading + copying(rest.a, config.a_bytes(rest)) + copying(rest.b, config.b_bytes(rest));
  const double waiting = (rest.a.pitched && rest.b.pitched ? 200.0 / (config.stages - 1) : 600) *
                         static_cast<double>(rounds);
  const double step = std::max(multiplying, moving) + std::min(multiplying, moving) / 4 + waiting;
  return static_cast<double>(config.steps(rest)) * step;
}

Plan make_plan(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  auto [plan, rest] = start_plan(config, config.warp_n, 0, problem, device);
  plan.grid = grid_of(config, problem);
  plan.reliance = local_bytes(config, problem) > device.local_memory ? Reliance::more_local_memory
                                                                     : Reliance::inline_ptx;
  plan.cost = cost_of(config, rest, device) + repacking_cost(plan, device);
  plan.source.define("WARP_M", config.warp_m);
  plan.source.define("WARP_N", config.warp_n);
  plan.source.define("ISA", config.isa);
  plan.source.define("BAND", 8);
  plan.source.include({cl_kernels::mma_loader, cl_kernels::mma});
  return std::move(plan);
}

/// With tile_k in bytes. The largest need more local memory than the driver reports.
std::vector<MmaConfig> shapes_for(const FactorType& factor) {
  if (factor.bytes == 8) {
    return {{{128, 64, 128, 4}, 64, 32},
            {{128, 64, 64, 3}, 64, 32},
            {{64, 64, 128, 2}, 32, 32},
            {{32, 32, 128, 4}, 16, 16}};
  }
  if (factor.terms > 1)
    return {{{128, 64, 64, 3}, 32, 32}, {{128, 64, 32, 2}, 64, 32}, {{64, 64, 32, 3}, 32, 32}};
  return {{{256, 128, 128, 3}, 64, 64},
          {{128, 128, 128, 3}, 64, 64},
          {{128, 128, 64, 2}, 64, 64},
          {{64, 64, 128, 2}, 32, 32},
          {{32, 32, 128, 4}, 16, 16}};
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
  return make_offer(candidates, problem, device, overrides);
}

}  // namespace

const Family mma_family{MmaConfig::family, why_no_gain, offer};

}  // namespace clgemm::engine
