// Finding a table's separator and decimal mark.
#pragma once

#include "matrix_io/table_row.hpp"

#include <string>
#include <vector>

namespace clgemm::matrix_io {

/// The dialect in which most of the file's first lines are rows of numbers. Takes Excel's "sep=;"
/// line from the file, and nothing else. Fails if two dialects give different numbers.
Dialect find_dialect(InputFile& file, TableOptions options, std::vector<std::string>& notes);

}  // namespace clgemm::matrix_io
