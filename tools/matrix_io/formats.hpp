// What each format offers to read_matrix and write_matrix. A reader need not set the format.
#pragma once

#include "core/host_matrix.hpp"
#include "matrix_io/input_file.hpp"
#include "matrix_io/matrix_io.hpp"
#include "platform/atomic_file.hpp"

#include <string_view>

namespace clgemm::matrix_io {

using platform::AtomicFile;

/// What a file that starts so is, and what to do about it, if it is of a known format that is not
/// read. `surely` asks for more than a dump could show by chance.
std::optional<std::string> other_format(std::string_view start, bool surely);

bool starts_like_npy(std::string_view start);
MatrixFile read_npy(InputFile& file);
void write_npy(AtomicFile& file, const HostView& matrix, const Axes& axes);

MatrixFile read_raw(InputFile& file, const RawOptions& raw);
/// In the matrix's own type and order, without padding.
void write_raw(AtomicFile& file, const HostView& matrix);
/// The bare elements, matrix by matrix and row by row.
void write_rows(AtomicFile& file, const HostView& matrix, Type stored);

bool starts_like_market(std::string_view start);
MatrixFile read_market(InputFile& file);
void write_market(AtomicFile& file, const HostView& matrix);

Readings read_table(InputFile& file, const TableOptions& options);
void write_table(AtomicFile& file, const HostView& matrix, char separator);

}  // namespace clgemm::matrix_io
