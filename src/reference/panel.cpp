#include "reference/panel.hpp"

#include <cstdlib>
#include <cstring>

namespace clgemm::reference {
namespace {

/// The value of every bit pattern of a 16-bit type.
template <Type type>
const float* values_of() {
  static const std::vector<float> table = [] {
    std::vector<float> values(1 << 16);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto bits = static_cast<std::uint16_t>(i);
      values[i] = static_cast<float>(load_element(type, &bits, 0).real());
    }
    return values;
  }();
  return table.data();
}

/// A copy of the real or the imaginary parts of some rows.
struct Gather {
  const HostView& view;
  Index entry;
  const Lines& lines;
  Index first_col, length, pitch;

  void operator()(int part, double* to) const {
    const double sign = part == 1 && view.conjugate ? -1 : 1;
    const auto widen = [sign](double x) { return sign * x; };
    if (part >= parts_of(view.type)) {
      std::fill_n(to, lines.count * pitch, 0.0);
    } else if (is_16_bit(view.type)) {
      const float* table =
          view.type == Type::f16 ? values_of<Type::f16>() : values_of<Type::bf16>();
      copy<std::uint16_t>(part, to, [table](std::uint16_t bits) { return table[bits]; });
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
    const Index row_step = view.layout.row_stride * element;
    const Index col_step = view.layout.col_stride * element;
    const std::byte* origin = static_cast<const std::byte*>(view.data) + part * sizeof(Stored) +
                              view.layout.index(entry, 0, first_col) * element;
    const auto move = [&](Index i, Index col) {
      Stored stored;
      std::memcpy(&stored, origin + lines.number[i] * row_step + col * col_step, sizeof stored);
      to[i * pitch + col] = convert(stored);
    };
    // The inner loop follows the source's memory.
    if (std::abs(col_step) <= std::abs(row_step)) {
      for (Index i = 0; i < lines.count; ++i)
        for (Index col = 0; col < length; ++col) move(i, col);
    } else {
      for (Index col = 0; col < length; ++col)
        for (Index i = 0; i < lines.count; ++i) move(i, col);
    }
  }
};

}  // namespace

void Panel::resize(Index lines, Index length) {
  pitch_ = length + 2;  // Off a power of two, so that a column spreads over the cache's sets.
  real_.resize(lines * pitch_);
  imag_.resize(complex_ ? real_.size() : 0);
  size_.resize(real_.size());
}

void Panel::load(const HostView& view, Index entry, const Lines& lines, Index first_col,
                 Index length) {
  resize(lines.count, length);
  const Gather gather{view, entry, lines, first_col, length, pitch_};
  const Tolerance tolerance = *tolerance_;  // A copy cannot alias the stores below.

  gather(0, real_.data());
  for (std::size_t i = 0; i < size_.size(); ++i) size_[i] = tolerance.size(real_[i]);
  if (!complex_) return;
  gather(1, imag_.data());
  for (std::size_t i = 0; i < size_.size(); ++i) size_[i] += tolerance.size(imag_[i]);
}

}  // namespace clgemm::reference
