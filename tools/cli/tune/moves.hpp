// The steps from a plan to its neighbours. They know parameters only by their names.
#pragma once

#include <string>
#include <vector>

namespace clgemm::cli {

struct Move {
  std::string label;  ///< The same from every plan of a family.
  /// Names to offer the planner until it takes one: the bare change, then with the multiples of the
  /// changed parameters adjusted, then with all unrelated ones left to the planner.
  std::vector<std::string> spellings;
};

/// The most promising first.
std::vector<Move> moves_from(const std::string& plan);

}  // namespace clgemm::cli
