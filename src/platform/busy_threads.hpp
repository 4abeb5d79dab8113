// Whether this process has come to rest.
#pragma once

namespace clgemm::platform {

/// Its threads that are running or waiting for a core, the caller included. 0, if the system does
/// not tell. Unlike the process's clock, which moves in ticks, this is true of the moment.
int count_busy_threads();

}  // namespace clgemm::platform
