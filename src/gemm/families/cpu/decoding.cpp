// The decoding family, for CPUs. See cl_kernels/cpu/decoding.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/families/cpu/cores.hpp"

#include <cl_kernels.hpp>

#include <numeric>

namespace clgemm::engine {
namespace {

struct DecodingConfig {
  int width;   ///< Reals per vector.
  int wide_a;  ///< Whether the operand that is read in place is A.
  int micro_narrow, micro_wide;
  int chunk_k = 512;
  int block_narrow, block_wide, block_k;
  int job_narrow = 0;  ///< How much of block_narrow a job may use, if not 0.

  const Side& wide(const Problem& problem) const { return wide_a != 0 ? problem.a : problem.b; }
  const Side& narrow(const Problem& problem) const { return wide_a != 0 ? problem.b : problem.a; }

  /// The steps of k that the copy of so many narrow lines has room for.
  Index deepest(Index lines) const {
    return round_down(Index{block_narrow} * block_k / lines, chunk_k);
  }

  static constexpr std::string_view family = "decoding";
  static constexpr auto parameters() {
    using C = DecodingConfig;
    using P = Parameter<C>;
    return std::array{P{"width", &C::width, 4, 16},
                      P{"wide_a", &C::wide_a, 0, 1},
                      P{"micro_narrow", &C::micro_narrow, 1, 8},
                      P{"micro_wide", &C::micro_wide, 1, 8},
                      P{"chunk_k", &C::chunk_k, 256, 4096},
                      P{"block_narrow", &C::block_narrow, 1, 1024},
                      P{"block_wide", &C::block_wide},
                      P{"block_k", &C::block_k},
                      P{"job_narrow", &C::job_narrow, 0}};
  }
};

Index local_bytes(const DecodingConfig& config) {
  const Index lines = config.block_narrow, width = config.width;
  const Index copy = lines * (config.block_k + width);
  const Index strip = config.micro_wide * (config.chunk_k * 21 / 16 + lines * width);
  const Index sums = (lines + width) * (config.block_wide + width);
  const Index alignment = 512;
  return 4 * (copy + strip + width * width + sums) + alignment;
}

/// The vector instructions that decode a vector of weights.
double decoding_work(const Side& side, int width) {
  const bool has_tables = width == 16;
  switch (side.type) {
    case Type::f32: return 0;
    case Type::f16:
    case Type::bf16: return 2;
    case Type::q4_0:
    case Type::q4_k:
    case Type::mxfp4: return has_tables ? 2.5 : 3.5;
    case Type::q5_k:
    case Type::q6_k: return 4;
    case Type::e4m3: return side.has_block_scales() ? 9 : 8;
    default: return 3;
  }
}

double copy_cycles(const DecodingConfig& config, const Problem& problem, double narrow,
                   double depth) {
  const Side& side = config.narrow(problem);
  const bool is_contiguous = side.form.along_k && !side.form.strided;
  return narrow * depth * (is_contiguous ? 4 / cpu_core.memory_rate : 2);
}

double share_cycles(const DecodingConfig& config, const Problem& problem, double wide,
                    double narrow, double depth) {
  const Side& side = config.wide(problem);
  const double lines = std::ceil(wide / config.micro_wide) * config.micro_wide;
  const double vectors = lines * depth / config.width;
  // Several tiles draw the copy from the level-2 cache, which small ones do more often.
  const double waits = config.micro_narrow * config.micro_wide < 24 ? 1.4 : 1.15;
  const double each = narrow <= config.micro_narrow ? narrow : waits * narrow;
  const double multiply = vectors * (decoding_work(side, config.width) + each) / 2;
  const double fetch =
      wide * depth * static_cast<double>(side.format().bytes(256)) / 256 / cpu_core.memory_rate;
  const double stream = std::max(multiply, fetch) + std::min(multiply, fetch) / 4;
  const double tail = wide * std::ceil(std::fmod(depth, 64) / config.width) * (20 + 2 * narrow);
  return 500 + stream + tail + copy_cycles(config, problem, narrow, depth) +
         lines * (10 + 5 * narrow);
}

/// A thread's jobs follow each other along the wide operand, and share their copy of the narrow one
/// if that holds all of k. So fewer lines at a time may be worth their while.
Division divide(const DecodingConfig& config, const Problem& problem, const DeviceFacts& device) {
  Problem upright = problem.typical();
  if (config.wide_a == 0) std::swap(upright.m, upright.n);
  const ShareCycles all = [&](double wide, double narrow, double depth) {
    return share_cycles(config, problem, wide, narrow, depth);
  };
  const ShareCycles copy = [&](double /*wide*/, double narrow, double depth) {
    return copy_cycles(config, problem, narrow, depth);
  };
  const auto within = [&](Index lines) {
    return divide_among_cores({config.micro_wide, config.micro_narrow, config.chunk_k},
                              {config.block_wide, lines, config.deepest(lines)}, 1, all, upright,
                              device, {.kept = copy});
  };

  Index most = std::min<Index>(upright.n, config.block_narrow);
  if (config.job_narrow > 0) most = std::min<Index>(most, config.job_narrow);
  const Index with_all_k =
      Index{config.block_narrow} * config.block_k / round_up(problem.k, config.chunk_k);
  Division best = within(most);
  if (with_all_k < most && with_all_k >= config.micro_narrow) {
    const Division other = within(round_down(with_all_k, config.micro_narrow));
    if (other.cycles < best.cycles) best = other;
  }
  // The copy goes by the common readers, which are no match for the wider operand.
  if (upright.n > upright.m) best.cycles *= 2;
  if (config.wide_a == 0) std::swap(best.share.m, best.share.n);
  return best;
}

Reason why_illegal(const DecodingConfig& config, const Problem& problem,
                   const DeviceFacts& device) {
  if (!problem.is_coded()) return "A and B are plain numbers of one type";
  if (Reason reason = unless_threads_run(config.width, 1, problem, device)) return reason;
  const Form& form = config.wide(problem).form;
  if (!form.along_k || form.strided) return "the wide operand is not contiguous in k";
  for (const Reason& reason :
       {unless_multiple("chunk_k", config.chunk_k, "the longest block's", 256),
        unless_multiple("block_k", config.block_k, "chunk_k", config.chunk_k),
        unless_multiple("block_narrow", config.block_narrow, "micro_narrow", config.micro_narrow),
        unless_multiple("job_narrow", config.job_narrow, "micro_narrow", config.micro_narrow),
        unless_multiple("block_wide", config.block_wide, "micro_wide", config.micro_wide)}) {
    if (reason) return reason;
  }
  return unless_launchable({}, local_bytes(config), device);
}

Plan make_plan(const DecodingConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product = threads_product(divide(config, problem, device), config.width, problem, device);
  if (config.wide_a == 0) product.schedule.band = 1;
  const Index narrow = config.micro_narrow + 1, wide = Index{2} * config.micro_wide;
  const Index k = config.chunk_k + 64;
  product.proof = config.wide_a != 0 ? Extents{wide, narrow, k} : Extents{narrow, wide, k};
  const Format format = config.wide(problem).format();
  product.source.define("WIDE_A", config.wide_a);
  product.source.define("WIDE_BYTES", format.bytes(256));
  product.source.define("WIDE_UNIT", format.block_length == 1 ? format.block_bytes : 1);
  product.source.define("SCALE_K",
                        std::gcd(config.wide(problem).scaling.value_or(Scaling{}).depth, 256));
  product.source.define("MICRO_NARROW", config.micro_narrow);
  product.source.define("MICRO_WIDE", config.micro_wide);
  product.source.define("CHUNK_K", config.chunk_k);
  product.source.define("BLOCK_NARROW", config.block_narrow);
  product.source.define("BLOCK_WIDE", config.block_wide);
  product.source.define("BLOCK_K", config.block_k);
  product.source.include({cl_kernels::decoding_formats, cl_kernels::decoding});
  Plan plan = plan_of(std::move(product), problem);
  // The proof then has a job of two tiles, and a job of one.
  plan.program().proof.settings += formatted(",job_narrow={}", 2 * config.micro_narrow);
  return plan;
}

/// The copy gets up to half of the cache, and the sums an eighth.
DecodingConfig fit_decoding(int wide_a, const Problem& problem, const DeviceFacts& device,
                            const Overrides& overrides) {
  const bool has_32 = register_count(device) == 32;
  const Index cache = std::min<Index>(device.local_memory, 2 << 20);
  DecodingConfig config =
      with_overrides(DecodingConfig{.width = register_width(problem.sums(), device),
                                    .wide_a = wide_a,
                                    .micro_narrow = has_32 ? 4 : 3,
                                    .micro_wide = has_32 ? 6 : 4,
                                    .chunk_k = cache < 64 << 10 ? 256 : 512},
                     overrides);
  if (config.micro_narrow < 1 || config.micro_wide < 1 || config.chunk_k < 1) return config;
  config.block_narrow = whole(std::min<Index>(cache >> 13, 48), config.micro_narrow);
  config.block_k = whole(cache / 2 / 4 / config.block_narrow, config.chunk_k);
  config.block_wide =
      whole(std::min<Index>(cache / 8 / 4 / (config.block_narrow + config.width), 1024),
            config.micro_wide);
  return config;
}

Reason why_not_decoding(const Problem& problem, const DeviceFacts& device) {
  if (!problem.is_coded()) return "A and B are plain numbers of one type";
  if (Reason reason = unless_cpu(problem, device)) return reason;
  if (std::min(problem.m, problem.n) > 768) return "C is not thin";
  return std::nullopt;
}

Offer offer_decoding(const Problem& problem, const DeviceFacts& device,
                     const Overrides& overrides) {
  return make_offer<DecodingConfig>(
      {fit_decoding(0, problem, device, overrides), fit_decoding(1, problem, device, overrides)},
      problem, device, overrides);
}

}  // namespace

extern const Family decoding_family{.name = DecodingConfig::family,
                                    .tier = Tier::cpu,
                                    .offer = offer_decoding,
                                    .why_unsuited = why_not_decoding,
                                    .takes_groups = true,
                                    .decodes = [](const Problem&) { return true; }};

}  // namespace clgemm::engine
