// The direct family, for CPUs. See cl_kernels/cpu/direct.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/cpu/cores.hpp"

#include <cl_kernels.hpp>

#include <numeric>

namespace clgemm::engine {
namespace {

struct DirectConfig {
  int width;   ///< Reals per vector.
  int wide_a;  ///< Whether the operand that is read in place is A.
  int micro_narrow, micro_wide;
  int block_narrow, block_wide, block_k;
  int pass_k;  ///< The most steps of k that are read side by side, unless k is contiguous.
  int split_k = 1;

  static Index tiles(const Problem& problem) { return nominal_tiles(problem); }

  static constexpr std::string_view family = "direct";
  static constexpr auto parameters() {
    using C = DirectConfig;
    using P = Parameter<C>;
    return std::array{P{"width", &C::width},
                      P{"wide_a", &C::wide_a, 0, 1},
                      P{"micro_narrow", &C::micro_narrow, 1, 8},
                      P{"micro_wide", &C::micro_wide},
                      P{"block_narrow", &C::block_narrow},
                      P{"block_wide", &C::block_wide},
                      P{"block_k", &C::block_k},
                      P{"pass_k", &C::pass_k},
                      P{"split_k", &C::split_k}};
  }
};

const Side& wide_side(const DirectConfig& config, const Problem& problem) {
  return config.wide_a != 0 ? problem.a : problem.b;
}

const Side& narrow_side(const DirectConfig& config, const Problem& problem) {
  return config.wide_a != 0 ? problem.b : problem.a;
}

/// Whether the sums are dot products of vectors along k.
bool takes_dots(const DirectConfig& config, const Problem& problem) {
  return wide_side(config, problem).form.along_k;
}

/// How many vectors of the wide operand a step of the micro-kernel loads.
int wide_vectors(const DirectConfig& config, const Problem& problem) {
  if (takes_dots(config, problem)) return config.micro_wide;
  return config.micro_wide * problem.parts() / config.width;
}

Extents oriented(const DirectConfig& config, Index narrow, Index wide, Index k) {
  return config.wide_a != 0 ? Extents{wide, narrow, k} : Extents{narrow, wide, k};
}

Index local_bytes(const DirectConfig& config, const Problem& problem) {
  const Index parts = problem.parts();
  const Index lines = config.block_narrow * parts;
  const Index block = lines * (config.block_k * parts + config.width);
  const Index sums =
      takes_dots(config, problem)
          ? (lines + config.width) * (config.block_wide + config.width)
          : (lines * config.block_wide + Index{config.pass_k} * config.micro_wide) * parts;
  const Index alignment = 512;  // runtimes round each array up
  return (block + sums) * problem.sum_bytes() / parts + alignment;
}

/// The micro-kernels' part of a share.
double multiply_cycles(const DirectConfig& config, const Problem& problem, int lines, double wide,
                       double depth) {
  const bool dots = takes_dots(config, problem);
  const int vectors = wide_vectors(config, problem);
  const int whole_tiles = lines / config.micro_narrow;
  const int pass = std::min(8 * (whole_tiles + 1), config.pass_k);
  const double steps = dots ? std::ceil(depth * problem.parts() / config.width) : depth;
  const double visits = std::ceil(depth / (dots ? config.block_k : pass));
  // Dot products widen short types anew for each tile.
  const double widen = dots && size_of(wide_side(config, problem).type) < 4 ? vectors : 0;
  const auto tile = [&](int height) {
    const double sums = dots ? 30 + 4.0 * config.micro_narrow * vectors : 12 + height * vectors;
    return height == 0 ? 0 : steps * (step_cycles(height, vectors) + widen) + visits * sums;
  };
  // Loads in place, and their prefetches, cost so much more than those of packed blocks.
  const double in_place = dots ? 1.04 : 1.08;
  return in_place * std::ceil(wide / config.micro_wide) *
         (whole_tiles * tile(config.micro_narrow) + tile(lines % config.micro_narrow));
}

/// The wide operand's way to the core.
double fetch_cycles(const DirectConfig& config, const Problem& problem, const DeviceFacts& device,
                    double wide, double depth) {
  const Index extent = config.wide_a != 0 ? problem.m : problem.n;
  const int element = size_of(wide_side(config, problem).type);
  const bool cached = extent <= device.compute_units * device.local_memory / element / problem.k;
  // Each time that a share jumps over the others' part of a line, memory loses so many bytes' time.
  const bool jumps = !takes_dots(config, problem) && wide < static_cast<double>(extent);
  const double lost = jumps && !cached ? 512 : 0;
  return depth * (wide * element + lost) / cpu_core.memory_rate;
}

double share_cycles(const DirectConfig& config, const Problem& problem, const DeviceFacts& device,
                    double rows, double cols, double depth) {
  const auto [wide, narrow] = config.wide_a != 0 ? std::pair(rows, cols) : std::pair(cols, rows);
  const int parts = problem.parts();
  const double run = 1.0 * config.width / parts;
  const bool dots = takes_dots(config, problem);
  const double multiply =
      multiply_cycles(config, problem, static_cast<int>(narrow) * parts, wide, depth);
  const double fetch = fetch_cycles(config, problem, device, wide, depth);
  // Prefetching hides about half of the shorter of the two.
  const double stream = std::max(multiply, fetch) + std::min(multiply, fetch) / 2;

  const double copied =
      narrow_side(config, problem).form.along_k ? narrow : 2 * std::ceil(narrow / run) * run;
  const double pack = copied * depth * parts * problem.sum_bytes() / cpu_core.memory_rate;
  // A run that is cut short moves element by element.
  const auto ragged = [&](double extent) { return std::fmod(extent, run) == 0 ? 0 : config.width; };
  const double edges = (dots ? wide * ragged(depth) : depth * ragged(wide)) + rows * ragged(cols);
  const double gather = config.wide_a != 0 && !dots ? 1.5 * config.width * parts : 0;
  // Nothing has prefetched the first pass.
  constexpr double cold_start = 1500;
  return cold_start + stream + pack + edges + rows * std::ceil(cols / run) * (12 + gather);
}

/// Memory serves long stretches best, so a lone tile gets some of the room of those that are
/// missing.
Extents largest_share(const DirectConfig& config, const Problem& problem) {
  const int parts = problem.parts();
  const Index lines = (config.wide_a != 0 ? problem.n : problem.m) * parts;
  const Index tiles = config.block_narrow * parts / config.micro_narrow;
  Index wide = config.block_wide, depth = config.block_k;
  if (lines <= config.micro_narrow && takes_dots(config, problem)) {
    depth *= tiles;
  } else if (lines <= config.micro_narrow) {
    // No more sums than those of a whole tile, which suit the level-1 cache.
    wide *= std::min(tiles, config.micro_narrow / lines);
  }
  return oriented(config, config.block_narrow, wide, depth);
}

Division divide(const DirectConfig& config, const Problem& problem, const DeviceFacts& device) {
  const int run = config.width / problem.parts();
  const auto cycles = [&](double rows, double cols, double depth) {
    return share_cycles(config, problem, device, rows, cols, depth);
  };
  const Extents unit = oriented(config, config.micro_narrow, config.micro_wide, run);
  Extents most = largest_share(config, problem);
  most.m = std::max(round_down(most.m, unit.m), unit.m);
  most.n = std::max(round_down(most.n, unit.n), unit.n);
  return divide_among_cores(unit, most, config.split_k, cycles, problem, device);
}

double cost_of(const DirectConfig& config, const Problem& problem, const DeviceFacts& device) {
  return divide(config, problem, device).cycles;
}

Reason why_illegal(const DirectConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (Reason reason = unless_threads_run(config.width, config.split_k, problem, device))
    return reason;
  if (wide_side(config, problem).form.strided)
    return "the wide operand is contiguous in neither direction";
  const int run = config.width / problem.parts();
  for (const Reason& reason :
       {unless_multiple("micro_wide", config.micro_wide, "a vector's",
                        takes_dots(config, problem) ? 1 : run),
        unless_multiple("block_k", config.block_k, "a vector's", run),
        unless_multiple("block_narrow", config.block_narrow, "micro_narrow", config.micro_narrow),
        unless_multiple("block_wide", config.block_wide, "micro_wide", config.micro_wide)}) {
    if (reason) return reason;
  }
  if (const int vectors = config.micro_narrow * wide_vectors(config, problem); vectors > 32)
    return formatted("a micro-tile of {} vectors exceeds 32 registers", vectors);
  return unless_launchable({}, local_bytes(config, problem), device);
}

Plan make_plan(const DirectConfig& config, const Problem& problem, const DeviceFacts& device) {
  const bool dots = takes_dots(config, problem);
  Product product = threads_product(divide(config, problem, device), config.width, problem, device);
  product.proof = oriented(config, config.width + config.micro_narrow, Index{2} * config.micro_wide,
                           config.block_k);
  product.source.define("WIDE_A", config.wide_a);
  product.source.define("NARROW_ALONG_K", narrow_side(config, problem).form.along_k);
  product.source.define("MICRO_NARROW", config.micro_narrow);
  product.source.define("MICRO_WIDE", config.micro_wide);
  product.source.define("BLOCK_LINES", Index{config.block_narrow} * problem.parts());
  product.source.define("BLOCK_WIDE", config.block_wide);
  product.source.define("BLOCK_K", config.block_k);
  if (!dots) product.source.define("PASS_K", config.pass_k);
  product.source.include({cl_kernels::direct_sides,
                          dots ? cl_kernels::direct_dot : cl_kernels::direct_axpy,
                          cl_kernels::direct});

  const Schedule schedule = product.schedule;
  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, schedule, config.width, problem, device);
  return plan;
}

/// The configuration that the device's registers and caches suggest.
DirectConfig fit(int wide_a, const Problem& problem, const DeviceFacts& device) {
  DirectConfig config{.width = register_width(problem.sums(), device), .wide_a = wide_a};
  const int parts = problem.parts();
  const int run = config.width / parts;
  const int registers = register_count(device);
  const bool dots = takes_dots(config, problem);
  // The sums take three quarters of the registers.
  config.micro_narrow = !dots ? 6 : registers == 32 ? 4 : 3;
  const int vectors = registers * 3 / 4 / config.micro_narrow;
  config.micro_wide = dots ? vectors : vectors * run;
  config.pass_k = 32;

  // In its contiguous direction a block of the wide operand is a page long, if the cache allows.
  // The other direction gets the room that is left.
  constexpr Index page = 4096;
  const Index element = problem.sum_bytes();
  const int lines = std::min(whole(device.local_memory / (page * 5 / 4), 24), 96);
  const Index longest = std::min(device.local_memory / lines * 4 / 5, page) / element;
  config.block_narrow = lines / parts;
  const int strips = std::lcm(config.micro_wide, run);
  config.block_k = dots ? whole(longest, run) : whole(page / 4 / element, config.pass_k);
  config.block_wide = whole(longest, strips);
  int& other = dots ? config.block_wide : config.block_k;
  const int unit = dots ? strips : run;
  while (other > unit && local_bytes(config, problem) > device.local_memory) other -= unit;
  return config;
}

Reason why_unsuited(const Problem& problem, const DeviceFacts& device) {
  if (Reason reason = unless_cpu(problem, device)) return reason;
  if (is_tiny(problem)) return "the product is too small to be worth another program";
  return std::nullopt;
}

Offer offer_direct(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  const auto with_wide = [&](int a) {
    return fit(overridden(overrides, "wide_a", a), problem, device);
  };
  return make_offer_with_splits<DirectConfig>({with_wide(0), with_wide(1)}, problem, device,
                                              overrides);
}

}  // namespace

extern const Family direct_family{DirectConfig::family, Tier::cpu, offer_direct, why_unsuited,
                                  Batches::listed_too};

}  // namespace clgemm::engine
