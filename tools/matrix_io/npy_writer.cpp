#include "core/text.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/npy_header.hpp"

#include <cstdlib>
#include <string>

namespace clgemm::matrix_io {
namespace {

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

}  // namespace

void write_npy(AtomicFile& file, const HostView& matrix) {
  const Layout& layout = matrix.layout;
  // NumPy has no bf16, and f32 holds all of its values.
  const Type stored = matrix.type == Type::bf16 ? Type::f32 : matrix.type;
  // A batch in Fortran order would interleave its matrices.
  const bool by_columns =
      layout.batch == 1 && std::abs(layout.row_stride) < std::abs(layout.col_stride);

  const char byte_order = size_of(stored) == 1 ? '|' : native_byte_order;
  const char kind = is_integer(stored) ? 'i' : is_complex(stored) ? 'c' : 'f';
  NpyHeader header{formatted("{}{}{}", byte_order, kind, size_of(stored)),
                   by_columns,
                   {layout.rows, layout.cols}};
  if (layout.batch != 1) header.shape.insert(header.shape.begin(), layout.batch);
  file.write(encode(header));
  write_rows(file, by_columns ? matrix.transposed() : matrix, stored);
}

}  // namespace clgemm::matrix_io
