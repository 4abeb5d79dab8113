// Judges a result, and explains it if it is wrong. docs/diagnosis.md tells how.
#pragma once

#include "diagnosis/cause.hpp"
#include "diagnosis/error_map.hpp"
#include "reference/verify.hpp"

#include <string>

namespace clgemm::diagnosis {

struct Findings {
  reference::Verdict verdict;
  ErrorMap map;               ///< Empty for a right result, and all unknown for an undecided one.
  std::vector<Cause> causes;  ///< The likeliest first. Empty for a right result, and only then.
};

/// As reference::verify(), but small whole numbers must add up exactly.
reference::Verdict judge(const reference::Gemm& gemm, const HostView& result);

/// Throws Error if shapes or types differ. A right result costs what reference::verify() does.
/// `gemm.c` serves even if beta is 0, to tell what was left unwritten: it must be readable, and NaN
/// where it is not known.
Findings examine(const reference::Gemm& gemm, const HostView& result);

/// An initial C of this shape of which nothing is known: one NaN, with strides of 0.
HostMatrix unknown_initial_c(Type type, const Layout& shape);

}  // namespace clgemm::diagnosis
