// A product and its result, seen one element at a time.
#pragma once

#include "diagnosis/error_map.hpp"
#include "reference/sum.hpp"

#include <cstring>
#include <functional>

namespace clgemm::diagnosis {

using reference::Comparison;
using reference::Exact;
using reference::Input;
using reference::Sum;

/// A row of A or a column of B.
using Values = std::vector<Scalar>;

/// A part of one, short enough to stay in the cache.
using Piece = std::span<Scalar>;
/// Fills a piece with the elements of a row or a column from `first` on.
using Feed = std::function<void(Piece, Index first)>;

/// Fills a piece from the view's memory, at the indices that `next()` gives.
template <class Next>
void gather(const HostView& view, Piece piece, Next next) {
  const auto copy = [&]<class Element>(Element element) {
    for (Scalar& value : piece) {
      std::memcpy(&element, static_cast<const std::byte*>(view.data) + next() * sizeof element,
                  sizeof element);
      value = element;
    }
  };
  if (view.type == Type::f32) return copy(float{});
  if (view.type == Type::f64) return copy(double{});
  for (Scalar& value : piece) value = load_element(view.type, view.data, next());
  if (view.conjugate)
    for (Scalar& value : piece) value = std::conj(value);
}

Feed feed_of_row(const Input& input, Index entry, Index row);

/// `count` terms of a sum, whose factors start at these places along k.
struct Stretch {
  Index of_a, of_b, count;

  static Stretch of_terms(Index first, Index end) { return {first, first, end - first}; }
};
using Stretches = std::vector<Stretch>;

/// Shows the factors of these terms, in order.
void for_each_piece(const Feed& a, const Feed& b, const Stretches& terms,
                    const std::function<void(Piece of_a, Piece of_b)>& visit);

/// What multiplies each part of an element.
struct Factors {
  Scalar alpha, beta, bias = 1;
};

/// An element of the result on which hypotheses are tried.
struct Probe {
  Position at;
  Sum product;       ///< Of A and B alone.
  Comparison truth;  ///< What the result holds, against what it should.
};

inline Scalar value_at(const HostView& view, const Position& at) {
  return view.at(at.entry, at.row, at.col);
}

struct Scene {
  Scene(const reference::Gemm& gemm, const HostView& got);

  /// The position's entry, or its group. A row in none takes the first, and finish() ignores that.
  Index entry_of_inputs(const Position& at) const {
    return std::max<Index>(problem.entry_of_inputs(at.entry, at.row), 0);
  }

  bool is_kept(const Position& at) const {
    return problem.entry_of_inputs(at.entry, at.row) == reference::no_group;
  }

  Values row_of_a(const Position& at) const;
  Values col_of_b(const Position& at) const;
  Feed feed_of_a(const Position& at) const {
    return feed_of_row(problem.a, entry_of_inputs(at), at.row);
  }
  Feed feed_of_b(const Position& at) const {
    return feed_of_row(problem.b.transposed(), entry_of_inputs(at), at.col);
  }

  Stretches all_terms() const { return {Stretch::of_terms(0, problem.k)}; }
  Sum dot(const Feed& a, const Feed& b, const Stretches& terms) const;
  Sum product(const Position& at, const Stretches& terms) const {
    return dot(feed_of_a(at), feed_of_b(at), terms);
  }
  Sum product(const Position& at) const { return product(at, all_terms()); }

  /// What the epilogue adds to the product.
  Scalar scaled_initial(const Position& at) const {
    return factors.beta == 0.0 ? 0 : factors.beta * value_at(initial, at);
  }
  Scalar bias_at(const Position& at) const {
    return bias ? bias->at(entry_of_inputs(at), at.row, at.col) : 0;
  }

  /// The element at `at`, before the activation, if its product is this one. The initial C is taken
  /// from `initial_at`.
  Exact finish(const Sum& product, const Position& at, const Position& initial_at,
               const Factors& with) const {
    return finish(product, at, initial_at, with, problem.entry_of_inputs(at.entry, at.row));
  }
  /// The same, as if it lay in this group.
  Exact finish(const Sum& product, const Position& at, const Position& initial_at,
               const Factors& with, Index group) const;
  Exact finish(const Sum& product, const Position& at) const {
    return finish(product, at, at, factors);
  }

  Comparison compare(Scalar got, const Exact& exact) const {
    return problem.tolerance.compare(got, exact);
  }
  /// How the probe's element compares, if its product were this one.
  Comparison compare(const Probe& probe, const Sum& product) const {
    return compare(probe.truth.got, finish(product, probe.at));
  }

  Probe probe(const Position& at) const;

  /// Whether the result holds there what an unwritten element may: 0, NaN or the initial C.
  bool is_blank(const Position& at) const;

  Activation activation() const { return problem.tolerance.activation; }
  double gate_at(const Position& at) const {
    return problem.gate ? value_at(*problem.gate, at).real() : 1;
  }
  double residual_at(const Position& at) const {
    return problem.residual ? value_at(*problem.residual, at).real() : 0;
  }
  Scalar before_gate(const Probe& probe) const {
    return (probe.truth.got - residual_at(probe.at)) / gate_at(probe.at);
  }
  /// What the probe's element was before the activation, if its value tells.
  std::optional<Scalar> before_activation(const Probe& probe) const;

  reference::Problem problem;
  HostView result, initial;
  std::optional<HostView> bias;  ///< Broadcast to the result.
  Factors factors;
};

/// A value that needs no summing, and carries the rounding error of `size`.
inline Sum as_sum(Scalar value, double size) { return {{value.real()}, {value.imag()}, size}; }

}  // namespace clgemm::diagnosis
