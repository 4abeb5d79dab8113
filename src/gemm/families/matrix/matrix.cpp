// The matrix family, for AMD's and Intel's matrix units, and for dot products of i8. See
// cl_kernels/matrix/matrix.cl.
#include "core/text.hpp"
#include "gemm/cost.hpp"
#include "gemm/families/matrix/unit.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

struct MatrixConfig : UnitTile {
  Unit unit;
  int split_k = 1;
  int repack_a = 0, repack_b = 0;
  int lax = 0;  ///< The caller accepts the unit's flaw.

  Index warps() const { return Index{tile_m / warp_m} * (tile_n / warp_n); }
  Index items() const { return unit.lanes * warps(); }
  Index tiles(const Problem& problem) const { return tiles_of(problem, tile_m, tile_n); }
  Index chunks(const Problem& problem) const {
    return problem.a.format().bytes(tile_k) / chunk_bytes;
  }
  Schedule schedule() const { return {.tile_m = tile_m, .tile_n = tile_n, .split_k = split_k}; }
  Repacking repacking() const { return {.a = repack_a != 0, .b = repack_b != 0, .along_k = true}; }

  static constexpr std::string_view family = "matrix";
  static constexpr auto parameters() {
    using C = MatrixConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},
                      P{"tile_n", &C::tile_n},
                      P{"tile_k", &C::tile_k},
                      P{"warp_m", &C::warp_m},
                      P{"warp_n", &C::warp_n},
                      P{"split_k", &C::split_k},
                      P{"repack_a", &C::repack_a, 0, 1},
                      P{"repack_b", &C::repack_b, 0, 1},
                      P{"lax", &C::lax, 0, 1}};
  }
};

runtime::Grid grid_of(const MatrixConfig& config, const Problem& problem,
                      const DeviceFacts& device) {
  return {{config.schedule().groups(problem, device), 1, 1}, {config.items(), 1, 1}};
}

/// Two stages, padded as in cl_kernels/matrix/matrix_stage.cl.
Index local_bytes(const MatrixConfig& config, const Problem& problem) {
  const Problem rest = after(config.repacking(), problem);
  const auto slots = [](int lines, const Form& form) {
    return lines + (form.along_k ? 0 : lines / 8) + 2;
  };
  return 2 * config.chunks(problem) * chunk_bytes *
         (slots(config.tile_m, rest.a.form) + slots(config.tile_n, rest.b.form));
}

/// The loads from global memory that bring a work-item one chunk's worth.
int loads_for_chunk(const Side& side) {
  const int elements = chunk_bytes / size_of(side.type);
  if (side.form.along_k && side.form.pitched) return 1;
  return side.form.aligned ? elements / run_length(side.type) : elements;
}

/// A work-item's sums, a slice of B and two blocks' of A, and its share of the next stage. The
/// constants are from the listings of AMD's and Intel's compilers.
Index registers_of(const MatrixConfig& config, const Problem& problem) {
  constexpr Index for_move = 6, for_move_by_elements = 16, for_addresses = 10;
  const auto moving = [&](int lines, const Side& side) {
    const int loads = loads_for_chunk(side);
    const bool by_elements = loads * size_of(side.type) == chunk_bytes;
    return lines * config.chunks(problem) / config.items() *
           (by_elements ? for_move_by_elements + loads : for_move);
  };
  const Unit& unit = config.unit;
  const Problem rest = after(config.repacking(), problem);
  const Index sums = Index{config.warp_m} * config.warp_n / unit.lanes;
  return sums * 9 / 8 + Index{config.warp_n} / unit.block_n * unit.b_words +
         Index{2} * unit.a_words + moving(config.tile_m, rest.a) + moving(config.tile_n, rest.b) +
         for_addresses;
}

