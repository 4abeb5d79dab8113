#include "blas/panel_product.hpp"

#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::blas {
namespace {

/// Blocks start on whole runs.
constexpr Index block_unit = 16;

/// The blocks along each side of a symmetric matrix, if so many jobs are to share its squares
/// evenly.
Index side_in_squares(Index least, Index jobs) {
  const Index root = Index{1} << (std::bit_width(static_cast<std::uint64_t>(jobs - 1)) / 2);
  return round_up(std::max(least, jobs > 4 ? 2 * root : root), root);
}

}  // namespace

PanelProduct::PanelProduct(Steps& steps, const View& a, Mirror mirror, const View& x, const View& y)
    : steps_(&steps),
      a_(a),
      x_(x),
      y_(y),
      dots_(mirror != Mirror::nothing || lies_along_rows(a)),
      axpys_(mirror != Mirror::nothing || !dots_),
      panels_(steps, along_rows(a)) {
  const bool hermitian = mirror == Mirror::hermitian && is_complex(a.type);
  const View lines = along_rows(a).conjugated(hermitian && !lies_along_rows(a));
  // conj(A) * x = conj(A * conj(x)), so kernels take the lines as they are stored.
  conjugated_ = lines.conjugate;
  product_ = {.a = is_mirrored() || a.structure.unit_diagonal ? without_diagonal(lines)
                                                              : region_argument(lines),
              .hermitian = hermitian ? 1 : 0,
              .x = argument(x.conjugated(conjugated_)),
              .y = argument(y.conjugated(conjugated_)),
              .rows = {0, a.layout.rows},
              .cols = {0, a.layout.cols},
              .batch = y.layout.batch};
}

ProgramSource PanelProduct::source(std::string_view kernels) const {
  ProgramSource source = panels_.source(*steps_, x_.type);
  source.define("DOTS", dots_);
  source.define("AXPYS", axpys_);
  source.include({cl_kernels::panel_sums, kernels});
  return source;
}

void PanelProduct::set_scalars(Scalar alpha, Scalar beta) {
  product_.alpha = argument(conjugated_ ? std::conj(alpha) : alpha, a_.type);
  product_.beta = argument(conjugated_ ? std::conj(beta) : beta, a_.type);
}

Index PanelProduct::depth() const {
  const Index band = product_.a.below + 1 + product_.a.above;
  return std::clamp<Index>(is_mirrored() ? 2 * band + 1 : band, 1, product_.cols.size());
}

Index PanelProduct::cores_worth_a_launch() const {
  constexpr Index bytes_in_a_launch = 1 << 19;
  const bool half =
      a_.structure.triangle != Triangle::both && (is_mirrored() || depth() == product_.rows.size());
  return product_.rows.size() * depth() / (half ? 2 : 1) / (bytes_in_a_launch / size_of(a_.type));
}

void PanelProduct::cut_rows(Index blocks) {
  product_.blocks = blocks;
  product_.block = round_up(ceil_div(product_.rows.size(), blocks), block_unit);
  product_.spans = 1;
  product_.squares = 0;
}

void PanelProduct::cut_into_blocks() {
  const Index rows = product_.rows.size();
  if (steps_->device().loop_limit != 0) return cut_rows(ceil_div(rows, short_block));
  const Index wanted = jobs_for_each_entry(*steps_, a_, product_.batch);
  // Axpys need long stretches of each line, and a mirrored term outside a block is read twice.
  const Index least = is_mirrored() ? depth() : axpys_ ? 2048 / size_of(a_.type) : block_unit;
  const Index fewest = ceil_div(rows, panels_.block);
  cut_rows(std::max(fewest, std::min(round_up(fewest, wanted), rows / least)));
}

