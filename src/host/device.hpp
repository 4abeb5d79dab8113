// The one device of this process, for as long as it works.
#pragma once

#include "host/tiling.hpp"

namespace clgemm::host {

/// What the device has left of a call.
struct Remainder {
  const char* reason;  ///< One word, for the log.
  /// If any tiles are done: how the call was cut, and how many.
  std::optional<Tiling> tiling = {};
  std::size_t done = 0;
};

/// Nothing, if all of the call is done. Threads take turns. A CPU serves only if `even_on_cpu`.
std::optional<Remainder> run_on_device(const Call& call, bool even_on_cpu);

}  // namespace clgemm::host
