// The packed family, for CPUs. See cl_kernels/cpu/packed.cl.
#include "core/arithmetic.hpp"
#include "core/panels.hpp"
#include "core/text.hpp"
#include "gemm/families/cpu/cores.hpp"
#include "gemm/families/cpu/units.hpp"
#include "gemm/rewrites/decode.hpp"
#include "gemm/rewrites/leave_panels.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

struct PackedConfig {
  int width;  ///< Reals per vector.
  int micro_m, micro_n;
  int block_m, block_n, block_k;
  int carry_m;  ///< Rows of partial sums in local memory; 0 keeps them in C.
  int split_k = 1;
  int unit = unit::reals;
  int step_k = 0;  ///< How much of block_k to use; 0 leaves that to the costs.

  static Index tiles(const Problem& problem) { return nominal_tiles(problem); }

  static constexpr std::string_view family = "packed";
  static constexpr auto parameters() {
    using C = PackedConfig;
    using P = Parameter<C>;
    return std::array{P{"width", &C::width},        P{"micro_m", &C::micro_m},
                      P{"micro_n", &C::micro_n},    P{"block_m", &C::block_m},
                      P{"block_n", &C::block_n},    P{"block_k", &C::block_k},
                      P{"carry_m", &C::carry_m, 0}, P{"step_k", &C::step_k, 0},
                      P{"split_k", &C::split_k},    P{"unit", &C::unit, unit::reals, unit::amx}};
  }
};

bool c_can_hold_sums(const Problem& problem) {
  return problem.c_readable && !is_16_bit(problem.c.type);
}

/// Each block of k would go through a strided C element by element.
bool should_carry(const Problem& problem) {
  return !c_can_hold_sums(problem) || problem.c.form.strided;
}

/// Whether the micro-kernel can take its elements of A from where they are.
bool reads_a_in_place(const PackedConfig& config, const Problem& problem) {
  return config.unit == unit::reals && problem.a.form.along_k && !problem.a.form.strided &&
         problem.a.type == problem.sums() && problem.parts() == 1;
}

/// Whether the micro-kernel can take B from its panels. They hold words as the operand has them.
bool reads_b_in_place(const PackedConfig& config, const Problem& problem) {
  return problem.b.form.in_panels && !problem.a.form.in_panels &&
         config.micro_n % panel_lines == 0 &&
         word_k(config.unit, problem) * size_of(problem.b.type) == 4;
}

bool is_decoded(const Side& side, const Problem& problem) {
  return side.type != common_type(problem);
}

/// See cl_kernels/cpu/packed_decode.cl.
bool packed_decodes(const Problem& problem) {
  const auto& [a, b] = std::tie(problem.a, problem.b);
  return !problem.listed && (a.form.along_k || !is_decoded(a, problem)) &&
         (b.form.along_k || !b.has_block_scales());
}

/// The steps of k in a vector.
int vector_k(const PackedConfig& config, const Problem& problem) {
  return config.width * word_k(config.unit, problem) / problem.parts();
}

/// Blocks are whole multiples of it deep.
int grain_k(const PackedConfig& config, const Problem& problem) {
  return problem.is_coded() ? 64 : vector_k(config, problem);
}

/// The vectors that `lines` take in a block of B, or of words.
Index squares_size(Index lines, Index depth, const PackedConfig& config, const Problem& problem) {
  return ceil_div(lines * problem.parts(), config.width) *
         (ceil_div(depth, vector_k(config, problem)) * config.width + 1);
}

Index local_bytes(const PackedConfig& config, const Problem& problem) {
  const Index parts = problem.parts();
  const Index depth = config.block_k * parts;
  const Index blocks =
      config.unit == unit::reals
          ? config.block_m / config.micro_m * (config.micro_m * depth + config.width) +
                (depth + 1) * config.block_n * parts
          : config.width * (squares_size(config.block_m, depth, config, problem) +
                            squares_size(config.block_n, depth, config, problem));
  const Index sums = Index{config.carry_m} * config.block_n * parts;
  const Index alignment = 512;  // runtimes round each array up
  return (blocks + sums) * problem.sum_bytes() / parts + alignment;
}

