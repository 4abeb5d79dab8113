// The unpacked family, for CPUs. See cl_kernels/cpu/unpacked.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/cpu/cores.hpp"
#include "gemm/families/cpu/units.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

struct UnpackedConfig {
  int width;  ///< Reals per vector.
  int micro_m, micro_n;
  int block_n, block_k;
  int carry_m;  ///< Rows of partial sums in local memory; with 0, k must be a single block.
  int copy_b;
  int split_k = 1;
  int unit = unit::reals;

  /// Spans are dealt like any jobs, so up to four for each core are worth trying.
  static Index tiles(const Problem& problem) { return nominal_tiles(problem) / 4; }

  static constexpr std::string_view family = "unpacked";
  static constexpr auto parameters() {
    using C = UnpackedConfig;
    using P = Parameter<C>;
    return std::array{P{"width", &C::width},
                      P{"micro_m", &C::micro_m, 1, 16},
                      P{"micro_n", &C::micro_n},
                      P{"block_n", &C::block_n},
                      P{"block_k", &C::block_k, 8},
                      P{"carry_m", &C::carry_m, 0},
                      P{"copy_b", &C::copy_b, 0, 1},
                      P{"split_k", &C::split_k},
                      P{"unit", &C::unit, unit::reals, unit::dot_products}};
  }
};

/// Matrices of up to so many elements a side get a program with the least set-up.
constexpr int little_side = 16;
/// The family is for products whose n or k is at most this.
constexpr Index short_side = 256;
constexpr Index bundles_per_core = 32;

bool can_leave_b(const Problem& problem) {
  const Side& b = problem.b;
  return (b.type == Type::f32 || b.type == Type::f64) && !b.form.along_k && !b.form.strided;
}

Index local_bytes(const UnpackedConfig& config, const Problem& problem) {
  const Index copy = Index{config.copy_b} * config.block_k * problem.parts();
  const Index sums = std::max(config.carry_m, config.micro_m);
  const Index alignment = 512;  // runtimes round each array up
  return (copy + sums) * config.block_n * problem.sum_bytes() + alignment;
}

/// What a job spends on B, however few rows it has.
double b_cycles(const UnpackedConfig& config, const Problem& problem, double cols, double depth) {
  const double run = 1.0 * config.width / problem.parts();
  const double words = depth / word_k(config.unit, problem);
  const double steps = problem.b.form.along_k ? 5 * std::ceil(words / run) * run : words + depth;
  return config.copy_b * std::ceil(cols / run) * problem.parts() * steps +
         cols * depth * size_of(problem.b.type) / cpu_core.memory_rate;
}

double unpacked_cycles(const UnpackedConfig& config, const Problem& problem, double rows,
                       double cols, double depth) {
  const int parts = problem.parts();
  const double panels = std::ceil(cols / config.micro_n);
  const double vectors = std::ceil(cols * parts / config.width) / panels;
  // Each element of a short type is widened anew for each panel, and each word of i8 is lifted.
  const bool is_reals = config.unit == unit::reals, integer = is_integer(problem.sums());
  const bool is_short = size_of(problem.a.type) < 4;
  const double widen = (is_reals && is_short ? 3.0 : integer ? 1.0 : 0) * config.micro_m;
  const double multiply_adds = (is_reals && integer ? 3 : 1) * vectors * config.micro_m;
  const double step = std::max(multiply_adds + widen, vectors + config.micro_m) / 2 + 0.5;
  // Their sums are few for each vector of C, which may have to be rounded too.
  const double store = is_16_bit(problem.c.type) ? 5 : is_short ? 2.5 : 1;
  const double leave = std::ceil(depth / config.block_k) * (15 + store * vectors * config.micro_m);
  const double multiply = std::ceil(rows / config.micro_m) * panels *
                          (depth / word_k(config.unit, problem) * parts * step + leave);
  const double fetch = rows * depth * size_of(problem.a.type) / cpu_core.memory_rate;
  // Prefetching hides about half of the shorter of the two.
  return b_cycles(config, problem, cols, depth) + std::max(multiply, fetch) +
         std::min(multiply, fetch) / 2;
}

