#include "gemm/call.hpp"

#include <numeric>
#include <utility>

namespace clgemm::engine {
namespace {

using runtime::Access;
using runtime::Placement;
using runtime::View;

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

/// `view` is m x k for A, n x k for B and m x n for C.
Side side_of(const View& view, const Placement& placement) {
  const Type type = view.type;
  Layout layout = view.layout;
  const bool along_k = layout.lies_along_rows();
  if (!along_k) layout = layout.transposed();
  const Index run = run_length(type);
  const Index start = layout.offset * size_of(type);
  const bool aligned = layout.col_stride == 1 && placement.aligns(start, run * size_of(type)) &&
                       (layout.cols | layout.row_stride | layout.batch_stride) % run == 0;
  const Index strides = std::gcd(layout.rows > 1 ? layout.row_stride : 0, layout.batch_stride);
  const Index grain = std::gcd(std::gcd(start + placement.origin, strides * size_of(type)), 128);
  return {type,
          {along_k, aligned, layout.batch_stride == 0,
           placement.aligns(start, 16) && is_pitched(layout, type),
           layout.cols > 1 && layout.col_stride != 1},
          static_cast<int>(std::max<Index>(grain, 16))};
}

Side output_side_of(const View& c, const Placement& placement) {
  Side side = side_of(c, placement);
  side.form.pitched = side.form.pitched && c.layout.cols * size_of(c.type) % 16 == 0;
  return side;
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
  if (call.list) call.list = {call.list->entries, transpose, conjugate};
  return {call,
          {.m = call.c.layout.rows,
           .n = call.c.layout.cols,
           .k = k,
           .batch = whole.batch,
           .a = side_of(call.a, places.a),
           .b = side_of(call.b.transposed(), places.b),
           .c = output_side_of(call.c, places.c),
           .c_readable = places.c.readable,
           .taper = call.taper,
           .epilogue = {call.bias ? std::optional(call.bias->type) : std::nullopt, call.activation},
           .math = call.math_in_force()}};
}

std::optional<Call> validate_for(const Operands& operands, const DeviceFacts& device,
                                 const cl::Context& context, Buffers buffers) {
  Operands call = checked(operands);
  check_support(call.a.type, device);
  if (call.c.layout.empty()) return std::nullopt;

  const Index k = call.alpha == 0.0 ? 0 : call.a.layout.cols;
  const Placements places = place(call, k > 0, context, buffers);
  if (k == 0) {
    if (call.beta == 1.0 && !call.bias && call.activation == Activation::none) return std::nullopt;
    call.alpha = 0;
    call.a = call.b = View{.type = call.a.type};
  }
  Call canonical = make_canonical(call, k, places);
  if (const auto& list = canonical.operands.list)
    canonical.problem = list->whole(canonical.problem);
  return canonical;
}

}  // namespace

std::optional<Call> validate(const Operands& operands, const runtime::Runtime& runtime,
                             Buffers buffers) {
  return validate_for(operands, runtime.facts, runtime.context, buffers);
}

std::optional<Call> validate(Operands operands, const DeviceFacts& device) {
  operands.a.buffer = operands.b.buffer = operands.c.buffer = nullptr;
  if (operands.bias) operands.bias->buffer = nullptr;
  return validate_for(operands, device, {}, Buffers::optional);
}

}  // namespace clgemm::engine
