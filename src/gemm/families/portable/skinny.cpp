// The skinny family, for a C with few rows or columns on any GPU. See
// cl_kernels/portable/skinny.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/gpu_cost.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

struct SkinnyConfig {
  int tile_m, tile_n, tile_k;
  int share, lanes_k;
  int split_k = 1;

  bool thin_is_a() const { return tile_m <= tile_n; }
  int thin() const { return std::min(tile_m, tile_n); }
  int broad() const { return std::max(tile_m, tile_n); }
  int bunch() const { return std::min(thin(), 4); }
  Index items() const { return Index{broad() / share} * lanes_k; }
  Index tiles(const Problem& problem) const { return tiles_of(problem, tile_m, tile_n); }

  static constexpr std::string_view family = "skinny";
  static constexpr auto parameters() {
    using C = SkinnyConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},   P{"tile_n", &C::tile_n},
                      P{"tile_k", &C::tile_k},   P{"share", &C::share},
                      P{"lanes_k", &C::lanes_k}, P{"split_k", &C::split_k}};
  }
};

/// A or B.
struct Side {
  Index outers;
  Form form;
};

/// The thin side, and then the broad one.
std::pair<Side, Side> sides_of(bool thin_is_a, const Problem& problem) {
  const Side a{problem.m, problem.a};
  const Side b{problem.n, problem.b};
  return thin_is_a ? std::pair(a, b) : std::pair(b, a);
}

runtime::Grid grid_of(const SkinnyConfig& config, const Problem& problem) {
  return {{config.tiles(problem) * spans_of(problem, config.split_k).count, 1, 1},
          {config.items(), 1, 1}};
}

/// Two tiles of the thin operand, and each lane's sums of one bunch.
Index local_bytes(const SkinnyConfig& config, Type type) {
  const Index run = run_length(type);
  return (2 * (config.tile_k + run) * config.thin() +
          (Index{config.bunch()} * config.broad() + run) * config.lanes_k) *
         size_of(sum_type(type));
}

/// A work-item's sums, one block, and the next step of both operands.
Index registers_of(const SkinnyConfig& config, Type type) {
  const Index run = run_length(type);
  const Index next = Index{config.share} * config.tile_k / config.lanes_k +
                     round_up(ceil_div(Index{config.thin()} * config.tile_k, config.items()), run);
  return ((config.thin() + run) * config.share + next) * 4 / run;
}

Reason why_illegal(const SkinnyConfig& config, const Problem& problem, const DeviceFacts& device) {
  const int run = run_length(problem.input);
  for (const Reason& reason :
       {unless_multiple("tile_n", config.tile_n, "a run of", run),
        unless_multiple("share", config.share, "a run of", run),
        unless_multiple("the thin side", config.thin(), "a bunch of", config.bunch()),
        unless_multiple("the broad side", config.broad(), "share", config.share),
        unless_multiple("tile_k", config.tile_k, "the lanes' runs,",
                        Index{config.lanes_k} * run)}) {
    if (reason) return reason;
  }
  const Index registers = registers_of(config, problem.input);
  if (registers > 224) return formatted("sums and operands in {} registers exceed 224", registers);
  // CPU runtimes keep these on the stack, and crash if it overflows.
  if (registers * config.items() > 65536)
    return formatted("a work-group's {} registers exceed 65536", registers * config.items());
  if (problem.k > INT32_MAX) return formatted("k {} does not fit 32 bits", problem.k);
  if (auto reason = why_not_split(problem, config.split_k)) return reason;
  const Spans spans = spans_of(problem, config.split_k);
  if (auto reason = unless_countable(config.tiles(problem) * spans.count)) return reason;
  // As if the compiler unrolled nothing.
  if (auto reason =
          unless_loops_finish(spans.length, Index{config.thin() + 2} * (config.share + 2), device))
    return reason;
  return unless_launchable(grid_of(config, problem), local_bytes(config, problem.input), device);
}

