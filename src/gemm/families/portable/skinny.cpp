// The skinny family, for a C with few rows or columns on any GPU. See
// cl_kernels/portable/skinny.cl.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/cost.hpp"
#include "gemm/families/portable/streams.hpp"
#include "gemm/rewrites/split_k.hpp"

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
  Schedule schedule() const { return {.tile_m = tile_m, .tile_n = tile_n, .split_k = split_k}; }

  static constexpr std::string_view family = "skinny";
  static constexpr auto parameters() {
    using C = SkinnyConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},   P{"tile_n", &C::tile_n},
                      P{"tile_k", &C::tile_k},   P{"share", &C::share},
                      P{"lanes_k", &C::lanes_k}, P{"split_k", &C::split_k}};
  }
};

runtime::Grid grid_of(const SkinnyConfig& config, const Problem& problem,
                      const DeviceFacts& device) {
  return {{config.schedule().groups(problem, device), 1, 1}, {config.items(), 1, 1}};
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
  const int run = problem.run();
  for (const Reason& reason :
       {unless_multiple("tile_n", config.tile_n, "a run of", run),
        unless_multiple("share", config.share, "a run of", run),
        unless_multiple("the thin side", config.thin(), "a bunch of", config.bunch()),
        unless_multiple("the broad side", config.broad(), "share", config.share),
        unless_multiple("tile_k", config.tile_k, "the lanes' runs,",
                        Index{config.lanes_k} * run)}) {
    if (reason) return reason;
  }
  const Index registers = registers_of(config, problem.sums());
  if (registers > 224) return formatted("sums and operands in {} registers exceed 224", registers);
  // CPU runtimes keep these on the stack, and crash if it overflows.
  if (registers * config.items() > 65536)
    return formatted("a work-group's {} registers exceed 65536", registers * config.items());
  if (problem.k > INT32_MAX) return formatted("k {} does not fit 32 bits", problem.k);
  if (auto reason = why_not_split(problem, config.split_k)) return reason;
  if (auto reason = unless_countable(config.schedule(), problem)) return reason;
  // As if the compiler unrolled nothing.
  if (auto reason = unless_loops_finish(spans_of(problem, config.split_k).length,
                                        Index{config.thin() + 2} * (config.share + 2), device))
    return reason;
  return unless_launchable(grid_of(config, problem, device), local_bytes(config, problem.sums()),
                           device);
}

double cost_of(const SkinnyConfig& config, const Problem& problem, const DeviceFacts& device) {
  // Bytes in a cycle: of the thin operand from local memory, of an aligned broad one, and of the
  // lanes' sums as they are added up.
  constexpr double read_thin = 580, load_broad = 190, gather_sums = 5.3, cache_rate = 130;
  // Cycles for an element: of an unaligned broad operand, and of the thin one.
  constexpr double load_single = 0.17, load_thin = 0.035;
  // Cycles: for a step, a tile, a bunch of its lines, and each lane's turn in that.
  constexpr double step_latency = 1900, start_tile = 100, tile_latency = 960, bunch_latency = 680,
                   lane_latency = 8;
  constexpr double instructions_per_multiply_add = 1.1;
  constexpr Index address_registers = 36;

  const Gpu& gpu = gpu_of(device);
  const Side broad = config.thin_is_a() ? problem.b : problem.a;
  const Index thin_extent = config.thin_is_a() ? problem.m : problem.n;
  const auto lines =
      static_cast<double>(std::min<Index>(round_up(thin_extent, config.bunch()), config.thin()));
  const double rate = gpu.multiply_adds(problem.sums());
  const double size = problem.sum_bytes();
  const double multiplying =
      lines * config.broad() *
      (instructions_per_multiply_add / rate + size / read_thin / config.share);
  const double loading = config.broad() * (broad.form.aligned ? size / load_broad : load_single) +
                         config.thin() * load_thin;
  const double busy = (multiplying + loading) * config.tile_k;
  const double gathering = lines * config.broad() * config.lanes_k * size / gather_sums;
  const Index items = config.items();
  // A short row of the broad operand costs a whole cache line.
  const double line_used =
      broad.form.along_k ? 1 : std::min(config.broad() * size_of(broad.type) / gpu.cache_line, 1.0);
  return cycles_of(
      {.tile = {config.tile_m, config.tile_n, config.tile_k},
       .split_k = config.split_k,
       .resident =
           gpu.resident_groups(items, registers_of(config, problem.sums()) + address_registers,
                               local_bytes(config, problem.sums())),
       .step_busy = busy,
       .step_alone = std::max(gpu.busy_alone(busy, items), step_latency),
       .tile_busy = gathering + start_tile,
       .tile_alone =
           tile_latency + lines / config.bunch() * (bunch_latency + lane_latency * config.lanes_k),
       .cache_rate = cache_rate * line_used},
      problem, device);
}

