// Rewrites that give a kernel another view of the same product. Each has a function for the problem
// that the kernel sees, and one that turns a plan for that into a plan for the original. They come
// last.
#pragma once

#include "gemm/plan.hpp"

namespace clgemm::engine {

/// The transposed product, in which A and B change places, and C lies down its columns.
Problem mirrored(Problem problem);
void mirror(Plan& plan);

/// A batch of two products, of the even rows of A and C and of the odd ones. A's rows are then
/// twice as far apart. It takes a single product with an even m.
Problem by_parity(Problem problem);
void part_by_parity(Plan& plan);

}  // namespace clgemm::engine
