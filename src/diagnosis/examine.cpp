#include "diagnosis/examine.hpp"

#include "diagnosis/survey.hpp"

namespace clgemm::diagnosis {

std::string_view name_of(CauseId id) {
  constexpr std::array names{"swapped-operands", "transposed", "layout",  "unwritten",
                             "short-sum",        "scaled",     "shifted", "pattern",
                             "low-precision",    "unexplained"};
  return names.at(static_cast<std::size_t>(id));
}

Findings examine(const reference::Gemm& gemm, const HostView& result) {
  Findings findings{reference::verify(gemm, result)};
  if (findings.verdict.right()) return findings;
  findings.map = survey(gemm, result, findings.verdict);
  findings.causes = {{CauseId::unexplained, 0, "No known cause fits.", "Look at the map."}};
  return findings;
}

}  // namespace clgemm::diagnosis
