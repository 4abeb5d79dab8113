// Files that the user names for output, of any format. All failures are FileErrors.
#pragma once

#include "platform/atomic_file.hpp"

#include <functional>

namespace clgemm::matrix_io {

using platform::AtomicFile;

[[noreturn]] void refuse_output(const std::filesystem::path& path, std::string_view cause);

/// Fails now where write_output() would fail later, and leaves nothing behind.
void check_output(const std::filesystem::path& path);

/// The file appears whole or not at all. A link is followed, and a file that is there keeps its
/// owner, its permissions and its other names.
void write_output(const std::filesystem::path& path, const std::function<void(AtomicFile&)>& fill);

}  // namespace clgemm::matrix_io
