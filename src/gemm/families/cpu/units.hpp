// What multiplies on a CPU, and what that needs of it. See cl_kernels/cpu/x86.cl.
#pragma once

#include "gemm/family.hpp"

namespace clgemm::engine {

/// The values of a family's parameter `unit`. All but the first multiply words.
namespace unit {
inline constexpr int reals = 0, i16_pairs = 1, dot_products = 2, amx = 3;
}

Reason unless_cpu_has(int unit, int width, const Problem& problem, const DeviceFacts& device);

/// Those worth trying: reals, the best in vector registers, and AMX.
std::vector<int> units_for(int width, const Problem& problem, const DeviceFacts& device);

/// The steps of k that a lane takes at a time.
int word_k(int unit, const Problem& problem);

/// One step of a micro-kernel that loads `rows` and `cols` registers, and multiplies each pair.
double step_cycles(int unit, int rows, int cols);

/// Adds the unit's constants and instructions, and squares.cl. For reals it does nothing.
void use_unit(Product& product, int unit, const Problem& problem);

}  // namespace clgemm::engine
