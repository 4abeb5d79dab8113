// Words and numbers in text files. Nothing here depends on the locale.
#pragma once

#include "core/types.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace clgemm::matrix_io {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

inline constexpr std::size_t longest_excerpt = 40;
inline constexpr std::size_t none = std::string_view::npos;

inline constexpr auto is_blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
inline constexpr auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
inline constexpr auto is_control = [](char c) { return (c & 0xe0) == 0 && !is_blank(c); };
inline constexpr auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
inline constexpr auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };

constexpr bool is_one_of(char c, std::string_view choices) {
  return std::ranges::find(choices, c) != choices.end();
}

constexpr bool is_among(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != none;
}

/// Removes the characters that pass `test` from the start of `text`, and returns them.
template <class Test>
std::string_view take_while(std::string_view& text, Test test) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, test));
  text.remove_prefix(taken.size());
  return taken;
}

inline std::string_view take_digits(std::string_view& text) { return take_while(text, is_digit); }

/// Removes `prefix` if `text` starts with it.
inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline std::string_view without_leading_blanks(std::string_view text) {
  take_while(text, is_blank);
  return text;
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return without_leading_blanks(text);
}

/// The length of "(...)" at the start of `text`, or 0.
inline std::size_t parenthesis_length(std::string_view text) {
  const std::size_t end = text.starts_with('(') ? text.find_first_of("()", 1) : none;
  return end != none && text[end] == ')' ? end + 1 : 0;
}

/// The lines of a text in memory.
struct Lines {
  std::string_view rest;
  /// Of the latest line.
  Index number = 0;

  /// Without its LF, CRLF or CR.
  std::optional<std::string_view> next();
};

/// Removes the first word from `text` and returns it; empty if there is none.
std::string_view take_word(std::string_view& text);

std::string lower_case(std::string_view text);

/// A piece of a file, made fit for a message: in quotes, short and printable.
std::string excerpt(std::string_view text);

/// "1 line" or "3 lines".
std::string counted(Index count, std::string_view noun);

std::optional<Index> parse_integer(std::string_view word);

/// Takes what C and Fortran print, inf, nan and %a included. Refuses a value beyond f64's largest.
std::optional<double> parse_real(std::string_view word);

}  // namespace clgemm::matrix_io
