// What the environment asks of the library.
#pragma once

#include <filesystem>
#include <string>

namespace clgemm::runtime {

struct Settings {
  std::filesystem::path cache_folder;  ///< Empty if there is nowhere to keep a cache.
  std::string build_options;
  bool log_calls = false;
  bool log_builds = false;

  static Settings from_environment();
};

/// The variable's value, or an empty string.
std::string environment(const char* name);

}  // namespace clgemm::runtime
