#include "reference/dot.hpp"

#include <array>
#include <bit>
#include <numeric>

namespace clgemm::reference {
namespace {

/// Independent sums, which the compiler may keep in vectors without reordering any of them.
constexpr int lanes = 8;

/// The leading 26 bits, so that the product of two heads is exact. Unlike Veltkamp's split, a mask
/// cannot overflow.
double head(double x) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & (~std::uint64_t{0} << 27));
}

/// Without an FMA, which the baseline instruction set may have only as a library call.
Wide split_product(double x, double y) {
  return {head(x) * head(y), head(x) * (y - head(y)) + (x - head(x)) * y};
}

}  // namespace

double dot(const double* x, const double* y, Index count) {
  std::array<double, lanes> sums{};
  for (; count >= lanes; count -= lanes, x += lanes, y += lanes)
    for (int lane = 0; lane < lanes; ++lane) sums[lane] += x[lane] * y[lane];
  return std::inner_product(x, x + count, y, std::reduce(sums.begin(), sums.end()));
}

Wide wide_dot(const double* x, const double* y, Index count) {
  std::array<double, lanes> high{}, low{};
  Index done = 0;
  for (; done + lanes <= count; done += lanes) {
#pragma GCC unroll 1  // Unrolled first, this loop is not vectorised.
    for (int lane = 0; lane < lanes; ++lane) {
      Wide sum{high[lane], low[lane]};
      sum += split_product(x[done + lane], y[done + lane]);
      high[lane] = sum.high;
      low[lane] = sum.low;
    }
  }

  Wide total;
  for (int lane = 0; lane < lanes; ++lane) total += {high[lane], low[lane]};
  for (; done < count; ++done) total += split_product(x[done], y[done]);
  // The head of a NaN may be Inf, and that of a subnormal 0.
  return std::isfinite(total.high) ? total : Wide{dot(x, y, count)};
}

}  // namespace clgemm::reference
