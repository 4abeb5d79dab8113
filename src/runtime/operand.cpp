#include "runtime/operand.hpp"

#include "core/panels.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace clgemm::runtime {
namespace {

/// The strides of a band or a packed matrix are not what their user gave.
std::string describe(const View& view) {
  const Layout& at = view.layout;
  if (view.structure.packed)
    return formatted("{} x {}, packed, at offset {}", at.rows, at.cols, at.offset);
  if (!view.structure.band) return describe(at);
  return formatted("{} x {} in a band of {} below and {} above, with leading dimension {},",
                   at.rows, at.cols, view.structure.band->below, view.structure.band->above,
                   std::abs(at.row_stride + at.col_stride));
}

// Not through cl::Buffer, whose retain and release would show in the time of a small call.
template <class Value>
Value ask(const View& view, cl_mem buffer, cl_mem_info question) {
  std::array<Value, 1> answer{};
  const cl_int code = clGetMemObjectInfo(buffer, question, sizeof answer, answer.data(), nullptr);
  if (code == CL_INVALID_MEM_OBJECT) {
    throw Error(Status::invalid_buffer, formatted("{}: the buffer is not valid", view.name),
                view.name, code);
  }
  check(code, "clGetMemObjectInfo");
  return answer[0];
}

void check_band(const View& view, const Band& band) {
  const Layout& layout = view.layout;
  const Index width = band.below + 1 + band.above;
  const Index spacing = std::abs(layout.row_stride + layout.col_stride);
  const Index step = std::min(std::abs(layout.row_stride), std::abs(layout.col_stride));
  if (spacing / std::max<Index>(step, 1) >= width) return;
  refuse(Status::invalid_stride, view,
         formatted("a band of {0} diagonals runs into itself: its leading dimension is {1}, but "
                   "must be at least {0}",
                   width, spacing));
}

void check_blocks(const View& view) {
  const Layout lines = view.has_blocks_in_rows() ? view.layout : view.layout.transposed();
  const int length = format_of(view.type).block_length;
  if (lines.col_stride != 1) {
    refuse(Status::invalid_stride, view,
           formatted("{} has no stride of 1 for blocks of {} to run along", describe(view),
                     name_of(view.type)));
  }
  const auto check_whole = [&](Status status, const char* what, Index value) {
    if (value % length == 0) return;
    refuse(status, view,
           formatted("its {} is {}, but {} comes in blocks of {} elements", what, value,
                     name_of(view.type), length));
  };
  check_whole(Status::invalid_shape, "length along the blocks", lines.cols);
  check_whole(Status::invalid_stride, "leading dimension", lines.rows > 1 ? lines.row_stride : 0);
  check_whole(Status::invalid_stride, "batch stride", lines.batch > 1 ? lines.batch_stride : 0);
  check_whole(Status::invalid_stride, "offset", lines.offset);
}

void check_panels(const View& view) {
  const Layout lines = view.layout.col_stride == 1 ? view.layout : view.layout.transposed();
  const auto is_whole = [&](Index elements) {
    return elements % (panel_lines * lines.row_stride) == 0;
  };
  if (fits_panels(view.type) && lines.col_stride == 1 &&
      lines.row_stride == whole_panels(lines, view.type).cols && is_whole(lines.offset) &&
      (lines.batch == 1 || is_whole(lines.batch_stride)))
    return;
  refuse(Status::invalid_stride, view,
         formatted("it has CLGEMM_PANELS, but no weights are prepared as {} of {}", describe(view),
                   name_of(view.type)));
}

/// A sub-buffer's host address should be its parent's plus its origin. Intel's CPU runtime adds its
/// size instead.
bool adds_size_to_host_address(const cl::Context& context) {
  std::array<char, 2> memory{};
  cl::Buffer whole(context, CL_MEM_USE_HOST_PTR, memory.size(), memory.data());
  const cl_buffer_region first_byte{0, 1};
  const cl::Buffer part = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &first_byte);
  return part.getInfo<CL_MEM_HOST_PTR>() != memory.data();
}

}  // namespace

View View::stored() const {
  if (in_panels) {
    View whole = *this;
    whole.layout = layout.col_stride == 1 ? whole_panels(layout, type)
                                          : whole_panels(layout.transposed(), type).transposed();
    return whole;
  }
  if (!has_blocks(type)) return *this;
  const Format format = format_of(type);
  const auto bytes = [&](Index elements) {
    return elements / format.block_length * format.block_bytes;
  };
  const Layout lines = has_blocks_in_rows() ? layout : layout.transposed();
  const Layout all{lines.rows,
                   bytes(lines.cols),
                   lines.rows > 1 ? bytes(lines.row_stride) : 0,
                   1,
                   first_byte + bytes(lines.offset),
                   lines.batch,
                   lines.batch > 1 ? bytes(lines.batch_stride) : 0};
  return {name, buffer, Type::i8, has_blocks_in_rows() ? all : all.transposed()};
}

void refuse(Status status, const View& view, const std::string& cause) {
  throw Error(status, formatted("{}: {}", view.name, cause), view.name);
}

