// Reading files that a test spells out in its own source.
#pragma once

#include "matrix_io/matrix_io.hpp"
#include "support/temporary.hpp"

#include <cmath>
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

inline bool identical(Scalar a, Scalar b) {
  const auto same = [](double x, double y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return same(a.real(), b.real()) && same(a.imag(), b.imag());
}

/// Little-endian, unless the mark says otherwise.
inline std::string in_utf16(std::string_view mark, std::string_view latin1) {
  std::string bytes(mark);
  for (const char c : latin1)
    bytes += mark == "\xfe\xff" ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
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
