// Text for people. Names and paths come from outside, so nothing here passes on a control
// character.
#pragma once

#include "core/text.hpp"
#include "core/types.hpp"

#include <cstdio>

namespace clgemm::cli {

/// On one line and in UTF-8: line ends become \n, and other bytes that are not text \xNN.
std::string printable(std::string_view text);

/// It keeps line ends and tabs, as do print() and warn().
void print_lines(std::FILE* stream, std::string_view lines);

template <class... Values>
void print(fmt::format_string<const Values&...> pattern, const Values&... values) {
  print_lines(stdout, formatted(pattern, values...));
}

/// On standard error.
void warn(const std::string& message);

/// One line, which does not wait in the stream's buffer.
void print_at_once(std::FILE* stream, const std::string& line);

/// One line.
void print_field(std::string_view label, std::string_view value);

/// "1.25 ms", in whichever unit suits.
std::string format_seconds(double seconds);
/// "512 KiB", likewise.
std::string format_bytes(Index bytes);

}  // namespace clgemm::cli