/// With blocks of at most this `step`. Sums are carried only between blocks, and a shallow block
/// can be wider.
Extents largest_job(const PackedConfig& config, Index step, const Problem& problem) {
  const Index depth = spans_of(problem, config.split_k).length;
  const Index steps = ceil_div(depth, step);
  const Index deepest = std::min(round_up(ceil_div(depth, steps), grain_k(config, problem)), depth);
  Extents most{problem.m, config.block_n, step};
  const Index carried = Index{config.carry_m} * config.block_n;
  most.n = squares_size(config.block_n, config.block_k, config, problem) /
           squares_size(config.micro_n, deepest, config, problem) * config.micro_n;
  if (steps == 1 || carried == 0) return most;
  most.n = std::min({most.n, round_up(problem.n, config.micro_n),
                     round_down(carried / config.micro_m, config.micro_n)});
  most.m = round_down(carried / most.n, config.micro_m);
  return most;
}

/// To pack a block of B takes as long as to multiply so many rows by it.
int rows_of_packing(const PackedConfig& config) { return config.unit == unit::reals ? 20 : 100; }

/// A job's work, and the way of its B to the core, which in place goes on meanwhile. Decoding
/// takes about as long as it saves in fetching.
double with_b(double work, double packing, double elements, const PackedConfig& config,
              const Problem& problem) {
  if (!reads_b_in_place(config, problem)) return work + packing;
  const double fetch = elements * size_of(problem.b.type) / cpu_core.memory_rate;
  return std::max(work, fetch) + std::min(work, fetch) / 8;
}

double reals_cycles(const PackedConfig& config, const Problem& problem, double step, double rows,
                    double cols, double depth) {
  const int parts = problem.parts();
  const int vectors = config.micro_n * parts / config.width;
  const double panels = std::floor(cols / config.micro_n);
  const auto rest =
      static_cast<int>(std::ceil((cols - panels * config.micro_n) * parts / config.width));
  const double multiply = parts * (panels * step_cycles(config.micro_m, vectors) +
                                   (rest > 0 ? step_cycles(config.micro_m, rest) : 0));
  // A sliver starts on new pages in each block, and a tile at an edge is written run by run.
  const double write = config.micro_m * (40 + 6 * panels * vectors + 16 * rest);
  const double fetch = problem.sum_bytes() / cpu_core.memory_rate;
  // Slivers that straddle cache lines are dearer to take from an A that is not contiguous in k.
  const bool straddles = !problem.a.form.along_k && config.micro_m % 8 != 0;
  const double fetch_a = fetch * (reads_a_in_place(config, problem) ? 0.55 : straddles ? 2.0 : 1.5);
  // In place, most of the fetching hides behind the arithmetic, if there is enough of that.
  const double sliver = std::max(multiply + config.micro_m * fetch_a, config.micro_m * 2 * fetch);
  const double work =
      std::ceil(rows / config.micro_m) * (depth * sliver + std::ceil(depth / step) * write);
  return with_b(work, depth * cols * 1.5 * parts * fetch, depth * cols, config, problem);
}

double words_cycles(const PackedConfig& config, const Problem& problem, double step, double rows,
                    double cols, double depth) {
  const bool is_amx = config.unit == unit::amx;
  const int vectors = config.micro_n / config.width;
  const double squares = std::ceil(depth / vector_k(config, problem));
  // AMX leaves out the quarters of a tile that lie outside C.
  const double tiles = is_amx ? std::ceil(rows / 16) * std::ceil(cols / 16) / 4
                              : std::ceil(rows / config.micro_m) * std::ceil(cols / config.micro_n);
  const double multiply = is_amx ? squares * step_cycles(unit::amx, 2, 2)
                                 : std::ceil(depth / word_k(config.unit, problem)) *
                                       step_cycles(config.unit, config.micro_m, vectors);
  const double write_tile = 40 + 2.0 * config.micro_m * vectors;
  const auto pack = [&](double lines, bool transposes) {
    const double shuffles = transposes ? 4.0 * config.width : 0;
    return lines * depth * size_of(common_type(problem)) / cpu_core.memory_rate +
           std::ceil(lines / config.width) * squares * (config.width + shuffles);
  };
  // Rows of A that are contiguous arrive while the rows before are multiplied.
  const double pack_a = problem.a.form.along_k ? 0.4 * pack(rows, false) : pack(rows, true);
  // Each row of C begins on another page, unless the job has all of it.
  const double start_row = cols < static_cast<double>(problem.n) ? 40 : 0;
  const double work =
      tiles * (multiply + std::ceil(depth / step) * write_tile) + pack_a + rows * start_row;
  return with_b(work, pack(cols, problem.b.form.along_k), depth * cols, config, problem);
}

