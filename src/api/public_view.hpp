// For callers of the public interface that keep their matrices as Layouts.
#pragma once

#include "core/structure.hpp"

#include <clgemm/clgemm.h>

namespace clgemm {

inline clgemm_matrix public_view(cl_mem buffer, Type type, const Layout& at, bool conjugate,
                                 const Structure& structure = {}) {
  const auto flag = [](bool set, uint32_t bit) { return set ? bit : 0; };
  const Band band = structure.band.value_or(Band{});
  return {.buffer = buffer,
          .type = static_cast<clgemm_type>(type),
          .flags = flag(conjugate, CLGEMM_CONJUGATE) |
                   flag(structure.triangle == Triangle::lower, CLGEMM_LOWER) |
                   flag(structure.triangle == Triangle::upper, CLGEMM_UPPER) |
                   flag(structure.unit_diagonal, CLGEMM_UNIT_DIAGONAL) |
                   flag(structure.band.has_value(), CLGEMM_BANDED) |
                   flag(structure.packed, CLGEMM_PACKED),
          .offset = at.offset,
          .rows = at.rows,
          .cols = at.cols,
          .row_stride = at.row_stride,
          .col_stride = at.col_stride,
          .batch = at.batch,
          .batch_stride = at.batch_stride,
          .below = band.below,
          .above = band.above};
}

}  // namespace clgemm
