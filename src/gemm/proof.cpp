#include "gemm/proof.hpp"

#include "core/arithmetic.hpp"
#include "gemm/arrangement.hpp"
#include "gemm/bind.hpp"
#include "gemm/planner.hpp"
#include "reference/gemm.hpp"
#include "runtime/trial.hpp"

#include <numeric>

namespace clgemm::engine {
namespace {

using runtime::Trial;

// The rows of A and the columns of B repeat, which makes the right answer cheap. The periods are
// primes, so that no slip by whole tiles or vectors can hide in them.
constexpr Index row_period = 17;
constexpr Index col_period = 19;

/// For split f32, makes one element in each `line` of operand 0 or 1 need all three bf16 terms, and
/// one more need two. Only the latter meet each other, so every sum still fits 24 bits. Other types
/// could not hold such elements, or their sums.
double term_filler(const Problem& problem, int operand, Index line, Index p) {
  if (problem.math != F32Math::split || problem.is_coded() || is_16_bit(problem.c.type)) return 1;
  const Index threes = problem.k / 3;
  return p == 3 * (line * 37 % threes) + operand ? 0x20101 : p == 3 * threes - 1 ? 0x101 : 1;
}

/// What the elements of A are multiples of. Alpha undoes it.
double unit_of_a(Factors factors) { return factors == Factors::subnormal ? 0x1p-24 : 1; }

/// Groups of unequal size, of which one is empty. The first and last rows are in none, and two
/// offsets are out of range.
constexpr Index proof_groups = 4;
Index offset_of(Index group, Index m) {
  return std::array{Index{1}, m / 3, Index{-7}, m - 2, m - 1}.at(group);
}

/// Nothing if no group has the row.
std::optional<Index> group_of(Index row, Index m) {
  if (row < offset_of(0, m)) return std::nullopt;
  for (Index group = 0; group < proof_groups; ++group)
    if (row < offset_of(group + 1, m)) return group;
  return std::nullopt;
}

/// The same kind of problem, with a tail on each of the plan's least extents.
Problem shrink(Problem problem, Extents least) {
  const auto with_tail = [](Index extent, bool whole_runs) {
    // A longer tail sends neighbouring work-items different ways, which compilers have got wrong.
    extent += std::min<Index>(extent / 4, 16);
    return whole_runs ? round_up(extent + 1, 4) : (extent + 2) | 1;
  };
  for (const auto& [side, outer] : {std::pair(problem.a, &least.m), {problem.b, &least.n}}) {
    const Scaling scaling = side.scaling.value_or(Scaling{});
    *outer = std::max<Index>(*outer, scaling.outer);
    least.k = std::max<Index>(least.k, std::min(scaling.depth, 1024));
  }
  if (problem.groups > 0) least.m = 2 * least.m + 4;
  const auto [a, b, c] = std::tie(problem.a.form, problem.b.form, problem.c.form);
  problem.m = with_tail(least.m, a.aligned && !a.along_k);
  problem.n = with_tail(least.n, (b.aligned && !b.along_k) || c.aligned);
  if (c.aligned && c.pitched) problem.n = round_up(problem.n, 8);
  problem.k = with_tail(least.k, (a.aligned && a.along_k) || (b.aligned && b.along_k));
  problem.k = round_up(problem.k,
                       std::max(problem.a.format().block_length, problem.b.format().block_length));
  problem.taper = std::clamp<Index>(problem.taper, -64, 64);
  problem.k += std::abs(problem.taper);
  a.shared = c.shared = problem.groups > 0;
  problem.batch = problem.groups > 0 ? 1 : 2;
  if (problem.groups > 0) problem.groups = proof_groups;
  return problem;
}

Trial::Storage storage_of(const Side& side, bool by_rows) {
  const Form& form = side.form;
  return {.by_rows = by_rows,
          .alignment = std::max(form.aligned ? 4 : 1,
                                form.pitched ? 16 / std::gcd(size_of(side.type), 16) : 1),
          .shared = form.shared};
}

/// A or B, with a row for each of its lines.
struct Lines {
  Trial::Matrix matrix;
  std::optional<Trial::Matrix> scales;
  Scaling scaling;
  Index period;

  double scale(Index entry, Index line, Index p) const {
    if (!scales) return 1;
    const auto block = [](Index i, int length) { return length == 0 ? 0 : i / length; };
    return scales->host.at(entry, block(line, scaling.outer), block(p, scaling.depth)).real();
  }

