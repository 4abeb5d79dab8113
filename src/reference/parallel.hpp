// A loop on all of the host's cores.
#pragma once

#include "core/types.hpp"

#include <functional>

namespace clgemm::reference {

/// Calls task(0) to task(count - 1) in any order, and passes on the first exception. Inside a loop
/// that already has the cores, it runs on the calling thread.
void parallel_for(Index count, const std::function<void(Index)>& task);

}  // namespace clgemm::reference
