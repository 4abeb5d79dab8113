#include "core/text.hpp"
#include "matrix_io/allocate.hpp"
#include "matrix_io/formats.hpp"
#include "matrix_io/table_array.hpp"
#include "matrix_io/table_block.hpp"
#include "matrix_io/table_dialect.hpp"
#include "matrix_io/table_octave.hpp"
#include "matrix_io/table_text.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace clgemm::matrix_io {
namespace {

constexpr std::size_t most_lines_of_text = 1000;

class TableReader {
 public:
  TableReader(InputFile& file, const TableOptions& options, const Dialect& dialect,
              std::vector<std::string> notes)
      : file_(file),
        options_(options),
        separator_(dialect.separator),
        lines_(file),
        values_(file),
        rows_(lines_, dialect, values_),
        notes_(std::move(notes)) {}

  MatrixFile read() {
    while (lines_.next_line()) {
      const std::string_view line = trimmed(lines_.rest());
      if (is_comment(line))
        pass_comment(line);
      else if (!block_ && patches_.empty() && opens_array(line))
        return read_as_array();
      else if (!take_caption(line))
        place(rows_.read());
    }
    if (!block_) return read_as_empty();
    check_footer();
    close_block();
    note_the_rest();
    return {.matrix = saved_.arrange(file_, gather()), .digits = digits(), .notes = notes_};
  }

 private:
  void pass_comment(std::string_view line) {
    if (lower_case(line.substr(0, 14)).ends_with("matrixmarket"))
      lines_.fail("a Matrix Market banner must be the first line, and have plain spaces");
    ++comments_;
    saved_.read_comment(line, lines_);
    if (saved_.is_present()) options_.header = options_.index = false;
  }

  /// The lines with which Octave and MATLAB display a wide or scaled matrix.
  bool take_caption(std::string_view line) {
    if (const auto factor = scale_factor_in(line)) {
      if (block_ || scale_ != 1) lines_.fail("a scale factor must stand once, above all rows");
      scale_ = *factor;
      notes_.push_back(formatted("multiplied by the factor {} on line {}", scale_, lines_.line()));
      return true;
    }
    const auto column = first_column_in(line);
    if (!column || (!has_captions_ && (block_ || *column != 1))) return false;
    if (block_ && !text_.empty()) fail_between_rows(text_.front());
    if (block_) close_block();
    if (*column != cols_ + 1)
      lines_.fail(formatted("column {} stands where column {} should", *column, cols_ + 1));
    has_captions_ = true;
    options_.header = options_.index = false;
    return true;
  }

  void place(Row row) {
    if (is_data(row)) return add_data(std::move(row));
    values_.resize(row.offset);
    if (row.entries() == 0) {
      ++(row.width > 1 ? bare_rows_ : blanks_);
    } else if (!is_name_of_printed_index(row)) {
      text_.push_back(std::move(row));
      if (text_.size() > most_lines_of_text) fail_on_text();
    }
  }

  bool is_data(const Row& row) const {
    const bool within = block_ && text_.empty();
    // pandas writes a missing value as nothing at all, or as "" if it is the whole row.
    if (row.entries() == 0) return within && row.width == 1 && row.quoted_gaps == 1;
    if (row.entries() == 1 && row.lead.is_word)
      return within && row.width > 1 && row.width == block_->first().width &&
             block_->first().lead.is_word;
    if (!row.is_numeric() || (block_ && block_->rows() > 1 && holds_totals(row))) return false;
    if (!row.lead.is_word || row.numbers > 1 || options_.index == true) return true;
    // A name and one number, as in "Rows,3", are text, unless they stand in a table of such rows.
    if (row.lead.text.ends_with(':') && !(within && block_->first().lead.is_word)) return false;
    if (within) return row.width == block_->first().width || block_->rows() == 1;
    if (separator_ != ' ' && row.tail_counts_from == 0) return true;
    if (text_.empty() || text_.back().numbers > 0) return false;
    const Row& above = text_.back();
    return names_all_columns(above, row) ||
           (names_all_but_first(above, row) && (above.quoted > 0 || above.is_indented));
  }

  /// pandas prints it on a line of its own, below the numbers of the columns.
  bool is_name_of_printed_index(const Row& row) const {
    return block_ && block_->rows() == 1 && !block_->header() && block_->first().is_indented &&
           block_->first().counts() && separator_ == ' ' && row.width == 1 && row.garbled == 0 &&
           !row.is_indented;
  }

