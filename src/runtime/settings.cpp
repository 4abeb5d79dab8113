#include "runtime/settings.hpp"

#include "core/text.hpp"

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

F32Math find_f32_math() {
  const std::string name = environment("CLGEMM_F32_MATH");
  if (name.empty()) return F32Math::strict;
  if (const auto math = f32_math_named(name)) return *math;
  throw Error(Status::invalid_argument,
              formatted("CLGEMM_F32_MATH is \"{}\", but must be strict, split or tf32", name));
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
          .log_builds = topics.find(",builds,") != std::string::npos,
          .f32_math = find_f32_math()};
}

}  // namespace clgemm::runtime
