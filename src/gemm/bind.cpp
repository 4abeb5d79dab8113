#include "gemm/bind.hpp"

#include "gemm/arguments.hpp"

namespace clgemm::engine {
namespace {

using arguments::argument;
using runtime::View;

/// Gives each kind of argument its value in one call.
struct Binder {
  const Plan& plan;
  const Operands& call;
  const View& bias;
  Index scratch_start;
  bool has_counters;
  runtime::Arguments bound{};

  void operator()(Index number) { bound.add_member(number); }

  void operator()(const std::vector<Index>& numbers) {
    for (const Index number : numbers) bound.add_member(number);
  }

  void operator()(Factor factor) {
    bound.add_member(argument(factor == Factor::alpha ? call.alpha : call.beta, call.c.type));
  }

  void operator()(OfCall matrix) {
    View view = view_of(matrix.operand);
    if (const Scales* scales = scales_of(matrix.operand)) {
      matrix.row /= std::max<Index>(scales->block_rows, 1);
      matrix.col /= std::max<Index>(scales->block_cols, 1);
    }
    view.layout = matrix.of(view.layout);
    bound.add_member(argument(view));
    bound.add_buffer(view.buffer);
  }

  void operator()(const InScratch& matrices) {
    Layout layout = matrices.layout;
    layout.offset = start_of(matrices.region) / matrices.real_bytes;
    bound.add_member(argument(layout));
    bound.add_buffer(plan.scratch.empty() && !has_counters ? nullptr : runtime::scratch_buffer());
  }

  void operator()(const StartOf& start) {
    if (start.region == counters_region && has_counters) return bound.add_counters();
    bound.add_member(start_of(start.region));
  }

  Index start_of(std::string_view region) const {
    const Index start = plan.start_of(region);
    return start < 0 ? start : scratch_start + start;
  }

  const Scales* scales_of(Operand operand) const {
    if (operand == Operand::a_scales && call.a_scales) return &*call.a_scales;
    return operand == Operand::b_scales && call.b_scales ? &*call.b_scales : nullptr;
  }

  /// What the call lacks has no buffer.
  View view_of(Operand operand) const {
    switch (operand) {
      case Operand::a: return call.a;
      case Operand::b: return call.b;
      case Operand::c: return call.c;
      case Operand::bias: return bias;
      case Operand::gate: return call.gate.value_or(View{});
      case Operand::residual: return call.residual.value_or(View{});
      case Operand::pre_activation: return call.pre_activation.value_or(View{});
      case Operand::offsets: return call.offsets.value_or(View{});
      default: return scales_of(operand) != nullptr ? scales_of(operand)->values : View{};
    }
  }
};

}  // namespace

void add_steps(const Plan& plan, std::span<const runtime::Kernel* const> kernels,
               const Operands& operands, Index scratch_start, runtime::StepList& list) {
  const Index counters = plan.start_of(counters_region);
  const Index end = scratch_start + (counters >= 0 ? counters : plan.scratch_bytes());
  const bool may_borrow = plan.scratch.empty() && list.lends_counters &&
                          std::ranges::any_of(plan.steps, [](const Step& step) {
                            return step.groups_without_counters > 0;
                          });
  const bool has_counters =
      counters >= 0 || (may_borrow && !list.why_no_room(runtime::with_counters(end)));
  if (has_counters) {
    list.use_counters(end);
  } else if (!plan.scratch.empty()) {
    list.use_scratch(end);
  }
  for (const ScratchRegion& region : plan.scratch) {
    if (region.zeroed) list.zero_scratch(scratch_start + plan.start_of(region.name), region.bytes);
  }
  const View bias =
      operands.list ? operands.list->upload(operands.a.type, list) : operands.bias.value_or(View{});
  const bool is_output = operands.c.buffer != runtime::scratch_buffer();
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    Binder binder{plan, operands, bias, scratch_start, has_counters};
    for (const Argument& member : step.arguments) std::visit(binder, member.value);
    runtime::Grid grid = step.grid;
    if (!has_counters && plan.scratch.empty())
      grid.groups[0] = std::max(grid.groups[0], step.groups_without_counters);
    list.launch(*kernels[i], grid, binder.bound, step.writes_c && is_output);
  }
}

}  // namespace clgemm::engine
