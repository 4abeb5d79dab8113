#include "reference/screen.hpp"

#include "core/arithmetic.hpp"
#include "reference/integer_screen.hpp"
#include "reference/panel.hpp"
#include "reference/parallel.hpp"

#include <random>

namespace clgemm::reference {
namespace {

constexpr float certain = std::numeric_limits<float>::infinity();
/// Weights are 1 to this in magnitude, with random signs: none is small enough to hide an error.
constexpr double heaviest = 1.5;

/// The screen's view of one entry's B.
struct Projection {
  Panel bx;  ///< A line of length k for each block.
  /// For each block, the columns where B holds Inf or NaN. They make the whole column of the result
  /// non-finite, and are left out so that the others can be screened.
  std::vector<std::vector<Index>> spoiled;
};

class Screen {
 public:
  Screen(const Problem& problem, const HostView& result)
      : problem_(problem),
        result_(result),
        // Blocks widen with the problem, or their number would make the screen cubic.
        width_(std::max<Index>(128, std::min({problem.m, problem.n, problem.k}) / 32)),
        blocks_(ceil_div(problem.n, width_)),
        x_(problem) {
    std::mt19937_64 random;
    x_.resize(1, problem.n);
    for (Index col = 0; col < problem.n; ++col) {
      const std::uint64_t bits = random();
      const double weight = 1 + (heaviest - 1) * 0x1p-53 * static_cast<double>(bits >> 11);
      x_.set(0, col, bits % 2 == 0 ? weight : -weight, weight);
    }
  }

  Projection project(Index entry) const {
    Projection projection{Panel(problem_), std::vector<std::vector<Index>>(blocks_)};
    projection.bx.resize(blocks_, problem_.k);
    parallel_for(blocks_, [&](Index block) {
      if (project_block(entry, block, projection)) return;
      projection.spoiled[block] = spoiled_columns(entry, block);
      project_block(entry, block, projection);
    });
    return projection;
  }

  /// Raises suspicion[row] for each of `rows`.
  void examine(Index entry, const Lines& rows, const Projection& projection,
               float* suspicion) const {
    const std::vector<Sum> products = multiply(entry, rows, projection.bx);
    std::vector<Sum> expected(rows.count);
    Panel panel(problem_);
    for (Index block = 0; block < blocks_; ++block) {
      const std::vector<Index>& spoiled = projection.spoiled[block];
      for (Index i = 0; i < rows.count; ++i) {
        expected[i] = {};
        expected[i].add_scaled(problem_.alpha, products[i * blocks_ + block], problem_);
      }
      for (const auto& [factor, view] : problem_.addends) {
        load(panel, view, entry, rows, block, spoiled);
        for (Index i = 0; i < rows.count; ++i)
          expected[i].add_scaled(factor, weigh(panel.line(i), block), problem_);
      }
      load(panel, result_, entry, rows, block, spoiled);
      for (Index i = 0; i < rows.count; ++i) {
        const Index row = rows.number[i];
        suspicion[row] = std::max(suspicion[row], score(panel.line(i), block, expected[i]));
        for (const Index col : spoiled)
          if (is_finite(result_.at(entry, row, block * width_ + col))) suspicion[row] = certain;
      }
    }
  }

 private:
  Index width_of(Index block) const { return std::min(width_, problem_.n - block * width_); }

  void load(Panel& panel, const HostView& view, Index entry, const Lines& rows, Index block,
            const std::vector<Index>& left_out) const {
    panel.load(view, entry, rows, block * width_, width_of(block));
    for (const Index col : left_out)
      for (Index i = 0; i < rows.count; ++i) panel.set(i, col, 0, 0);
  }

  Sum weigh(const Line& line, Index block) const {
    Sum sum;
    sum.add_dot(line, x_.line(0, block * width_), width_of(block), /*wide=*/false);
    return sum;
  }

  /// Returns whether all of it is finite.
  bool project_block(Index entry, Index block, Projection& projection) const {
    bool finite = true;
    Panel b(problem_);
    for (Index first = 0; first < problem_.k; first += Lines::most) {
      const Lines rows = Lines::from(first, problem_.k);
      load(b, problem_.b, entry, rows, block, projection.spoiled[block]);
      for (Index i = 0; i < rows.count; ++i) {
        const Sum sum = weigh(b.line(i), block);
        projection.bx.set(block, first + i, sum.value(), sum.size);
        finite = finite && is_finite(sum.value());
      }
    }
    return finite;
  }

