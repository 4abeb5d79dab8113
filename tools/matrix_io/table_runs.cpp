#include "matrix_io/table.hpp"
#include "matrix_io/table_forms.hpp"

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t sample_bytes = 1 << 20;
constexpr std::size_t most_runs = 1 << 16;

bool joins(const Table& table, const Run& run, const Line& line) {
  const Line& top = run.top;
  if (run.is_text || (run.count > 1 && is_name_of_total(line.lead)) ||
      (table.wraps > 0 && run.last_number + 1 != line.number) ||
      line.label != (top.label ? std::optional(*top.label + run.count) : std::nullopt))
    return false;
  const bool any_lead = run.has_corner || table.options.index == true;
  if (table.separator == ' ')
    return line.fields(' ') == top.fields(' ') && (any_lead || (line.names > 0) == (top.names > 0));
  if (line.names != top.names && !any_lead && !table.leaves_corner(top, line)) return false;
  // Rows may end in more or fewer separators, or in empty fields, but both would hide a short row.
  return (line.width == top.width && !run.widths_differ) ||
         (line.filled == top.filled && !run.fills_differ);
}

/// pandas writes a row of missing values as its name alone.
bool is_row_of_gaps(const Table& table, const Run& run, const Line& line) {
  return line.entries() == 1 && line.names == 1 && line.width > 1 && line.width == run.top.width &&
         run.last_number + 1 == line.number &&
         (table.leaves_corner(run.top, line) || (!run.is_text && run.top.names == 1));
}

}  // namespace

void Rows::add(const Line& line) {
  if (count++ == 0) top = line;
  *this += line;
  text = {top.text.data(), line.text.data() + line.text.size()};
  last_number = line.number;
  filled = std::max(filled, line.filled);
  leads_differ |= line.lead != top.lead || (line.words > 1 && line.second != top.second);
  widths_differ |= line.width != top.width;
  fills_differ |= line.filled != top.filled;
  even &= line.series.even && line.series.step == top.series.step;
  leads.add(line.first == top.first ? bare_integer_in(line.start) : std::nullopt);
}

/// The one that makes rows of the most lines; failing that, the one that frees the most numbers.
void Table::find_separator() {
  separator = options.separator.value_or(' ');
  const std::string_view sample = options.separator ? "" : lines.rest.substr(0, sample_bytes);
  // Told of decimal commas, one takes "1,5" for a whole row.
  const bool commas = options.decimal_mark == ',';
  std::pair<Index, Index> best;
  for (const char rival : std::string_view(commas ? ";\t| ," : ";\t,| ")) {
    const Index least = commas && rival == ' ' ? 1 : 2;
    Splitter splitter{rival};
    std::pair<Index, Index> score;
    for (Lines ahead{least == 1 || is_one_of(rival, sample) ? sample : ""};
         const auto text = ahead.next();) {
      const Line line = splitter.summarise(0, *text);
      if (line.is_row && line.filled >= least && line.garbled == 0 && !is_comment(*text))
        score.first += line.words == 0 ? 2 : line.numbers > 1 ? 1 : 0;
      if (line.width >= least) score.second += line.numbers;
    }
    if (best.first > 0 ? score.first <= best.first : score <= best) continue;
    best = score;
    separator = rival;
  }
}

void Table::scan() {
  runs.clear();
  marked.clear();
  comments = wraps = 0;
  Splitter splitter{separator};
  bool has_rows = false;
  for (Lines ahead = lines, here = lines; const auto text = ahead.next(); here = ahead) {
    if (!has_rows && !is_comment(*text) && opens_array(*text) && !is_sparse(*text)) {
      array = here;
      return;
    }
    const Line line = splitter.summarise(ahead.number, *text);
    if (splitter.repeats_left < 0)
      fail(line.number, "the repeat counts of a file may add up to {} at most", most_repeats);
    if (is_comment(*text) && !is_marked_row(line)) {
      if (lower_case(trimmed(*text).substr(0, 14)).ends_with("matrixmarket"))
        fail(line.number, "a Matrix Market banner must be the first line, and have plain spaces");
      if (line.is_row || line.lead.starts_with("###")) marked.push_back(here);
      ++comments;
      continue;
    }
    if (!has_rows && is_sparse(*text))
      fail(line.number,
           "{} is from a sparse print, which lists positions and values; print the full matrix, or "
           "save it as Matrix Market",
           shown(line));

    Run* run = runs.empty() ? nullptr : &runs.back();
    const bool is_row = (line.is_row && !first_column_in(*text)) || *text == lone_gap ||
                        (run != nullptr && is_row_of_gaps(*this, *run, line));
    if (!is_row && line.entries() == 0) continue;
    has_rows |= is_row && (line.words == 0 || line.numbers > 1);
    if (trimmed(*text).ends_with(" \\")) ++wraps;
    const bool has_corner = run != nullptr && run->count == 1 && leaves_corner(run->top, line);
    if (is_row && run != nullptr && joins(*this, *run, line)) {
      run->below.add(line);
    } else {
      if (runs.size() == most_runs)
        fail(line.number, "the file has more than {} lines of text or blocks of rows", most_runs);
      run = &runs.emplace_back();
      run->is_text = !is_row;
    }
    run->has_corner |= has_corner;
    run->add(line);
  }
}

bool Table::leaves_corner(const Line& line, const Line& row) const {
  if (separator != ' ')
    return line.first > row.first && line.entries() == line.filled - line.first &&
           line.filled >= row.filled && line.filled <= row.width;
  // pandas and R pad a header from the left, and push the names of rows against the margin.
  const auto length = [](const Line& any) {
    const std::string_view text = any.text.substr(0, any.text.find_last_not_of(" \\") + 1);
    return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
  };
  if (row.is_indented() || row.label ||
      line.text.find_first_not_of(' ') < std::max<std::size_t>(row.lead.size(), 1))
    return false;
  if (line.numbers == line.width) return line.width + 1 == row.fields(' ');
  return line.width + 1 >= row.fields(' ') && length(line) == length(row);
}

bool is_name_of_total(std::string_view word) {
  if (word.ends_with(':')) word.remove_suffix(1);
  return is_among(lower_case(word), {"total", "totals", "grand total", "totale", "totaal", "sum",
                                     "summe", "somme", "suma", "gesamt"});
}

}  // namespace clgemm::matrix_io
