// Whether the shapes of files make a product. Vectors follow NumPy's matmul. All throw UsageError.
#pragma once

#include "cli/files.hpp"

namespace clgemm::cli {

/// Transposes A and B as asked, and gives the options the extents that the files have.
void adopt_extents(ProductOptions& options, Files& files);

/// Gives the result and the initial C the shape of the product.
void fit_outputs(const ProductOptions& options, Files& files);

/// "row" or "col".
std::string fit_bias(File& bias, const ProductOptions& options);

}  // namespace clgemm::cli
