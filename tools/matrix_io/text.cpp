#include "matrix_io/text.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <system_error>

namespace clgemm::matrix_io {
namespace {

template <class Number, class... Style>
std::optional<Number> parse(std::string_view word, Style... style) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const char* const last = word.data() + word.size();
  Number value{};
  const auto [end, error] = std::from_chars(word.data(), last, value, style...);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

/// Without its exponent, "0x3f800000" is more likely the bits of a number than its value.
std::optional<double> parse_hexadecimal(std::string_view word) {
  const bool negative = take_prefix(word, "-");
  if (!negative) take_prefix(word, "+");
  if (!take_prefix(word, "0x") && !take_prefix(word, "0X")) return std::nullopt;
  if (word.find_first_of("pP") == std::string_view::npos || !is_digit(word[0])) return std::nullopt;
  const auto value = parse<double>(word, std::chars_format::hex);
  return value && negative ? -*value : value;
}

/// Fortran writes 1.5e+10 as 1.5D+10, and drops the letter before three digits: 1.5+100.
std::string with_c_exponent(std::string_view word) {
  std::string text(word);
  if (const auto letter = text.find_first_of("Dd"); letter != std::string::npos) text[letter] = 'e';
  const auto sign = text.find_last_of("+-");
  if (sign != std::string::npos && sign + 4 == text.size() && text.find('.') < sign &&
      text.find_first_of("Ee") == std::string::npos)
    text.insert(sign, 1, 'e');
  return text;
}

}  // namespace

std::optional<std::string_view> Lines::next() {
  if (rest.empty()) return std::nullopt;
  ++number;
  const std::string_view line = take_while(rest, std::not_fn(is_line_end));
  take_prefix(rest, "\r");
  take_prefix(rest, "\n");
  return line;
}

std::string_view take_word(std::string_view& text) {
  take_while(text, is_blank);
  return take_while(text, [](char c) { return !is_blank(c); });
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower)
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  return lower;
}

std::string excerpt(std::string_view text) {
  std::string shown;
  for (const unsigned char c : text.substr(0, longest_excerpt))
    shown += c >= ' ' && c <= '~' ? formatted("{:c}", c) : formatted("\\x{:02x}", c);
  return formatted("'{}{}'", shown, text.size() > longest_excerpt ? "..." : "");
}

std::string counted(Index count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<Index> parse_integer(std::string_view word) { return parse<Index>(word); }

std::optional<double> parse_real(std::string_view word) {
  if (const auto value = parse<double>(word)) return value;
  if (const auto value = parse_hexadecimal(word)) return value;
  if (word.find(',') != std::string_view::npos) return std::nullopt;
  const std::string text = with_c_exponent(word);
  if (const auto value = parse<double>(text)) return value;
  // from_chars reports underflow as it does overflow; a wider type tells them apart.
  if (const auto wide = parse<long double>(text); wide && std::abs(*wide) < 1)
    return static_cast<double>(*wide);
  return std::nullopt;
}

}  // namespace clgemm::matrix_io
