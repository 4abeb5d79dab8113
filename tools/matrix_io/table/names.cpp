// Rules 5 and 6: numbers are names only on evidence, and what remains open is not guessed.
#include "matrix_io/table/table.hpp"

namespace clgemm::matrix_io::table {
namespace {

std::optional<Index> step_of(const Series& series) {
  const Index step = series.size() > 1 ? series[1] - series[0] : 1;
  const auto breaks = [&](Index one, Index next) { return next - one != step; };
  if (series.empty() || std::ranges::adjacent_find(series, breaks) != series.end()) return {};
  return step;
}

/// A column, if it is bare integers throughout.
Series column_of(std::span<const Line> rows, Index cell) {
  Series column;
  for (const Line& row : rows) {
    const auto value = cell < row.filled ? bare_integer_in(row.cells[cell]) : std::nullopt;
    if (!value) return {};
    column.push_back(*value);
  }
  return column;
}

/// How numbers are written: as 2; as 2.0 or (2+0j); with 7 digits or more.
struct Styles {
  Index numbers = 0, bare = 0, dressed = 0, lengthy = 0;

  Styles(std::span<const Line> rows, Index from_cell) {
    for (const Line& row : rows)
      for (Index cell = std::max(from_cell, row.is_named() ? row.first + 1 : 0); cell < row.filled;
           ++cell) {
        const std::string_view word = row.cells[cell];
        numbers += word.empty() ? 0 : 1;
        bare += bare_integer_in(word) ? 1 : 0;
        dressed += word.ends_with(".0") || word.ends_with(",0") || word.ends_with("j)") ? 1 : 0;
        lengthy += word.size() > 7 ? 1 : 0;
      }
  }
};

/// Whether one pattern runs through all rows, as in 0 1 2 above 3 4 5, or 0 1 above 1 0.
bool is_patterned(std::span<const Line> rows) {
  const Line& top = rows.front();
  const Index start = top.filled - top.numbers;
  const auto across = step_of(series_of(top.cells)), down = step_of(column_of(rows, start));
  const Styles all(rows, 0);
  if (all.bare < all.numbers || !across || !down) return false;
  const auto steps_alike = [&](const Line& row) { return step_of(series_of(row.cells)) == across; };
  const auto is_mirrored = [&](const Line& row) {
    return series_of(row.cells) == column_of(rows, start + (&row - &top));
  };
  return top.numbers == 1 || rows.size() == 1 ||
         (across != 0 && down != 0 && std::ranges::all_of(rows, steps_alike)) ||
         std::ranges::all_of(rows, is_mirrored);
}

/// Whether whole numbers stand so apart from the `others` that they may name columns or rows.
bool may_be_names(const Series& series, const Styles& others) {
  if (series.empty() || others.numbers == 0 || std::ranges::min(series) < 0 ||
      std::ranges::adjacent_find(series) != series.end())
    return false;
  const Index first = series.front();
  if (series.size() == 1) return first == 0 || (first >= 1000 && others.bare == 0);
  if (others.bare == 0 && (rises(series) || series.size() > 2)) return true;
  const auto is_year = [](Index number) { return number >= 1900 && number <= 2100; };
  if (std::ranges::all_of(series, is_year) && (rises(series) || step_of(series))) return true;
  return counts(series) && (first == 0 || first >= 1000 || series.size() >= 5 ||
                            (series.size() > 2 && 2 * others.bare <= others.numbers));
}

/// What an option says. If it says nothing, the table reads in two ways.
bool ask(std::optional<bool> option, std::string_view flag, const Line& line, std::string cause) {
  if (!option) throw Doubt{line.number, std::move(cause), {{{flag, "yes"}, {flag, "no"}}}};
  return *option;
}

/// Whether the first of several rows is the header. It may also be the shape, or a title.
bool is_header(const Table& table) {
  const Line &top = table.top(), &next = table.rows[1];
  const std::span<const Line> below = table.rows.subspan(1);
  const Series series = series_of(top.cells), leads = column_of(below, next.first);
  const Styles rest(below, 0);
  const Index count = std::ssize(below);
  if (!series.empty() && count > 1 && top.words == 0) {
    if (series.size() == 3 && series[2] == count && !leads.empty() && rest.bare >= 2 * count &&
        rest.bare < rest.numbers)
      table.fail(top,
                 "{} starts a sparse print; add Matrix Market's banner, or if it is a row use "
                 "--header{} no",
                 top.shown(), table.options.flag_suffix);
    if (series == Series{count, next.numbers} ||
        (series == Series{count} && top.width() == 1 && rest.bare == 0))
      table.doubt_row(top, "the table's shape");
  }
  if (table.header) return false;
  if (top.entries() == 1 && next.numbers > 2 && rest.numbers == count * next.numbers)
    table.doubt_row(top, "a title");

  const bool corner = leaves_corner(top, next), from_zero = counts(series) && series[0] == 0;
  const bool counts_on = counts(series) && series.size() > 1;
  // Who prints 2.0 prints 0.0 too, and who prints many digits seldom starts with 0, 1, 2.
  if (rest.bare == 0 && (rest.dressed > 0 ? from_zero || (counts_on && series[0] >= 1000)
                                          : rest.lengthy > 0 && from_zero && counts_on))
    return true;
  if (counts(series) && top.is_quoted(top.filled - 1) && !next.is_quoted(top.filled - 1))
    return true;
  if (corner &&
      (std::ranges::any_of(below, &Line::is_named) ||
       (!leads.empty() && (from_zero || (counts_on && (series[0] == 1 || leads[0] == 0))))))
    return true;
  return (corner || (may_be_names(series, rest) && !is_patterned(table.rows))) &&
         ask({}, "header", top, top.shown() + " may be a header or a row");
}

/// Whether a first column of numbers is the index.
bool is_index(const Table& table, bool corner) {
  const Line &top = table.top(), *header = table.header;
  const Series leads = column_of(table.rows, top.first);
  const bool numbered = counts(leads) && leads[0] <= 1;
  if (!corner && top.filled - top.first < 2) return false;
  if (top.is_quoted(0) && !top.is_quoted(top.filled - 1) && !leads.empty() && (numbered || header))
    return true;
  bool in_doubt = (leads.size() > 1 || table.separator != ' ' || header) &&
                  may_be_names(leads, Styles(table.rows, top.first + 1));
  if (corner) {
    // One word above the second column may be a title in a spreadsheet's cell B1.
    const bool is_title_like =
        header->entries() == 1 && header->words == 1 && !header->is_quoted(1);
    if (numbered || (!leads.empty() && !is_title_like)) return true;
  } else if (header) {
    const bool is_named_so =
        is_among(lower_case(header->lead()),
                 {"index", "idx", "id", "row", "no", "no.", "nr", "nr.", "#", "unnamed: 0"});
    const Series others = series_of(header->cells);
    if ((is_named_so && numbered) || (header->words == 1 && counts(others) && others[0] == 0))
      return true;
    in_doubt = is_named_so ? !leads.empty() : in_doubt && counts(leads) && !names_count(*header);
  } else if (table.start() > 0 && table.lines[table.start() - 1].width() + 1 == top.width()) {
    in_doubt |= numbered && (table.separator != ' ' || leads.size() > 2);
  }
  return (corner || (in_doubt && !is_patterned(table.rows))) &&
         ask({}, "index", top, "the first column may be an index or values");
}

/// How many cells name a row.
Index index_of(const Table& table) {
  const Line& top = table.top();
  const bool corner = table.header != nullptr && table.header->first > top.first;
  const Index cells = corner ? table.header->first : top.first + 1;
  if (top.label || table.options.index == false) return 0;
  if (std::ranges::none_of(table.rows, &Line::is_named))
    return table.options.index || is_index(table, corner) ? cells : 0;
  const auto differs = [&](const Line& row) { return row.lead() != top.lead(); };
  const bool are_names = table.rows.size() > 1
                             ? std::ranges::any_of(table.rows, differs)
                             : table.header != nullptr ||
                                   std::ranges::any_of(table.spared, &Line::is_named) ||
                                   top.lead().ends_with('=');
  // Between blanks, "Run 1" above "Run 2" are names too.
  if (!are_names && table.separator == ' ' && table.rows.size() > 1 && top.numbers > 1 &&
      counts(column_of(table.rows, 1)))
    return 2;
  if (corner || table.options.index ||
      (are_names && std::ranges::none_of(table.rows, &Line::garbled)))
    return cells;
  table.fail(top, "{}; if the column names the rows, use --index{} yes", top.fault(),
             table.options.flag_suffix);
}

/// Commas between whole numbers part them, unless something hints at one column of decimals.
void settle_pairs(const Table& table) {
  if (table.separator != ',' || table.options.separator || table.options.decimal_mark) return;
  const Line& above = table.lines[std::max<Index>(table.start() - 1, 0)];
  bool hinted =
      above.width() == 1 && (above.is_quoted(0) || above.text.find_first_of(" :=") == none);
  bool all_long = table.rows.size() > 1;
  for (const Line& row : table.rows) {
    if (row.width() != 2 || series_of(row.cells).size() != 2) return;
    const std::string_view whole = row.cells[0], decimals = row.cells[1];
    if (decimals.data() != whole.end() + 1 || decimals[0] == '-') return;
    // Nobody writes the whole numbers -0 or 05.
    hinted |= whole == "-0" || (decimals.size() > 1 && decimals[0] == '0') ||
              trimmed(row.text).ends_with(';');
    all_long &= decimals.size() > std::max<std::size_t>(whole.size() + 1, 3);
  }
  if (hinted || all_long)
    throw Doubt{table.top().number,
                table.top().shown() + " may be two numbers or one",
                {{{"separator", "comma"}, {"decimal", "comma"}}}};
}

}  // namespace

Series series_of(const Cells& cells) {
  Series series;
  for (const std::string_view cell : cells) {
    if (const auto value = bare_integer_in(cell))
      series.push_back(*value);
    else if (number_in(cell))
      return {};
  }
  return series;
}

bool rises(const Series& series) {
  return !series.empty() && series[0] >= 0 &&
         std::ranges::adjacent_find(series, std::greater_equal()) == series.end();
}

bool counts(const Series& series) { return step_of(series) == 1 && series[0] >= 0; }

bool names_count(const Line& header) {
  const std::string_view first = header.lead();
  if (header.words < 2 || header.first + 1 >= header.filled) return false;
  std::string second(first);
  ++second.back();
  return header.cells[header.first + 1] == second;
}

void Table::find_names() {
  if (options.header == true && header == nullptr && rows.size() == 1)
    fail(top(), "no row of numbers follows the header");
  if (rows.size() > 1 && !top().label && blocks == 1 &&
      (options.header ? *options.header && header == nullptr : is_header(*this))) {
    header = &top();
    rows = rows.subspan(1);
  }
  index = index_of(*this);
  if (index == 0) settle_pairs(*this);
}

/// "#2,1,5" among rows with names may be one of them, and so may ",," among fractions.
void Table::check_spared() const {
  std::optional<Styles> styles;
  for (const Line& line : spared) {
    constexpr std::size_t widest_cell = 20;
    // If all names start so, only the header is left.
    const bool is_below_header =
        rows.size() == 1 &&
        (separator == ' ' ? top().text.starts_with(' ') && line.width() == top().width() + 1 &&
                                !contains(line.lead(), " ")
                          : top().first > 0);
    const bool fits = rows.empty() || is_below_header || line.width() == top().width();
    if (fits && line.lead().starts_with("###") && line.lead().size() <= widest_cell &&
        line.words == line.garbled)
      fail(line, "{}", why_not_a_number(line.lead()));
    if (rows.empty() || !fits || (header != nullptr && line.number < header->number)) continue;
    if (line.is_named() && (index > 0 || is_below_header))
      ask(options.comments, "comments", line, line.shown() + " may be a comment or a row");
    if (line.entries() > 0 || index > 0 || top().first > 0 || line.number < top().number ||
        line.number > rows.back().number)
      continue;
    if (!styles) styles.emplace(rows, 0);
    if (styles->bare == 0)
      ask(options.comments, "comments", line, line.shown() + " may be a gap or a row of NaN");
  }
}

}  // namespace clgemm::matrix_io::table
