#include "reference/integer_screen.hpp"

#include "core/arithmetic.hpp"
#include "reference/panel.hpp"
#include "reference/parallel.hpp"

#include <random>

namespace clgemm::reference {
namespace {

/// One element of each of several vectors x.
using Lanes = std::array<std::uint32_t, 8>;
using Vectors = std::vector<Lanes>;

/// The first vector is odd throughout, so no single error times it is 0. The others must not be:
/// two errors of 2^31 would cancel in them all.
Vectors random_vectors(Index length) {
  std::mt19937 random;
  Vectors x(length);
  for (Lanes& lanes : x) {
    for (std::uint32_t& weight : lanes) weight = static_cast<std::uint32_t>(random());
    lanes[0] |= 1;
  }
  return x;
}

/// Adds factor * (row i of `rows`) * x to sums[i].
void add_product(const Problem& problem, Scalar factor, const HostView& view, Index entry,
                 const Lines& rows, const Vectors& x, Lanes* sums) {
  const std::uint32_t scale = residue(factor.real());
  Panel panel(problem);
  for (Index done = 0; done < std::ssize(x); done += Panel::best_length) {
    const Index length = std::min(Panel::best_length, std::ssize(x) - done);
    panel.load(view, entry, rows, done, length);
    for (Index i = 0; i < rows.count; ++i) {
      const double* values = panel.line(i).real;
      Lanes sum{};
      for (Index col = 0; col < length; ++col)
        for (std::size_t lane = 0; lane < sum.size(); ++lane)
          sum[lane] += residue(values[col]) * x[done + col][lane];
      for (std::size_t lane = 0; lane < sum.size(); ++lane) sums[i][lane] += scale * sum[lane];
    }
  }
}

Vectors project_b(const Problem& problem, Index entry, const Vectors& x) {
  Vectors bx(problem.k);
  parallel_for(ceil_div(problem.k, Lines::most), [&](Index band) {
    const Index first = band * Lines::most;
    add_product(problem, 1, problem.b, entry, Lines::from(first, problem.k), x, &bx[first]);
  });
  return bx;
}

}  // namespace

Rows wrong_integer_rows(const Problem& problem, const HostView& result) {
  if (problem.rows() == 0) return {};
  const Vectors x = random_vectors(problem.n);
  const Index bands = ceil_div(problem.m, Lines::most);
  const Index entries_per_b = problem.shares_b() ? problem.batch : 1;

  Vectors residuals(problem.rows());
  parallel_for(problem.batch / entries_per_b, [&](Index first_entry) {
    const Vectors bx = project_b(problem, first_entry, x);
    parallel_for(entries_per_b * bands, [&](Index task) {
      const Index entry = first_entry + task / bands, first = task % bands * Lines::most;
      const Lines rows = Lines::from(first, problem.m);
      Lanes* sums = &residuals[entry * problem.m + first];
      add_product(problem, problem.alpha, problem.a, entry, rows, bx, sums);
      for (const auto& [factor, view] : problem.addends)
        add_product(problem, factor, view, entry, rows, x, sums);
      add_product(problem, -1, result, entry, rows, x, sums);
    });
  });

  Rows wrong = problem.all_rows();
  std::erase_if(wrong, [&](Index row) { return residuals[row] == Lanes{}; });
  return wrong;
}

}  // namespace clgemm::reference
