#include "matrix_io/formats.hpp"
#include "matrix_io/table/line.hpp"

#include <cmath>

namespace clgemm::matrix_io::table {
namespace {

/// The shortest digits of the f64, whatever the type: f32's own read back as another f64.
void append(std::string& text, double value, bool whole) {
  char digits[32];
  const auto end = whole ? std::to_chars(digits, std::end(digits), static_cast<Index>(value))
                         : std::to_chars(digits, std::end(digits), value);
  text.append(digits, end.ptr);
}

/// Whether bare integers in the first row or column might pass for a header, an index, the shape or
/// a number with a decimal comma. A first value that is no bare integer rules out all of these.
bool needs_guard(const HostView& matrix) {
  const auto [rows, cols] = std::pair(matrix.layout.rows, matrix.layout.cols);
  const auto at = [&](Index row, Index col) { return matrix.at(0, row, col).real(); };
  const double first = at(0, 0);
  const bool counts = (cols > 1 && at(0, 1) == first + 1) || (rows > 1 && at(1, 0) == first + 1);
  if (first == 0 && std::min(rows, cols) == 1 && rows * cols > 1) return true;
  const auto is_year = [](double value) { return value >= 1900 && value <= 2100; };
  if (is_year(first) && ((cols > 1 && is_year(at(0, 1))) || (rows > 1 && is_year(at(1, 0)))))
    return true;
  if (counts && (first == 0 || first >= 1000 || std::max(rows, cols) >= 5)) return true;
  if (cols == 2 &&
      (std::abs(at(0, 1)) >= 1000 || (at(0, 1) == 2 && first + 1 == static_cast<double>(rows))))
    return true;
  std::string text;
  for (Index place = 0; place < rows * cols && !is_integer(matrix.type); ++place) {
    append(text = "", at(place / cols, place % cols), false);
    if (!bare_integer_in(text) || text == "-0") return true;
  }
  return false;
}

}  // namespace

void write(AtomicFile& file, const HostView& matrix, char separator) {
  const Layout& layout = matrix.layout;
  if (layout.empty())
    return file.write(formatted("# rows: {}\n# columns: {}\n", layout.rows, layout.cols));

  const bool guarded = !is_complex(matrix.type) && needs_guard(matrix);
  std::string text;
  for (Index row = 0; row < layout.rows; ++row)
    for (Index col = 0; col < layout.cols; ++col) {
      const Scalar value = matrix.at(0, row, col);
      text.clear();
      append(text, value.real(), is_integer(matrix.type));
      if (guarded && row == 0 && col == 0 && bare_integer_in(text))
        text = is_integer(matrix.type) && text[0] != '-' ? formatted("+{}", text)
                                                         : formatted("{}.0", text);
      if (is_complex(matrix.type)) {
        if (!std::signbit(value.imag())) text += '+';
        append(text, value.imag(), false);
        text += 'j';
      }
      text += col + 1 == layout.cols ? '\n' : separator;
      file.write(text);
    }
}

}  // namespace clgemm::matrix_io::table
