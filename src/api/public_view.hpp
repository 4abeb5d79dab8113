// For callers of the public interface that keep their matrices as Layouts.
#pragma once

#include "core/layout.hpp"

#include <clgemm/clgemm.h>

namespace clgemm {

inline clgemm_matrix public_view(cl_mem buffer, Type type, const Layout& at, bool conjugate) {
  return {.buffer = buffer,
          .type = static_cast<clgemm_type>(type),
          .flags = conjugate ? CLGEMM_CONJUGATE : 0,
          .offset = at.offset,
          .rows = at.rows,
          .cols = at.cols,
          .row_stride = at.row_stride,
          .col_stride = at.col_stride,
          .batch = at.batch,
          .batch_stride = at.batch_stride};
}

}  // namespace clgemm
