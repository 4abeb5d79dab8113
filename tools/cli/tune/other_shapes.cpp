#include "cli/tune/other_shapes.hpp"

#include "cli/product.hpp"
#include "core/arithmetic.hpp"

#include <algorithm>
#include <tuple>

namespace clgemm::cli {
namespace {

/// Extents and strides that differ by a multiple of this are aligned alike.
constexpr Index period = 16;

using Size = std::array<Index, 4>;  ///< m, n, k and the batch.

Size size_of(const Product& product) {
  return {product.m(), product.n(), product.k(), product.batch()};
}

Index elements_of(const Size& size) {
  const auto [m, n, k, batch] = size;
  return (m * k + k * n + m * n) * batch;
}

/// The first number from `least` on that is aligned like `model`.
Index aligned_like(Index model, Index least) {
  return least + ((model - least) % period + period) % period;
}

ProductOptions resized(ProductOptions options, const Size& size) {
  const auto [m, n, k, batch] = size;
  const Product old = make_product(options);
  const auto fit = [&](MatrixOptions& matrix, const Operand& before, Index rows, Index cols) {
    const Order order = matrix.order.value_or(options.order.value_or(Order::row_major));
    const bool by_rows = (order == Order::row_major) != matrix.transpose;
    const Layout& was = before.layout;
    const Index ld = aligned_like(by_rows ? was.row_stride : was.col_stride, by_rows ? cols : rows);
    matrix.ld = ld;
    matrix.offset %= period;
    matrix.stride = was.batch_stride == 0 && old.batch() > 1
                        ? 0
                        : aligned_like(was.batch_stride, ld * (by_rows ? rows : cols));
  };
  fit(options.a, old.a, m, k);
  fit(options.b, old.b, k, n);
  fit(options.c, old.c, m, n);
  std::tie(options.m, options.n, options.k, options.batch) = std::tuple(m, n, k, batch);
  return options;
}

}  // namespace

ProductOptions shrunk(const ProductOptions& product) {
  constexpr Index most_elements = Index{1} << 20;
  Size size = size_of(make_product(product));
  while (elements_of(size) > most_elements) {
    Index& longest = *std::ranges::max_element(size);
    longest = aligned_like(longest, longest / 2);
  }
  return resized(product, size);
}

std::vector<ProductOptions> shapes_around(const ProductOptions& product) {
  const Size size = size_of(make_product(product));
  const auto step = [&](int axis) { return round_down(size[axis] / 5, period); };
  std::vector<Size> seen{size};
  std::vector<ProductOptions> shapes;
  for (const Size& change : {Size{1, 3, 5, 0}, Size{step(0), step(1), step(2), 0},
                             Size{-3, -1, -1, -1}, Size{-step(0), -step(1), -step(2), 0},
                             Size{1, 0, period, 0}, Size{0, -1, 0, 0}, Size{0, 0, period, 0}}) {
    Size other{};
    std::ranges::transform(size, change, other.begin(),
                           [](Index extent, Index by) { return std::max<Index>(extent + by, 1); });
    if (std::ranges::count(seen, other) == 0) shapes.push_back(resized(product, other));
    seen.push_back(other);
  }
  return shapes;
}

}  // namespace clgemm::cli
