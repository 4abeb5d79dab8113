// Reading files that a test spells out in its own source.
#pragma once

#include "matrix_io/matrix_io.hpp"
#include "support/temporary.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace clgemm::test {

using Values = std::vector<Scalar>;

/// Matrix by matrix, and row by row.
inline Values values_of(const HostView& matrix) {
  Values values;
  for (Index entry = 0; entry < matrix.layout.batch; ++entry)
    for (Index row = 0; row < matrix.layout.rows; ++row)
      for (Index col = 0; col < matrix.layout.cols; ++col)
        values.push_back(matrix.at(entry, row, col));
  return values;
}

/// The file's name has no ending, so only its content can tell the format.
inline HostMatrix matrix_in(std::string_view content) {
  const TemporaryFolder folder;
  write_file(folder / "input", content);
  return matrix_io::read_matrix(folder / "input").matrix;
}

inline Values values_in(std::string_view content) { return values_of(matrix_in(content).view()); }

template <class Function>
std::string file_error_of(Function action) {
  try {
    action();
  } catch (const matrix_io::FileError& error) {
    return error.what();
  }
  return "no error";
}

inline std::string refusal_of(std::string_view content) {
  return file_error_of([&] { matrix_in(content); });
}

}  // namespace clgemm::test
