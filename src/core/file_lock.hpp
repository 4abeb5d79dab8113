// The right to read, change and replace a file, which processes take in turn.
#pragma once

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <thread>

namespace clgemm {

class FileLock {
 public:
  /// Locks `path`.lock, since a lock on the file would go with it when it is replaced. That exists
  /// only while it is held. Throws std::system_error, also after some seconds of waiting.
  explicit FileLock(std::filesystem::path path) : path_(std::move(path += ".lock")) {
    for (int tries = 0; !try_to_take(); ++tries) {
      if (const int cause = errno; cause != EWOULDBLOCK || tries == 1000)
        throw std::system_error(cause, std::generic_category(), "cannot lock " + path_.string());
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
  FileLock(const FileLock&) = delete;
  ~FileLock() { unlink(path_.c_str()); }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  bool try_to_take() {
    file_.reset(std::fopen(path_.c_str(), "ae"));
    if (!file_ || flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0) return false;
    // The last holder may have removed what was just opened.
    struct stat held {
    }, named{};
    const bool current = fstat(fileno(file_.get()), &held) == 0 &&
                         stat(path_.c_str(), &named) == 0 && held.st_ino == named.st_ino;
    errno = EWOULDBLOCK;
    return current;
  }

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace clgemm
