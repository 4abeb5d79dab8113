// The ffma family, for strict f32 on NVIDIA's GPUs from sm_80 on. See cl_kernels/nvidia/ffma.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/cost.hpp"
#include "gemm/families/nvidia/tensor_cores.hpp"
#include "gemm/families/portable/streams.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <numeric>

namespace clgemm::engine {
namespace {

struct FfmaConfig {
  int tile_m, tile_n, tile_k;
  int item_m, item_n;
  int stages;
  int split_k = 1, stream_k = 0;

  int items() const { return (tile_m / item_m) * (tile_n / item_n); }
  Index tiles(const Problem& problem) const { return tiles_of(problem, tile_m, tile_n); }
  Schedule schedule() const {
    return {.tile_m = tile_m, .tile_n = tile_n, .split_k = split_k, .stream_k = stream_k};
  }

  /// Whether it has few multiply-adds to each copy.
  bool is_light() const { return std::min(tile_m, tile_n) <= 32 || item_m * item_n < 64; }
  int chunk() const { return is_light() ? std::min(tile_k, 16) : 8; }

  static constexpr std::string_view family = "ffma";
  static constexpr auto parameters() {
    using C = FfmaConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m, 16, 256}, P{"tile_n", &C::tile_n, 16, 256},
                      P{"tile_k", &C::tile_k, 8, 32},   P{"item_m", &C::item_m, 4, 16},
                      P{"item_n", &C::item_n, 4, 16},   P{"stages", &C::stages, 2, 8},
                      P{"split_k", &C::split_k},        P{"stream_k", &C::stream_k, 0}};
  }
};

runtime::Grid grid_of(const FfmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  return {{config.schedule().groups(problem, device), 1, 1}, {config.items(), 1, 1}};
}

/// An operand's part of a stage.
struct Staged {
  int lines;
  Form form;
  bool kept;  ///< It stays along k.
};

/// A light tile keeps its broader operand. That saves three copies of four, but takes registers,
/// which the compiler then fails to spread over the banks.
std::array<Staged, 2> staged_operands(const FfmaConfig& config, const Problem& problem) {
  const auto staged = [&](int lines, const Form& form, bool is_broader) {
    return Staged{lines, form, is_broader && config.is_light() && form.along_k && form.aligned};
  };
  const Staged a = staged(config.tile_m, problem.a.form, config.tile_m >= config.tile_n);
  return {a, staged(config.tile_n, problem.b.form, config.tile_n >= config.tile_m && !a.kept)};
}

Index local_bytes(const FfmaConfig& config, const Problem& problem) {
  Index floats = 0;
  for (const Staged& operand : staged_operands(config, problem))
    floats += operand.lines * config.tile_k + (operand.kept ? operand.lines : 4 * config.tile_k);
  return 4 * floats * config.stages;
}

Reason why_not_ffma(const Problem& problem, const DeviceFacts& device) {
  if (device.sm_version < 80) return "it is for NVIDIA GPUs from sm_80 on";
  if (problem.a.type != Type::f32) return "it is for f32";
  if (problem.a.form.strided || problem.b.form.strided)
    return "A or B is contiguous in neither direction";
  return std::nullopt;
}

Reason why_illegal(const FfmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  for (const Reason& reason :
       {why_not_ffma(problem, device),
        unless_multiple("tile_m", config.tile_m, "item_m", config.item_m),
        unless_multiple("tile_n", config.tile_n, "item_n", config.item_n),
        unless_multiple("tile_m", config.tile_m, "four runs,", 16),
        unless_multiple("tile_n", config.tile_n, "four runs,", 16),
        unless_multiple("item_m", config.item_m, "a run of", 4),
        unless_multiple("item_n", config.item_n, "a run of", 4),
        unless_multiple("the work-group of", config.items(), "a warp,", 32)}) {
    if (reason) return reason;
  }
  if (config.tile_k != 8 && config.tile_k != 16 && config.tile_k != 32)
    return formatted("tile_k {} is not 8, 16 or 32", config.tile_k);
  if (const int sums = config.item_m * config.item_n; sums > 128)
    return formatted("sums in {} registers exceed 128", sums);
  if (const int sums = config.tile_m * config.tile_n; sums > 32768)
    return formatted("a work-group's sums in {} registers exceed 32768", sums);
  if (problem.k > 1 << 30) return formatted("k {} exceeds 2^30", problem.k);
  if (auto reason = why_not_split(problem, config.split_k)) return reason;
  if (auto reason = unless_countable(config.schedule(), problem)) return reason;
  if (auto reason = unless_it_fits(local_bytes(config, problem), device)) return reason;
  return unless_launchable(grid_of(config, problem, device), 0, device);
}

Index resident_tiles(const FfmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  const auto [a, b] = staged_operands(config, problem);
  const int fragments = 2 * (config.item_m + config.item_n) + (a.kept || b.kept ? 24 : 0);
  constexpr int addresses = 32;
  return gpu_of(device).resident_groups(config.items(),
                                        config.item_m * config.item_n + fragments + addresses,
                                        local_bytes(config, problem));
}

