// NumPy has no name for bf16, so programs save its bits, and those of f16, as other two-byte types.
#pragma once

#include "cli/files.hpp"

namespace clgemm::cli {

/// Gives such files the 16-bit type that the options or A name. Throws UsageError where there is
/// none for elements of no type, and where integers may as well be numbers as bits.
void adopt_bits(Files& files, const ProductOptions& options);

}  // namespace clgemm::cli
