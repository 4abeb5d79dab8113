#include "reference/verify.hpp"

#include "core/arithmetic.hpp"
#include "platform/parallel.hpp"
#include "reference/summation.hpp"
#include "reference/tally.hpp"
#include "reference/tile.hpp"

#include <map>

namespace clgemm::reference {
namespace {

/// Judges the elements of one tile that exceed the usual bound, but not the worst case. Their own
/// terms decide. To study those costs as much as to recompute hundreds of elements, so what has
/// been learnt of a row and of a column serves where the two cross.
class SecondCheck {
 public:
  SecondCheck(const Problem& problem, const Window& window) : problem_(problem), window_(window) {}

  Comparison compare(Scalar got, const Exact& exact, Index i, Index j) {
    const auto allowing = [&](double share) {
      Exact widened = exact;
      widened.piled = share * exact.size;
      return problem_.tolerance.compare(got, widened);
    };
    if (refused_ >= enough_refusals) return allowing(widest_);
    of_rows_.resize(window_.rows);
    of_cols_.resize(window_.cols);
    if (const Comparison like = allowing(std::min(of_rows_[i], of_cols_[j])); like.right())
      return like;

    const double piled = piled_error(problem_, window_.entry, window_.row[i], window_.col[j]);
    const double share = of_rows_[i] = of_cols_[j] = piled / exact.size;
    widest_ = std::max(widest_, share);
    const Comparison own = allowing(share);
    refused_ += own.right() ? 0 : 1;
    return own;
  }

 private:
  /// The result is wrong by then, and the rest only adds to the count.
  static constexpr int enough_refusals = 8;

  const Problem& problem_;
  const Window& window_;
  std::vector<double> of_rows_, of_cols_;  ///< Piled errors, as shares of their elements' sizes.
  double widest_ = 0;
  int refused_ = 0;
};

/// A power of two that two thirds of the values reach, zeros aside.
double small_value_of(const Input& matrix) {
  const Layout& layout = matrix.layout();
  const bool shared = layout.batch_stride == 0 && !matrix.scales;
  std::map<int, Index> by_exponent;
  Index all = 0;
  for (Index line = 0; line < (shared ? 1 : layout.batch) * layout.rows; ++line) {
    for (Index col = 0; col < layout.cols; ++col) {
      const double size = std::abs(matrix.at(line / layout.rows, line % layout.rows, col));
      if (size == 0) continue;
      ++by_exponent[std::ilogb(size)];
      ++all;
    }
  }
  for (Index below = 0; const auto& [exponent, count] : by_exponent)
    if (below += count; 3 * below >= all) return std::ldexp(1.0, exponent);
  return 0;
}

/// Of orthogonal vectors, or of a residual, little but rounding is left. That is no measure for the
/// errors, but the terms are: errors far below a small one hide none.
bool cancels_rightly(const Problem& problem, const Tally& tally) {
  const Tolerance& tolerance = problem.tolerance;
  const auto elements = static_cast<double>(problem.batch * problem.m * problem.n);
  const double rounding = (4 * tolerance.unit + tolerance.term_error) * tally.size();
  return std::min(tally.expected(), tally.doubt()) <= rounding &&
         8 * tally.doubt() / std::sqrt(elements) <
             std::abs(problem.alpha) * small_value_of(problem.a) * small_value_of(problem.b);
}

/// Of the elements where these rows and columns cross.
Tally tally_of(const Gemm& gemm, const HostView& result, Lines rows, Lines cols,
               const OnWrong& on_wrong) {
  const Problem problem(gemm.within(Bound::usual));
  const Tolerance& usual = problem.tolerance;
  const Tolerance worst_case = Problem(gemm.within(Bound::worst_case)).tolerance;
  const bool ends_with_sum = gemm.activation == Activation::none && !gemm.gate;

  std::vector<Tally> tallies(most_shares);
  recompute(problem, rows, cols, gemm.progress, [&](const Tile& tile) {
    const Window& window = tile.window();
    if (window.entry == no_group && !gemm.knows_c) return;
    const Index entry = problem.entry_of_c(window.entry);
    Panel results(problem);
    results.load({result}, {entry, window.row, window.col, window.rows, window.cols});
    SecondCheck second_check(problem, window);
    Tally tally;
    for (Index i = 0; i < window.rows; ++i) {
      for (Index j = 0; j < window.cols; ++j) {
        const Scalar got = results.at(i, j);
        const Exact exact = tile.at(i, j);
        Comparison element = usual.compare(got, exact);
        if (exact.is_kept && element.right()) continue;
        if (!element.right()) {
          element = worst_case.compare(got, exact);
          if (!element.right()) {
            tally.note_beyond_worst_case();
          } else if (const Comparison own = second_check.compare(got, exact, i, j);
                     own.bound < element.bound || !own.right()) {
            element = own;
          }
        }
        element.entry = entry;
        element.row = window.row[i];
        element.col = window.col[j];
        tally.add(element, ends_with_sum ? exact.remainder : 0, exact.size,
                  usual.doubt(element, exact));
        if (on_wrong && !element.right()) on_wrong(element);
      }
    }
    tallies[tile.share()].add(tally);
  });

  Tally whole;
  for (const Tally& tally : tallies) whole.add(tally);
  return whole;
}

Verdict verdict_of(const Problem& problem, const Tally& whole) {
  Verdict verdict = whole.verdict();
  if (verdict.undecided() && cancels_rightly(problem, whole)) verdict.doubt = 0;
  verdict.rows = problem.batch * problem.m;
  return verdict;
}

/// C's verdict stands, unless the pre-activation's is worse.
Verdict of_both(const Verdict& of_c, const Gemm& gemm, const auto& judge) {
  if (!gemm.pre_activation || of_c.wrong > 0) return of_c;
  Verdict other = judge(gemm.before_activation(), *gemm.pre_activation);
  other.of_pre_activation = true;
  return other.wrong > 0 || (other.undecided() && of_c.right()) ? other : of_c;
}

}  // namespace

Verdict verify(const Gemm& gemm, const HostView& result, const OnWrong& on_wrong) {
  const Problem problem(gemm.within(Bound::usual));
  problem.check_result(result);
  return of_both(
      verdict_of(problem, tally_of(gemm, result, {}, {}, on_wrong)), gemm,
      [&](const Gemm& before, const HostView& its) { return verify(before, its, on_wrong); });
}

bool is_worth_sampling(const Gemm& gemm) {
  const Problem problem(gemm);
  return problem.m * problem.n >= ceil_div(Index{1} << 26, std::max<Index>(problem.k, 1));
}

Verdict verify_sample(const Gemm& gemm, const HostView& result) {
  const Problem problem(gemm.within(Bound::usual));
  problem.check_result(result);
  Gemm quiet = gemm;
  quiet.progress = {};
  const auto lines = [](Index phase, Index count) {
    const Index step = std::clamp<Index>(count, 1, sample_period);
    return Lines{phase % step, step};
  };
  std::vector<Tally> tallies(std::min(std::max(problem.m, problem.n), sample_period));
  platform::parallel_for(std::ssize(tallies), [&](Index phase) {
    tallies[phase] = tally_of(quiet, result, lines(phase, problem.m), lines(phase, problem.n), {});
  });
  Tally whole;
  for (const Tally& tally : tallies) whole.add(tally);
  return of_both(verdict_of(problem, whole), gemm, verify_sample);
}

}  // namespace clgemm::reference
