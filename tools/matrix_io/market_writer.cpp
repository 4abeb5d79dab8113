#include "matrix_io/formats.hpp"

#include <fmt/format.h>

#include <iterator>

namespace clgemm::matrix_io {

void write_market(AtomicFile& file, const HostView& matrix) {
  const Layout& layout = matrix.layout;
  const bool complex = is_complex(matrix.type);
  file.write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                         complex ? "complex" : "real", layout.rows, layout.cols));
  if (layout.empty()) return;

  fmt::memory_buffer text;
  for (Index col = 0; col < layout.cols; ++col)
    for (Index row = 0; row < layout.rows; ++row) {
      // The digits of the f64, whatever the type: f32's shorter ones read back as another f64.
      const Scalar value = matrix.at(0, row, col);
      text.clear();
      if (complex)
        fmt::format_to(std::back_inserter(text), "{} {}\n", value.real(), value.imag());
      else
        fmt::format_to(std::back_inserter(text), "{}\n", value.real());
      file.write({text.data(), text.size()});
    }
}

}  // namespace clgemm::matrix_io
