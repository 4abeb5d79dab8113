// The qmma family, for NVIDIA's GPUs from sm_80 on. See cl_kernels/nvidia/qmma.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/nvidia/tensor_cores.hpp"

#include <cl_kernels.hpp>

#include <bit>
#include <cmath>
#include <numeric>

namespace clgemm::engine {
namespace {

/// The elements of k that a warp takes at a time.
constexpr Index warp_step = 256;

/// A product's operands by their roles.
struct Roles {
  explicit Roles(const Problem& problem)
      : weights_in_a(are_weights(problem.a)),
        weights(weights_in_a ? problem.a : problem.b),
        activations(weights_in_a ? problem.b : problem.a),
        wide(weights_in_a ? problem.m : problem.n),
        narrow(weights_in_a ? problem.n : problem.m) {}

  static bool are_weights(const Side& side) {
    return has_blocks(side.type) || (takes_scales(side.type) && side.scaling);
  }
  int terms() const { return activations.type == Type::f32 ? 3 : 1; }
  Index step_bytes() const { return weights.format().bytes(warp_step); }
  /// The bytes on which each step of the weights starts.
  Index step_alignment() const {
    if (weights.form.pitched) return std::gcd(step_bytes(), 16);
    return std::gcd(weights.format().block_bytes, 2);
  }

  bool weights_in_a;
  Side weights, activations;
  Index wide, narrow;
};

struct QmmaConfig {
  int tile_narrow, tile_wide, warp_wide, warps_k, stages;
  int split_k = 1;
  int wave = 0;  ///< Schedule's stream_k, which the planner leaves alone.

  Index items() const { return Index{32} * warps_k * (tile_wide / warp_wide); }
  Index tiles(const Problem& problem) const { return schedule(problem).tiles(problem); }
  Schedule schedule(const Problem& problem) const {
    const bool in_a = Roles(problem).weights_in_a;
    return {.tile_m = in_a ? tile_wide : tile_narrow,
            .tile_n = in_a ? tile_narrow : tile_wide,
            .split_k = split_k,
            .stream_k = wave,
            .fix_up = true};
  }

  static constexpr std::string_view family = "qmma";
  static constexpr auto parameters() {
    using C = QmmaConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_narrow", &C::tile_narrow, 1, 64},
                      P{"tile_wide", &C::tile_wide, 16, 256},
                      P{"warp_wide", &C::warp_wide, 16, 64},
                      P{"warps_k", &C::warps_k, 1, 15},
                      P{"stages", &C::stages, 2, 16},
                      P{"split_k", &C::split_k},
                      P{"stream_k", &C::wave, 0}};
  }
};

/// How a stage lies in local memory: see cl_kernels/nvidia/qmma_loader.cl.
struct QmmaStage {
  QmmaStage(const QmmaConfig& config, const Roles& roles)
      : columns(Index{config.tile_narrow} * roles.terms()),
        weight_chunks(ceil_div(roles.step_bytes() + 16 - roles.step_alignment(), 16)),
        weight_pitch(16 * (weight_chunks | 1)),
        bytes(config.tile_wide * weight_pitch + columns * activation_pitch) {}

