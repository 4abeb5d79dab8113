#include "core/text.hpp"
#include "matrix_io/formats.hpp"

#include <charconv>
#include <cmath>

namespace clgemm::matrix_io {
namespace {

/// The shortest digits of the f64, whatever the type: f32's own read back as another f64.
void append(std::string& text, double value, bool whole) {
  char digits[32];
  const auto end = whole ? std::to_chars(digits, std::end(digits), static_cast<Index>(value))
                         : std::to_chars(digits, std::end(digits), value);
  text.append(digits, end.ptr);
}

/// A first row of 0, 1, 2 above fractions would pass for the header that pandas writes.
bool starts_like_header(const HostView& matrix) {
  if (is_integer(matrix.type) || is_complex(matrix.type)) return false;
  for (Index col = 0; col < matrix.layout.cols; ++col)
    if (matrix.at(0, 0, col) != static_cast<double>(col)) return false;
  return true;
}

}  // namespace

void write_table(AtomicFile& file, const HostView& matrix, char separator) {
  const Layout& layout = matrix.layout;
  if (layout.empty())
    return file.write(formatted("# rows: {}\n# columns: {}\n", layout.rows, layout.cols));

  const bool guards_first_row = starts_like_header(matrix);
  std::string text;
  for (Index row = 0; row < layout.rows; ++row)
    for (Index col = 0; col < layout.cols; ++col) {
      const Scalar value = matrix.at(0, row, col);
      text.clear();
      append(text, value.real(), is_integer(matrix.type));
      if (row == 0 && guards_first_row && text.find('e') == std::string::npos) text += ".0";
      if (is_complex(matrix.type)) {
        if (!std::signbit(value.imag())) text += '+';
        append(text, value.imag(), false);
        text += 'j';
      }
      text += col + 1 == layout.cols ? '\n' : separator;
      file.write(text);
    }
}

}  // namespace clgemm::matrix_io
