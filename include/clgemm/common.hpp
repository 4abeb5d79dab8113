// What <clgemm/clgemm.hpp> and <clgemm/check.hpp> share. This header does not need OpenCL.
#pragma once

#include <clgemm/common.h>
#include <clgemm/types.hpp>

#include <cstdint>
#include <optional>
#include <type_traits>

namespace clgemm {

/// The 16-bit types, as their bits.
struct Half {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

/// The Type of a C++ type. Specialise it for a 16-bit class of your own.
template <class T>
struct TypeOf {
  static_assert(!std::is_same_v<T, T>,
                "not an element type; for cl_half, which is only an integer, use clgemm::Half");
};
template <>
struct TypeOf<float> : std::integral_constant<Type, Type::f32> {};
template <>
struct TypeOf<double> : std::integral_constant<Type, Type::f64> {};
template <>
struct TypeOf<std::complex<float>> : std::integral_constant<Type, Type::c32> {};
template <>
struct TypeOf<std::complex<double>> : std::integral_constant<Type, Type::c64> {};
template <>
struct TypeOf<Half> : std::integral_constant<Type, Type::f16> {};
template <>
struct TypeOf<BFloat16> : std::integral_constant<Type, Type::bf16> {};
template <>
struct TypeOf<std::int8_t> : std::integral_constant<Type, Type::i8> {};
template <>
struct TypeOf<std::int32_t> : std::integral_constant<Type, Type::i32> {};

namespace detail {

/// Only the views of buffers can have a band.
template <class Raw, class = void>
inline constexpr bool has_band = false;
template <class Raw>
inline constexpr bool has_band<Raw, std::void_t<decltype(Raw::below)>> = true;

}  // namespace detail

/// A view of a batch of matrices, whose memory it does not own. Each method returns another.
template <class Raw>
struct View : Raw {
  using Raw::rows, Raw::cols, Raw::row_stride, Raw::col_stride, Raw::batch_stride;

  View() : Raw{} {}
  View(const Raw& view) : Raw(view) {}

  View transposed() const {
    View view = *this;
    std::swap(view.rows, view.cols);
    std::swap(view.row_stride, view.col_stride);
    if constexpr (detail::has_band<Raw>) std::swap(view.below, view.above);
    if ((view.flags & either_triangle) != 0) view.flags ^= either_triangle;
    return view;
  }

  View conjugated() const {
    View view = *this;
    view.flags ^= CLGEMM_CONJUGATE;
    return view;
  }

  /// The conjugate transpose.
  View adjoint() const { return transposed().conjugated(); }

  /// Say which triangle of a symmetric, Hermitian or triangular matrix is stored.
  View lower() const { return with_flags(either_triangle, CLGEMM_LOWER); }
  View upper() const { return with_flags(either_triangle, CLGEMM_UPPER); }
  View unit_diagonal() const { return with_flags(0, CLGEMM_UNIT_DIAGONAL); }

  /// The same matrix, so many elements further on.
  View shifted(std::int64_t elements) const {
    View view = *this;
    view.offset += elements;
    return view;
  }

  /// `height` x `width` elements from (row, col) on.
  View block(std::int64_t row, std::int64_t col, std::int64_t height, std::int64_t width) const {
    if (row < 0 || col < 0 || height < 0 || width < 0 || height > rows - row ||
        width > cols - col) {
      using std::to_string;
      throw Error(Status::invalid_shape, "a block of " + to_string(height) + " x " +
                                             to_string(width) + " at (" + to_string(row) + ", " +
                                             to_string(col) + ") leaves the " + to_string(rows) +
                                             " x " + to_string(cols) + " matrix");
    }
    if ((this->flags & CLGEMM_PANELS) != 0)
      throw Error(Status::invalid_argument, "weights that are prepared in panels have no blocks");
    if ((this->flags & CLGEMM_PACKED) != 0 ||
        ((this->flags & ~CLGEMM_CONJUGATE) != 0 && row != col)) {
      throw Error(Status::invalid_argument,
                  "a packed matrix has no blocks, and a triangle or a band only on its diagonal");
    }
    View view = shifted(row * row_stride + col * col_stride);
    view.rows = height;
    view.cols = width;
    return view;
  }

  /// `count` matrices, `stride` elements apart; by default, one straight after another.
  View batched(std::int64_t count, std::optional<std::int64_t> stride = std::nullopt) const {
    View view = *this;
    view.batch = count;
    view.batch_stride = stride.value_or(batch_stride);
    return view;
  }

 private:
  static constexpr std::uint32_t either_triangle = CLGEMM_LOWER | CLGEMM_UPPER;

  View with_flags(std::uint32_t cleared, std::uint32_t set) const {
    View view = *this;
    view.flags = (view.flags & ~cleared) | set;
    return view;
  }
};

namespace detail {

inline void check(clgemm_status status) {
  if (status == CLGEMM_SUCCESS) return;
  const clgemm_error* error = clgemm_last_error();
  throw Error(static_cast<Status>(status), error->message, error->operand, error->opencl_code);
}

inline clgemm_scalar to_c(Scalar value) { return {value.real(), value.imag()}; }

}  // namespace detail

inline std::string version() { return clgemm_version(); }

/// As clgemm_scales. A matrix of one scale, or of one for each row or column, converts to it.
template <class Values>
struct ScalesOf {
  Values values;
  std::int64_t block_rows = 0, block_cols = 0;

  template <class Given, class = std::enable_if_t<std::is_convertible_v<Given, Values>>>
  ScalesOf(const Given& all, std::int64_t rows_each = 0, std::int64_t cols_each = 0)
      : values(all), block_rows(rows_each), block_cols(cols_each) {}

  /// Those of the transposed matrix.
  ScalesOf transposed() const { return {values.transposed(), block_cols, block_rows}; }
};

}  // namespace clgemm