/// Intel's threads can have twice the registers, and there are then half as many.
bool doubles_registers(const MatrixConfig& config, const Problem& problem,
                       const DeviceFacts& device) {
  return device.matrix_unit == MatrixUnit::xmx &&
         registers_of(config, problem) > gpu_of(device).item_registers * 3 / 4;
}

Reason why_flawed(const Unit& unit) {
  if (unit.flaw.empty()) return std::nullopt;
  return formatted("{}; only lax=1 accepts that", unit.flaw);
}

Reason why_misshapen(const MatrixConfig& config, const Problem& problem) {
  const Unit& unit = config.unit;
  for (const unsigned size :
       {config.tile_m, config.tile_n, config.tile_k, config.warp_m, config.warp_n}) {
    if (!std::has_single_bit(size)) return formatted("{} is not a power of two", size);
  }
  const int least_k = std::max(unit.slice, 2) * chunk_bytes / size_of(problem.a.type);
  for (const Reason& reason : {unless_multiple("tile_m", config.tile_m, "warp_m", config.warp_m),
                               unless_multiple("tile_n", config.tile_n, "warp_n", config.warp_n),
                               unless_multiple("warp_m", config.warp_m, "a block's", unit.block_m),
                               unless_multiple("warp_n", config.warp_n, "a block's", unit.block_n),
                               unless_multiple("tile_k", config.tile_k, "a slice of", least_k)}) {
    if (reason) return reason;
  }
  const Index chunks = config.chunks(problem);
  if (chunks > 8) return formatted("tile_k {} exceeds 128 bytes", config.tile_k);
  const auto [fewer, more] = std::minmax(config.tile_m, config.tile_n);
  if (fewer * chunks < config.items()) return "a stage has less than 16 bytes for each work-item";
  if (more * chunks > 8 * config.items()) return "a stage has too much for each work-item";
  return std::nullopt;
}

Reason why_illegal(const MatrixConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_flawed(config.unit); reason && config.lax == 0) return reason;
  if (auto reason = why_misshapen(config, problem)) return reason;
  const Index most =
      gpu_of(device).item_registers * (doubles_registers(config, problem, device) ? 2 : 1);
  if (const Index words = registers_of(config, problem); words > most)
    return formatted("sums and fragments in {} registers exceed {}", words, most);
  if (auto reason = why_not_split(problem, config.split_k)) return reason;
  if (problem.k > INT32_MAX) return formatted("k {} does not fit 32 bits", problem.k);
  if (auto reason = unless_countable(config.schedule(), problem)) return reason;
  if (auto reason =
          unless_launchable(grid_of(config, problem, device), local_bytes(config, problem), device))
    return reason;
  return why_illegal(config.repacking(), problem, device);
}

/// No such device has been timed. What the unit's table lacks is as fitted for mma and tiled.
double cost_of(const MatrixConfig& config, const Problem& problem, const DeviceFacts& device) {
  // In a cycle: work-items' loads from global memory, and bytes.
  constexpr double load_rate = 4, write_busy = 23, write_alone = 100, cache_rate = 40;
  // Cycles.
  constexpr double step_latency = 770, start_group = 30, tile_latency = 900;
  // Multiplying hides all but this much of moving, or the other way round.
  constexpr double not_overlapped = 0.4;
  // For its address, and to put its elements in their places. They hold up the unit.
  constexpr double instructions_for_load = 5;

  const Gpu& gpu = gpu_of(device);
  const Unit& unit = config.unit;
  const Problem rest = after(config.repacking(), problem);
  const double area = 1.0 * config.tile_m * config.tile_n;
  const auto chunks = static_cast<double>(config.chunks(problem));
  const int fragment_words =
      config.warp_m / unit.block_m * unit.a_words + config.warp_n / unit.block_n * unit.b_words;
  const double read_bytes =
      4 * static_cast<double>(config.items()) * fragment_words * chunks / unit.slice;
  const double stashed_bytes = (config.tile_m + config.tile_n) * chunks * chunk_bytes;
  const double loads =
      chunks * (config.tile_m * loads_for_chunk(rest.a) + config.tile_n * loads_for_chunk(rest.b));
  const double moving = std::max((read_bytes + stashed_bytes) / unit.local_rate, loads / load_rate);
  const double multiplying =
      area * config.tile_k / unit.rate + loads * instructions_for_load / gpu.f32_rate;
  const double busy =
      std::max(multiplying, moving) + not_overlapped * std::min(multiplying, moving);
  const Index doubling = doubles_registers(config, problem, device) ? 2 : 1;
  return cycles_of(
      {.tile = {config.tile_m, config.tile_n, config.tile_k},
       .split_k = config.split_k,
       .resident = gpu.resident_groups(doubling * config.items(), registers_of(config, problem),
                                       local_bytes(config, problem)),
       .step_busy = busy,
       .step_alone = std::max(gpu.busy_alone(busy, config.items()), step_latency),
       .tile_busy = area * problem.sum_bytes() / write_busy + start_group,
       .tile_alone = area * problem.sum_bytes() / write_alone + tile_latency,
       .cache_rate = cache_rate,
       .repacking = config.repacking()},
      problem, device);
}