double cost_of(const SkinnyConfig& config, const Problem& problem, const DeviceFacts& device) {
  const auto [thin, broad] = sides_of(config.thin_is_a(), problem);
  const auto lines =
      static_cast<double>(std::min<Index>(round_up(thin.outers, config.bunch()), config.thin()));
  const double rate = plain_rate(problem.input, device);
  const double size = size_of(sum_type(problem.input));
  const double multiplying = lines * config.broad() * (1.1 / rate + size / 580 / config.share);
  const double loading =
      config.broad() * (broad.form.aligned ? size / 190 : 0.17) + config.thin() * 0.035;
  const double busy = (multiplying + loading) * config.tile_k;
  const double gathering = lines * config.broad() * config.lanes_k * size / 5.3;
  const Index items = config.items();
  // A short row of the broad operand costs a whole cache line.
  const double line_used =
      broad.form.along_k ? 1 : std::min(config.broad() * size_of(problem.input) / 128.0, 1.0);
  return cycles_of({.tile = {config.tile_m, config.tile_n, config.tile_k},
                    .split_k = config.split_k,
                    .resident = resident_groups(items, registers_of(config, problem.input) + 36,
                                                local_bytes(config, problem.input), device),
                    .step_busy = busy,
                    .step_alone = std::max(busy_alone(busy, items), 1900.0),
                    .tile_busy = gathering + 100,
                    .tile_alone = 960 + lines / config.bunch() * (680 + 8 * config.lanes_k),
                    .cache_rate = 130 * line_used},
                   problem, device);
}

Plan make_plan(const SkinnyConfig& config, const Problem& problem, const DeviceFacts& device) {
  const int width = run_length(problem.input) * parts_of(problem.input);
  Plan plan{.source = common_source(problem, device, width, problem.c.aligned),
            .grid = grid_of(config, problem),
            .proof = {config.tile_m, config.tile_n, Index{3} * config.tile_k},
            .cost = cost_of(config, problem, device)};
  add_split_k(plan, config.split_k, width, problem, device);

  const auto [thin, broad] = sides_of(config.thin_is_a(), problem);
  plan.source.define("BAND", 8);
  plan.source.define("THIN_IS_A", config.thin_is_a());
  plan.source.define("THIN", config.thin());
  plan.source.define("BROAD", config.broad());
  plan.source.define("TILE_K", config.tile_k);
  plan.source.define("SHARE", config.share);
  plan.source.define("LANES_K", config.lanes_k);
  plan.source.define("THIN_ALONG_K", thin.form.along_k);
  plan.source.define("THIN_ALIGNED", thin.form.aligned);
  plan.source.define("BROAD_ALONG_K", broad.form.along_k);
  plan.source.define("BROAD_ALIGNED", broad.form.aligned);
  plan.source.include({cl_kernels::tile_order, cl_kernels::skinny_loader, cl_kernels::skinny});
  return plan;
}

Reason why_unsuited(const Problem& problem, const DeviceFacts& /*device*/) {
  if (std::min(problem.m, problem.n) <= 48) return std::nullopt;
  return "C has more than 48 rows and columns";
}

/// A tile in the family's own terms. Each lane takes so many blocks in a step.
struct Shape {
  int thin, broad, lanes_k, blocks;
};

Offer offer(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  const int run = run_length(problem.input);
  const bool thin_is_a = problem.m <= problem.n;
  std::vector<SkinnyConfig> candidates;
  for (const Shape& shape : {Shape{1, 16, 32, 4}, Shape{1, 4, 128, 4}, Shape{4, 4, 128, 1},
                             Shape{4, 32, 16, 2}, Shape{8, 64, 8, 4}, Shape{16, 64, 8, 2}}) {
    // Sums of 16 bytes take four times the registers, so there are fewer.
    const int share = run > 1 ? 4 : 2;
    SkinnyConfig config{shape.thin, shape.broad * share / 4, shape.lanes_k * shape.blocks * run,
                        share, shape.lanes_k};
    if (!thin_is_a) std::swap(config.tile_m, config.tile_n);
    candidates.push_back(config);
  }
  return make_offer_with_splits(candidates, problem, device, overrides);
}

}  // namespace

const Family skinny_family{SkinnyConfig::family, why_unsuited, offer};

}  // namespace clgemm::engine
