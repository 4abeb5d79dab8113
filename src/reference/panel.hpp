// A few rows of any view, converted to f64: the only form that the arithmetic sees.
#pragma once

#include "reference/dot.hpp"
#include "reference/problem.hpp"

#include <algorithm>

namespace clgemm::reference {

/// The numbers of the rows that go into one panel.
struct Lines {
  static constexpr Index most = 64;

  /// The run of rows from `first`, up to `end` if that comes soon enough.
  static Lines from(Index first, Index end) {
    Lines lines{.count = std::min(most, end - first)};
    for (Index i = 0; i < lines.count; ++i) lines.number[i] = first + i;
    return lines;
  }

  Index count = 0;
  std::array<Index, most> number;
};

/// One line of a panel. `imag` is null in a real problem.
struct Line {
  const double* real;
  const double* imag;
  const double* size;  ///< Tolerance::size() of each element.

  Scalar operator[](Index i) const { return {real[i], imag ? imag[i] : 0}; }
};

class Panel {
 public:
  /// The length that keeps two panels in the second-level cache.
  static constexpr Index best_length = 256;

  explicit Panel(const Problem& problem)
      : tolerance_(&problem.tolerance), complex_(is_complex(problem.type)) {}

  /// Leaves the contents unspecified.
  void resize(Index lines, Index length);

  /// Takes `length` columns of `lines`, from `first_col`.
  void load(const HostView& view, Index entry, const Lines& lines, Index first_col, Index length);

  Line line(Index i, Index from = 0) const {
    const Index start = i * pitch_ + from;
    return {real_.data() + start, complex_ ? imag_.data() + start : nullptr, size_.data() + start};
  }

  void set(Index i, Index col, Scalar value, double size) {
    real_[i * pitch_ + col] = value.real();
    if (complex_) imag_[i * pitch_ + col] = value.imag();
    size_[i * pitch_ + col] = size;
  }

 private:
  const Tolerance* tolerance_;
  bool complex_;
  Index pitch_ = 0;
  std::vector<double> real_, imag_, size_;
};

/// A sum of products, and the sum of their sizes.
struct Sum {
  Wide real, imag;
  double size = 0;

  Scalar value() const { return {real.value(), imag.value()}; }
  Scalar remainder() const { return {real.remainder(), imag.remainder()}; }

  /// Adds the dot product of two lines: formed in f64, or beyond it if `wide`.
  void add_dot(const Line& x, const Line& y, Index length, bool wide) {
    const auto part = [=](const double* p, const double* q) {
      return wide ? wide_dot(p, q, length) : Wide{dot(p, q, length)};
    };
    size += dot(x.size, y.size, length);
    real += part(x.real, y.real);
    if (!x.imag) return;
    real += -part(x.imag, y.imag);
    imag += part(x.real, y.imag);
    imag += part(x.imag, y.real);
  }

  /// Adds factor * term. A real problem must leave `imag` alone: 0 * Inf is NaN.
  void add_scaled(Scalar factor, const Sum& term, const Problem& problem) {
    size += problem.tolerance.size(factor) * term.size;
    real += factor.real() * term.real;
    if (!is_complex(problem.type)) return;
    real += -factor.imag() * term.imag;
    imag += factor.real() * term.imag;
    imag += factor.imag() * term.real;
  }
};

}  // namespace clgemm::reference
