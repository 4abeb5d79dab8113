// The shapes on which a winner is verified again.
#pragma once

#include "cli/options.hpp"

namespace clgemm::cli {

/// The product with its longest extents cut until it is quick to verify. Its alignment stays.
ProductOptions shrunk(const ProductOptions& product);

/// Products of the same kind, a little larger or smaller: some aligned alike, some with odd tails.
std::vector<ProductOptions> shapes_around(const ProductOptions& product);

}  // namespace clgemm::cli
