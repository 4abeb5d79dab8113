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

/// `given` is m x k for A, n x k for B and m x n for C.
Side side_of(const View& given, const Placement& placement) {
  if (given.in_panels)
    return {given.type,
            {.along_k = true, .shared = given.layout.batch_stride == 0, .in_panels = true}};
  const View view = given.stored();
  const Type type = view.type;
  Layout layout = view.layout;
  const bool along_k = has_blocks(given.type) || layout.lies_along_rows();
  if (!along_k) layout = layout.transposed();
  const Index run = run_length(type);
  const Index start = layout.offset * size_of(type);
  const bool aligned = layout.col_stride == 1 && placement.aligns(start, run * size_of(type)) &&
                       (layout.cols | layout.row_stride | layout.batch_stride) % run == 0;
  const Index strides = std::gcd(layout.rows > 1 ? layout.row_stride : 0, layout.batch_stride);
  const Index grain = std::gcd(std::gcd(start + placement.origin, strides * size_of(type)), 128);
  return {given.type,
          {along_k, aligned && !has_blocks(given.type), layout.batch_stride == 0,
           placement.aligns(start, 16) && is_pitched(layout, type),
           layout.cols > 1 && layout.col_stride != 1},
          static_cast<int>(std::max<Index>(grain, 16))};
}

/// `view` and `scales` have a row for each row of A or column of B.
Side input_side_of(const View& view, const std::optional<Scales>& scales,
                   const Placement& placement) {
  Side side = side_of(view, placement);
  if (scales)
    side.scaling = {static_cast<int>(scales->block_rows), static_cast<int>(scales->block_cols)};
  return side;
}

/// The matrices of C's shape and type.
constexpr std::array beside_c{&Operands::gate, &Operands::residual, &Operands::pre_activation};

/// Where the operands lie. What is not read lies nowhere.
struct Placements {
  Placement a, b, c;
  std::array<Placement, beside_c.size()> beside;
};

Side output_side_of(const Operands& call, const Placements& places) {
  Side side = side_of(call.c, places.c);
  Form& form = side.form;
  // Only in groups, or beside panels, can C lie down its columns.
  if (!form.along_k) form = {.along_k = true, .shared = true, .strided = call.c.layout.cols > 1};
  form.pitched = form.pitched && call.c.layout.cols * size_of(side.type) % 16 == 0;
  for (std::size_t i = 0; i < beside_c.size(); ++i) {
    if (!(call.*beside_c[i])) continue;
    const Form other = side_of(*(call.*beside_c[i]), places.beside[i]).form;
    form.aligned = form.aligned && other.along_k && other.aligned;
    form.pitched = form.pitched && other.along_k && other.pitched;
  }
  return side;
}

Placements place(const Operands& call, bool reads_product, const cl::Context& context,
                 Buffers buffers) {
  const auto locate = [&](const View& view, Access access) {
    const bool imagined = buffers == Buffers::optional && view.buffer == nullptr;
    return imagined ? Placement{&view} : runtime::locate(view, access, context);
  };
  const View& c = call.c;
  Placements places{.c = locate(c, call.beta == 0.0 ? Access::write : Access::read_write)};
  runtime::check_output(c);
  auto& [gate, residual, pre_activation] = places.beside;
  if (call.pre_activation) {
    pre_activation = locate(*call.pre_activation, Access::write);
    runtime::check_output(*call.pre_activation);
    runtime::check_apart(c, places.c, *call.pre_activation, pre_activation);
  }
  const auto locate_input = [&](const View& view) {
    const Placement input = locate(view, Access::read);
    runtime::check_apart(c, places.c, view, input);
    if (call.pre_activation)
      runtime::check_apart(*call.pre_activation, places.beside.back(), view, input);
    return input;
  };
  if (call.bias) locate_input(*call.bias);
  if (call.gate) gate = locate_input(*call.gate);
  if (call.residual) residual = locate_input(*call.residual);
  if (call.offsets) locate_input(*call.offsets);
  if (!reads_product) return places;
  places.a = locate_input(call.a);
  places.b = locate_input(call.b);
  if (call.a_scales) locate_input(call.a_scales->values);
  if (call.b_scales) locate_input(call.b_scales->values);
  return places;
}

