// The folder of the library into which this code is linked.
#pragma once

#include "platform/shared_library.hpp"

namespace clgemm::platform::loader {

/// A library that lies beside the real file of this one, by whichever link that was loaded.
SharedLibrary load_from_own_folder(const char* name);

}  // namespace clgemm::platform::loader
