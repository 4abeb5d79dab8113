// One call of GEMM: as it was asked for, and as the kernels see it.
#pragma once

#include "gemm/list.hpp"
#include "gemm/problem.hpp"
#include "runtime/operand.hpp"
#include "runtime/runtime.hpp"

namespace clgemm::engine {

/// C = activation(alpha * A * B + beta * C + bias)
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

  /// Only f32 and c32 have other modes than strict.
  F32Math math_in_force() const { return has_f32_math(a.type) ? math : F32Math::strict; }
};

/// Valid operands in canonical form: C is unconjugated and lies along its rows, every view has the
/// product's full extents, and what is not read has no buffer.
struct Call {
  Operands operands;
  Problem problem;
};

/// The rules that need neither a device nor memory: layouts, types, options, shapes and scalars.
/// Returns the operands with their scalars rounded. These throw an Error.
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
