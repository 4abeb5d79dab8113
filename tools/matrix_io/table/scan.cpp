// Rules 1 and 2: the separator, and the lines that count.
#include "matrix_io/table/table.hpp"
#include "platform/memory.hpp"

namespace clgemm::matrix_io::table {
namespace {

/// In characters, without the backslash with which pandas announces another block of columns.
Index length_of(const Line& line) {
  const std::string_view text = line.text.substr(0, line.text.find_last_not_of(" \\") + 1);
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

/// Printers leave out the empty cell above an index, and so does R's write.table.
bool lacks_corner(const Line& line, const Line& row, char separator) {
  if (row.label || line.label || line.garbled > 0 || line.width() + 1 < row.width()) return false;
  const bool is_short = line.width() + 1 == row.width() && line.first == 0;
  const bool is_padded = separator == ' ' && !row.text.starts_with(' ') &&
                         line.text.find_first_not_of(' ') >= row.lead().size();
  if (is_short && line.is_quoted(0) && row.is_quoted(0)) return true;
  if (line.words == 0) return is_short && is_padded && rises(series_of(line.cells));
  return (is_short && names_count(line) && line.lead().ends_with('1')) ||
         (is_padded && length_of(line) == length_of(row));
}

/// pandas writes a row of missing values as its name alone, or as "".
bool is_row_of_gaps(const Line& line, const Line& above) {
  return line.text == R"("")" ||
         (line.entries() == 1 && line.width() > 1 && line.width() == above.width() &&
          line.number == above.number + 1 && (above.is_named() || leaves_corner(above, line)) &&
          line.first <= above.first);
}

}  // namespace

/// The one that makes rows of the most lines; failing that, the one that frees the most numbers.
void Table::find_separator() {
  const std::string_view sample = source.rest.substr(0, 1 << 20);
  // Told of decimal commas, one takes "1,5" for a whole row.
  const bool commas = options.decimal_mark == ',';
  std::pair<Index, Index> best;
  for (const char rival : std::string_view(commas ? ";\t| ," : ";\t,| ")) {
    const Index least = commas && rival == ' ' ? 1 : 2;
    std::pair<Index, Index> score;
    Index repeats = 0;
    for (Lines ahead{least == 1 || is_one_of(rival, sample) ? sample : ""};
         const auto text = ahead.next();) {
      const Line line(0, *text, rival, repeats);
      if (line.is_row && line.filled >= least && line.garbled == 0 && !is_comment(*text))
        score.first += line.words == 0 ? 2 : line.numbers > 1 ? 1 : 0;
      if (line.width() >= least) score.second += line.numbers;
    }
    if (best.first > 0 ? score.first <= best.first : score <= best) continue;
    best = score;
    separator = rival;
  }
}

std::optional<Lines> Table::scan() {
  Index repeats = 0, comments = 0, room = platform::physical_memory() / 2;
  bool has_rows = false;
  for (Lines ahead = source, here = source; const auto text = ahead.next(); here = ahead) {
    const bool is_marked = is_comment(*text);
    Line line(ahead.number, *text, separator, repeats);
    if (repeats > Line::most_repeats)
      fail(line, "the repeat counts of a file may add up to {} at most", Line::most_repeats);
    room -= static_cast<Index>(2 * sizeof(Line) + line.cells.capacity() * sizeof(std::string_view));
    if (room < 0) fail(line, "the table is too large for this machine's memory; save it as .npy");
    if (is_marked && lower_case(trimmed(*text).substr(0, 14)).ends_with("matrixmarket"))
      fail(line, "a Matrix Market banner must be the first line, and have plain spaces");
    if (!has_rows && !is_marked && is_sparse(*text)) {
      fail(line,
           "{} is from a sparse print, which lists positions and values; print the full "
           "matrix, or save it as Matrix Market",
           line.shown());
    }
    if (!has_rows && !is_marked && opens_array(*text)) {
      for (const Line& title : lines)
        if (title.garbled > 0 && title.garbled == title.words) fail(title, "{}", title.fault());
      if (!lines.empty()) note_skipped("text", lines.front());
      return here;
    }

    if (first_column_in(*text)) line.is_row = false;
    line.is_row |= is_row_of_gaps(line, lines.empty() ? line : lines.back());
    const bool may_be_row = is_marked ? line.is_named() : line.width() > 1;
    if (is_marked || (line.entries() == 0 && !line.is_row)) {
      const bool is_taken = may_be_row && options.comments == false && (is_marked || has_rows);
      comments += is_marked && !is_taken ? 1 : 0;
      if (!is_taken && (may_be_row || line.lead().starts_with("###"))) spared.push_back(line);
      if (!is_taken) continue;
      line.is_row = true;
    }
    // The index's name may stand between a printed header and the rows.
    for (Index up = 1; line.is_row && up <= std::min<Index>(2, std::ssize(lines)); ++up) {
      Line& above = lines.end()[-up];
      if (lacks_corner(above, line, separator)) {
        above.cells.insert(above.cells.begin(), "");
        above.cells.resize(above.filled = line.width(), "");
        above.first = 1;
        above.is_row = false;
      }
      if (above.is_row || above.first > 0) break;
    }
    has_rows |= line.is_row && (line.words == 0 || line.numbers > 1);
    lines.push_back(std::move(line));
  }
  if (comments > 0) notes.push_back("skipped " + counted(comments, "comment line"));
  return std::nullopt;
}

}  // namespace clgemm::matrix_io::table
