// The process's variables and its standard error.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

namespace clgemm {

/// The variable's value, or an empty string.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Whether CLGEMM_LOG lists the topic. The first word in it that is no topic is reported, once.
bool is_logged(const std::string& topic);

/// One whole, printable line on standard error, however many threads write.
void print_line(const std::string& line);

}  // namespace clgemm
