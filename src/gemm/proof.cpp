#include "gemm/proof.hpp"

#include "core/arithmetic.hpp"
#include "core/host_matrix.hpp"
#include "core/text.hpp"
#include "gemm/launch.hpp"
#include "gemm/planner.hpp"
#include "reference/gemm.hpp"
#include "runtime/scratch.hpp"

#include <cmath>
#include <limits>

namespace clgemm::engine {
namespace {

// The rows of A and the columns of B repeat, which makes the right answer cheap. The periods are
// primes, so that no slip by whole tiles or vectors can hide in them.
constexpr Index row_period = 17;
constexpr Index col_period = 19;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// An integer from -2 to 2 in each part, the same for the same arguments.
Scalar small_value(Type type, Index salt, Index i, Index j) {
  std::uint64_t bits = (salt * 7919 + i) * 104729 + j + 1;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
  const auto part = [&](int shift) {
    return static_cast<double>((bits >> shift & 0xffff) % 5) - 2;
  };
  return {part(48), is_complex(type) ? part(32) : 0};
}

/// For split f32, makes one element in each `line` of operand 0 or 1 need all three bf16 terms, and
/// one more need two. Only the latter meet each other, so every sum still fits 24 bits.
double term_filler(const Problem& problem, int operand, Index line, Index p) {
  if (problem.math != F32Math::split) return 1;
  const Index threes = problem.k / 3;
  return p == 3 * (line * 37 % threes) + operand ? 0x20101 : p == 3 * threes - 1 ? 0x101 : 1;
}

/// The same kind of problem, with a tail on each of the plan's least extents.
Problem shrink(Problem problem, const Extents& least) {
  const auto with_tail = [](Index extent, bool whole_runs) {
    // A longer tail sends neighbouring work-items different ways, which compilers have got wrong.
    extent += std::min<Index>(extent / 4, 16);
    return whole_runs ? round_up(extent + 1, 4) : (extent + 2) | 1;
  };
  const auto [a, b, c] = std::tie(problem.a, problem.b, problem.c);
  problem.m = with_tail(least.m, a.aligned && !a.along_k);
  problem.n = with_tail(least.n, (b.aligned && !b.along_k) || c.aligned);
  if (c.aligned && c.pitched) problem.n = round_up(problem.n, 8);
  problem.k = with_tail(least.k, (a.aligned && a.along_k) || (b.aligned && b.along_k));
  problem.batch = 2;
  a.shared = c.shared = false;
  return problem;
}

/// A padded matrix, aligned as `form` says, in a sea of NaN: for integers, of what NaN is stored
/// as.
HostMatrix make_matrix(Type type, Index rows, Index cols, Index batch, bool by_rows,
                       const Form& form) {
  const Index gap = std::max(form.aligned ? 4 : 1, form.pitched ? 16 / size_of(type) : 1);
  const Index ld = round_up((by_rows ? cols : rows) + 1, gap);
  const Index size = ld * (by_rows ? rows : cols);
  HostMatrix matrix(type, Layout::dense(1, gap + batch * size + ld));
  matrix.fill({not_a_number, not_a_number});
  matrix.layout = {rows, cols,  by_rows ? ld : 1,      by_rows ? 1 : ld,
                   gap,  batch, form.shared ? 0 : size};
  return matrix;
}

class Trial {
 public:
  Trial(const Problem& problem, const Plan& plan, const DeviceFacts& device,
        const cl::Program& program, const cl::CommandQueue& queue)
      : problem_(problem),
        plan_(plan),
        device_(device),
        queue_(queue),
        kernels_(program, plan, runtime::device_of(queue)),
        a_(make_matrix(problem.input, problem.m, problem.k, problem.batch, problem.a.along_k,
                       problem.a)),
        b_(make_matrix(problem.input, problem.k, problem.n, problem.batch, !problem.b.along_k,
                       problem.b)) {
    a_.generate([&](Index entry, Index row, Index p) {
      return small_value(a_.type, entry, row % row_period, p) *
             term_filler(problem, 0, row % row_period, p);
    });
    b_.generate([&](Index entry, Index p, Index col) {
      return small_value(b_.type, 2 + entry, p, col % col_period) *
             term_filler(problem, 1, col % col_period, p);
    });
  }

  /// The two rounds between them take every branch on scalars, conjugation and the bias's
  /// direction.
  std::optional<std::string> run(bool second) {
    const Scalar i = is_complex(problem_.input) && second ? Scalar(0, 1) : 0;
    const Scalar alpha = (is_integer(problem_.input) ? 3.0 : 0.25) + i;
    const Scalar beta = second && problem_.c_readable ? 2.0 - i : 0.0;
    const auto [m, n, batch] = std::tuple(problem_.m, problem_.n, problem_.batch);

    HostMatrix c = make_matrix(problem_.output, m, n, batch, true, problem_.c);
    if (beta != 0.0)
      c.generate([&](Index entry, Index row, Index col) {
        return small_value(c.type, 4 + entry, row, col);
      });
    HostMatrix bias = make_matrix(problem_.bias.value_or(c.type), second ? m : 1, second ? 1 : n,
                                  batch, true, {});
    bias.generate([&](Index entry, Index row, Index col) {
      return small_value(bias.type, 6 + entry, row, col);
    });
    bias.layout = bias.layout.broadcast(m, n, batch);

    const HostMatrix sums = periodic_sums(second);
    std::vector<Scalar> expected(c.bytes.size() / size_of(c.type), {not_a_number, not_a_number});
    for (Index entry = 0; entry < batch; ++entry) {
      for (Index row = 0; row < m; ++row) {
        for (Index col = 0; col < n; ++col) {
          Scalar value = alpha * sums.at(entry, row % row_period, col % col_period);
          if (beta != 0.0) value += beta * c.at(entry, row, col);
          if (problem_.bias) value += bias.at(entry, row, col);
          value.real(reference::activate(problem_.activation, value.real()));
          expected[c.layout.index(entry, row, col)] = round_to(c.type, value);
        }
      }
    }
    multiply(alpha, beta, second, c, bias);
    return compare(c, expected);
  }

