// Matrix files: NumPy's .npy and Matrix Market.
#pragma once

#include "core/host_matrix.hpp"

#include <filesystem>
#include <stdexcept>

namespace clgemm::matrix_io {

/// A file that cannot be read or written. The message names the file, the line and the cause.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads a dense matrix, or a batch of them, in the file's own order and type. Text becomes f64 or
/// c64, and integers other than int8 and int32 become f64.
HostMatrix read_matrix(const std::filesystem::path& path);

/// Throws what write_matrix would for this name, folder and batch, before any work is spent.
void check_writable(const std::filesystem::path& path, Index batch);

/// Writes the format that the name's ending asks for, without losing digits. The file appears
/// whole or not at all.
void write_matrix(const std::filesystem::path& path, const HostView& matrix);

}  // namespace clgemm::matrix_io
