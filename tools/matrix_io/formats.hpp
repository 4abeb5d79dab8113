// What each format offers to read_matrix and write_matrix. A reader need not set the format.
#pragma once

#include "matrix_io/numbers.hpp"
#include "matrix_io/output_file.hpp"

namespace clgemm::matrix_io {

/// What a file that starts so is, and what to do about it, if it is of a known format that is not
/// read. `surely` asks for more than a dump could show by chance.
std::optional<std::string> other_format(std::string_view start, bool surely);

inline constexpr std::string_view npy_magic = "\x93NUMPY";
MatrixFile read_npy(InputFile& file, bool keeps_bytes);
void write_npy(AtomicFile& file, const HostView& matrix, const Axes& axes);

MatrixFile read_raw(InputFile& file, const RawOptions& raw);
/// The bare elements, without padding.
void write_raw(AtomicFile& file, const HostView& matrix, Type stored, bool by_columns);
inline bool lies_by_columns(const Layout& at) {
  return std::abs(at.row_stride) < std::abs(at.col_stride);
}

bool starts_like_market(std::string_view start);
MatrixFile read_market(InputFile& file);
void write_market(AtomicFile& file, const HostView& matrix);

namespace table {
Readings read(InputFile& file, const TableOptions& options);
void write(AtomicFile& file, const HostView& matrix, char separator);
}  // namespace table

}  // namespace clgemm::matrix_io
