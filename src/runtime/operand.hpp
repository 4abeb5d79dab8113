// A caller's view, checked against the buffer under it.
#pragma once

#include "core/footprint.hpp"
#include "runtime/opencl.hpp"

namespace clgemm::runtime {

/// Stands for a call's scratch memory, which is taken only once all of its steps are known.
cl_mem scratch_buffer();

/// A view as the caller gave it, or one of the scratch.
struct View {
  const char* name = "";
  cl_mem buffer = nullptr;
  Type type = Type::f32;
  Layout layout;
  bool conjugate = false;
  Structure structure = {};
  Index first_byte = 0;  ///< Of the buffer, at which index 0 lies. It is 0 unless there are blocks.
  bool in_panels = false;  ///< See core/panels.hpp.

  View transposed() const {
    View view = *this;
    view.layout = layout.transposed();
    view.structure = structure.transposed();
    return view;
  }
  View conjugated(bool wanted = true) const {
    View view = *this;
    view.conjugate = conjugate != wanted;
    return view;
  }
  /// Of a dense matrix. The block has no structure.
  View block(Index row, Index col, Index rows, Index cols) const {
    return {name, buffer, type, layout.block(row, col, rows, cols), conjugate, {}, first_byte};
  }

  /// Whether it has blocks, and those run along its rows.
  bool has_blocks_in_rows() const {
    return has_blocks(type) && layout.cols > 1 && layout.col_stride == 1;
  }
  /// The memory that it takes: itself, its whole panels, or if it has blocks, their bytes as i8.
  View stored() const;
};

enum class Access { read, write, read_write };

/// Where a view's buffer lies: in which memory, and from which byte of it.
struct Placement {
  const void* memory = nullptr;  ///< The parent buffer. Null for the caller's host memory.
  Index origin = 0;
  bool readable = true;
  /// The byte of the parent buffer. A kernel may see the host's memory, or a copy that the driver
  /// has aligned as it does its own buffers.
  Index origin_in_copy = 0;

  /// Whether the byte at `offset` is aligned to `unit`, whichever of the two a kernel sees.
  bool aligns(Index offset, Index unit) const {
    return (origin + offset) % unit == 0 && (origin_in_copy + offset) % unit == 0;
  }
};

/// Throws unless the type is known, the extents are not negative, the indices are of a sane size,
/// the rows or columns of a matrix keep clear of each other, and blocks are whole.
void check_layout(const View& view);

/// Throws unless the view, which has passed check_layout and is not empty, lies inside so many
/// bytes. `memory` is what the message calls them.
void check_fit(const View& view, std::size_t bytes, const char* memory);

/// Throws unless such a view lies inside a buffer of this context that allows `access`.
Placement locate(const View& view, Access access, const cl::Context& context);

/// For an output that is not empty: no two of its elements may share memory.
void check_output(const View& view);

/// Throws if an output, where it was located, shares memory with another view.
void check_apart(const View& output, const Placement& where, const View& other,
                 const Placement& others);

/// Throws an Error that names the view as the operand at fault.
[[noreturn]] void refuse(Status status, const View& view, const std::string& cause);

}  // namespace clgemm::runtime
