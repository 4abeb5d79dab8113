// The tall family, for NVIDIA's GPUs from sm_80 on. See cl_kernels/nvidia/tall.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/nvidia/tensor_cores.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

/// The tile is a warp's.
struct TallConfig : TensorTile {
  int wide = 0;
  int steps = 1;
  int warps = 8;
  int groups = 1;
  int isa = 80;

  Index items() const { return Index{32} * warps; }
  /// Turns what is of A and of B into what is streamed and what is held, or back.
  template <class T>
  std::pair<T, T> by_role(T of_a, T of_b) const {
    return wide != 0 ? std::pair(of_b, of_a) : std::pair(of_a, of_b);
  }
  int streamed_tile() const { return by_role(tile_m, tile_n).first; }
  int held_tile() const { return by_role(tile_m, tile_n).second; }
  /// With so much of the stream.
  Extents job(Index length, Index depth) const {
    const auto [m, n] = by_role<Index>(length, held_tile());
    return {m, n, depth};
  }

  static constexpr std::string_view family = "tall";
  static constexpr auto parameters() {
    using C = TallConfig;
    using P = Parameter<C>;
    return std::array{P{"wide", &C::wide, 0, 1},
                      P{"tile_m", &C::tile_m, 16, 128},
                      P{"tile_n", &C::tile_n, 16, 128},
                      P{"tile_k", &C::tile_k, 8, 256},
                      P{"steps", &C::steps},
                      P{"stages", &C::stages, 1, 8},
                      P{"warps", &C::warps, 2, 8},
                      P{"groups", &C::groups, 1, 32},
                      P{"isa", &C::isa},
                      P{"repack_a", &C::repack_a, 0, 1},
                      P{"repack_b", &C::repack_b, 0, 1}};
  }
};

Schedule schedule_of(const TallConfig& config) {
  const Extents whole_stream = config.job(Index{1} << 29, 0);
  return {.tile_m = whole_stream.m, .tile_n = whole_stream.n, .band = 1};
}

/// The work-groups that take part in one job.
Index sharers_of(const TallConfig& config, const Problem& problem, const DeviceFacts& device) {
  const Index length = config.by_role(problem.m, problem.n).first;
  return std::clamp<Index>(config.groups * device.compute_units / schedule_of(config).jobs(problem),
                           1, ceil_div(length, Index{config.warps} * config.streamed_tile()));
}

runtime::Grid grid_of(const TallConfig& config, const Problem& problem, const DeviceFacts& device) {
  return {{schedule_of(config).jobs(problem) * sharers_of(config, problem, device), 1, 1},
          {config.items(), 1, 1}};
}

/// A pair of f64 is 16 bytes as it is.
bool is_staged(const Problem& problem) {
  return problem.c.form.pitched && !is_double(problem.c.type);
}

struct LocalTile {
  Index lines, line_bytes, padding;

  Index bytes() const { return lines * (line_bytes + padding); }
};

/// A step of the streamed operand, and one of the held.
std::pair<LocalTile, LocalTile> local_tiles(const TallConfig& config, const Problem& problem) {
  const Index bytes = factor_type(problem).bytes, padding = bytes == 8 ? 32 : 16;
  const auto tile = [&](Index outers, const Side& side) {
    return side.form.along_k ? LocalTile{outers, config.tile_k * bytes, padding}
                             : LocalTile{config.tile_k, outers * bytes, padding};
  };
  const Problem rest = after(config.repacking(problem), problem);
  return config.by_role(tile(config.tile_m, rest.a), tile(config.tile_n, rest.b));
}

/// The driver adds a few bytes of its own.
Index local_bytes(const TallConfig& config, const Problem& problem) {
  const auto [streamed, held] = local_tiles(config, problem);
  const Index staging =
      is_staged(problem) ? Index{16} * (config.tile_n + 8) * size_of(problem.c.type) : 0;
  return config.steps * held.bytes() + config.warps * (config.stages * streamed.bytes() + staging) +
         128;
}

/// A work-item's.
Index sum_registers(const TallConfig& config, const Problem& problem) {
  return Index{config.tile_m} * config.tile_n * problem.sum_bytes() / 128;
}

/// The k that the steps must hold. The proof of a repack has a k of its own.
Index least_room(const TallConfig& config, const Problem& problem) {
  return std::max<Index>(problem.k, config.repack_a != 0 || config.repack_b != 0 ? 48 : 1);
}

