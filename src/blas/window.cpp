#include "blas/window.hpp"

#include "core/text.hpp"
#include "runtime/operand.hpp"

namespace clgemm::blas {
namespace {

[[noreturn]] void refuse(const std::string& cause, Status status = Status::invalid_shape) {
  runtime::refuse(status, {"window"}, cause);
}

Index checked_product(Index a, Index b, std::string_view what) {
  if (b != 0 && a > max_index / b)
    refuse(formatted("{} x {} {} are too many for any memory", a, b, what));
  return a * b;
}

Axis checked_axis(const clgemm_window_axis& axis, std::string_view name, bool flipped) {
  const auto member = [&](Index value, std::string_view what, Index least) {
    if (value < least)
      refuse(formatted("{}.{} is {}, but must be at least {}", name, what, value, least));
    if (value > max_index)
      refuse(formatted("{}.{} is {}, too large for any memory", name, what, value));
    return value;
  };
  const Index pixels = member(axis.image, "image", 0);
  const Index taps = member(axis.kernel, "kernel", 1);
  const Index padding = member(axis.padding, "padding", 0);
  const Index stride = std::max<Index>(member(axis.stride, "stride", 0), 1);
  const Index dilation = std::max<Index>(member(axis.dilation, "dilation", 0), 1);

  const Index span = checked_product(taps - 1, dilation, "pixels under it") + 1;
  const Index padded = pixels + 2 * padding;
  if (span > padded && pixels > 0) {
    refuse(formatted("its {} spans {} pixels, but the image with its padding has {}", name, span,
                     padded));
  }
  return {.pixels = pixels,
          .taps = taps,
          .places = span > padded ? 0 : (padded - span) / stride + 1,
          .stride = stride,
          .origin = (flipped ? span - 1 : 0) - padding,
          .tap_step = flipped ? -dilation : dilation};
}

}  // namespace

SlidingWindow::SlidingWindow(const clgemm_window& window)
    : y(checked_axis(window.height, "height", window.flipped == 1)),
      x(checked_axis(window.width, "width", window.flipped == 1)),
      pixels(checked_product(y.pixels, x.pixels, "pixels")),
      taps(checked_product(y.taps, x.taps, "taps")),
      places(checked_product(y.places, x.places, "places")) {
  if (window.flipped != 0 && window.flipped != 1)
    refuse(formatted("flipped is {}, but must be 0 or 1", window.flipped),
           Status::invalid_argument);
}

Index SlidingWindow::column_height(Index channels) const {
  return checked_product(channels, taps, "channels and taps");
}

}  // namespace clgemm::blas
