// CBLAS's enums, and the letters that Fortran has for them.
#pragma once

#include "host/system.hpp"

namespace clgemm::host {

/// The values of each enum follow one another from `first`.
struct Codes {
  int first;
  std::string_view letters;

  char letter_of(Word passed) const {
    const int code = static_cast<int>(passed);
    return code >= first && code - first < std::ssize(letters) ? letters[code - first] : '?';
  }
  Word code_of(char letter) const { return first + static_cast<Word>(letters.find(letter)); }
};

inline constexpr Codes orders{101, "RC"}, ops{111, "NTC"}, triangles{121, "UL"},
    diagonals{131, "NU"}, sides{141, "LR"};

}  // namespace clgemm::host