Reason unless_real_and_whole(const Problem& problem) {
  if (problem.parts() == 1 && !needs_conversion(problem)) return std::nullopt;
  return "it takes neither complex types nor the math mode split";
}

Reason why_illegal(const TallConfig& config, const Problem& problem, const DeviceFacts& device) {
  for (const Reason& reason :
       {why_illegal(static_cast<const TensorTile&>(config), problem, device),
        unless_real_and_whole(problem), unless_multiple("tile_m", config.tile_m, "a strip of", 16),
        unless_multiple("tile_n", config.tile_n, "a fragment of", 16),
        unless_multiple("tile_k", config.tile_k, "a slice of", factor_type(problem).slice()),
        unless_it_has_isa(config.isa, device)}) {
    if (reason) return reason;
  }
  if (!std::has_single_bit(static_cast<unsigned>(config.warps))) return "warps is 2, 4 or 8";
  if (const Index room = least_room(config, problem); room > Index{config.steps} * config.tile_k)
    return formatted("its steps must hold a k of {}", room);
  if ((config.repack_a == 0 && !is_copied_directly(problem.a, problem)) ||
      (config.repack_b == 0 && !is_copied_directly(problem.b, problem)))
    return "an operand that 16-byte copies cannot take must be repacked";
  if (const Index words = sum_registers(config, problem); words > 128)
    return formatted("sums in {} registers exceed 128", words);
  const auto [streamed, held] = local_tiles(config, problem);
  if (streamed.line_bytes > 512) return "a line of a streamed tile exceeds 512 bytes";
  if (held.line_bytes > 1024) return "a line of a held tile exceeds 1024 bytes";
  if (auto reason = unless_it_fits(local_bytes(config, problem), device)) return reason;
  return unless_launchable(grid_of(config, problem, device), 0, device);
}

double cost_of(const TallConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Multiply-adds in a cycle: of f64, and of one byte. Longer factors take longer in proportion.
  constexpr double f64_rate = 120, byte_rate = 4000;
  // Bytes in a cycle.
  constexpr double local_rate = 128, write_aligned = 40, write_unaligned = 12;
  constexpr double draw_rows = 40, draw_pieces_of_rows = 17;
  // Cycles: for a copy, and for a work-group to start and to end.
  constexpr double copy_latency = 1500, start_group = 300, group_latency = 2500;
  // For each further one that draws the same small operand from the cache.
  constexpr double crowd_group = 8;
  // Several jobs do not keep the traffic in one window.
  const double scattered = schedule_of(config).jobs(problem) > 1 ? 1.1 : 1;
  // A warp has a quarter of the compute unit.
  constexpr double warp_alone = 4;
  constexpr Index other_registers = 88;

  const int bytes = factor_type(problem).bytes;
  const Index length = config.by_role(problem.m, problem.n).first;
  const Index sharers = sharers_of(config, problem, device), share = ceil_div(length, sharers);
  const Index tiles = ceil_div(share, config.streamed_tile());
  const auto turns = static_cast<double>(ceil_div(tiles, config.warps));
  const auto steps = static_cast<double>(ceil_div(problem.k, config.tile_k));
  const auto depth = static_cast<double>(round_up(problem.k, factor_type(problem).slice()));

  // What one tile takes.
  const double multiplying =
      depth * config.tile_m * config.tile_n / (bytes == 8 ? f64_rate : byte_rate / bytes);
  const double moving = depth * (config.tile_m + config.tile_n) * bytes / local_rate;
  const double writing =
      config.c_bytes(problem) / (problem.c.form.aligned ? write_aligned : write_unaligned);
  const double busy = std::max({multiplying, moving, writing});
  const double serial = warp_alone * (std::max(multiplying, moving) + writing);
  const double alone = std::max(serial, (serial + steps * copy_latency) / config.stages);
  return scattered *
         cycles_of({.tile = config.job(share, problem.k),
                    .split_k = 1,
                    .resident = gpu_of(device).resident_groups(
                        config.items(), sum_registers(config, problem) + other_registers,
                        local_bytes(config, problem)),
                    .step_busy = busy * static_cast<double>(tiles),
                    .step_alone = alone * turns,
                    .tile_busy = start_group,
                    .tile_alone = group_latency,
                    .cache_rate = config.wide != 0 ? draw_pieces_of_rows : draw_rows,
                    .set_up = crowd_group * static_cast<double>(
                                                std::max<Index>(sharers - device.compute_units, 0)),
                    .repacking = config.repacking(problem)},
                   problem, device);
}

