#include "matrix_io/output_file.hpp"

#include "core/text.hpp"
#include "matrix_io/matrix_io.hpp"
#include "platform/files.hpp"

#include <system_error>

namespace clgemm::matrix_io {
namespace {

namespace fs = std::filesystem;

/// The name to rename onto. A rename replaces whatever is there, even a link or a device.
fs::path destination_of(const fs::path& path) {
  // status() throws on a circle of links.
  const fs::file_status status = fs::status(path);
  if (fs::is_directory(status)) refuse_output(path, "it is a folder");
  if (fs::exists(status) && !fs::is_regular_file(status))
    refuse_output(path, "it is not a regular file");
  if (const std::error_code cause = platform::why_unwritable(path); cause && fs::exists(status))
    refuse_output(path, cause.message());

  fs::path target = platform::behind_links(path);
  if (target.has_parent_path() && !fs::is_directory(target.parent_path()))
    refuse_output(path, formatted("there is no folder {}", target.parent_path().string()));
  return target;
}

}  // namespace

void refuse_output(const fs::path& path, std::string_view cause) {
  throw FileError(formatted("cannot write {}: {}", path.string(), cause));
}

void check_output(const fs::path& path) try {
  const AtomicFile trial(destination_of(path));
} catch (const std::system_error& error) {
  refuse_output(path, error.code().message());
}

void write_output(const fs::path& path, const std::function<void(AtomicFile&)>& fill) try {
  AtomicFile file(destination_of(path));
  fill(file);
  file.commit();
} catch (const std::system_error& error) {
  refuse_output(path, error.code().message());
}

}  // namespace clgemm::matrix_io
