#pragma once

#include "cli/shell.hpp"

#include <sstream>

namespace clgemm::test {

/// `keys` lie between blanks. The object may have others too.
inline void check_keys(const Json& object, const std::string& keys) {
  std::istringstream words(keys);
  for (std::string key; words >> key;) {
    INFO(key << " in " << object.dump());
    CHECK(object.contains(key));
  }
}

}  // namespace clgemm::test
