// Numbers on their way from a file to f64.
#pragma once

#include "matrix_io/matrix_io.hpp"
#include "matrix_io/text.hpp"

#include <bit>
#include <limits>
#include <utility>

namespace clgemm::matrix_io {

/// Takes what C and Fortran print, inf, nan and %a included. Refuses a value beyond f64's largest.
std::optional<double> parse_real(std::string_view word);

/// Fails `file` where the value would change.
template <class Integer>
double exact_f64(const InputFile& file, Integer value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const std::uint64_t size = std::cmp_less(value, 0) ? -bits : bits;
  if (std::countl_zero(size) + std::countr_zero(size) < 64 - std::numeric_limits<double>::digits)
    file.fail("f64 cannot hold the integer {} exactly", value);
  return static_cast<double>(value);
}

/// How far printing may have moved the numbers of a text file, judging by their digits.
class DigitCounter {
 public:
  /// Takes a word that parse_real has accepted, and its value.
  void add(std::string_view number, double value);

  /// Whole numbers, hexadecimal ones and short ones such as people type count as exact.
  /// Fails `file` if its numbers are so small that f64 holds only zeros of them.
  Digits digits(const InputFile& file) const;
  /// Whether all are printed alike, as by "%e" or "%f".
  bool is_formatted() const {
    return has_one_format() && (some_with_exponent_ || most_decimals_ >= 6);
  }

 private:
  bool has_one_format() const;

  int fewest_decimals_ = std::numeric_limits<int>::max();
  int most_decimals_ = 0;
  /// The most digits that any number has from its first that is not 0.
  int significant_ = 0;
  /// Of the numbers that are not 0.
  bool some_vanish_ = false;
  bool some_survive_ = false;
  bool some_with_exponent_ = false;
  bool some_without_exponent_ = false;
};

}  // namespace clgemm::matrix_io
