#include "core/text.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/npy_header.hpp"

#include <cstdlib>
#include <string>

namespace clgemm::matrix_io {
namespace {

std::vector<Index> shape_of(const Layout& layout, const Axes& axes) {
  std::vector<Index> shape;
  if (axes.batch || layout.batch != 1) shape.push_back(layout.batch);
  if (axes.rows || layout.rows != 1) shape.push_back(layout.rows);
  if (axes.cols || layout.cols != 1) shape.push_back(layout.cols);
  return shape;
}

}  // namespace

void write_npy(AtomicFile& file, const HostView& matrix, const Axes& axes) {
  const Layout& layout = matrix.layout;
  // NumPy has no bf16, and f32 holds all of its values.
  const Type stored = matrix.type == Type::bf16 ? Type::f32 : matrix.type;
  // A batch in Fortran order would interleave its matrices.
  const bool by_columns =
      layout.batch == 1 && std::abs(layout.row_stride) < std::abs(layout.col_stride);

  const char byte_order = size_of(stored) == 1 ? '|' : native_byte_order;
  const char kind = is_integer(stored) ? 'i' : is_complex(stored) ? 'c' : 'f';
  file.write(encode({formatted("{}{}{}", byte_order, kind, size_of(stored)), by_columns,
                     shape_of(layout, axes)}));
  write_rows(file, by_columns ? matrix.transposed() : matrix, stored);
}

}  // namespace clgemm::matrix_io
