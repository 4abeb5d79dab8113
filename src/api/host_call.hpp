// A product of arrays in host memory, as a caller describes it.
#pragma once

#include "reference/gemm.hpp"

#include <clgemm/check.h>

namespace clgemm::api {

/// Valid by the rules of clgemm_gemm, with each view inside its memory as far as that is known.
struct HostCall {
  reference::Gemm gemm;  ///< Its `c` is the initial C if it `knows_c`, and else the result.
  HostView result;
};

/// Throws an Error for the first thing that is wrong.
HostCall read_host_call(clgemm_scalar alpha, const clgemm_host_array* a, const clgemm_host_array* b,
                        clgemm_scalar beta, const clgemm_host_array* c,
                        const clgemm_check_options* options);

}  // namespace clgemm::api
