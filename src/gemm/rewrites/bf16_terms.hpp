// The math mode `split`: f32 as three bf16 terms. The terms fail near the ends of f32's range,
// which only the device sees. So the copies record the exponents that they meet, a strict product
// is launched too, and each of the two reads there whether it is to run. See
// cl_kernels/common/bf16_terms.cl.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

/// In other modes, these two do nothing. This one plans a product, so a family asks it only once.
Reason why_no_standby(const Problem& problem, const DeviceFacts& device);
/// `plan` has been repacked into terms.
void add_standby(Plan& plan, const Problem& problem, const DeviceFacts& device);

}  // namespace clgemm::engine
