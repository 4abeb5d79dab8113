// selftest's report as text, fit for a bug report.
#pragma once

#include "cli/json.hpp"

namespace clgemm::cli::selftest {

void print_summary(const Json& report);

}  // namespace clgemm::cli::selftest
