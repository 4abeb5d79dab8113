// The ways to time a product. Each returns {product, results}, with a result for each entrant: its
// name, and either why it is `unavailable`, or its `detail` and `check`. Only a right result has
// `seconds`, and a `speedup` only if the first is right too.
#pragma once

#include "cli/bench/contender.hpp"

namespace clgemm::cli {

/// Warm calls, the contenders taking turns: back to back for throughput, or each waited for, and
/// beside an empty kernel, for latency.
Json race(const Device& device, const Workload& workload, const std::vector<Entrant>& entrants,
          const BenchOptions& options);

/// Each contender's first call in a new process with empty caches, and ours again in a second.
/// It adds the `device`. This process must not have touched OpenCL, since it forks.
Json time_first_calls(const BenchOptions& options);

/// Over the shapes of --suite or --shapes, or from the result that --from names.
Exit bench_shapes(const BenchOptions& options);

inline bool is_wrong(const Json& result) {
  return result.contains("check") && !result["check"].at("right").get<bool>();
}

/// A peer's wrong result is shown, but is no failure of ours.
inline Exit verdict_on(const Json& cases) {
  for (const Json& one : cases) {
    for (const Json& result : one.value("results", Json::array()))
      if (is_wrong(result) && is_ours(result.at("name").get<std::string>()))
        return Exit::wrong_result;
  }
  return Exit::success;
}

}  // namespace clgemm::cli
