#include "gemm/launch.hpp"

#include "core/text.hpp"
#include "gemm/arguments.hpp"

namespace clgemm::engine {
namespace {

using arguments::argument;
using runtime::View;

cl::Kernel make_kernel(const cl::Program& program, const char* name, const runtime::Grid& grid,
                       const Plan& plan, const cl::Device& device) {
  cl::Kernel kernel(program, name);
  const auto most = static_cast<Index>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
  // For a tensor-core kernel, the launch in its proof settles this.
  if (grid.items_per_group() > most && plan.reliance == Reliance::none) {
    throw Error(Status::unsupported, formatted("{} needs {} work-items, but its kernel allows {}",
                                               plan.name, grid.items_per_group(), most));
  }
  return kernel;
}

/// Copies operand 0, which is A, or 1, which is B. Returns the copy as the main kernel takes it.
arguments::View repack(const Repack& step, int operand, const Call& call, const cl::Kernel& kernel,
                       cl_mem scratch, runtime::Chain& chain) {
  View from = operand == 0 ? call.operands.a : call.operands.b;
  const Form& form = operand == 0 ? call.problem.a : call.problem.b;
  const bool transposed = step.along_k != (operand == 0);
  if (transposed) from.layout = from.layout.transposed();
  const arguments::Packing packing{.rows = step.layout.rows,
                                   .cols = step.layout.cols,
                                   .from = argument(from),
                                   .to = argument(step.layout),
                                   .by_columns = form.along_k != step.along_k ? 1 : 0,
                                   .as_blocks = step.as_blocks ? 1 : 0,
                                   .operand = operand};
  chain.launch(kernel, step.grid, packing, {from.buffer, scratch});
  return argument(transposed ? step.layout.transposed() : step.layout);
}

/// Sets `committed` once a launch that can write C is in the queue.
void launch_whole(const Plan& plan, const Kernels& kernels, const Call& call, cl_mem scratch,
                  runtime::Chain& chain, bool& committed) {
  const auto& [operands, problem] = call;
  const View bias = operands.bias.value_or(View{});
  const SplitK split = plan.split.value_or(SplitK{});
  const arguments::Problem original{.m = problem.m,
                                    .n = problem.n,
                                    .k = problem.k,
                                    .batch = problem.batch,
                                    .a = argument(operands.a),
                                    .b = argument(operands.b),
                                    .c = argument(operands.c),
                                    .bias = argument(bias),
                                    .alpha = argument(operands.alpha, problem.input),
                                    .beta = argument(operands.beta, problem.input),
                                    .group_m = plan.blocking.m,
                                    .group_n = plan.blocking.n,
                                    .step_k = plan.blocking.k,
                                    .spans = split.spans.count,
                                    .span_k = split.spans.length,
                                    .partials = argument(split.partials)};
  arguments::Problem repacked = original;
  if (plan.standby) chain.zero(scratch, notes_header_bytes);
  if (plan.repack_a) repacked.a = repack(*plan.repack_a, 0, call, kernels.pack, scratch, chain);
  if (plan.repack_b) repacked.b = repack(*plan.repack_b, 1, call, kernels.pack, scratch, chain);

  if (kernels.standby() != nullptr) {
    chain.launch(kernels.standby, plan.standby->grid, original,
                 {operands.a.buffer, operands.b.buffer, operands.c.buffer, bias.buffer, scratch});
    committed = true;
  }
  chain.launch(
      kernels.gemm, plan.grid, repacked,
      {plan.repack_a ? scratch : operands.a.buffer, plan.repack_b ? scratch : operands.b.buffer,
       operands.c.buffer, bias.buffer, plan.notes_bytes > 0 ? scratch : nullptr});
  if (plan.split)
    chain.launch(kernels.add_spans, split.grid, original,
                 {operands.c.buffer, bias.buffer, scratch});
  committed = true;
}

Call call_for(const Piece& piece, Operands operands) {
  const auto narrow = [&](View& view, Index row, Index col, Index rows, Index cols) {
    Layout& layout = view.layout;
    layout.offset = layout.index(piece.entry, row, col);
    std::tie(layout.rows, layout.cols, layout.batch) = std::tie(rows, cols, piece.problem.batch);
  };
  const Problem& problem = piece.problem;
  narrow(operands.a, piece.row, 0, problem.m, problem.k);
  narrow(operands.b, 0, piece.col, problem.k, problem.n);
  narrow(operands.c, piece.row, piece.col, problem.m, problem.n);
  if (operands.bias) narrow(*operands.bias, piece.row, piece.col, problem.m, problem.n);
  return {operands, problem};
}

}  // namespace

Kernels::Kernels(const cl::Program& program, const Plan& plan, const cl::Device& device)
    : gemm(make_kernel(program, "gemm", plan.grid, plan, device)) {
  if (const auto& step = plan.repack_a ? plan.repack_a : plan.repack_b)
    pack = make_kernel(program, "pack", step->grid, plan, device);
  if (plan.split) add_spans = make_kernel(program, "add_spans", plan.split->grid, plan, device);
}

void launch(const Plan& plan, const Kernels& kernels, const Call& call, cl_mem scratch,
            runtime::Chain& chain) {
  bool committed = false;
  try {
    if (plan.pieces.empty()) launch_whole(plan, kernels, call, scratch, chain, committed);
    for (const Piece& piece : plan.pieces)
      launch_whole(*piece.plan, kernels, call_for(piece, call.operands), scratch, chain, committed);
  } catch (const cl::Error& cause) {
    if (!committed) throw;
    throw Aborted(cause, "C");
  }
}

}  // namespace clgemm::engine
