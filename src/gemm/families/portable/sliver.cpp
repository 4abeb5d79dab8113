// The sliver family, for a few rows or columns times a coded operand, on any GPU. See
// cl_kernels/portable/sliver.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/cost.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

struct SliverConfig {
  int tile_m, tile_n, tile_k;
  int share, lanes_k;
  int split_k = 1;

  static constexpr int run = 8, bite = 4 * run;

  bool thin_is_a() const { return tile_m <= tile_n; }
  Index thin() const { return std::min(tile_m, tile_n); }
  Index broad() const { return std::max(tile_m, tile_n); }
  Index step() const { return Index{lanes_k} * bite; }
  Index items() const { return broad() / share * lanes_k; }
  Index tiles(const Problem& problem) const { return tiles_of(problem, tile_m, tile_n); }
  Schedule schedule() const { return {.tile_m = tile_m, .tile_n = tile_n, .split_k = split_k}; }
  const Side& thin_side(const Problem& all) const { return thin_is_a() ? all.a : all.b; }
  const Side& broad_side(const Problem& all) const { return thin_is_a() ? all.b : all.a; }

  /// The stage, whose place the lanes' sums take at the end, and their totals.
  Index local_bytes() const {
    const Index floats =
        thin() * std::max(Index{tile_k} + Index{2} * bite, broad() * (lanes_k + 1));
    return 4 * (round_up(floats, 4) + tile_m * round_up(tile_n, run));
  }

  static constexpr std::string_view family = "sliver";
  static constexpr auto parameters() {
    using C = SliverConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},           P{"tile_n", &C::tile_n},
                      P{"tile_k", &C::tile_k},           P{"share", &C::share, 1, 8},
                      P{"lanes_k", &C::lanes_k, 8, 256}, P{"split_k", &C::split_k}};
  }
};

bool has_aligned_lines(const Side& side) { return side.form.along_k && side.form.pitched; }
bool loads_singly(const Side& side) { return !has_blocks(side.type) && !has_aligned_lines(side); }

/// What the kernel makes of a format of the broad operand.
struct Bite {
  /// How many runs apart lie those that share bytes or scales. Where none do, they leave room for
  /// neighbouring lanes to take neighbouring runs.
  int nearer, farther;
  int registers;        ///< That hold it as it is loaded.
  double instructions;  ///< That load and decode an element.
};

Bite aligned_bite_of(Type type) {
  switch (type) {
    case Type::q4_0: return {1, 2, 9, 3.5};
    case Type::q8_0: return {1, 2, 17, 6};
    case Type::q4_k: return {1, 4, 10, 4.5};
    case Type::q5_k: return {1, 4, 14, 6};
    case Type::q6_k: return {4, 8, 17, 7};
    case Type::mxfp4: return {1, 2, 17, 7};
    case Type::e4m3: return {1, 2, 10, 5.5};
    case Type::e5m2:
    case Type::i8: return {1, 2, 10, 2.5};
    case Type::f32: return {8, 16, 32, 0.5};
    default: return {8, 16, 16, 1.5};
  }
}

Bite bite_of(const Side& side) {
  Bite bite = aligned_bite_of(side.type);
  if (side.has_block_scales()) bite.registers += 4, bite.instructions += 2;
  if (loads_singly(side)) {
    // Across k, each lane's element is from another line of the cache.
    bite.registers += SliverConfig::bite;
    bite.instructions += side.form.along_k && !side.form.strided ? 16 : 24;
  } else if (!has_aligned_lines(side) && size_of(side.type) % 16 == 0) {
    // Other blocks are read in small pieces wherever they start.
    bite.registers *= 2, bite.instructions += 1;
  }
  return bite;
}

runtime::Grid grid_of(const SliverConfig& config, const Problem& problem,
                      const DeviceFacts& device) {
  return {{config.schedule().groups(problem, device), 1, 1}, {config.items(), 1, 1}};
}

/// For each of a work-item's broad lines: its sums, a bite, a run and an address.
Index registers_of(const SliverConfig& config, const Problem& problem) {
  return config.share *
         (config.thin() + bite_of(config.broad_side(problem)).registers + config.run + 2);
}

Reason why_illegal(const SliverConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (!problem.is_coded()) return "A and B need no decoding";
  if (!std::has_single_bit<unsigned>(config.lanes_k)) return "lanes_k must be a power of two";
  if (config.thin() > 16) return "the shorter side of a tile must be at most 16";
  for (const Reason& reason :
       {unless_multiple("the broad side", config.broad(), "share", config.share),
        unless_multiple("tile_k", config.tile_k, "the lanes' bites,", config.step()),
        why_not_split(problem, config.split_k), unless_countable(config.schedule(), problem)}) {
    if (reason) return reason;
  }
  // CPU runtimes keep these on the stack, and crash if it overflows.
  if (const Index registers = registers_of(config, problem) * config.items(); registers > 65536)
    return formatted("a work-group's {} registers exceed 65536", registers);
  // As if the compiler unrolled nothing.
  if (auto reason = unless_loops_finish(spans_of(problem, config.split_k).length + config.tile_k,
                                        (config.thin() + 2) * (config.share + 2) / 8, device))
    return reason;
  return unless_launchable(grid_of(config, problem, device), config.local_bytes(), device);
}

