// Refuses an integer product of files whose result would wrap.
#pragma once

#include "cli/file_product.hpp"

namespace clgemm::cli {

/// Throws UsageError if an element of the exact result, before the activation, is beyond i32. A sum
/// that wraps on its way and comes back is exact.
void refuse_wrapping(const FileProduct& given);

}  // namespace clgemm::cli
