// What the host's processor can execute.
#pragma once

#include <set>
#include <string>

namespace clgemm::platform {

/// The extensions that the processor has and whose registers the system saves, as Linux names them.
std::set<std::string, std::less<>> instruction_sets();

}  // namespace clgemm::platform
