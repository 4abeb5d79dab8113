// selftest's report as text, fit for a bug report.
#pragma once

#include "cli/json.hpp"

namespace clgemm::cli::selftest {

void print_summary(const Json& report);

/// As one word for a shell.
std::string shell_word(const std::string& text);

}  // namespace clgemm::cli::selftest
