// Builds the programs that a product needs, without the memory or the time that it takes to run.
#pragma once

#include "cli/device.hpp"

namespace clgemm::cli {

/// Tries the plans in the library's order, or the one forced, and returns the first that works.
/// Nothing, if there is nothing to compute.
std::optional<std::string> build_programs(const Device& device, const ProductOptions& product,
                                          const std::string& forced);

}  // namespace clgemm::cli
