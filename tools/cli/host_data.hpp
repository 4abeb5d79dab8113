// The memory of an operand on the host: blank, random, or converted from another matrix.
#pragma once

#include "cli/product.hpp"
#include "core/host_matrix.hpp"

namespace clgemm::cli {

/// All NaN.
HostMatrix blank(const Operand& operand);

/// Uniform in [-1, 1), or over the whole range of an integer type. The gaps hold NaN.
HostMatrix from_random(const Operand& operand, std::uint64_t seed);

/// Rounds as store_element does, and repeats a single matrix over a batch. If the type and the
/// layout agree already, nothing is copied.
HostMatrix converted(HostMatrix matrix, const Operand& operand);

}  // namespace clgemm::cli
