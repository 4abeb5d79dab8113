// The packed family, for CPUs. See cl_kernels/cpu/packed.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/cpu/cores.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

struct PackedConfig {
  int width;  ///< Reals per vector.
  int micro_m, micro_n;
  int block_m, block_n, block_k;
  int carry_m;  ///< Rows of partial sums in local memory; 0 keeps them in C.
  int split_k = 1;

  static Index tiles(const Problem& problem) { return nominal_tiles(problem); }

  static constexpr std::string_view family = "packed";
  static constexpr auto parameters() {
    using C = PackedConfig;
    using P = Parameter<C>;
    return std::array{P{"width", &C::width},        P{"micro_m", &C::micro_m},
                      P{"micro_n", &C::micro_n},    P{"block_m", &C::block_m},
                      P{"block_n", &C::block_n},    P{"block_k", &C::block_k},
                      P{"carry_m", &C::carry_m, 0}, P{"split_k", &C::split_k}};
  }
};

bool c_can_hold_sums(const Problem& problem) {
  return problem.c_readable && !is_16_bit(problem.c.type);
}

Index local_bytes(const PackedConfig& config, Type type) {
  const Index parts = parts_of(type);
  const Index depth = config.block_k * parts;
  const Index block_a = config.block_m / config.micro_m * (config.micro_m * depth + config.width);
  const Index block_b_and_sums = (depth + 1 + config.carry_m) * config.block_n * parts;
  const Index alignment = 512;  // runtimes round each array up
  return (block_a + block_b_and_sums) * size_of(sum_type(type)) / parts + alignment;
}

/// A group packs its own rows of A and columns of B, so large square shares are best, as long as
/// every core gets one.
Division divide(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  const int parts = problem.parts();
  const int vectors = config.micro_n * parts / config.width;
  const double step = parts * step_cycles(config.micro_m, vectors);
  const double write_tile = 20 + 2.0 * config.micro_m * vectors;
  const double pack_a = problem.sum_bytes() / cpu_core.memory_rate;
  const double pack_b = 2 * parts * pack_a;
  const auto cycles = [&](double rows, double cols, double depth) {
    const double tiles = std::ceil(rows / config.micro_m) * std::ceil(cols / config.micro_n);
    return tiles * (depth * step + std::ceil(depth / config.block_k) * write_tile) +
           depth * (rows * pack_a + cols * pack_b);
  };
  const Extents unit{config.micro_m, config.micro_n, config.width / parts};
  const Extents most{config.carry_m == 0 ? problem.m : config.carry_m, config.block_n,
                     config.block_k};
  return divide_among_cores(unit, most, config.split_k, cycles, problem, device);
}

double cost_of(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  return divide(config, problem, device).cycles;
}

Reason why_illegal(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (Reason reason = unless_threads_run(config.width, config.split_k, problem, device))
    return reason;
  const int run = config.width / problem.parts();
  for (const Reason& reason :
       {unless_multiple("micro_n", config.micro_n, "a vector's", run),
        unless_multiple("block_k", config.block_k, "a vector's", run),
        unless_multiple("block_m", config.block_m, "micro_m", config.micro_m),
        unless_multiple("block_n", config.block_n, "micro_n", config.micro_n),
        unless_multiple("carry_m", config.carry_m, "micro_m", config.micro_m)}) {
    if (reason) return reason;
  }
  if (const Index vectors = Index{config.micro_m} * config.micro_n / run; vectors > 32)
    return formatted("a micro-tile of {} vectors exceeds 32 registers", vectors);
  if (config.carry_m == 0 && config.split_k == 1 && !c_can_hold_sums(problem))
    return "carry_m is 0, but a 16-bit or write-only C cannot hold partial sums";
  return unless_launchable({}, local_bytes(config, problem.sums()), device);
}

Plan make_plan(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product = threads_product(divide(config, problem, device), config.width, problem, device);
  product.proof = {config.block_m + config.micro_m, config.block_n, Index{2} * config.block_k};
  product.source.define("MICRO_M", config.micro_m);
  product.source.define("MICRO_N", config.micro_n);
  product.source.define("BLOCK_M", config.block_m);
  product.source.define("BLOCK_N", config.block_n);
  product.source.define("BLOCK_K", config.block_k);
  product.source.define("CARRY_M", config.carry_m);
  product.source.define("A_ALONG_K", problem.a.form.along_k);
  product.source.define("B_ALONG_K", problem.b.form.along_k);
  product.source.include({cl_kernels::packed_blocks, cl_kernels::packed});

  const Schedule schedule = product.schedule;
  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, schedule, config.width, problem, device);
  return plan;
}

/// How a level-2 cache is best spent.
struct Budget {
  int depth;      ///< Real steps of k in a block.
  int a_rows;     ///< In a block of an A that is not contiguous in k: whole cache lines of it.
  Index b_bytes;  ///< In a block of B.
  bool carry;     ///< Whether the partial sums stay in local memory.
};

/// CPU runtimes give the size of that cache, or less, as their local memory.
Budget budget_for(const Problem& problem, Index cache) {
  const bool must_carry = !c_can_hold_sums(problem);
  // Where a share of C fits as well, memory sees each element of C once, not once for each block.
  if (cache >= (2 << 20)) return {128, 96, 256 << 10, true};
  const Index b_bytes = must_carry ? cache * 3 / 8 : cache / 2;
  if (cache < (256 << 10)) return {64, 6, b_bytes, must_carry};
  // An A that is not contiguous in k is dearer to pack, so each block of it should serve more
  // columns.
  const int depth = problem.a.form.along_k || must_carry ? 256 : 128;
  return {depth, 192 / problem.sum_bytes(), b_bytes, must_carry};
}

/// The configuration that the device's caches suggest for a tile of `rows` x `vectors`.
PackedConfig fit(int rows, int vectors, const Problem& problem, const DeviceFacts& device) {
  const int parts = problem.parts();
  const int sum_size = problem.sum_bytes();
  const Budget budget = budget_for(problem, device.local_memory);

  PackedConfig config{.width = register_width(problem.sums(), device)};
  config.micro_m = rows;
  config.micro_n = vectors * config.width / parts;
  config.block_m = problem.a.form.along_k ? rows : whole(budget.a_rows, rows);
  config.block_n = whole(budget.b_bytes / budget.depth / sum_size, config.micro_n);
  config.block_k = budget.depth / parts;
  if (budget.carry) {
    const Index spare = device.local_memory - local_bytes(config, problem.sums());
    config.carry_m = whole(std::min<Index>(spare / config.block_n / sum_size, 516), config.micro_m);
  }
  return config;
}

Offer offer_packed(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  // The sums take three quarters of the registers.
  const int widest = register_count(device) / 8;
  std::vector candidates{fit(6, widest, problem, device)};
  // Where C has few columns, narrower tiles may waste less.
  const Index needed =
      ceil_div(problem.n * problem.parts(), register_width(problem.sums(), device));
  if (needed < Index{2} * widest && !is_tiny(problem)) {
    for (int vectors = widest / 2; vectors > 0; vectors /= 2)
      candidates.push_back(fit(8, vectors, problem, device));
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

extern const Family packed_family{PackedConfig::family, Tier::cpu, offer_packed, unless_cpu,
                                  Batches::listed_too};

}  // namespace clgemm::engine
