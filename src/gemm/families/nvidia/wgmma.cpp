// The wgmma family, for NVIDIA's Hopper. See cl_kernels/nvidia/wgmma.cl.
#include "core/text.hpp"
#include "gemm/families/nvidia/tensor_cores.hpp"
#include "gemm/rewrites/mirror.hpp"

#include <cl_kernels.hpp>

#include <cmath>
#include <cstdlib>

namespace clgemm::engine {
namespace {

constexpr Index subtile_bytes = Index{16} * 128;
constexpr Index maps_bytes = Index{5} * 128;
/// That of CUDA 13.0, the first to assemble so much static local memory. Before 12.5, a tensor map
/// also took its strides in other units.
constexpr int first_driver = 580;

struct WgmmaConfig : TensorTile {
  int boxes = 0;  ///< A warp's staging buffers, each for a subtile of C.
  int held = 0;   ///< The further subtiles that wait in its registers.
  int flush = 4;
  int teams = 1;   ///< With 2, they take tiles in turn.
  int mirror = 0;  ///< With 1, all else is meant of the mirrored problem.

  /// A warp's strips of 16 rows.
  int strips() const { return teams > 1 || tile_m == 256 ? std::max(tile_m * teams / 128, 1) : 1; }
  /// Those that multiply.
  Index warps() const { return Index{teams} * tile_m / 16 / strips(); }
  /// What their sums and addresses leave of a work-item's registers.
  int spare_registers() const { return (warps() > 8 ? 160 : 232) - strips() * tile_n / 2 - 40; }

  static constexpr std::string_view family = "wgmma";
  static constexpr auto parameters() {
    using C = WgmmaConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},          P{"tile_n", &C::tile_n},
                      P{"stages", &C::stages, 2, 16},   P{"boxes", &C::boxes, 0, 8},
                      P{"held", &C::held, 0},           P{"flush", &C::flush},
                      P{"teams", &C::teams, 1, 2},      P{"mirror", &C::mirror, 0, 1},
                      P{"split_k", &C::split_k},        P{"stream_k", &C::stream_k, 0},
                      P{"fix_up", &C::fix_up, 0, 1},    P{"repack_a", &C::repack_a, 0, 1},
                      P{"repack_b", &C::repack_b, 0, 1}};
  }
};

Index local_bytes(const WgmmaConfig& config, const Problem& problem) {
  constexpr Index drafts_and_barriers = 2048;
  // An operand that lies across k comes in whole panels.
  const Index padding = after(config.repacking(problem), problem).b.form.along_k
                            ? 0
                            : (round_up(config.tile_n, 64) - config.tile_n) * 128;
  return config.stages * (config.stage_bytes(problem) + padding) +
         config.warps() * config.boxes * subtile_bytes + drafts_and_barriers;
}

Schedule schedule_of(const WgmmaConfig& config, const Problem& problem) {
  Schedule schedule = config.schedule(problem);
  schedule.assignment = Assignment::strided;
  schedule.teams = config.teams;
  // The 128 or so tiles in flight then cover a square, which takes the least of A and B.
  schedule.band = static_cast<int>(std::sqrt(128.0 * config.tile_n / config.tile_m));
  return schedule;
}

runtime::Grid grid_of(const WgmmaConfig& config, const Problem& problem,
                      const DeviceFacts& device) {
  return {{schedule_of(config, problem).groups(problem, device), 1, 1},
          {128 + 32 * config.warps(), 1, 1}};
}

/// The copy engine writes whole 16 bytes, even past the end of a row.
bool can_engine_write_c(const Problem& problem) {
  return problem.c.form.pitched && problem.c.form.along_k;
}

/// The whole ones in a strip.
int subtiles_of(const WgmmaConfig& config, const Problem& problem) {
  return config.tile_n * size_of(problem.c.type) / parts_of(problem.c.type) / 128;
}

/// The subtiles that a warp can hold: no more than its strip has, nor than its registers take.
int most_held(const WgmmaConfig& config, const Problem& problem) {
  if (config.boxes == 0 || config.teams > 1 || problem.math == F32Math::split) return 0;
  return std::clamp(config.spare_registers() / 16, 0, std::min(subtiles_of(config, problem), 4));
}

Reason why_foreign(const Problem& problem, const DeviceFacts& device) {
  if (device.sm_version != 90) return "it is for NVIDIA's Hopper GPUs, sm_90";
  if (std::strtol(device.driver.c_str(), nullptr, 10) < first_driver)
    return formatted("it needs driver {} or later, and this is {}", first_driver, device.driver);
  if (is_double(problem.sums())) return "it has no f64";
  return std::nullopt;
}

