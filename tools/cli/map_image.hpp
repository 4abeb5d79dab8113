// The error map as an image. Failures are matrix_io::FileErrors.
#pragma once

#include "core/layout.hpp"
#include "diagnosis/error_map.hpp"

#include <filesystem>

namespace clgemm::cli {

/// Fails now where write_map() would fail later.
void check_map_path(const std::filesystem::path& path);

/// Writes a PNG file, whole or not at all. An empty map stands for a right result, of which
/// `result` gives the extents.
void write_map(const std::filesystem::path& path, const diagnosis::ErrorMap& map,
               const Layout& result);

}  // namespace clgemm::cli
