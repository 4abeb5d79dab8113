// Reads back what CLGEMM_LOG=calls wrote.
#pragma once

#include "cli/options.hpp"

namespace clgemm::cli {

struct LoggedProduct {
  ProductOptions options;
  Index calls = 0;
};

/// Each product once, in the order of first calls. Offsets keep only their alignment, and scalars
/// are the first call's. Other output, and calls that multiply nothing, are passed over; broken
/// lines are too, with a warning. Throws UsageError if no product is left.
std::vector<LoggedProduct> read_call_log(const std::string& file);

}  // namespace clgemm::cli
