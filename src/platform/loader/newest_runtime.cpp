#include "platform/loader/newest_runtime.hpp"

#include "platform/loader/objects.hpp"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace clgemm::platform::loader {
namespace {

/// What drivers and their compilers need, and whose later releases serve the users of earlier ones.
constexpr const char* sonames[] = {"libstdc++.so.6", "libz.so.1", "libzstd.so.1", "libffi.so.8"};

void prefer_newest(const char* soname) {
  if (Library(soname)) return;

  char newest[PATH_MAX] = "";
  bool they_differ = false;
  const auto consider = [&](const char* folder) {
    char link[PATH_MAX], file[PATH_MAX];
    std::snprintf(link, sizeof link, "%s/%s", folder, soname);
    // The file behind the link has the release in its name.
    if (realpath(link, file) == nullptr || std::strcmp(basename(file), soname) == 0) return;
    const int order = strverscmp(basename(file), basename(newest));
    they_differ = they_differ || (order != 0 && newest[0] != '\0');
    if (order > 0) std::memcpy(newest, file, sizeof file);
  };
  Library::any([](const Object&) { return true; },
               [&](const Library& library) {
                 library.visit_search_path(consider);
                 return false;
               });
  if (they_differ) Library(newest, true).keep();
}

}  // namespace

void prefer_newest_runtime() {
  for (const char* soname : sonames) prefer_newest(soname);
}

}  // namespace clgemm::platform::loader
