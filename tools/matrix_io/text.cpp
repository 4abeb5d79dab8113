#include "matrix_io/text.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <system_error>

namespace clgemm::matrix_io {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

template <class Number>
std::optional<Number> parse(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const char* const last = word.data() + word.size();
  Number value{};
  const auto [end, error] = std::from_chars(word.data(), last, value);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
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

std::string_view take_word(std::string_view& text) {
  const auto first = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto last = std::find_if(first, text.end(), is_blank);
  text = {last, text.end()};
  return {first, last};
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower)
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  return lower;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const unsigned char c : text.substr(0, longest))
    shown += c >= ' ' && c <= '~' ? formatted("{:c}", c) : formatted("\\x{:02x}", c);
  return formatted("'{}{}'", shown, text.size() > longest ? "..." : "");
}

std::optional<Index> parse_integer(std::string_view word) { return parse<Index>(word); }

std::optional<double> parse_real(std::string_view word) {
  if (const auto value = parse<double>(word)) return value;
  const std::string text = with_c_exponent(word);
  if (const auto value = parse<double>(text)) return value;
  // from_chars reports underflow as it does overflow; a wider type tells them apart.
  if (const auto wide = parse<long double>(text); wide && std::abs(*wide) < 1)
    return static_cast<double>(*wide);
  return std::nullopt;
}

}  // namespace clgemm::matrix_io