/// A job fetches its own rows of A and columns of B, which speaks for large ones. To keep every
/// core busy to the end speaks for small ones.
Division divide(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  const bool is_reals = config.unit == unit::reals;
  const Index run =
      reads_b_in_place(config, problem) ? panel_lines : config.width / problem.parts();
  const Extents unit{config.micro_m, is_reals ? run : config.micro_n, grain_k(config, problem)};
  const auto in_steps_of = [&](Index step) {
    const ShareCycles cycles = [&](double rows, double cols, double depth) {
      return (is_reals ? reals_cycles : words_cycles)(config, problem, static_cast<double>(step),
                                                      rows, cols, depth);
    };
    // In place, B arrives behind the work of whichever job needs it first.
    const ShareCycles nothing = [](double, double, double) { return 0.0; };
    const bool shares_rows =
        is_reals && config.split_k == 1 && (config.carry_m == 0 || problem.k <= step);
    // AMX falls to a quarter of its speed while the core's other thread uses it too.
    return divide_among_cores(unit, largest_job(config, step, problem), config.split_k, cycles,
                              problem.typical(), device,
                              {.lag = config.unit == unit::amx ? 1.0 : 0.3,
                               .kept = reads_b_in_place(config, problem) ? nothing : cycles,
                               .least_rows = shares_rows ? rows_of_packing(config) : 0});
  };
  Division best = in_steps_of(config.step_k > 0 ? config.step_k : config.block_k);
  if (config.step_k > 0) return best;
  // Shallower blocks allow wider jobs.
  for (const int parts : {2, 4, 8}) {
    const Index step = whole(config.block_k / parts, static_cast<int>(unit.k));
    if (step >= problem.k) continue;
    if (const Division other = in_steps_of(step); other.cycles < best.cycles) best = other;
  }
  return best;
}

double cost_of(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  return divide(config, problem, device).cycles;
}

Reason why_illegal(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (Reason reason = unless_threads_run(config.width, config.split_k, problem, device))
    return reason;
  if (Reason reason = unless_cpu_has(config.unit, config.width, problem, device)) return reason;
  if (problem.is_coded() && config.width < 4) return "formats are decoded in vectors of 4 or more";
  const int run = config.width / problem.parts();
  const char* grain = problem.is_coded() ? "the decoder's" : "a vector's";
  for (const Reason& reason :
       {unless_multiple("micro_n", config.micro_n, "a vector's", run),
        unless_multiple("block_k", config.block_k, grain, grain_k(config, problem)),
        unless_multiple("step_k", config.step_k, grain, grain_k(config, problem)),
        unless_multiple("block_m", config.block_m, "micro_m", config.micro_m),
        unless_multiple("block_n", config.block_n, "micro_n", config.micro_n),
        unless_multiple("carry_m", config.carry_m, "micro_m", config.micro_m)}) {
    if (reason) return reason;
  }
  if (config.step_k > config.block_k) return "step_k exceeds block_k";
  if (config.unit == unit::amx) {
    if (config.micro_m != 32 || config.micro_n != 32) return "AMX's micro-tile is 32 x 32";
    if (config.carry_m == 0) return "carry_m is 0, but AMX keeps partial sums in local memory";
  } else if (const Index vectors = Index{config.micro_m} * config.micro_n / run; vectors > 32) {
    return formatted("a micro-tile of {} vectors exceeds 32 registers", vectors);
  } else if (config.unit != unit::reals && config.width % config.micro_m != 0) {
    return formatted("micro_m {} does not divide a square of {} rows", config.micro_m,
                     config.width);
  }
  if (config.carry_m == 0 && config.split_k == 1 && !c_can_hold_sums(problem))
    return "carry_m is 0, but a 16-bit or write-only C cannot hold partial sums";
  return unless_launchable({}, local_bytes(config, problem), device);
}

