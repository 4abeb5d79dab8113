#include "matrix_io/table.hpp"
#include "matrix_io/table_forms.hpp"

#include <cstdlib>

namespace clgemm::matrix_io {
namespace {

/// Whether whole numbers stand so apart from the `others`, of which `bare` are whole too, that they
/// may be the names of columns or rows.
bool may_be_names(const Series& series, Index others, Index bare) {
  if (!series.may_name || series.size == 0 || others == 0) return false;
  if (series.size == 1) return series.first == 0 || (series.first >= 1000 && bare == 0);
  if (bare == 0 && (series.rises || series.size > 2)) return true;
  return series.counts() && (series.first == 0 || series.first >= 1000 || series.size >= 5 ||
                             (series.size > 2 && 2 * bare <= others));
}

/// Whether one pattern runs through all rows, as in 0 1 2 above 3 4 5, or 0 1 above 1 0.
bool is_patterned(const Rows& rows) {
  const Series &across = rows.top.series, &down = rows.leads;
  if (rows.bare < rows.numbers || !across.even || !down.even) return false;
  if (across.size == 1 || down.size == 1) return true;
  return (rows.even && across.step != 0 && down.step != 0) ||
         (across.size == down.size && std::abs(across.step) == std::abs(down.step));
}

/// "V1 V2" or "a b".
bool names_count(const Line& header) {
  const std::string_view first = header.lead, second = header.second;
  return first.size() == second.size() && !first.empty() && first.back() + 1 == second.back() &&
         second.starts_with(first.substr(0, first.size() - 1));
}

/// What an option says. If it says nothing, the table reads in two ways.
bool ask(std::optional<bool> option, std::string_view flag, Index line, const std::string& cause) {
  if (!option) throw Doubt{line, cause, {{{flag, "yes"}, {flag, "no"}}}};
  return *option;
}

/// Returns only if the options say that the line is a row.
void doubt_row(const Table& table, const Line& line, std::string_view other) {
  if (table.options.header == false) return;
  throw Doubt{line.number,
              formatted("{} may be {} or a row", Table::shown(line), other),
              {{{"skip-lines", std::to_string(line.number)}, {"header", "no"}}}};
}

/// Of a line such as "C = 1.5 2.5" above the rows, the part that is like them.
std::optional<Line> named_row(const Table& table) {
  const Rows& rows = table.rows();
  if (table.first == 0 || table.options.header == true || rows.words > 0 || rows.top.label)
    return std::nullopt;
  const Line& line = table.runs[table.first - 1].top;
  std::size_t start = line.text.find_last_of("=:") + 1;
  if (start == 0 && table.separator == ' ' && line.is_row && !table.header && line.names > 0)
    start = line.start.data() - line.text.data();
  const Line row = Splitter{table.separator}.summarise(line.number, line.text.substr(start));
  const bool is_like = row.is_row && row.words == 0 && !row.label && row.filled == rows.filled &&
                       row.width == rows.top.width && !rows.widths_differ;
  const bool is_near = row.numbers > 1 || row.number + 1 == rows.top.number;
  const bool is_shape = rows.count > 1 && table.gives_shape(line) && !contains(line.text, "=");
  if (start == 0 || !is_like || !is_near || table.runs[table.first - 1].count > 1 || is_shape ||
      first_column_in(line.text) || scale_factor_in(line.text))
    return std::nullopt;
  return row;
}

/// A first row of numbers may be the header, the shape or a title.
void settle_first_row(Table& table) {
  const Run& run = table.runs[table.first];
  const Rows& below = run.below;
  const Line& top = run.top;
  const Series& series = top.series;
  const std::optional<bool> told = table.options.header;
  const bool above_r_index = run.leads.counts() && run.leads.first == 1 && !series.counts();
  const bool is_named = table.header && (table.header_names_all || names_count(*table.header) ||
                                         (told && (table.header->numbers > 0 || above_r_index)));
  if (told == true && !is_named && below.count == 0)
    table.fail(top.number, "no row of numbers follows the header");
  if (told == false || below.count == 0 || top.label) return;

  const bool may_be_sizes = !told && series.bare && below.count > 1 && run.words == 0;
  if (may_be_sizes && top.numbers == 3 && series.last == below.count && below.leads.bare &&
      below.bare >= 2 * below.count && below.bare < below.numbers)
    table.fail(
        top.number,
        "{} starts a sparse print; add Matrix Market's banner, or if it is a row use --header{} no",
        Table::shown(top), table.options.flag_suffix);
  if (may_be_sizes && series.first == below.count &&
      (top.numbers == 2 ? series.last == below.top.numbers : run.filled == 1 && below.bare == 0)) {
    if (table.first == 0 || !table.runs[table.first - 1].text.starts_with("ARMA_MAT"))
      return doubt_row(table, top, "the table's shape");
    table.note_skipped("shape", top);
    table.blocks = {below};
    return;
  }
  if (is_named || (table.is_displayed && !told)) return;
  if (!told && top.entries() == 1 && below.top.numbers > 2 &&
      below.numbers == below.count * below.top.numbers)
    return doubt_row(table, top, "a title");

  const bool corner = table.leaves_corner(top, below.top);
  const bool from_zero = series.counts() && series.first == 0;
  const bool counts = series.counts() && series.size > 1;
  // Who prints 2.0 prints 0.0 too, and who prints many digits seldom starts with 0, 1, 2.
  const bool other_style =
      below.bare == 0 && (below.dressed > 0 ? from_zero || (counts && series.first >= 1000)
                                            : below.lengthy > 0 && from_zero && counts);
  const bool only_it_is_quoted =
      top.quoted == top.entries() && below.top.quoted < below.top.entries();
  const bool above_index =
      corner && (below.words > 0 ||
                 (below.leads.bare &&
                  (from_zero || (counts && (series.first == 1 || below.leads.first == 0)))));
  if (!told && !other_style && !(only_it_is_quoted && series.counts()) && !above_index) {
    if (!corner && (is_patterned(run) || !may_be_names(series, below.numbers, below.bare))) return;
    ask(told, "header", top.number, Table::shown(top) + " may be a header or a row");
  }
  if (table.header) table.note_skipped("text", *table.header);
  table.header = top;
  table.header_names_all = true;
  table.blocks = {below};
}

/// Whether a first column that starts with a number names the rows.
bool numbers_name_rows(const Table& table, bool corner) {
  const Rows& rows = table.rows();
  const Series& leads = rows.leads;
  const std::optional<Line>& header = table.header;
  const bool counts = leads.counts() && leads.first <= 1;
  const bool is_quoted = rows.top.quoted == 1 && trimmed(rows.text).starts_with('"');
  if (is_quoted && leads.bare && (counts || header)) return true;
  bool in_doubt = !table.is_displayed && (leads.size > 1 || table.separator != ' ' || header) &&
                  !is_patterned(rows) &&
                  may_be_names(leads, rows.numbers - rows.count, rows.bare - rows.count);
  if (corner) {
    // One word above the second column may be a title in a spreadsheet's cell B1.
    const bool is_title_like = header->words == 1 && header->entries() == 1 && header->quoted == 0;
    if (counts || rows.words > 0 || (leads.bare && !is_title_like)) return true;
    in_doubt = true;
  } else if (header && table.header_names_all) {
    const bool is_named_so =
        is_among(lower_case(header->lead),
                 {"index", "idx", "id", "row", "no", "no.", "nr", "nr.", "#", "unnamed: 0"});
    const bool others_are_numbered = header->names == 1 && header->words == 1 &&
                                     header->series.counts() && header->series.first == 0;
    if (others_are_numbered || (is_named_so && counts)) return true;
    in_doubt = is_named_so ? leads.bare : in_doubt && leads.counts() && !names_count(*header);
  } else if (header && counts) {
    if (names_count(*header) && is_digit(header->lead.back())) return true;
    in_doubt |=
        !is_patterned(rows) && (table.separator != ' ' || leads.size > 2 || names_count(*header));
  }
  return in_doubt &&
         ask({}, "index", rows.top.number, "the first column may be an index or values");
}

/// How many fields name a row.
Index index_of(const Table& table) {
  const Rows& rows = table.rows();
  const Line& top = rows.top;
  const bool told = table.options.index.has_value(), blanks = table.separator == ' ';
  const bool corner = table.header && table.leaves_corner(*table.header, top);
  const Index fields = blanks ? 1 : corner ? table.header->first : top.first + 1;
  if (top.label || table.options.index == false) return 0;
  if (top.names == 0)
    return told || ((corner || rows.filled > fields) && numbers_name_rows(table, corner)) ? fields
                                                                                          : 0;
  // Between blanks, "Run 1" above "Run 2" are names too.
  const bool numbered =
      blanks && !rows.leads_differ && rows.count > 1 && top.numbers > 1 && rows.leads.counts();
  const bool are_names =
      rows.leads_differ || numbered ||
      (rows.count == 1 && (table.header || top.second == "=" || !table.marked.empty()));
  if (!corner && !told && (!are_names || rows.garbled > 0))
    table.fail(top.number, "{}; if the column names the rows, use --index{} yes",
               why_not_a_number(top.culprit), table.options.flag_suffix);
  return numbered ? 2 : fields;
}

/// Commas between whole numbers part them, unless something hints at one column of decimals.
void settle_pairs(const Table& table) {
  const Rows& rows = table.rows();
  if (table.separator != ',' || table.options.separator || table.options.decimal_mark ||
      rows.top.width != 2 || rows.bare != 2 * rows.count)
    return;
  const Line& above = table.runs[std::max<Index>(table.first - 1, 0)].top;
  bool hinted =
      above.width == 1 && table.header && (above.quoted == 1 || !contains(above.text, " "));
  bool all_long = rows.count > 1;
  for (Lines lines{rows.text}; const auto text = lines.next();) {
    std::string_view rest = trimmed(*text);
    if (rest.empty() || is_comment(rest)) continue;
    const bool negative = take_prefix(rest, "-");
    const std::string_view whole = take_digits(rest);
    const std::string_view decimals = take_prefix(rest, ",") ? take_digits(rest) : "";
    if (decimals.empty()) return;
    // Nobody writes the whole numbers -0 or 05.
    hinted |=
        (negative && whole == "0") || (decimals.size() > 1 && decimals[0] == '0') || rest == ";";
    all_long &= decimals.size() > std::max<std::size_t>(whole.size() + 1, 3);
  }
  if (hinted || all_long)
    throw Doubt{rows.top.number,
                Table::shown(rows.top) + " may be two numbers or one",
                {{{"separator", "comma"}, {"decimal", "comma"}}}};
}

}  // namespace

/// "#2,1,5" among rows with names may be one of them.
void Table::settle_marked_rows() {
  for (Lines place : marked) {
    const std::string_view text = place.next().value();
    const Line line = Splitter{separator}.summarise(place.number, text);
    const bool is_tight = separator != ' ' || line.lead.size() > 1;
    constexpr std::size_t widest_cell = 20;
    const bool is_hidden = line.lead.starts_with("###") && line.lead.size() <= widest_cell &&
                           line.words == line.garbled;
    if (is_hidden && (blocks.empty() || line.width == rows().top.width))
      fail(line.number, "{}", why_not_a_number(line.lead));
    if (!line.is_row || (header && line.number < header->number)) continue;
    if (!blocks.empty()) {
      // If all names start so, only the header is left.
      const Line& top = rows().top;
      const bool is_header = rows().count == 1 && is_tight && (top.first > 0 || top.is_indented());
      const bool have_names = top.names > 0 || runs[first].has_corner || options.index == true;
      const Index width = top.fields(separator) + (!have_names && separator == ' ' ? 1 : 0);
      if ((!have_names && !is_header) || line.fields(separator) != width) continue;
      if (ask(options.comments, "comments", line.number,
              shown(line) + " may be a comment or a row"))
        return;
    } else if (options.comments.value_or(!is_tight)) {
      continue;
    }
    marked_width = line.fields(separator);
    scan();
    return find_matrix();
  }
}

void Table::settle_edges() {
  const std::optional<Line> row = blocks.size() == 1 ? named_row(*this) : std::nullopt;
  if (row) --first;
  check_the_rest();
  if (blocks.size() > 1) {
    index = is_displayed || rows().top.label ? 0 : 1;
    return;
  }
  if (row) {
    std::string_view name = runs[first].text;
    const bool is_assigned =
        contains(name, "=") && !contains(trimmed(name.substr(0, name.find('='))), " ");
    if (!is_assigned || row->numbers == 1 || (rows().count > 1 && gives_shape(runs[first].top)))
      doubt_row(*this, runs[first].top, "a title");
    Rows& all = blocks.front();
    all += *row;
    all.top = *row;
    all.text = {row->text.data(), all.text.data() + all.text.size()};
    ++all.count;
    header.reset();
    index = options.index == true ? 1 : 0;
    return;
  }
  settle_first_row(*this);
  index = index_of(*this);
  if (index == 0) settle_pairs(*this);
}

}  // namespace clgemm::matrix_io