Reason why_illegal(const WgmmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_foreign(problem, device)) return reason;
  // Split f32 keeps three sets of sums in registers.
  const bool has_terms = problem.math == F32Math::split;
  if (auto reason = unless_multiple("tile_m", config.tile_m, "a panel of", 64)) return reason;
  if (const int most = has_terms || config.teams > 1 ? 128 : 256; config.tile_m > most)
    return formatted("tile_m {} exceeds {}", config.tile_m, most);
  if (auto reason = unless_multiple("tile_n", config.tile_n, "a pair of blocks,", 16))
    return reason;
  if (const int most = has_terms ? 128 : 256; config.tile_n > most)
    return formatted("tile_n {} exceeds {}", config.tile_n, most);
  // The assembler holds each instruction to the registers that all work-items start with.
  if (config.spare_registers() < (config.warps() > 8 ? 24 : 0))
    return "the sums do not fit the registers";
  if (has_terms && config.teams > 1) return "split f32 has one team";
  if (config.flush != 1 && config.flush != 2 && config.flush != 4) return "flush is 1, 2 or 4";
  if (auto reason = why_illegal(static_cast<const TensorTile&>(config), problem, device))
    return reason;
  if ((config.repack_a == 0 && !is_copied_directly(problem.a, problem)) ||
      (config.repack_b == 0 && !is_copied_directly(problem.b, problem)))
    return "the copy engine needs lines that start on 16 bytes, and for tf32 and i8 run along k";
  if (config.boxes > 0 && subtiles_of(config, problem) == 0)
    return "boxes need 128 bytes of each row of C";
  if (config.mirror != 0 && needs_conversion(problem)) return "split and c32 have no mirror";
  if (const int most = most_held(config, problem); config.held > most)
    return formatted("held {} exceeds {}", config.held, most);
  if (auto reason = unless_it_fits(local_bytes(config, problem), device)) return reason;
  return unless_launchable(grid_of(config, problem, device), 0, device);
}

Index resident_tiles(const WgmmaConfig&, const Problem&, const DeviceFacts&) { return 1; }

double cost_of(const WgmmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  constexpr double sums_per_cycle = 31;  // Each takes a whole step.
  // Bytes in a cycle. Loading costs power, and so speed. The copy engine is slow to make up the
  // rest of a short line.
  constexpr double load = 840, load_short_lines = 140, cache_rate = 64;
  constexpr double write_staged = 65, write_aligned = 24, write_unaligned = 8, write_partials = 10;
  // Cycles.
  constexpr double step_latency = 260, start_tile = 670, write_tensor_maps = 1300;

  const Extents tile = config.extents(problem);
  const double multiplying =
      std::max(config.tile_m / sums_per_cycle * config.tile_n * factor_type(problem).products(),
               step_latency);
  const bool short_lines = problem.k < tile.k || (!problem.b.form.along_k && problem.n < 64);
  const double loading =
      static_cast<double>(config.stage_bytes(problem)) / (short_lines ? load_short_lines : load);
  const double write = config.split_k > 1 && config.stream_k == 0 && config.fix_up == 0
                           ? write_partials
                       : config.boxes > 0 && can_engine_write_c(problem) ? write_staged
                       : config.boxes > 0 || problem.c.form.aligned      ? write_aligned
                                                                         : write_unaligned;
  return cycles_of({.tile = tile,
                    .split_k = config.split_k,
                    .stream_k = config.stream_k,
                    .fix_up = config.fixes_up(),
                    .resident = 1,
                    .step_busy = multiplying + loading,
                    .tile_busy = config.c_bytes(problem) / write + start_tile,
                    .cache_rate = cache_rate,
                    .set_up = write_tensor_maps,
                    .repacking = config.repacking(problem)},
                   problem, device);
}

Plan make_plan(const WgmmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product = tensor_product(config, config.tile_n, config.strips(), problem, device);
  product.schedule = schedule_of(config, problem);
  product.grid = grid_of(config, problem, device);
  product.reliance = Reliance::edited_ptx;
  product.cost = cost_of(config, problem, device);
  product.source.define("ISA", 90);
  product.source.define("STAGING_BUFFERS", config.boxes);
  product.source.define("HELD_SUBTILES", config.held);
  product.source.define("ENGINE_WRITES_C", config.boxes > 0 && can_engine_write_c(problem));
  product.source.define("FLUSH", problem.math == F32Math::split ? config.flush : 0);
  product.source.include({cl_kernels::nvidia_hopper, cl_kernels::wgmma_staging, cl_kernels::wgmma});

  Plan plan = tensor_plan(std::move(product), config, problem, device);
  plan.scratch.push_back({tensor_maps_region, plan.product()->grid.groups[0] * maps_bytes});
  if (config.mirror != 0) mirror(plan);
  return plan;
}

Reason why_unsuited(const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_foreign(problem, device)) return reason;
  return why_no_gain(problem, device);
}

Offer offer_wgmma(const Problem& given, const DeviceFacts& device, const Overrides& overrides) {
  const Problem problem = overridden(overrides, "mirror", 0) != 0 ? mirrored(given) : given;
  std::vector<WgmmaConfig> candidates;
  for (const auto& [tile_m, tile_n] :
       {std::pair{128, 256}, {128, 192}, {128, 128}, {128, 64}, {64, 128}, {64, 64}}) {
    WgmmaConfig config{{.tile_m = overridden(overrides, "tile_m", tile_m),
                        .tile_n = overridden(overrides, "tile_n", tile_n),
                        .tile_k = 128 / factor_type(problem).bytes,
                        .stages = 12,
                        .repack_a = is_copied_directly(problem.a, problem) ? 0 : 1,
                        .repack_b = is_copied_directly(problem.b, problem) ? 0 : 1}};
    // The tensor cores' truncation does not grow with k, as strict's rounding does.
    config.flush = problem.math == F32Math::split && problem.k < 1024 ? 1 : 4;
    config.boxes = overridden(overrides, "boxes",
                              !problem.c.form.along_k || subtiles_of(config, problem) == 0 ? 0
                              : can_engine_write_c(problem)                                ? 2
                                                                                           : 1);
    config.teams = overridden(overrides, "teams", 1);
    config.held = most_held(config, problem);
    while (config.stages > 2 && local_bytes(config, problem) > gpu_of(device).local_memory)
      --config.stages;
    candidates.push_back(config);
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

extern const Family wgmma_family{WgmmaConfig::family, Tier::gpu, offer_wgmma, why_unsuited};

}  // namespace clgemm::engine
