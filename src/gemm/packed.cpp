// The packed family, for CPUs. See cl_kernels/packed.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/family.hpp"

#include <cl_kernels.hpp>

#include <bit>
#include <limits>

namespace clgemm::engine {
namespace {

struct PackedConfig {
  int width;  ///< Reals per vector.
  int micro_m, micro_n;
  int block_m, block_n, block_k;
  int carry_m;  ///< Rows of partial sums in local memory; 0 keeps them in C.

  static constexpr std::string_view family = "packed";
  static constexpr auto parameters() {
    using C = PackedConfig;
    using P = Parameter<C>;
    return std::array{P{"width", &C::width},       P{"micro_m", &C::micro_m},
                      P{"micro_n", &C::micro_n},   P{"block_m", &C::block_m},
                      P{"block_n", &C::block_n},   P{"block_k", &C::block_k},
                      P{"carry_m", &C::carry_m, 0}};
  }
};

bool c_can_hold_sums(const Problem& problem) {
  return problem.c_readable && !is_16_bit(problem.output);
}

Index local_bytes(const PackedConfig& config, Type type) {
  const Index parts = parts_of(type);
  const Index depth = config.block_k * parts;
  const Index block_a = config.block_m / config.micro_m * (config.micro_m * depth + config.width);
  const Index block_b_and_sums = (depth + 1 + config.carry_m) * config.block_n * parts;
  const Index alignment = 512;  // runtimes round each array up
  return (block_a + block_b_and_sums) * size_of(sum_type(type)) / parts + alignment;
}

/// Divides C among work-groups so that the last core finishes soonest. A group packs its own rows
/// of A and columns of B, so large square shares are best, as long as every core gets one.
Extents divide(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  // In units of one multiply-add: packing one element, and waking a second thread.
  const double pack_a = 1.0 * config.width;
  const double pack_b = 2.0 * config.width * parts_of(problem.input);
  const double wake = 20e3 * config.width / static_cast<double>(problem.k);

  const Index cores = device.compute_units;
  // The slowest of many cores ends about so much of a share late, which speaks for smaller shares.
  const double lag = cores > 2 ? 0.08 : 0;
  const Index fewest_m = config.carry_m == 0 ? 1 : ceil_div(problem.m, config.carry_m);
  const Index fewest_n = ceil_div(problem.n, config.block_n);
  Extents best;
  double least = std::numeric_limits<double>::infinity();
  for (Index across = fewest_n; across < fewest_n + cores; ++across) {
    const Index cols = round_up(ceil_div(problem.n, across), config.micro_n);
    for (Index down = fewest_m; down < fewest_m + cores; ++down) {
      const Index rows = round_up(ceil_div(problem.m, down), config.micro_m);
      const Index groups = ceil_div(problem.m, rows) * ceil_div(problem.n, cols) * problem.batch;
      const auto height = static_cast<double>(rows);
      const auto breadth = static_cast<double>(cols);
      const double each = height * breadth + pack_a * height + pack_b * breadth;
      const double turns = static_cast<double>(ceil_div(groups, cores)) + lag;
      const double time = turns * each + (groups > 1 ? wake : 0);
      if (time < least) {
        least = time;
        best = {rows, cols};
      }
      if (rows == config.micro_m) break;
    }
    if (cols == config.micro_n) break;
  }
  // Equal steps: a short last one would cost a whole pass over C.
  const Index steps = ceil_div(problem.k, config.block_k);
  best.k = round_up(ceil_div(problem.k, steps), config.width / parts_of(problem.input));
  return best;
}

runtime::Grid grid_of(const Extents& share, const Problem& problem) {
  const Index shares = ceil_div(problem.m, share.m) * ceil_div(problem.n, share.n) * problem.batch;
  return {{std::min(shares, widest_striding_grid), 1, 1}};
}

Reason why_illegal(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  if (device.loop_limit != 0) return "the runtime cuts long loops short";
  if (config.width < 2 || config.width > 16 || !std::has_single_bit<unsigned>(config.width))
    return formatted("width {} is not 2, 4, 8 or 16", config.width);
  const int run = config.width / parts_of(problem.input);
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
  if (config.carry_m == 0 && !c_can_hold_sums(problem))
    return "carry_m is 0, but a 16-bit or write-only C cannot hold partial sums";
  return unless_launchable({}, local_bytes(config, problem.input), device);
}

Plan make_plan(const PackedConfig& config, const Problem& problem, const DeviceFacts& device) {
  Plan plan{.source = common_source(problem, device, config.width, false),
            .strides = true,
            .blocking = divide(config, problem, device),
            .proof = {config.block_m + config.micro_m, config.block_n, Index{2} * config.block_k}};
  plan.grid = grid_of(plan.blocking, problem);
  plan.source.define("MICRO_M", config.micro_m);
  plan.source.define("MICRO_N", config.micro_n);
  plan.source.define("BLOCK_M", config.block_m);
  plan.source.define("BLOCK_N", config.block_n);
  plan.source.define("BLOCK_K", config.block_k);
  plan.source.define("CARRY_M", config.carry_m);
  plan.source.define("A_ALONG_K", problem.a.along_k);
  plan.source.define("B_ALONG_K", problem.b.along_k);
  plan.source.include({cl_kernels::packed_blocks, cl_kernels::packed});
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
  const int depth = problem.a.along_k || must_carry ? 256 : 128;
  return {depth, 192 / size_of(sum_type(problem.input)), b_bytes, must_carry};
}

/// The configuration that the device's registers and caches suggest.
PackedConfig fit(const Problem& problem, const DeviceFacts& device) {
  const int parts = parts_of(problem.input);
  const int sum_size = size_of(sum_type(problem.input));
  const auto floats =
      static_cast<int>(std::bit_floor<unsigned>(std::clamp(device.vector_width, 4, 16)));
  const Budget budget = budget_for(problem, device.local_memory);
  const auto whole = [](Index count, int unit) {
    return static_cast<int>(std::max<Index>(round_down(count, unit), unit));
  };

  PackedConfig config{};
  config.width = is_double(problem.input) ? floats / 2 : floats;
  // The sums take three quarters of the registers, of which AVX-512 has 32 and the others 16.
  config.micro_m = 6;
  config.micro_n = (floats == 16 ? 4 : 2) * config.width / parts;
  config.block_m = problem.a.along_k ? config.micro_m : budget.a_rows;
  config.block_n = whole(budget.b_bytes / budget.depth / sum_size, config.micro_n);
  config.block_k = budget.depth / parts;
  if (budget.carry) {
    const Index spare = device.local_memory - local_bytes(config, problem.input);
    config.carry_m = whole(std::min<Index>(spare / config.block_n / sum_size, 516), config.micro_m);
  }
  return config;
}

Reason why_unsuited(const Problem& /*problem*/, const DeviceFacts& device) {
  if (device.kind != DeviceKind::cpu) return "it is for CPUs";
  if (device.vector_width < 4) return "the runtime offers a work-item no vector registers";
  return std::nullopt;
}

Offer offer(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  return make_offer<PackedConfig>({fit(problem, device)}, problem, device, overrides);
}

}  // namespace

const Family packed_family{PackedConfig::family, why_unsuited, offer};

}  // namespace clgemm::engine