Plan make_plan(const SkinnyConfig& config, const Problem& problem, const DeviceFacts& device) {
  const int width = problem.run() * problem.parts();
  Product product{.source = streaming_source(problem, device),
                  .schedule = config.schedule(),
                  .grid = grid_of(config, problem, device),
                  .proof = {config.tile_m, config.tile_n, Index{3} * config.tile_k},
                  .cost = cost_of(config, problem, device)};
  product.source.define("THIN_IS_A", config.thin_is_a());
  product.source.define("THIN", config.thin());
  product.source.define("BROAD", config.broad());
  product.source.define("TILE_K", config.tile_k);
  product.source.define("SHARE", config.share);
  product.source.define("LANES_K", config.lanes_k);
  product.source.include({cl_kernels::skinny_loader, cl_kernels::skinny});

  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, config.schedule(), width, problem, device);
  return plan;
}

Reason why_unsuited(const Problem& problem, const DeviceFacts& /*device*/) {
  if (std::min(problem.m, problem.n) <= 48) return std::nullopt;
  return "C has more than 48 rows and columns";
}

/// The most that registers_of() may be, lest the compiler spill.
Index room_for_values(const Problem& problem, const DeviceFacts& device) {
  const Gpu& gpu = gpu_of(device);
  if (device.kind != DeviceKind::gpu || holds_every_shape(gpu)) return INT32_MAX;
  // Compilers that move loads ahead of themselves take over twice what the values need.
  constexpr Index most = 100;
  const Index other_registers = 52 + problem.sum_bytes();
  return std::min(gpu.item_registers - other_registers, most) - registers_to_gather(problem);
}

/// A tile in the family's own terms. Each lane takes so many blocks in a step.
struct Shape {
  int thin, broad, lanes_k, blocks;
};

std::vector<SkinnyConfig> shapes_within(Index room, const Problem& problem) {
  const int run = problem.run();
  const bool thin_is_a = problem.typical().m <= problem.n;
  std::vector<SkinnyConfig> candidates;
  for (const Shape& shape : {Shape{1, 16, 32, 4}, Shape{1, 4, 128, 4}, Shape{4, 4, 128, 1},
                             Shape{4, 32, 16, 2}, Shape{8, 64, 8, 4}, Shape{16, 64, 8, 2}}) {
    // Sums of 16 bytes take four times the registers, so there are fewer.
    const int share = run > 1 ? 4 : 2;
    SkinnyConfig config{shape.thin, shape.broad * share / 4, shape.lanes_k * shape.blocks * run,
                        share, shape.lanes_k};
    if (!thin_is_a) std::swap(config.tile_m, config.tile_n);
    // With few registers a lane takes fewer blocks, and the taller tiles are left to others.
    const auto spills = [&] { return registers_of(config, problem.sums()) > room; };
    while (spills() && config.tile_k > shape.lanes_k * run) config.tile_k /= 2;
    if (!spills() || shape.thin == 1 || (run == 4 && shape.thin == 4 && shape.broad > 4))
      candidates.push_back(config);
  }
  return candidates;
}

Offer offer_skinny(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  const auto offer_within = [&](Index room) {
    return make_offer_with_splits(shapes_within(room, problem), problem, device, overrides);
  };
  // What is forced may need a shape that spills.
  Offer offer = offer_within(room_for_values(problem, device));
  return offer.plans.empty() && !overrides.empty() ? offer_within(INT32_MAX) : offer;
}

}  // namespace

extern const Family skinny_family{SkinnyConfig::family, Tier::gpu,           offer_skinny,
                                  why_unsuited,         Batches::listed_too, true};

}  // namespace clgemm::engine
