// A window that slides over an image.
#pragma once

#include "core/types.hpp"

#include <clgemm/blas.h>

namespace clgemm::blas {

/// Member for member as Axis in cl_kernels/blas/window.cl. Tap t of place p lies on pixel
/// p * stride + origin + t * tap_step, or in the padding.
struct Axis {
  Index pixels, taps, places;
  Index stride, origin, tap_step;

  /// Whether each place has one tap, which lies on the pixel of its own number.
  bool is_identity() const { return taps == 1 && origin == 0 && places == pixels; }
};

struct SlidingWindow {
  /// Throws an Error for a window that makes no sense, or whose counts pass max_index.
  explicit SlidingWindow(const clgemm_window& window);

  /// channels * taps, or an Error as above.
  Index column_height(Index channels) const;

  Axis y, x;
  Index pixels, taps, places;
};

}  // namespace clgemm::blas
