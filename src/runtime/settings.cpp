#include "runtime/settings.hpp"

#include <cstdlib>

namespace clgemm::runtime {
namespace {

std::filesystem::path find_cache_folder() {
  std::error_code ignored;
  // Absolute, since the program may change its working folder later.
  if (const auto named = environment("CLGEMM_CACHE_DIR"); !named.empty())
    return std::filesystem::absolute(named, ignored);
  if (const auto caches = environment("XDG_CACHE_HOME"); caches.starts_with('/'))
    return caches + "/clgemm";
  if (const auto home = environment("HOME"); home.starts_with('/')) return home + "/.cache/clgemm";
  return {};
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Settings Settings::from_environment() {
  const std::string topics = "," + environment("CLGEMM_LOG") + ",";
  return {.cache_folder = find_cache_folder(),
          .build_options = environment("CLGEMM_BUILD_OPTIONS"),
          .log_calls = topics.find(",calls,") != std::string::npos,
          .log_builds = topics.find(",builds,") != std::string::npos};
}

}  // namespace clgemm::runtime
