// The mma family, for NVIDIA's GPUs from sm_80 on. See cl_kernels/nvidia/mma.cl.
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
                      P{"stream_k", &C::stream_k, 0},
                      P{"fix_up", &C::fix_up, 0, 1},
                      P{"repack_a", &C::repack_a, 0, 1},
                      P{"repack_b", &C::repack_b, 0, 1}};
  }
};

Schedule schedule_of(const MmaConfig& config, const Problem& problem) {
  Schedule schedule = config.schedule(problem);
  schedule.teams = config.teams;
  return schedule;
}

runtime::Grid grid_of(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  return {{schedule_of(config, problem).groups(problem, device), 1, 1},
          {config.items(), config.teams, 1}};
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
                        (problem.sums() == Type::c64 ? 2 : 1);
  if (longest > 16 * config.items())
    return "a line of a tile has more than 16 bytes for each work-item";
  return std::nullopt;
}

Reason why_illegal(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_misshapen(config, problem)) return reason;
  if (auto reason = why_illegal(static_cast<const TensorTile&>(config), problem, device))
    return reason;
  if (auto reason = why_not_split(problem, config.split_k, config.teams)) return reason;
  if (auto reason = unless_it_has_isa(config.isa, device)) return reason;
  if (auto reason = unless_it_fits(local_bytes(config, problem), device)) return reason;
  return unless_launchable(grid_of(config, problem, device), 0, device);
}

/// The cycles that copying a step of one operand into local memory takes of a compute unit.
double copying_cost(bool direct, Index bytes, const FactorType& factor) {
  // In a cycle: bytes in 16-byte copies, or else elements of 4 bytes or more, or shorter ones.
  constexpr double copy_runs = 86, copy_words = 5.7, copy_short = 4.4;
  const double rate =
      direct ? copy_runs : (factor.bytes >= 4 ? copy_words : copy_short) * factor.bytes;
  return static_cast<double>(bytes * factor.terms) / rate;
}

Index resident_tiles(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  const Gpu& gpu = gpu_of(device);
  return config.teams *
         gpu.resident_groups(config.items() * config.teams,
                             registers_of(config, factor_type(problem)) + gpu.address_registers,
                             local_bytes(config, problem));
}

double cost_of(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Multiply-adds in a cycle: of f64, and of one byte. Longer factors take longer in proportion.
  constexpr double f64_rate = 150, byte_rate = 2800;
  // Bytes in a cycle.
  constexpr double read_fragments = 690, write_aligned = 29, write_unaligned = 12, cache_rate = 82;
  // Cycles: for a copy that runs ahead, for a load that does not, and for a tile.
  constexpr double copy_latency = 980, load_latency = 2700, start_warp = 80, tile_latency = 2100;
  // Multiplying hides all but this much of moving, or the other way round. Alone on its unit, a
  // step hides all but that much in its waits.
  constexpr double not_overlapped = 0.4, not_hidden = 0.6;
  constexpr Index tensor_cores = 4;

  const FactorType factor = factor_type(problem);
  const bool direct_a = config.repack_a != 0 || is_copied_directly(problem.a, problem);
  const bool direct_b = config.repack_b != 0 || is_copied_directly(problem.b, problem);
  const double warps = static_cast<double>(config.items()) / 32;
  const double rate = factor.bytes == 8 ? f64_rate : byte_rate / factor.bytes / factor.products();
  const double multiplying = 1.0 * config.tile_m * config.tile_n * config.tile_k / rate;
  const double fragment_bytes =
      warps * (config.warp_m + config.warp_n) * config.tile_k * factor.bytes * factor.terms;
  const double moving = fragment_bytes / read_fragments +
                        copying_cost(direct_a, config.a_bytes(problem), factor) +
                        copying_cost(direct_b, config.b_bytes(problem), factor);
  const double busy =
      std::max(multiplying, moving) + not_overlapped * std::min(multiplying, moving);
  // Single elements of under 4 bytes are not copied ahead.
  const bool ahead = (direct_a && direct_b) || factor.bytes >= 4;
  const double waiting = ahead ? copy_latency / (config.stages - 1) : load_latency;
  const bool aligned = problem.c.form.aligned || config.split_k > 1;
  const double writing = config.c_bytes(problem) / (aligned ? write_aligned : write_unaligned);
  return cycles_of(
      {.tile = config.extents(problem),
       .split_k = config.split_k,
       .stream_k = config.stream_k,
       .fix_up = config.fixes_up(),
       .resident = resident_tiles(config, problem, device),
       .step_busy = busy,
       // With few warps, some of a compute unit's tensor cores have none.
       .step_alone = not_hidden * std::max(busy, multiplying * tensor_cores / warps) + waiting,
       .tile_busy = writing + start_warp * warps,
       .tile_alone = writing + tile_latency,
       .cache_rate = cache_rate,
       .repacking = config.repacking(problem)},
      problem, device);
}

Plan make_plan(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product = tensor_product(config, config.warp_n, config.warp_m / 16, problem, device);
  product.schedule = schedule_of(config, problem);
  product.grid = grid_of(config, problem, device);
  product.reliance = local_bytes(config, problem) > device.local_memory
                         ? Reliance::more_local_memory
                         : Reliance::inline_ptx;
  product.cost = cost_of(config, problem, device);
  product.source.define("WARP_M", config.warp_m);
  product.source.define("WARP_N", config.warp_n);
  product.source.define("ISA", config.isa);
  product.source.include({cl_kernels::mma_loader, cl_kernels::mma});
  return tensor_plan(std::move(product), config, problem, device);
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

Offer offer_mma(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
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

extern const Family mma_family{MmaConfig::family, Tier::gpu, offer_mma, why_no_gain,
                               Batches::listed_too};

}  // namespace clgemm::engine