  std::vector<Index> spoiled_columns(Index entry, Index block) const {
    std::vector<Index> cols;
    for (Index col = 0; col < width_of(block); ++col) {
      Index row = 0;
      while (row < problem_.k && is_finite(problem_.b.at(entry, row, block * width_ + col))) ++row;
      if (row < problem_.k) cols.push_back(col);
    }
    return cols;
  }

  /// A (B x), by row and block.
  std::vector<Sum> multiply(Index entry, const Lines& rows, const Panel& bx) const {
    std::vector<Sum> sums(rows.count * blocks_);
    Panel a(problem_);
    for (Index done = 0; done < problem_.k; done += Panel::best_length) {
      const Index length = std::min(Panel::best_length, problem_.k - done);
      a.load(problem_.a, entry, rows, done, length);
      for (Index i = 0; i < rows.count; ++i)
        for (Index block = 0; block < blocks_; ++block)
          sums[i * blocks_ + block].add_dot(a.line(i), bx.line(block, done), length, false);
    }
    return sums;
  }

  float score(const Line& line, Index block, const Sum& expected) const {
    const Tolerance& tolerance = problem_.tolerance;
    const Index width = width_of(block);
    const Sum got = weigh(line, block);
    const Scalar difference = got.value() - expected.value();
    const double residual = std::max(std::abs(difference.real()), std::abs(difference.imag()));
    const auto terms = static_cast<double>(problem_.k * parts_of(problem_.type) + width + 8);
    const double underflow = 2 * heaviest * static_cast<double>(width) *
                             (tolerance.underflow + tolerance.output_underflow);

    // The bounds of the block's elements added up, and then the screen's own rounding.
    const double relative = tolerance.growth + tolerance.term_error * (1 + tolerance.growth);
    const double possible = relative * expected.size + 2 * tolerance.output_unit * got.size +
                            underflow + terms * 0x1p-52 * (expected.size + got.size);
    if (!is_finite(difference) || !std::isfinite(possible) || residual > possible) return certain;

    // Errors of random sign add in squares. This bounds the 2-norm, and squares nothing that
    // could overflow.
    const double peak = *std::max_element(line.size, line.size + width);
    const double norm = std::sqrt(heaviest * peak) * std::sqrt(got.size);
    double likely = 3 * (tolerance.output_unit + tolerance.unit * std::sqrt(terms)) * norm +
                    4 * tolerance.unit * expected.size + underflow;
    if (tolerance.math != F32Math::strict && problem_.k > 0) {
      // The 2-norm of the block's products, if they are of like size: a narrow block's own norm may
      // be small by chance. Truncated sums all shrink, so their error grows as k and not its root.
      const double spread = expected.size / std::sqrt(static_cast<double>(problem_.k * width));
      likely += (3 * tolerance.term_error + tolerance.unit * terms) * (norm + spread);
    }
    return static_cast<float>(residual / likely);
  }

  const Problem& problem_;
  const HostView& result_;
  Index width_, blocks_;
  Panel x_;
};

}  // namespace

std::vector<float> suspicion_of_rows(const Problem& problem, const HostView& result) {
  std::vector<float> suspicion(problem.rows());
  if (suspicion.empty()) return suspicion;
  if (is_integer(problem.type)) {
    for (const Index row : wrong_integer_rows(problem, result)) suspicion[row] = certain;
    return suspicion;
  }
  const Screen screen(problem, result);
  const Index bands = ceil_div(problem.m, Lines::most);
  const Index entries_per_b = problem.shares_b() ? problem.batch : 1;

  parallel_for(problem.batch / entries_per_b, [&](Index first_entry) {
    const Projection projection = screen.project(first_entry);
    parallel_for(entries_per_b * bands, [&](Index task) {
      const Index entry = first_entry + task / bands;
      screen.examine(entry, Lines::from(task % bands * Lines::most, problem.m), projection,
                     &suspicion[entry * problem.m]);
    });
  });
  return suspicion;
}

}  // namespace clgemm::reference
