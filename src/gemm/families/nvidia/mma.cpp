// The mma family, for NVIDIA's GPUs from sm_80 on. See cl_kernels/nvidia/mma.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/nvidia/tensor_cores.hpp"
#include "gemm/rewrites/bf16_terms.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

/// What a fix-up may take for the spans that it reads.
constexpr int fix_up_registers = 64;

/// From so many spans on, a cut tile takes the largest tile's loop. See mma.cl.
constexpr int spans_in_step = 8;

struct MmaConfig : TensorTile {
  int warp_m, warp_n;
  int teams = 1;
  int isa = 80;

  int warps_m() const { return tile_m / warp_m; }
  int warps_n() const { return tile_n / warp_n; }
  Index tiles(const Problem& problem) const { return schedule(problem).tiles(problem); }
  Index items() const { return Index{32} * warps_m() * warps_n(); }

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

/// Whether tiles shrink to fit C. Only products of f64 take long enough for that to pay, and teams
/// share their barriers.
bool shrinks(const MmaConfig& config, const Problem& problem) {
  return is_double(problem.sums()) && config.teams == 1;
}

Schedule schedule_of(const MmaConfig& config, const Problem& problem) {
  Schedule schedule = config.schedule(problem);
  schedule.teams = config.teams;
  if (shrinks(config, problem)) {
    // The tiles of a wave then make about a square, which draws least on memory.
    schedule.band = std::max(1024 / config.tile_m, 8);
    // A strip, or a block of 8 reals, for each warp.
    schedule.grain_m = Index{16} * config.warps_m();
    schedule.grain_n = Index{8} * config.warps_n() / problem.parts();
  }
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

/// A work-item's sums, and its fragments of so many `slices`.
Index registers_of(const MmaConfig& config, const FactorType& factor, double slices) {
  const double words = config.warp_m / 32.0 * config.warp_n +
                       slices * factor.terms * (config.warp_m + config.warp_n) / 4;
  return static_cast<Index>(factor.bytes == 8 ? 2 * words : words);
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
  if (config.tile_k * factor.bytes > 512)
    return formatted("tile_k {} exceeds 512 bytes", config.tile_k);
  // With more, a work-item could not count on 255 registers.
  if (const Index items = config.items() * config.teams; items > 256)
    return formatted("{} work-items exceed 256", items);
  if (const Index words = registers_of(config, factor, 2); words > 224)
    return formatted("sums and fragments in {} registers exceed 224", words);
  if (std::max(config.a_bytes(problem), config.b_bytes(problem)) > 256 * config.items())
    return "a tile has more than 16 copies for each work-item";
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

Index resident_tiles(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  // The compiler reads the next slice into registers as this one leaves them.
  const Index registers = registers_of(config, factor_type(problem), 1.5);
  const Gpu& gpu = gpu_of(device);
  return config.teams * gpu.resident_groups(config.items() * config.teams,
                                            registers + gpu.address_registers,
                                            local_bytes(config, problem));
}

/// What has been fitted to drawn shapes on an H200. Times are in cycles, and rates for one cycle.
struct Fit {
  double multiplying;  ///< Multiply-adds, times the bytes of a factor.
  /// Bytes: of fragments, of 16-byte copies, from the level-2 cache, and of an aligned C.
  double reading, copying, drawing, writing;
  double not_overlapped;  ///< What multiplying does not hide of moving, or the other way round.
  double alone;  ///< How much of that a step adds to its waits, if it has the unit to itself.
  double warp_step, warp_start, copy_latency, tile_latency;
  double writing_alone;  ///< How many times as long that takes, if nothing overlaps it.
  /// The bytes that a line costs more, for each that its alignment lacks of 128.
  double misaligned;
};

// Long products of f64 are bound by the card's power, and all that is moved takes some.
constexpr Fit f64_fit{.multiplying = 1136,
                      .reading = 500,
                      .copying = 90,
                      .drawing = 63,
                      .writing = 37,
                      .not_overlapped = 0.45,
                      .alone = 0.62,
                      .warp_step = 0,
                      .warp_start = 20,
                      .copy_latency = 840,
                      .tile_latency = 2370,
                      .writing_alone = 2.4,
                      .misaligned = 0.74};
constexpr Fit shorter_fit{.multiplying = 2200,
                          .reading = 217,
                          .copying = 112,
                          .drawing = 50,
                          .writing = 28.5,
                          .not_overlapped = 0.1,
                          .alone = 0.65,
                          .warp_step = 8.7,
                          .warp_start = 44,
                          .copy_latency = 600,
                          .tile_latency = 2000,
                          .writing_alone = 0.9,
                          .misaligned = 0.8};

/// The reals along a side of the tiles: their mean inside C, and as they are computed.
struct Extent {
  double inside, mean, largest;
};

Extent extent_of(Index side, Index tile, Index grain, int parts) {
  if (grain == 0) grain = tile;
  const Index tiles = ceil_div(side, tile), grains = ceil_div(side, grain);
  const auto reals = [&](Index elements) { return static_cast<double>(elements * parts); };
  return {reals(side) / static_cast<double>(tiles),
          reals(grains * grain) / static_cast<double>(tiles),
          reals(ceil_div(grains, tiles) * grain)};
}

double cost_of(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Without 16-byte copies: elements in a cycle, and the wait for those that are not copied ahead.
  constexpr double copying_singly = 4.5, load_latency = 2700, unaligned_c = 2.4, tensor_cores = 4;

  const FactorType factor = factor_type(problem);
  const Fit& fit = factor.bytes == 8 ? f64_fit : shorter_fit;
  const Schedule schedule = schedule_of(config, problem);
  const Extent rows = extent_of(problem.m, schedule.tile_m, schedule.grain_m, 1);
  const Extent cols = extent_of(problem.n, schedule.tile_n, schedule.grain_n, problem.parts());
  const bool direct_a = config.repack_a != 0 || is_copied_directly(problem.a, problem);
  const bool direct_b = config.repack_b != 0 || is_copied_directly(problem.b, problem);
  const double warps = static_cast<double>(config.items()) / 32;
  const double line = config.tile_k * factor.bytes;

  const auto step = [&](double m, double n) {
    const auto rate = [&](bool direct) {
      return direct ? fit.copying : copying_singly * factor.bytes;
    };
    const double multiplying = m * n * line * factor.products() / fit.multiplying;
    const double moving = line * factor.terms *
                          ((m * config.warps_n() + n * config.warps_m()) / fit.reading +
                           m / rate(direct_a) + n / rate(direct_b));
    return std::max(multiplying, moving) + fit.not_overlapped * std::min(multiplying, moving);
  };
  const double longest_step = step(rows.largest, cols.largest);
  const bool in_step =
      config.split_k >= spans_in_step && schedule.cut_tiles(problem) == schedule.tiles(problem);
  const Index resident = resident_tiles(config, problem, device);
  // With few warps, some of a compute unit's tensor cores have none.
  const double few_warps = std::max(tensor_cores / warps, 1.0);
  const bool ahead = (direct_a && direct_b) || factor.bytes >= 4;
  const double waiting = ahead ? fit.copy_latency / (config.stages - 1) : load_latency;
  const bool aligned = problem.c.form.aligned || config.split_k > 1;
  const double writing = rows.mean * cols.mean * size_of(problem.c.type) / problem.parts() /
                         fit.writing * (aligned ? 1 : unaligned_c);
  const double tile_alone = fit.writing_alone * few_warps * writing + fit.tile_latency;

  const Problem copied = after(config.repacking(problem), problem);
  const auto drawn = [&](const Side& side, double outers, Index all) {
    // The lines of a tile that takes them whole follow each other.
    const bool along_k = side.form.along_k;
    if (along_k ? problem.k <= config.tile_k : outers == static_cast<double>(all)) return outers;
    const double extra = fit.misaligned * (128 - side.line_alignment);
    return outers * (1 + extra / (along_k ? line : outers * factor.bytes));
  };
  const auto nominal = static_cast<double>(std::min(problem.m, schedule.tile_m) +
                                           std::min(problem.n, schedule.tile_n));
  return cycles_of(
      {.tile = config.extents(problem),
       .split_k = config.split_k,
       .stream_k = config.stream_k,
       .fix_up = config.fixes_up(),
       .spans_at_once =
           spans_at_once(config.warp_m / 16 * config.warp_n, fix_up_registers, problem),
       .resident = resident,
       .step_busy = (in_step ? longest_step : step(rows.mean, cols.mean)) + fit.warp_step * warps,
       .step_alone = fit.alone * few_warps * longest_step + waiting,
       .tile_busy = resident == 1 ? tile_alone : writing + fit.warp_start * warps,
       .tile_alone = tile_alone,
       .cache_rate = fit.drawing * nominal /
                     (drawn(copied.a, rows.inside, problem.m) +
                      drawn(copied.b, cols.inside / problem.parts(), problem.n)),
       .repacking = config.repacking(problem)},
      problem, device);
}

/// Whether no line of the operand, as the kernel gets it, ends inside 16 bytes.
bool has_whole_runs(const Side& side, int repacked) {
  return side.form.aligned && size_of(side.type) >= 4 && repacked == 0;
}

Plan make_plan(const MmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product =
      tensor_product(config, config.warp_n, config.warp_m / 16, problem, device, fix_up_registers);
  product.schedule = schedule_of(config, problem);
  product.grid = grid_of(config, problem, device);
  product.reliance = local_bytes(config, problem) > device.local_memory
                         ? Reliance::more_local_memory
                         : Reliance::inline_ptx;
  product.cost = cost_of(config, problem, device);
  if (shrinks(config, problem)) {
    product.source.define("BLOCK_SPACING", Index{8} * config.warps_n());
    // With their tails these are nearly two tiles, so that the proof takes the largest loop.
    for (Index* side : {&product.proof.m, &product.proof.n})
      *side = std::max(2 * *side - 24, *side * 3 / 2 - 4);
  }
  product.source.define("SPANS_IN_STEP", spans_in_step);
  product.source.define("WARP_M", config.warp_m);
  product.source.define("WARP_N", config.warp_n);
  product.source.define("A_WHOLE_RUNS", has_whole_runs(problem.a, config.repack_a));
  product.source.define("B_WHOLE_RUNS", has_whole_runs(problem.b, config.repack_b));
  product.source.define("ISA", config.isa);
  product.source.include({cl_kernels::mma_loader, cl_kernels::mma});
  return tensor_plan(std::move(product), config, problem, device);
}

/// With tile_k in bytes. The largest need more local memory than the driver reports.
std::vector<MmaConfig> shapes_for(const FactorType& factor) {
  if (factor.terms > 1)
    return {{{128, 64, 64, 3}, 32, 32}, {{128, 64, 32, 2}, 64, 32}, {{64, 64, 32, 3}, 32, 32}};
  // For thin products, whose lines of k should be long.
  std::vector<MmaConfig> shapes{{{16, 64, 256, 4}, 16, 16},
                                {{64, 16, 256, 4}, 16, 16},
                                {{32, 32, 256, factor.bytes == 8 ? 3 : 4}, 16, 16}};
  if (factor.bytes == 8) {
    // 64 x 64 has three warps to hide each other's waits, and 128 x 128 draws the least power.
    shapes.insert(shapes.begin(), {{{64, 64, 128, 4}, 32, 32},
                                   {{64, 64, 128, 4}, 64, 16},
                                   {{128, 128, 128, 4}, 64, 32},
                                   {{32, 128, 128, 3}, 32, 32},
                                   {{128, 32, 128, 3}, 32, 32},
                                   {{32, 64, 128, 3}, 32, 32},
                                   {{32, 32, 128, 3}, 32, 32},
                                   {{16, 16, 128, 2}, 16, 16, 4}});
  } else {
    shapes.insert(shapes.begin(), {{{256, 128, 128, 3}, 64, 64},
                                   {{128, 128, 128, 3}, 64, 64},
                                   {{128, 128, 64, 2}, 64, 64},
                                   {{64, 64, 128, 2}, 32, 32},
                                   // For batches of small matrices.
                                   {{64, 64, 32, 2}, 32, 64},
                                   {{32, 64, 128, 3}, 32, 32},
                                   {{64, 32, 128, 3}, 32, 32},
                                   {{16, 64, 128, 3}, 16, 32},
                                   {{16, 64, 64, 2}, 16, 64, 2},
                                   {{64, 16, 64, 2}, 64, 16, 2},
                                   {{32, 32, 64, 2}, 32, 32, 4},
                                   {{16, 16, 128, 3}, 16, 16, 4}});
  }
  return shapes;
}

Offer offer_mma(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  if (auto reason = why_no_standby(problem, device))
    return {.refusals = {{std::string(MmaConfig::family), *reason}}};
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

extern const Family mma_family{MmaConfig::family,    Tier::gpu, offer_mma, why_no_gain,
                               Batches::tapered_too, true};

}  // namespace clgemm::engine
