// Judges a result, and explains it if it is wrong. docs/diagnosis.md tells how.
#pragma once

#include "diagnosis/cause.hpp"
#include "diagnosis/error_map.hpp"
#include "reference/verify.hpp"

#include <string>

namespace clgemm::diagnosis {

struct Findings {
  reference::Verdict verdict;
  ErrorMap map;               ///< Empty for a right result.
  std::vector<Cause> causes;  ///< The likeliest first. Empty for a right result, and only then.
};

/// As reference::verify(), but a result within the worst-case bound is still wrong if no order of
/// summation comes near its error. It is then held to the usual bound. Small whole numbers must
/// add up exactly.
reference::Verdict judge(const reference::Gemm& gemm, const HostView& result);

/// Throws Error if shapes or types differ. A right result costs what reference::verify() does.
/// `gemm.c` serves even if beta is 0, to tell what was left unwritten: it must be readable, and NaN
/// where it is not known.
Findings examine(const reference::Gemm& gemm, const HostView& result);
/// The same, given what judge() said of this result.
Findings examine(const reference::Gemm& gemm, const HostView& result, reference::Verdict verdict);

/// An initial C of this shape of which nothing is known: one NaN, with strides of 0.
HostMatrix unknown_initial_c(Type type, const Layout& shape);

}  // namespace clgemm::diagnosis
