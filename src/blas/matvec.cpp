#include "blas/matvec.hpp"

#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::blas {
namespace {

/// The rows that a kernel in place takes at a time.
constexpr Index tile = 32;
/// The longest span for a runtime that cuts loops short.
constexpr Index short_span = 1024;

Index power_below(Index value) {
  return static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(value, 1)));
}

Index power_above(Index value) { return power_below(2 * value - 1); }

/// Each element of x that is loaded serves as many rows as a run has elements. With one, x would
/// take as much of the cache's bandwidth as the matrix does.
Index run_of(const Steps& steps, const View& a, Mirror mirror) {
  const Index run = stored_width(steps, a.type) / parts_of(a.type);
  // A mirror takes dots and axpys in one kernel, which needs some 48 registers for each element.
  const Index registers = steps.gpu().item_registers;
  if (mirror != Mirror::nothing && steps.device().kind != DeviceKind::cpu && registers < 255)
    return std::min(run, std::max<Index>(power_below(registers / 48), 2));
  const bool widens = steps.gpu().is_known && a.structure.is_plain();
  return std::max<Index>(run, widens ? 2 : 1);
}

/// The work-items along each side of a square.
constexpr Index square_items = 16;

/// Larger squares leave fewer partial sums, but keep the device busy less evenly.
Index side_of_squares(const Steps& steps, const View& a, Mirror mirror, Index items) {
  if (mirror == Mirror::nothing || a.structure.band || items != square_items * square_items ||
      has_few_registers(steps))
    return 0;
  const Index side = square_items * std::max<Index>(4, run_of(steps, a, mirror));
  const Index local_bytes = 2 * square_items * (side + 1) * size_of(sum_type(a.type));
  return local_bytes <= steps.device().local_memory ? side : 0;
}

}  // namespace

MatVec::MatVec(Steps& steps, const View& a, Mirror mirror, const View& x, const View& y)
    : steps_(&steps),
      items_(steps.group_size(a.structure.is_plain() ? 128 : 256)),
      run_(run_of(steps, a, mirror)),
      square_(side_of_squares(steps, a, mirror, items_)),
      plain_(a.structure.is_plain()),
      dots_(mirror != Mirror::nothing || lies_along_rows(a)),
      axpys_(mirror != Mirror::nothing || !dots_) {
  set_operands(a, mirror, x, y);
  aligned_ = is_aligned();
  source_ = make_source();
}

void MatVec::set_operands(const View& a, Mirror mirror, const View& x, const View& y) {
  a_ = a, x_ = x, y_ = y;
  product_ = {.x = argument(x),
              .y = argument(y),
              .rows = {0, a.layout.rows},
              .cols = {0, a.layout.cols},
              .batch = y.layout.batch};
  if (mirror == Mirror::nothing) {
    product_.along = product_.down =
        a.structure.unit_diagonal ? without_diagonal(a) : region_argument(a);
    return;
  }
  const bool hermitian = mirror == Mirror::hermitian && is_complex(a.type);
  View along = a, down = a.transposed().conjugated(hermitian);
  if (!lies_along_rows(a)) std::swap(along, down);
  product_.along = hermitian ? without_diagonal(along) : region_argument(along);
  product_.down = without_diagonal(down);
  product_.real_diagonal = hermitian ? 1 : 0;
}

bool MatVec::is_aligned() const {
  return has_aligned_rows(*steps_, along_rows(a_), run_) &&
         (!dots_ || has_aligned_rows(*steps_, x_.transposed(), run_)) &&
         (!axpys_ || a_.layout.rows % run_ == 0);
}

bool MatVec::reaches_far() const { return plain_ && axpys_ && aligned_ && steps_->gpu().is_known; }

Index MatVec::runs_in_flight() const {
  if (has_few_registers(*steps_)) return 4;
  if (run_ * size_of(a_.type) > 16) return aligned_ ? 8 : 4;
  return reaches_far() ? 16 : 8;
}

