#include "api/arguments.hpp"

#include "core/text.hpp"

namespace clgemm::api {

Structure read_structure(std::uint32_t flags, Band band, const char* name) {
  const auto has = [&](std::uint32_t bits) { return (flags & bits) == bits; };
  const auto forbid = [&](bool found, const char* what) {
    if (found) runtime::refuse(Status::invalid_argument, {name}, formatted("the view {}", what));
  };
  forbid(has(CLGEMM_LOWER | CLGEMM_UPPER), "is both lower and upper");
  forbid(has(CLGEMM_BANDED | CLGEMM_PACKED), "is both banded and packed");
  forbid(!has(CLGEMM_BANDED) && (band.below != 0 || band.above != 0),
         "counts diagonals, but lacks CLGEMM_BANDED");
  return {has(CLGEMM_LOWER)   ? Triangle::lower
          : has(CLGEMM_UPPER) ? Triangle::upper
                              : Triangle::both,
          has(CLGEMM_UNIT_DIAGONAL), has(CLGEMM_PACKED),
          has(CLGEMM_BANDED) ? std::optional(band) : std::nullopt};
}

runtime::View at_byte(runtime::View view, Index byte_offset) {
  if (byte_offset == 0) return view;
  const int unit = has_blocks(view.type) ? alignment_of(view.type) : size_of(view.type);
  if (byte_offset < 0 || byte_offset > max_index || byte_offset % unit != 0) {
    runtime::refuse(
        Status::invalid_stride, view,
        formatted("its byte offset is {}, but for {} must be a multiple of {} from 0 to 2^56",
                  byte_offset, name_of(view.type), unit));
  }
  if (has_blocks(view.type)) {
    view.first_byte = byte_offset;
  } else {
    view.layout.offset = std::min(view.layout.offset, 2 * max_index) + byte_offset / unit;
  }
  return view;
}

runtime::View read_factor(const clgemm_matrix* matrix, const char* name) {
  if (matrix == nullptr || (matrix->flags & CLGEMM_PANELS) == 0)
    return read_plain_view(matrix, name);
  clgemm_matrix unmarked = *matrix;
  unmarked.flags &= ~CLGEMM_PANELS;
  runtime::View view = read_plain_view(&unmarked, name);
  view.in_panels = true;
  return view;
}

void check_wait_list(const cl_event* events, std::size_t count) {
  if (count > 0) required(events, "wait_for");
  for (std::size_t i = 0; i < count; ++i) {
    if (events[i] == nullptr)
      throw Error(Status::invalid_argument, formatted("event {} of the wait list is null", i));
  }
}

}  // namespace clgemm::api
