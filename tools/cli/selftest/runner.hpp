// Runs cases one after another, whatever becomes of each.
#pragma once

#include "cli/selftest/cases.hpp"

#include <set>

namespace clgemm::cli::selftest {

struct Outcome {
  enum class Verdict { passed, wrong, broken, skipped };

  Verdict verdict;
  std::string reason = {};
  std::string plan = {};  ///< The one that ran, if the call went through.

  bool failed() const { return verdict == Verdict::wrong || verdict == Verdict::broken; }
};

struct Results {
  std::vector<Outcome> outcomes;   ///< One for each case.
  std::set<std::string> warnings;  ///< The library's, which fail no case.
};

/// Shows its progress. It replaces the device's handle.
Results run_cases(Device& device, const std::vector<Case>& cases);

}  // namespace clgemm::cli::selftest
