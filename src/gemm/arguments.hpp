// Matrices and scalars as kernels take them: see cl_kernels/common/problem.cl.
#pragma once

#include "core/host_matrix.hpp"
#include "runtime/operand.hpp"

#include <array>
#include <bit>
#include <cstdint>

namespace clgemm::engine::arguments {

struct View {
  std::int64_t offset, row_stride, col_stride, batch_stride;
  std::int64_t conjugate;
};

/// Two f32, two f64 or one i32.
using Scalar = std::array<std::uint64_t, 2>;

/// `scale` turns the layout's units into reals.
inline View argument(const Layout& layout, Index scale = 1, bool conjugate = false) {
  return {layout.offset * scale, layout.row_stride * scale, layout.col_stride * scale,
          layout.batch_stride * scale, conjugate ? 1 : 0};
}

/// That of blocks counts bytes.
inline View argument(const runtime::View& view) {
  return argument(view.stored().layout, parts_of(view.type), view.conjugate);
}

/// The value has passed checked_scalar().
inline Scalar argument(clgemm::Scalar value, Type input) {
  const auto word = [](auto bits) { return std::bit_cast<std::uint64_t>(bits); };
  if (is_double(input)) return {word(value.real()), word(value.imag())};
  if (is_integer(input)) return {word(std::array{static_cast<std::int32_t>(value.real()), 0})};
  return {word(std::array{static_cast<float>(value.real()), static_cast<float>(value.imag())})};
}

}  // namespace clgemm::engine::arguments
