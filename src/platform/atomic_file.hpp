// A file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace clgemm::platform {

/// Writes a draft in the folder of `path`, which takes its place on commit(). The draft has no name
/// until then, so however the process ends, nothing is left behind. Only on file systems such as
/// NFS does it need one. Failures throw std::system_error.
class AtomicFile {
 public:
  /// What becomes of a file that is there already.
  enum class Old {
    /// Only its bytes change. If no new file can have its owner, its attributes or its other names,
    /// the finished draft is copied into it.
    updated,
    discarded
  };

  explicit AtomicFile(std::filesystem::path path, Old old = Old::updated);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Signals to this thread wait until it is done.
  void commit();

  /// Removes the latest draft, if it has a name. For a program's handler of fatal signals.
  static void abandon_draft() noexcept;

 private:
  class Draft;
  std::unique_ptr<Draft> draft_;
};

}  // namespace clgemm::platform
