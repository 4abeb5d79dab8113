// The names that the manual's fragments of C++ take for granted.
#include "prelude.h"

#include <clgemm/blas.hpp>

#include <iostream>
#include <vector>

void REQUIRE(bool);

extern clgemm::Handle blas;
extern cl_mem w_buffer, bias_buffer, up_buffer, x_scales, w_scales, factor, right_sides, norm;
extern clgemm::Matrix q4_k_weights, bf16_weights, x, x_in_e4m3, row_scales;
extern cl_event upload, event;
extern int64_t count;
extern std::vector<float> a, b, c;
