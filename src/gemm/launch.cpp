#include "gemm/launch.hpp"

#include "core/host_matrix.hpp"
#include "core/text.hpp"
#include "gemm/arguments.hpp"

namespace clgemm::engine {
namespace {

using runtime::View;

cl::Kernel make_kernel(const cl::Program& program, const char* name, const Plan& plan,
                       const cl::Device& device) {
  cl::Kernel kernel(program, name);
  const auto most = static_cast<Index>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
  if (plan.grid.items_per_group() > most) {
    throw Error(Status::unsupported, formatted("{} needs {} work-items, but its kernel allows {}",
                                               plan.name, plan.grid.items_per_group(), most));
  }
  return kernel;
}

arguments::View argument(const View& view) {
  const Index parts = parts_of(view.type);
  const Layout& layout = view.layout;
  return {layout.offset * parts, layout.row_stride * parts, layout.col_stride * parts,
          layout.batch_stride * parts, view.conjugate ? 1 : 0};
}

arguments::Scalar argument(Scalar value, Type input) {
  arguments::Scalar bytes{};
  const Type type = is_integer(input) ? Type::i32 : is_double(input) ? Type::c64 : Type::c32;
  store_element(type, bytes.data(), 0, value);
  return bytes;
}

View transposed(View view) {
  view.layout = view.layout.transposed();
  return view;
}

}  // namespace

Kernels::Kernels(const cl::Program& program, const Plan& plan, const cl::Device& device)
    : gemm(make_kernel(program, "gemm", plan, device)) {
  if (plan.repack_a || plan.repack_b) pack = make_kernel(program, "pack", plan, device);
}

void launch(const Plan& plan, const Kernels& kernels, const Call& call, cl_mem scratch,
            runtime::Chain& chain) {
  const auto& [operands, problem] = call;
  // Takes an operand with k down its columns, and returns its copy.
  const auto repack = [&](const Repack& step, const View& from, const Form& form) {
    const View to{from.name, scratch, from.type, step.layout, from.conjugate};
    const arguments::Packing packing{step.layout.rows, step.layout.cols, argument(from),
                                     argument(to), form.along_k ? 1 : 0};
    chain.launch(kernels.pack, step.grid, packing, {from.buffer, scratch});
    return to;
  };
  View a = operands.a;
  View b = operands.b;
  if (plan.repack_a) a = transposed(repack(*plan.repack_a, transposed(a), problem.a));
  if (plan.repack_b) b = repack(*plan.repack_b, b, problem.b);
  const View bias = operands.bias.value_or(View{});

  const arguments::Problem block{.m = problem.m,
                                 .n = problem.n,
                                 .k = problem.k,
                                 .batch = problem.batch,
                                 .a = argument(a),
                                 .b = argument(b),
                                 .c = argument(operands.c),
                                 .bias = argument(bias),
                                 .alpha = argument(operands.alpha, problem.input),
                                 .beta = argument(operands.beta, problem.input),
                                 .group_m = plan.blocking.m,
                                 .group_n = plan.blocking.n,
                                 .step_k = plan.blocking.k};
  chain.launch(kernels.gemm, plan.grid, block,
               {a.buffer, b.buffer, operands.c.buffer, bias.buffer});
}

}  // namespace clgemm::engine
