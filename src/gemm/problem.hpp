// A product as the planner sees it: all that can change the plan, and nothing else.
#pragma once

#include "core/layout.hpp"

#include <algorithm>
#include <optional>

namespace clgemm::engine {

/// Elements in 16 bytes of sums: what a GPU moves at a time.
constexpr int run_length(Type type) { return 16 / size_of(sum_type(type)); }

/// Below this k, strict sums have too little error for the math mode `split` to match.
inline constexpr Index least_k_for_terms = 256;

/// How an operand lies in memory.
struct Form {
  bool along_k = false;  ///< A or B is nearer to contiguous in k than in m or n.
  bool aligned = false;  ///< It consists of whole runs, each contiguous and aligned to its size.
  bool shared = false;   ///< One matrix serves the whole batch.
  /// Its rows or columns are contiguous, and each starts on 16 bytes, at a stride below 2^40 bytes
  /// that is not negative. So does each matrix of the batch. Only C's must end on 16 bytes too.
  bool pitched = false;
  bool strided = false;    ///< Even in its nearer direction, it is not contiguous.
  bool in_panels = false;  ///< See core/panels.hpp. It is then `along_k`, and not `strided`.

  auto operator<=>(const Form&) const = default;
};

/// How many elements of A or B share a scale: so many rows of A or columns of B, over so many steps
/// of k. 0 stands for all.
struct Scaling {
  int outer = 0, depth = 0;

  /// Whether the epilogue can apply them, to the finished sums.
  bool by_lines() const { return outer <= 1 && depth == 0; }

  auto operator<=>(const Scaling&) const = default;
};

/// A, B or C. Blocks run along k, and are never `aligned`.
struct Side {
  Type type = Type::f32;
  Form form;
  /// The bytes on which all its rows or columns start, from 16 to 128. Only costs depend on it.
  int line_alignment = 128;
  std::optional<Scaling> scaling = {};

  Format format() const { return format_of(type); }
  bool has_line_scales() const { return scaling && scaling->by_lines(); }
  bool has_block_scales() const { return scaling && !scaling->by_lines(); }

  auto operator<=>(const Side&) const = default;
};

/// What becomes of alpha * sums + beta * C on its way to C. See cl_kernels/common/epilogue.cl.
struct Epilogue {
  std::optional<Type> bias;
  Activation activation = Activation::none;
  /// The matrices beside C, which have its type. C is `aligned` or `pitched` only if they are too.
  bool gate = false, residual = false, pre_activation = false;

  auto operator<=>(const Epilogue&) const = default;
};

/// C is m x n, and nearer to contiguous along its rows than down its columns.
struct Problem {
  Index m = 1, n = 1, k = 1, batch = 1;
  Side a, b, c;
  bool c_readable = true;
  bool listed = false;  ///< The batch is a List, and so has no bias.
  /// If positive, each entry of the batch starts so many steps of k later than the one before. If
  /// negative, each ends so many earlier than the next. It is a multiple of 64, and leaves each
  /// some.
  Index taper = 0;
  /// If not 0, the batch is 1, and A's rows come in so many groups, each with its own B and bias.
  Index groups = 0;
  Epilogue epilogue;
  F32Math math = F32Math::strict;  ///< Never by_default, and strict unless A or B is f32 or c32.

  /// The matrices of an operand that is not `shared`.
  Index entries() const { return groups > 0 ? groups : batch; }

  /// The groups that have rows, at most.
  Index busy_groups() const { return std::min(groups, m); }
  /// What to choose tiles by. Groups count as a batch, of matrices twice as tall as their mean.
  Problem typical() const {
    Problem even = *this;
    if (groups == 0) return even;
    even.batch = (busy_groups() + 1) / 2;
    even.m = (m + even.batch - 1) / even.batch;
    even.groups = 0;
    return even;
  }

  /// Whether A and B are not simply numbers of one type.
  bool is_coded() const {
    return a.type != b.type || has_blocks(a.type) || (takes_scales(a.type) && a.scaling);
  }
  /// Whether kernels take more than A, B, C and the bias.
  bool has_extras() const {
    return a.scaling || b.scaling || epilogue.gate || epilogue.residual ||
           epilogue.pre_activation || groups > 0;
  }

  /// The type of the sums, the reals in one and its bytes.
  Type sums() const { return c.format().computes_as; }
  int parts() const { return parts_of(sums()); }
  int sum_bytes() const { return size_of(sums()); }
  int run() const { return run_length(sums()); }

  auto operator<=>(const Problem&) const = default;
};

}  // namespace clgemm::engine
