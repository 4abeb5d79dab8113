// Where the elements of a batch of matrices lie in a run of memory.
#pragma once

#include "core/types.hpp"

#include <compare>
#include <cstdlib>

namespace clgemm {

enum class Order { row_major, col_major };

/// Element (entry, row, col) is at offset + entry * batch_stride + row * row_stride +
/// col * col_stride. A stride of 0 repeats an element.
struct Layout {
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;
  Index offset = 0;
  Index batch = 1;
  Index batch_stride = 0;

  /// Matrices without padding, one after another.
  static constexpr Layout dense(Index rows, Index cols, Order order = Order::row_major,
                                Index batch = 1) {
    const bool by_rows = order == Order::row_major;
    return {rows, cols, by_rows ? cols : 1, by_rows ? 1 : rows, 0, batch, rows * cols};
  }

  constexpr Index index(Index entry, Index row, Index col) const {
    return offset + entry * batch_stride + row * row_stride + col * col_stride;
  }

  constexpr bool empty() const { return rows == 0 || cols == 0 || batch == 0; }

  /// Whether it is nearer to contiguous along its rows than down its columns.
  bool lies_along_rows() const {
    return rows == 1 || (cols > 1 && std::abs(col_stride) <= std::abs(row_stride));
  }

  constexpr Layout transposed() const {
    return {cols, rows, col_stride, row_stride, offset, batch, batch_stride};
  }

  constexpr Layout block(Index row, Index col, Index height, Index width) const {
    return {height, width, row_stride, col_stride, index(0, row, col), batch, batch_stride};
  }

  /// Stretches each extent of 1 to the one given, as NumPy does.
  constexpr Layout broadcast(Index to_rows, Index to_cols, Index to_batch) const {
    return {to_rows, to_cols,  rows == 1 ? 0 : row_stride,   cols == 1 ? 0 : col_stride,
            offset,  to_batch, batch == 1 ? 0 : batch_stride};
  }

  /// One past the highest index: how many elements the memory must hold.
  constexpr Index end() const {
    if (empty()) return 0;
    return 1 + index(batch_stride > 0 ? batch - 1 : 0, row_stride > 0 ? rows - 1 : 0,
                     col_stride > 0 ? cols - 1 : 0);
  }

  auto operator<=>(const Layout&) const = default;
};

}  // namespace clgemm
