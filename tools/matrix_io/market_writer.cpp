#include "core/text.hpp"
#include "matrix_io/formats.hpp"

namespace clgemm::matrix_io {

void write_market(AtomicFile& file, const HostView& matrix) {
  const Layout& layout = matrix.layout;
  const bool complex = is_complex(matrix.type);
  const char* field = is_integer(matrix.type) ? "integer" : complex ? "complex" : "real";
  file.write(formatted("%%MatrixMarket matrix array {} general\n{} {}\n", field, layout.rows,
                       layout.cols));
  if (layout.empty()) return;

  for (Index col = 0; col < layout.cols; ++col)
    for (Index row = 0; row < layout.rows; ++row) {
      // The digits of the f64, whatever the type: f32's shorter ones read back as another f64.
      const Scalar value = matrix.at(0, row, col);
      file.write(complex ? formatted("{} {}\n", value.real(), value.imag())
                         : formatted("{}\n", value.real()));
    }
}

}  // namespace clgemm::matrix_io