ProgramSource MatVec::make_source() const {
  const int width = static_cast<int>(run_) * parts_of(a_.type);
  const Index in_flight = runs_in_flight();
  ProgramSource source = start_source(*steps_, a_.type, x_.type, width, items_);
  source.define("PLAIN", plain_);
  source.define("FETCHES_AHEAD", steps_->gpu().reads_ahead);
  source.define("DOTS", dots_);
  source.define("AXPYS", axpys_);
  source.define("CONTIGUOUS", along_rows(a_).layout.col_stride == 1);
  source.define("RUNS_ALIGNED", aligned_);
  source.define("BUNCH", run_);
  source.define("DOTS_DEPTH", std::max<Index>(in_flight / run_, 1));
  source.define("AXPYS_DEPTH", in_flight);
  source.define("SQUARE", square_);
  source.define("SUMS", items_);
  source.include({cl_kernels::write_run, cl_kernels::elements, cl_kernels::range,
                  cl_kernels::matvec_terms, cl_kernels::matvec_groups, cl_kernels::matvec});
  if (square_ > 0) source.include({cl_kernels::matvec_squares});
  if (dots_ != axpys_ && a_.structure.triangle != Triangle::both)
    source.include({cl_kernels::matvec_in_place});
  return source;
}

Index MatVec::depth() const {
  const RegionArgument &along = product_.along, &down = product_.down;
  const Index band = std::max(along.below, down.below) + 1 + std::max(along.above, down.above);
  return std::clamp<Index>(band, 1, product_.cols.size());
}

/// A work-group's items are shared out between its rows and their terms. Each is to have a few
/// turns, and neighbours are to read at least 128 bytes in one piece.
Index MatVec::choose_block() const {
  constexpr Index piece = 8, turns_each = 8;
  const Index runs = ceil_div(product_.rows.size(), run_);
  Index team = power_below(depth() / turns_each);
  if (dots_) {
    const Index turns = depth() / run_;
    team = power_below(std::max(std::min(turns / 2, piece), turns / turns_each));
  }
  if (axpys_) {
    const Index per_unit = runs * product_.batch / steps_->device().compute_units;
    const Index widest = dots_ ? 16 : 32;
    // Half a piece costs a short product less than a second launch does.
    const bool halves = reaches_far() && per_unit >= piece / 2 && launches_to_read() < 8;
    const Index breadth = std::clamp(power_below(per_unit), halves ? piece / 2 : piece, widest);
    team = std::min(team, std::max<Index>(items_ / breadth, 1));
  }
  return run_ * std::min(items_ / std::min(team, items_), power_above(runs));
}

Index MatVec::count_spans() const {
  const DeviceFacts& device = steps_->device();
  if (device.loop_limit != 0) return ceil_div(depth(), short_span);
  const Index jobs = product_.batch * ceil_div(product_.rows.size(), product_.block);
  const Index terms = std::min(product_.block, product_.rows.size()) * depth();
  // Another launch must pay for itself, and the jobs must leave room on the device.
  constexpr Index least_terms = 64, waits = 2;  // Of a work-item in a span.
  const engine::Gpu& gpu = steps_->gpu();
  const Index most = terms / (least_terms * items_);
  // Those of a work-item, or its share of them where few are enough. Complex terms need more items.
  const Index registers = reaches_far()  ? (is_complex(a_.type) ? 168 : 256)
                          : gpu.is_known ? 96
                                         : 64;
  const Index full = device.compute_units * gpu.resident_groups(items_, registers, 0);
  if (!outlasts_a_launch(gpu, most * waits)) return 1;
  if (jobs < full / 2) return std::min(most, full / jobs);
  // The few long jobs of a second wave would leave the memory idle.
  const bool straggles = jobs > full && jobs < full + full / 3;
  return straggles && plain_ && dots_ ? std::min<Index>(most, 4) : 1;
}

void MatVec::divide(bool may_split) {
  product_.block = choose_block();
  product_.spans = may_split ? count_spans() : 1;
}

Index MatVec::partial_bytes() const {
  return product_.batch * product_.spans * round_up(product_.rows.size(), run_) *
         size_of(sum_type(a_.type));
}

