// This process and what surrounds it: its variables, its libraries, its terminal and its system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace clgemm::platform {

/// The variable's value, or an empty string.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}
/// Every variable, by its name.
std::map<std::string, std::string> whole_environment();
void set_environment(const char* name, const std::string& value);
void unset_environment(const char* name);

/// A forked child has another.
std::int64_t process_id();

/// The files of the loaded libraries that define the function themselves.
std::vector<std::string> libraries_defining(const char* function);

/// Whether standard error is a terminal on which a line can be drawn over.
bool has_terminal();
/// Its columns, or 80 if it does not tell.
std::size_t terminal_width();

/// The system, its release and the processor, such as "Linux 6.1.0 x86_64".
std::string system_name();

}  // namespace clgemm::platform
