#include "api/host_call.hpp"

#include "api/arguments.hpp"
#include "core/text.hpp"
#include "reference/problem.hpp"

namespace clgemm::api {
namespace {

using runtime::refuse;

/// `view` is the array's, and has passed check_layout().
HostView located(const clgemm_host_array& array, const runtime::View& view) {
  if (view.layout.empty())
    return {nullptr,
            view.type,
            {.rows = view.layout.rows, .cols = view.layout.cols, .batch = view.layout.batch}};
  if (array.data == nullptr) refuse(Status::invalid_buffer, view, "the data is null");
  const int part = alignment_of(view.type);
  if (reinterpret_cast<std::uintptr_t>(array.data) % part != 0)
    refuse(Status::invalid_buffer, view, formatted("the data is not aligned to {} bytes", part));
  runtime::check_fit(view, array.bytes == 0 ? SIZE_MAX : array.bytes, "array");
  return {array.data, view.type, view.layout, view.conjugate};
}

HostView initial_of(const clgemm_host_array& array, const runtime::View& c) {
  const runtime::View view = read_plain_view(&array, "initial C");
  runtime::check_layout(view);
  const Layout &own = view.layout, &whole = c.layout;
  if (view.type != c.type) {
    refuse(Status::invalid_argument, view,
           formatted("its type is {}, but must be C's {}", name_of(view.type), name_of(c.type)));
  }
  if (own.rows != whole.rows || own.cols != whole.cols) {
    refuse(
        Status::invalid_shape, view,
        formatted("it is {} x {}, but C is {} x {}", own.rows, own.cols, whole.rows, whole.cols));
  }
  engine::check_batch(view, c);
  HostView initial = located(array, view);
  initial.layout = initial.layout.broadcast(whole.rows, whole.cols, whole.batch);
  return initial;
}

std::optional<HostView> located(const clgemm_host_array* array,
                                const std::optional<runtime::View>& view) {
  return view ? std::optional(located(*array, *view)) : std::nullopt;
}

std::optional<reference::Scales> located(const clgemm_host_scales& given,
                                         const std::optional<engine::Scales>& scales) {
  if (!scales) return std::nullopt;
  return {{located(*given.values, scales->values), scales->block_rows, scales->block_cols}};
}

}  // namespace

HostCall read_host_call(clgemm_scalar alpha, const clgemm_host_array* a, const clgemm_host_array* b,
                        clgemm_scalar beta, const clgemm_host_array* c,
                        const clgemm_check_options* options) {
  const auto given =
      read_options<offsetof(clgemm_check_options, a_scales), sizeof(clgemm_check_options)>(
          options, "clgemm_check_options");
  const engine::Operands call =
      engine::checked(read_operands(alpha, a, b, beta, c, given, F32Math::strict));
  const HostView result = located(*c, call.c);
  if (!result.layout.empty()) {
    runtime::check_output(call.c);
    if (call.pre_activation) runtime::check_output(*call.pre_activation);
  }
  reference::Gemm gemm{
      .alpha = call.alpha,
      .a = located(*a, call.a),
      .b = located(*b, call.b),
      .beta = call.beta,
      .c = given.initial_c != nullptr ? initial_of(*given.initial_c, call.c) : result,
      .bias = located(given.bias, call.bias),
      .activation = call.activation,
      .math = call.math_in_force(),
      .a_scales = located(given.a_scales, call.a_scales),
      .b_scales = located(given.b_scales, call.b_scales),
      .gate = located(given.gate, call.gate),
      .residual = located(given.residual, call.residual),
      .pre_activation = located(given.pre_activation, call.pre_activation),
      .knows_c = given.initial_c != nullptr};
  if (const std::optional<HostView> offsets = located(given.group_offsets, call.offsets)) {
    for (Index i = 0; i < offsets->layout.rows; ++i)
      gemm.offsets.push_back(static_cast<Index>(offsets->at(0, i, 0).real()));
    reference::check_offsets(gemm.offsets, result.layout.rows);
  }
  return {gemm, result};
}

}  // namespace clgemm::api
