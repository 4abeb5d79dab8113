#include "platform/loader/own_folder.hpp"

#include "platform/loader/objects.hpp"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace clgemm::platform::loader {
namespace {

/// Another library's constructor may ask before ours has run.
const char* own_folder() {
  static constinit char path[PATH_MAX]{};
  if (path[0] == '\0' && realpath(file_of(*object_at(path)), path) != nullptr)
    std::strrchr(path, '/')[1] = '\0';
  return path;
}
/// Before the program can leave the folder from which a relative name starts.
[[maybe_unused]] const char* const found_early = own_folder();

}  // namespace

SharedLibrary load_from_own_folder(const char* name) {
  // If the folder is unknown, the name must still not be sought elsewhere.
  if (!std::string_view(own_folder()).ends_with('/')) {
    forget_failures();
    return {};
  }
  char path[PATH_MAX + NAME_MAX];
  std::snprintf(path, sizeof path, "%s%s", own_folder(), name);
  return SharedLibrary(path);
}

}  // namespace clgemm::platform::loader
