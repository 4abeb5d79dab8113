#include "diagnosis/rounding.hpp"

#include <bit>

namespace clgemm::diagnosis {
namespace {

/// An order that was not tried may do this much worse than the worst that was.
constexpr double untried_orders = 4;

double peak_error_of(const std::vector<double>& terms, double start, RunningSum sum) {
  sum.add(start);
  for (const double term : terms) sum.add(term);
  return sum.peak_error;
}

/// Errors pile up, and do not cancel, where terms repeat or are lost beside a large partial sum.
/// Sorted orders do most to bring that about.
double worst_of_orders(std::vector<double> terms, double start, const Format& format,
                       bool may_truncate) {
  double worst = 0;
  const auto try_both_ways = [&](Rounding rounding) {
    for (int way = 0; way < 2; ++way) {
      worst = std::max(worst, peak_error_of(terms, start, {format, rounding}));
      std::ranges::reverse(terms);
    }
  };
  try_both_ways(Rounding::nearest_even);
  if (may_truncate) try_both_ways(Rounding::towards_zero);
  std::ranges::sort(terms);
  try_both_ways(Rounding::nearest_even);
  std::ranges::sort(terms, {}, [](double term) { return std::abs(term); });
  try_both_ways(Rounding::nearest_even);
  return worst;
}

/// The real terms of one part of factor * (a . b).
std::vector<double> real_terms(const Values& a, const Values& b, Scalar factor, bool imaginary) {
  std::vector<double> terms;
  for (std::size_t p = 0; p < a.size(); ++p) {
    const Scalar x = a[p], y = factor * b[p] * (imaginary ? Scalar(0, -1) : 1);
    for (const double term : {x.real() * y.real(), -x.imag() * y.imag()})
      if (term != 0) terms.push_back(term);
  }
  return terms;
}

}  // namespace

Format format_of(Type type) {
  if (is_16_bit(type)) return type == Type::f16 ? f16_format : bf16_format;
  return is_double(type) ? f64_format : f32_format;
}

double rounded(double x, const Format& format, Rounding rounding) {
  if (format.bits == f64_format.bits || !std::isfinite(x)) return x;
  const auto power_of_two = [](int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  };
  const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(x) >> 52 & 0x7ff) - 1023;
  const double step = power_of_two(std::max(exponent, format.least_exponent) - format.bits + 1);
  const double steps = rounding == Rounding::nearest_even   ? std::rint(x / step)
                       : rounding == Rounding::nearest_away ? std::round(x / step)
                                                            : std::trunc(x / step);
  const bool overflows = std::abs(steps * step) >= power_of_two(format.most_exponent + 1);
  return overflows ? std::copysign(std::numeric_limits<double>::infinity(), x) : steps * step;
}

Scalar rounded(Scalar z, const Format& format, Rounding rounding) {
  return {rounded(z.real(), format, rounding), rounded(z.imag(), format, rounding)};
}

void RunningSum::add(double term) {
  reference::Wide exact{value};
  exact += {term};
  value = rounded(exact.high, format, rounding);
  const double step = (value - exact.high) - exact.low;
  error += step;
  peak_error = std::max(peak_error, std::abs(error));
  scatter = std::hypot(scatter, step);
}

bool is_beyond_summation(const Scene& scene, const Position& at) {
  const Probe probe = scene.probe(at);
  const Comparison& truth = probe.truth;
  if (truth.right() || !std::isfinite(truth.error) || !is_finite(probe.product.value()))
    return false;

  const reference::Problem& problem = scene.problem;
  const Format format = format_of(sum_type(problem.type));
  const bool matrix_units = is_16_bit(problem.a.type) || problem.tolerance.math != F32Math::strict;
  const Values a = scene.row_of_a(at), b = scene.col_of_b(at);
  const Scalar addends = scene.finish({}, at).value;
  double worst = 0;
  for (int part = 0; part < parts_of(problem.type); ++part) {
    // A kernel scales its sum at the end, or adds scaled terms to C.
    const double apart = worst_of_orders(real_terms(a, b, 1, part == 1), 0, format, matrix_units);
    const double onto_c =
        worst_of_orders(real_terms(a, b, problem.alpha, part == 1),
                        part == 1 ? addends.imag() : addends.real(), format, matrix_units);
    worst += std::max(std::abs(problem.alpha) * apart, onto_c);
  }
  return truth.error > truth.bound + untried_orders * worst;
}

}  // namespace clgemm::diagnosis