void check_layout(const View& view) {
  const Layout& layout = view.layout;
  if (std::ranges::find(all_types, view.type) == all_types.end()) {
    refuse(Status::invalid_argument, view,
           formatted("{} is not an element type", static_cast<int>(view.type)));
  }
  if (layout.rows < 0 || layout.cols < 0 || layout.batch < 0)
    refuse(Status::invalid_shape, view, describe(layout) + " has a negative extent");
  const std::optional<Band>& band = view.structure.band;
  if (band &&
      (std::min(band->below, band->above) < 0 || std::max(band->below, band->above) > max_index)) {
    refuse(
        Status::invalid_shape, view,
        formatted("a band cannot have {} diagonals below and {} above", band->below, band->above));
  }
  if (layout.empty()) return;
  if (view.in_panels && hull_of(layout, view.structure)) check_panels(view);
  if (!hull_of(layout, view.structure) || !hull_of(view.stored().layout, view.structure))
    refuse(Status::invalid_shape, view, describe(layout) + " is too large for any memory");
  if (has_blocks(view.type)) check_blocks(view);
  if (band) return check_band(view, *band);
  if (view.structure.packed && (layout.row_stride == 0) == (layout.col_stride == 0)) {
    refuse(Status::invalid_stride, view,
           "a packed matrix has a stride along its rows or down its columns, and 0 for the other");
  }

  // A stride of 0 is a broadcast. Any other way for a matrix to meet itself is a mistake.
  if (layout.row_stride != 0 && layout.col_stride != 0 &&
      overlaps_itself({layout.rows, layout.cols, layout.row_stride, layout.col_stride})) {
    refuse(Status::invalid_stride, view,
           formatted("{} runs into itself: the leading dimension must be at least {} if it is "
                     "row-major, or {} if it is column-major",
                     describe(layout), layout.cols, layout.rows));
  }
}

void check_fit(const View& view, std::size_t bytes, const char* memory) {
  const View stored = view.stored();
  const char* units = has_blocks(view.type) ? "bytes" : "elements";
  const auto held =
      static_cast<Index>(std::min<std::size_t>(bytes / size_of(stored.type), INT64_MAX));
  const auto [lowest, highest] = reach_of(hull_of(stored.layout, view.structure).value()).value();
  if (lowest < 0) {
    refuse(Status::buffer_too_small, view,
           formatted("{} starts {} {} before the {}", describe(view), -lowest, units, memory));
  }
  if (highest >= held) {
    refuse(Status::buffer_too_small, view,
           formatted("{} needs {} {}; the {} holds {}", describe(view), highest + 1, units, memory,
                     held));
  }
}

void check_output(const View& view) {
  if (overlaps_itself(hull_of(view.layout, view.structure).value()))
    refuse(Status::overlap, view, describe(view) + " has elements that share memory");
}

void check_apart(const View& output, const Placement& where, const View& other,
                 const Placement& others) {
  const auto footprint = [](const View& view, const Placement& placement) {
    return Footprint{view.layout, size_of(view.type), placement.origin, view.structure};
  };
  if (where.memory == others.memory &&
      overlaps(footprint(other.stored(), others), footprint(output, where)))
    refuse(Status::overlap, output, formatted("it shares memory with {}", other.name));
}

cl_mem scratch_buffer() {
  static std::max_align_t no_buffer_is_here;
  return reinterpret_cast<cl_mem>(&no_buffer_is_here);
}

Placement locate(const View& view, Access access, const cl::Context& context) {
  cl_mem buffer = view.buffer;
  if (buffer == scratch_buffer()) return {buffer};
  if (buffer == nullptr) refuse(Status::invalid_buffer, view, "the buffer is null");
  if (ask<cl_mem_object_type>(view, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    refuse(Status::invalid_buffer, view, "the memory object is not a buffer");
  if (ask<cl_context>(view, buffer, CL_MEM_CONTEXT) != context())
    refuse(Status::invalid_buffer, view, "the buffer is of another context than the queue");

  auto flags = ask<cl_mem_flags>(view, buffer, CL_MEM_FLAGS);
  const bool readable = (flags & CL_MEM_WRITE_ONLY) == 0;
  if (access != Access::write && !readable)
    refuse(Status::invalid_buffer, view, "the buffer is write-only, and the call must read it");
  if (access != Access::read && (flags & CL_MEM_READ_ONLY) != 0)
    refuse(Status::invalid_buffer, view, "the buffer is read-only, and the call must write it");

  const auto bytes = ask<std::size_t>(view, buffer, CL_MEM_SIZE);
  check_fit(view, bytes, "buffer");

  const int part = view.in_panels ? 64 : alignment_of(view.type);
  Placement placement{buffer, 0, readable};
  std::intptr_t skew = 0;  // From the whole buffer's host address to the one that `buffer` gives.
  if (auto* const parent = ask<cl_mem>(view, buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    placement.origin = static_cast<Index>(ask<std::size_t>(view, buffer, CL_MEM_OFFSET));
    placement.origin_in_copy = placement.origin;
    placement.memory = parent;
    // Intel's CPU runtime disowns a parent that the program has released.
    if (clGetMemObjectInfo(parent, CL_MEM_FLAGS, sizeof flags, &flags, nullptr) == CL_SUCCESS) {
      buffer = parent;
    } else if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
      skew = adds_size_to_host_address(context) ? static_cast<Index>(bytes) : placement.origin;
    }
  }
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    placement.memory = nullptr;
    placement.origin += ask<std::intptr_t>(view, buffer, CL_MEM_HOST_PTR) - skew;
  }
  if (placement.origin % part != 0) {
    refuse(Status::invalid_buffer, view,
           formatted("the host memory under the buffer is not aligned to {} bytes", part));
  }
  return placement;
}

}  // namespace clgemm::runtime
