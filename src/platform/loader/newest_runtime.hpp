// Most drivers need libstdc++ and zlib, and the first file of a name that a process loads stands
// for all. If that were the system's, a library that comes later with a newer one would fail to
// load.
//
// A namespace of its own would keep the driver's apart, but there glibc's second copy frees memory
// of the first whenever it reuses a thread's stack, and in time crashes.
#pragma once

namespace clgemm::platform::loader {

/// If the search paths of the loaded objects lead to several releases of such a library, and none
/// is loaded yet, this loads the newest, which serves the users of them all.
void prefer_newest_runtime();

}  // namespace clgemm::platform::loader
