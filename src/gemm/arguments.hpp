// The structs that kernels take, member for member as in cl_kernels/problem.cl and pack.cl.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace clgemm::engine::arguments {

struct View {
  std::int64_t offset, row_stride, col_stride, batch_stride;
  std::int64_t conjugate;
};

/// Two f32, two f64 or one i32.
using Scalar = std::array<std::byte, 16>;

struct Problem {
  std::int64_t m, n, k, batch;
  View a, b, c, bias;
  Scalar alpha, beta;
  std::int64_t group_m, group_n, step_k;
  std::int64_t spans, span_k;
  View partials;
};

struct Packing {
  std::int64_t rows, cols;
  View from, to;
  std::int64_t by_columns, as_blocks, operand;
};

}  // namespace clgemm::engine::arguments
