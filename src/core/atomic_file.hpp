// A file that appears whole or not at all.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

namespace clgemm {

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

  void write(std::string_view bytes);
  /// Signals to this thread wait until it is done.
  void commit();

  /// Removes the latest draft, if it has a name. For a program's handler of fatal signals.
  static void abandon_draft() noexcept;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using Stream = std::unique_ptr<std::FILE, Close>;

  /// A hidden name beside the target, which goes with this.
  struct Name {
    explicit Name(const std::filesystem::path& target);
    Name(const Name&) = delete;
    ~Name();

    const std::filesystem::path path;
  };

  Stream stream_of(int file, const char* mode) const;
  bool rename_into_place();
  void copy_into_place();
  void require(bool success) const;

  std::filesystem::path path_;
  Old old_;
  std::optional<Name> name_;  ///< Of the draft, while it has one.
  Stream draft_;
  std::uint64_t size_ = 0, size_limit_;
};

}  // namespace clgemm
