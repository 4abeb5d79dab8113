// Who takes part, and how they are timed. A result has the entrant's name, and either why it was
// `skipped`, or its `detail` and `check`. Only a right result has `seconds`, and a `speedup` only
// if the first is right too.
#pragma once

#include "cli/bench/options.hpp"
#include "cli/bench/task.hpp"

namespace clgemm::cli::bench {

/// "clgemm" or "bare" with a plan, which may be empty; "host"; or another peer's name.
struct Entrant {
  std::string name;
  std::string plan;
  bool sits_out = false;  ///< Its result has nothing but its name.
};

/// Ours first, once for each plan asked for, and then the peers: without --against, the usual.
std::vector<Entrant> entrants_of(const BenchOptions& options, const Names& usual_peers = {});
Names peers_that_suit(const Device& device);
/// Lists the peers, and takes those that are missing out of `entrants`.
Json call_roll(std::vector<Entrant>& entrants, const Device& device);

struct Pace {
  Measure measure;
  int rounds;
  /// The turns after which a peer stops, if it is slow and has lost by far in each.
  std::size_t chances;
  double turn_seconds;
  Index cycle_bytes = 0;  ///< Each contender's copies of its operands fill so much.
};

Pace pace_of(const BenchOptions& options, std::size_t chances);

/// A result for each entrant, from warm calls in turns: back to back for throughput, or each waited
/// for, and beside an empty kernel, for latency.
Json race(const Device& device, const std::shared_ptr<Task>& task,
          const std::vector<Entrant>& entrants, const Pace& pace);
/// Times the launch of an empty kernel as race() times a call, one turn for each call of the
/// function. The device must outlive it.
std::function<double()> launch_timer(const Device& device, const Pace& pace);
/// With no warm-up.
Json time_one_call(const Device& device, const std::shared_ptr<Task>& task, const Entrant& entrant);

/// A peer's wrong result is shown, but is no failure of ours.
Exit verdict_on(const Json& cases);

/// Adds to each case what `run` returns for it, or why it was `skipped`, and shows it. Throws if
/// none can be run.
Exit run_cases(Json& cases, std::string_view noun, const std::function<Json(std::size_t)>& run,
               const std::function<void(const Json&)>& show);

}  // namespace clgemm::cli::bench
