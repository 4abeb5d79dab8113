#include "reference/tolerance.hpp"

#include <algorithm>

namespace clgemm::reference {
namespace {

using F32 = std::numeric_limits<float>;
using F64 = std::numeric_limits<double>;

/// Roundings beside those of the dot product: complex alpha and beta, the bias, their additions.
constexpr double epilogue_roundings = 6;
/// Room for the reference's own error, which is at least 2^23 times smaller than a kernel's.
constexpr double reference_margin = 1 + 0x1p-20;
/// The steepest slope of an activation: GELU's, at sqrt(2).
constexpr double steepest_slope = 1.13;
/// The error of evaluating an activation, in units of u |x|. It is relative to x and not to the
/// result, because 1 + erf and 1 + tanh cancel. 16 ulp of erf or erfc make up 32 of these units.
constexpr double activation_roundings = 48;

double term_error_of(F32Math math) {
  // Three bf16 terms, even if cut by truncation, are below 1, 2^-7 and 2^-15 of their number. The
  // products that are dropped come to 2^-21 + 2^-30 at most.
  if (math == F32Math::split) return 0x1p-20;
  // Truncation takes less than 2^-10 from each factor.
  return math == F32Math::tf32 ? 0x1p-9 : 0;
}

F32Math math_for(Type input, F32Math asked) {
  return has_f32_math(input) && asked != F32Math::by_default ? asked : F32Math::strict;
}

bool same_non_finite(Scalar x, Scalar y, bool of_any_kind) {
  if (of_any_kind) return !is_finite(x) && !is_finite(y);
  return std::isnan(x.real()) ? std::isnan(y.real()) : x == y;
}

double distance(Scalar x, Scalar y) {
  return x.imag() == y.imag() ? std::abs(x.real() - y.real()) : std::abs(x - y);
}

}  // namespace

Tolerance::Tolerance(Type input, Type output, Index k, Scalar alpha, Activation applied,
                     F32Math asked, Bound bound, const Slack& slack)
    : output_type(output),
      activation(applied),
      math(math_for(input, asked)),
      smallest(is_double(output) ? F64::min() : F32::min()),
      largest(is_double(output) ? F64::max() : F32::max()),
      // Matrix units truncate their sums.
      unit(unit_roundoff(sum_type(output)) * (is_16_bit(input) || math != F32Math::strict ? 2 : 1)),
      term_error(term_error_of(math)),
      flushes_below(math == F32Math::split ? 0x1p24 * smallest : smallest),
      output_unit(unit_roundoff(output) + slack.of_result),
      output_underflow(output == Type::f16 ? 0x1p-25 : smallest) {
  const double roundings = static_cast<double>(k) * parts_of(output) + epilogue_roundings;
  // Six deviations of a sum of like terms come to 1.5 times the root.
  const double usual = std::min(roundings, 2 * std::sqrt(roundings) + epilogue_roundings);
  growth = std::expm1((bound == Bound::usual ? usual : roundings) * unit * reference_margin);
  growth += slack.of_size * (1 + growth);
  flush_weight = 1 / growth;
  product_weight = term_error * size(alpha) * (1 + growth);
  const double products_per_term = parts_of(output) * (math == F32Math::split ? 6 : 1);
  underflow = 2 * products_per_term * roundings * smallest * (1 + size(alpha)) * (1 + growth) +
              slack.absolute;
}

Comparison Tolerance::compare(Scalar got, const Exact& exact) const {
  const bool activated = activation != Activation::none;
  const Scalar expected = activated ? activate(activation, exact.value.real()) : exact.value;
  Comparison result{.got = got, .expected = expected};
  if (is_integer(output_type)) {
    result.error = distance(got, expected);
    return result;
  }

  double before_store = 0;
  if (is_finite(exact.value)) {
    const bool rounds =
        std::max(exact.size, exact.product_size) >= exact_up_to || !is_whole(exact.value);
    before_store = (rounds ? growth * exact.size : 0) + underflow;
    if (term_error > 0) before_store += product_weight * exact.product_size;
    if (activated && activation != Activation::relu)
      before_store = steepest_slope * before_store +
                     activation_roundings * unit * (std::abs(exact.value.real()) + before_store);
    result.bound =
        before_store + output_unit * (distance(expected, 0) + before_store) + output_underflow;
  }
  // The reference itself may have overflowed, and then knows nothing.
  if (!std::isfinite(exact.size)) result.bound = F64::infinity();

  const bool finite = is_finite(got) && is_finite(expected);
  result.error = finite ? distance(got, expected) : F64::infinity();
  if (finite && result.error <= result.bound) return result;

  // A partial sum that overflows leaves Inf or NaN, and an activation turns -Inf into 0.
  const bool sum_overflowed = std::max(exact.size, exact.product_size) * (1 + growth) >= largest &&
                              (!is_finite(got) || (activated && got == 0.0));
  const bool store_overflowed =
      std::isinf(got.real()) &&
      round_to(output_type, expected + std::copysign(before_store, got.real())) == got;
  // The terms of a split number differ in sign, or are 0, so Inf times them sums to NaN.
  const bool kind_lost = is_complex(output_type) || math == F32Math::split;
  if (same_non_finite(got, expected, kind_lost) || sum_overflowed || store_overflowed)
    result.error = 0;
  return result;
}

}  // namespace clgemm::reference
