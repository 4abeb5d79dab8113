// The ways to time a product. Each returns {device, product, results}, with a result for each
// entrant: its name, and either why it is `unavailable`, or its `seconds`, `detail` and `check`.
#pragma once

#include "cli/bench/options.hpp"
#include "cli/json.hpp"

namespace clgemm::cli {

/// Warm calls, the contenders taking turns: back to back for throughput, or each waited for, and
/// beside an empty kernel, for latency.
Json race(const BenchOptions& options);

/// Each contender's first call in a new process with empty caches, and ours again in a second.
/// This process must not have touched OpenCL, since it forks.
Json time_first_calls(const BenchOptions& options);

}  // namespace clgemm::cli
