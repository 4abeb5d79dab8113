// The rewrite that gives any kernel weights that were prepared in panels: it first copies them into
// scratch as ordinary lines.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

inline bool has_panels(const Problem& problem) {
  return problem.a.form.in_panels || problem.b.form.in_panels;
}

/// The problem that the copies leave.
Problem out_of_panels(Problem problem);

/// Takes a plan for that, puts the copies ahead of its steps, and has those read them.
void leave_panels(Plan& plan, const Problem& problem, const DeviceFacts& device);

}  // namespace clgemm::engine
