// In which types someone else's product is taken to have been computed.
#pragma once

#include "cli/files.hpp"

namespace clgemm::cli {

struct Arithmetic {
  Type input, output;
  std::vector<std::string> assumptions;  ///< What the options did not say, and why.
};

/// The narrowest that the files show, where the options leave it open: a right result must pass.
/// Throws UsageError for types that make no sense together.
Arithmetic arithmetic_of(const ProductOptions& options, const File& a, const File& b, const File& c,
                         bool complex_addend);

/// Whether converting to `type` leaves each right value right, and each wrong one wrong.
bool keeps_its_range(const File& file, Type type);

}  // namespace clgemm::cli