void use_decoder(runtime::ProgramSource& source, const Problem& problem) {
  for (const auto& [name, type] : {std::pair("A", problem.a.type), {"B", problem.b.type}}) {
    source.define(formatted("{}_UNIT", name), has_blocks(type) ? 1 : size_of(type));
    source.define(formatted("{}_BYTES_256", name), format_of(type).bytes(256));
  }
  source.include({cl_kernels::packed_decode});
}

Plan make_plan(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (has_panels(problem) && !reads_b_in_place(config, problem)) {
    Plan plan = make_plan(config, out_of_panels(problem), device);
    leave_panels(plan, problem, device);
    return plan;
  }
  Product product = threads_product(divide(config, problem, device), config.width, problem, device,
                                    common_type(problem));
  const int step = std::min(config.block_k, std::max(2 * grain_k(config, problem), 32));
  product.proof = {config.block_m + config.micro_m, Index{2} * config.micro_n, Index{2} * step};
  product.source.define("MICRO_M", config.micro_m);
  product.source.define("MICRO_N", config.micro_n);
  product.source.define("BLOCK_M", config.block_m);
  product.source.define("BLOCK_N", config.block_n);
  product.source.define("BLOCK_K", config.block_k);
  product.source.define("CARRY_M", config.carry_m);
  product.source.define("C_IS_F16", problem.c.type == Type::f16);
  product.source.define("A_ALONG_K", problem.a.form.along_k);
  product.source.define("B_ALONG_K", problem.b.form.along_k);
  product.source.define("A_IN_PLACE", reads_a_in_place(config, problem));
  product.source.define("ROWS_OF_PACKING", rows_of_packing(config));
  product.source.define("B_IN_PLACE", reads_b_in_place(config, problem));
  product.source.define("A_DECODED", is_decoded(problem.a, problem));
  product.source.define("B_DECODED", is_decoded(problem.b, problem));
  use_unit(product, config.unit, problem);
  product.source.include(
      {cl_kernels::panels, cl_kernels::packed_tile,
       config.unit == unit::reals ? cl_kernels::packed_reals : cl_kernels::packed_words,
       config.unit == unit::amx ? cl_kernels::packed_amx : cl_kernels::packed_registers});
  if (problem.is_coded()) use_decoder(product.source, problem);
  product.source.include({cl_kernels::packed_rows, cl_kernels::packed});

  const Schedule schedule = product.schedule;
  Plan plan = plan_of(std::move(product), problem);
  plan.program().proof.settings = formatted(",step_k={}", step);
  split_into_spans(plan, schedule, config.width, problem, device);
  return plan;
}

/// Beside few rows, memory sets the pace of panels. Small blocks then leave the cache room for the
/// next one, and make jobs enough for threads of unequal speed to end together.
PackedConfig for_panels(PackedConfig config, const Problem& problem) {
  if (!problem.b.form.in_panels || problem.typical().m > 256) return config;
  const int words = std::min(config.block_k / word_k(config.unit, problem), 512);
  config.block_k = config.step_k = words * word_k(config.unit, problem);
  config.block_n = std::min(config.block_n, whole((128 << 10) / 4 / words, config.micro_n));
  return config;
}

