// Matrices in host memory, of any element type.
#pragma once

#include "core/bytes.hpp"
#include "core/layout.hpp"
#include "core/types.hpp"

#include <cstddef>
#include <span>
#include <vector>

namespace clgemm {

/// Element `index` of an array of `type`. Every type converts to Scalar exactly.
Scalar load_element(Type type, const void* data, Index index);

/// Rounds to nearest, ties to even. A real type drops the imaginary part. An integer type wraps,
/// and holds one fixed value, not 0, for NaN and Inf. Beyond its range, e4m3 has NaN. Blocks
/// cannot be stored.
void store_element(Type type, void* data, Index index, Scalar value);

/// As store_element, for a run of real numbers. A complex element takes two.
void store_reals(Type type, void* data, std::span<const double> values);

/// Stores one value in `count` elements.
void fill_elements(Type type, void* data, Index count, Scalar value);

/// The value that an element of `type` holds after `value` is stored in it.
Scalar round_to(Type type, Scalar value);

/// A read-only view of memory that someone else owns.
struct HostView {
  const void* data = nullptr;
  Type type = Type::f32;
  Layout layout;
  bool conjugate = false;

  Scalar at(Index entry, Index row, Index col) const {
    const Scalar value = load_element(type, data, layout.index(entry, row, col));
    return conjugate ? std::conj(value) : value;
  }
  HostView transposed() const { return {data, type, layout.transposed(), conjugate}; }
  HostView conjugated() const { return {data, type, layout, !conjugate}; }
};

/// A batch of matrices and the memory under it.
struct HostMatrix {
  Type type = Type::f32;
  Layout layout;
  Bytes bytes;

  HostMatrix() = default;
  /// Allocates layout.end() elements, all zero.
  HostMatrix(Type element_type, const Layout& where)
      : type(element_type),
        layout(where),
        bytes(static_cast<std::size_t>(format_of(element_type).bytes(where.end()))) {}

  HostView view() const { return {bytes.data(), type, layout}; }
  Scalar at(Index entry, Index row, Index col) const { return view().at(entry, row, col); }
  void set(Index entry, Index row, Index col, Scalar value) {
    store_element(type, bytes.data(), layout.index(entry, row, col), value);
  }

  /// Sets all of the memory, the gaps between the elements too.
  void fill(Scalar value) {
    fill_elements(type, bytes.data(), std::ssize(bytes) / size_of(type), value);
  }

  /// Sets each element to value(entry, row, col).
  template <class Function>
  void generate(Function&& value) {
    for (Index entry = 0; entry < layout.batch; ++entry)
      for (Index row = 0; row < layout.rows; ++row)
        for (Index col = 0; col < layout.cols; ++col) set(entry, row, col, value(entry, row, col));
  }
};

}  // namespace clgemm
