// What the environment and the MPI launcher ask of the host BLAS.
#pragma once

#include "core/types.hpp"

namespace clgemm::host {

struct Settings {
  std::optional<Index> threshold;  ///< The cube root of the fewest multiply-adds for the device.
  std::optional<Index> memory;     ///< Bytes of the device's.
  Index local_rank = 0, local_ranks = 1;
  int cores = 1;  ///< This process's share of the machine.
  bool log_calls = false, log_news = false;

  /// A variable that makes no sense is named on standard error, and ignored: BLAS has no status.
  static Settings from_environment();
};

/// As they were at the first call.
const Settings& settings();

}  // namespace clgemm::host
