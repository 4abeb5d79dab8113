#include "matrix_io/table.hpp"
#include "matrix_io/table_forms.hpp"

namespace clgemm::matrix_io {
namespace {

/// R prints a long vector in pieces; R, pandas, Octave and MATLAB a wide matrix in blocks.
std::optional<Index> next_block(const Table& table, Index block, Index cols) {
  const auto& runs = table.runs;
  const auto has_rows = [&](Index run) { return run < std::ssize(runs) && !runs[run].is_text; };
  const Line& top = runs[block].top;
  if (table.separator != ' ') return std::nullopt;
  if (runs[block].count == 1 && top.label && trimmed(top.text).starts_with('[') &&
      has_rows(block + 1) && runs[block + 1].top.label == cols + 1)
    return block + 1;
  if (block == 0 || block + 2 >= std::ssize(runs)) return std::nullopt;
  const Line& header = runs[block + 1].top;
  if (const auto column = first_column_in(header.text); column && has_rows(block + 2)) {
    if (*column == cols + 1) return block + 2;
    table.fail(header.number, "column {} stands where column {} should", *column, cols + 1);
  }
  // The same rows under other names of columns. pandas puts the index's name between the two.
  const Index gap =
      block > 1 && trimmed(runs[block - 1].text) == trimmed(runs[block + 2].text) ? 2 : 1;
  const Index next = block + 1 + gap;
  if (!has_rows(next) || !header.is_indented() || header.lead == runs[block - gap].top.lead ||
      (table.wraps == 0 && header.number != runs[block].last_number + 1))
    return std::nullopt;
  const Line& row = runs[next].top;
  const bool same_rows =
      top.label ? row.label == top.label : row.lead == top.lead && table.leaves_corner(header, row);
  return same_rows ? std::optional(next) : std::nullopt;
}

/// A line of units, or the index's name, may stand between the header and the rows.
void find_header(Table& table) {
  const Line& top = table.rows().top;
  int best = 0;
  for (Index run = table.first - 1; run >= std::max<Index>(table.first - 2, 0); --run) {
    const Line& line = table.runs[run].top;
    if (table.runs[run].count > 1 || is_one_of(trimmed(line.text).back(), ":=")) break;
    const bool corner = table.leaves_corner(line, top);
    const bool all = table.separator == ' ' ? line.width == top.fields(' ')
                                            : line.filled >= top.filled && line.filled <= top.width;
    const bool all_but_first = line.width + 1 == top.width && line.entries() + 1 >= top.filled;
    const int fit = corner ? 3 : all ? 2 : all_but_first ? 1 : 0;
    // "key,0,1,2" is a header above an index.
    const bool from_zero = line.words == 1 && line.series.counts() && line.series.first == 0;
    const bool is_names =
        line.words == 0 ? (corner && line.series.rises) || line.quoted == line.numbers
        : line.is_row   ? from_zero && (table.rows().leads.bare || top.names > 0)
                        : 2 * line.numbers < line.entries() && line.garbled < line.words;
    if (fit > best && table.options.header.value_or(is_names)) {
      best = fit;
      table.header = line;
      table.header_names_all = fit > 1;
    }
    if (!table.runs[run].is_text) break;
  }
}

/// Whether a run that is none of the matrix was meant to be, and so is no title or footer.
bool resembles_rows(const Table& table, const Run& run) {
  const Line &line = run.top, &top = table.rows().top;
  const Index numeric = line.numbers + line.garbled, names = line.entries() - numeric;
  const bool above = line.number < top.number;
  const bool adjoins = above ? run.last_number + 1 == top.number
                             : table.blocks.back().last_number + 1 == line.number;
  if (trimmed(line.text).ends_with(':') || (above && table.gives_shape(line))) return false;
  if ((line.label && top.label) || line.entries() == 0) return true;
  if (line.numbers == 0 && names > 0)
    return !above && adjoins && line.filled == top.filled &&
           (table.separator != ' ' || top.filled == 1);
  if (line.numbers == 1 && line.garbled == 0 && line.names > 0) {
    const bool capitalised = line.lead[0] >= 'A' && line.lead[0] <= 'Z';
    if (line.lead.ends_with(':') || (!adjoins && (capitalised || (above && table.header))))
      return false;
  }
  if (line.filled == top.filled) return numeric >= names;
  return (line.is_row && line.numbers == top.numbers && line.numbers > 1) ||
         numeric > (line.names == 0 ? names : 2 * names);
}

/// Names what parts two runs that both look like rows.
[[noreturn]] void fail_at_break(const Table& table, Index first, Index second) {
  const Run &upper = table.runs[first], &lower = table.runs[first + 1];
  const Line &top = upper.top, &line = lower.top;
  const std::string& suffix = table.options.flag_suffix;
  std::string advice;
  if (upper.count == 1)
    advice = formatted(
        "; if line {0} is a header use --header{1} yes, and if a title "
        "--skip-lines{1} {0}",
        top.number, suffix);
  if (top.is_row && line.is_row && top.names != line.names && top.width == line.width)
    advice += formatted("; if the first column names the rows, use --index{} yes", suffix);
  if (upper.is_text || (top.words > 0 && line.words == 0 && first != table.last))
    table.fail(top.number, "{}{}", why_not_a_number(top.culprit), advice);
  if (is_name_of_total(line.lead) || (first + 1 < second && !resembles_rows(table, lower)))
    table.fail(line.number,
               "{} stands between rows of numbers; a file holds one matrix, and --skip-lines{} {} "
               "would skip all up to here",
               Table::shown(line), suffix, line.number);
  if (line.words > 0 && (!line.is_row || top.names == 0))
    table.fail(line.number, "{}", why_not_a_number(line.culprit));
  if (line.label && top.label && *line.label != *top.label + upper.count)
    table.fail(line.number, "row {} stands where row {} should", *line.label,
               *top.label + upper.count);
  if (table.separator == ',' && line.filled + top.filled == 3)
    advice += formatted("; if the commas mark decimals, use --decimal{} comma", suffix);
  const auto form = [](const Line& row) {
    return formatted("{}{}{}", row.label || row.names > 0 ? "a name and " : "",
                     counted(row.filled - row.names, "field"),
                     row.width > row.filled ? " before separators" : "");
  };
  table.fail(line.number, "the row has {}, but the one on line {} has {}{}", form(line), top.number,
             form(top), advice);
}

}  // namespace

/// The run with the most numbers, together with the blocks that continue it.
void Table::find_matrix() {
  blocks.clear();
  header.reset();
  for (Index run = 0, most = 0; run < std::ssize(runs); ++run) {
    if (runs[run].is_text) continue;
    const Index start = run;
    const Line& top = runs[run].top;
    std::vector<Rows> chain{runs[run]};
    Index cols = top.numbers;
    for (; const auto next = next_block(*this, run, cols); cols += runs[run].top.numbers)
      chain.push_back(runs[run = *next]);
    // "Rows,3" is more often a detail than data, and "Sum,10" or "time: 0.5" alone nearly always.
    const Index count = runs[start].count;
    Index weight = top.names > 0 && cols == 1 ? count + 1 : 2 * count * cols;
    if (count == 1 && (is_name_of_total(top.lead) || top.lead.ends_with(':'))) weight = 0;
    if (weight < most) continue;
    most = weight;
    first = start;
    last = run;
    blocks = std::move(chain);
  }
  if (!blocks.empty()) find_header(*this);
}

/// Whether a line ends in the table's shape, as "3 4" and "A (3x4)" do, and is no row.
bool Table::gives_shape(const Line& line) const {
  std::array<std::optional<Index>, 2> extents;
  for (auto text = line.text; take_while(text, std::not_fn(is_digit)), !text.empty();)
    extents = {extents[1], parse_integer(take_digits(text))};
  const bool is_worded = line.text.find_first_of(":=") != none || contains(line.text, " x ");
  return extents[0] == rows().count && extents[1] == rows().top.numbers &&
         (line.words > 0 || line.numbers == 2) &&
         (line.filled != rows().filled || (is_worded && rows().count > 1));
}

void Table::check_the_rest() {
  for (const Rows& block : blocks)
    if (block.count != rows().count)
      fail(block.top.number, "this block of columns has {}, but the first has {}",
           counted(block.count, "row"), rows().count);
  if (wraps >= std::ssize(blocks)) fail(blocks.back().last_number, "a block of columns is missing");
  for (Index run = 0; run < std::ssize(runs); ++run) {
    const Line& line = runs[run].top;
    if ((run >= first && run <= last) || (header && line.number == header->number)) continue;
    const auto factor = scale_factor_in(line.text);
    const auto column = first_column_in(line.text);
    if (factor && (run > last || scale != 1))
      fail(line.number, "a scale factor must stand once, above all rows");
    if (column && (run > last || *column != 1)) fail(line.number, "a block of columns is missing");
    if (contains(line.text, "[ reached"))
      fail(line.number, "R has left out rows in printing; save the whole matrix");
    scale = factor.value_or(scale);
    if (factor || column || (run + 1 == first && trimmed(line.text).ends_with('='))) {
      is_displayed = true;
    } else if (run > last && contains(line.text, "dtype: ")) {
      options.header = options.header.value_or(false);
      options.index = options.index.value_or(true);
    } else if (run == last + 1 && runs[run].count == 1 && is_name_of_total(line.lead)) {
      has_totals = true;
    } else if (resembles_rows(*this, runs[run])) {
      fail_at_break(*this, std::min(run, last), std::max(run, first));
    }
    constexpr std::size_t most_notes = 8;
    if (notes.size() < most_notes) note_skipped(factor ? "scale factor" : "text", line);
  }
}

}  // namespace clgemm::matrix_io
