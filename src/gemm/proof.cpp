#include "gemm/proof.hpp"

#include "core/arithmetic.hpp"
#include "gemm/bind.hpp"
#include "gemm/planner.hpp"
#include "reference/gemm.hpp"
#include "runtime/trial.hpp"

namespace clgemm::engine {
namespace {

using runtime::Trial;

// The rows of A and the columns of B repeat, which makes the right answer cheap. The periods are
// primes, so that no slip by whole tiles or vectors can hide in them.
constexpr Index row_period = 17;
constexpr Index col_period = 19;

/// For split f32, makes one element in each `line` of operand 0 or 1 need all three bf16 terms, and
/// one more need two. Only the latter meet each other, so every sum still fits 24 bits.
double term_filler(const Problem& problem, int operand, Index line, Index p) {
  if (problem.math != F32Math::split) return 1;
  const Index threes = problem.k / 3;
  return p == 3 * (line * 37 % threes) + operand ? 0x20101 : p == 3 * threes - 1 ? 0x101 : 1;
}

/// What the elements of A are multiples of. Alpha undoes it.
double unit_of_a(Factors factors) { return factors == Factors::subnormal ? 0x1p-24 : 1; }

/// The same kind of problem, with a tail on each of the plan's least extents.
Problem shrink(Problem problem, const Extents& least) {
  const auto with_tail = [](Index extent, bool whole_runs) {
    // A longer tail sends neighbouring work-items different ways, which compilers have got wrong.
    extent += std::min<Index>(extent / 4, 16);
    return whole_runs ? round_up(extent + 1, 4) : (extent + 2) | 1;
  };
  const auto [a, b, c] = std::tie(problem.a.form, problem.b.form, problem.c.form);
  problem.m = with_tail(least.m, a.aligned && !a.along_k);
  problem.n = with_tail(least.n, (b.aligned && !b.along_k) || c.aligned);
  if (c.aligned && c.pitched) problem.n = round_up(problem.n, 8);
  problem.k = with_tail(least.k, (a.aligned && a.along_k) || (b.aligned && b.along_k));
  problem.batch = 2;
  problem.taper = std::clamp<Index>(problem.taper, -64, 64);
  problem.k += std::abs(problem.taper);
  a.shared = c.shared = false;
  return problem;
}

Trial::Storage storage_of(const Side& side, bool by_rows) {
  const Form& form = side.form;
  return {.by_rows = by_rows,
          .alignment = std::max(form.aligned ? 4 : 1, form.pitched ? 16 / size_of(side.type) : 1),
          .shared = form.shared};
}

/// One period of the product in an entry of the two.
HostMatrix periodic_sums(HostView a, HostView b, Index entry, Index taper) {
  const Index first = taper > 0 ? entry * taper : 0;
  const Index depth = a.layout.cols - (taper > 0 ? entry * taper : (entry - 1) * taper);
  a.layout = a.layout.block(0, first, std::min(a.layout.rows, row_period), depth);
  b.layout = b.layout.block(first, 0, depth, std::min(b.layout.cols, col_period));
  for (Layout* layout : {&a.layout, &b.layout})
    layout->offset = layout->index(entry, 0, 0), layout->batch = 1;
  const HostMatrix c(sum_type(a.type), Layout::dense(a.layout.rows, b.layout.cols));
  return reference::compute({.a = a, .b = b, .c = c.view()});
}

/// Has the list take a batch of two backwards. The entries' scalars differ.
void list_backwards(Operands& call, std::vector<ListEntry>& entries) {
  entries = {{call.alpha, call.beta}, {-call.alpha, -call.beta}};
  const std::array views{&call.a, &call.b, &call.c};
  for (std::size_t i = 0; i < views.size(); ++i) {
    entries[0].offsets[i] = std::exchange(views[i]->layout.batch_stride, 0);
    views[i]->layout.offset += entries[0].offsets[i];
  }
  call.list = List{entries};
}

/// The two rounds between them take every branch on scalars, conjugation and the bias's direction.
Operands make_round(Trial& trial, const Problem& problem, Trial::Matrix a, Trial::Matrix b,
                    Factors factors, bool second) {
  const Scalar i = problem.parts() == 2 && second ? Scalar(0, 1) : 0;
  const Scalar alpha = (is_integer(problem.sums()) ? 3.0 : 0.25 / unit_of_a(factors)) + i;
  const Scalar beta = second && problem.c_readable ? 2.0 - i : 0.0;
  const auto [m, n, batch] = std::tuple(problem.m, problem.n, problem.batch);
  const Epilogue epilogue = problem.epilogue;
  const bool listed = problem.listed;
  const Type output = problem.c.type, bias_type = epilogue.bias.value_or(output);

  a.view.conjugate = a.host.conjugate = b.view.conjugate = b.host.conjugate = second;
  const Trial::Matrix c = trial.matrix(output, m, n, batch, storage_of(problem.c, true),
                                       beta != 0.0 ? trial.small_values(output) : nullptr);
  Trial::Matrix bias = trial.matrix(bias_type, second ? m : 1, second ? 1 : n, batch, {},
                                    trial.small_values(bias_type));
  bias.view.layout = bias.host.layout = bias.host.layout.broadcast(m, n, batch);

  const std::array sums{periodic_sums(a.host, b.host, 0, problem.taper),
                        periodic_sums(a.host, b.host, 1, problem.taper)};
  const auto right = [=](Index entry, Index row, Index col) {
    Scalar value = alpha * sums.at(entry).at(0, row % row_period, col % col_period);
    if (beta != 0.0) value += beta * c.host.at(entry, row, col);
    if (listed && entry == 0) value = -value;
    if (epilogue.bias) value += bias.host.at(entry, row, col);
    return Scalar(reference::activate(epilogue.activation, value.real()), value.imag());
  };
  // Only the smooth activations are not exact. Their argument is, so this need not allow for k.
  const bool exact = epilogue.activation == Activation::none || epilogue.activation == relu;
  trial.expect(c, right, exact ? Trial::Match::exactly : Trial::Match::closely);
  return {alpha, a.view, b.view, beta, c.view, bias.view, epilogue.activation, problem.math};
}

}  // namespace

std::pair<Problem, Plan> plan_proof(const Program& program, const Problem& problem,
                                    const DeviceFacts& device) {
  const Problem small = shrink(problem, program.proof.least);
  // As if there were one compute unit, so that a work-group gets several tiles.
  DeviceFacts one_unit = device;
  one_unit.compute_units = 1;
  Plan plan =
      make_plans(small, one_unit, program.configuration + program.proof.settings).plans.front();
  if (plan.program().source != program.source)
    throw Error(Status::internal_error,
                program.configuration + " has another program for its proof");
  std::erase_if(plan.steps, [](const Step& step) { return step.program != 0; });
  for (Step& step : plan.steps) {
    if (step.strides && device.needs_widest_grid_first)
      step.grid.groups[0] = std::max<Index>(widest_striding_grid / step.grid.group_size[0], 1);
  }
  return {small, std::move(plan)};
}

void prove(Trial& trial, const Program& program, const Problem& problem) {
  Problem small;
  Plan plan;
  std::tie(small, plan) = plan_proof(program, problem, trial.device());
  std::vector<const runtime::Kernel*> kernels;
  kernels.reserve(plan.steps.size());
  for (const Step& step : plan.steps)
    kernels.push_back(&trial.kernel(program, step.kernel, step.grid, {}));

  const Factors factors = program.proof.factors;
  const auto value = [&](int operand, Index entry, Index line, Index p) {
    const Scalar whole = operand == 0 ? runtime::small_value(small.a.type, entry, line, p)
                                      : runtime::small_value(small.b.type, 2 + entry, p, line);
    return (factors == Factors::not_negative ? std::abs(whole) : whole) *
           term_filler(small, operand, line, p);
  };
  const Trial::Matrix a =
      trial.matrix(small.a.type, small.m, small.k, small.batch,
                   storage_of(small.a, small.a.form.along_k), [&](Index entry, Index row, Index p) {
                     return value(0, entry, row % row_period, p) * unit_of_a(factors);
                   });
  const Trial::Matrix b = trial.matrix(
      small.b.type, small.k, small.n, small.batch, storage_of(small.b, !small.b.form.along_k),
      [&](Index entry, Index p, Index col) { return value(1, entry, col % col_period, p); });
  for (const bool second : {false, true}) {
    Operands round = make_round(trial, small, a, b, factors, second);
    std::vector<ListEntry> entries;
    if (small.listed) list_backwards(round, entries);
    trial.lends_counters = second && trial.device().kind == DeviceKind::cpu;
    add_steps(plan, kernels, round, 0, trial);
  }
}

const runtime::Kernel& proved_kernel(runtime::StepList& list, const Plan& plan, const Step& step,
                                     const Problem& problem) {
  const Program& program = plan.programs[step.program];
  return list.kernel(program, step.kernel, step.grid,
                     [&](Trial& trial) { prove(trial, program, problem); });
}

}  // namespace clgemm::engine
