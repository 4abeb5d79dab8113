// Text for people.
#pragma once

#include "core/text.hpp"
#include "core/types.hpp"

#include <cstdio>

namespace clgemm::cli {

template <class... Values>
void print(fmt::format_string<const Values&...> pattern, const Values&... values) {
  std::fputs(formatted(pattern, values...).c_str(), stdout);
}

/// One line on standard error.
void warn(const std::string& message);

/// One line, which does not wait in the stream's buffer.
void print_at_once(std::FILE* stream, const std::string& line);

void print_field(std::string_view label, std::string_view value);

/// "1.25 ms", in whichever unit suits.
std::string format_seconds(double seconds);
/// "512 KiB", likewise.
std::string format_bytes(Index bytes);

}  // namespace clgemm::cli