  static constexpr Index activation_pitch = 2 * warp_step + 32;
  Index columns, weight_chunks, weight_pitch, bytes;
};

Index local_bytes(const QmmaConfig& config, const Problem& problem) {
  const QmmaStage stage(config, Roles(problem));
  return std::max(stage.bytes * config.warps_k * config.stages,
                  config.warps_k * stage.columns * (config.tile_wide + 4) * 4);
}

/// The driver adds a few bytes of its own.
constexpr Index driver_bytes = 128;

runtime::Grid grid_of(const QmmaConfig& config, const Problem& problem) {
  return {{config.schedule(problem).jobs(problem), 1, 1}, {config.items(), 1, 1}};
}

bool has_weights_and_activations(const Problem& problem) {
  const Roles roles(problem);
  const Type type = roles.activations.type;
  return Roles::are_weights(roles.weights) && (is_16_bit(type) || type == Type::f32);
}

Reason why_not_qmma(const Problem& problem, const DeviceFacts& device) {
  if (device.sm_version < 80) return "it is for NVIDIA GPUs from sm_80 on";
  if (!has_weights_and_activations(problem))
    return "it multiplies blocks, fp8 or scaled i8 by f32, f16 or bf16";
  const Roles roles(problem);
  if (!roles.weights.form.along_k || roles.weights.form.strided)
    return "the weights must be contiguous in k";
  if (roles.terms() > 1 && problem.k < least_k_for_terms)
    return formatted("terms are as accurate as f32 only from k = {} on", least_k_for_terms);
  if (problem.k > 1 << 27) return formatted("a k of {} exceeds 2^27", problem.k);
  return std::nullopt;
}

Reason why_illegal(const QmmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  for (const Reason& reason :
       {why_not_qmma(problem, device), why_not_split(problem, config.split_k),
        unless_multiple("warp_wide", config.warp_wide, "a strip of", 16),
        unless_multiple("tile_wide", config.tile_wide, "warp_wide", config.warp_wide)}) {
    if (reason) return reason;
  }
  const Schedule schedule = config.schedule(problem);
  if (schedule.cut_tiles(problem) > most_counters) return "too many tiles are cut";
  if (auto reason = unless_countable(schedule, problem)) return reason;
  if (auto reason = unless_it_fits(local_bytes(config, problem) + driver_bytes, device))
    return reason;
  return unless_launchable(grid_of(config, problem), 0, device);
}

/// The tensor cores' operands of 8 columns.
Index octets_of(const QmmaStage& stage) { return ceil_div(stage.columns, 8); }

/// What a work-item would use if it could have them.
Index registers_of(const QmmaConfig& config, const QmmaStage& stage) {
  const Index strips = config.warp_wide / 16;
  return 48 + 32 * strips + 4 * octets_of(stage) * (strips + 2);
}

/// A compute unit's cycles for a step of a strip and one octet.
double decoding_cycles(Type type) {
  switch (type) {
    case Type::q4_0: return 76;
    case Type::q4_k: return 90;
    case Type::q6_k: return 160;
    case Type::mxfp4:
    case Type::e4m3: return 130;
    default: return 105;
  }
}

/// The same for a warp's step.
double step_cycles(const QmmaConfig& config, const Roles& roles) {
  // For its copies, for each octet that it loads, and for each further one that a strip meets.
  constexpr double request = 56, load_octet = 12.5, multiply_octet = 34, with_minimums = 1.25;
  const QmmaStage stage(config, roles);
  const auto octets = static_cast<double>(octets_of(stage));
  const Type type = roles.weights.type;
  const double further =
      multiply_octet * (type == Type::q4_k || type == Type::q5_k ? with_minimums : 1);
  return request + (stage.columns > 2 ? octets * load_octet : 0) +
         (decoding_cycles(type) + (octets - 1) * further) * config.warp_wide / 16;
}

/// The time of two activities that overlap, and the better the greater the `power`.
double overlap_of(double x, double y, double power) {
  return std::pow(std::pow(x, power) + std::pow(y, power), 1 / power);
}

double cost_of(const QmmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Cycles: of a launch, a work-group's start and end, a copy, a fix-up and each of its spans.
  constexpr double launch = 5600, group_latency = 1950, copy_latency = 1150, fix_up = 2200,
                   add_span = 300;
  constexpr double warps_to_hide_waits = 9.4, most_unit_rate = 64;
  const auto real = [](Index count) { return static_cast<double>(count); };

  const Gpu& gpu = gpu_of(device);
  const Index entries = problem.groups > 0 ? problem.busy_groups() : problem.batch;
  Problem one = problem;
  if (problem.groups > 0) one.m = ceil_div(problem.m, entries);
  const Roles roles(one);
  const Spans spans = spans_of(problem, config.split_k);
  const Index jobs = entries * spans.count * ceil_div(roles.wide, config.tile_wide) *
                     ceil_div(roles.narrow, config.tile_narrow);
  const Index each = ceil_div(jobs, device.compute_units);
  const Index registers = std::min({registers_of(config, QmmaStage(config, roles)),
                                    gpu.item_registers, gpu.registers / config.items() / 8 * 8});
  const Index resident = std::clamp<Index>(
      gpu.resident_groups(config.items(), registers, local_bytes(config, problem)), 1, each);
  const double waves = real(ceil_div(each, resident));
  const Index steps = ceil_div(spans.length, warp_step);
  const double rounds = real(ceil_div(steps, config.warps_k));
  const double warps =
      real(std::min<Index>(steps, config.warps_k) * config.tile_wide / config.warp_wide);

  const double idle = std::max(1.0, std::pow(warps_to_hide_waits / (warps * real(resident)), 0.3));
  const double multiplying = real(each) * rounds * warps * step_cycles(config, roles) * idle;
  // Copies leave in the course of a step.
  const double waiting = (waves * rounds * copy_latency + 0.9 * multiplying) / (config.stages - 1);

  // Activations come from the level-2 cache, which is hardly faster than memory.
  const Index narrow = std::min<Index>(roles.narrow, config.tile_narrow);
  const double step_bytes = real(config.tile_wide * roles.step_bytes()) +
                            0.85 * real(narrow * roles.activations.format().bytes(warp_step));
  const double rate =
      std::min(most_unit_rate, gpu.memory_rate * real(device.compute_units * each) / real(jobs));
  const double loading = real(each * steps) * step_bytes / rate;
  // No warp multiplies until it has asked for all of its first stages.
  const Index first_steps = std::min<Index>(steps, Index{config.warps_k} * (config.stages - 1));
  const double filling = 0.5 * real(resident * first_steps) * step_bytes / rate;
  const double starts = resident > 1 ? (waves + 1) / 2 : waves;
  const double spanning = spans.count > 1 ? fix_up + add_span * real(spans.count) : 0;
  return overlap_of(launch + starts * (group_latency + filling + spanning) +
                        overlap_of(std::max(multiplying, waiting), loading, 2.5),
                    gpu.host_launch + spanning, 8);
}

Plan make_plan(const QmmaConfig& config, const Problem& problem, const DeviceFacts& device) {
  const Roles roles(problem);
  const QmmaStage stage(config, roles);
  const Schedule schedule = config.schedule(problem);
  const Index bytes = local_bytes(config, problem);
  Product product{
      .source = common_source(problem, device, 4, false),
      .schedule = schedule,
      .grid = grid_of(config, problem),
      .proof = {schedule.tile_m, schedule.tile_n, warp_step * config.warps_k * config.stages},
      .reliance = bytes + driver_bytes > device.local_memory ? Reliance::more_local_memory
                                                             : Reliance::inline_ptx,
      .cost = cost_of(config, problem, device)};
  runtime::ProgramSource& source = product.source;
  source.define("OPERAND", roles.activations.type == Type::f16 ? "f16" : "bf16");
  source.define("OPERAND_BYTES", 2);
  source.define("ISA", 80);
  source.define("SHORT_OUTPUT", 0);
  source.define("TERMS", roles.terms());
  source.define(formatted("WEIGHTS_ARE_{}", name_of(roles.weights.type)), 1);
  source.define("WEIGHTS_IN_A", roles.weights_in_a);
  source.define("WEIGHTS_PITCHED", roles.weights.form.pitched);
  source.define("ACTIVATIONS_PITCHED",
                roles.activations.form.pitched && roles.activations.form.along_k);
  source.define("STEP_BYTES", roles.step_bytes());
  source.define("STEP_ALIGNMENT", roles.step_alignment());
  source.define("TILE_NARROW", config.tile_narrow);
  source.define("TILE_WIDE", config.tile_wide);
  source.define("WARP_WIDE", config.warp_wide);
  source.define("WARPS_K", config.warps_k);
  source.define("STAGES", config.stages);
  source.define("WEIGHT_CHUNKS", stage.weight_chunks);
  source.define("WEIGHT_PITCH", stage.weight_pitch);
  source.define("ACTIVATION_PITCH", QmmaStage::activation_pitch);
  source.define("LOCAL_BYTES", bytes);
  source.include(
      {cl_kernels::nvidia, cl_kernels::qmma_formats, cl_kernels::qmma_loader, cl_kernels::qmma});
  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, schedule, 4, problem, device);
  if (config.split_k > 1)
    plan.scratch.push_back({counters_region, schedule.cut_tiles(problem) * 4});
  return plan;
}

