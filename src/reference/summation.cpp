#include "reference/summation.hpp"

#include <bit>
#include <numeric>
#include <span>

namespace clgemm::reference {
namespace {

using Terms = std::vector<double>;
using Span = std::span<const double>;

template <class Function>
double sum_of(Span terms, Function function) {
  return std::transform_reduce(terms.begin(), terms.end(), 0.0, std::plus(), function);
}

double size_of_all(Span terms) {
  return sum_of(terms, [](double term) { return std::abs(term); });
}

double norm_of(Span terms) {
  return std::sqrt(sum_of(terms, [](double term) { return term * term; }));
}

/// What interleaved lanes gather beyond chance: much if the signs have a period, and else nothing.
double excess_of_lanes(Span terms) {
  const double norm = norm_of(terms);
  double excess = 0;
  Terms totals;
  for (const std::size_t fewest : {2, 3, 5, 7}) {
    std::size_t lanes = fewest * std::bit_floor(terms.size() / (4 * fewest));
    if (lanes == 0) break;
    totals.assign(lanes, 0);
    for (std::size_t first = 0; first < terms.size(); first += lanes) {
      const Span round = terms.subspan(first, std::min(lanes, terms.size() - first));
      std::ranges::transform(round, totals, totals.begin(), std::plus());
    }
    for (;; lanes /= 2) {
      const double by_chance = norm * (0.9 * std::sqrt(static_cast<double>(lanes)) + 3);
      excess = std::max(excess, size_of_all({totals.data(), lanes}) - by_chance);
      if (lanes == fewest) break;
      for (std::size_t i = 0; i < lanes / 2; ++i) totals[i] += totals[i + lanes / 2];
    }
  }
  return excess;
}

/// How large a partial sum can grow, in an order that does not look at the values.
double reach_of(Span terms) {
  double sum = 0, least = 0, most = 0;
  for (const double term : terms) {
    sum += term;
    least = std::min(least, sum);
    most = std::max(most, sum);
  }
  // A period may change its phase on the way.
  constexpr std::size_t parts = 8;
  double in_parts = 0;
  for (std::size_t i = 0; i < parts; ++i) {
    const std::size_t first = terms.size() * i / parts, end = terms.size() * (i + 1) / parts;
    in_parts += excess_of_lanes(terms.subspan(first, end - first));
  }
  const double of_one_sign = (size_of_all(terms) + std::abs(sum)) / 2;
  return std::min(of_one_sign, std::max(most - least, norm_of(terms)) +
                                   2 * std::max(excess_of_lanes(terms), in_parts));
}

/// The most that these errors, one for each term, come to. Equal terms err alike, so they share a
/// bin. Errors that are independent leave six deviations of their sum in the bins.
double total_of(Span errors, Span terms) {
  std::array<double, 64> bins{};
  for (std::size_t p = 0; p < terms.size(); ++p) {
    const auto bits = std::bit_cast<std::uint64_t>(std::abs(terms[p]));
    bins[(bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> 58] += errors[p];
  }
  return std::min(size_of_all(errors), size_of_all(bins) + reach_of(errors));
}

/// Each term is cut towards zero: a small one to nothing, and any other by some part of a step.
double loss_of_short_sums(const Problem& problem, Index entry, Index row, Index col) {
  const Input &a = problem.a, &b = problem.b;
  double sum = 0, of_small = 0, of_others = 0, squares = 0;
  Terms terms;
  for (Index first = 0; first < problem.k; first += short_sum_width) {
    if (first % short_sum_depth == 0) sum = 0;
    // No block of scales ends within these.
    const double scale = a.scale_at(entry, row, first) * b.scale_at(entry, first, col);
    double largest = std::abs(sum);
    terms.clear();
    for (Index p = first; p < std::min(first + short_sum_width, problem.k); ++p) {
      const double x = a.stored.at(entry, row, p).real(), y = b.stored.at(entry, p, col).real();
      terms.push_back(scale * x * y);
      largest = std::max(largest,
                         std::abs(scale) * aligned_size(x, a.type()) * aligned_size(y, b.type()));
    }
    const double step = short_sum_step * largest;
    for (const double term : terms) {
      const double loss = std::clamp(term, -step, step);
      (loss == term ? of_small : of_others) += loss;
      squares += loss * loss;
      sum += term;
    }
  }
  return std::abs(of_small) + std::abs(of_others) + 3 * std::sqrt(squares);
}

/// What rounding these very weights to nearest does to the sum, and room to round them otherwise.
double error_of_rounded_weights(const Problem& problem, Index entry, Index row, Index col) {
  const double unit = problem.tolerance.arithmetic.weight_error;
  double error = 0, squares = 0;
  for (Index p = 0; p < problem.k; ++p) {
    double other = problem.a.at(entry, row, p).real(), weight = problem.b.at(entry, p, col).real();
    if (problem.a.is_coded()) std::swap(other, weight);
    if (!std::isnormal(other * weight)) continue;
    const double step = std::ldexp(2 * unit, std::ilogb(weight));
    error += other * (weight - step * std::rint(weight / step));
    squares += other * weight * other * weight;
  }
  return std::abs(error) + 2 * unit * std::sqrt(squares);
}

/// A term that joins a sum is rounded to the steps of that sum's numbers, whatever else it holds.
/// So the terms alone tell each error, given how far the sum can reach. They are added to `start`.
double piled_error_of(Terms terms, double start, const Tolerance& tolerance) {
  const double size = size_of_all(terms) + start;
  if (!std::isnormal(size)) return 0;
  const double scale = std::ldexp(1.0, std::ilogb(size));  // It keeps the squares in range.
  for (double& term : terms) term /= scale;

  const double reach = reach_of(terms) + start / scale;
  const double widest_step = std::ldexp(2 * tolerance.nearest_unit, std::ilogb(reach));
  Terms errors(terms.size());
  double piled = 0;
  for (const double step : {widest_step, widest_step / 2}) {
    std::ranges::transform(terms, errors.begin(),
                           [=](double term) { return term - step * std::rint(term / step); });
    piled = std::max(piled, total_of(errors, terms));
  }
  if (tolerance.arithmetic.truncates) {
    for (const double step : {widest_step, -widest_step}) {
      const auto lost = [=](double term) { return term - step * std::floor(term / step); };
      piled = std::max(piled, std::abs(sum_of(terms, lost)));
    }
  }
  if (tolerance.arithmetic.math != F32Math::strict)
    piled += tolerance.term_error * total_of(terms, terms);
  return scale * (piled + tolerance.growth * reach);
}

}  // namespace

double piled_error(const Problem& problem, Index entry, Index row, Index col) {
  const bool complex = is_complex(problem.type);
  // Those of the real part of factor * (a . b).
  const auto terms_of = [&](Scalar factor) {
    Terms terms;
    terms.reserve(problem.k * parts_of(problem.type));
    for (Index p = 0; p < problem.k; ++p) {
      const Scalar a = problem.a.at(entry, row, p), b = factor * problem.b.at(entry, p, col);
      terms.push_back(a.real() * b.real());
      if (complex) terms.push_back(-a.imag() * b.imag());
    }
    return terms;
  };
  const auto error_of = [&](Scalar factor, double start) {
    const double real = piled_error_of(terms_of(factor), start, problem.tolerance);
    if (!complex) return real;
    return real + piled_error_of(terms_of(factor * Scalar(0, -1)), start, problem.tolerance);
  };

  // A kernel adds scaled terms to C, or scales its sum at the end.
  double addends = 0;
  for (const auto& [factor, view] : problem.addends)
    addends += std::abs(factor * view.at(entry, row, col));
  const double onto_c = error_of(problem.alpha, addends);
  const Arithmetic& allowed = problem.tolerance.arithmetic;
  const double of_codes =
      std::abs(problem.alpha) * (allowed.sums_short ? loss_of_short_sums(problem, entry, row, col)
                                 : allowed.weight_error > 0
                                     ? error_of_rounded_weights(problem, entry, row, col)
                                     : 0);
  if (problem.alpha == 1.0 && addends == 0) return of_codes + onto_c;
  return of_codes + std::max(onto_c, std::abs(problem.alpha) * error_of(1, 0));
}

}  // namespace clgemm::reference
