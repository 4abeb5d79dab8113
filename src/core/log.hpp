// The lines that CLGEMM_LOG asks for, on standard error.
#pragma once

#include <string>

namespace clgemm {

/// Whether CLGEMM_LOG lists the topic. The first word in it that is no topic is reported, once.
bool is_logged(const std::string& topic);

/// One whole, printable line on standard error, however many threads write.
void print_line(const std::string& line);

}  // namespace clgemm
