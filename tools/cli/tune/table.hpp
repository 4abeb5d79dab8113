// The report of tune, for people.
#pragma once

#include "cli/json.hpp"

#include <set>

namespace clgemm::cli {

/// Prints a line for each candidate. One fault often spoils many, so only the first with its causes
/// is followed by its diagnosis.
class CandidateTable {
 public:
  void print_row(const Json& candidate);

 private:
  std::set<std::string> causes_shown_;
};

void print_tuning_summary(const Json& report);

}  // namespace clgemm::cli
