#pragma once

#include "cli/shapes.hpp"

namespace clgemm::cli {

enum class Measure { throughput, latency, first_call };

struct BenchOptions : Options {
  ShapeOptions shapes;
  std::string plot, from;
  std::optional<std::vector<std::string>> against;
  Measure measure = Measure::throughput;
  bool all_transposes = false;
  int rounds = 9;
};

}  // namespace clgemm::cli
