#include "matrix_io/table_block.hpp"

#include "core/text.hpp"
#include "matrix_io/table_text.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>
#include <utility>

namespace clgemm::matrix_io {
namespace {

[[noreturn]] void fail_as_header(const InputFile& file, const Row& row) {
  file.fail_at(row.line, formatted("{} may number the columns or be the first row; say which with "
                                   "--header yes or --header no",
                                   excerpt(row.start)));
}

std::string title_advice(const Row& row) {
  return formatted("; if line {0} is a header use --header yes, and if a title --skip-lines {0}",
                   row.line);
}

/// pandas and R pad a header from the left, and push the names of rows against the margin.
bool is_printed_header(const Row& header, const Row& data) {
  return header.is_indented && !data.is_indented;
}

/// Whether a row could be the "3 4" with which many a program starts a matrix.
bool gives_shape(const Row& row, Index cols) {
  return row.filled == 2 && row.integers == 2 && row.lead.ordinal && row.tail_counts_from == cols;
}

bool is_name_of_index(std::string_view name) {
  constexpr std::string_view names[] = {"index", "idx", "id",  "row", "no",
                                        "no.",   "nr",  "nr.", "#",   "unnamed: 0"};
  return std::ranges::find(names, lower_case(name)) != std::end(names);
}

}  // namespace

Block::Block(const InputFile& file, const TableOptions& options, ValueStore& values,
             std::vector<Row> above, Row first)
    : file_(file), options_(options), values_(values), titles_(std::move(above)) {
  start_with(std::move(first));
  find_header();
}

void Block::start_with(Row first) {
  first_ = std::move(first);
  rows_ = filled_ = entries_ = dressed_ = 0;
  leads_ = {.column = first_.lead.column};
  used_.assign(first_.width, false);
  lead_digits_ = tail_digits_ = {};
  tally(first_);
}

void Block::find_header() {
  if (options_.header == false) return;
  // A line of units, or the index's name, may stand between the header and the numbers.
  for (const auto fits : {names_all_columns, names_all_but_first})
    for (auto text = titles_.rbegin(); text != titles_.rend(); ++text) {
      if (text - titles_.rbegin() > 1 || !fits(*text, first_)) continue;
      if (!options_.header && 2 * (text->numbers + text->garbled) >= text->entries()) continue;
      header_ = std::move(*text);
      titles_.erase(text.base() - 1);
      return;
    }
}

void Block::check_titles() const {
  for (const Row& text : titles_) {
    const bool is_detail = header_ && text.line < header_->line && text.lead.is_word &&
                           text.garbled == 0 && text.numbers <= 1;
    if (resembles_data(text, first_) && !is_detail)
      file_.fail_at(
          text.line,
          fault_of(text) + (header_ && header_->line < text.line ? "" : title_advice(text)));
  }
}

void Block::add(Row row) {
  if (rows_ == 1 && first_row_heads(row)) {
    if (header_) titles_.push_back(*header_);
    header_ = first_;
    return start_with(std::move(row));
  }
  if (rows_ == 1 && !header_ && !shape_line_ && row.filled != 2 &&
      gives_shape(first_, row.filled)) {
    shape_line_ = first_;
    return start_with(std::move(row));
  }
  if (rows_ == 1) check_titles();
  if (row.lacks_line_end) check_not_cut_off(row);
  check_shape(row);
  values_.resize(row.offset + first_.width);
  later_integers_ += row.integers;
  tally(row);
}

/// Whether the first row, though of numbers, is the header that pandas gives by default.
bool Block::first_row_heads(const Row& second) const {
  if (header_ && (header_->words == 0 || options_.header || header_->line + 1 == first_.line) &&
      (header_->numbers > 0 || names_all_columns(*header_, first_)))
    return false;
  if (options_.header) return *options_.header;
  if (first_.label || first_.garbled > 0) return false;

  const Lead& lead = second.lead;
  if (first_.integers < first_.numbers) {
    if (first_.lead.column > lead.column && lead.text == "0") fail_as_header(file_, first_);
    return false;
  }
  const bool is_name = lead.is_word || lead.is_integer;
  const bool starts_index = lead.is_word || (lead.is_integer && lead.ordinal <= 1);
  if (first_.lead.is_word)
    return first_.tail_counts_from == 0 && first_.filled >= second.filled && lead.is_integer &&
           (starts_index || (second.integers == 1 && second.numbers > 1));
  if (first_.quoted == first_.entries() && second.quoted < second.entries()) return first_.counts();
  if (names_all_but_first(first_, second))
    return first_.counts() && is_name && is_printed_header(first_, second);
  if (first_.lead.column <= lead.column || !names_all_columns(first_, second) || !is_name)
    return false;
  const bool both_from_one = first_.lead.ordinal == 1 && lead.ordinal == 1 && first_.numbers > 1;
  if (lead.is_word || (first_.counts() && (first_.lead.ordinal == 0 || both_from_one))) return true;
  fail_as_header(file_, first_);
}

/// A cut after the last separator, or within the last number, leaves a row of the right length.
void Block::check_not_cut_off(const Row& row) const {
  const bool is_column = row.entries() == 1;
  DigitCounter digits = is_column ? lead_digits_ : tail_digits_;
  const bool was_scientific = digits.is_scientific();
  digits.add(is_column ? row.lead.digits : row.tail_digits);
  const bool ends_empty = !fills_differ_ && row.width == first_.width && row.filled < first_.filled;
  if (ends_empty || (was_scientific && !digits.is_scientific()))
    file_.fail_at(row.line,
                  "the file seems truncated: it stops within this row, which is unlike "
                  "those above; if the row is whole, add a line end");
}

void Block::check_shape(const Row& row) {
  if (row.label.has_value() != first_.label.has_value())
    file_.fail_at(row.line, formatted("of this line and line {}, only one starts with a label{}",
                                      first_.line, rows_ == 1 ? title_advice(first_) : ""));
  if (row.label && *row.label != *first_.label + rows_)
    file_.fail_at(row.line, formatted("row {} stands where row {} should", *row.label,
                                      *first_.label + rows_));
  // Rows may end in more or fewer separators, or in empty fields, but both would hide a short row.
  widths_differ_ |= row.width != first_.width;
  fills_differ_ |= row.filled != first_.filled;
  // Each row takes the first one's room in the store, which must stay in step with the file's size.
  const bool far_shorter = first_.width > 2 * row.width + 64;
  if (!far_shorter && (!widths_differ_ || !fills_differ_)) return;
  std::string advice = rows_ == 1 ? title_advice(first_) : "";
  if (row.filled + first_.filled == 3 && (row.start + first_.start).find(',') != std::string::npos)
    advice += "; if the commas mark decimals, use --decimal comma";
  if (row.filled == first_.filled)
    file_.fail_at(row.line, "the row ends in another number of separators than those above it");
  file_.fail_at(row.line,
                formatted("the row has {}, but the one on line {} has {}{}",
                          counted(row.filled, "field"), first_.line, first_.filled, advice));
}

void Block::tally(const Row& row) {
  for (Index column = 0; column < row.filled; ++column)
    if (!row.is_gap(column)) used_[column] = true;
  filled_ = std::max(filled_, row.filled);
  entries_ += row.entries();
  dressed_ += row.dressed;
  // A first row of whole numbers may yet prove to be a header.
  if (rows_ > 0 || row.integers < row.numbers) {
    lead_digits_.add(row.lead.digits);
    tail_digits_.add(row.tail_digits);
  }
  tally_lead(row);
  ++rows_;
}

void Block::tally_lead(const Row& row) {
  const Lead& lead = row.lead;
  leads_.column = std::min(leads_.column, lead.column);
  leads_.words &= lead.is_word;
  leads_.quoted &= lead.is_quoted;
  leads_.names &= lead.is_word || lead.is_integer;
  leads_.count &= lead.is_integer && lead.column == first_.lead.column && first_.lead.ordinal &&
                  *first_.lead.ordinal <= 1 && lead.ordinal == *first_.lead.ordinal + rows_;
  leads_.differ |= lead.text != first_.lead.text;
  if (lead.is_word && (!leads_.word || lead.column > leads_.word->lead.column)) leads_.word = row;
  if (row.garbled > 0 && !leads_.garbled) leads_.garbled = row;
}

/// "0,1,2" is the header of pandas with index=False, and the first row of many a test matrix.
/// "Year,2020,2021" may likewise be either.
void Block::settle_counting_row(std::vector<std::string>& notes) {
  const bool tail_counts =
      first_.tail_counts_from == 0 || (first_.tail_counts_from && first_.numbers > 1);
  const bool counts =
      first_.lead.is_word ? tail_counts : first_.counts() && first_.lead.ordinal == 0;
  if (!counts || first_.integers < first_.numbers || first_.label || rows_ < 2 || options_.header ||
      (header_ && header_->line + 1 == first_.line && names_all_columns(*header_, first_)))
    return;
  const bool is_single = first_.numbers == 1;
  if (later_integers_ > 0 || (is_single && (first_.is_indented || first_.lead.is_word))) {
    if (!is_single)
      notes.push_back(formatted("kept line {}, {}, as a row; if it is a header, use --header yes",
                                first_.line, excerpt(first_.start)));
    return;
  }
  // Who prints 2.0 prints 0.0 too, and who prints many digits seldom starts with whole numbers.
  const double relative = tail_digits_.digits().relative;
  const bool from_zero = !first_.lead.is_word || first_.tail_counts_from == 0;
  if (dressed_ == 0 && !(from_zero && relative > 0 && relative < 1e-6))
    fail_as_header(file_, first_);
  if (header_) titles_.push_back(*header_);
  header_ = first_;
  first_.offset += first_.width;
  entries_ -= first_.entries();
  --rows_;
}

/// "2024,," above full rows is how a spreadsheet saves a title, and pandas a row of NaNs.
void Block::check_lone_number() const {
  const Index cols = std::ranges::count(used_, true);
  const bool others_are_full = rows_ > 1 && entries_ - 1 == (rows_ - 1) * cols;
  if (header_ || options_.header || first_.entries() > 1 || cols < 3 || !others_are_full) return;
  file_.fail_at(first_.line, formatted("{0} may be a title or a row with empty fields; say which "
                                       "with --skip-lines {1} or --header no",
                                       excerpt(first_.start), first_.line));
}

void Block::settle_shape_line(std::vector<std::string>& notes) const {
  if (shape_line_ && shape_line_->lead.ordinal != rows_)
    file_.fail_at(shape_line_->line,
                  formatted("{} is too short for a row, and is not the table's shape, {} x {}",
                            excerpt(shape_line_->start), rows_, filled_));
  if (shape_line_) notes.push_back(skipped("shape", {&*shape_line_, 1}));
  if (!header_ && gives_shape(first_, 2) && first_.lead.ordinal == rows_ - 1 && rows_ > 2)
    notes.push_back(formatted("kept line {0} as a row; if it gives the shape, use --skip-lines {0}",
                              first_.line));
}

bool Block::header_implies_index() const {
  if (!header_ || !leads_.names) return false;
  const Row& header = *header_;
  if (names_all_columns(header, first_)) {
    const bool numbers_the_rest =
        header.words == 1 && header.lead.is_word && header.tail_counts_from == 0;
    return numbers_the_rest || (leads_.count && is_name_of_index(header.lead.text));
  }
  if (header.words == 0 || (header.quoted > 0 && leads_.quoted)) return true;
  if (is_printed_header(header, first_))
    return header.length == first_.length || header.is_continued;
  return leads_.count && header.entries() > 1 && header.counts() && header.lead.ordinal <= 1 &&
         header.start.find('=') == std::string::npos;
}

Index Block::find_first_column(std::vector<std::string>& notes) const {
  const Index after_leads = leads_.column + 1;
  if (options_.index) return *options_.index ? after_leads : 0;
  if (header_ && header_->lead.column > leads_.column && names_all_columns(*header_, first_)) {
    // One name above the second column may just be a title in a spreadsheet's cell B1.
    const bool is_title_like = header_->entries() == 1 && header_->words == 1 && !header_->quoted;
    if (leads_.words || (is_title_like ? leads_.count : leads_.names)) return header_->lead.column;
    if (leads_.garbled) file_.fail_at(leads_.garbled->line, fault_of(*leads_.garbled));
    file_.fail_at(header_->line,
                  "the first column has no name, but does not look like an index; say whether it "
                  "is one with --index yes or --index no");
  }
  if (filled_ <= after_leads) return 0;
  const bool named = leads_.words && !leads_.garbled && (leads_.differ || (header_ && rows_ == 1));
  const bool only_leads_quoted = leads_.quoted && leads_.count && first_.quoted == 1;
  if (named || only_leads_quoted || expects_index_ || header_implies_index()) return after_leads;
  if (leads_.count && rows_ > (header_ ? 1 : 2))
    notes.emplace_back("kept the first column, which counts the rows; to drop it, use --index yes");
  return 0;
}

/// A column without values belongs to the matrix only if the header names it.
std::vector<bool> Block::kept_columns(std::vector<std::string>& notes) const {
  std::vector<bool> kept = used_;
  if (header_ && names_all_columns(*header_, first_))
    for (Index column = 0; column < header_->filled; ++column)
      if (!header_->is_gap(column)) kept[column] = true;
  const Index empty = std::ranges::count(kept, false);
  if (empty > 0)
    notes.push_back(empty == 1 && !kept.back() ? "skipped the separator that ends each row"
                                               : "skipped " + counted(empty, "empty column"));
  if (const Index gaps = (std::ssize(kept) - empty) * rows_ - entries_; gaps > 0)
    notes.push_back(formatted("read {} as NaN", counted(gaps, "empty field")));
  std::fill_n(kept.begin(), std::min(first_column_, first_.width), false);
  return kept;
}

/// A column named "Total" may well be data, unless a row of totals is there too.
void Block::settle_total_column(std::vector<bool>& kept, std::vector<std::string>& notes) const {
  if (!header_ || !header_->ends_in_total || filled_ <= first_column_ + 1) return;
  if (has_totals_) kept[std::max(filled_, header_->filled) - 1] = false;
  notes.emplace_back(has_totals_ ? "skipped the column of totals"
                                 : "kept the last column, which is named as a total");
}

std::optional<std::string> Block::first_row_name() const {
  if (first_.label) return std::to_string(*first_.label);
  return first_column_ > 0 ? std::optional(first_.lead.text) : std::nullopt;
}

void Block::check_words() const {
  if (!leads_.word || leads_.word->lead.column < first_column_) return;
  const Row& row = leads_.garbled ? *leads_.garbled : *leads_.word;
  std::string cause = why_not_a_number(row.lead.text);
  if (leads_.words)
    cause += "; if the column names the rows, use --index yes";
  else if (row.line == first_.line && !header_)
    cause += title_advice(row);
  file_.fail_at(row.line, cause);
}

void Block::note_skipped(std::vector<std::string>& notes) {
  if (header_ && first_column_ == 0 && !names_all_columns(*header_, first_))
    titles_.push_back(*std::exchange(header_, {}));
  std::ranges::sort(titles_, {}, &Row::line);
  if (!titles_.empty()) notes.push_back(skipped("text", titles_));
  if (header_) notes.push_back(skipped("header", {&*header_, 1}));
  if (first_.label) notes.emplace_back("skipped the label that starts each row");
  if (first_column_ > 0) notes.emplace_back("skipped the index column");
}

Patch Block::finish(std::vector<std::string>& notes) {
  if (rows_ == 1) check_titles();
  if (options_.header == true && !header_)
    file_.fail_at(first_.line, "no row of numbers follows the header");
  check_lone_number();
  std::vector<std::string> doubts;
  settle_shape_line(doubts);
  settle_counting_row(doubts);
  first_column_ = find_first_column(doubts);
  check_words();
  note_skipped(notes);
  notes.insert(notes.end(), doubts.begin(), doubts.end());

  Patch patch{first_.offset, rows_, first_.width, kept_columns(notes)};
  settle_total_column(patch.kept, notes);
  patch.cols = std::ranges::count(patch.kept, true);
  if (patch.cols == 0) file_.fail_at(first_.line, "the table has no column of numbers");
  patch.digits = tail_digits_;
  if (first_column_ == 0) patch.digits.add(lead_digits_);
  return patch;
}

}  // namespace clgemm::matrix_io