 private:
  HostMatrix periodic_sums(bool conjugate) const {
    const auto part = [&](const HostMatrix& matrix, Index rows, Index cols) {
      HostView view = matrix.view();
      view.layout.rows = std::min(view.layout.rows, rows);
      view.layout.cols = std::min(view.layout.cols, cols);
      view.conjugate = conjugate;
      return view;
    };
    const HostView a = part(a_, row_period, problem_.k);
    const HostView b = part(b_, problem_.k, col_period);
    const HostMatrix c(sum_type(a.type), Layout::dense(a.layout.rows, b.layout.cols,
                                                       Order::row_major, problem_.batch));
    return reference::compute({.a = a, .b = b, .c = c.view()});
  }

  void multiply(Scalar alpha, Scalar beta, bool conjugate, HostMatrix& c, HostMatrix& bias) {
    const cl::Context context = runtime::context_of(queue_);
    std::vector<cl::Buffer> buffers;
    const auto upload = [&](HostMatrix& matrix, bool conjugated) {
      buffers.emplace_back(context, CL_MEM_COPY_HOST_PTR, matrix.bytes.size(), matrix.bytes.data());
      return runtime::View{"", buffers.back()(), matrix.type, matrix.layout, conjugated};
    };
    const Call call{{alpha, upload(a_, conjugate), upload(b_, conjugate), beta, upload(c, false),
                     upload(bias, false), problem_.activation, problem_.math},
                    problem_};
    cl::Buffer scratch;
    if (plan_.scratch_bytes > 0)
      scratch = runtime::make_scratch(context, device_, plan_.scratch_bytes);

    const runtime::Events none;
    runtime::Chain chain(queue_, none);
    launch(plan_, kernels_, call, scratch(), chain);
    queue_.enqueueReadBuffer(buffers[2], CL_TRUE, 0, c.bytes.size(), c.bytes.data());
  }

  std::optional<std::string> compare(const HostMatrix& c,
                                     const std::vector<Scalar>& expected) const {
    // Only the smooth activations are not exact. Their argument is, so this need not allow for k.
    const bool exact = problem_.activation == Activation::none || problem_.activation == relu;
    const double tolerance = exact ? 0 : is_16_bit(c.type) ? 0x1p-7 : 0x1p-16;
    const double sea = round_to(c.type, not_a_number).real();
    for (Index at = 0; at < std::ssize(expected); ++at) {
      const Scalar got = load_element(c.type, c.bytes.data(), at);
      const Scalar want = expected[at];
      if (std::isnan(want.real())) {
        if (std::isnan(got.real()) || got.real() == sea) continue;
        return formatted("it wrote outside C, at index {}", at);
      }
      if (got == want || std::abs(got - want) <= tolerance * std::max(std::abs(want), 1.0))
        continue;
      const Index in_batch = at - c.layout.offset;
      const Index in_matrix = in_batch % c.layout.batch_stride;
      return formatted(
          "in a {} x {} x {} product, element ({}, {}) of entry {} is {}{:+}i, not {}{:+}i",
          problem_.m, problem_.n, problem_.k, in_matrix / c.layout.row_stride,
          in_matrix % c.layout.row_stride, in_batch / c.layout.batch_stride, got.real(), got.imag(),
          want.real(), want.imag());
    }
    return std::nullopt;
  }

  const Problem& problem_;
  const Plan& plan_;
  const DeviceFacts& device_;
  const cl::CommandQueue& queue_;
  Kernels kernels_;
  HostMatrix a_, b_;
};

}  // namespace

std::optional<std::string> prove(const Plan& plan, const Problem& problem,
                                 const DeviceFacts& device, const cl::Program& program,
                                 const cl::CommandQueue& queue) {
  Extents least = plan.proof;
  // Two spans run the same program as any number, and either takes its main loop all the way round.
  if (plan.split) least.k = 2 * std::max<Index>(least.k, 128);
  const std::string name = plan.split ? plan.name + ",split_k=2" : plan.name;
  const Problem small = shrink(problem, least);
  // As if there were one compute unit, so that a work-group gets several tiles.
  DeviceFacts one_unit = device;
  one_unit.compute_units = 1;
  Plan small_plan = make_plans(small, one_unit, name).plans.front();
  if (small_plan.source != plan.source)
    throw Error(Status::internal_error, plan.name + " has another program for its proof");
  const auto widen = [&](runtime::Grid& grid) {
    if (device.needs_widest_grid_first)
      grid.groups[0] = std::max<Index>(widest_striding_grid / grid.group_size[0], 1);
  };
  if (plan.strides) widen(small_plan.grid);
  if (small_plan.split) widen(small_plan.split->grid);

  Trial trial(small, small_plan, device, program, queue);
  auto wrong = trial.run(false);
  return wrong ? wrong : trial.run(true);
}

}  // namespace clgemm::engine
