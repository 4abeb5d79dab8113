// Matrices and scalars as kernels take them: see cl_kernels/common/problem.cl.
#pragma once

#include "core/host_matrix.hpp"
#include "runtime/operand.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

namespace clgemm::engine::arguments {

struct View {
  std::int64_t offset, row_stride, col_stride, batch_stride;
  std::int64_t conjugate;
};

/// Two f32, two f64 or one i32.
using Scalar = std::array<std::byte, 16>;

/// `scale` turns the layout's units into reals.
inline View argument(const Layout& layout, Index scale = 1, bool conjugate = false) {
  return {layout.offset * scale, layout.row_stride * scale, layout.col_stride * scale,
          layout.batch_stride * scale, conjugate ? 1 : 0};
}

inline View argument(const runtime::View& view) {
  return argument(view.layout, parts_of(view.type), view.conjugate);
}

inline Scalar argument(clgemm::Scalar value, Type input) {
  Scalar bytes{};
  const Type type = is_integer(input) ? Type::i32 : is_double(input) ? Type::c64 : Type::c32;
  store_element(type, bytes.data(), 0, value);
  return bytes;
}

}  // namespace clgemm::engine::arguments