/// In coarse steps, so that there are few programs.
int narrow_tile_for(const Roles& roles) {
  const auto lines =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<Index>(roles.narrow, 64))));
  if (lines <= 2) return lines;
  return roles.terms() > 1 ? std::min(lines, 16) : std::max(lines, 8);
}

Offer offer_qmma(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  const Roles roles(problem);
  const int narrow = narrow_tile_for(Roles(problem.typical()));
  const Gpu& gpu = gpu_of(device);
  // The first fits any device.
  std::vector<QmmaConfig> candidates{{std::min(narrow, 8), 32, 16, 1, 2}};
  const auto offer = [&](const QmmaConfig& config) {
    const Index registers = registers_of(config, QmmaStage(config, roles));
    if (config.tile_wide % config.warp_wide == 0 && config.items() >= 128 &&
        4 * registers * config.items() <= 5 * gpu.registers &&
        local_bytes(config, problem) + driver_bytes <= gpu.local_memory)
      candidates.push_back(config);
  };
  for (const int tile_wide : {16, 32, 64, 96, 112, 128, 192}) {
    for (const int warp_wide : {16, 32}) {
      for (const int warps_k : {1, 2, 3, 4, 8}) {
        for (const int stages : {2, 3}) offer({narrow, tile_wide, warp_wide, warps_k, stages});
      }
    }
  }
  return make_offer_with_splits(candidates, problem, device, overrides, 4);
}

Reason why_qmma_is_unsuited(const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_not_qmma(problem, device)) return reason;
  if (Roles(problem).narrow > 512) return "more than 512 lines of activations repay decoding first";
  return std::nullopt;
}

}  // namespace

extern const Family qmma_family{.name = QmmaConfig::family,
                                .tier = Tier::gpu,
                                .offer = offer_qmma,
                                .why_unsuited = why_qmma_is_unsuited,
                                .takes_groups = true,
                                .decodes = has_weights_and_activations};

}  // namespace clgemm::engine
