#include "gemm/log_line.hpp"

#include "core/text.hpp"

namespace clgemm::engine {
namespace {

std::string layout_pairs(char name, const runtime::View& view, Index batch) {
  const Layout& layout = view.layout;
  const bool by_rows = layout.col_stride == 1 && (layout.row_stride != 1 || layout.cols <= 1);
  const char* order = view.in_panels           ? "panels"
                      : by_rows                ? "row"
                      : layout.row_stride == 1 ? "col"
                                               : "strided";
  return formatted("{0}={1} {0}_strides={2},{3},{4} {0}_offset={5} {0}_conj={6:d}", name, order,
                   layout.row_stride, layout.col_stride,
                   layout.batch == batch ? layout.batch_stride : 0, layout.offset, view.conjugate);
}

/// As in Scaling, from scales with a row for each line.
std::string scale_pair(char name, const Scales& scales) {
  const Layout& all = scales.values.layout;
  return formatted(" {}_scales={}x{}", name,
                   all.rows <= 1 ? 0 : std::max<Index>(scales.block_rows, 1),
                   all.cols <= 1 ? 0 : scales.block_cols);
}

/// Those that a plain product goes without.
std::string further_pairs(const Operands& call) {
  std::string pairs;
  if (call.b.type != call.a.type) pairs += formatted(" b_type={}", name_of(call.b.type));
  if (call.a_scales) pairs += scale_pair('a', *call.a_scales);
  if (call.b_scales) pairs += scale_pair('b', call.b_scales->transposed());
  if (call.gate) pairs += " gate=1";
  if (call.residual) pairs += " residual=1";
  if (call.pre_activation) pairs += " pre_activation=1";
  if (call.offsets)
    pairs += formatted(" groups={}", call.offsets->layout.rows * call.offsets->layout.cols - 1);
  return pairs;
}

}  // namespace

std::string log_line(const Operands& call, std::string_view plan) {
  const auto scalar = [](Scalar z) {
    return z.imag() == 0 ? formatted("{}", z.real()) : formatted("{}{:+}i", z.real(), z.imag());
  };
  const Layout& c = call.c.layout;
  const char* bias = !call.bias ? "none" : call.bias->layout.cols == c.cols ? "col" : "row";
  return formatted(
      "routine=gemm type={} m={} n={} k={} plan={} batch={} out={} {} {} {} alpha={} beta={} "
      "bias={} bias_type={} activation={} math={}{}",
      name_of(call.a.type), c.rows, c.cols, call.a.layout.cols, plan, c.batch, name_of(call.c.type),
      layout_pairs('a', call.a, c.batch),
      layout_pairs('b', call.b, call.offsets ? call.b.layout.batch : c.batch),
      layout_pairs('c', call.c, c.batch), scalar(call.alpha), scalar(call.beta), bias,
      call.bias ? name_of(call.bias->type) : "none", name_of(call.activation),
      name_of(call.math_in_force()), further_pairs(call));
}

}  // namespace clgemm::engine
