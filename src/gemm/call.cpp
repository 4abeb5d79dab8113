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

void check_types(const Operands& call, const DeviceFacts& device) {
  const Type input = call.a.type;
  const Type output = call.c.type;
  const auto mismatch = [](const View& view, std::string_view rule, Type other) {
    refuse(
        Status::invalid_argument, view,
        formatted("its type is {}, but must be {} {}", name_of(view.type), rule, name_of(other)));
  };
  if (call.b.type != input) mismatch(call.b, "A's", input);
  if (output != input && output != sum_type(input))
    mismatch(call.c, is_16_bit(input) ? "f32 or A's" : "A's", input);
  if (call.bias && call.bias->type != output && call.bias->type != Type::f32)
    mismatch(*call.bias, output == Type::f32 ? "C's" : "f32 or C's", output);

  if (std::ranges::find(all_activations, call.activation) == all_activations.end()) {
    throw Error(Status::invalid_argument,
                formatted("{} is not an activation", static_cast<int>(call.activation)));
  }
  if (call.activation != Activation::none && is_complex(input)) {
    throw Error(Status::invalid_argument, formatted("{} is for real types, not {}",
                                                    name_of(call.activation), name_of(input)));
  }
  if (!device.supports(input)) {
    throw Error(Status::unsupported,
                formatted("{} needs cl_khr_fp64, which {} lacks", name_of(input), device.name));
  }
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
  for (const View* input : {&call.a, &call.b, call.bias ? &*call.bias : &call.a}) {
    if (input->layout.batch != 1 && input->layout.batch != c.batch) {
      refuse(Status::invalid_shape, *input,
             formatted("its batch is {}, but must be 1 or C's {}", input->layout.batch, c.batch));
    }
  }
}

/// The value that the kernels will see.
Scalar checked_scalar(const char* name, Scalar value, Type input) {
  const auto refusal = [&](std::string_view cause) {
    return Error(Status::invalid_argument,
                 formatted("{}: {}{:+}i {} {}", name, value.real(), value.imag(), cause,
                           name_of(sum_type(input))),
                 name);
  };
  if (!is_complex(input) && value.imag() != 0) throw refusal("is complex, but the sums are");
  const Scalar rounded = round_to(sum_type(input), value);
  if (std::isinf(rounded.real()) != std::isinf(value.real()) ||
      std::isinf(rounded.imag()) != std::isinf(value.imag()))
    throw refusal("overflows");
  return rounded;
}

/// Whether a matrix is nearer to contiguous along its rows than down its columns.
bool lies_along_rows(const Layout& layout) {
  return layout.rows == 1 ||
         (layout.cols > 1 && std::abs(layout.col_stride) <= std::abs(layout.row_stride));
}

/// `layout` is m x k for A, n x k for B and m x n for C.
Form form_of(Layout layout, Type type, const Placement& placement) {
  const bool along_k = lies_along_rows(layout);
  if (!along_k) layout = layout.transposed();
  const Index run = run_length(type);
  const Index address = placement.origin + layout.offset * size_of(type);
  const bool aligned = layout.col_stride == 1 && address % (run * size_of(type)) == 0 &&
                       (layout.cols | layout.row_stride | layout.batch_stride) % run == 0;
  return {along_k, aligned, layout.batch_stride == 0};
}

}  // namespace

std::optional<Call> validate(const Operands& operands, const runtime::Runtime& runtime,
                             Buffers buffers) {
  Operands call = operands;
  auto& [alpha, a, b, beta, c, bias, activation] = call;
  for (const View* view : {&a, &b, &c}) runtime::check_layout(*view);
  if (bias) runtime::check_layout(*bias);
  check_types(call, runtime.facts);
  check_shapes(call);
  alpha = checked_scalar("alpha", alpha, a.type);
  beta = checked_scalar("beta", beta, a.type);
  if (c.layout.empty()) return std::nullopt;

  const auto place = [&](const View& view, Access access) {
    const bool imagined = buffers == Buffers::optional && view.buffer == nullptr;
    return imagined ? Placement{&view} : runtime::locate(view, access, runtime.context);
  };
  const Placement c_place = place(c, beta == 0.0 ? Access::write : Access::read_write);
  if (overlaps_itself(c.layout))
    refuse(Status::overlap, c, describe(c.layout) + " has elements that share memory");
  const auto place_input = [&](const View& view) {
    const Placement placement = place(view, Access::read);
    if (placement.memory == c_place.memory &&
        overlaps({view.layout, size_of(view.type), placement.origin},
                 {c.layout, size_of(c.type), c_place.origin}))
      refuse(Status::overlap, c, formatted("it shares memory with {}", view.name));
    return placement;
  };

  const Index k = alpha == 0.0 ? 0 : a.layout.cols;
  Placement a_place;
  Placement b_place;
  if (k > 0) {
    a_place = place_input(a);
    b_place = place_input(b);
  } else {
    if (beta == 1.0 && !bias && activation == Activation::none) return std::nullopt;
    alpha = 0;
    a = b = View{.type = a.type};
  }
  if (bias) place_input(*bias);

  const Layout whole = c.layout;
  a.layout = a.layout.broadcast(whole.rows, k, whole.batch);
  b.layout = b.layout.broadcast(k, whole.cols, whole.batch);
  c.layout = c.layout.broadcast(whole.rows, whole.cols, whole.batch);
  if (bias) bias->layout = bias->layout.broadcast(whole.rows, whole.cols, whole.batch);

  const bool transpose = !lies_along_rows(whole);
  const bool conjugate = c.conjugate;
  const auto make_canonical = [&](View& view) {
    if (transpose) view.layout = view.layout.transposed();
    view.conjugate = view.conjugate != conjugate;
  };
  for (View* view : {&a, &b, &c}) make_canonical(*view);
  if (bias) make_canonical(*bias);
  if (transpose) {
    std::swap(a, b);
    std::swap(a_place, b_place);
  }
  if (conjugate) {
    alpha = std::conj(alpha);
    beta = std::conj(beta);
  }

  const Problem problem{.m = c.layout.rows,
                        .n = c.layout.cols,
                        .k = k,
                        .batch = whole.batch,
                        .input = a.type,
                        .output = c.type,
                        .a = form_of(a.layout, a.type, a_place),
                        .b = form_of(b.layout.transposed(), b.type, b_place),
                        .c = form_of(c.layout, c.type, c_place),
                        .c_readable = c_place.readable,
                        .bias = bias ? std::optional(bias->type) : std::nullopt,
                        .activation = activation};
  return Call{call, problem};
}

}  // namespace clgemm::engine
