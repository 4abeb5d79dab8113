// Arrays in brackets, as NumPy, PyTorch and Python print them and as Octave and C spell them.
#pragma once

#include "matrix_io/line_scanner.hpp"
#include "matrix_io/matrix_io.hpp"

#include <string_view>

namespace clgemm::matrix_io {

bool opens_array(std::string_view line);

/// From the start of a line that opens an array to the end of the file.
MatrixFile read_array(LineScanner& lines);

}  // namespace clgemm::matrix_io
