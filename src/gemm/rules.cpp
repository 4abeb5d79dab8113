// The rules of call.hpp that need no memory: layouts, types, options, shapes and scalars.
#include "core/host_matrix.hpp"
#include "core/text.hpp"
#include "gemm/call.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace clgemm::engine {
namespace {

using runtime::refuse;
using runtime::View;

void check_types(const Operands& call) {
  const Type input = call.a.type;
  const Type output = call.c.type;
  const auto mismatch = [](const View& view, std::string_view rule, Type other) {
    refuse(
        Status::invalid_argument, view,
        formatted("its type is {}, but must be {} {}", name_of(view.type), rule, name_of(other)));
  };
  if (std::ranges::find(input_types, input) == input_types.end()) {
    refuse(Status::invalid_argument, call.a,
           formatted("its type is {}, which only C and the bias may have; integer inputs are i8",
                     name_of(input)));
  }
  if (call.b.type != input) mismatch(call.b, "A's", input);
  if (is_integer(input)) {
    if (output != Type::i32) mismatch(call.c, "that of the sums,", Type::i32);
    if (call.bias && call.bias->type != output) mismatch(*call.bias, "C's", output);
  }
  if (output != input && output != sum_type(input))
    mismatch(call.c, is_16_bit(input) ? "f32 or A's" : "A's", input);
  if (call.bias && call.bias->type != output && call.bias->type != Type::f32)
    mismatch(*call.bias, output == Type::f32 ? "C's" : "f32 or C's", output);
}

void check_options(const Operands& call) {
  const Type input = call.a.type;
  if (std::ranges::find(all_activations, call.activation) == all_activations.end()) {
    throw Error(Status::invalid_argument,
                formatted("{} is not an activation", static_cast<int>(call.activation)));
  }
  if (call.activation != Activation::none && is_complex(input)) {
    throw Error(Status::invalid_argument, formatted("{} is for real types, not {}",
                                                    name_of(call.activation), name_of(input)));
  }
  if (call.activation != Activation::none && call.activation != relu && is_integer(input)) {
    throw Error(Status::invalid_argument,
                formatted("{} is for floating-point types; {} has only relu",
                          name_of(call.activation), name_of(input)));
  }
  check_math(call.math);
}

void check_shapes(const Operands& call) {
  const Layout& a = call.a.layout;
  const Layout& b = call.b.layout;
  const Layout& c = call.c.layout;
  if (a.cols != b.rows) {
    refuse(Status::invalid_shape, call.b,
           formatted("it is {} x {}, but A is {} x {}, so it needs {} rows", b.rows, b.cols, a.rows,
                     a.cols, a.cols));
  }
  if (c.rows != a.rows || c.cols != b.cols) {
    refuse(Status::invalid_shape, call.c,
           formatted("it is {} x {}, but A * B is {} x {}", c.rows, c.cols, a.rows, b.cols));
  }
  if (call.bias) {
    const Layout& bias = call.bias->layout;
    if (!(bias.rows == c.rows && bias.cols == 1) && !(bias.rows == 1 && bias.cols == c.cols)) {
      refuse(Status::invalid_shape, *call.bias,
             formatted("it is {} x {}, but must be {} x 1 (one per row) or 1 x {} (one per column)",
                       bias.rows, bias.cols, c.rows, c.cols));
    }
  }
  for (const View* input : {&call.a, &call.b, call.bias ? &*call.bias : &call.a})
    check_batch(*input, call.c);
}

}  // namespace

void check_support(Type input, const DeviceFacts& device) {
  if (!device.supports(input)) {
    throw Error(Status::unsupported,
                formatted("{} needs cl_khr_fp64, which {} lacks", name_of(input), device.name));
  }
}

Scalar checked_scalar(const char* name, Scalar value, Type input) {
  const auto refusal = [&](std::string_view cause) {
    return Error(Status::invalid_argument,
                 formatted("{}: {}{:+}i {} {}", name, value.real(), value.imag(), cause,
                           name_of(sum_type(input))),
                 name);
  };
  if (!is_complex(input) && value.imag() != 0) throw refusal("is complex, but the sums are");
  if (is_integer(input)) {
    if (std::trunc(value.real()) != value.real())
      throw refusal("is not a whole number, but the sums are");
    if (value.real() < INT32_MIN || value.real() > INT32_MAX) throw refusal("overflows");
  }
  // A list has thousands of these, so the usual ones take a short cut.
  if (is_double(input)) return value;
  if (!is_complex(input) && !is_integer(input) && std::abs(value.real()) <= FLT_MAX)
    return static_cast<float>(value.real());
  const Scalar rounded = round_to(sum_type(input), value);
  if (std::isinf(rounded.real()) != std::isinf(value.real()) ||
      std::isinf(rounded.imag()) != std::isinf(value.imag()))
    throw refusal("overflows");
  return rounded;
}

void check_math(F32Math math) {
  if (std::ranges::find(all_f32_maths, math) == all_f32_maths.end()) {
    throw Error(Status::invalid_argument,
                formatted("{} is not an f32 math mode", static_cast<int>(math)));
  }
}

void check_batch(const View& input, const View& output) {
  const Layout& c = output.layout;
  // A view that was filled in by hand, with the batch left out, must not pass for an empty one.
  if (c.batch == 0 && c.batch_stride == 0 && c.rows > 0 && c.cols > 0)
    refuse(Status::invalid_shape, output,
           "its batch and batch stride are both 0; one matrix is a batch of 1");
  if (input.layout.batch != 1 && input.layout.batch != c.batch) {
    refuse(Status::invalid_shape, input,
           formatted("its batch is {}, but must be 1 or {}'s {}", input.layout.batch, output.name,
                     c.batch));
  }
}

Operands checked(const Operands& operands) {
  Operands call = operands;
  for (const View* view : {&call.a, &call.b, &call.c}) runtime::check_layout(*view);
  if (call.bias) runtime::check_layout(*call.bias);
  check_types(call);
  check_options(call);
  check_shapes(call);
  call.alpha = checked_scalar("alpha", call.alpha, call.a.type);
  call.beta = checked_scalar("beta", call.beta, call.a.type);
  return call;
}

}  // namespace clgemm::engine
