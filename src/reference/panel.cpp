#include "reference/panel.hpp"

#include "core/arithmetic.hpp"
#include "reference/multiply.hpp"

#include <cstdlib>
#include <cstring>

namespace clgemm::reference {
namespace {

/// The value of every bit pattern of a type of 8 or 16 bits.
template <Type type>
const float* values_of() {
  static const std::vector<float> table = [] {
    std::vector<float> values(is_fp8(type) ? 1 << 8 : 1 << 16);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto bits =
          static_cast<std::conditional_t<is_fp8(type), std::uint8_t, std::uint16_t>>(i);
      values[i] = static_cast<float>(load_element(type, &bits, 0).real());
    }
    return values;
  }();
  return table.data();
}

/// A copy of the real or the imaginary parts of a window.
struct Gather {
  const HostView& view;
  const Window& window;
  Index pitch;

  void operator()(int part, double* to) const {
    const double sign = part == 1 && view.conjugate ? -1 : 1;
    const auto widen = [sign](double x) { return sign * x; };
    if (part >= parts_of(view.type)) {
      std::fill_n(to, window.rows * pitch, 0.0);
    } else if (is_16_bit(view.type)) {
      const float* table =
          view.type == Type::f16 ? values_of<Type::f16>() : values_of<Type::bf16>();
      copy<std::uint16_t>(part, to, [table](std::uint16_t bits) { return table[bits]; });
    } else if (is_fp8(view.type)) {
      const float* table =
          view.type == Type::e4m3 ? values_of<Type::e4m3>() : values_of<Type::e5m2>();
      copy<std::uint8_t>(part, to, [table](std::uint8_t bits) { return table[bits]; });
    } else if (view.type == Type::i8) {
      copy<std::int8_t>(part, to, widen);
    } else if (view.type == Type::i32) {
      copy<std::int32_t>(part, to, widen);
    } else if (is_double(view.type)) {
      copy<double>(part, to, widen);
    } else {
      copy<float>(part, to, widen);
    }
  }

  template <class Stored, class Convert>
  void copy(int part, double* to, Convert convert) const {
    const Index element = size_of(view.type);
    const Index row_step = window.row.step * view.layout.row_stride * element;
    const Index col_step = window.col.step * view.layout.col_stride * element;
    const std::byte* origin =
        static_cast<const std::byte*>(view.data) + part * sizeof(Stored) +
        view.layout.index(window.entry, window.row.first, window.col.first) * element;
    const auto move = [&](Index i, Index j) {
      Stored stored;
      std::memcpy(&stored, origin + i * row_step + j * col_step, sizeof stored);
      to[i * pitch + j] = convert(stored);
    };
    // The inner loop follows the source's memory.
    if (std::abs(col_step) <= std::abs(row_step)) {
      for (Index i = 0; i < window.rows; ++i)
        for (Index j = 0; j < window.cols; ++j) move(i, j);
    } else {
      for (Index j = 0; j < window.cols; ++j)
        for (Index i = 0; i < window.rows; ++i) move(i, j);
    }
  }
};

}  // namespace

void Panel::resize(Index rows, Index cols) {
  // Off a power of two, so that a column spreads over the cache's sets.
  pitch = round_up(cols, col_granule) + 8;
  real.resize(round_up(rows, row_granule) * pitch);
  imag.resize(complex_ ? real.size() : 0);
  size.resize(real.size());
}

void Panel::clear(Index rows, Index cols) {
  resize(rows, cols);
  for (std::vector<double>* plane : {&real, &imag, &size}) std::ranges::fill(*plane, 0.0);
}

void Panel::decode(const Input& input, const Window& window) {
  for (Index i = 0; i < window.rows; ++i) {
    for (Index j = 0; j < window.cols; ++j) {
      const BlockElement parts = input.parts_at(window.entry, window.row[i], window.col[j]);
      real[i * pitch + j] = parts.value();
      size[i * pitch + j] = tolerance_->size(parts);
    }
  }
}

void Panel::scale(const Input& input, const Window& window) {
  const Scales& scales = input.scales.value();
  std::vector<double> factors(window.cols);
  for (Index i = 0, loaded = -1; i < window.rows; ++i) {
    if (const Index block = Scales::block_of(window.row[i], scales.block_rows); block != loaded) {
      for (Index j = 0; j < window.cols; ++j)
        factors[j] = scales.at(window.entry, window.row[i], window.col[j]);
      loaded = block;
    }
    for (Index j = 0; j < window.cols; ++j) {
      double& value = real[i * pitch + j];
      const double counted =
          tolerance_->arithmetic.sums_short ? aligned_size(value, input.type()) : value;
      size[i * pitch + j] = tolerance_->size(counted * factors[j]);
      value *= factors[j];
    }
  }
}

void Panel::load(const Input& input, const Window& window) {
  resize(window.rows, window.cols);
  if (has_blocks(input.type())) return decode(input, window);
  const Gather gather{input.stored, window, pitch};
  gather(0, real.data());
  if (complex_) gather(1, imag.data());
  if (input.scales) return scale(input, window);

  const Tolerance tolerance = *tolerance_;  // A copy cannot alias the stores below.
  for (Index row = 0; row < window.rows; ++row) {
    const Index first = row * pitch, end = first + window.cols;
    for (Index i = first; i < end; ++i) size[i] = tolerance.size(real[i]);
    if (!complex_) continue;
    for (Index i = first; i < end; ++i) size[i] += tolerance.size(imag[i]);
  }
}

}  // namespace clgemm::reference
