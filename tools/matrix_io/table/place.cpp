// Rules 3 and 4: some lines are the matrix, and the others must be text.
#include "matrix_io/table/table.hpp"

#include <tuple>

namespace clgemm::matrix_io::table {
namespace {

/// The rows from `start` on that are like the first.
std::span<Line> run_at(Table& table, Index start) {
  const std::span<Line> rest = std::span(table.lines).subspan(start);
  const Line& top = rest.front();
  // An index may mix words and numbers.
  const bool is_indexed = table.options.index == true ||
                          (start > 0 && leaves_corner(table.lines[start - 1], top)) ||
                          (rest.size() > 1 && leaves_corner(top, rest[1]));
  Index count = 1;
  for (; count < std::ssize(rest); ++count) {
    const Line& line = rest[count];
    if (!line.is_row || (line.width() != top.width() && line.filled != top.filled) ||
        (!is_indexed && line.is_named() != top.is_named()) ||
        line.label != (top.label ? std::optional(*top.label + count) : std::nullopt) ||
        (count > 1 && is_name_of_total(line.lead())))
      break;
  }
  return rest.first(count);
}

/// A line of units, or the index's name, may stand between the header and the rows.
const Line* header_above(const Table& table, Index start) {
  const Line &top = table.lines[start], *found = nullptr;
  for (Index at = start - 1; at >= std::max<Index>(start - 2, 0); --at) {
    const Line& line = table.lines[at];
    if (is_one_of(trimmed(line.text).back(), ":=")) break;
    // "key,0,1,2" is a header above an index.
    const Series series = series_of(line.cells);
    const bool is_numbered = counts(series) && series.front() == 0 && line.words == 1;
    const bool is_text =
        !line.is_row && 2 * line.numbers < line.entries() && line.garbled < line.words;
    const bool is_names = is_text || (is_numbered && bare_integer_in(top.lead())) ||
                          (!line.is_row && line.words == 0 && line.first > 0);
    const bool fits = line.filled >= top.filled && line.filled <= top.width();
    if (fits && table.options.header.value_or(is_names) && (!found || leaves_corner(line, top)))
      found = &line;
    if (line.is_row) break;
  }
  return found;
}

/// R prints a long vector in pieces; R, pandas, Octave and MATLAB a wide matrix in blocks. Returns
/// where the rows start that continue `top`, if the line `at` announces any.
std::optional<Index> next_block(const Table& table, const Line& top, const Line* header, Index at) {
  const auto is_row = [&](Index i) { return i < std::ssize(table.lines) && table.lines[i].is_row; };
  if (table.separator != ' ' || at == std::ssize(table.lines)) return std::nullopt;
  const Line& line = table.lines[at];
  if (trimmed(top.text).starts_with("[1]") && line.label == top.width() + 1) return at;
  if (const auto column = first_column_in(line.text); column && is_row(at + 1)) {
    if (*column == top.width() + 1) return at + 1;
    table.fail(line, "column {} stands where column {} should", *column, top.width() + 1);
  }
  const Index next = is_row(at + 1) ? at + 1 : at + 2;
  if (!is_row(next) || !header || line.is_row || line.lead() == header->lead()) return std::nullopt;
  const Line& row = table.lines[next];
  const bool same_rows = top.label ? row.label == top.label && line.text.starts_with(' ')
                                   : row.lead() == top.lead() && leaves_corner(line, row);
  return same_rows ? std::optional(next) : std::nullopt;
}

/// Whether a line gives the table's shape, and is no row.
bool gives_shape(const Table& table, const Line& line) {
  const bool is_worded = line.text.find_first_of(":=") != none || contains(line.text, " x ");
  return ends_in_shape(line.text, std::ssize(table.rows), table.top().numbers) &&
         (line.words > 0 || line.numbers == 2) &&
         (line.entries() != table.top().entries() || (is_worded && table.rows.size() > 1));
}

/// Whether a line that is none of the matrix was meant to be, and so is no title or footer.
bool resembles_row(const Table& table, const Line& line) {
  const Line& top = table.top();
  const Index numeric = line.numbers + line.garbled, names = line.entries() - numeric;
  const bool above = line.number < top.number;
  const bool adjoins = line.number == (above ? top.number - 1 : table.rows.back().number + 1);
  if (trimmed(line.text).ends_with(':') || (above && gives_shape(table, line))) return false;
  if ((line.label && top.label) || line.entries() == 0) return true;
  if (line.numbers == 0 && names > 0)
    return !above && adjoins && line.filled == top.filled &&
           (table.separator != ' ' || top.filled == 1);
  // "time: 0.5", or "Run 3" at a distance.
  if (line.is_named() && line.numbers == 1 && line.garbled == 0 &&
      (line.lead().ends_with(':') ||
       (!adjoins && (line.lead()[0] <= 'Z' || (above && table.header)))))
    return false;
  if (line.filled == top.filled) return numeric >= names;
  // A whole row, and then words.
  const auto is_number = [](std::string_view cell) { return number_in(cell).has_value(); };
  if (adjoins && top.filled > 1 && line.filled > top.filled &&
      std::all_of(line.cells.begin(), line.cells.begin() + top.filled, is_number))
    return true;
  return (line.is_row && line.numbers == top.numbers && line.numbers > 1) ||
         numeric > (number_in(line.lead()) ? names : 2 * names);
}

/// Names what parts `line` from the rows. `edge` is the line next to them on that side.
[[noreturn]] void fail_at_break(const Table& table, const Line& line, const Line& edge) {
  const Line& top = table.top();
  const std::string& suffix = table.options.flag_suffix;
  std::string advice;
  if (line.number < top.number)
    advice = formatted(
        "; if line {0} is a header use --header{1} yes, and if a title "
        "--skip-lines{1} {0}",
        line.number, suffix);
  if (line.is_row && line.is_named() != top.is_named() && line.width() == top.width())
    advice += formatted("; if the first column names the rows, use --index{} yes", suffix);
  const auto [upper, lower] =
      line.number < top.number ? std::tie(line, top) : std::tie(table.rows.back(), line);
  const bool is_apart = &edge != &line;
  if (line.is_row && (is_apart || (!line.label && !top.label && line.is_named() == top.is_named() &&
                                   line.filled == top.filled))) {
    const Line& parting = is_apart ? edge : lower;
    table.fail(parting,
               "{} stands between rows of numbers; a file holds one matrix, and "
               "--skip-lines{} {} would skip all up to here",
               parting.shown(), suffix, parting.number);
  }
  if (line.words > 0 && (!line.is_row || !top.is_named()))
    table.fail(line, "{}{}", line.fault(), advice);
  if (upper.label && lower.label && *lower.label != *upper.label + 1)
    table.fail(lower, "row {} stands where row {} should", *lower.label, *upper.label + 1);
  if (table.separator == ',' && upper.filled + lower.filled == 3)
    advice += formatted("; if the commas mark decimals, use --decimal{} comma", suffix);
  const auto form = [](const Line& row) {
    return formatted("{}{}", row.label || row.is_named() ? "a name and " : "",
                     counted(row.filled - (row.is_named() ? 1 : 0), "field"));
  };
  table.fail(lower, "the row has {}, but the one on line {} has {}{}", form(lower), upper.number,
             form(upper), advice);
}

/// Takes in the first row of "C = 1.5 2.5" above "3.5 4.5".
void take_named_row(Table& table) {
  const Line& top = table.top();
  if (table.start() == 0 || table.options.header == true || top.is_named() || top.label) return;
  Line& line = table.lines[table.start() - 1];
  std::size_t start = line.text.find_last_of("=:") + 1;
  if (start == 0 && table.separator == ' ' && line.is_named() && !table.header)
    start = line.lead().end() - line.text.begin();
  Index repeats = 0;
  Line row(line.number, line.text.substr(start), table.separator, repeats);
  const bool is_shape = table.rows.size() > 1 && gives_shape(table, line);
  const std::string_view name = trimmed(line.text.substr(0, line.text.find('=')));
  if (start == 0 || !row.is_row || row.words > 0 || row.label || row.width() != top.width() ||
      (row.numbers == 1 && row.number + 1 != top.number) || first_column_in(line.text) ||
      scale_factor_in(line.text) || (is_shape && !contains(line.text, "=")))
    return;
  if (!contains(line.text, "=") || contains(name, " ") || row.numbers == 1 || is_shape)
    table.doubt_row(line, "a title");
  line = std::move(row);
  table.rows = {&line, table.rows.size() + 1};
  table.header = nullptr;
  table.options.header = false;
}

}  // namespace

void Table::find_rows() {
  for (Index at = 0, most = 0; at < std::ssize(lines);) {
    if (!lines[at++].is_row) continue;
    const std::span<Line> run = run_at(*this, --at);
    const Line *names = header_above(*this, at), &first = run.front();
    const Index count = std::ssize(run);
    Index joined = 1;
    for (at += count; const auto next = next_block(*this, first, names, at); ++joined) {
      const std::span<Line> block = run_at(*this, *next);
      if (block.size() != run.size())
        fail(block.front(), "this block of columns has {}, but the first has {}",
             counted(std::ssize(block), "row"), count);
      const Index named = first.label || first_column_in(lines[at].text) ? 0 : 1;
      for (Index row = 0; row < count; ++row) {
        run[row].cells.insert(run[row].cells.end(), block[row].cells.begin() + named,
                              block[row].cells.end());
        run[row].filled = run[row].width();
      }
      at = *next + count;
    }
    // "Rows,3" is more often a detail than data, and "Sum,10" or "time: 0.5" alone nearly always.
    const Index cols = first.filled - first.first - (first.is_named() ? 1 : 0);
    Index weight = first.is_named() && cols == 1 ? count + 1 : 2 * count * cols;
    if (count == 1 && (is_name_of_total(first.lead()) || first.lead().ends_with(':'))) weight = 0;
    if (weight >= most)
      std::tie(most, rows, header, after, blocks) = std::tie(weight, run, names, at, joined);
  }
  if (!rows.empty()) take_named_row(*this);
}

void Table::check_the_rest() {
  const auto is_wrapped = [](const Line& line) { return trimmed(line.text).ends_with(" \\"); };
  if (std::ranges::count_if(lines, is_wrapped) >= blocks)
    fail(lines[after - 1], "a block of columns is missing");
  const auto check = [&](const Line& line, const Line& edge) {
    const bool above = line.number < top().number;
    const auto factor = scale_factor_in(line.text);
    const auto column = first_column_in(line.text);
    if (factor && (!above || scale != 1))
      fail(line, "a scale factor must stand once, above all rows");
    if (column && (!above || *column != 1)) fail(line, "a block of columns is missing");
    if (contains(line.text, "[ reached"))
      fail(line, "R has left out rows in printing; save the whole matrix");
    scale = factor.value_or(scale);
    // Octave and MATLAB display a matrix without names, and pandas a series with an index.
    const bool is_series = !above && contains(line.text, "dtype: ");
    if (factor || column || is_series ||
        (above && &line == &edge && trimmed(line.text).ends_with('='))) {
      options.header = options.header.value_or(false);
      options.index = options.index.value_or(is_series);
    } else if (!above && &line == &edge && is_name_of_total(line.lead())) {
      has_totals = true;
    } else if (resembles_row(*this, line)) {
      fail_at_break(*this, line, edge);
    }
    constexpr std::size_t most_notes = 8;
    if (notes.size() < most_notes) note_skipped(factor ? "scale factor" : "text", line);
  };
  for (Index at = start() - 1; at >= 0; --at)
    if (&lines[at] != header) check(lines[at], lines[start() - 1]);
  for (Index at = after; at < std::ssize(lines); ++at) check(lines[at], lines[after]);
}

}  // namespace clgemm::matrix_io::table