  std::optional<Scales> as_operand() const {
    if (!scales) return std::nullopt;
    return {{scales->view, scaling.outer, scaling.depth}};
  }
};

Lines make_lines(Trial& trial, const Problem& problem, bool is_b, Factors factors) {
  const Side& side = is_b ? problem.b : problem.a;
  const Index lines = is_b ? problem.n : problem.m, period = is_b ? col_period : row_period;
  const auto value = [&](Index entry, Index line, Index p) {
    line %= period;
    const Scalar whole = is_b ? runtime::small_value(side.type, 2 + entry, p, line)
                              : runtime::small_value(side.type, entry, line, p);
    return (factors == Factors::not_negative ? std::abs(whole) : whole) *
           term_filler(problem, is_b ? 1 : 0, line, p) * (is_b ? 1 : unit_of_a(factors));
  };
  const Trial::Storage storage = storage_of(side, side.form.along_k);
  Lines factor{has_blocks(side.type)
                   ? trial.blocks(side.type, lines, problem.k, problem.entries(), storage, period)
                   : trial.matrix(side.type, lines, problem.k, problem.entries(), storage, value),
               std::nullopt, side.scaling.value_or(Scaling{}), period};
  if (side.form.in_panels) factor.matrix.view = in_panels(trial, factor.matrix.host);
  if (!side.scaling) return factor;
  const auto count = [](Index extent, int length) {
    return length == 0 ? 1 : ceil_div(extent, length);
  };
  factor.scales = trial.matrix(
      Type::f32, count(lines, factor.scaling.outer), count(problem.k, factor.scaling.depth),
      problem.entries(), {.by_rows = is_b, .shared = side.form.shared && !is_b},
      [&](Index entry, Index i, Index j) {
        return std::array{0.5, 1.0, -1.0, 2.0, -0.5}.at((entry + i + 2 * j + is_b) % 5);
      });
  for (Layout* layout : {&factor.scales->view.layout, &factor.scales->host.layout})
    *layout = layout->broadcast(layout->rows, layout->cols, layout->batch);
  return factor;
}

/// The product, from one period of it for each entry, and for each piece of k that has its own
/// scales.
class Sums {
 public:
  Sums(const Lines& a, const Lines& b, const Problem& problem)
      : a_(a), b_(b), depth_(std::gcd(a.scaling.depth, b.scaling.depth)) {
    if (depth_ == 0) depth_ = problem.k;
    pieces_ = depth_ == 0 ? 0 : ceil_div(problem.k, depth_);
    const Index taper = problem.taper;
    for (Index entry = 0; entry < problem.entries(); ++entry) {
      const Index first = taper > 0 ? entry * taper : 0;
      const Index end = taper < 0 ? problem.k + (1 - entry) * taper : problem.k;
      for (Index piece = 0; piece < pieces_; ++piece) {
        const Index from = first + piece * depth_, depth = std::min(depth_, end - from);
        const HostMatrix x = period_of(a, entry, from, depth, problem.sums());
        const HostMatrix y = period_of(b, entry, from, depth, problem.sums());
        const HostMatrix c(problem.sums(), Layout::dense(x.layout.rows, y.layout.rows));
        periods_.push_back(
            reference::compute({.a = x.view(), .b = y.view().transposed(), .c = c.view()}));
      }
    }
  }

  Scalar at(Index entry, Index row, Index col) const {
    Scalar sum = 0;
    for (Index piece = 0; piece < pieces_; ++piece) {
      sum += periods_[entry * pieces_ + piece].at(0, row % a_.period, col % b_.period) *
             a_.scale(entry, row, piece * depth_) * b_.scale(entry, col, piece * depth_);
    }
    return sum;
  }

 private:
  static HostMatrix period_of(const Lines& factor, Index entry, Index first, Index depth,
                              Type sums) {
    const HostView& all = factor.matrix.host;
    HostMatrix some(is_integer(sums) ? Type::i8 : sums,
                    Layout::dense(std::min(all.layout.rows, factor.period), depth));
    some.generate([&](Index, Index line, Index p) { return all.at(entry, line, first + p); });
    return some;
  }

