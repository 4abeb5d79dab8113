// The compiler may fuse products with sums here: each is exact, or only a size.
#include "reference/multiply.hpp"

#include "reference/sum.hpp"

#include <cstring>

namespace clgemm::reference {
namespace {

using Two [[gnu::vector_size(16)]] = double;
using Four [[gnu::vector_size(32)]] = double;
using Eight [[gnu::vector_size(64)]] = double;

/// Each kernel keeps twelve vectors of sums in registers. All are inlined into a caller that has
/// the instructions for such vectors.
template <class Vector>
struct Kernels {
  static constexpr Index bytes = sizeof(Vector), lanes = bytes / sizeof(double);

  [[gnu::always_inline]] static void plain(const Multiplication& job, Index row, Index col) {
    Vector left[row_granule] = {}, right[row_granule] = {};
    for (Index p = 0; p < job.depth; ++p) {
      Vector b_left, b_right;
      std::memcpy(&b_left, job.b + p * job.pitch + col, bytes);
      std::memcpy(&b_right, job.b + p * job.pitch + col + lanes, bytes);
#pragma GCC unroll 6
      for (Index i = 0; i < row_granule; ++i) {
        const double a = job.a[(row + i) * job.a_pitch + p];
        left[i] += a * b_left;
        right[i] += a * b_right;
      }
    }
#pragma GCC unroll 6
    for (Index i = 0; i < row_granule; ++i) {
      double* c = job.c + (row + i) * job.pitch + col;
      add_to(c, job.sign, left[i]);
      add_to(c + lanes, job.sign, right[i]);
    }
  }

  /// A sum that starts from four times its size stays within a factor of two of itself. So the
  /// difference of two steps is exact, and one more FMA gives what the step has lost.
  [[gnu::always_inline]] static void wide(const Multiplication& job, Index row, Index col) {
    Vector start[row_granule], high[row_granule], low[row_granule] = {};
#pragma GCC unroll 6
    for (Index i = 0; i < row_granule; ++i) {
      std::memcpy(&start[i], job.size + (row + i) * job.pitch + col, bytes);
      high[i] = start[i] = start[i] < 0x1p1021 ? 4 * start[i] : Vector{};
    }
    for (Index p = 0; p < job.depth; ++p) {
      Vector b;
      std::memcpy(&b, job.b + p * job.pitch + col, bytes);
#pragma GCC unroll 6
      for (Index i = 0; i < row_granule; ++i) {
        const double a = job.a[(row + i) * job.a_pitch + p];
        Vector next, lost;
        fuse(next, a, b, high[i]);
        fuse(lost, a, b, high[i] - next);
        high[i] = next;
        low[i] += lost;
      }
    }
#pragma GCC unroll 6
    for (Index i = 0; i < row_granule; ++i) {
      const Index first = (row + i) * job.pitch + col;
      const Vector gained = job.sign * (high[i] - start[i]), lost = job.sign * low[i];
      for (int lane = 0; lane < lanes; ++lane) {
        DoubleDouble sum{job.c[first + lane], job.low[first + lane]};
        sum += {gained[lane], lost[lane]};
        job.c[first + lane] = sum.high;
        job.low[first + lane] = sum.low;
      }
    }
  }

  [[gnu::always_inline]] static void add_to(double* memory, double sign, const Vector& term) {
    Vector sum;
    std::memcpy(&sum, memory, bytes);
    sum += sign * term;
    std::memcpy(memory, &sum, bytes);
  }

  [[gnu::always_inline]] static void fuse(Vector& to, double a, const Vector& b, const Vector& c) {
    Vector sum{};
#ifndef __clang__  // Clang vectorises this loop only if it is unrolled first, and GCC only if not.
#pragma GCC unroll 1
#endif
    for (int lane = 0; lane < lanes; ++lane) sum[lane] = std::fma(a, b[lane], c[lane]);
    to = sum;
  }

  [[gnu::always_inline]] static void run(const Multiplication& job) {
    for (Index col = 0; col < job.cols; col += job.low ? lanes : 2 * lanes)
      for (Index row = 0; row < job.rows; row += row_granule)
        job.low ? wide(job, row, col) : plain(job, row, col);
  }
};

#ifdef __x86_64__
[[gnu::target("avx512f,fma")]] void with_avx512(const Multiplication& job) {
  Kernels<Eight>::run(job);
}
[[gnu::target("avx,fma")]] void with_avx(const Multiplication& job) { Kernels<Four>::run(job); }
#endif

}  // namespace

void add_product(const Multiplication& job) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return with_avx512(job);
  if (__builtin_cpu_supports("fma")) return with_avx(job);
#endif
  Kernels<Two>::run(job);
}

}  // namespace clgemm::reference