/// The configuration that the device's caches suggest for a tile of `rows` x `vectors`. CPU
/// runtimes give the size of the level-2 cache, or less, as their local memory.
PackedConfig fit(int rows, int vectors, const Problem& problem, const DeviceFacts& device) {
  const int parts = problem.parts();
  const int sum_size = problem.sum_bytes();
  const Index cache = std::min<Index>(device.local_memory, 2 << 20);
  const bool carries = should_carry(problem);
  // The largest caches are those of cores with two threads.
  const Index b_bytes = std::min<Index>(carries ? cache * 3 / 8 : cache / 2, 576 << 10);
  const int depth = cache >= (1 << 20) ? 768 : cache >= (256 << 10) ? 256 : 64;

  PackedConfig config{.width = register_width(problem.sums(), device)};
  config.micro_m = rows;
  config.micro_n = vectors * config.width / parts;
  // An A that is not contiguous in k is read in whole cache lines.
  const int a_rows = depth == 64 ? 1 : (rows == 8 ? 128 : 192) / sum_size;
  config.block_m = problem.a.form.along_k ? rows : whole(a_rows, rows);
  config.block_n = whole(b_bytes / depth / sum_size, config.micro_n);
  config.block_k = depth / parts;
  if (carries) {
    const Index spare = std::min(cache - local_bytes(config, problem), cache / 2);
    config.carry_m = whole(spare / config.block_n / sum_size, config.micro_m);
  }
  return config;
}

/// The same for a unit of words. Half of the cache is left to A, C and the core's other thread.
PackedConfig fit_words(int unit, int rows, int vectors, const Problem& problem,
                       const DeviceFacts& device) {
  PackedConfig config{.width = register_width(problem.sums(), device), .unit = unit};
  config.micro_m = rows;
  config.micro_n = vectors * config.width;
  const Index cache = std::min<Index>(device.local_memory, 2 << 20);
  const int words = cache >= (2 << 20) ? 2048 : cache >= (512 << 10) ? 256 : 64;
  config.block_k = words * word_k(unit, problem);
  config.block_n = whole(cache / 2 / words / 4, config.micro_n);
  // An A that is not contiguous in k is read in whole cache lines.
  config.block_m =
      whole(problem.a.form.along_k ? config.width : 64 / size_of(common_type(problem)), rows);
  if (unit == unit::amx || should_carry(problem))
    config.carry_m = whole((cache - local_bytes(config, problem)) / config.block_n / 4, rows);
  return config;
}

Offer offer_packed(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  const int width = register_width(problem.sums(), device);
  // The sums take three quarters of the registers.
  const int sums = register_count(device) * 3 / 4;
  const Index needed = ceil_div(problem.n * problem.parts(), width);
  std::vector<PackedConfig> candidates;
  std::vector<int> units = units_for(width, problem, device);
  // Blocks that fit the cache with one unit may not with another.
  if (const int forced = overridden(overrides, "unit", units[0]);
      !unless_cpu_has(forced, width, problem, device) && std::ranges::count(units, forced) == 0)
    units.push_back(forced);
  for (const int unit : units) {
    const auto add = [&](int rows, int vectors) {
      candidates.push_back(for_panels(unit == unit::reals
                                          ? fit(rows, vectors, problem, device)
                                          : fit_words(unit, rows, vectors, problem, device),
                                      problem));
    };
    if (unit == unit::amx) {
      add(32, 2);
      continue;
    }
    const int widest = unit == unit::reals ? sums / 6 : 3;
    add(sums / widest, widest);
    if (widest == 4 && !problem.a.form.along_k && !is_tiny(problem)) add(8, 3);
    // Panels have no other family for few rows, so a tile must not waste many.
    if (problem.b.form.in_panels && problem.typical().m < 64) {
      if (widest == 4 && problem.a.form.along_k) add(8, 3);
      if (problem.typical().m <= 4) add(2, 4);
    }
    // Where C has few columns, narrower tiles may waste less.
    if (needed >= Index{2} * widest || is_tiny(problem)) continue;
    for (int vectors = (widest + 1) / 2; vectors > 0; vectors /= 2)
      add(unit == unit::reals ? 8 : sums / 3, vectors);
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

extern const Family packed_family{
    .name = PackedConfig::family,
    .tier = Tier::cpu,
    .offer = offer_packed,
    .why_unsuited = unless_cpu,
    .batches = Batches::listed_too,
    .takes_groups = true,
    .decodes = packed_decodes,
    .reads_panels = [](const Problem& problem) { return !problem.is_coded(); }};

}  // namespace clgemm::engine
