// The direct family, for CPUs. See cl_kernels/cpu/direct.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/cpu/cores.hpp"
#include "gemm/families/cpu/units.hpp"

#include <cl_kernels.hpp>

#include <bit>
#include <numeric>

namespace clgemm::engine {
namespace {

struct DirectConfig {
  int width;   ///< Reals per vector.
  int wide_a;  ///< Whether the operand that is read in place is A.
  int micro_narrow, micro_wide;
  int block_narrow, block_wide, block_k;
  int pass_k = 32;  ///< The most steps of k that are read side by side, unless k is contiguous.
  int split_k = 1;
  int unit = unit::reals;
  int dot_lanes = 2;  ///< Those of a vector that add up to one sum, if k is contiguous.

  static Index tiles(const Problem& problem) { return nominal_tiles(problem); }

  static constexpr std::string_view family = "direct";
  static constexpr auto parameters() {
    using C = DirectConfig;
    using P = Parameter<C>;
    return std::array{P{"width", &C::width},
                      P{"wide_a", &C::wide_a, 0, 1},
                      P{"micro_narrow", &C::micro_narrow, 1, 64},
                      P{"micro_wide", &C::micro_wide},
                      P{"block_narrow", &C::block_narrow},
                      P{"block_wide", &C::block_wide},
                      P{"block_k", &C::block_k},
                      P{"pass_k", &C::pass_k},
                      P{"split_k", &C::split_k},
                      P{"unit", &C::unit, unit::reals, unit::amx},
                      P{"dot_lanes", &C::dot_lanes, 2, 16}};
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

/// The steps of k in a vector.
int vector_k(const DirectConfig& config, const Problem& problem) {
  return config.width * word_k(config.unit, problem) / problem.parts();
}

/// The real lines of the narrow operand that a register holds.
int register_lines(const DirectConfig& config, const Problem& problem) {
  if (config.unit == unit::amx) return 16;
  return takes_dots(config, problem) ? config.width / config.dot_lanes : 1;
}

/// The real lines that so much of the narrow operand becomes. VNNI's excess takes one more.
Index lines_of(Index narrow, const DirectConfig& config, const Problem& problem) {
  const bool lifted = config.unit == unit::dot_products && is_integer(problem.sums());
  return narrow * problem.parts() + (lifted ? 1 : 0);
}

Index block_lines(const DirectConfig& config, const Problem& problem) {
  return round_up(lines_of(config.block_narrow, config, problem), config.micro_narrow);
}

/// How many registers of the wide operand a step of the micro-kernel loads.
int wide_registers(const DirectConfig& config, const Problem& problem) {
  if (config.unit == unit::amx) return 2;
  if (takes_dots(config, problem)) return config.micro_wide;
  return config.micro_wide * problem.parts() / config.width;
}

Extents oriented(const DirectConfig& config, Index narrow, Index wide, Index k) {
  return config.wide_a != 0 ? Extents{wide, narrow, k} : Extents{narrow, wide, k};
}

Index local_bytes(const DirectConfig& config, const Problem& problem) {
  const Index parts = problem.parts();
  const Index lines = block_lines(config, problem);
  const Index block = lines * (config.block_k / vector_k(config, problem) + 1) * config.width;
  const Index sums =
      takes_dots(config, problem)
          ? (lines + config.width) * (config.block_wide + config.width)
          : (lines * config.block_wide + Index{config.pass_k} * config.micro_wide) * parts;
  const Index alignment = 512;  // runtimes round each array up
  return (block + sums) * problem.sum_bytes() / parts + alignment;
}

/// One step of a micro-kernel for `height` registers of the narrow operand.
double step_of(int height, const DirectConfig& config, const Problem& problem,
               const DeviceFacts& device) {
  const int loads = wide_registers(config, problem);
  const double step = step_cycles(config.unit, height, loads);
  // Cores that have AMX are slow at bf16's dot products.
  if (config.unit == unit::dot_products && !is_integer(problem.sums()))
    return device.instructions.contains("amx_bf16") ? 4 * step : step;
  // Dot products widen short types anew for each tile.
  const int lane_bytes = size_of(problem.a.type) * word_k(config.unit, problem);
  return takes_dots(config, problem) && lane_bytes < 4 ? step + loads : step;
}

/// The micro-kernels' part of a share whose `depth` comes in so many `blocks`.
double multiply_cycles(const DirectConfig& config, const Problem& problem,
                       const DeviceFacts& device, double narrow, double wide, double depth,
                       double blocks) {
  const int each = register_lines(config, problem);
  const int tallest = config.micro_narrow / each, loads = wide_registers(config, problem);
  const auto registers =
      static_cast<int>(ceil_div(lines_of(static_cast<Index>(narrow), config, problem), each));
  const int whole_tiles = registers / tallest, rest = registers % tallest;
  const double tiles = whole_tiles + (rest > 0 ? 1 : 0);
  const double step = whole_tiles * step_of(tallest, config, problem, device) +
                      (rest > 0 ? step_of(rest, config, problem, device) : 0);
  const double strips = std::ceil(wide / config.micro_wide);
  const double runs = std::ceil(depth / vector_k(config, problem));

  if (!takes_dots(config, problem)) {
    // Loads in place, and their prefetches, cost a little more than those of packed blocks.
    const double passes = std::ceil(depth / std::min(8 * (whole_tiles + 1), config.pass_k));
    return 1.08 * strips * (depth * step + passes * (12 * tiles + registers * loads));
  }
  // AMX leaves out the quarters of a tile that lie outside C. Its steps are quicker than packed's,
  // but a tile's sums go through local memory several times.
  if (config.unit == unit::amx)
    return std::ceil(wide / 16) / 2 * (0.8 * runs * step + blocks * tiles * 500);
  // Tiles of whole vectors go through a strip faster than the caches bring it back.
  const double waits = each == 1 && tiles > 1 ? 1.25 : 1.04;
  const double add_lanes = 30 + (2.0 + 2 * each) * tallest * loads;
  return waits * strips * (runs * each * step + blocks * tiles * add_lanes);
}

/// The wide operand's way to the core.
double fetch_cycles(const DirectConfig& config, const Problem& problem, const DeviceFacts& device,
                    double wide, double depth) {
  const Index extent = config.wide_a != 0 ? problem.m : problem.n;
  const int element = size_of(wide_side(config, problem).type);
  const Index spare_cache = device.compute_units * device.local_memory / 4;
  const bool cached = extent <= spare_cache / element / problem.k;
  // Each time that a share jumps over the others' part of a line, memory loses so many bytes' time.
  const bool jumps = !takes_dots(config, problem) && wide < static_cast<double>(extent);
  const double lost = jumps && !cached ? 512 : 0;
  return depth * (wide * element + lost) / cpu_core.memory_rate;
}

/// The copy of the narrow operand.
double copy_cycles(const DirectConfig& config, const Problem& problem, double narrow,
                   double depth) {
  const bool along_k = narrow_side(config, problem).form.along_k;
  const double run = 1.0 * config.width / problem.parts();
  const bool transposes = along_k == (config.unit == unit::amx);
  const double padded = std::ceil(narrow / run) * run;
  const double bytes = (along_k ? narrow : padded) * depth * size_of(problem.a.type);
  const double vectors = (transposes ? padded : narrow) * problem.parts() *
                         std::ceil(depth / vector_k(config, problem));
  const int pieces = config.unit == unit::amx ? 1 : register_lines(config, problem);
  return bytes / cpu_core.memory_rate + vectors * (pieces + (transposes ? 4 : 0));
}

double share_cycles(const DirectConfig& config, const Problem& problem, const DeviceFacts& device,
                    double wide, double narrow, double depth, double blocks) {
  const auto [rows, cols] = config.wide_a != 0 ? std::pair(wide, narrow) : std::pair(narrow, wide);
  const int parts = problem.parts();
  const double run = 1.0 * config.width / parts;
  const bool dots = takes_dots(config, problem);
  const double multiply = multiply_cycles(config, problem, device, narrow, wide, depth, blocks);
  const double fetch = fetch_cycles(config, problem, device, wide, depth);
  // Prefetching hides about half of the shorter of the two.
  const double stream = std::max(multiply, fetch) + std::min(multiply, fetch) / 2;

  // A run that is cut short moves element by element.
  const auto ragged = [&](double extent) { return std::fmod(extent, run) == 0 ? 0 : config.width; };
  const double edges = (dots ? wide * ragged(depth) : depth * ragged(wide)) + rows * ragged(cols);
  const double gather = config.wide_a != 0 && !dots ? 1.5 * config.width * parts : 0;
  // Nothing has prefetched the first pass.
  const double cold_start = dots ? 500 : 1500;
  return cold_start + stream + copy_cycles(config, problem, narrow, depth) + edges +
         rows * std::ceil(cols / run) * (12 + gather);
}

/// The largest share with up to so many narrow lines, as (wide, narrow, k). Memory serves long
/// stretches best, so few lines get some of the room of those that are missing.
Extents largest_share(const DirectConfig& config, Index narrow, const Problem& problem) {
  const Index lines = lines_of(narrow, config, problem), room = block_lines(config, problem);
  Extents most{config.block_wide, narrow, config.block_k};
  if (takes_dots(config, problem)) {
    most.k = round_down(most.k * room / round_up(lines, register_lines(config, problem)),
                        vector_k(config, problem));
  } else if (lines <= config.micro_narrow) {
    // No more sums than those of a whole tile, which suit the level-1 cache.
    most.m *= std::min(room / config.micro_narrow, config.micro_narrow / lines);
  }
  return most;
}

/// A thread's jobs follow each other along the wide operand, and share their copy of the narrow one
/// if that holds all their steps of k. So fewer lines at a time may be worth their while.
Division divide(const DirectConfig& config, const Problem& problem, const DeviceFacts& device) {
  Problem upright = problem.typical();
  if (config.wide_a == 0) std::swap(upright.m, upright.n);
  const Index depth = spans_of(problem, config.split_k).length;
  const bool is_amx = config.unit == unit::amx;
  const Extents unit{is_amx ? 16 : config.micro_wide, is_amx ? 16 : config.micro_narrow,
                     vector_k(config, problem)};
  const auto within = [&](const Extents& most) {
    const auto blocks = static_cast<double>(ceil_div(depth, most.k));
    const ShareCycles all = [&](double wide, double narrow, double steps) {
      return share_cycles(config, problem, device, wide, narrow, steps, blocks);
    };
    const ShareCycles copy = [&](double /*wide*/, double narrow, double steps) {
      return copy_cycles(config, problem, narrow, steps);
    };
    return divide_among_cores(unit, most, config.split_k, all, upright, device,
                              {.lag = is_amx ? 0.6 : 0.3, .kept = copy});
  };

  Extents most = largest_share(config, std::min<Index>(upright.n, config.block_narrow), problem);
  Division best = within(most);
  if (takes_dots(config, problem) && most.k < depth) {
    while (most.k < depth && most.n > unit.n)
      most = largest_share(config, round_down(most.n - 1, unit.n), problem);
    if (const Division other = within(most); other.cycles < best.cycles) best = other;
  }
  // Where either operand could be the wide one, the wider is, so that one program serves more
  // shapes.
  if (upright.n > upright.m) best.cycles *= 1.1;
  if (config.wide_a == 0) std::swap(best.share.m, best.share.n);
  return best;
}

double cost_of(const DirectConfig& config, const Problem& problem, const DeviceFacts& device) {
  return divide(config, problem, device).cycles;
}

Reason why_illegal(const DirectConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (Reason reason = unless_threads_run(config.width, config.split_k, problem, device))
    return reason;
  if (wide_side(config, problem).form.strided)
    return "the wide operand is contiguous in neither direction";
  if (Reason reason = unless_cpu_has(config.unit, config.width, problem, device)) return reason;
  const bool dots = takes_dots(config, problem);
  if (!dots && config.unit != unit::reals)
    return "words need a wide operand that is contiguous in k";
  if (dots && (config.dot_lanes > config.width || !std::has_single_bit<unsigned>(config.dot_lanes)))
    return formatted("dot_lanes {} does not divide width {}", config.dot_lanes, config.width);
  const int lines = register_lines(config, problem);
  for (const Reason& reason :
       {unless_multiple("micro_wide", config.micro_wide, "a vector's",
                        dots ? 1 : config.width / problem.parts()),
        unless_multiple("micro_narrow", config.micro_narrow, "a register's", lines),
        unless_multiple("block_k", config.block_k, "a vector's", vector_k(config, problem)),
        unless_multiple("block_narrow", config.block_narrow, "micro_narrow", config.micro_narrow),
        unless_multiple("block_wide", config.block_wide, "micro_wide", config.micro_wide)}) {
    if (reason) return reason;
  }
  if (config.unit == unit::amx) {
    if (config.micro_narrow != 32 || config.micro_wide != 32) return "AMX's micro-tile is 32 x 32";
  } else if (const int sums = config.micro_narrow / lines * wide_registers(config, problem);
             sums > 32) {
    return formatted("a micro-tile of {} vectors exceeds 32 registers", sums);
  }
  return unless_launchable({}, local_bytes(config, problem), device);
}

Plan make_plan(const DirectConfig& config, const Problem& problem, const DeviceFacts& device) {
  const bool dots = takes_dots(config, problem);
  Product product = threads_product(divide(config, problem, device), config.width, problem, device);
  if (config.wide_a == 0) product.schedule.band = 1;
  product.proof = oriented(config, config.width + config.micro_narrow, Index{2} * config.micro_wide,
                           config.block_k);
  product.source.define("WIDE_A", config.wide_a);
  product.source.define("NARROW_ALONG_K", narrow_side(config, problem).form.along_k);
  product.source.define("MICRO_NARROW", config.micro_narrow);
  product.source.define("MICRO_WIDE", config.micro_wide);
  product.source.define("BLOCK_LINES", block_lines(config, problem));
  product.source.define("BLOCK_WIDE", config.block_wide);
  product.source.define("BLOCK_K", config.block_k);
  use_unit(product, config.unit, problem);
  product.source.include({cl_kernels::direct_sides});
  if (config.unit == unit::amx) {
    product.source.include({cl_kernels::direct_amx});
  } else if (dots) {
    product.source.define("DOT_LANES", config.dot_lanes);
    product.source.define("PIECES", register_lines(config, problem));
    product.source.include({cl_kernels::direct_dot, cl_kernels::direct_narrow});
  } else {
    product.source.define("PASS_K", config.pass_k);
    product.source.include({cl_kernels::direct_axpy, cl_kernels::direct_narrow});
  }
  product.source.include({cl_kernels::direct});

  const Schedule schedule = product.schedule;
  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, schedule, config.width, problem, device);
  return plan;
}

/// For a wide operand that is contiguous in m or n. That way a block is a page long, if the cache
/// allows, and k gets the room that is left.
DirectConfig fit_axpy(int wide_a, const Problem& problem, const DeviceFacts& device) {
  DirectConfig config{.width = register_width(problem.sums(), device), .wide_a = wide_a};
  const int run = config.width / problem.parts();
  // The sums take three quarters of the registers.
  config.micro_narrow = 6;
  config.micro_wide = register_count(device) / 8 * run;

  constexpr Index page = 4096;
  const Index element = problem.sum_bytes();
  const int lines = std::min(whole(device.local_memory / (page * 5 / 4), 24), 96);
  const Index longest = std::min(device.local_memory / lines * 4 / 5, page) / element;
  config.block_narrow = lines / problem.parts();
  config.block_wide = whole(longest, config.micro_wide);
  config.block_k = whole(page / 4 / element, config.pass_k);
  while (config.block_k > run && local_bytes(config, problem) > device.local_memory)
    config.block_k -= run;
  return config;
}

/// For one that is contiguous in k. The narrow block gets up to half of the cache, and the sums a
/// quarter.
DirectConfig fit_dots(DirectConfig config, const Problem& problem, const DeviceFacts& device) {
  const bool is_amx = config.unit == unit::amx, has_32 = register_count(device) == 32;
  config.micro_narrow = register_lines(config, problem) * (is_amx ? 2 : has_32 ? 4 : 3);
  // Pairs of i16 need a register for their products.
  const int of_16 = config.unit == unit::i16_pairs ? 3 : 4;
  config.micro_wide = is_amx ? 32 : has_32 ? 6 : of_16;

  const Index cache = std::min<Index>(device.local_memory, 2 << 20);
  const Index lines = std::min<Index>(whole(cache >> 12, 24), is_amx ? 256 : 96);
  config.block_narrow = whole(lines / problem.parts(), config.micro_narrow);
  const Index line_bytes = block_lines(config, problem) * problem.sum_bytes();
  config.block_k =
      whole(std::min<Index>(cache / 2, 512 << 10) / line_bytes * word_k(config.unit, problem),
            vector_k(config, problem));
  config.block_wide = whole(cache / 4 / line_bytes, std::lcm(config.micro_wide, config.width));
  return config;
}

Reason why_unsuited(const Problem& problem, const DeviceFacts& device) {
  if (Reason reason = unless_cpu(problem, device)) return reason;
  if (is_tiny(problem)) return "the product is too small to be worth another program";
  if (std::min(problem.m, problem.n) > 768) return "C is not thin";
  return std::nullopt;
}

Offer offer_direct(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  const int width =
      std::clamp(overridden(overrides, "width", register_width(problem.sums(), device)), 2, 16);
  std::vector<DirectConfig> candidates;
  for (const int either : {0, 1}) {
    DirectConfig config{.width = width, .wide_a = overridden(overrides, "wide_a", either)};
    if (!takes_dots(config, problem)) {
      candidates.push_back(fit_axpy(config.wide_a, problem, device));
      continue;
    }
    for (const int unit : units_for(width, problem, device)) {
      config.unit = overridden(overrides, "unit", unit);
      // Whole vectors suit the fewest lines. A piece of 16 bytes is repeated by its load, for free.
      for (const int lanes : {width, 16 * problem.parts() / problem.sum_bytes()}) {
        config.dot_lanes = std::clamp(overridden(overrides, "dot_lanes", lanes), 2, width);
        candidates.push_back(fit_dots(config, problem, device));
        if (config.unit == unit::amx) break;
      }
    }
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

extern const Family direct_family{DirectConfig::family, Tier::cpu,           offer_direct,
                                  why_unsuited,         Batches::listed_too, true};

}  // namespace clgemm::engine
