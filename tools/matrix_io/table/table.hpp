// A text table on its way to a matrix. docs/files.md states the rules that these steps follow.
#pragma once

#include "matrix_io/table/line.hpp"

#include <span>

namespace clgemm::matrix_io::table {

/// What is thrown where a table reads in two ways. Each answer is a flag and its value.
struct Doubt {
  Index line;
  std::string cause;
  std::array<std::pair<std::string_view, std::string>, 2> answers;
};

struct Table {
  const InputFile& file;
  Lines source;
  TableOptions options;
  char separator;

  /// Those that count; and those that do not, though they may be rows.
  std::vector<Line> lines{}, spared{};
  /// Of `lines`. Later blocks of columns, which end at `after`, are joined to these.
  std::span<Line> rows{};
  Index after = 0, blocks = 1;
  const Line* header = nullptr;
  /// How many cells name a row.
  Index index = 0;
  bool has_totals = false;
  double scale = 1;
  std::vector<std::string> notes{};

  // scan.cpp
  void find_separator();
  /// Stops at the line that opens an array in brackets, if one comes before any row.
  std::optional<Lines> scan();
  // place.cpp
  void find_rows();
  void check_the_rest();
  // names.cpp
  void find_names();
  void check_spared() const;
  // values.cpp
  MatrixFile read_values();

  const Line& top() const { return rows.front(); }
  Index start() const { return rows.data() - lines.data(); }
  /// Throws a Doubt, unless the options say that the line is a row.
  void doubt_row(const Line& line, std::string_view other) const {
    if (options.header == false) return;
    throw Doubt{line.number,
                formatted("{} may be {} or a row", line.shown(), other),
                {{{"skip-lines", std::to_string(line.number)}, {"header", "no"}}}};
  }
  void note_skipped(std::string_view what, const Line& line) {
    notes.push_back(formatted("skipped the {} on line {}: {}", what, line.number, line.shown()));
  }
  template <class... Args>
  [[noreturn]] void fail(const Line& line, fmt::format_string<const Args&...> cause,
                         const Args&... args) const {
    file.fail_at(line.number, cause, args...);
  }
};

/// From the line that opens an array in brackets to the end of the file.
MatrixFile read_array(const InputFile& file, Lines lines, std::vector<std::string> notes);

/// The comments with which Octave's save describes a variable.
struct SavedVariable {
  /// Moves `lines` past the extents of an array, which are no comment.
  SavedVariable(const InputFile& file, Lines& lines);
  /// The variable that the file's rows of numbers stand for.
  HostMatrix arrange(const InputFile& file, HostMatrix table) const;

  /// Empty if the file is not Octave's.
  std::string_view type;
  std::optional<Layout> layout;
  /// The values stand one a line, column by column.
  bool is_flat = false;
};

/// Whether `line` stands above all columns of `row` but the first.
inline bool leaves_corner(const Line& line, const Line& row) {
  return line.first > row.first && line.entries() >= line.filled - line.first &&
         line.filled >= row.filled && line.filled <= row.width();
}

/// The numbers among some cells, if all are bare integers; else nothing.
using Series = std::vector<Index>;
Series series_of(const Cells& cells);
/// From 0 or more; in steps of 1.
bool rises(const Series& series);
bool counts(const Series& series);
/// "V1 V2" or "a b".
bool names_count(const Line& header);

/// As spreadsheets in a few languages put it.
inline bool is_name_of_total(std::string_view word) {
  if (word.ends_with(':')) word.remove_suffix(1);
  return is_among(lower_case(word), {"total", "totals", "grand total", "totale", "totaal", "sum",
                                     "summe", "somme", "suma", "gesamt"});
}

}  // namespace clgemm::matrix_io::table
