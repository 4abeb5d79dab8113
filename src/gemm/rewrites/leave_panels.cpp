#include "gemm/rewrites/leave_panels.hpp"

#include "core/arithmetic.hpp"
#include "gemm/arrangement.hpp"

namespace clgemm::engine {
namespace {

void copy_out_first(Plan& plan, Operand operand, const Problem& problem,
                    const DeviceFacts& device) {
  const bool is_b = operand == Operand::b;
  const Side& side = is_b ? problem.b : problem.a;
  const std::string_view region = is_b ? "lines of B" : "lines of A";
  const Index size = size_of(side.type), lines = is_b ? problem.n : problem.m;
  const Index pitch = round_up(problem.k, 128 / size);
  const Index batch = side.form.shared ? 1 : problem.entries();
  const Layout copy{lines, problem.k, pitch, 1, 0, batch, batch == 1 ? 0 : lines * pitch};
  plan.redirect(operand, {region, is_b ? copy.transposed() : copy, size});

  // Member for member as Arrangement in cl_kernels/common/arrange.cl.
  const Step step{.kernel = "arrange",
                  .grid = arrangement_grid(copy, device),
                  .arguments = {{"lines", lines},
                                {"length", problem.k},
                                {"batch", batch},
                                {"from", OfCall{operand, is_b}},
                                {"to", InScratch{region, copy, size}}},
                  .strides = true};
  const Index elements = batch * lines * pitch;
  plan.insert(plan.steps.begin(),
              {.programs = {program_of(Arrangement{side.type, true, false}, device)},
               .scratch = {{region, elements * size}},
               .steps = {step}});
  // It moves an element at a time.
  plan.cost += 3 * static_cast<double>(elements) / static_cast<double>(device.compute_units);
}

}  // namespace

Problem out_of_panels(Problem problem) {
  for (Side* side : {&problem.a, &problem.b}) {
    if (!side->form.in_panels) continue;
    side->form = {.along_k = true,
                  .aligned = problem.k % run_length(side->type) == 0,
                  .shared = side->form.shared,
                  .pitched = true};
    side->line_alignment = 128;
  }
  return problem;
}

void leave_panels(Plan& plan, const Problem& problem, const DeviceFacts& device) {
  for (Program& program : plan.programs)
    program.proof.problem = program.proof.problem.value_or(out_of_panels(problem));
  if (problem.a.form.in_panels) copy_out_first(plan, Operand::a, problem, device);
  if (problem.b.form.in_panels) copy_out_first(plan, Operand::b, problem, device);
}

}  // namespace clgemm::engine