/// Spans take a second launch, so they are for cores that the blocks leave idle.
void PanelProduct::cut_into_spans() {
  cut_into_blocks();
  if (steps_->device().loop_limit != 0) {
    product_.spans = ceil_div(depth(), panels_.block);
    return;
  }
  const Index wanted = jobs_for_each_entry(*steps_, a_, product_.batch);
  const Index worth = cores_worth_a_launch();
  if (!is_mirrored()) {
    if (2 * product_.blocks <= wanted)
      product_.spans = std::clamp<Index>(worth / product_.blocks, 1, wanted / product_.blocks);
  } else if (depth() == product_.rows.size() && worth > 0 && (wanted > 1 || product_.blocks > 1)) {
    cut_into_squares(side_in_squares(product_.blocks, std::min(wanted, 4 * worth)));
  }
}

void PanelProduct::cut_into_squares(Index blocks) {
  cut_rows(blocks);
  product_.spans = product_.blocks = ceil_div(product_.rows.size(), product_.block);
  product_.squares = 1;
}

cl_mem PanelProduct::take_partials() {
  return steps_->workspace(product_.batch * product_.spans *
                           round_up(product_.rows.size(), panels_.run) *
                           size_of(sum_type(a_.type)));
}

void PanelProduct::launch_jobs(cl_mem partials) {
  const Index blocks = product_.batch * product_.blocks, span = ceil_div(depth(), product_.spans);
  const Index line = product_.a.below + 2 + product_.a.above;
  product_.lead = panels_.lead(std::min(line, axpys_ ? product_.block : span));
  const ProgramSource program = source(cl_kernels::panel_multiply);
  const auto proof = [&](Trial& trial) { prove_products(trial); };
  steps_->launch(
      program, "multiply",
      steps_->grid(blocks * product_.spans, 1, panel_turns(product_.block, span)),
      {product_, {a_.buffer, x_.buffer, partials == nullptr ? y_.buffer : nullptr, partials}},
      proof);
  if (partials == nullptr) return;
  steps_->launch(program, "add_spans",
                 steps_->grid(blocks, 1, panel_turns(product_.block, product_.spans)),
                 {product_, {partials, y_.buffer}}, proof);
}

void PanelProduct::launch_solve() {
  product_.lead = panels_.lead(std::min(depth(), product_.block));
  steps_->launch(source(cl_kernels::panel_solve), "solve",
                 steps_->grid(product_.batch, 1, panel_turns(product_.rows.size(), depth())),
                 {product_, {a_.buffer, x_.buffer}}, [&](Trial& trial) { prove_solves(trial); });
}

void PanelProduct::multiply(Scalar alpha, Scalar beta) {
  set_scalars(alpha, beta);
  cut_into_spans();
  cl_mem partials = product_.spans > 1 ? take_partials() : nullptr;
  if (partials == nullptr) cut_into_blocks();
  launch_jobs(partials);
}

void PanelProduct::multiply_in_place() {
  set_scalars(1, 0);
  const Index n = product_.rows.size();
  const Index most = steps_->device().loop_limit != 0 ? short_block : panels_.block;
  cut_into_spans();
  if (n > most || (product_.blocks * product_.spans > 1 && cores_worth_a_launch() > 0)) {
    if (cl_mem partials = take_partials()) return launch_jobs(partials);
  }
  // A job writes when it has read all. So blocks take a launch each, once no other needs them.
  const Index blocks = ceil_div(n, most);
  for (Index turn = 0; turn < blocks; ++turn) {
    const Index first =
        (a_.structure.triangle == Triangle::upper ? turn : blocks - 1 - turn) * most;
    product_.rows = {first, std::min(first + most, n)};
    cut_rows(1);
    launch_jobs(nullptr);
  }
}

void PanelProduct::subtract(Range rows, Range cols) {
  set_scalars(-1, 1);
  product_.rows = rows;
  product_.cols = cols;
  cut_into_blocks();
  launch_jobs(nullptr);
}

void PanelProduct::solve(Range rows) {
  product_.rows = product_.cols = rows;
  product_.block = panels_.block;
  product_.blocks = ceil_div(rows.size(), panels_.block);
  launch_solve();
}

}  // namespace clgemm::blas
