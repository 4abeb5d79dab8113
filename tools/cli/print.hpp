// All that the program prints. Names and paths come from outside, so nothing here passes on a
// control character.
#pragma once

#include "api/json.hpp"
#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/types.hpp"

#include <cstdio>

namespace clgemm::cli {

using api::Json;
using api::to_text;

/// As a reader of its text gets it: bytes that are not UTF-8 are replaced.
inline Json in_utf8(const Json& json) { return Json::parse(to_text(json)); }

inline void print_json(const Json& json) { std::puts(in_utf8(json).dump(2).c_str()); }

/// Fills each field with the member at its path: "{name}, {best/gain:.3f}". Beside fmt's own
/// specifications there are "bytes", "time", "count" for an array's length, and for its elements
/// whatever is to stand between them. Throws if a member is missing.
std::string format_members(std::string_view pattern, const Json& object);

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
inline void print_field(std::string_view label, std::string_view pattern, const Json& object) {
  print_field(label, format_members(pattern, object));
}

/// "1.25 ms", in whichever unit suits.
std::string format_seconds(double seconds);
/// "512 KiB", likewise.
std::string format_bytes(Index bytes);

}  // namespace clgemm::cli
