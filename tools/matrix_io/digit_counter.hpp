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

 private:
  struct Range {
    int least = std::numeric_limits<int>::max();
    int most = -1;
  };

  Range decimals_;
  /// The significant digits of all numbers, and of those with the most decimals.
  int significant_ = 0;
  Range finest_;
  bool some_with_exponent_ = false;
  bool some_without_exponent_ = false;
};

}  // namespace clgemm::matrix_io
