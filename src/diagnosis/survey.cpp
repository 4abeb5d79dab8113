#include "diagnosis/survey.hpp"

#include "reference/sample.hpp"
#include "reference/screen.hpp"
#include "reference/tile.hpp"

#include <set>

namespace clgemm::diagnosis {
namespace {

using reference::Gemm;
using reference::Problem;
using reference::Rows;

/// The terms that one pass may recompute: under a second on two cores.
constexpr double pass_work = 0x1p31;
/// Fewer lines than this show no pattern, whatever they cost.
constexpr Index least_lines = 32;

Gemm transposed(Gemm gemm) {
  std::swap(gemm.a, gemm.b);
  for (HostView* view : {&gemm.a, &gemm.b, &gemm.c}) *view = view->transposed();
  if (gemm.bias) gemm.bias = gemm.bias->transposed();
  return gemm;
}

/// One direction of a survey: the result's rows, or its columns as the rows of the transpose.
class Pass {
 public:
  Pass(const Gemm& gemm, const HostView& result, bool by_columns)
      : problem_(by_columns ? transposed(gemm) : gemm),
        result_(by_columns ? result.transposed() : result),
        by_columns_(by_columns),
        affordable_(std::max(problem_.rows_within(pass_work), least_lines)) {}

  bool can_take_all() const { return problem_.rows() <= 2 * affordable_; }
  void take_all() { add(problem_.all_rows()); }
  void add(const Rows& lines) { lines_.insert(lines.begin(), lines.end()); }
  void take_sample() { add(reference::sample_rows(problem_, affordable_ / 2)); }

  /// As many of them as are affordable, from evenly spaced places.
  void take_some(const Rows& suspects) {
    const Index count = std::ssize(suspects), taken = std::min(count, affordable_ / 2);
    // The jitter keeps the spacing from matching the period of a fault.
    for (Index i = 0; i < taken; ++i)
      lines_.insert(suspects[i * count / taken + i * 7919 % (count / taken)]);
  }

  Rows flagged_by_screen() const {
    if (problem_.tolerance.activation != Activation::none) return {};
    const std::vector<float> suspicion = reference::suspicion_of_rows(problem_, result_);
    Rows flagged;
    for (Index row = 0; row < problem_.rows(); ++row)
      if (suspicion[row] > 1) flagged.push_back(row);
    return flagged;
  }

  void mark(ErrorMap& map) const {
    recompute(problem_, Rows(lines_.begin(), lines_.end()), [&](const reference::Tile& tile) {
      reference::Panel got(problem_);
      got.load(result_, tile.entry, tile.rows, tile.first_col, tile.cols);
      for (Index i = 0; i < tile.rows.count; ++i) {
        for (Index j = 0; j < tile.cols; ++j) {
          Position at{tile.entry, tile.rows.number[i], tile.first_col + j};
          if (by_columns_) std::swap(at.row, at.col);
          const bool right = problem_.tolerance.compare(got.line(i)[j], tile.at(i, j)).right();
          map.set(at, right ? Mark::right : Mark::wrong);
        }
      }
    });
  }

 private:
  Problem problem_;
  HostView result_;
  bool by_columns_;
  Index affordable_;
  std::set<Index> lines_;
};

/// Numbered through the batch.
Rows wrong_columns(const ErrorMap& map) {
  std::vector<bool> wrong(map.batch() * map.cols());
  map.for_each([&](const Position& at, Mark mark) {
    if (mark == Mark::wrong) wrong[at.entry * map.cols() + at.col] = true;
  });
  Rows columns;
  for (Index col = 0; col < std::ssize(wrong); ++col)
    if (wrong[col]) columns.push_back(col);
  return columns;
}

}  // namespace

ErrorMap survey(const Gemm& gemm, const HostView& result, const reference::Verdict& verdict) {
  ErrorMap map(result.layout.batch, result.layout.rows, result.layout.cols);
  Pass rows(gemm, result, false);
  if (verdict.method == reference::Method::full || rows.can_take_all()) {
    rows.take_all();
    rows.mark(map);
    return map;
  }

  rows.take_sample();
  rows.take_some(rows.flagged_by_screen());
  for (const reference::Comparison& wrong : verdict.mismatches)
    rows.add({wrong.entry * map.rows() + wrong.row});
  rows.mark(map);

  Pass columns(gemm, result, true);
  columns.take_sample();
  columns.take_some(wrong_columns(map));
  columns.mark(map);
  // The transposed product may round an element on the bound the other way.
  for (const reference::Comparison& wrong : verdict.mismatches)
    map.set({wrong.entry, wrong.row, wrong.col}, Mark::wrong);
  return map;
}

}  // namespace clgemm::diagnosis
