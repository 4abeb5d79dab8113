// The plain family: the last resort, which runs wherever OpenCL does. See
// cl_kernels/portable/plain.cl.
#include "core/arithmetic.hpp"
#include "gemm/family.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

struct PlainConfig {
  int group_m, group_n;

  /// A job is a whole matrix.
  static Schedule schedule(const Problem& problem) {
    return {.tile_m = problem.m,
            .tile_n = problem.n,
            .fixed_tile = false,
            .assignment = Assignment::by_layers,
            .band = 1};
  }

  static constexpr std::string_view family = "plain";
  static constexpr auto parameters() {
    using P = Parameter<PlainConfig>;
    return std::array{P{"group_m", &PlainConfig::group_m}, P{"group_n", &PlainConfig::group_n}};
  }
};

runtime::Grid grid_of(const PlainConfig& config, const Problem& problem,
                      const DeviceFacts& device) {
  // Work-items stride over whatever lies beyond the grid.
  const auto groups = [](Index extent, Index size) {
    return std::min(ceil_div(extent, size), std::max<Index>(widest_striding_grid / size, 1));
  };
  const Index across = groups(problem.n, config.group_n);
  const Index down = groups(problem.m, config.group_m);
  const Index deep = std::min(PlainConfig::schedule(problem).groups(problem, device),
                              (Index{1} << 30) / across / down);
  return {{across, down, deep}, {config.group_n, config.group_m, 1}};
}

Reason why_illegal(const PlainConfig& config, const Problem& problem, const DeviceFacts& device) {
  const runtime::Grid grid = grid_of(config, problem, device);
  const Index elements_per_item = ceil_div(problem.n, grid.groups[0] * config.group_n) *
                                  ceil_div(problem.m, grid.groups[1] * config.group_m) *
                                  ceil_div(problem.entries(), grid.groups[2]);
  // The search for a job's group takes turns too.
  if (auto reason = unless_loops_finish(problem.k + problem.groups, elements_per_item, device))
    return reason;
  return unless_launchable(grid, 0, device);
}

Plan make_plan(const PlainConfig& config, const Problem& problem, const DeviceFacts& device) {
  Product product{.source = common_source(problem, device, problem.is_coded() ? 4 : 2, false),
                  .schedule = PlainConfig::schedule(problem),
                  .grid = grid_of(config, problem, device),
                  .strides = true,
                  .proof = {config.group_m, config.group_n, 4}};
  product.source.define("GROUP_M", config.group_m);
  product.source.define("GROUP_N", config.group_n);
  for (const auto& [name, side] : {std::pair("A_IN_PANELS", problem.a), {"B_IN_PANELS", problem.b}})
    product.source.define(name, side.form.in_panels ? size_of(side.type) : 0);
  product.source.include({cl_kernels::panels, cl_kernels::plain});
  return plan_of(std::move(product), problem);
}

Offer offer_plain(const Problem& problem, const DeviceFacts& device, const Overrides& overrides) {
  return make_offer<PlainConfig>({{4, 16}, {1, 1}}, problem, device, overrides);
}

}  // namespace

extern const Family plain_family{PlainConfig::family,
                                 Tier::last_resort,
                                 offer_plain,
                                 nullptr,
                                 Batches::tapered_too,
                                 true,
                                 [](const Problem&) { return true; },
                                 [](const Problem&) { return true; }};

}  // namespace clgemm::engine
