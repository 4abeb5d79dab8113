// The ways to time a product. Each returns {product, results}, with a result for each entrant: its
// name, and either why it was `skipped`, or its `detail` and `check`. Only a right result has
// `seconds`, and a `speedup` only if the first is right too.
#pragma once

#include "cli/bench/contender.hpp"

namespace clgemm::cli {

struct Pace {
  static constexpr double usual_turn = 0.05;

  Measure measure;
  int rounds;
  double turn_seconds = usual_turn;
  /// The turns after which a peer stops, if it is slow and has lost by far in each.
  std::size_t chances = 2;
};

using MakeContender = std::function<std::unique_ptr<Contender>(const Entrant&)>;

/// Warm calls, the contenders taking turns: back to back for throughput, or each waited for, and
/// beside an empty kernel, for latency. The first returns the results alone.
Json race(const Device& device, const std::vector<Entrant>& entrants, const MakeContender& make,
          const Pace& pace);
Json race(const Device& device, const Workload& workload, const std::vector<Entrant>& entrants,
          const BenchOptions& options);

/// Gives each result that was timed its rate, in 10^9 of `amount` a second.
void add_rate(Json& results, const char* key, double amount);

/// A line for each, with the rate that has this key.
void print_results(const Json& results, const char* rate = "gflops", const char* unit = "GFLOP/s");

/// Each contender's first call in a new process with empty caches, and ours again in a second.
/// It adds the `device`. This process must not have touched OpenCL, since it forks.
Json time_first_calls(const BenchOptions& options);

/// Over the shapes of --suite or --shapes, or from the result that --from names.
Exit bench_shapes(const BenchOptions& options);

/// Over the routines of --routine.
Exit bench_routines(BenchOptions options);

/// With --json the table is still wanted, as a sign of progress.
inline std::FILE* table_stream(const BenchOptions& options) {
  return options.json ? stderr : stdout;
}

/// Or undecided: neither is timed.
inline bool is_wrong(const Json& result) {
  return result.contains("check") && !result["check"].at("right").get<bool>();
}

inline bool is_undecided(const Json& result) {
  return is_wrong(result) && result["check"].value("verdict", "") == "undecided";
}

/// A peer's wrong result is shown, but is no failure of ours.
inline Exit verdict_on(const Json& cases) {
  Exit exit = Exit::success;
  for (const Json& one : cases) {
    for (const Json& result : one.value("results", Json::array())) {
      if (!is_wrong(result) || !is_ours(result.at("name").get<std::string>())) continue;
      if (!is_undecided(result)) return Exit::wrong_result;
      exit = Exit::undecided;
    }
  }
  return exit;
}

}  // namespace clgemm::cli