double cost_of(const FfmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Cycles for an element: on its way into a stage in a run, in a kept run or alone,
  constexpr double copy_run = 0.0175, copy_kept = 0.0294, copy_single = 0.0475;
  // from there into a work-item's registers, and from the sums to C.
  constexpr double read_fragment = 0.00633, write_sum = 0.1;
  // Cycles for a warp to start, and of a tile's latency: in all, and for each sum of an item.
  constexpr double start_warp = 5, tile_latency = 2400, sum_latency = 45;
  // Factors. The multiprocessors run faster than the cycles that costs are counted in.
  constexpr double clock = 0.889, with_few_sums = 1.036, not_hidden = 1.14, out_of_step = 0.047;
  // Bytes in a cycle from the level-2 cache, in whole lines and in halves.
  constexpr double whole_lines = 180, half_lines = 24;

  const Gpu& gpu = gpu_of(device);
  const double area = 1.0 * config.tile_m * config.tile_n, warps = config.items() / 32.0;
  const int sums = config.item_m * config.item_n;
  double step = area / gpu.f32_rate * clock * (sums < 32 ? with_few_sums : 1) +
                config.items() * (config.item_m + config.item_n) * read_fragment;
  for (const auto& [lines, form, kept] : staged_operands(config, problem)) {
    const bool in_runs = form.aligned && !form.along_k;
    step += lines * (kept ? copy_kept : in_runs ? copy_run : copy_single);
  }
  const double busy = config.chunk() * step;
  const Index resident = resident_tiles(config, problem, device);
  const Index abreast = ceil_div(Index{4} * 32, config.items());
  // Short last spans do not fill the gaps of a wave as neatly as planned.
  const Index span = config.schedule().spans(problem).length;
  const bool uneven = span != spans_of(problem, config.split_k).length;
  return cycles_of(
      {.tile = {config.tile_m, config.tile_n, config.chunk()},
       .split_k = config.split_k,
       .stream_k = config.stream_k,
       .resident = resident,
       .abreast = abreast,
       .step_busy = busy,
       .step_alone = not_hidden * busy * std::max(4 / warps, 1.0),
       .tile_busy = area * write_sum + warps * start_warp,
       .tile_alone = tile_latency + sums * sum_latency,
       .cache_rate = config.tile_k < 32 ? half_lines : whole_lines,
       .is_short_of_power = false,
       .set_up = uneven ? out_of_step * step * static_cast<double>(span * resident * abreast) : 0},
      problem, device);
}

Plan make_plan(const FfmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product{.source = streaming_source(problem, device),
                  .schedule = config.schedule(),
                  .grid = grid_of(config, problem, device),
                  .proof = {config.tile_m, config.tile_n, Index{config.stages + 1} * config.tile_k},
                  .reliance = local_bytes(config, problem) > device.local_memory
                                  ? Reliance::more_local_memory
                                  : Reliance::inline_ptx,
                  .cost = cost_of(config, problem, device)};
  const auto [a, b] = staged_operands(config, problem);
  // Eight lanes write a whole cache line of C.
  const int lanes_m =
      std::gcd(config.tile_m / config.item_m, 32 / std::gcd(config.tile_n / config.item_n, 8));
  product.source.define("TILE_M", config.tile_m);
  product.source.define("TILE_N", config.tile_n);
  product.source.define("TILE_K", config.tile_k);
  product.source.define("ITEM_M", config.item_m);
  product.source.define("ITEM_N", config.item_n);
  product.source.define("LANES_M", lanes_m);
  product.source.define("LANES_N", 32 / lanes_m);
  product.source.define("STAGES", config.stages);
  product.source.define("CHUNK", config.chunk());
  product.source.define("A_KEPT", a.kept);
  product.source.define("B_KEPT", b.kept);
  product.source.include(
      {cl_kernels::nvidia, cl_kernels::item_sums, cl_kernels::ffma_ring, cl_kernels::ffma});

  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, config.schedule(), problem.run(), problem, device);
  return plan;
}

Offer offer_ffma(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  // Nearly all have four warps, so that any number of them loads the schedulers evenly.
  std::vector<FfmaConfig> shapes{
      {128, 128, 32, 16, 8, 2}, {96, 128, 32, 12, 8, 2}, {128, 64, 32, 8, 8, 2},
      {64, 128, 32, 8, 8, 2},   {48, 128, 32, 12, 8, 2}, {64, 64, 32, 8, 4, 3},
      {128, 32, 16, 8, 4, 3},   {32, 128, 32, 8, 4, 2},  {128, 16, 16, 4, 4, 3},
      {16, 128, 32, 4, 4, 3},   {32, 32, 32, 4, 4, 3}};
  for (FfmaConfig& shape : shapes) {
    // Else a card for graphics would hold only one tile on each compute unit.
    if (gpu_of(device).local_memory < 128 << 10) shape.tile_k = 16;
    // One program then serves all splits, and the compiler schedules its loop better.
    if (const FfmaConfig forced = with_overrides(shape, overrides);
        !overrides.contains("split_k") && !why_refused(forced, problem, device))
      shape.stream_k =
          static_cast<int>(device.compute_units * resident_tiles(forced, problem, device));
  }
  constexpr std::size_t worth_tuning = 8;
  return make_offer_with_splits(shapes, problem, device, overrides, worth_tuning);
}

}  // namespace

extern const Family ffma_family{FfmaConfig::family,   Tier::gpu, offer_ffma, why_not_ffma,
                                Batches::tapered_too, true};

}  // namespace clgemm::engine
