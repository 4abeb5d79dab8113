// Which plan to try next: the planner's own first, and then the neighbours of the best.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace clgemm::cli::tune {

class Search {
 public:
  /// The whole name of the plan that a name forces, or nothing if it is illegal or hopeless.
  using Resolve = std::function<std::optional<std::string>(const std::string&)>;

  /// `starts` has each family's best first.
  Search(std::vector<std::string> starts, Resolve resolve)
      : starts_(std::move(starts)), resolve_(std::move(resolve)) {}

  /// Nothing once the best few plans have no neighbours left.
  std::optional<std::string> next();

  /// `speed` is relative to any one plan, and 0 for a plan that failed.
  void note(const std::string& plan, double speed);

 private:
  struct Result {
    std::string plan;
    double speed;
  };
  struct Standing {
    int tried = 0, strikes = 0;
  };

  std::optional<std::string> next_start();
  std::optional<std::string> next_neighbour(const std::string& plan);

  std::vector<std::string> starts_;
  Resolve resolve_;
  std::vector<Result> results_;  ///< The fastest first.
  std::set<std::string> seen_;   ///< Plans, and moves from them.
  std::map<std::string, Standing> families_;
  std::map<std::string, int> setbacks_;  ///< For each move; -1 if it has just gained.
  std::string last_move_;
};

}  // namespace clgemm::cli::tune
