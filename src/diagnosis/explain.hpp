// From the map of a wrong result to its causes.
#pragma once

#include "diagnosis/examine.hpp"

namespace clgemm::diagnosis {

/// The likeliest first, and at least one. The map must show a wrong element.
std::vector<Cause> explain(const reference::Gemm& gemm, const HostView& result,
                           const ErrorMap& map);

}  // namespace clgemm::diagnosis
