// Built programs and failure reports, kept between processes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace clgemm::runtime {

/// Any number of threads and processes may share one folder. Each function throws
/// std::runtime_error for what the user should hear of; the caller then does without the cache.
class DiskCache {
 public:
  static constexpr std::uintmax_t default_limit = std::uintmax_t{256} << 20;

  /// Beyond `limit` bytes, the files that were used longest ago go.
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t limit = default_limit)
      : folder_(std::move(folder)), limit_(limit) {}

  /// Throws if there is no private folder for programs.
  void check_usable() const;

  /// Nothing, if there is no entry for exactly this key.
  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

  /// Returns where the report went.
  std::filesystem::path store_report(std::string_view key, std::string_view report) const;

 private:
  std::filesystem::path file_for(std::string_view key, const char* kind, const char* ending) const;
  void write(const std::filesystem::path& path, std::string_view bytes, std::uintmax_t limit) const;

  std::filesystem::path folder_;
  std::uintmax_t limit_;
};

}  // namespace clgemm::runtime
