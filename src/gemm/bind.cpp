#include "gemm/bind.hpp"

#include "gemm/arguments.hpp"

#include <utility>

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
    bound.add_member(argument(factor == Factor::alpha ? call.alpha : call.beta, call.a.type));
  }

  void operator()(const OfCall& matrix) {
    View view = view_of(matrix.operand);
    view.layout.offset = view.layout.index(matrix.entry, matrix.row, matrix.col);
    if (matrix.by_parity)
      view.layout.batch_stride = std::exchange(view.layout.row_stride, 2 * view.layout.row_stride);
    bound.add_member(argument(matrix.transposed ? view.transposed() : view));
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

  View view_of(Operand operand) const {
    switch (operand) {
      case Operand::a: return call.a;
      case Operand::b: return call.b;
      case Operand::c: return call.c;
      default: return bias;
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
