#include "platform/files.hpp"

#include "platform/linux/descriptor.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace clgemm::platform {

namespace fs = std::filesystem;

std::error_code why_unwritable(const fs::path& path) {
  return {access(path.c_str(), W_OK) == 0 ? 0 : errno, std::generic_category()};
}

struct FileLock::Attempt {
  explicit Attempt(const fs::path& path)
      : file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE)) {
    struct stat held {};
    struct stat named {};
    if (!file.is_open() || flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      failure = errno;
    } else if (fstat(file.get(), &held) != 0 || stat(path.c_str(), &named) != 0 ||
               held.st_ino != named.st_ino) {
      failure = EWOULDBLOCK;  // The last holder has removed what was just opened.
    }
  }

  Descriptor file;
  int failure = 0;
};

FileLock::FileLock(fs::path path) : path_(std::move(path += ".lock")) {
  for (int tries = 0;; ++tries) {
    held_ = std::make_unique<Attempt>(path_);
    const int cause = held_->failure;
    if (cause == 0) return;
    if (cause != EWOULDBLOCK || tries == 1000)
      throw std::system_error(cause, std::generic_category(), "cannot lock " + path_.string());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

FileLock::~FileLock() { unlink(path_.c_str()); }

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "clgemm-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

}  // namespace clgemm::platform
