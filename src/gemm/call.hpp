// One call of GEMM: as it was asked for, and as the kernels see it.
#pragma once

#include "gemm/list.hpp"
#include "gemm/problem.hpp"
#include "runtime/operand.hpp"
#include "runtime/runtime.hpp"

namespace clgemm::engine {

/// Element (row, col) of A or B has the scale (row / block_rows, col / block_cols). Once checked, a
/// length is 0 if and only if one scale serves that whole side.
struct Scales {
  runtime::View values;
  Index block_rows = 0, block_cols = 0;

  Scales transposed() const { return {values.transposed(), block_cols, block_rows}; }
};

inline constexpr Index most_groups = 4096;

/// C = activation(alpha * A * B + beta * C + bias) * gate + residual
struct Operands {
  Scalar alpha;
  runtime::View a, b;
  Scalar beta;
  runtime::View c;
  std::optional<runtime::View> bias;
  Activation activation = Activation::none;
  F32Math math = F32Math::strict;  ///< As the call or the environment asks; never by_default.
  std::optional<List> list;
  Index taper = 0;  ///< As in Problem.
  std::optional<Scales> a_scales, b_scales;
  std::optional<runtime::View> gate, residual, pre_activation;
  std::optional<runtime::View> offsets;  ///< Of the groups. Once checked, a column.

  Index groups() const { return offsets ? offsets->layout.rows - 1 : 0; }

  /// Calls visit(view) for each that is there.
  void each_view(auto visit) {
    for (runtime::View* view : {&a, &b, &c}) visit(*view);
    for (auto* view : {&bias, &gate, &residual, &pre_activation, &offsets})
      if (*view) visit(**view);
    for (auto* scales : {&a_scales, &b_scales})
      if (*scales) visit((*scales)->values);
  }

  /// Only f32 and c32 have other modes than strict.
  F32Math math_in_force() const {
    return has_f32_math(a.type) || has_f32_math(b.type) ? math : F32Math::strict;
  }
};

/// Valid operands in canonical form: C is unconjugated and lies along its rows, every view has the
/// product's full extents, and what is not read has no buffer.
struct Call {
  Operands operands;
  Problem problem;
};

/// The rules that need neither a device nor memory: layouts, types, options, shapes and scalars.
/// Returns the operands with their scalars rounded and their scales' blocks filled in. These throw
/// an Error.
Operands checked(const Operands& operands);
void check_batch(const runtime::View& input, const runtime::View& output);
void check_math(F32Math math);
/// The value that kernels for this type of input will see.
Scalar checked_scalar(const char* name, Scalar value, Type input);

void check_support(Type input, const DeviceFacts& device);

enum class Buffers { required, optional };

/// Throws an Error for the first thing that is wrong. Returns nothing if C would stay as it is.
std::optional<Call> validate(const Operands& operands, const runtime::Runtime& runtime,
                             Buffers buffers);
/// For a device that is not there. The buffers are ignored.
std::optional<Call> validate(Operands operands, const DeviceFacts& device);

}  // namespace clgemm::engine
