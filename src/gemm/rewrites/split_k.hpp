// The rewrite that cuts k into spans, so that a small C, or the last wave of a large one, can still
// keep every compute unit busy. See cl_kernels/common/add_spans.cl and cl_kernels/nvidia/fix_up.cl.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

inline constexpr Index most_spans = 1024;

/// `teams` is the number of tiles that a work-group takes side by side.
Reason why_not_split(const Problem& problem, int split_k, int teams = 1);

/// Has the plan's product leave the sums of each span in scratch, and adds the step that finishes C
/// from them, unless the product does. The schedule and `width` are the product's. It comes before
/// other rewrites. With a `split_k` of 1 it does nothing.
void split_into_spans(Plan& plan, const Schedule& schedule, int width, const Problem& problem,
                      const DeviceFacts& device);

/// How many spans' sums a work-item has the registers to read at a time.
Index spans_in_flight(const DeviceFacts& device);

/// How many work-items share out the spans of each run of C.
Index span_sharers(Index spans, const DeviceFacts& device);

bool splits_k(const Plan& plan);

/// The values of split_k above 1 that would spread `tiles` evenly over the device.
std::vector<int> even_splits(Index tiles, const Problem& problem, const DeviceFacts& device);

/// Those that are worth trying on the last of the waves that `tiles` fill.
std::vector<int> last_wave_splits(Index tiles, Index wave, const Problem& problem,
                                  const DeviceFacts& device);

/// `config` with the split that costs least, which may be none. If a Config has `stream_k`, it has
/// resident_tiles() beside it. It may have `fix_up`.
template <class Config>
Config with_best_split(const Config& config, const Problem& problem, const DeviceFacts& device,
                       const Overrides& overrides) {
  Config best = config;
  double least = cost_of(config, problem, device);
  const auto weigh = [&](Config split) {
    split = with_overrides(split, overrides);
    if (const double cost = cost_of(split, problem, device);
        cost < least && !why_refused(split, problem, device))
      std::tie(best, least) = std::tie(split, cost);
  };
  const auto weigh_each = [&](Config split, const std::vector<int>& splits) {
    for (const int split_k : splits) {
      split.split_k = split_k;
      if constexpr (requires { split.fix_up; }) {
        split.fix_up = 1;
        weigh(split);
        split.fix_up = 0;
      }
      weigh(split);
    }
  };
  weigh_each(config, even_splits(config.tiles(problem), problem, device));
  if constexpr (requires { config.stream_k; }) {
    Config streamed = config;
    const Index wave = device.compute_units * resident_tiles(config, problem, device);
    streamed.stream_k = static_cast<int>(wave);
    weigh_each(streamed, last_wave_splits(config.tiles(problem), wave, problem, device));
  }
  return best;
}

/// As make_offer(), and unless split_k is forced, each candidate also comes with its best split. Of
/// the legal ones, only the `most` cheapest become plans, and the cheapest without a split. A
/// Config has tiles(), and cost_of() beside it.
template <class Config>
Offer make_offer_with_splits(const std::vector<Config>& candidates, const Problem& problem,
                             const DeviceFacts& device, const Overrides& overrides,
                             std::size_t most = SIZE_MAX) {
  std::vector<Config> all;
  for (const Config& candidate : candidates) {
    const Config config = with_overrides(candidate, overrides);
    all.push_back(config);
    if (!overrides.contains("split_k") && !why_refused(config, problem, device))
      all.push_back(with_best_split(config, problem, device, overrides));
  }
  if (all.size() <= most) return make_offer(all, problem, device, overrides);

  std::map<double, Config> by_cost;
  for (const Config& config : all)
    if (!why_refused(config, problem, device))
      by_cost.emplace(cost_of(config, problem, device), config);
  std::vector<Config> kept;
  bool has_whole = false;
  for (const auto& [cost, config] : by_cost) {
    if (kept.size() < most || (!has_whole && config.split_k == 1)) kept.push_back(config);
    has_whole = has_whole || config.split_k == 1;
  }
  return make_offer(kept.empty() ? std::vector{all.front()} : kept, problem, device, overrides);
}

}  // namespace clgemm::engine
