// A brief race between the best few plans of a size class. It sees the device only through a Track.
#pragma once

#include "gemm/feedback/entrant.hpp"
#include "gemm/feedback/spills.hpp"

namespace clgemm::engine {

struct Track {
  Gauge gauge;
  /// What so many runs of a plan for a problem take together. Nothing, if it cannot run.
  std::function<std::optional<double>(const Plan&, const Problem&, int runs)> seconds;
};

/// The plans that a race draws on, each kind in the model's order.
struct Field {
  Field(const Problem& its_class, const DeviceFacts& device);

  /// Changes with whatever could change the winner on one device and driver.
  std::string identity() const;

  Problem size_class;
  std::vector<Plan> portable, on_matrix_units;
};

struct Finish {
  Ranking ranking;    ///< Empty, if no portable plan could run.
  std::string times;  ///< For people: the stand-in, and then a line for each plan.
};

/// The model's first portable plan wins, unless another is clearly faster. One on matrix units must
/// be clearly faster than that. What the track throws is passed on.
Finish race(const Field& field, const DeviceFacts& device, const Track& track);

}  // namespace clgemm::engine
