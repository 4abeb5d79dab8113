// The right to read, change and replace a file, which processes take in turn.
#pragma once

#include <sys/file.h>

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
  /// Locks `path`.lock, since a lock on the file would go with it when it is replaced. Throws
  /// std::system_error, also after some seconds of waiting.
  explicit FileLock(std::filesystem::path path)
      : file_(std::fopen((path += ".lock").c_str(), "ae")) {
    for (int tries = 0; !file_ || flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0; ++tries) {
      if (const int cause = errno; cause != EWOULDBLOCK || tries == 1000)
        throw std::system_error(cause, std::generic_category(), "cannot lock " + path.string());
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace clgemm
