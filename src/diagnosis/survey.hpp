// Maps the errors of a wrong result, in time that grows with its size and not with its work.
#pragma once

#include "diagnosis/error_map.hpp"
#include "reference/verify.hpp"

namespace clgemm::diagnosis {

/// A small product is recomputed whole. Of a large one, some whole rows and whole columns are: an
/// even sample, and others that are known or suspected to hold errors.
ErrorMap survey(const reference::Gemm& gemm, const HostView& result,
                const reference::Verdict& verdict);

}  // namespace clgemm::diagnosis
