#include "reference/tile.hpp"

#include "core/arithmetic.hpp"
#include "reference/parallel.hpp"

#include <span>

namespace clgemm::reference {
namespace {

/// Cuts `rows` into runs that fit a panel and stay within one entry.
std::vector<std::span<const Index>> bands_of(const Rows& rows, Index m) {
  std::vector<std::span<const Index>> bands;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto limit = first + std::min<Index>(Lines::most, rows.end() - first);
    const auto end = std::lower_bound(first, limit, (*first / m + 1) * m);
    bands.emplace_back(first, end);
    first = end;
  }
  return bands;
}

std::vector<Sum> multiply(const Problem& problem, const Tile& tile) {
  const Lines cols = Lines::from(tile.first_col, problem.n);
  std::vector<Sum> sums(tile.rows.count * cols.count);
  Panel a(problem), b(problem);
  for (Index done = 0; done < problem.k; done += Panel::best_length) {
    const Index length = std::min(Panel::best_length, problem.k - done);
    a.load(problem.a, tile.entry, tile.rows, done, length);
    b.load(problem.b.transposed(), tile.entry, cols, done, length);
    for (Index i = 0; i < tile.rows.count; ++i)
      for (Index j = 0; j < cols.count; ++j)
        sums[i * cols.count + j].add_dot(a.line(i), b.line(j), length, is_double(problem.type));
  }
  return sums;
}

/// `product` is exact, being below 2^53, but alpha times it need not be.
Exact wrapped(const Problem& problem, const Sum& product, const std::vector<Panel>& addends,
              Index i, Index j) {
  std::uint32_t total = residue(problem.alpha.real()) * residue(product.real.value());
  for (std::size_t t = 0; t < addends.size(); ++t)
    total += residue(problem.addends[t].factor.real()) * residue(addends[t].line(i).real[j]);
  return {.value = static_cast<std::int32_t>(total)};
}

void fill(const Problem& problem, Tile& tile) {
  const std::vector<Sum> products = multiply(problem, tile);
  std::vector<Panel> addends(problem.addends.size(), Panel(problem));
  for (std::size_t t = 0; t < addends.size(); ++t)
    addends[t].load(problem.addends[t].view, tile.entry, tile.rows, tile.first_col, tile.cols);

  tile.elements.reserve(products.size());
  for (Index i = 0; i < tile.rows.count; ++i) {
    for (Index j = 0; j < tile.cols; ++j) {
      const Sum& product = products[i * tile.cols + j];
      if (is_integer(problem.type)) {
        tile.elements.push_back(wrapped(problem, product, addends, i, j));
        continue;
      }
      Sum total;
      total.add_scaled(problem.alpha, product, problem);
      for (std::size_t t = 0; t < addends.size(); ++t) {
        const Line line = addends[t].line(i);
        const Sum term{{line[j].real()}, {line[j].imag()}, line.size[j]};
        total.add_scaled(problem.addends[t].factor, term, problem);
      }
      tile.elements.push_back({total.value(), total.size, product.size, total.remainder()});
    }
  }
}

}  // namespace

void recompute(const Problem& problem, const Rows& rows,
               const std::function<void(const Tile&)>& visit) {
  const auto bands = bands_of(rows, problem.m);
  const Index across = ceil_div(problem.n, Lines::most);
  parallel_for(std::ssize(bands) * across, [&](Index task) {
    const std::span<const Index> band = bands[task / across];
    Tile tile{.entry = band.front() / problem.m, .first_col = task % across * Lines::most};
    tile.cols = std::min(Lines::most, problem.n - tile.first_col);
    for (const Index row : band) tile.rows.number[tile.rows.count++] = row % problem.m;
    fill(problem, tile);
    visit(tile);
  });
}

}  // namespace clgemm::reference