  void add_data(Row row) {
    was_unpacked_ |= row.was_unpacked;
    if (block_ && were_details(row)) skip_details();
    if (block_ && starts_block(row)) close_block();
    if (block_) {
      blanks_between_ += blanks_;
      block_->add(std::move(row));
    } else {
      block_.emplace(file_, options_, values_, std::exchange(text_, {}), std::move(row));
    }
    blanks_ = 0;
    last_data_line_ = lines_.line();
  }

  /// Lines such as "Rows,3" read as a table of one column until the real one starts.
  bool were_details(const Row& row) const {
    return patches_.empty() && block_->holds_named_values() &&
           (row.filled > 2 || (!row.lead.is_word && !text_.empty()));
  }

  void skip_details() {
    notes_.push_back(formatted("skipped the text up to line {}", last_data_line_));
    block_.reset();
  }

  /// R and pandas print a wide matrix in blocks of columns, and R a long vector in pieces.
  bool starts_block(const Row& row) {
    const Row& first = block_->first();
    if (!text_.empty()) {
      if (separator_ != ' ' || !text_.front().is_indented || resembles_data(text_.front(), first))
        fail_between_rows(text_.front());
      interruption_ = text_.front();
      return true;
    }
    if (blanks_ > 0 && block_->header() && block_->header()->is_continued) return true;
    return block_->rows() == 1 && first.width > 1 && first.label == cols_ + 1 &&
           row.label == *first.label + first.width && first.start.starts_with('[');
  }

  void close_block() {
    std::vector<std::string> repeated_notes;
    const bool is_first = patches_.empty();
    const Index line = block_->first().line;
    Patch patch = block_->finish(is_first ? notes_ : repeated_notes);

    if (wrapped_at_ && !continues_first_block()) fail_between_rows(*wrapped_at_);
    if (!is_first && patch.rows != patches_[0].rows)
      file_.fail_at(line, formatted("this block of columns has {}, but the first has {}",
                                    counted(patch.rows, "row"), patches_[0].rows));
    if (is_first) {
      first_header_ = block_->header();
      first_row_name_ = block_->first_row_name();
    }
    is_printed_by_r_ |= block_->first().label && block_->first().start.starts_with("[1");
    wrapped_at_ = std::exchange(interruption_, {});
    cols_ += patch.cols;
    patches_.push_back(std::move(patch));
    block_.reset();
  }

  /// The same rows, under other names of columns.
  bool continues_first_block() const {
    if (!first_header_ || !block_->header() || !first_row_name_) return false;
    const Row& header = *block_->header();
    if (block_->first_row_name() != first_row_name_ || header.lead.text == first_header_->lead.text)
      return false;
    return !first_header_->counts() || first_header_->entries() == 1 || !header.counts() ||
           header.lead.ordinal == *first_header_->lead.ordinal + cols_;
  }

  void check_footer() {
    const Row& first = block_->first();
    for (const Row& text : text_) {
      if (text.start.find("dtype: ") != std::string::npos) {
        block_->expect_index();
        continue;
      }
      if (holds_totals(text)) {
        block_->expect_totals();
        continue;
      }
      if (text.start.starts_with("[ reached"))
        file_.fail_at(text.line, "R has left out rows in printing; save the whole matrix");
      const bool adjoins = text.line == last_data_line_ + 1 && text.filled == first.filled &&
                           (separator_ != ' ' || first.filled == 1);
      if (adjoins || resembles_data(text, first)) file_.fail_at(text.line, fault_of(text));
    }
  }

  [[noreturn]] void fail_between_rows(const Row& text) const {
    const bool damaged =
        block_ && !holds_totals(text) &&
        (text.filled == block_->first().filled || resembles_data(text, block_->first()));
    file_.fail_at(text.line,
                  damaged ? fault_of(text)
                          : formatted("{} stands between rows of numbers; a file holds one matrix, "
                                      "and --skip-lines {} would skip all up to here",
                                      excerpt(text.start), text.line));
  }

  [[noreturn]] void fail_on_text() const {
    if (block_) fail_between_rows(text_.front());
    if (text_.empty()) file_.fail_at(0, "the file holds no numbers");
    const auto numeric = [](const Row& row) { return row.numbers + row.garbled; };
    const Row& likeliest = *std::ranges::max_element(text_, {}, numeric);
    if (numeric(likeliest) == 0)
      file_.fail_at(likeliest.line, formatted("expected rows of numbers, but found only text: {}",
                                              excerpt(likeliest.start)));
    file_.fail_at(likeliest.line,
                  fault_of(likeliest) + (likeliest.is_numeric() && likeliest.garbled == 0
                                             ? "; if the column names the rows, use --index yes"
                                             : ""));
  }