Plan make_plan(const MatrixConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product{.source = common_source(problem, device, problem.run(), problem.c.form.aligned),
                  .schedule = config.schedule(),
                  .grid = grid_of(config, problem, device),
                  .proof = {config.tile_m, config.tile_n, Index{3} * config.tile_k},
                  .reliance = Reliance::matrix_units,
                  .cost = cost_of(config, problem, device)};
  runtime::ProgramSource& source = product.source;
  source.define("TILE_M", config.tile_m);
  source.define("TILE_N", config.tile_n);
  source.define("TILE_K", config.tile_k);
  source.define("WARP_M", config.warp_m);
  source.define("WARP_N", config.warp_n);
  source.define("ITEMS", config.items());
  const Problem rest = after(config.repacking(), problem);
  for (const auto& [side, form] :
       {std::pair<std::string, Form>("A", rest.a.form), {"B", rest.b.form}}) {
    source.define(side + "_ALONG_K", form.along_k);
    source.define(side + "_ALIGNED", form.aligned);
    source.define(side + "_PITCHED", form.pitched && form.along_k);
  }
  add_unit(source, config.unit, device);
  source.include({cl_kernels::matrix});
  if (doubles_registers(config, problem, device)) source.add_option("-cl-intel-256-GRF-per-thread");

  Plan plan = plan_of(std::move(product), problem);
  plan.program().proof.factors = config.unit.proof_factors;
  split_into_spans(plan, config.schedule(), problem.run(), problem, device);
  repack(plan, config.repacking(), problem, device);
  return plan;
}

Reason why_no_use(const Problem& problem, const DeviceFacts& device) {
  if (const std::optional<Unit> unit = unit_for(problem.a.type, device)) return why_flawed(*unit);
  return formatted("the device has no unit for {} that this family knows", name_of(problem.a.type));
}

Offer offer_matrix(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  const std::optional<Unit> unit = unit_for(problem.a.type, device);
  if (!unit) return {.refusals = {{"matrix", why_no_use(problem, device).value_or("")}}};
  std::vector<MatrixConfig> candidates;
  for (UnitTile tile : unit->tiles) {
    tile.tile_k /= size_of(problem.a.type);
    MatrixConfig config{tile, *unit};
    candidates.push_back(config);
    // A copy pays only if it is read many times.
    config.repack_a = tile.tile_n >= 64 && loads_for_chunk(problem.a) > 2 ? 1 : 0;
    config.repack_b = tile.tile_m >= 64 && loads_for_chunk(problem.b) > 2 ? 1 : 0;
    candidates.push_back(config);
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

extern const Family matrix_family{MatrixConfig::family, Tier::gpu,           offer_matrix,
                                  why_no_use,           Batches::listed_too, true};

}  // namespace clgemm::engine