double cost_of(const SliverConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Of a multiply-add's time: for an instruction, and for a byte of the broad operand.
  constexpr double issue = 1.44, load_broad = 1.1;
  // Cycles: for an element of the thin operand, and for a tile.
  constexpr double stage_thin = 0.05, start_tile = 65, cache_rate = 130;
  // Cycles of waiting: for a stage, a step, a step of single loads, and a work-item's instruction
  // and byte.
  constexpr double stage_latency = 2200, step_latency = 600, singles_latency = 7000,
                   instruction_latency = 0.44, byte_latency = 11.6;
  constexpr Index address_registers = 50;

  const Gpu& gpu = gpu_of(device);
  const Side& broad = config.broad_side(problem);
  const auto thin = static_cast<double>(config.thin()), step = static_cast<double>(config.step());
  const double instructions = thin + bite_of(broad).instructions;
  const double bytes = static_cast<double>(size_of(broad.type)) / broad.format().block_length;
  const double each = (issue * instructions + load_broad * bytes) / gpu.f32_rate;
  const double waiting =
      stage_latency * step / config.tile_k + (loads_singly(broad) ? singles_latency : step_latency);
  return cycles_of(
      {.tile = {config.tile_m, config.tile_n, config.step()},
       .split_k = config.split_k,
       .resident = gpu.resident_groups(
           config.items(), registers_of(config, problem) + address_registers, config.local_bytes()),
       .step_busy = step * (static_cast<double>(config.broad()) * each + thin * stage_thin),
       .step_alone = waiting + config.share * config.bite *
                                   (instruction_latency * instructions + byte_latency * bytes),
       .tile_busy = start_tile,
       .tile_alone = step_latency,
       .cache_rate = cache_rate},
      problem, device);
}

Plan make_plan(const SliverConfig& config, const Problem& problem, const DeviceFacts& device) {
  const Side& broad = config.broad_side(problem);
  Product product{.source = common_source(problem, device, config.run, false),
                  .schedule = config.schedule(),
                  .grid = grid_of(config, problem, device),
                  .proof = {config.tile_m, config.tile_n, config.tile_k + config.step()},
                  .cost = cost_of(config, problem, device)};
  runtime::ProgramSource& source = product.source;
  source.define("AS_FOR_GPUS", 1);
  source.define("THIN_IS_A", config.thin_is_a());
  source.define("THIN", config.thin());
  source.define("BROAD", config.broad());
  source.define("TILE_K", config.tile_k);
  source.define("SHARE", config.share);
  source.define("LANES_K", config.lanes_k);
  source.define("THIN_ALIGNED", has_aligned_lines(config.thin_side(problem)));
  source.define("BROAD_ALIGNED", has_aligned_lines(broad));
  source.define("BROAD_BLOCK", broad.format().block_length);
  source.define("BROAD_UNITS", has_blocks(broad.type) ? size_of(broad.type) : 1);
  source.define("NEAR", bite_of(broad).nearer);
  source.define("FAR", bite_of(broad).farther);
  source.include({cl_kernels::sliver});

  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, config.schedule(), config.run, problem, device);
  return plan;
}

Reason unless_sliver(const Problem& problem, const DeviceFacts& /*device*/) {
  if (!problem.is_coded()) return "A and B need no decoding";
  if (std::min(problem.m, problem.n) <= 128) return std::nullopt;
  return "C has more than 128 rows and columns";
}

Offer offer_sliver(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  constexpr Index other_registers = 56;
  const Gpu& gpu = gpu_of(device);
  const Index m = problem.typical().m;
  const auto thin =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min({m, problem.n, Index{8}}))));
  const Side& broad = m > problem.n ? problem.a : problem.b;
  std::vector<SliverConfig> candidates;
  // The more lanes share out k, the more work-groups a short C has, and the more each stages.
  for (const int lanes_k : {8, 16, 32, 64}) {
    const int tile_k = std::max(4096 / thin, lanes_k * SliverConfig::bite);
    const auto with_share = [&](int share) {
      SliverConfig config{thin, std::max(128 / lanes_k * share, 4 * thin), tile_k, share, lanes_k};
      if (m > problem.n) std::swap(config.tile_m, config.tile_n);
      return config;
    };
    // One thin line is cheap to read again, and blocks that take long need more work-items at once.
    int share = thin == 1 && has_blocks(broad.type) && bite_of(broad).instructions > 4 ? 2 : 4;
    while (share > 1 && device.kind == DeviceKind::gpu &&
           registers_of(with_share(share), problem) + other_registers > gpu.item_registers)
      share /= 2;
    // Few lanes leave too few work-items to hide each other's waits, but suit a short k. Across k,
    // only the lines are neighbours in memory.
    const bool suits = !broad.form.along_k
                           ? lanes_k == 8
                           : lanes_k * thin <= 256 && (lanes_k * thin >= 32 || problem.k < 2048);
    if (suits) candidates.push_back(with_share(share));
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

extern const Family sliver_family{.name = SliverConfig::family,
                                  .tier = Tier::gpu,
                                  .offer = offer_sliver,
                                  .why_unsuited = unless_sliver,
                                  .takes_groups = true,
                                  .decodes = [](const Problem&) { return true; }};

}  // namespace clgemm::engine
