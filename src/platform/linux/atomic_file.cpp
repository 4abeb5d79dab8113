#include "platform/atomic_file.hpp"

#include "platform/linux/file_attributes.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <random>
#include <string>
#include <system_error>
#include <utility>

namespace clgemm::platform {
namespace {

/// Only through this folder can a nameless file get a name.
constexpr const char* open_files = "/proc/self/fd/";

constinit std::atomic<const char*> latest_name = nullptr;

class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

std::optional<struct stat> file_to_update(const std::filesystem::path& path, AtomicFile::Old old) {
  struct stat status {};
  const bool found = old == AtomicFile::Old::updated && lstat(path.c_str(), &status) == 0 &&
                     S_ISREG(status.st_mode);
  return found ? std::optional(status) : std::nullopt;
}

std::uint64_t file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using Stream = std::unique_ptr<std::FILE, Close>;

/// A name beside the target, which goes with this.
struct HiddenName {
  explicit HiddenName(const std::filesystem::path& target)
      : path(target.parent_path() /
             (".clgemm-" + std::to_string(std::random_device{}()) + ".part")) {
    latest_name = path.c_str();
  }
  HiddenName(const HiddenName&) = delete;
  ~HiddenName() {
    unlink(path.c_str());
    latest_name = nullptr;
  }

  const std::filesystem::path path;
};

}  // namespace

class AtomicFile::Draft {
 public:
  Draft(std::filesystem::path path, Old old);

  void write(std::string_view bytes);
  void commit();

 private:
  Stream stream_of(int file, const char* mode) const;
  bool rename_into_place();
  void copy_into_place();
  void require(bool success) const;

  std::filesystem::path path_;
  Old old_;
  std::optional<HiddenName> name_;  ///< While it has one.
  Stream stream_;
  std::uint64_t size_ = 0, size_limit_;
};

AtomicFile::Draft::Draft(std::filesystem::path path, Old old)
    : path_(std::move(path)), old_(old), size_limit_(file_size_limit()) {
  const std::optional<struct stat> there = file_to_update(path_, old_);
  const mode_t mode = there ? there->st_mode & (S_IRUSR | S_IWUSR) : DEFFILEMODE;
  int file = -1;
  if (access(open_files, X_OK) == 0)
    file = open((path_.parent_path() / ".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  if (file < 0)
    file = open(name_.emplace(path_).path.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
  stream_ = stream_of(file, "w+");
}

void AtomicFile::Draft::write(std::string_view bytes) {
  // The system would answer with SIGXFSZ, which ends the caller's program.
  size_ += bytes.size();
  errno = EFBIG;
  require(size_ <= size_limit_);
  require(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) == 1);
}

void AtomicFile::Draft::commit() {
  const int file = fileno(stream_.get());
  // NFS reports a failed write only when a descriptor is closed.
  require(std::fflush(stream_.get()) == 0 && close(fcntl(file, F_DUPFD_CLOEXEC, 0)) == 0);
  const SignalsHeld held;
  const std::optional<struct stat> there = file_to_update(path_, old_);
  const bool can_stand_in =
      !there || (there->st_nlink <= 1 && copy_attributes(path_, *there, file));
  if (can_stand_in && rename_into_place()) return;
  // A container may have the file mounted by itself.
  require(there && (!can_stand_in || errno == EBUSY));
  copy_into_place();
}

Stream AtomicFile::Draft::stream_of(int file, const char* mode) const {
  require(file >= 0);
  Stream stream(fdopen(file, mode));
  require(stream != nullptr);
  return stream;
}

bool AtomicFile::Draft::rename_into_place() {
  if (!name_) {
    const std::string nameless = open_files + std::to_string(fileno(stream_.get()));
    require(linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name_.emplace(path_).path.c_str(),
                   AT_SYMLINK_FOLLOW) == 0);
  }
  return std::rename(name_->path.c_str(), path_.c_str()) == 0;
}

void AtomicFile::Draft::copy_into_place() {
  const Stream target = stream_of(open(path_.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC), "w");
  const int file = fileno(target.get());
  const auto size = static_cast<off_t>(size_);
  // A full disk must show before the first byte is overwritten.
  require(size == 0 || fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno == ENOTSUP);
  require(std::fseek(stream_.get(), 0, SEEK_SET) == 0);
  std::string block(1 << 20, '\0');
  for (std::uint64_t left = size_; left > 0; left -= block.size()) {
    block.resize(std::min<std::uint64_t>(left, block.size()));
    require(std::fread(block.data(), block.size(), 1, stream_.get()) == 1 &&
            std::fwrite(block.data(), block.size(), 1, target.get()) == 1);
  }
  require(std::fflush(target.get()) == 0 && ftruncate(file, size) == 0 && fsync(file) == 0);
}

void AtomicFile::Draft::require(bool success) const {
  if (const int cause = errno; !success)
    throw std::system_error(cause, std::generic_category(), "cannot write " + path_.string());
}

AtomicFile::AtomicFile(std::filesystem::path path, Old old)
    : draft_(std::make_unique<Draft>(std::move(path), old)) {}

AtomicFile::~AtomicFile() = default;

void AtomicFile::write(std::string_view bytes) { draft_->write(bytes); }

void AtomicFile::commit() { draft_->commit(); }

void AtomicFile::abandon_draft() noexcept {
  if (const char* name = latest_name) unlink(name);
}

}  // namespace clgemm::platform
