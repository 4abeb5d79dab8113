#include "reference/blas.hpp"

#include "core/arithmetic.hpp"
#include "platform/parallel.hpp"

#include <numeric>

namespace clgemm::reference {
namespace {

/// The roundings of a division or a root, in OpenCL, are those of so many terms.
constexpr Index terms_of_division = 4;

Value times_unless_zero(Scalar factor, const Stored& x, Position at) {
  return factor == 0.0 ? Value() : Value(factor) * x[at];
}

/// Merges what part(first, end) gives for the pieces of a range, in their order. So a long vector
/// takes all cores.
auto in_pieces(Index first, Index end, const auto& part, const auto& merge) {
  constexpr Index piece = 1 << 18;
  if (end - first <= piece) return part(first, end);
  std::vector<decltype(part(first, end))> parts(ceil_div(end - first, piece));
  platform::parallel_for(std::ssize(parts), [&](Index i) {
    parts[i] = part(first + i * piece, std::min(first + (i + 1) * piece, end));
  });
  return std::accumulate(parts.begin() + 1, parts.end(), parts.front(), merge);
}

Value sum_over(Index first, Index end, const auto& term) {
  const auto part = [&](Index from, Index to) {
    Value total;
    for (Index i = from; i < to; ++i) total = total + term(i);
    return total;
  };
  return in_pieces(first, end, part, std::plus{});
}

/// A row of `left` times a column of `right`, without term `skipped`.
Value inner_product(const Stored& left, const Stored& right, Position at, Index skipped = -1) {
  const Band row = left.reach(), col = right.reach();
  const Index first = std::max({Index{0}, at.row - row.below, at.col - col.above});
  const Index end = std::min({left.layout().cols, at.row + row.above + 1, at.col + col.below + 1});
  return sum_over(first, end, [&](Index i) {
    if (i == skipped) return Value();
    return Value(left[{at.entry, at.row, i}]) * right[{at.entry, i, at.col}];
  });
}

template <class Term>
Value total_of(const Stored& x, Index entry, Term term) {
  return sum_over(0, x.layout().rows, [&](Index i) { return term(Value(x[{entry, i, 0}])); });
}

template <class Term>
Formula summed(const Stored& x, Term term) {
  return {[=](Position at) { return total_of(x, at.entry, term); }, x.layout().rows};
}

Value real_value(long double x) { return {x, 0, std::abs(x)}; }

/// The pixel under a tap at a place, or -1 for the padding.
Index pixel_at(const Axis& axis, Index tap, Index place) {
  const Index pixel = place * axis.stride + tap * axis.dilation - axis.padding;
  return pixel >= 0 && pixel < axis.image ? pixel : -1;
}

/// The place at which a tap lies on a pixel, or -1.
Index place_of(const Axis& axis, Index tap, Index pixel) {
  const Index travel = pixel + axis.padding - tap * axis.dilation;
  const bool stops = travel >= 0 && travel % axis.stride == 0;
  return stops && travel / axis.stride < axis.places() ? travel / axis.stride : -1;
}

/// Where in the window a row of the columns looks: down, and across.
std::array<Index, 2> tap_of(const Sliding& window, Index row) {
  const Index tap = window.flipped ? window.taps() - 1 - row % window.taps() : row % window.taps();
  return {tap / window.width.kernel, tap % window.width.kernel};
}

/// The state of ROTMG. h is the whole matrix, by columns.
struct ModifiedGivens {
  long double d1 = 0, d2 = 0, x1 = 0;
  int flag = -1;
  std::array<long double, 4> h = {};

