#include "gemm/call.hpp"

#include "core/host_matrix.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cmath>

namespace clgemm::engine {
namespace {

using runtime::Access;
using runtime::Placement;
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

/// Form::pitched, but for the first element, of a layout that lies along its rows.
bool is_pitched(const Layout& layout, Type type) {
  const auto is_pitch = [&](Index stride) {
    return stride > 0 && stride < (Index{1} << 40) / size_of(type) &&
           stride * size_of(type) % 16 == 0;
  };
  return (layout.cols == 1 || layout.col_stride == 1) &&
         (layout.rows == 1 || is_pitch(layout.row_stride)) &&
         (layout.batch_stride == 0 || is_pitch(layout.batch_stride));
}

/// `layout` is m x k for A, n x k for B and m x n for C.
Form form_of(Layout layout, Type type, const Placement& placement) {
  const bool along_k = layout.lies_along_rows();
  if (!along_k) layout = layout.transposed();
  const Index run = run_length(type);
  const Index start = layout.offset * size_of(type);
  const bool aligned = layout.col_stride == 1 && placement.aligns(start, run * size_of(type)) &&
                       (layout.cols | layout.row_stride | layout.batch_stride) % run == 0;
  return {along_k, aligned, layout.batch_stride == 0,
          placement.aligns(start, 16) && is_pitched(layout, type),
          layout.cols > 1 && layout.col_stride != 1};
}

/// Where the operands lie. What is not read lies nowhere.
struct Placements {
  Placement a, b, c;
};

Placements place(const Operands& call, bool reads_product, const cl::Context& context,
                 Buffers buffers) {
  const auto locate = [&](const View& view, Access access) {
    const bool imagined = buffers == Buffers::optional && view.buffer == nullptr;
    return imagined ? Placement{&view} : runtime::locate(view, access, context);
  };
  const View& c = call.c;
  const Placement output = locate(c, call.beta == 0.0 ? Access::write : Access::read_write);
  runtime::check_output(c);
  const auto locate_input = [&](const View& view) {
    const Placement input = locate(view, Access::read);
    runtime::check_apart(c, output, view, input);
    return input;
  };
  if (call.bias) locate_input(*call.bias);
  if (!reads_product) return {.c = output};
  return {locate_input(call.a), locate_input(call.b), output};
}

/// Transposes and conjugates both sides of the equation, if C calls for it.
Call make_canonical(Operands call, Index k, Placements places) {
  const Layout whole = call.c.layout;
  const bool transpose = !whole.lies_along_rows();
  const bool conjugate = call.c.conjugate;
  const auto rewrite = [&](View& view, Index rows, Index cols) {
    view.layout = view.layout.broadcast(rows, cols, whole.batch);
    if (transpose) view.layout = view.layout.transposed();
    view.conjugate = view.conjugate != conjugate;
  };
  rewrite(call.a, whole.rows, k);
  rewrite(call.b, k, whole.cols);
  rewrite(call.c, whole.rows, whole.cols);
  if (call.bias) rewrite(*call.bias, whole.rows, whole.cols);
  if (transpose) {
    std::swap(call.a, call.b);
    std::swap(places.a, places.b);
  }
  if (conjugate) {
    call.alpha = std::conj(call.alpha);
    call.beta = std::conj(call.beta);
  }
  return {call,
          {.m = call.c.layout.rows,
           .n = call.c.layout.cols,
           .k = k,
           .batch = whole.batch,
           .input = call.a.type,
           .output = call.c.type,
           .a = form_of(call.a.layout, call.a.type, places.a),
           .b = form_of(call.b.layout.transposed(), call.b.type, places.b),
           .c = form_of(call.c.layout, call.c.type, places.c),
           .c_readable = places.c.readable,
           .bias = call.bias ? std::optional(call.bias->type) : std::nullopt,
           .activation = call.activation,
           .math = call.math_in_force()}};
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

std::optional<Call> validate(const Operands& operands, const runtime::Runtime& runtime,
                             Buffers buffers) {
  Operands call = checked(operands);
  check_support(call.a.type, runtime.facts);
  if (call.c.layout.empty()) return std::nullopt;

  const Index k = call.alpha == 0.0 ? 0 : call.a.layout.cols;
  const Placements places = place(call, k > 0, runtime.context, buffers);
  if (k == 0) {
    if (call.beta == 1.0 && !call.bias && call.activation == Activation::none) return std::nullopt;
    call.alpha = 0;
    call.a = call.b = View{.type = call.a.type};
  }
  return make_canonical(call, k, places);
}

}  // namespace clgemm::engine
