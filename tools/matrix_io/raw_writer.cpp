#include "matrix_io/formats.hpp"

#include <cstdlib>
#include <string>

namespace clgemm::matrix_io {

void write_rows(AtomicFile& file, const HostView& matrix, Type stored) {
  const Layout& layout = matrix.layout;
  if (layout.empty()) return;
  std::string bytes(layout.cols * size_of(stored), '\0');
  for (Index entry = 0; entry < layout.batch; ++entry)
    for (Index row = 0; row < layout.rows; ++row) {
      for (Index col = 0; col < layout.cols; ++col)
        store_element(stored, bytes.data(), col, matrix.at(entry, row, col));
      file.write(bytes);
    }
}

void write_raw(AtomicFile& file, const HostView& matrix) {
  const bool by_columns = std::abs(matrix.layout.row_stride) < std::abs(matrix.layout.col_stride);
  write_rows(file, by_columns ? matrix.transposed() : matrix, matrix.type);
}

}  // namespace clgemm::matrix_io
