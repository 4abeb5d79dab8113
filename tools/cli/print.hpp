// Text for people. Names and paths come from outside, so nothing here passes on a control
// character.
#pragma once

#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/types.hpp"

#include <cstdio>

namespace clgemm::cli {

/// It keeps line ends and tabs, so the lines must hold no names.
void print_lines(std::FILE* stream, std::string_view lines);

template <class Value>
auto if_text_printable(const Value& value) {
  if constexpr (std::is_convertible_v<Value, std::string_view>) {
    return printable(value);
  } else {
    return value;
  }
}

/// Only the pattern can end a line.
template <class... Values>
void print(fmt::format_string<const Values&...> pattern, const Values&... values) {
  print_lines(stdout,
              formatted(fmt::runtime(fmt::string_view(pattern)), if_text_printable(values)...));
}

/// One line, on standard error.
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
