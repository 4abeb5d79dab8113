// A plan's name, "family:parameter=value,...", taken apart.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clgemm::engine {

struct PlanName {
  struct Setting {
    std::string parameter;
    int value = 0;
  };

  /// Throws Status::plan_refused. Only the planner knows whether the family and parameters exist.
  static PlanName parse(std::string_view text);
  std::string text() const;

  /// Leaves to the planner the parameters that trade accuracy for speed.
  PlanName with_usual_accuracy() const;

  std::string family;
  std::vector<Setting> settings;
};

}  // namespace clgemm::engine
