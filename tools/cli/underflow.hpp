// Refuses a product of files whose values would vanish in its types.
#pragma once

#include "cli/file_product.hpp"

namespace clgemm::cli {

/// Throws UsageError if rounding the files and the scalars to their types would cost some row or
/// column of C far more than rounding in range does. Tiny values among larger ones are harmless.
void refuse_lost_inputs(const FileProduct& given);

/// Likewise, if the sums or the elements of some row or column of C are themselves that small.
void refuse_lost_results(const FileProduct& given);

}  // namespace clgemm::cli
