#include "diagnosis/examine.hpp"

#include "diagnosis/explain.hpp"
#include "reference/problem.hpp"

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
      !is_integer(problem.type) && !problem.a.is_coded() && !problem.b.is_coded() &&
      is_whole(problem.alpha) &&
      std::ranges::all_of(problem.addends,
                          [](const auto& addend) {
                            return is_whole(addend.factor) && holds_whole_numbers(addend.view);
                          }) &&
      (problem.k == 0 || (holds_whole_numbers(gemm.a) && holds_whole_numbers(gemm.b)));
  return gemm;
}

Cause why_undecided() {
  return {.evidence =
              "C is far from the exact product, but no further than rounding can take these sums: "
              "they are too long for their type, cancel, or leave its range. A fault would look "
              "the same.",
          .advice = "Check the kernel on random values near 1 of both signs, or with a shorter k."};
}

}  // namespace

reference::Verdict judge(const reference::Gemm& gemm, const HostView& result) {
  return reference::verify(noting_whole_numbers(gemm), result);
}

Findings examine(const reference::Gemm& gemm, const HostView& result) {
  const reference::Gemm noted = noting_whole_numbers(gemm);
  ErrorMap map(gemm.c.layout.batch, gemm.c.layout.rows, gemm.c.layout.cols);
  const auto verdict = reference::verify(noted, result, [&](const reference::Comparison& wrong) {
    map.set({wrong.entry, wrong.row, wrong.col}, Mark::wrong);
  });
  if (verdict.right()) return {verdict};
  if (verdict.undecided()) return {verdict, std::move(map), {why_undecided()}};
  map.mark_the_rest_right();
  std::vector<Cause> causes =
      verdict.of_pre_activation
          ? explain(noted.before_activation().within(verdict.bound), *gemm.pre_activation, map)
          : explain(noted.within(verdict.bound), result, map);
  return {verdict, std::move(map), std::move(causes)};
}

HostMatrix unknown_initial_c(Type type, const Layout& shape) {
  HostMatrix unknown(type, Layout::dense(1, 1));
  unknown.fill({NAN, NAN});
  unknown.layout = unknown.layout.broadcast(shape.rows, shape.cols, shape.batch);
  return unknown;
}

}  // namespace clgemm::diagnosis
