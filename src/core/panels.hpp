// The layout of prepared weights that a CPU's micro-kernels read where it lies. See also
// cl_kernels/common/panels.cl.
//
// A panel is 16 lines along k: columns of B, or rows of A. It takes the memory that they would at
// their stride, but holds the first 32-bit word of each, then the second of each, and so on. Lines
// are padded with zeros to whole squares of 16 words, and the last panel to 16 lines.
#pragma once

#include "core/arithmetic.hpp"
#include "core/layout.hpp"

namespace clgemm {

inline constexpr Index panel_lines = 16;

constexpr bool fits_panels(Type type) {
  return type == Type::f32 || type == Type::bf16 || type == Type::i8;
}

/// The memory that such lines take. They are the rows of both layouts.
constexpr Layout whole_panels(Layout lines, Type type) {
  lines.rows = round_up(lines.rows, panel_lines);
  lines.cols = round_up(lines.cols, 64 / size_of(type));
  return lines;
}

}  // namespace clgemm
