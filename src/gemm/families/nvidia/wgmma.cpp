// The wgmma family, for NVIDIA's Hopper. See cl_kernels/nvidia/wgmma.cl.
#include "gemm/families/nvidia/wgmma.hpp"

#include "core/text.hpp"
#include "gemm/rewrites/bf16_terms.hpp"

#include <cl_kernels.hpp>

#include <cmath>
#include <cstdlib>

namespace clgemm::engine {
namespace {

constexpr Index subtile_bytes = Index{16} * 128;
constexpr Index maps_bytes = Index{9} * 128;
/// That of CUDA 13.0, the first to assemble so much static local memory. Before 12.5, a tensor map
/// also took its strides in other units.
constexpr int first_driver = 580;

Index local_bytes(const WgmmaConfig& config, const Problem& problem) {
  // The driver keeps a few bytes at the start, and the stages are aligned to 1024.
  constexpr Index barriers = 1024 + 320;
  // An operand that lies across k comes in whole panels.
  const Index padding = after(config.repacking(problem), problem).b.form.along_k
                            ? 0
                            : (round_up(config.tile_n, 64) - config.tile_n) * 128;
  return config.stages * (config.stage_bytes(problem) + padding) +
         3 * ScaleSlots(config, problem).bytes() + config.warps() * config.boxes * subtile_bytes +
         barriers;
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

Reason why_not_skewed(const WgmmaConfig& config, const Problem& given) {
  if (config.skew == 0) return std::nullopt;
  if (config.mirror != 0 || config.repack_a != 0 || !given.a.form.along_k)
    return "skew is for an A that is read in place, along k";
  if (given.a.has_block_scales() || given.b.has_block_scales())
    return "skewed steps would straddle the blocks of scales";
  if (config.skew == 2 && (given.batch > 1 || given.m % 2 != 0))
    return "skew 2 needs one product with an even m";
  return std::nullopt;
}

/// fp8 with fp8, or i8 with i8, if a step of k has one scale.
bool multiplies_as_stored(const Problem& problem) {
  const auto has_whole_steps = [](const Side& side) {
    return side.scaling && side.scaling->depth % 128 == 0;
  };
  return has_whole_steps(problem.a) && has_whole_steps(problem.b) &&
         is_fp8(problem.a.type) == is_fp8(problem.b.type);
}

/// Whether s32 can hold the sums of a whole job, and one scale serves them.
bool can_sum_whole(const Problem& problem) {
  return problem.a.type == Type::i8 && problem.a.has_line_scales() && problem.b.has_line_scales() &&
         problem.k <= INT32_MAX / (128 * 128);
}

Reason why_not_summed(const WgmmaConfig& config, const Problem& problem) {
  if (!problem.is_coded()) {
    if (config.flush != 1 && config.flush != 2 && config.flush != 4) return "flush is 1, 2 or 4";
  } else if (config.flush != 4 && (config.flush != 0 || !can_sum_whole(problem))) {
    return "flush is 4, or 0 for i8 without blocks of scales and with k below 2^17";
  }
  if (!config.promotes(problem)) return std::nullopt;
  if (config.teams > 1) return "sums that are promoted have one team";
  const int columns = config.product_n(problem);
  if (columns % 16 != 0 || !config.has_room_for(columns))
    return "neither a strip nor half of one fits the registers beside the sums";
  return std::nullopt;
}

}  // namespace

Reason why_illegal(const WgmmaConfig& config, const Problem& given, const DeviceFacts& device) {
  if (given.groups > 0 && config.mirror + config.skew > 0) return "groups allow no mirror or skew";
  if (auto reason = why_not_skewed(config, given)) return reason;
  const Problem problem = config.seen(given);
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
  if (auto reason = why_not_summed(config, problem)) return reason;
  if (auto reason = why_illegal(static_cast<const TensorTile&>(config), problem, device))
    return reason;
  if ((config.repack_a == 0 && !is_copied_directly(problem.a, problem)) ||
      (config.repack_b == 0 && !is_copied_directly(problem.b, problem)))
    return "the copy engine needs lines that start on 16 bytes, and along k unless of 16 bits";
  if (config.boxes > 0 && subtiles_of(config, problem) == 0)
    return "boxes need 128 bytes of each row of C";
  if (config.mirror != 0 && needs_conversion(problem)) return "split and c32 have no mirror";
  if (const int most = most_held(config, problem); config.held > most)
    return formatted("held {} exceeds {}", config.held, most);
  if (auto reason = unless_it_fits(local_bytes(config, problem), device)) return reason;
  return unless_launchable(grid_of(config, problem, device), 0, device);
}

Plan make_plan(const WgmmaConfig& config, const Problem& given, const DeviceFacts& device) {
  const Problem problem = config.seen(given);
  Product product = tensor_product(config, config.tile_n, config.strips(), problem, device,
                                   config.spare_registers());
  product.schedule = schedule_of(config, problem);
  product.grid = grid_of(config, problem, device);
  product.reliance = Reliance::edited_ptx;
  product.cost = cost_of(config, given, device);
  product.source.define("ISA", 90);
  product.source.define("STAGING_BUFFERS", config.boxes);
  product.source.define("HELD_SUBTILES", config.held);
  product.source.define("ENGINE_WRITES_C", config.boxes > 0 && can_engine_write_c(problem));
  product.source.define("BESIDE_IN_RING", takes_beside_in_ring(config, problem));
  product.source.define("SKEW", config.skew != 0);
  product.source.define("FLUSH",
                        problem.math == F32Math::split || problem.is_coded() ? config.flush : 0);
  product.source.define("PRODUCT_N", config.product_n(problem));
  product.source.define("OPERAND_B", is_fp8(problem.b.type) ? name_of(problem.b.type) : "OPERAND");
  product.source.define("SCALED_INTEGERS", problem.is_coded() && problem.a.type == Type::i8);
  const ScaleSlots slots(config, problem);
  product.source.define("ROW_SCALES", slots.a);
  product.source.define("COL_SCALES", slots.b);
  product.source.define("GRAIN", slots.b_grain);
  product.source.include({cl_kernels::nvidia_hopper, cl_kernels::wgmma_loader,
                          cl_kernels::wgmma_staging, cl_kernels::wgmma_beside,
                          cl_kernels::wgmma_scales, cl_kernels::wgmma_loop, cl_kernels::wgmma});

  Plan plan = tensor_plan(std::move(product), config, problem, device);
  plan.scratch.push_back({tensor_maps_region, plan.product()->grid.groups[0] * maps_bytes});
  if (config.mirror != 0) mirror(plan);
  if (config.skew == 2) {
    part_by_parity(plan);
    plan.program().proof.settings += ",skew=1";
  }
  return plan;
}

namespace {

Reason why_unsuited(const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_foreign(problem, device)) return reason;
  return why_no_gain(problem, device);
}

struct Shape {
  int tile_m, tile_n, teams = 1, mirror = 0;
};

/// Large tiles draw least from the level-2 cache, and the sizes between fill the last wave.
/// Mirrored ones fit an m for which steps of 64 are too coarse.
// clang-format off
constexpr auto wgmma_shapes = std::to_array<Shape>({
    {128, 256}, {128, 224}, {128, 192}, {128, 160}, {128, 128}, {128, 96}, {128, 64}, {128, 32},
    {256, 192}, {256, 176}, {256, 160}, {256, 128},
    {192, 192}, {192, 176}, {192, 160}, {192, 128},
    {64, 128}, {64, 64},
    {128, 192, 2}, {128, 128, 2}, {128, 32, 2}, {64, 256, 2}, {64, 128, 2}, {64, 64, 2}, {64, 32, 2},
    {64, 32, 1, 1}, {128, 32, 1, 1}, {128, 80, 1, 1}, {128, 112, 1, 1}, {128, 144, 1, 1},
    {128, 176, 1, 1}, {192, 144, 1, 1}});
// clang-format on

/// With as many buffers, stages and held subtiles as suit the rest.
WgmmaConfig completed(WgmmaConfig config, const Problem& given, const DeviceFacts& device,
                      const Overrides& overrides) {
  config = with_overrides(config, overrides);
  const Problem problem = config.seen(given);
  // The tensor cores' truncation does not grow with k, as strict's rounding does.
  const int flush = problem.math == F32Math::split && problem.k < 1024 ? 1 : 4;
  config.flush = overridden(overrides, "flush", can_sum_whole(problem) ? 0 : flush);
  const auto fits = [&] { return local_bytes(config, problem) <= gpu_of(device).local_memory; };
  const int subtiles = problem.c.form.along_k ? subtiles_of(config, problem) : 0;
  const int least_boxes = subtiles == 0 ? 0 : can_engine_write_c(problem) ? 2 : 1;
  config.boxes = overridden(overrides, "boxes", least_boxes);
  // Where sums are promoted, all that is held must leave in one step.
  config.held = std::min(most_held(config, problem), config.promotes(problem) ? 2 : 4);
  config.stages = overridden(overrides, "stages", 12);
  while (config.stages > 2 && !fits()) --config.stages;
  if (config.boxes == 2) {
    // What the stages leave lets the engine take more of a tile while the next is begun.
    config.boxes = std::clamp(subtiles * config.strips() - config.held, 2, 4);
    while (config.boxes > 2 && !fits()) --config.boxes;
  }
  return config;
}

/// Whether it must be repacked, and whether that might pay, with each element used so often.
std::pair<int, int> repacks_of(const Side& side, Index uses, const Problem& problem) {
  const bool must = !is_copied_directly(side, problem);
  return {must, must || (side.line_alignment == 16 && uses >= 2048)};
}

/// Whether a parameter is forced that a mirror would give to the other operand.
bool takes_sides(const Overrides& overrides) {
  return std::ranges::any_of(std::array{"tile_m", "tile_n", "repack_a", "repack_b"},
                             [&](const char* name) { return overrides.contains(name); });
}

Offer offer_wgmma(const Problem& given, const DeviceFacts& device, const Overrides& overrides) {
  if (auto reason = why_no_standby(given, device))
    return {.refusals = {{std::string(WgmmaConfig::family), *reason}}};
  const bool may_mirror = (is_16_bit(given.a.type) || given.is_coded()) &&
                          overridden(overrides, "mirror", !takes_sides(overrides)) != 0;
  std::vector<WgmmaConfig> candidates;
  for (const auto& [tile_m, tile_n, teams, mirror] : wgmma_shapes) {
    if (mirror != 0 && (!may_mirror || given.m > Index{16} * tile_n)) continue;
    WgmmaConfig config{{tile_m, tile_n, 128 / factor_type(given).bytes, 2}};
    config.teams = teams;
    config.mirror = overridden(overrides, "mirror", mirror);
    const Problem problem = config.seen(given);
    const auto [least_a, most_a] = repacks_of(problem.a, problem.n, problem);
    const auto [least_b, most_b] = repacks_of(problem.b, problem.m, problem);
    for (config.repack_b = least_b; config.repack_b <= most_b; ++config.repack_b) {
      for (config.repack_a = least_a; config.repack_a <= most_a; ++config.repack_a) {
        candidates.push_back(completed(config, given, device, overrides));
        WgmmaConfig skewed = config;
        skewed.skew = 2;
        if (problem.a.line_alignment == 16 && !why_not_skewed(skewed, given))
          candidates.push_back(completed(skewed, given, device, overrides));
      }
    }
  }
  return make_offer_with_splits(candidates, given, device, overrides, 8);
}

}  // namespace

extern const Family wgmma_family{.name = WgmmaConfig::family,
                                 .tier = Tier::gpu,
                                 .offer = offer_wgmma,
                                 .why_unsuited = why_unsuited,
                                 .takes_groups = true,
                                 .decodes = multiplies_as_stored};

}  // namespace clgemm::engine
