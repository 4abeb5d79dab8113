// One line of a table: its fields, their numbers, and a summary. Nothing here sees another line.
#pragma once

#include "matrix_io/digit_counter.hpp"
#include "matrix_io/text.hpp"

#include <functional>

namespace clgemm::matrix_io {

struct Number {
  Scalar value;
  bool is_complex = false;
};

/// With `mark` before the decimals, and perhaps the other one of '.' and ',' between thousands.
std::optional<Number> number_in(std::string_view word, char mark, DigitCounter* digits = nullptr);
/// With either mark.
std::optional<Number> number_in(std::string_view word);
/// Digits alone, perhaps after a minus: how counts and indices are written.
std::optional<Index> bare_integer_in(std::string_view word);
/// Up to a blank or one of `stops`. A complex number is one word, be it "( 1, 2)" or "1 + 2i".
std::size_t word_length(std::string_view text, std::string_view stops = "");
/// #N/A, #DIV/0! and their like in any language.
bool is_spreadsheet_error(std::string_view word);
/// Whether a word that is no number stands for one, and so is no name either.
bool is_garbled(std::string_view word);
std::string why_not_a_number(std::string_view word);

/// The numbers of a row or a column, as far as they are bare integers.
struct Series {
  Index size = 0, first = 0, last = 0, step = 0;
  bool bare = true, even = true, rises = true;
  /// None is negative, or equals the one before it.
  bool may_name = true;

  void add(std::optional<Index> value);
  bool counts() const { return size > 0 && may_name && even && (size == 1 || step == 1); }
};

/// Of the fields of one line, or of many.
struct Counts {
  Index numbers = 0, complex = 0, words = 0, garbled = 0;
  /// Numbers such as 2; such as 2.0 or (2+0j); and of 7 digits or more.
  Index bare = 0, dressed = 0, lengthy = 0;

  Index entries() const { return numbers + words; }
  void operator+=(const Counts& more);
};

struct Line : Counts {
  Index number = 0;
  std::string_view text;
  /// The 3 of "row 3:", "[3,]" or "[3]" before the first field.
  std::optional<Index> label;
  /// Columns: the first that is not empty, and those after the name, the last entry and the end.
  Index first = 0, names = 0, filled = 0, width = 0;
  Index quoted = 0;
  /// Whether it is numbers, perhaps after a name. Between blanks, a name may have many words.
  bool is_row = false;
  Series series;
  /// Its first, second and last entries, its first number, and the word most out of place.
  std::string_view lead, second, last, start, culprit;

  bool is_indented() const { return text.starts_with(' '); }
  /// With a name as one field.
  Index fields(char separator) const {
    return separator == ' ' && names > 1 ? width - names + 1 : width;
  }
};

/// What the repeat counts of one file may add up to, so that a small file cannot take long.
inline constexpr Index most_repeats = Index{1} << 22;

struct Splitter {
  /// ' ' stands for any run of blanks.
  char separator = ' ';
  Index repeats_left = most_repeats;

  /// Visits the fields, without their blanks and quotes, and returns the line's label.
  std::optional<Index> split(std::string_view text,
                             const std::function<void(std::string_view)>& visit);
  Line summarise(Index number, std::string_view text);
};

/// Takes "[3,]", "[3]", "3:", "row 3:", "C[3]:" or "row 3" from the start of a line.
std::optional<Index> take_label(std::string_view& text);
/// Whether a line starts with #, % or //, or is a ruler such as "-----".
bool is_comment(std::string_view text);
/// Whether a line gives values with their positions, or names the columns of such a list.
bool is_sparse(std::string_view text);

}  // namespace clgemm::matrix_io
