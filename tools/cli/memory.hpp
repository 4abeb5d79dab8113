// The host's memory runs out with a message, and not in a driver's assertion.
#pragma once

#include "platform/memory.hpp"

#include <string>

namespace clgemm::cli {

/// Says so, with the limits of the process if it has any.
std::string out_of_memory();

/// Throws UsageError unless the process may still allocate so many bytes.
void require_spare_memory(std::size_t bytes = platform::compilers_memory);

/// Likewise, for what the drivers take as they are loaded. Call it before the first use of OpenCL.
void make_room_for_drivers();

/// Throws UsageError if the machine, or its container, has less. Linux would grant it, and then
/// kill the process.
void require_physical_memory(double bytes);

}  // namespace clgemm::cli