Index MatVec::turns(Index rows, Index terms) const {
  constexpr Index around_a_sum = 64;
  return ceil_div(rows * (terms + around_a_sum), items_) + around_a_sum;
}

double MatVec::launches_to_read() const {
  const engine::Gpu& gpu = steps_->gpu();
  const double elements =
      static_cast<double>(product_.batch) * static_cast<double>(product_.rows.size() * depth());
  const double rate = gpu.memory_rate * static_cast<double>(steps_->device().compute_units);
  return elements * size_of(a_.type) / rate / gpu.device_launch;
}

bool MatVec::takes_squares() const {
  return square_ > 0 && product_.rows.size() >= 2 * square_ && launches_to_read() / 2 > 1;
}

void MatVec::launch_jobs(cl_mem partials) {
  product_.blocks = ceil_div(product_.rows.size(), product_.block);
  const Grid grid = steps_->grid(product_.batch * product_.spans * product_.blocks, items_,
                                 turns(product_.block, ceil_div(depth(), product_.spans)));
  const auto proof = [&](Trial& trial) {
    const Index n = reaches_far() ? 267 : 139;  // More turns than are in flight.
    if (partials == nullptr) return prove_products(trial, n, {Way::whole});
    // Once this has passed, the first kernel counts as proved without the second too.
    prove_products(trial, n, {Way::whole, Way::spans});
  };
  steps_->launch(
      source_, "multiply", grid,
      {product_, {a_.buffer, x_.buffer, partials == nullptr ? y_.buffer : nullptr, partials}},
      proof);
  if (partials != nullptr) launch_add_spans(partials, proof);
}

void MatVec::launch_squares(cl_mem partials) {
  const Index squares = product_.spans * (product_.spans + 1) / 2;
  const auto proof = [&](Trial& trial) { prove_products(trial, 2 * square_ + 11, {Way::squares}); };
  steps_->launch(source_, "multiply_squares",
                 steps_->grid(product_.batch * squares, items_, square_),
                 {product_, {a_.buffer, x_.buffer, partials}}, proof);
  launch_add_spans(partials, proof);
}

void MatVec::launch_add_spans(cl_mem partials, const std::function<void(Trial&)>& proof) {
  product_.block = run_ * items_ / std::min(items_, power_above(ceil_div(product_.spans, 2)));
  product_.blocks = ceil_div(product_.rows.size(), product_.block);
  steps_->launch(
      source_, "add_spans",
      steps_->grid(product_.batch * product_.blocks, items_, turns(product_.block, product_.spans)),
      {product_, {partials, y_.buffer}}, proof);
}

void MatVec::launch_in_place() {
  product_.block = std::min(tile, items_ * run_);
  const Index loops = turns(product_.rows.size(), depth()) + 4 * product_.rows.size();
  steps_->launch(source_, "multiply_in_place", steps_->grid(product_.batch, items_, loops),
                 {product_, {a_.buffer, x_.buffer}}, [&](Trial& trial) { prove_in_place(trial); });
}

void MatVec::multiply(Scalar alpha, Scalar beta) {
  product_.alpha = argument(alpha, a_.type);
  product_.beta = argument(beta, a_.type);
  if (takes_squares()) {
    product_.spans = ceil_div(product_.rows.size(), square_);
    if (cl_mem partials = steps_->workspace(partial_bytes())) return launch_squares(partials);
  }
  divide(true);
  cl_mem partials = product_.spans > 1 ? steps_->workspace(partial_bytes()) : nullptr;
  if (product_.spans > 1 && partials == nullptr) divide(false);
  launch_jobs(partials);
}

void MatVec::multiply_in_place() {
  product_.alpha = argument(1.0, a_.type);
  divide(true);
  if (cl_mem partials = steps_->workspace(partial_bytes())) return launch_jobs(partials);
  launch_in_place();
}

void MatVec::subtract(Range rows, Range cols) {
  product_.alpha = argument(-1.0, a_.type);
  product_.beta = argument(1.0, a_.type);
  product_.rows = rows;
  product_.cols = cols;
  divide(false);
  launch_jobs(nullptr);
}

}  // namespace clgemm::blas
