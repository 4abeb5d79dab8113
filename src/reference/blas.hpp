// What the routines of BLAS compute, one function for each pattern. Scalars count as they are
// given: round them to the type of the sums first.
#pragma once

#include "reference/stored.hpp"
#include "reference/value.hpp"

#include <array>

namespace clgemm::reference {

/// The right value of each element of an output. It keeps copies of the views that it reads.
struct Formula {
  std::function<Value(Position)> value;
  Index terms = 1;  ///< The length of its longest sum.
  /// Whether whole numbers give an exact result. They do not after a square root.
  bool keeps_whole = true;
};

/// Zeros that come from a factor's structure take no part, so Inf does not turn them into NaN.
struct Product {
  Scalar alpha;
  Stored left, right;
};

/// The sum of some products + beta * c: DOT, and all of levels 2 and 3 but the solves.
struct Update {
  std::vector<Product> products;
  Scalar beta;
  Stored c;  ///< As it was before the call.

  /// Those that are read: alpha and the depth are not 0.
  std::vector<Product> live_products() const;
  Formula formula() const;
};

/// x in a * x = alpha * b, or in x * a = alpha * b.
struct Solve {
  bool from_left;
  Scalar alpha;
  Stored a, b;

  /// Each element, from the others as `x` has them. To be near to that is to have a small
  /// residual, however ill-conditioned `a` is.
  Formula formula(const Stored& x) const;
};

// ---- Element by element ----

Formula copied(const Stored& x);
/// a * x, and a * x + b * y, even where a factor is 0.
Formula scaled(Scalar a, const Stored& x);
Formula combined(Scalar a, const Stored& x, Scalar b, const Stored& y);
/// alpha * x * y + beta * z, or without y. What a 0 scales is not read.
Formula accumulated(Scalar alpha, const Stored& x, const std::optional<Stored>& y, Scalar beta,
                    const Stored& z);
/// x, and y, after ROTM.
std::array<Formula, 2> modified_rotation(const Stored& x, const Stored& y, const Stored& param);

// ---- Reductions of columns ----

Formula sum(const Stored& x);
Formula absolute_sum(const Stored& x);
Formula norm(const Stored& x);

struct Search {
  bool absolute;  ///< By |re| + |im|; else by the real part.
  bool largest;
  Index base = 0;
};
Formula index_of(const Stored& x, Search search);

// ---- Making rotations ----

/// Whether `param` leaves out a place of its matrix, counted by columns: flag 0 implies ones on
/// the diagonal, and flag 1 implies -1 and 1 off it.
constexpr bool is_implied(double flag, int place) {
  return flag >= 0 && (place == 0 || place == 3) == (flag == 0);
}

/// a, b, c and s after ROTG.
std::array<Value, 4> givens(Type type, Scalar a, Scalar b);
/// d1, d2, x1 and the five of `param` after ROTMG. Nothing, where it leaves a place alone.
std::array<std::optional<Value>, 8> modified_givens(double d1, double d2, double x1, double y1);

// ---- Convolution ----

/// As clgemm_window_axis, with no 0 for a 1.
struct Axis {
  Index image, kernel, padding, stride, dilation;

  Index places() const {
    const Index room = image + 2 * padding - dilation * (kernel - 1) - 1;
    return room < 0 ? 0 : room / stride + 1;
  }
};

struct Sliding {
  Axis height, width;
  bool flipped;

  Index pixels() const { return height.image * width.image; }
  Index taps() const { return height.kernel * width.kernel; }
  Index places() const { return height.places() * width.places(); }
};

/// IM2COL, and COL2IM.
Formula unfolded(const Sliding& window, const Stored& image);
Formula folded(const Sliding& window, const Stored& columns, Scalar beta, const Stored& image);

}  // namespace clgemm::reference
