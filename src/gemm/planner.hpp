// From a problem and a device's facts to plans. A pure function: it needs no device.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

/// Every plan that could run, best first, and why the others could not. `forced` is empty, or
/// "family" or "family:parameter=value,...": then only such plans are offered, and if there is
/// none, Status::plan_refused is thrown.
Offer make_plans(const Problem& problem, const DeviceFacts& device, std::string_view forced = {});

}  // namespace clgemm::engine
