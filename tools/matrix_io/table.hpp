// A text table on its way to a matrix. docs/files.md states the rules that these steps follow.
#pragma once

#include "core/text.hpp"
#include "matrix_io/table_line.hpp"

#include <deque>
#include <vector>

namespace clgemm::matrix_io {

/// What some rows have in common.
struct Rows : Counts {
  Line top;
  /// From the start of the first to the end of the last.
  std::string_view text;
  Index count = 0, last_number = 0, filled = 0;
  bool leads_differ = false, widths_differ = false, fills_differ = false;
  /// Whether all go up or down in the same steps.
  bool even = true;
  /// The first number of each.
  Series leads;

  void add(const Line& line);
};

/// Consecutive rows of one width, all with a name or all without; or one line of text.
struct Run : Rows {
  /// All but the first, which may prove to be a header.
  Rows below;
  bool is_text = false;
  /// Under a header that leaves out the first column, that column may mix words and numbers.
  bool has_corner = false;
};

/// What is thrown where a table reads in two ways. Each answer is a flag and its value.
struct Doubt {
  Index line;
  std::string cause;
  std::array<std::pair<std::string_view, std::string>, 2> answers;
};

struct Table {
  /// How pandas writes a missing value that is a whole row.
  static constexpr std::string_view lone_gap = R"("")";

  const InputFile& file;
  Lines lines;
  TableOptions options;
  char separator = ' ';

  // table_runs.cpp: the lines become runs.
  void find_separator();
  void scan();
  /// Whether `line` stands above all columns of `row` but the first.
  bool leaves_corner(const Line& line, const Line& row) const;
  bool is_marked_row(const Line& comment) const {
    return comment.is_row && comment.names > 0 && comment.fields(separator) == marked_width;
  }
  std::deque<Run> runs{};
  /// Comments with numbers or #### in them, and the width of those that count as rows.
  std::vector<Lines> marked{};
  Index marked_width = 0, comments = 0;
  /// The backslashes with which pandas announces another block of columns.
  Index wraps = 0;
  /// From the line that opens an array in brackets, if one comes before any rows.
  std::optional<Lines> array{};

  // table_place.cpp: some runs are the matrix, and the others must be text.
  void find_matrix();
  void check_the_rest();
  bool gives_shape(const Line& line) const;
  /// One, or several side by side if a printer wrapped the table; and their first and last run.
  std::vector<Rows> blocks{};
  Index first = 0, last = 0;
  std::optional<Line> header{};
  bool header_names_all = false, has_totals = false;
  /// Octave and MATLAB display a matrix without a header or an index, and may scale it.
  bool is_displayed = false;
  double scale = 1;

  // table_names.cpp: its first row and column may be names.
  void settle_marked_rows();
  void settle_edges();
  /// How many fields name a row.
  Index index = 0;

  // table_values.cpp
  MatrixFile read_values();
  std::vector<std::string> notes{};

  const Rows& rows() const { return blocks.front(); }
  void note_skipped(std::string_view what, const Line& line) {
    notes.push_back(formatted("skipped the {} on line {}: {}", what, line.number, shown(line)));
  }
  static std::string shown(const Line& line) { return excerpt(trimmed(line.text)); }
  template <class... Args>
  [[noreturn]] void fail(Index line, fmt::format_string<const Args&...> cause,
                         const Args&... args) const {
    file.fail_at(line, formatted(cause, args...));
  }
};

/// "Total" or "Sum", as spreadsheets in a few languages put it.
bool is_name_of_total(std::string_view word);

}  // namespace clgemm::matrix_io
