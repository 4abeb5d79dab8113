// How far printing may have moved the numbers of a text file, judging by their digits.
#pragma once

#include "matrix_io/matrix_io.hpp"

#include <limits>
#include <string_view>

namespace clgemm::matrix_io {

class DigitCounter {
 public:
  /// Takes a word that parse_real has accepted.
  void add(std::string_view number);
  void add(const DigitCounter& other);

  /// Whole numbers, hexadecimal ones and short ones such as people type count as exact.
  Digits digits() const;
  /// Whether all are printed alike, as by "%e".
  bool is_scientific() const { return has_one_format() && some_with_exponent_; }

 private:
  bool has_one_format() const;

  int fewest_decimals_ = std::numeric_limits<int>::max();
  int most_decimals_ = 0;
  /// The most digits that any number has from its first that is not 0.
  int significant_ = 0;
  bool some_with_exponent_ = false;
  bool some_without_exponent_ = false;
};

}  // namespace clgemm::matrix_io
