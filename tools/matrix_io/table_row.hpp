// One line of a table: its values go to a store, and a summary tells what kind of line it was.
#pragma once

#include "matrix_io/table_fields.hpp"
#include "matrix_io/table_numbers.hpp"

#include <optional>
#include <string>
#include <vector>

namespace clgemm::matrix_io {

struct Dialect {
  char separator = ' ';
  std::optional<char> decimal_mark;
};

/// A row's first field that is not empty, which may be the row's name.
struct Lead {
  Index column = 0;
  std::string text;
  bool is_word = false;
  bool is_integer = false;
  bool is_quoted = false;
  /// The 7 of "7", "V7" or "[,7]".
  std::optional<Index> ordinal;
  DigitCounter digits;
};

struct Row {
  Index line = 0;
  /// How the line starts, for messages.
  std::string start;
  /// Where its values, NaN for all but numbers, start in the store.
  Index offset = 0;
  /// Of the line, up to the scanner's horizon and without the blanks at its end.
  std::size_t length = 0;
  bool is_indented = false;
  bool is_continued = false;
  bool lacks_line_end = false;
  /// The 3 of "row 3:", "[3,]" or "[3]" before the first field.
  std::optional<Index> label;

  /// The count of all fields, and that up to the last one that is not empty.
  Index width = 0;
  Index filled = 0;
  /// Which fields before that one are empty, up to the last such.
  std::vector<bool> gaps;

  Index numbers = 0;
  Index words = 0;
  Index quoted = 0;
  Index quoted_gaps = 0;
  /// Numbers that are digits alone, and those whose style has no bare integers: "2.0", "(2+0j)".
  Index integers = 0;
  Index dressed = 0;
  /// Words that were meant to be numbers.
  Index garbled = 0;
  bool was_unpacked = false;
  /// Whether the last field is a word such as "Total".
  bool ends_in_total = false;

  Lead lead;
  /// The first word that is garbled, or else the first after the lead, or else the lead.
  std::string culprit;
  /// Where the fields after the lead start to count, if they go up in steps of 1.
  std::optional<Index> tail_counts_from;
  DigitCounter tail_digits;

  bool is_gap(Index column) const { return column < std::ssize(gaps) && gaps[column]; }
  Index entries() const { return numbers + words; }
  /// Numbers alone, perhaps after a name.
  bool is_numeric() const { return numbers > 0 && words == (lead.is_word ? 1 : 0); }
  /// Whether all fields count up, as "0 1 2" and "V1 V2 V3" do.
  bool counts() const {
    return lead.ordinal && (entries() == 1 || tail_counts_from == *lead.ordinal + 1);
  }
};

/// "Total" or "Sum", as spreadsheets in a few languages put it.
bool is_name_of_total(std::string_view word);

/// The length of "[3,]", "[3]", "3:", "row 3:", "C[3]:" or "row 3" at a line's start, or 0.
std::size_t row_label_length(std::string_view line);

class RowReader {
 public:
  RowReader(LineScanner& lines, const Dialect& dialect, ValueStore& values)
      : lines_(lines),
        separator_(dialect.separator),
        numbers_(dialect.decimal_mark),
        values_(values) {}

  /// Reads the scanner's line, from its start.
  Row read();
  const NumberReader& numbers() const { return numbers_; }

 private:
  std::optional<Index> take_label();
  void add(const TableField& field, Row& row);
  std::optional<Number> number_in(const TableField& field, Row& row);
  bool add_packed(std::string_view word, Row& row);
  void add_entry(const TableField& field, const std::optional<Number>& number, Row& row);

  LineScanner& lines_;
  char separator_;
  NumberReader numbers_;
  ValueStore& values_;
  Index repeats_left_ = most_repeats;
};

}  // namespace clgemm::matrix_io