/// Transposes and conjugates both sides of the equation, if C calls for it. Groups stay rows,
/// and weights in panels become B.
Call make_canonical(Operands call, Index k, Placements places) {
  const Layout whole = call.c.layout;
  const Index groups = call.groups();
  const bool transpose =
      groups == 0 &&
      (call.a.in_panels != call.b.in_panels ? call.a.in_panels : !whole.lies_along_rows());
  const bool conjugate = call.c.conjugate;
  const auto rewrite = [&](View& view, Index rows, Index cols) {
    view.layout = view.layout.broadcast(rows, cols, groups > 0 ? groups : whole.batch);
    if (transpose) view.layout = view.layout.transposed();
    view.conjugate = view.conjugate != conjugate;
  };
  rewrite(call.a, whole.rows, k);
  rewrite(call.b, k, whole.cols);
  rewrite(call.c, whole.rows, whole.cols);
  for (auto* view : {&call.bias, &call.gate, &call.residual, &call.pre_activation})
    if (*view) rewrite(**view, whole.rows, whole.cols);
  for (auto* given : {&call.a_scales, &call.b_scales}) {
    if (!*given) continue;
    auto& [values, block_rows, block_cols] = **given;
    rewrite(values, values.layout.rows, values.layout.cols);
    if (transpose) std::swap(block_rows, block_cols);
  }
  if (transpose) {
    std::swap(call.a, call.b);
    std::swap(call.a_scales, call.b_scales);
    std::swap(places.a, places.b);
  }
  if (conjugate) {
    call.alpha = std::conj(call.alpha);
    call.beta = std::conj(call.beta);
  }
  if (call.list) call.list = {call.list->entries, transpose, conjugate};
  Side a = input_side_of(call.a, call.a_scales, places.a);
  // A group starts at any row.
  if (groups > 0 && !a.form.along_k) a.form.aligned = a.form.pitched = false;
  const auto b_scales = call.b_scales ? std::optional(call.b_scales->transposed()) : std::nullopt;
  return {call,
          {.m = call.c.layout.rows,
           .n = call.c.layout.cols,
           .k = k,
           .batch = whole.batch,
           .a = a,
           .b = input_side_of(call.b.transposed(), b_scales, places.b),
           .c = output_side_of(call, places),
           .c_readable = places.c.readable,
           .taper = call.taper,
           .groups = groups,
           .epilogue = {call.bias ? std::optional(call.bias->type) : std::nullopt, call.activation,
                        call.gate.has_value(), call.residual.has_value(),
                        call.pre_activation.has_value()},
           .math = call.math_in_force()}};
}

std::optional<Call> validate_for(const Operands& operands, const DeviceFacts& device,
                                 const cl::Context& context, Buffers buffers) {
  Operands call = checked(operands);
  check_support(call.a.type, device);
  if (call.c.layout.empty() || (call.offsets && call.groups() == 0)) return std::nullopt;

  const Index k = call.alpha == 0.0 ? 0 : call.a.layout.cols;
  const Placements places = place(call, k > 0, context, buffers);
  if (k == 0) {
    if (call.beta == 1.0 && !call.bias && call.activation == Activation::none && !call.gate &&
        !call.residual && !call.pre_activation)
      return std::nullopt;
    call.alpha = 0;
    call.a = {.type = call.a.type}, call.b = {.type = call.b.type};
    // Scales of blocks are read only with their elements.
    for (auto* scales : {&call.a_scales, &call.b_scales})
      if (*scales) *scales = Scales{{}, 128, 128};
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
  operands.each_view([](View& view) { view.buffer = nullptr; });
  return validate_for(operands, device, {}, Buffers::optional);
}

}  // namespace clgemm::engine