/// The problem as the scheduler sees it. The kernel works out how many entries a bundle has.
Problem in_bundles(const UnpackedConfig& config, Problem problem, const DeviceFacts& device) {
  const Index bundle = ceil_div(problem.batch, bundles_per_core * device.compute_units);
  if (config.split_k == 1) problem.batch = ceil_div(problem.batch, bundle);
  return problem;
}

Division divide(const UnpackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  const Problem bundles = in_bundles(config, problem, device);
  const double bundle = static_cast<double>(problem.batch) / static_cast<double>(bundles.batch);
  const auto cycles = [&](double rows, double cols, double depth) {
    return bundle * unpacked_cycles(config, problem, rows, cols, depth);
  };
  const auto kept = [&](double /*rows*/, double cols, double depth) {
    return b_cycles(config, problem, cols, depth);
  };
  const int run = config.width / problem.parts();
  const bool carries = spans_of(problem, config.split_k).length > config.block_k;
  const Extents most{carries ? config.carry_m : problem.m, config.block_n, config.block_k};
  return divide_among_cores({config.micro_m, run, run}, most, config.split_k, cycles, bundles,
                            device, {.kept = kept});
}

double cost_of(const UnpackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  return divide(config, problem, device).cycles;
}

Reason why_illegal(const UnpackedConfig& config, const Problem& problem,
                   const DeviceFacts& device) {
  if (Reason reason = unless_threads_run(config.width, config.split_k, problem, device))
    return reason;
  if (Reason reason = unless_cpu_has(config.unit, config.width, problem, device)) return reason;
  if (config.unit == unit::i16_pairs) return "unit 1 would need a widened copy of A";
  if (config.unit != unit::reals && !(problem.a.form.along_k && problem.a.form.aligned))
    return "the rows of A do not consist of whole words";
  if (config.copy_b == 0 && !can_leave_b(problem))
    return "copy_b is 0, but B is not f32 or f64 in contiguous rows";
  if (config.carry_m == 0 && (problem.k > config.block_k || config.split_k > 1))
    return "carry_m is 0, but k is split or exceeds block_k";
  const int run = config.width / problem.parts();
  for (const Reason& reason :
       {unless_multiple("micro_n", config.micro_n, "a vector's", run),
        unless_multiple("block_k", config.block_k, "a vector's",
                        Index{run} * word_k(config.unit, problem)),
        unless_multiple("block_n", config.block_n, "micro_n", config.micro_n),
        unless_multiple("carry_m", config.carry_m, "micro_m", config.micro_m)}) {
    if (reason) return reason;
  }
  if (config.micro_n > 4 * run) return formatted("micro_n {} exceeds four vectors", config.micro_n);
  if (const Index vectors = Index{config.micro_m} * config.micro_n / run; vectors > 32)
    return formatted("a micro-tile of {} vectors exceeds 32 registers", vectors);
  return unless_launchable({}, local_bytes(config, problem), device);
}

Plan make_plan(const UnpackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  const Problem bundles = in_bundles(config, problem, device);
  Product product = threads_product(divide(config, problem, device), config.width, bundles, device);
  product.proof = {Index{2} * config.micro_m, Index{2} * config.micro_n,
                   config.carry_m == 0 ? config.block_k / 2 : config.block_k};
  product.source.define("MICRO_M", config.micro_m);
  product.source.define("MICRO_N", config.micro_n);
  product.source.define("BLOCK_N", config.block_n);
  product.source.define("BLOCK_K", config.block_k);
  product.source.define("CARRY_M", config.carry_m);
  product.source.define("COPY_B", config.copy_b);
  product.source.define("A_ALONG_K", problem.a.form.along_k);
  product.source.define("B_ALONG_K", problem.b.form.along_k);
  product.source.define(
      "CONTIGUOUS", !problem.a.form.strided && !problem.b.form.strided && !problem.c.form.strided);
  use_unit(product, config.unit, problem);
  product.source.include({cl_kernels::unpacked_b, cl_kernels::unpacked_tile, cl_kernels::unpacked});

  const Schedule schedule = product.schedule;
  Plan plan = plan_of(std::move(product), bundles);
  (*plan.product())["batch"] = problem.batch;
  split_into_spans(plan, schedule, config.width, problem, device);
  return plan;
}

