// GEMM on the host, in higher precision, as the standard that kernels are held to.
#pragma once

#include "reference/input.hpp"

#include <functional>
#include <optional>
#include <vector>

namespace clgemm::reference {

/// How much rounding a sum of k terms is allowed.
enum class Bound {
  worst_case,  ///< All that any order of summation can give: it grows as k.
  usual        ///< What errors of random sign leave: it grows as the root of k.
};

/// Error to allow beside the arithmetic's, where the matrices are known to a few digits only.
struct Slack {
  double of_size = 0;    ///< Times |alpha| |A||B| + |beta| |C| + |bias|.
  double of_result = 0;  ///< Times the result's magnitude.
  double absolute = 0;
  /// The type that was multiplied, where the views hold its values in a wider one.
  std::optional<Type> arithmetic = {};
};

/// activation(alpha * a * b + beta * c + bias) * gate + residual, with the library's own rules: `a`
/// and `b` are not read if alpha is 0, nor `c` if beta is 0; a batch of 1 and the bias are
/// broadcast; the scalars count as rounded to the type of the sums. Integers wrap modulo 2^32,
/// before the activation.
struct Gemm {
  Scalar alpha = 1;
  HostView a;  ///< m x k
  HostView b;  ///< k x n
  Scalar beta = 0;
  HostView c;  ///< m x n, as it was before the call. Its type and batch are the result's.
  std::optional<HostView> bias = std::nullopt;  ///< m x 1 or 1 x n
  Activation activation = Activation::none;
  F32Math math = F32Math::strict;   ///< What verify() allows for, if A and B are f32 or c32.
  Bound bound = Bound::worst_case;  ///< Of a Problem's tolerance. verify() applies both.
  Slack slack = {};
  /// Every input and scalar is a whole number, so that a sum is exact until it outgrows its type.
  bool whole_numbers = false;
  /// Hears what share of the product has been computed, up to 1. It is called from any thread, but
  /// from one at a time.
  std::function<void(double)> progress = {};

  std::optional<Scales> a_scales = {}, b_scales = {};
  std::optional<HostView> gate = {}, residual = {};
  std::optional<HostView> pre_activation = {};  ///< A second result, which verify() judges too.
  /// If there are any, the rows from offsets[g] up to offsets[g + 1] meet entry g of `b`, of its
  /// scales and of the bias. The other rows are those of `c`.
  std::vector<Index> offsets = {};
  bool knows_c = true;  ///< If not, rows in no group may hold anything.

  Gemm within(Bound other) const {
    Gemm gemm = *this;
    gemm.bound = other;
    return gemm;
  }
  /// The product whose result is this one's pre-activation.
  Gemm before_activation() const;
};

/// NaN stays NaN, and -Inf gives 0.
double activate(Activation activation, double x);

/// The whole result, rounded once to the type of `c`: dense and row-major.
HostMatrix compute(const Gemm& gemm);

}  // namespace clgemm::reference
