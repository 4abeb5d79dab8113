// What std::filesystem lacks: locks, temporary folders and the right to write.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>

namespace clgemm::platform {

/// What keeps this user from writing to a file or a folder that exists, if anything.
std::error_code why_unwritable(const std::filesystem::path& path);

/// Where a chain of links ends, even if nothing is there. The links must not form a loop.
inline std::filesystem::path behind_links(std::filesystem::path path) {
  while (std::filesystem::is_symlink(path))
    path = path.parent_path() / std::filesystem::read_symlink(path);
  return path;
}

/// The right to read, change and replace a file, which processes take in turn.
class FileLock {
 public:
  /// Locks `path`.lock, since a lock on the file would go with it when it is replaced. That exists
  /// only while it is held. Throws std::system_error, also after some seconds of waiting.
  explicit FileLock(std::filesystem::path path);
  FileLock(const FileLock&) = delete;
  ~FileLock();

 private:
  struct Attempt;

  std::filesystem::path path_;
  std::unique_ptr<Attempt> held_;
};

/// A new, private folder that goes away with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace clgemm::platform
