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
/// An error of this share of the mean term cannot hide a missing one.
constexpr double harmless_share = 0.125;

/// Scaling a term or a sum, for each of A and B.
constexpr double scale_roundings = 4;
/// Each of 128 terms of fp8 may lose a step of the tensor cores' sum, and so may that sum, each of
/// the four times that it is taken up again. On random data they lose a sixteenth of that, or less.
constexpr double worst_short_sum = 132 * short_sum_step, usual_short_sum = 0x1p-10;

double term_error_of(const Arithmetic& arithmetic, Bound bound) {
  if (arithmetic.sums_short) return bound == Bound::usual ? usual_short_sum : worst_short_sum;
  // Three bf16 terms, even if cut by truncation, are below 1, 2^-7 and 2^-15 of their number. The
  // products that are dropped come to 2^-21 + 2^-30 at most.
  if (arithmetic.math == F32Math::split) return 0x1p-20;
  // Truncation takes less than 2^-10 from each factor.
  if (arithmetic.math == F32Math::tf32) return 0x1p-9;
  return arithmetic.weight_error;
}

bool same_non_finite(Scalar x, Scalar y, bool of_any_kind) {
  if (of_any_kind) return !is_finite(x) && !is_finite(y);
  return std::isnan(x.real()) ? std::isnan(y.real()) : x == y;
}

double distance(Scalar x, Scalar y) {
  return x.imag() == y.imag() ? std::abs(x.real() - y.real()) : std::abs(x - y);
}

double magnitude(Scalar z) { return std::abs(z.real()) + std::abs(z.imag()); }

/// The most that rounding to the type's subnormal numbers does.
double half_least_step(Type type) {
  if (is_16_bit(type)) return type == Type::f16 ? 0x1p-25 : 0x1p-134;
  return is_double(type) ? F64::denorm_min() : 0x1p-150;
}

}  // namespace

Arithmetic Arithmetic::of(Type both, F32Math asked) {
  const Input input{{.type = both}};
  return of(input, input, asked);
}

Arithmetic Arithmetic::of(const Input& a, const Input& b, F32Math asked) {
  Arithmetic allowed{.is_coded = a.is_coded() || b.is_coded(),
                     .sums_short = is_fp8(a.type()) && is_fp8(b.type())};
  const bool has_modes = has_f32_math(a.type()) || has_f32_math(b.type());
  if (has_modes && asked != F32Math::by_default) allowed.math = asked;
  allowed.truncates = allowed.math != F32Math::strict || is_16_bit(a.type()) ||
                      is_16_bit(b.type()) || (allowed.is_coded && !has_modes);
  // Each has a row for each line of C.
  for (const auto& [one, other] : {std::pair(a, b.transposed()), std::pair(b.transposed(), a)}) {
    const bool varies_along_k = other.scales && other.scales->block_cols > 0;
    // MXFP4's values have two digits.
    const bool is_long =
        varies_along_k || (has_blocks(other.type()) && other.type() != Type::mxfp4);
    if (is_16_bit(one.type()) && is_long) allowed.weight_error = unit_roundoff(one.type());
  }
  return allowed;
}

Tolerance::Tolerance(const Arithmetic& allowed, Type output, Index k, Scalar alpha,
                     Activation applied, Bound bound, const Slack& slack)
    : output_type(output),
      activation(applied),
      arithmetic(allowed),
      smallest(is_double(output) ? F64::min() : F32::min()),
      largest(is_double(output) ? F64::max() : F32::max()),
      nearest_unit(unit_roundoff(sum_type(slack.arithmetic.value_or(output)))),
      unit(nearest_unit * (allowed.truncates ? 2 : 1)),
      term_error(term_error_of(allowed, bound)),
      flushes_below(allowed.math == F32Math::split ? 0x1p24 * smallest : smallest),
      output_unit(unit_roundoff(output) + slack.of_result),
      output_underflow(output == Type::f16 ? 0x1p-25 : smallest),
      slack_(slack) {
  const double roundings = static_cast<double>(k) * parts_of(output) + epilogue_roundings +
                           (allowed.is_coded ? scale_roundings : 0);
  // Six deviations of a sum of like terms come to 1.5 times the root. Truncation always errs
  // towards zero, but once for many terms.
  const double usual =
      2 * std::sqrt(roundings) + epilogue_roundings + (allowed.truncates ? roundings / 16 : 0);
  growth = std::expm1((bound == Bound::usual ? std::min(usual, roundings) : roundings) * unit *
                      reference_margin);
  stray_ = bound == Bound::usual ? 2 / std::sqrt(roundings) : 1;
  least_growth_ = std::min(growth, growth * stray_ + harmless_share / roundings);
  flush_weight = 1 / least_growth_;
  alpha_size_ = size(alpha);
  const double products_per_term = parts_of(output) * (allowed.math == F32Math::split ? 6 : 1);
  underflow = 2 * products_per_term * roundings * smallest * (1 + alpha_size_) * (1 + growth) +
              slack.absolute;
}

