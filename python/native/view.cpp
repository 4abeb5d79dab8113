#include "view.hpp"

#include <clgemm/types.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace clgemm::python {
namespace {

/// No count of elements or bytes may pass this, so that those of all axes can be added up.
constexpr Index most = Index{1} << 56;

[[noreturn]] void refuse_size(const std::string& name) {
  throw Error(Status::invalid_shape,
              name + ": its shape, strides or offset are too large for any memory", name);
}

/// Removes the last `count` axes, which are evenly spaced, and returns them as one.
Axis take_last(std::vector<Axis>& axes, std::size_t count) {
  Axis whole{1, 0};
  for (; count > 0; --count, axes.pop_back()) {
    if (whole.extent == 1) whole.stride = axes.back().stride;
    whole.extent *= axes.back().extent;
  }
  return whole;
}

clgemm_matrix matrix_of(clgemm_type type, Axis down, Axis across, const Structure& structure) {
  if ((structure.flags & CLGEMM_BANDED) != 0) {
    const auto [rows, below, above] = structure.band;
    return clgemm_col_major_banded(nullptr, type, rows, down.extent, below, above, 0);
  }
  if ((structure.flags & CLGEMM_PACKED) != 0) {
    const auto order = static_cast<Index>(std::sqrt(2 * static_cast<double>(down.extent)));
    clgemm_matrix matrix = clgemm_col_major_packed(nullptr, type, order);
    if (order > 1) matrix.row_stride = down.stride;
    return matrix;
  }
  clgemm_matrix matrix = clgemm_row_major(nullptr, type, down.extent, across.extent, 0);
  matrix.row_stride = down.stride;
  matrix.col_stride = across.stride;
  return matrix;
}

}  // namespace

View::View(std::string operand, bool is_read, bool is_written, Item stored,
           const std::vector<Index>& shape, const std::vector<Index>& strides,
           const Structure& structure)
    : name(std::move(operand)), read(is_read), written(is_written), item(stored) {
  batch.reserve(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i)
    batch.push_back({shape[i], shape[i] > 1 ? elements(strides.at(i), "stride") : 0});
  if (std::ranges::count(shape, 0) == 0) measure(batch);
  if (item.length > 1) {
    Axis& blocks = batch.back();
    for (Axis& axis : std::span(batch).first(batch.size() - 1)) axis.stride *= item.length;
    blocks = {blocks.extent * item.length, blocks.extent > 1 ? blocks.stride : 1};
  }

  const Axis across = take_last(batch, structure.col_axes);
  const Axis down = take_last(batch, structure.row_axes);
  first = matrix_of(item.type, down, across, structure);
  if (structure.is_stack) {
    const Axis stack = take_last(batch, 1);
    first.batch = stack.extent;
    first.batch_stride = stack.stride;
  }
  first.flags |= structure.flags;
  if (structure.transposed) first = clgemm_transposed(first);
}

View::View(std::string operand, const clgemm_matrix& matrix, std::vector<Axis> axes)
    : first(matrix),
      batch(std::move(axes)),
      name(std::move(operand)),
      is_prepared(true),
      item{matrix.type, 1, 1} {}

View View::at(cl_mem buffer, Index offset) const {
  View placed = *this;
  placed.first.buffer = buffer;
  if (item.length > 1) {
    if (offset > most || offset < -most) refuse_size(name);
    placed.first.byte_offset = offset;
  } else {
    placed.first.offset += elements(offset, "offset");
  }
  placed.begin += offset;
  placed.end += offset;
  return placed;
}

void View::measure(std::vector<Axis> axes) {
  std::erase_if(axes, [](Axis axis) { return axis.extent == 1; });
  std::ranges::sort(axes, {}, [](Axis axis) { return std::abs(axis.stride); });
  end = item.size;
  for (Index count = 1; const Axis axis : axes) {
    const Index step = axis.stride * item.size;
    if (axis.extent > most / std::max(count, std::abs(step))) refuse_size(name);
    count *= axis.extent;
    tangled = tangled || std::abs(step) < end - begin;
    (step < 0 ? begin : end) += (axis.extent - 1) * step;
  }
}

Index View::elements(Index bytes, const char* what) const {
  if (bytes > most || bytes < -most) refuse_size(name);
  if (bytes % item.size == 0) return bytes / item.size;
  throw Error(Status::invalid_stride,
              name + ": its " + what + " of " + std::to_string(bytes) +
                  " bytes is no multiple of " + (item.length > 1 ? "a block's " : "an element's ") +
                  std::to_string(item.size),
              name);
}

}  // namespace clgemm::python
