// A product and its result, seen one element at a time.
#pragma once

#include "diagnosis/error_map.hpp"
#include "reference/panel.hpp"

namespace clgemm::diagnosis {

using reference::Comparison;
using reference::Exact;
using reference::Sum;

/// A row of A, a column of B, or their products.
using Values = std::vector<Scalar>;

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

  Values row_of_a(const Position& at) const;
  Values col_of_b(const Position& at) const;
  Values terms(const Position& at) const;
  Sum dot(const Values& a, const Values& b) const;
  Sum product(const Position& at) const { return dot(row_of_a(at), col_of_b(at)); }

  /// The element at `at`, before the activation, if its product is this one. The initial C is taken
  /// from `initial_at`.
  Exact finish(const Sum& product, const Position& at, const Position& initial_at,
               const Factors& with) const;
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

  reference::Problem problem;
  HostView result, initial;
  std::optional<HostView> bias;  ///< Broadcast to the result.
  Factors factors;
};

/// A value that needs no summing, and carries the rounding error of `size`.
inline Sum as_sum(Scalar value, double size) { return {{value.real()}, {value.imag()}, size}; }

}  // namespace clgemm::diagnosis
