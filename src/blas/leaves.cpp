#include "blas/leaves.hpp"

#include "blas/source.hpp"
#include "blas/trial.hpp"
#include "core/arithmetic.hpp"
#include "gemm/families/cpu/cores.hpp"

#include <cl_kernels.hpp>

#include <numeric>

namespace clgemm::blas {
namespace {

struct LeavesArgument {
  std::int64_t m, n, batch;
  arguments::View a, b, sums;
  arguments::Scalar alpha;
  std::int64_t share_n, unit_diagonal, upper, by_columns;
};

}  // namespace

Leaves::Leaves(Steps& steps, Triangular what, Type type, bool has_sums)
    : steps_(steps), what_(what) {
  const DeviceFacts& device = steps.device();
  const Index element = size_of(sum_type(type));
  const Index parts = parts_of(type);
  // AMD's compiler loads a whole square of A ahead, and 8 x 8 doubles leave it no registers.
  const bool cramped = has_few_registers(steps) || (is_double(type) && !steps.gpu().is_known);
  Index rows = cramped ? 4 : 8;
  if (steps.group_size(256) >= 32) {
    Index across = 16;
    const auto local_bytes = [&] {
      return size_ * (across + 1) * 2 * element / parts + rows * (size_ + 4) * element;
    };
    // In f64, GEMM is so much faster than these that it pays to give it one more level.
    const bool halved = what == Triangular::multiply && has_sums && type == Type::f64 &&
                        steps.gpu().has_fast_tensor_cores;
    for (size_ = halved ? 64 : 128; size_ > 16 && (size_ / rows * across > steps.group_size(256) ||
                                                   local_bytes() > device.local_memory);)
      (across > 8 ? across : size_) /= 2;
    items_ = size_ / rows * across;
    cols_ = across * 2 / parts;
    source_ = start_source(steps, type, type, 2, items_);
    source_.define("ACROSS", across);
  } else {
    constexpr Index vectors = 2;
    const int width = natural_width(steps, type);
    rows = engine::register_count(device) / 4;
    cols_ = vectors * width / parts;
    size_ = device.loop_limit != 0 ? 16 : 256;
    while (size_ > 16 &&
           size_ * ((size_ + rows) / 2 + cols_) * element > device.local_memory * 3 / 4)
      size_ /= 2;
    source_ = start_source(steps, type, type, width, 1);
    source_.define("VECTORS", vectors);
  }
  source_.define("LEAF", size_);
  source_.define("ROWS", rows);
  source_.define("SOLVE", what == Triangular::solve);
  source_.define("HAS_SUMS", has_sums);
  source_.include({cl_kernels::single, cl_kernels::leaf,
                   items_ > 1 ? cl_kernels::leaf_groups : cl_kernels::leaf_threads});
}

/// A thread packs its block once for each share, so shares are as wide as keeps all cores busy.
Index Leaves::share_of_columns(Index blocks, Index cols) const {
  const DeviceFacts& device = steps_.device();
  if (items_ > 1 || device.kind != DeviceKind::cpu || device.loop_limit != 0) return cols_;
  const Index shares = device.compute_units / std::gcd(device.compute_units, blocks);
  return std::min<Index>(round_up(ceil_div(cols, shares), cols_), 1 << 20);
}

void Leaves::apply(Scalar alpha, const View& a, const View& b,
                   const std::optional<View>& sums) const {
  const Layout& whole = b.layout;
  const Index blocks = whole.batch * ceil_div(whole.rows, size_);
  const LeavesArgument job{whole.rows,
                           whole.cols,
                           whole.batch,
                           argument(a),
                           argument(b),
                           argument(sums.value_or(View{})),
                           argument(alpha, a.type),
                           share_of_columns(blocks, whole.cols),
                           a.structure.unit_diagonal ? 1 : 0,
                           a.structure.triangle == Triangle::upper ? 1 : 0,
                           whole.lies_along_rows() ? 0 : 1};
  // As if the compiler unrolled nothing.
  const Index turns = size_ * (items_ > 1 ? 64 : 32 * cols_);
  steps_.launch(source_, "leaves",
                steps_.grid(blocks * ceil_div(whole.cols, job.share_n), items_, turns),
                {job, {a.buffer, b.buffer, sums ? sums->buffer : nullptr}},
                [&](Trial& trial) { prove(trial, a.type, sums.has_value()); });
}

/// A large lower block and a B along its rows, and then small upper ones and a B down its columns.
void Leaves::prove(Trial& trial, Type type, bool has_sums) const {
  const Leaves leaves(trial.steps, what_, type, has_sums);
  for (const bool first : {true, false}) {
    const Index m = first ? std::min<Index>(size_, 128) : 13, n = cols_ + 3, batch = first ? 1 : 2;
    const Structure structure{first ? Triangle::lower : Triangle::upper, !first};
    const Sample a = trial.triangle(
        type, m, batch, {.by_rows = first, .conjugate = !first, .structure = structure});
    const Sample sums = trial.matrix(sum_type(type), m, n, batch, {.by_rows = first});
    const KnownProduct known(a, type);
    // With alpha = -1, a product makes this of the factor, and a solve the other way round.
    const Values rest = [=](Index entry, Index row, Index col) {
      return (has_sums ? sums.host.at(entry, row, col) : 0) - known.product(entry, row, col);
    };
    const bool solves = what_ == Triangular::solve;
    const Sample b =
        trial.matrix(type, m, n, batch, {.by_rows = first}, solves ? rest : known.factor);
    trial.expect(b, solves ? known.factor : rest);
    leaves.apply(-1, a.view, b.view, has_sums ? std::optional(sums.view) : std::nullopt);
  }
}

}  // namespace clgemm::blas