Plan make_plan(const TallConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product = tensor_product(config, config.tile_n, config.tile_m / 16, problem, device);
  product.schedule = schedule_of(config);
  product.grid = grid_of(config, problem, device);
  product.reliance = local_bytes(config, problem) > device.local_memory
                         ? Reliance::more_local_memory
                         : Reliance::inline_ptx;
  product.cost = cost_of(config, problem, device);
  // A ring goes round, and k with its tail stays within the steps.
  product.proof = config.job(Index{config.streamed_tile()} * config.warps * config.stages,
                             Index{std::min(config.steps, 3)} * config.tile_k / 2);
  product.source.define("STREAMS_B", config.wide);
  product.source.define("STEPS", config.steps);
  product.source.define("WARPS", config.warps);
  product.source.define("STAGED", is_staged(problem));
  product.source.define("ISA", config.isa);
  product.source.include({cl_kernels::tall_loader, cl_kernels::tall});
  Plan plan = tensor_plan(std::move(product), config, problem, device);
  plan.program().proof.settings = ",groups=1";
  return plan;
}

/// The tile follows the small operand, in coarse steps so that there are few programs.
TallConfig fitted_to(const Problem& problem, const Overrides& overrides) {
  TallConfig config{};
  config.wide = overridden(overrides, "wide", problem.n > problem.m ? 1 : 0);
  config.stages = 2;
  config.repack_a = is_copied_directly(problem.a, problem) ? 0 : 1;
  config.repack_b = is_copied_directly(problem.b, problem) ? 0 : 1;

  const int bytes = factor_type(problem).bytes;
  const Index small = config.by_role(problem.m, problem.n).second;
  // The rows of a wide C get 128 bytes at least, which leaves registers for fewer of them.
  const Index most_held = config.wide != 0 && bytes < 8 ? 64 : 128;
  const auto held = static_cast<int>(
      small <= 16 ? 16
                  : round_up(ceil_div(small, ceil_div(small, most_held)), bytes == 8 ? 16 : 32));
  const auto depth = static_cast<unsigned>(std::clamp<Index>(problem.k * bytes, 64, 256));
  config.tile_k = static_cast<int>(std::bit_ceil(depth)) / bytes;

  // A tile moves some 4 KiB in and out. With more in flight, memory is a little slower.
  const Index line = problem.k * bytes + small * size_of(problem.c.type);
  int streamed = line <= 64 ? 64 : line <= 208 ? 32 : 16;
  if (config.wide != 0 && bytes < 8) {
    streamed = 64;
    config.tile_k = std::min(config.tile_k, 128 / bytes);
  }
  std::tie(config.tile_m, config.tile_n) = config.by_role(streamed, held);
  return config;
}

Offer offer_tall(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  TallConfig fitted = fitted_to(problem, overrides);
  fitted.isa = device.sm_version >= 90 ? 90 : 80;
  fitted = with_overrides(fitted, overrides);
  const Index steps = ceil_div(least_room(fitted, problem), std::max(fitted.tile_k, 1));
  fitted.steps = static_cast<int>(std::min<Index>(steps, 65535));

  std::vector<TallConfig> candidates;
  for (const int warps : {8, 4, 2}) {
    fitted.warps = warps;
    TallConfig best = with_overrides(fitted, overrides);
    // A single job fills the device evenly, and more loads in flight only slow the memory down.
    if (!why_refused(best, problem, device) && schedule_of(best).jobs(problem) > 1 &&
        !overrides.contains("groups")) {
      for (TallConfig more = best; (more.groups *= 2) <= 8;) {
        if (cost_of(more, problem, device) < cost_of(best, problem, device)) best = more;
      }
    }
    candidates.push_back(best);
  }
  return make_offer(candidates, problem, device, overrides);
}

Reason why_not_tall(const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_no_gain(problem, device)) return reason;
  if (auto reason = unless_real_and_whole(problem)) return reason;
  if (std::max(problem.m, problem.n) < 256 * device.compute_units / problem.batch)
    return "the product is too short to repay a program of its own";
  return std::nullopt;
}

}  // namespace

extern const Family tall_family{TallConfig::family, Tier::gpu, offer_tall, why_not_tall,
                                Batches::listed_too};

}  // namespace clgemm::engine