  MatrixFile read_as_array() {
    for (const Row& text : text_)
      if (text.garbled > 0 && text.garbled == text.words) file_.fail_at(text.line, fault_of(text));
    if (!text_.empty()) notes_.push_back(skipped("text", text_));
    MatrixFile result = read_array(lines_);
    result.notes.insert(result.notes.begin(), notes_.begin(), notes_.end());
    return result;
  }

  MatrixFile read_as_empty() const {
    if (!patches_.empty()) lines_.fail("the file ends before the rows of its last block");
    const auto layout = saved_.empty_layout(file_);
    if (!layout || !text_.empty()) fail_on_text();
    return {HostMatrix(Type::f64, *layout)};
  }

  void note_the_rest() {
    const auto note = [&](bool applies, std::string text) {
      if (applies) notes_.push_back(std::move(text));
    };
    if (!text_.empty()) notes_.push_back(skipped("text", text_));
    note(comments_ > 0, "skipped " + counted(comments_, "comment line"));
    note(blanks_between_ > 0,
         "skipped " + counted(blanks_between_, "blank line") + " between rows");
    note(bare_rows_ > 0, "skipped " + counted(bare_rows_, "row") + " of separators alone");
    note(patches_.size() > 1, formatted("joined {} blocks of columns", patches_.size()));
    note(rows_.numbers().decimal_mark() == ',' && !options_.decimal_mark,
         "took commas for decimal marks");
    note(rows_.numbers().has_seen_groups(), "skipped thousands separators");
    note(was_unpacked_, "unpacked numbers that run together or have a repeat count");
  }

  HostMatrix gather() {
    HostMatrix matrix = allocate(file_, values_.type(), Layout::dense(patches_[0].rows, cols_));
    Index first_col = 0;
    for (const Patch& patch : patches_) {
      for (Index row = 0; row < patch.rows; ++row)
        for (Index field = 0, col = first_col; field < patch.stride; ++field) {
          if (!patch.kept[field]) continue;
          const Scalar value = values_.take(patch.offset + row * patch.stride + field);
          matrix.set(0, row, col++, value * scale_);
        }
      first_col += patch.cols;
    }
    return matrix;
  }

  Digits digits() const {
    DigitCounter counter;
    for (const Patch& patch : patches_) counter.add(patch.digits);
    Digits digits = counter.digits();
    digits.absolute *= scale_;
    // R gives each column the decimals that show its smallest number to 7 digits.
    if (is_printed_by_r_ && digits.relative > 1e-13)
      digits.relative = std::max(digits.relative, 5e-7);
    return digits;
  }

  InputFile& file_;
  TableOptions options_;
  char separator_;
  LineScanner lines_;
  ValueStore values_;
  RowReader rows_;
  std::vector<std::string> notes_;
  SavedVariable saved_;

  std::optional<Block> block_;
  /// What has come since the last row of numbers.
  std::vector<Row> text_;
  Index blanks_ = 0;
  Index last_data_line_ = 0;

  std::vector<Patch> patches_;
  Index cols_ = 0;
  std::optional<Row> first_header_;
  std::optional<std::string> first_row_name_;
  /// The text that ends the open block, and the text that began it, which must be its header.
  std::optional<Row> interruption_;
  std::optional<Row> wrapped_at_;
  bool has_captions_ = false;
  double scale_ = 1;

  Index comments_ = 0;
  Index blanks_between_ = 0;
  Index bare_rows_ = 0;
  bool was_unpacked_ = false;
  bool is_printed_by_r_ = false;
};

}  // namespace

MatrixFile read_table(InputFile& file, const TableOptions& options) try {
  if (file.peek(byte_order_mark.size()) == byte_order_mark) file.take(byte_order_mark.size());
  std::vector<std::string> notes;
  while (file.line() < options.skip_lines)
    if (!file.next_line()) file.fail("the file ends within the lines that --skip-lines skips");
  const Dialect dialect = find_dialect(file, options, notes);
  return TableReader(file, options, dialect, std::move(notes)).read();
} catch (const std::bad_alloc&) {
  file.fail_at(0, "the table needs more memory than this process may have");
}

}  // namespace clgemm::matrix_io
