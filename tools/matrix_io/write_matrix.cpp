#include "core/text.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace clgemm::matrix_io {
namespace {

namespace fs = std::filesystem;

struct Writer {
  std::string_view ending;
  bool holds_batches;
  void (*write)(AtomicFile& file, const HostView& matrix);
};

constexpr Writer writers[] = {{".npy", true, write_npy}, {".mtx", false, write_market}};

[[noreturn]] void fail(const fs::path& path, std::string_view cause) {
  throw FileError(formatted("cannot write {}: {}", path.string(), cause));
}

const Writer& writer_for(const fs::path& path, Index batch) {
  for (const Writer& writer : writers) {
    if (!lower_case(path.string()).ends_with(writer.ending)) continue;
    if (batch != 1 && !writer.holds_batches)
      fail(path,
           formatted("{} holds one matrix, not a batch of {}; use .npy", writer.ending, batch));
    return writer;
  }
  fail(path, "the name must end in .npy or .mtx");
}

/// The name to rename onto. A rename replaces whatever is there, even a link or a device.
fs::path destination_of(const fs::path& path) {
  // status() throws on a circle of links, so the loop below ends.
  const fs::file_status status = fs::status(path);
  if (fs::is_directory(status)) fail(path, "it is a folder");
  if (fs::exists(status) && !fs::is_regular_file(status)) fail(path, "it is not a regular file");
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) fail(path, std::strerror(errno));

  fs::path target = path;
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  if (target.has_parent_path() && !fs::is_directory(target.parent_path()))
    fail(path, formatted("there is no folder {}", target.parent_path().string()));
  return target;
}

}  // namespace

void check_writable(const fs::path& path, Index batch) try {
  writer_for(path, batch);
  const AtomicFile trial(destination_of(path));
} catch (const std::system_error& error) {
  fail(path, error.code().message());
}

void write_matrix(const fs::path& path, const HostView& matrix) try {
  const Writer& writer = writer_for(path, matrix.layout.batch);
  AtomicFile file(destination_of(path));
  writer.write(file, matrix);
  file.commit();
} catch (const std::system_error& error) {
  fail(path, error.code().message());
}

}  // namespace clgemm::matrix_io
