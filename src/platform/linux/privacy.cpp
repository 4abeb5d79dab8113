#include "platform/privacy.hpp"

#include "platform/linux/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace clgemm::platform {
namespace {

namespace fs = std::filesystem;

struct Opened {
  /// Never waits, as it otherwise would for a pipe.
  Opened(int folder, const fs::path& name, int flags)
      : descriptor(openat(folder, name.c_str(), flags | O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (!descriptor.is_open() || fstat(descriptor.get(), &status) != 0) failure = errno;
  }

  Descriptor descriptor;
  int failure = 0;
  struct stat status {};
};

void check_ours(const Opened& opened, const fs::path& path) {
  if (opened.failure == ELOOP) throw std::runtime_error(path.string() + " is a symbolic link");
  if (opened.failure != 0)
    throw std::system_error(opened.failure, std::generic_category(),
                            "cannot open " + path.string());
  if (opened.status.st_uid != geteuid())
    throw std::runtime_error(path.string() + " belongs to another user");
}

void check_folder(const Opened& opened, const fs::path& folder, Privacy privacy) {
  check_ours(opened, folder);
  const mode_t mode = opened.status.st_mode;
  if (!S_ISDIR(mode)) throw std::runtime_error(folder.string() + " is not a folder");
  const auto forbid = [&](mode_t bits, const char* deed) {
    if ((mode & bits) == 0) return;
    std::ostringstream message;
    message.imbue(std::locale::classic());
    message << "others can " << deed << ' ' << folder.string() << ": its mode is " << std::oct
            << (mode & ACCESSPERMS) << ", not 700";
    throw std::runtime_error(message.str());
  };
  forbid(S_IWGRP | S_IWOTH, "write to");
  if (privacy == Privacy::closed) forbid(S_IXGRP | S_IXOTH, "enter");
}

}  // namespace

void check_folder(const fs::path& folder, Privacy privacy) {
  check_folder({AT_FDCWD, folder, privacy == Privacy::closed ? O_NOFOLLOW : 0}, folder, privacy);
}

void make_folder(const fs::path& folder, Privacy privacy) {
  fs::create_directories(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && !fs::exists(folder))
    throw std::runtime_error("cannot create the folder " + folder.string());
  check_folder(folder, privacy);
}

std::optional<std::string> read_private(const fs::path& file, std::uintmax_t limit) {
  const Opened folder(AT_FDCWD, file.parent_path(), O_NOFOLLOW);
  check_folder(folder, file.parent_path(), Privacy::closed);
  const Opened opened(folder.descriptor.get(), file.filename(), O_NOFOLLOW);
  if (opened.failure == ENOENT) return std::nullopt;
  check_ours(opened, file);
  if (!S_ISREG(opened.status.st_mode)) throw std::runtime_error(file.string() + " is not a file");

  std::string bytes(std::min<std::uintmax_t>(opened.status.st_size, limit), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = read(opened.descriptor.get(), &bytes[done], bytes.size() - done);
    if (count <= 0) throw std::runtime_error("cannot read " + file.string());
    done += count;
  }
  return bytes;
}

}  // namespace clgemm::platform