double Tolerance::error_of_sum(const Exact& exact) const {
  if (std::max(exact.size, exact.product_size) < exact_up_to && is_whole(exact.value)) return 0;
  return std::min(growth * exact.size,
                  growth * magnitude(exact.value) + least_growth_ * exact.size) +
         slack_.of_size * (1 + growth) * exact.size + exact.piled;
}

double Tolerance::error_of_terms(const Exact& exact) const {
  if (term_error == 0) return 0;
  const double terms = alpha_size_ * exact.product_size;
  // The other modes' term errors are far beyond a usual one, but a weight's is 2.4 deviations.
  const double stray = arithmetic.weight_error > 0 ? 2 * stray_ : stray_;
  return term_error * (1 + growth) * std::min(terms, magnitude(exact.value) + stray * terms);
}

double Tolerance::after_epilogue(double error, const Exact& exact) const {
  const double x = std::abs(exact.value.real());
  if (activation != Activation::none && activation != Activation::relu)
    error = steepest_slope * error + activation_roundings * unit * (x + error);
  if (exact.gate == 1 && exact.residual == 0) return error;
  // No activation is larger than its argument. The gate, the residual or the product may be
  // flushed.
  const double gate = std::isfinite(exact.gate) ? std::abs(exact.gate) : 0;
  const double residual = std::isfinite(exact.residual) ? std::abs(exact.residual) : 0;
  return gate * error + slack_.absolute + 2 * nearest_unit * (gate * (x + error) + residual) +
         smallest * (x + 2);
}

Scalar Tolerance::expected(const Exact& exact) const {
  if (exact.is_kept || is_complex(output_type)) return exact.value;
  const double gated = activate(activation, exact.value.real()) * exact.gate;
  return exact.residual == 0 ? gated : gated + exact.residual;  // -0 stays so.
}

Comparison Tolerance::compare(Scalar got, const Exact& exact) const {
  const bool activated = activation != Activation::none;
  const Scalar expected = this->expected(exact);
  Comparison result{.got = got, .expected = expected};
  if (exact.is_kept) {
    const bool finite = is_finite(got) && is_finite(expected);
    const bool alike = same_non_finite(got, expected, is_complex(output_type));
    result.error = finite ? distance(got, expected) : alike ? 0 : F64::infinity();
    result.bound = finite ? slack_.of_result * magnitude(expected) + slack_.absolute : 0;
    return result;
  }
  if (is_integer(output_type)) {
    result.error = distance(got, expected);
    return result;
  }

  double before_store = 0;
  if (is_finite(exact.value) && is_finite(expected)) {
    before_store = after_epilogue(error_of_sum(exact) + error_of_terms(exact) + underflow, exact);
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
                              (!is_finite(got) || (activated && got == exact.residual));
  const bool store_overflowed =
      std::isinf(got.real()) &&
      round_to(output_type, expected + std::copysign(before_store, got.real())) == got;
  // The terms of a split number differ in sign, or are 0, so Inf times them sums to NaN.
  const bool kind_lost = is_complex(output_type) || arithmetic.math == F32Math::split;
  if (same_non_finite(got, expected, kind_lost) || sum_overflowed || store_overflowed)
    result.error = 0;
  return result;
}

double Tolerance::doubt(const Comparison& element, const Exact& exact) const {
  const Scalar got = element.got, expected = element.expected;
  if (!is_finite(got) || !is_finite(expected)) {
    // Near the end of the range, the result may have been rounded either way.
    const bool overflows = !is_finite(round_to(output_type, (1 + most_doubt) * expected));
    return overflows && !is_finite(got) ? 0 : F64::infinity();
  }
  const double value = magnitude(expected), storing = output_unit * value;
  if (got == expected || (element.error > 0 && element.error <= storing)) return 0;
  const double of_inputs = (slack_.of_size > 0 ? slack_.of_size * exact.size : 0) +
                           slack_.absolute + std::min(error_of_terms(exact), value / 2);
  return std::max(0.0, distance(got, expected) - after_epilogue(of_inputs, exact) - storing -
                           half_least_step(output_type));
}

}  // namespace clgemm::reference
