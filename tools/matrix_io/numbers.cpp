#include "matrix_io/numbers.hpp"

#include <cmath>

namespace clgemm::matrix_io {
namespace {

/// Without its exponent, "0x3f800000" is more likely the bits of a number than its value.
std::optional<double> parse_hexadecimal(std::string_view word) {
  const bool negative = take_prefix(word, "-");
  if (!negative) take_prefix(word, "+");
  if (!take_prefix(word, "0x") && !take_prefix(word, "0X")) return std::nullopt;
  if (word.find_first_of("pP") == none || !is_digit(word[0])) return std::nullopt;
  const auto value = parse<double>(word, std::chars_format::hex);
  return value && negative ? -*value : value;
}

/// Fortran writes 1.5e+10 as 1.5D+10, and drops the letter before three digits: 1.5+100.
std::string with_c_exponent(std::string_view word) {
  std::string text(word);
  if (const auto letter = text.find_first_of("Dd"); letter != none) text[letter] = 'e';
  const auto sign = text.find_last_of("+-");
  if (sign != none && sign + 4 == text.size() && text.find('.') < sign &&
      text.find_first_of("Ee") == none)
    text.insert(sign, 1, 'e');
  return text;
}

double half_unit(int decimals) { return 0.5 * std::pow(10.0, -decimals); }

}  // namespace

std::optional<double> parse_real(std::string_view word) {
  if (const auto value = parse<double>(word)) return value;
  if (const auto value = parse_hexadecimal(word)) return value;
  if (word.find(',') != none) return std::nullopt;
  const std::string text = with_c_exponent(word);
  if (const auto value = parse<double>(text)) return value;
  // from_chars reports underflow as it does overflow; a wider type tells them apart.
  if (const auto wide = parse<long double>(text); wide && std::abs(*wide) < 1)
    return static_cast<double>(*wide);
  return std::nullopt;
}

void DigitCounter::add(std::string_view number, double value) {
  some_survive_ |= value != 0;
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  // Octave prints a bare 0 among numbers of any format.
  if (number == "0") return;
  const std::string_view whole = take_digits(number);
  take_prefix(number, ".");
  const std::string_view fraction = take_digits(number);
  const bool hexadecimal = number.starts_with('x') || number.starts_with('X');
  if (hexadecimal || (whole.empty() && fraction.empty())) return;

  const auto zeros = [](std::string_view digits) {
    return std::min(digits.find_first_not_of('0'), digits.size());
  };
  const std::size_t leading = zeros(whole) + (zeros(whole) == whole.size() ? zeros(fraction) : 0);
  const auto significant = static_cast<int>(whole.size() + fraction.size() - leading);
  significant_ = std::max(significant_, significant);
  fewest_decimals_ = std::min(fewest_decimals_, static_cast<int>(fraction.size()));
  most_decimals_ = std::max(most_decimals_, static_cast<int>(fraction.size()));
  (number.empty() ? some_without_exponent_ : some_with_exponent_) = true;
  some_vanish_ |= value == 0 && significant > 0;
}

bool DigitCounter::has_one_format() const {
  return most_decimals_ >= 2 && fewest_decimals_ == most_decimals_ &&
         some_with_exponent_ != some_without_exponent_;
}

Digits DigitCounter::digits(const InputFile& file) const {
  if (some_vanish_ && !some_survive_)
    file.fail_at(0, "the numbers are too small for f64, in which they would all be 0");
  const int decimals = most_decimals_;
  const bool one_format = has_one_format();
  if (one_format && !some_with_exponent_) return {.absolute = half_unit(decimals)};
  const bool whole_numbers = decimals <= 0 && !some_with_exponent_;
  if (whole_numbers || significant_ < (one_format ? 2 : 4)) return {};
  // NumPy and pandas print a fixed number of decimals, less the zeros at the end. That is
  // never more than the longest number's own error.
  const bool trimmed = !some_with_exponent_ && decimals >= 4;
  return {.relative = half_unit(significant_ - 1), .absolute = trimmed ? half_unit(decimals) : 0};
}

}  // namespace clgemm::matrix_io
