#include "reference/tile.hpp"

#include "core/arithmetic.hpp"
#include "platform/parallel.hpp"
#include "reference/multiply.hpp"
#include "reference/sum.hpp"

#include <mutex>

namespace clgemm::reference {
namespace {

/// The terms of one step: a plane each of A, B and C then fits the second-level cache.
constexpr Index step_depth = 128;

/// Numbers the tiles. None has rows of two groups.
class Tiling {
 public:
  Tiling(const Problem& problem, Lines rows, Lines cols)
      : cols_(cols), width_(cols.before(problem.n)), across_(ceil_div(width_, Tile::side)) {
    if (problem.batch == 0 || across_ == 0) return;
    const auto add = [&](Index entry, Index from, Index to) {
      for (Index i = rows.before(from), end = rows.before(to); i < end; i += Tile::side)
        strips_.push_back(
            {.entry = entry, .row = rows.from(i), .rows = std::min(Tile::side, end - i)});
    };
    const std::vector<Index>& offsets = problem.offsets;
    if (problem.has_groups()) {
      add(no_group, 0, offsets.front());
      for (Index group = 0; group < problem.entries; ++group)
        add(group, offsets[group], offsets[group + 1]);
      add(no_group, offsets.back(), problem.m);
    } else {
      add(0, 0, problem.m);
    }
    count_ = problem.batch * std::ssize(strips_) * across_;
  }

  Index count() const { return count_; }

  Window operator[](Index tile) const {
    const Index strip = tile / across_, col = tile % across_ * Tile::side;
    Window window = strips_[strip % std::ssize(strips_)];
    window.entry += strip / std::ssize(strips_);
    window.col = cols_.from(col);
    window.cols = std::min(Tile::side, width_ - col);
    return window;
  }

 private:
  Lines cols_;
  Index width_, across_, count_ = 0;
  std::vector<Window> strips_;  ///< The rows of one entry of C.
};

}  // namespace

Tile::Tile(const Problem& problem, Index share)
    : problem_(problem),
      share_(share),
      a_(problem),
      b_(problem),
      high_(problem),
      low_(problem),
      gate_(problem),
      residual_(problem),
      addends_(problem.addends.size(), Panel(problem)) {}

void Tile::compute(const Window& window) {
  window_ = window;
  if (window.entry == no_group)
    return high_.load({problem_.c}, {0, window.row, window.col, window.rows, window.cols});
  high_.clear(window.rows, window.cols);
  if (is_double(problem_.type)) low_.clear(window.rows, window.cols);
  for (Index done = 0; done < problem_.k; done += step_depth) {
    const Index depth = std::min(step_depth, problem_.k - done);
    a_.load(problem_.a, {window.entry, window.row, {done}, window.rows, depth});
    b_.load(problem_.b, {window.entry, {done}, window.col, depth, window.cols});
    add_products(depth);
  }
  for (std::size_t t = 0; t < addends_.size(); ++t)
    addends_[t].load({problem_.addends[t].view}, window);
  if (problem_.gate) gate_.load({*problem_.gate}, window);
  if (problem_.residual) residual_.load({*problem_.residual}, window);
}

void Tile::add_products(Index depth) {
  using Plane = std::vector<double> Panel::*;
  const auto add = [&](Plane to, double sign, Plane of_a, Plane of_b) {
    const bool wide = is_double(problem_.type) && to != &Panel::size;
    add_product({window_.rows, window_.cols, depth, a_.pitch, b_.pitch, sign, (a_.*of_a).data(),
                 (b_.*of_b).data(), (high_.*to).data(), wide ? (low_.*to).data() : nullptr,
                 high_.size.data()});
  };
  constexpr Plane real = &Panel::real, imag = &Panel::imag, size = &Panel::size;
  if (!is_integer(problem_.type)) add(size, 1, size, size);
  add(real, 1, real, real);
  if (!is_complex(problem_.type)) return;
  add(real, -1, imag, imag);
  add(imag, 1, real, imag);
  add(imag, 1, imag, real);
}

Exact Tile::at(Index i, Index j) const {
  const Scalar high = high_.at(i, j);
  if (window_.entry == no_group) return {.value = high, .is_kept = true};
  if (is_integer(problem_.type)) {
    // The product is exact, being below 2^53, but alpha times it need not be.
    std::uint32_t total = residue(problem_.alpha.real()) * residue(high.real());
    for (std::size_t t = 0; t < addends_.size(); ++t)
      total += residue(problem_.addends[t].factor.real()) * residue(addends_[t].at(i, j).real());
    return {.value = static_cast<std::int32_t>(total)};
  }

  const Scalar low = is_double(problem_.type) ? low_.at(i, j) : 0;
  const Sum product{{high.real(), low.real()}, {high.imag(), low.imag()}, high_.size_at(i, j)};
  Sum total;
  total.add_scaled(problem_.alpha, product, problem_);
  for (std::size_t t = 0; t < addends_.size(); ++t) {
    const Scalar term = addends_[t].at(i, j);
    total.add_scaled(problem_.addends[t].factor,
                     {{term.real()}, {term.imag()}, addends_[t].size_at(i, j)}, problem_);
  }
  Exact exact{total.value(), total.size, product.size, total.remainder()};
  if (problem_.gate) exact.gate = gate_.at(i, j).real();
  if (problem_.residual) exact.residual = residual_.at(i, j).real();
  return exact;
}

void recompute(const Problem& problem, Lines rows, Lines cols,
               const std::function<void(double)>& progress,
               const std::function<void(const Tile&)>& visit) {
  const Tiling tiling(problem, rows, cols);
  const Index tiles = tiling.count(), shares = std::min(tiles, most_shares);
  std::mutex mutex;
  Index done = 0;
  platform::parallel_for(shares, [&](Index share) {
    Tile tile(problem, share);
    for (Index i = tiles * share / shares; i < tiles * (share + 1) / shares; ++i) {
      tile.compute(tiling[i]);
      visit(tile);
    }
    const std::scoped_lock lock(mutex);
    if (progress) progress(static_cast<double>(++done) / static_cast<double>(shares));
  });
}

}  // namespace clgemm::reference
