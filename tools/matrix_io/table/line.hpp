// One line of a table, its cells and their numbers. Nothing here sees another line.
#pragma once

#include "matrix_io/numbers.hpp"

namespace clgemm::matrix_io::table {

/// The lines of a text in memory.
struct Lines {
  std::string_view rest;
  Index number = 0;  ///< Of the latest line.

  /// Without its LF, CRLF or CR.
  std::optional<std::string_view> next();
};

struct Number {
  Scalar value;
  bool is_complex = false;
};

/// With `mark` before the decimals, and perhaps the other one of '.' and ',' between thousands.
std::optional<Number> number_in(std::string_view word, char mark, DigitCounter* digits = nullptr);
/// With either mark.
std::optional<Number> number_in(std::string_view word);
bool is_complex_number(std::string_view word);
/// The length of "(...)" at the start of `text`, or 0.
std::size_t parenthesis_length(std::string_view text);
/// Digits alone, perhaps after a minus: how counts and indices are written.
std::optional<Index> bare_integer_in(std::string_view word);
/// Up to a blank or one of `stops`. A complex number is one word, be it "( 1, 2)" or "1 + 2i".
std::size_t word_length(std::string_view text, std::string_view stops = "");
/// #N/A, #DIV/0! and their like in any language.
bool is_spreadsheet_error(std::string_view word);
/// Whether a word that is no number stands for one, and so is no name either.
bool is_garbled(std::string_view word);
std::string why_not_a_number(std::string_view word);

using Cells = std::vector<std::string_view>;

struct Line {
  /// What the repeat counts of a file may add up to, so that a small one cannot take long.
  static constexpr Index most_repeats = Index{1} << 22;

  /// The separator ' ' stands for any run of blanks. `repeats` grows by the line's repeat counts.
  Line(Index line_number, std::string_view whole, char separator, Index& repeats);

  Index number;
  std::string_view text;
  /// The 3 of "row 3:", "[3,]" or "[3]" before the first cell.
  std::optional<Index> label;
  /// Without their blanks and quotes. A row's name is one cell, even if it has several words.
  Cells cells;
  /// The first cell that is not empty, and the end of those.
  Index first = 0, filled = 0;
  Index numbers = 0, words = 0, garbled = 0;
  /// Whether it is numbers, perhaps after a name.
  bool is_row = false;

  Index width() const { return std::ssize(cells); }
  Index entries() const { return numbers + words; }
  bool is_named() const { return is_row && words > 0; }
  std::string_view lead() const { return filled > 0 ? cells[first] : ""; }
  bool is_quoted(Index cell) const;
  /// Why it is no row of numbers alone.
  std::string fault() const;
  std::string shown() const { return excerpt(trimmed(text)); }
};

/// Whether a line starts with #, % or //, or is a ruler such as "-----".
bool is_comment(std::string_view text);

// phrases.cpp

/// Takes "[3,]", "[3]", "3:", "row 3:", "C[3]:" or "row 3" from the start of a line.
std::optional<Index> take_label(std::string_view& text);
/// Whether a line gives values with their positions, or names the columns of such a list.
bool is_sparse(std::string_view text);
/// As NumPy, PyTorch and Python print one, and as Octave and C spell one.
bool opens_array(std::string_view text);
/// The 9 of "Columns 9 through 16:", which heads a block of a displayed matrix.
std::optional<Index> first_column_in(std::string_view text);
/// The 1000 of "1.0e+03 *" or "Common scale factor is 1000".
std::optional<double> scale_factor_in(std::string_view text);
/// As "3 4" and "A (3x4)" do.
bool ends_in_shape(std::string_view text, Index rows, Index cols);
/// The type that a print names above or below its values, as in "dtype=torch.float16".
std::optional<Type> type_named_in(std::string_view text);

}  // namespace clgemm::matrix_io::table