  Lines a_, b_;
  Index depth_, pieces_;
  std::vector<HostMatrix> periods_;
};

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

/// Between them they take every branch on scalars, conjugation and the bias's direction. Kernels
/// have short cuts for sums that go to C as they are.
enum class Round { first, second, as_they_are };

Operands make_round(Trial& trial, const Problem& problem, Lines a, Lines b, Factors factors,
                    Round round) {
  const bool second = round == Round::second;
  const double factor = round == Round::as_they_are ? 1 : is_integer(problem.sums()) ? 3 : 0.25;
  const Scalar i = problem.parts() == 2 && second ? Scalar(0, 1) : 0;
  const Scalar alpha = factor / unit_of_a(factors) + i;
  const Scalar beta = second && problem.c_readable ? 2.0 - i : 0.0;
  const Index m = problem.m, n = problem.n, entries = problem.entries();
  const Epilogue epilogue = problem.epilogue;
  const bool listed = problem.listed, grouped = problem.groups > 0;
  const Type output = problem.c.type, bias_type = epilogue.bias.value_or(output);

  for (Trial::Matrix* input : {&a.matrix, &b.matrix})
    input->view.conjugate = input->host.conjugate = second;
  const auto like_c = [&](bool is_read) {
    return trial.matrix(output, m, n, entries, storage_of(problem.c, true),
                        is_read ? trial.small_values(output) : nullptr);
  };
  const auto like_c_if = [&](bool exists, bool is_read) {
    return exists ? like_c(is_read) : Trial::Matrix{};
  };
  // The rows outside all groups must be seen to stay.
  const Trial::Matrix c = like_c(beta != 0.0 || grouped);
  Trial::Matrix bias = trial.matrix(bias_type, second ? m : 1, second ? 1 : n, entries, {},
                                    trial.small_values(bias_type));
  bias.view.layout = bias.host.layout = bias.host.layout.broadcast(m, n, entries);
  const Trial::Matrix gate = like_c_if(epilogue.gate, true),
                      residual = like_c_if(epilogue.residual, true);
  const Trial::Matrix pre_activation = like_c_if(epilogue.pre_activation, grouped);

  const auto before = [=, sums = Sums(a, b, problem)](Index entry, Index row, Index col) {
    Scalar value = alpha * sums.at(entry, row, col);
    if (beta != 0.0) value += beta * c.host.at(entry, row, col);
    if (listed && entry == 0) value = -value;
    return epilogue.bias ? value + bias.host.at(entry, row, col) : value;
  };
  const auto after = [=](Index entry, Index row, Index col) {
    Scalar value = before(entry, row, col);
    value.real(reference::activate(epilogue.activation, value.real()));
    if (epilogue.gate) value *= gate.host.at(entry, row, col).real();
    return epilogue.residual ? value + residual.host.at(entry, row, col) : value;
  };
  const auto expect = [&](const Trial::Matrix& result, const auto& right, Trial::Match match) {
    trial.expect(
        result,
        [=](Index entry, Index row, Index col) {
          const std::optional<Index> own = grouped ? group_of(row, m) : entry;
          return own ? right(*own, row, col) : result.host.at(entry, row, col);
        },
        match);
  };
  // Only the smooth activations are not exact. Their argument is, so this need not allow for k.
  const bool exact = epilogue.activation == Activation::none || epilogue.activation == relu;
  expect(c, after, exact ? Trial::Match::exactly : Trial::Match::closely);
  if (epilogue.pre_activation) expect(pre_activation, before, Trial::Match::exactly);

  Operands call{alpha,  a.matrix.view, b.matrix.view.transposed(), beta,
                c.view, bias.view,     epilogue.activation,        problem.math};
  call.a_scales = a.as_operand();
  if (const auto scales = b.as_operand()) call.b_scales = scales->transposed();
  call.gate = gate.view, call.residual = residual.view, call.pre_activation = pre_activation.view;
  if (grouped) {
    call.offsets = trial
                       .matrix(Type::i32, entries + 1, 1, 1, {},
                               [&](Index, Index group, Index) {
                                 return static_cast<double>(offset_of(group, m));
                               })
                       .view;
  }
  return call;
}

}  // namespace

std::pair<Problem, Plan> plan_proof(const Program& program, const Problem& problem,
                                    const DeviceFacts& device) {
  const Problem small = shrink(program.proof.problem.value_or(problem), program.proof.least);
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
  if (program.proof.own) return program.proof.own(trial);
  Problem small;
  Plan plan;
  std::tie(small, plan) = plan_proof(program, problem, trial.device());
  std::vector<const runtime::Kernel*> kernels;
  kernels.reserve(plan.steps.size());
  for (const Step& step : plan.steps)
    kernels.push_back(&trial.kernel(program, step.kernel, step.grid, {}));

  const Factors factors = program.proof.factors;
  const Lines a = make_lines(trial, small, false, factors);
  const Lines b = make_lines(trial, small, true, factors);
  for (const Round which : {Round::first, Round::second, Round::as_they_are}) {
    if (which == Round::as_they_are && small.epilogue.bias) continue;
    Operands round = make_round(trial, small, a, b, factors, which);
    std::vector<ListEntry> entries;
    if (small.listed) list_backwards(round, entries);
    trial.lends_counters = which == Round::second && trial.device().kind == DeviceKind::cpu;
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
