#include "diagnosis/examine.hpp"

#include "diagnosis/explain.hpp"
#include "diagnosis/rounding.hpp"
#include "diagnosis/survey.hpp"

namespace clgemm::diagnosis {

std::string_view name_of(CauseId id) {
  constexpr std::array names{"swapped-operands", "transposed", "layout",  "unwritten",
                             "short-sum",        "scaled",     "shifted", "pattern",
                             "low-precision",    "unexplained"};
  return names.at(static_cast<std::size_t>(id));
}

reference::Verdict judge(const reference::Gemm& gemm, const HostView& result) {
  reference::Verdict verdict = reference::verify(gemm, result);
  const Comparison& worst = verdict.worst;
  if (!verdict.right() || worst.error == 0) return verdict;
  const reference::Gemm usual = gemm.within(reference::Bound::usual);
  if (!is_beyond_summation(Scene(usual, result), {worst.entry, worst.row, worst.col})) return verdict;
  return reference::verify(usual, result);
}

Findings examine(const reference::Gemm& gemm, const HostView& result) {
  Findings findings{judge(gemm, result)};
  if (findings.verdict.right()) return findings;
  const reference::Gemm bounded = gemm.within(findings.verdict.bound);
  findings.map = survey(bounded, result, findings.verdict);
  findings.causes = explain(bounded, result, findings.map);
  return findings;
}

}  // namespace clgemm::diagnosis
