// Which of the host's hardware threads share a core.
#pragma once

namespace clgemm::platform {

/// The cores on which this thread may run, however many hardware threads each has. 0, if the system
/// does not tell.
int count_physical_cores();

}  // namespace clgemm::platform
