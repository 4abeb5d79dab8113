// An array of any number of axes, as the library's views see it.
#pragma once

#include <clgemm/blas.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace clgemm::python {

using Index = std::int64_t;

struct Axis {
  Index extent, stride;
};

/// How the last axes of an array make a matrix. _operands.py describes the members.
struct Structure {
  std::size_t row_axes, col_axes;
  bool is_stack;
  std::uint32_t flags;
  bool transposed;
  std::array<Index, 3> band;  ///< Its rows, and its diagonals below and above.
};

/// What an array takes for one element.
struct Item {
  clgemm_type type;
  Index size;
  Index length;  ///< The numbers in it: more than 1 for a block.
};

struct View {
  clgemm_matrix first;      ///< The first matrix of the batch, or the first stack.
  std::vector<Axis> batch;  ///< The other axes.
  std::string name;
  bool read = true, written = false;
  bool is_prepared = false;  ///< If so, it is on the device even beside NumPy's arrays.
  Item item;
  Index begin = 0, end = 0;  ///< The bytes of the buffer that the whole array spans.
  bool tangled = false;      ///< Two of its elements may share memory.

  /// A view of no memory yet. Strides and offsets count bytes, as NumPy's do.
  View(std::string operand, bool is_read, bool is_written, Item stored,
       const std::vector<Index>& shape, const std::vector<Index>& strides,
       const Structure& structure);

  /// Of prepared weights, whose layout only the library knows.
  View(std::string operand, const clgemm_matrix& matrix, std::vector<Axis> axes);

  View at(cl_mem buffer, Index offset) const;

 private:
  void measure(std::vector<Axis> axes);
  Index elements(Index bytes, const char* what) const;
};

}  // namespace clgemm::python
