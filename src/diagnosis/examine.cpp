#include "diagnosis/examine.hpp"

#include "diagnosis/explain.hpp"
#include "diagnosis/rounding.hpp"
#include "diagnosis/survey.hpp"

namespace clgemm::diagnosis {
namespace {

bool holds_whole_numbers(const HostView& matrix) {
  // In the order of its memory.
  const HostView view = matrix.layout.col_stride == 1 ? matrix : matrix.transposed();
  const Layout& at = view.layout;
  for (Index entry = 0; entry < (at.batch_stride == 0 ? 1 : at.batch) && !at.empty(); ++entry)
    for (Index row = 0; row < at.rows; ++row)
      for (Index col = 0; col < at.cols; ++col)
        if (!is_whole(view.at(entry, row, col))) return false;
  return true;
}

reference::Gemm noting_whole_numbers(reference::Gemm gemm) {
  const reference::Problem problem(gemm);
  gemm.whole_numbers =
      !is_integer(problem.type) && is_whole(problem.alpha) &&
      std::ranges::all_of(problem.addends,
                          [](const auto& addend) {
                            return is_whole(addend.factor) && holds_whole_numbers(addend.view);
                          }) &&
      holds_whole_numbers(problem.a) && holds_whole_numbers(problem.b);
  return gemm;
}

reference::Verdict scrutinise(const reference::Gemm& gemm, const HostView& result) {
  reference::Verdict verdict = reference::verify(gemm, result);
  const Comparison& worst = verdict.worst;
  if (!verdict.right() || worst.error == 0) return verdict;
  const reference::Gemm usual = gemm.within(reference::Bound::usual);
  if (!is_beyond_summation(Scene(usual, result), {worst.entry, worst.row, worst.col}))
    return verdict;
  return reference::verify(usual, result);
}

}  // namespace

reference::Verdict judge(const reference::Gemm& gemm, const HostView& result) {
  return scrutinise(noting_whole_numbers(gemm), result);
}

Findings examine(const reference::Gemm& gemm, const HostView& result) {
  return examine(gemm, result, judge(gemm, result));
}

Findings examine(const reference::Gemm& gemm, const HostView& result, reference::Verdict verdict) {
  Findings findings{std::move(verdict)};
  if (findings.verdict.right()) return findings;
  const reference::Gemm bounded = noting_whole_numbers(gemm).within(findings.verdict.bound);
  findings.map = survey(bounded, result, findings.verdict);
  findings.causes = explain(bounded, result, findings.map);
  return findings;
}

HostMatrix unknown_initial_c(Type type, const Layout& shape) {
  HostMatrix unknown(type, Layout::dense(1, 1));
  unknown.fill({NAN, NAN});
  unknown.layout = unknown.layout.broadcast(shape.rows, shape.cols, shape.batch);
  return unknown;
}

}  // namespace clgemm::diagnosis
