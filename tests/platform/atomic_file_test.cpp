// A file that is replaced changes only in its bytes, and a write that is cut short leaves nothing.
#include "platform/atomic_file.hpp"
#include "platform/files.hpp"
#include "support/catch.hpp"
#include "support/temporary.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <thread>
#include <vector>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;
using platform::AtomicFile;

constexpr uid_t someone = 4321, someone_else = 4322;

struct OldFile {
  OldFile() { write_file(path, "old and long"); }

  void replace(AtomicFile::Old old = AtomicFile::Old::updated) const {
    AtomicFile file(path, old);
    file.write("new");
    file.commit();
  }

  struct stat status() const {
    struct stat found {};
    REQUIRE(stat(path.c_str(), &found) == 0);
    return found;
  }

  std::string attribute(const char* name) const {
    std::string value(256, '\0');
    value.resize(std::max<ssize_t>(getxattr(path.c_str(), name, value.data(), value.size()), 0));
    return value;
  }

  auto count() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  TemporaryFolder folder;
  fs::path path = folder / "file";
};

/// The wait status of a child process that does this.
int in_child(const std::function<void()>& deed) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      deed();
    } catch (const std::system_error& error) {
      _exit(error.code().value());
    }
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// As Linux stores an access list that lets the owner write, and `someone` read.
std::string access_list() {
  std::string bytes("\2\0\0\0", 4);
  for (const auto& [tag, rights] : {std::pair(1, 6), {2, 4}, {4, 0}, {16, 4}, {32, 0}}) {
    const std::uint32_t entry[] = {static_cast<std::uint32_t>(tag | rights << 16),
                                   tag == 2 ? someone : ~0U};
    bytes.append(reinterpret_cast<const char*>(entry), sizeof entry);
  }
  return bytes;
}

TEST_CASE_METHOD(OldFile, "a replaced file keeps its mode, and its draft is never more open") {
  const mode_t mode = GENERATE(0600, 0640, 0666, 0755, 0400);
  chmod(path.c_str(), mode);
  AtomicFile file(path);
  file.write("new");
  int drafts = 0;
  for (const fs::path& open_file : fs::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (fs::read_symlink(open_file, closed).parent_path() != fs::canonical(folder.path())) continue;
    ++drafts;
    CHECK((static_cast<mode_t>(fs::status(open_file).permissions()) & ~mode) == 0);
  }
  CHECK(drafts == 1);
  file.commit();
  CHECK((status().st_mode & ALLPERMS) == mode);
  CHECK(read_file(path) == "new");
}

TEST_CASE_METHOD(OldFile, "a new file follows the umask") {
  fs::remove(path);
  const mode_t usual = umask(027);
  replace();
  umask(usual);
  CHECK((status().st_mode & ALLPERMS) == 0640);
}

TEST_CASE_METHOD(OldFile, "a replaced file keeps its owner and group, whoever writes it") {
  if (chown(path.c_str(), someone, someone) != 0) SKIP_TEST("only root can give a file away");
  chmod(path.c_str(), 0666);
  chmod(folder.path().c_str(), 0777);
  const uid_t writer = GENERATE(uid_t{0}, someone, someone_else);
  CHECK(in_child([&] {
          if (setuid(writer) == 0) replace();
        }) == 0);
  CHECK(read_file(path) == "new");
  CHECK(status().st_uid == someone);
  CHECK(status().st_gid == someone);
}

TEST_CASE_METHOD(OldFile, "a replaced file keeps its access list, and gains none from its folder") {
  const std::string list = access_list();
  const auto set = [&](const fs::path& on, const char* name) {
    return setxattr(on.c_str(), name, list.data(), list.size(), 0) == 0;
  };
  if (!set(folder.path(), "system.posix_acl_default") || !set(path, "user.note"))
    SKIP_TEST("the file system has no access lists or attributes");
  replace();
  CHECK(attribute("system.posix_acl_access").empty());
  CHECK(attribute("user.note") == list);
  REQUIRE(set(path, "system.posix_acl_access"));
  replace();
  CHECK(attribute("system.posix_acl_access") == list);
}

TEST_CASE_METHOD(OldFile, "all names of an updated file see the new bytes") {
  fs::create_hard_link(path, folder / "twin");
  const bool updated = GENERATE(true, false);
  replace(updated ? AtomicFile::Old::updated : AtomicFile::Old::discarded);
  CHECK(read_file(path) == "new");
  CHECK(read_file(folder / "twin") == (updated ? "new" : "old and long"));
  CHECK(count() == 2);
}

TEST_CASE_METHOD(OldFile, "a process that is killed while it writes leaves nothing") {
  if (close(open(folder.path().c_str(), O_TMPFILE | O_RDWR, 0600)) != 0)
    SKIP_TEST("the file system has no nameless files");
  const int end = in_child([&] {
    AtomicFile file(path);
    file.write(std::string(100'000, 'x'));
    std::raise(SIGKILL);
  });
  CHECK(WTERMSIG(end) == SIGKILL);
  CHECK(count() == 1);
  CHECK(read_file(path) == "old and long");
}

TEST_CASE_METHOD(OldFile, "a limit on the size of files is an error and not a signal") {
  const int end = in_child([&] {
    const rlimit two_bytes{2, 2};
    setrlimit(RLIMIT_FSIZE, &two_bytes);
    replace();
  });
  CHECK(WEXITSTATUS(end) == EFBIG);
  CHECK(count() == 1);
  CHECK(read_file(path) == "old and long");
}

TEST_CASE_METHOD(OldFile, "a lock admits one at a time and leaves no file") {
  write_file(path, "");
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int turn = 0; turn < 50; ++turn) {
          const platform::FileLock lock(path);
          write_file(path, read_file(path) + 'x');
        }
      });
    }
  }
  CHECK(fs::file_size(path) == 200);
  CHECK(count() == 1);
}

}  // namespace
}  // namespace clgemm::test
