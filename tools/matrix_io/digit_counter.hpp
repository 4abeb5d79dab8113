// How far printing may have moved the numbers of a text file, judging by their digits.
#pragma once

#include "matrix_io/input_file.hpp"
#include "matrix_io/matrix_io.hpp"

#include <limits>
#include <string_view>

namespace clgemm::matrix_io {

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