/// The configuration that the problem, the registers and the cache suggest.
UnpackedConfig fit_unpacked(int unit, const Problem& problem, const DeviceFacts& device) {
  const int parts = problem.parts();
  const int widest = register_width(problem.sums(), device);
  const auto reals = static_cast<unsigned>(std::clamp<Index>(problem.n * parts, 4, 16));
  UnpackedConfig config{.width = unit == unit::reals
                                     ? std::min(static_cast<int>(std::bit_ceil(reals)), widest)
                                     : widest,
                        .unit = unit};
  const int run = config.width / parts;
  const bool is_roomy = register_count(device) == 32;

  // Reading in place is quick where few strips pass, B's rows are near, and masks take their edge.
  const bool has_masks = device.instructions.contains("avx2");
  config.copy_b = !can_leave_b(problem) || problem.m > (is_roomy ? 128 : 32) ||
                  problem.n > short_side || !has_masks ||
                  (is_amd_cpu(device) && problem.k > short_side && problem.n > Index{3} * run);
  if (std::max({problem.m, problem.n, problem.k}) <= little_side) {
    config.micro_m = 4;
    config.micro_n = problem.n > run ? 2 * run : run;
    config.block_n = problem.n > config.micro_n ? little_side : config.micro_n;
    config.block_k = little_side * word_k(unit, problem);
    return config;
  }
  // The sums take three quarters of the registers.
  config.micro_m = is_roomy || config.width < widest ? 8 : 6;
  config.micro_n = run * (config.width < widest ? 1 : is_roomy ? 3 : 2);
  const Index cache = std::min<Index>(device.local_memory, 2 << 20);
  const int depth = cache >= (256 << 10) ? 256 : 64;
  config.block_k = depth / parts;
  config.block_n = whole(std::min<Index>(cache * 3 / 8, 384 << 10) / depth / problem.sum_bytes(),
                         config.micro_n);
  config.carry_m = whole(depth, config.micro_m);
  return config;
}

Offer offer_unpacked(const Problem& problem, const DeviceFacts& device,
                     const Overrides& overrides) {
  std::vector<UnpackedConfig> candidates;
  for (const int unit : units_for(register_width(problem.sums(), device), problem, device)) {
    if (unit != unit::reals && unit != unit::dot_products) continue;
    UnpackedConfig& config = candidates.emplace_back(fit_unpacked(unit, problem, device));
    if (overridden(overrides, "split_k", 1) > 1 ||
        problem.k > overridden(overrides, "block_k", config.block_k))
      config.carry_m = std::max(config.carry_m, config.micro_m);
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

Reason unless_short(const Problem& problem, const DeviceFacts& device) {
  if (Reason reason = unless_cpu(problem, device)) return reason;
  if (is_tiny(problem)) return "the product is too small to be worth another program";
  if (std::min(problem.n, problem.k) > short_side) return "B is large enough to repay packing A";
  if (problem.n <= little_side && std::min(problem.m, problem.k) > short_side)
    return "the product is thin enough for vectors along A";
  return std::nullopt;
}

}  // namespace

extern const Family unpacked_family{UnpackedConfig::family, Tier::cpu, offer_unpacked, unless_short,
                                    Batches::listed_too};

}  // namespace clgemm::engine
