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
constexpr Index most_shares = 256;

Index count_tiles(const Problem& problem) {
  if (problem.batch == 0 || problem.m == 0 || problem.n == 0) return 0;
  return problem.batch * ceil_div(problem.m, Tile::side) * ceil_div(problem.n, Tile::side);
}

Window window_of(const Problem& problem, Index tile) {
  const Index down = ceil_div(problem.m, Tile::side), across = ceil_div(problem.n, Tile::side);
  const Index row = tile / across % down * Tile::side, col = tile % across * Tile::side;
  return {tile / across / down, row, col, std::min(Tile::side, problem.m - row),
          std::min(Tile::side, problem.n - col)};
}

}  // namespace

Tile::Tile(const Problem& problem, Index share)
    : problem_(problem),
      share_(share),
      a_(problem),
      b_(problem),
      high_(problem),
      low_(problem),
      addends_(problem.addends.size(), Panel(problem)) {}

void Tile::compute(const Window& window) {
  window_ = window;
  high_.clear(window.rows, window.cols);
  if (is_double(problem_.type)) low_.clear(window.rows, window.cols);
  for (Index done = 0; done < problem_.k; done += step_depth) {
    const Index depth = std::min(step_depth, problem_.k - done);
    a_.load(problem_.a, {window.entry, window.row, done, window.rows, depth});
    b_.load(problem_.b, {window.entry, done, window.col, depth, window.cols});
    add_products(depth);
  }
  for (std::size_t t = 0; t < addends_.size(); ++t)
    addends_[t].load(problem_.addends[t].view, window);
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
  return {total.value(), total.size, product.size, total.remainder()};
}

Index count_shares(const Problem& problem) { return std::min(count_tiles(problem), most_shares); }

void recompute(const Problem& problem, const std::function<void(double)>& progress,
               const std::function<void(const Tile&)>& visit) {
  const Index tiles = count_tiles(problem), shares = count_shares(problem);
  std::mutex mutex;
  Index done = 0;
  platform::parallel_for(shares, [&](Index share) {
    Tile tile(problem, share);
    for (Index i = tiles * share / shares; i < tiles * (share + 1) / shares; ++i) {
      tile.compute(window_of(problem, i));
      visit(tile);
    }
    const std::scoped_lock lock(mutex);
    if (progress) progress(static_cast<double>(++done) / static_cast<double>(shares));
  });
}

}  // namespace clgemm::reference