  /// Brings a scale factor near to 1, at the cost of a row of h, and returns what it gave that row.
  long double rescale(long double& d, int row) {
    constexpr long double gamma = 4096, limit = gamma * gamma;
    long double total = 1;
    while (d != 0 && std::isfinite(d) && (std::abs(d) <= 1 / limit || std::abs(d) >= limit)) {
      const long double step = std::abs(d) < 1 ? 1 / gamma : gamma;
      d /= step * step;
      total *= step;
      flag = -1;
    }
    h.at(row) *= total;
    h.at(row + 2) *= total;
    return total;
  }
};

ModifiedGivens before_rescaling(long double d1, long double d2, long double x1, long double y1) {
  if (d1 < 0) return {};
  const long double p1 = d1 * x1, p2 = d2 * y1;
  if (std::abs(p1 * x1) > std::abs(p2 * y1)) {
    const long double h21 = -y1 / x1, h12 = p2 / p1, u = 1 - h12 * h21;
    return u > 0 ? ModifiedGivens{d1 / u, d2 / u, x1 * u, 0, {1, h21, h12, 1}} : ModifiedGivens{};
  }
  if (p2 * y1 < 0) return {};
  const long double h11 = p1 / p2, h22 = x1 / y1, u = 1 + h11 * h22;
  return {d2 / u, d1 / u, y1 * u, 1, {h11, -1, 1, h22}};
}

}  // namespace

std::vector<Product> Update::live_products() const {
  std::vector<Product> live = products;
  std::erase_if(live, [](const Product& p) { return p.alpha == 0.0 || p.left.layout().cols == 0; });
  return live;
}

Formula Update::formula() const {
  const Update live{live_products(), beta, c};
  Index terms = 0;
  for (const Product& product : live.products)
    terms += std::min(product.left.width(), product.right.transposed().width());
  return {[live](Position at) {
            Value total = times_unless_zero(live.beta, live.c, at);
            for (const Product& product : live.products)
              total = total + product.alpha * inner_product(product.left, product.right, at);
            return total;
          },
          terms};
}

Formula Solve::formula(const Stored& x) const {
  if (alpha == 0.0) return {[](Position) { return Value(); }};
  return {[*this, x](Position at) {
            const Index i = from_left ? at.row : at.col;
            const Value others =
                from_left ? inner_product(a, x, at, i) : inner_product(x, a, at, i);
            return (Value(alpha) * b[at] - others) * Value(a[{at.entry, i, i}]).inverse();
          },
          a.width() + terms_of_division};
}

Formula copied(const Stored& x) {
  return {[=](Position at) { return Value::moved(x[at]); }};
}

Formula scaled(Scalar a, const Stored& x) {
  return {[=](Position at) { return Value(a) * x[at]; }};
}

Formula combined(Scalar a, const Stored& x, Scalar b, const Stored& y) {
  return {[=](Position at) { return Value(a) * x[at] + Value(b) * y[at]; }};
}

Formula accumulated(Scalar alpha, const Stored& x, const std::optional<Stored>& y, Scalar beta,
                    const Stored& z) {
  return {[=](Position at) {
    const Value term = times_unless_zero(alpha, x, at);
    return (y && alpha != 0.0 ? term * (*y)[at] : term) + times_unless_zero(beta, z, at);
  }};
}

std::array<Formula, 2> modified_rotation(const Stored& x, const Stored& y, const Stored& param) {
  const auto by_row = [&](int row) -> Formula {
    return {[=](Position at) {
      const double flag = param[{at.entry, 0, 0}].real();
      if (flag == -2) return Value::moved((row == 0 ? x : y)[at]);
      const auto h = [&](int place) -> Value {
        if (is_implied(flag, place)) return Scalar(place == 1 ? -1 : 1);
        return param[{at.entry, 1 + place, 0}];
      };
      return h(row) * x[at] + h(row + 2) * y[at];
    }};
  };
  return {by_row(0), by_row(1)};
}

Formula sum(const Stored& x) {
  return summed(x, [](const Value& term) { return term; });
}

Formula absolute_sum(const Stored& x) {
  return summed(
      x, [](const Value& term) { return real_value(std::abs(term.real) + std::abs(term.imag)); });
}

Formula norm(const Stored& x) {
  const auto square = [](const Value& z) { return real_value(z.real * z.real + z.imag * z.imag); };
  return {[=](Position at) { return real_value(std::sqrt(total_of(x, at.entry, square).real)); },
          x.layout().rows + terms_of_division, false};
}

Formula index_of(const Stored& x, Search search) {
  // Rounded as the device rounds it, since that decides ties. A sum that overflows ranks above the
  // others, by its half.
  const auto key = [=, wide = is_double(x.view().type)](Scalar z) {
    const auto rounded = [=](double exact) { return wide ? exact : static_cast<float>(exact); };
    const double re = std::abs(z.real()), im = std::abs(z.imag()), sign = search.largest ? 1 : -1;
    const double whole = rounded(search.absolute ? re + im : z.real());
    const double half = search.absolute && std::isinf(whole) ? rounded(re / 2 + im / 2) : 0;
    return std::pair(sign * whole, sign * half);
  };
  struct Found {
    Index index = -1;
    std::pair<double, double> key;
  };
  const auto better = [](const Found& first, const Found& later) {
    return first.index >= 0 && (std::isnan(first.key.first) || later.key <= first.key) ? first
                                                                                       : later;
  };
  return {[=](Position at) {
            const auto part = [&](Index first, Index end) {
              Found best;
              for (Index i = first; i < end; ++i)
                best = better(best, {i, key(x[{at.entry, i, 0}])});
              return best;
            };
            const Index found = in_pieces(0, x.layout().rows, part, better).index;
            return Value::moved(static_cast<double>(found + search.base));
          },
          x.layout().rows};
}

std::array<Value, 4> givens(Type type, Scalar a, Scalar b) {
  const Value zero, one = Value::moved(1);
  if (b == 0.0) return {Value::moved(a), zero, one, zero};
  const auto modulus = [](const Value& z) { return std::hypot(z.real, z.imag); };
  const long double length = std::hypot(modulus(a), modulus(b));
  if (is_complex(type)) {
    const Value phase = a == 0.0 ? Value(Scalar(1)) : a * real_value(1 / modulus(a));
    return {phase * real_value(length), Value::moved(b), real_value(modulus(a) / length),
            phase * std::conj(b) * real_value(1 / length)};
  }
  const bool a_leads = modulus(a) > modulus(b);
  const long double r = std::copysign(length, static_cast<long double>((a_leads ? a : b).real()));
  const Value c = real_value(a.real() / r), s = real_value(b.real() / r);
  return {real_value(r), a_leads ? s : a == 0.0 ? one : c.inverse(), c, s};
}

std::array<std::optional<Value>, 8> modified_givens(double d1, double d2, double x1, double y1) {
  if (d1 >= 0 && (d2 == 0 || y1 == 0)) return {{{}, {}, {}, Value::moved(-2)}};
  ModifiedGivens made = before_rescaling(d1, d2, x1, y1);
  made.x1 *= made.rescale(made.d1, 0);
  made.rescale(made.d2, 1);
  std::array<std::optional<Value>, 8> all{real_value(made.d1), real_value(made.d2),
                                          real_value(made.x1), Value::moved(made.flag)};
  for (int place = 0; place < 4; ++place)
    if (!is_implied(made.flag, place)) all.at(4 + place) = real_value(made.h.at(place));
  return all;
}

Formula unfolded(const Sliding& window, const Stored& image) {
  return {[=, across = window.width.places()](Position at) {
    const auto [tap_y, tap_x] = tap_of(window, at.row);
    const Index y = pixel_at(window.height, tap_y, at.col / across);
    const Index x = pixel_at(window.width, tap_x, at.col % across);
    if (y < 0 || x < 0) return Value();
    return Value::moved(image[{at.entry, at.row / window.taps(), y * window.width.image + x}]);
  }};
}

Formula folded(const Sliding& window, const Stored& columns, Scalar beta, const Stored& image) {
  return {[=, across = window.width.places()](Position at) {
            Value total = times_unless_zero(beta, image, at);
            for (Index row = at.row * window.taps(); row < (at.row + 1) * window.taps(); ++row) {
              const auto [tap_y, tap_x] = tap_of(window, row);
              const Index y = place_of(window.height, tap_y, at.col / window.width.image);
              const Index x = place_of(window.width, tap_x, at.col % window.width.image);
              if (y >= 0 && x >= 0) total = total + columns[{at.entry, row, y * across + x}];
            }
            return total;
          },
          window.taps()};
}

}  // namespace clgemm::reference
