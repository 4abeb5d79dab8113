#include "matrix_io/allocate.hpp"
#include "matrix_io/table.hpp"

#include <cmath>

namespace clgemm::matrix_io {
namespace {

Index columns_of(const Table& table, const Rows& block) {
  const bool is_ragged = block.widths_differ && table.separator != ' ';
  return std::max<Index>(
      (is_ragged ? block.filled : block.top.fields(table.separator)) - table.index, 0);
}

/// Calls visit(line, row, col, word) for the fields that are not empty, until `done`.
template <class Visit>
void each_value(const Table& table, const bool& done, Visit visit) {
  Splitter splitter{table.separator};
  for (Index first_col = 0; const Rows& block : table.blocks) {
    Lines lines{block.text, block.top.number - 1};
    for (Index row = 0; const auto text = done ? std::nullopt : lines.next();) {
      const auto summary = [&] { return Splitter{table.separator}.summarise(0, *text); };
      if (is_comment(*text) && !table.is_marked_row(summary())) continue;
      Index col = -table.index;
      if (table.separator == ' ' && block.words > 0 && col < 0)
        col -= std::max<Index>(summary().names - 1, 0);
      bool is_row = *text == Table::lone_gap;
      splitter.split(*text, [&](std::string_view word) {
        is_row |= !word.empty();
        if (col++ >= 0 && !word.empty()) visit(lines.number, row, first_col + col - 1, word);
      });
      if (is_row) ++row;
    }
    first_col += columns_of(table, block);
  }
}

/// The first number that reads with only one mark decides.
char find_decimal_mark(const Table& table) {
  char mark = '.';
  bool done = table.blocks.size() == 1 && table.rows().bare == table.rows().numbers;
  std::optional<Doubt> doubt;
  each_value(table, done, [&](Index line, Index, Index, std::string_view word) {
    if (done || word.find_first_of(".,") == none) return;
    const auto point = number_in(word, '.'), comma = number_in(word, ',');
    // Programs write points, and spreadsheets with decimal commas write semicolons.
    const bool has_comma = contains(word, ",") && word[0] != '(';
    if ((!point && comma) || (has_comma && table.separator == ';')) mark = ',';
    if (point && !comma) mark = '.';
    done = !point || !comma;
    if (!doubt && has_comma != (table.separator == ';'))
      doubt = {line,
               excerpt(word) + " may have decimals or thousands",
               {{{"decimal", "comma"}, {"decimal", "point"}}}};
  });
  if (!done && doubt) throw Doubt(*doubt);
  return mark;
}

bool ends_in_sums(const HostMatrix& matrix) {
  const Index last = matrix.layout.cols - 1;
  for (Index row = 0; row < matrix.layout.rows; ++row) {
    Scalar sum = 0;
    for (Index col = 0; col < last; ++col) sum += matrix.at(0, row, col);
    if (std::abs(sum - matrix.at(0, row, last)) > 0.01 * std::abs(sum) + 1e-9) return false;
  }
  return last > 1;
}

void keep_columns(HostMatrix& matrix, const std::vector<bool>& kept) {
  const Layout all = matrix.layout;
  matrix.layout = Layout::dense(all.rows, std::ranges::count(kept, true));
  void* const values = matrix.bytes.data();
  for (Index from = 0, to = 0; from < all.end() && matrix.layout.cols < all.cols; ++from)
    if (kept[from % all.cols])
      store_element(matrix.type, values, to++, load_element(matrix.type, values, from));
}

}  // namespace

MatrixFile Table::read_values() {
  const char mark = options.decimal_mark ? *options.decimal_mark : find_decimal_mark(*this);
  const Index count = rows().count;
  Index cols = 0, complex = 0;
  for (const Rows& block : blocks) {
    cols += columns_of(*this, block);
    complex += block.complex;
  }
  // A column without values belongs to the matrix only if the header names it.
  std::vector<bool> kept;
  if (Index col = -index; header && header_names_all && separator != ' ')
    Splitter{separator}.split(header->text, [&](std::string_view name) {
      if (col++ >= 0) kept.push_back(!name.empty());
    });
  kept.resize(cols);
  HostMatrix matrix =
      allocate(file, complex > 0 ? Type::c64 : Type::f64, Layout::dense(count, cols));
  matrix.fill(NAN);

  DigitCounter digits;
  Index values = 0, in_last_row = 0;
  bool breaks_format = false;
  each_value(*this, false, [&](Index line, Index row, Index col, std::string_view word) {
    const bool had_format = digits.is_formatted();
    const auto number = number_in(word, mark, &digits);
    if (!number) fail(line, "{}", why_not_a_number(word));
    matrix.set(0, row, col, number->value * scale);
    kept[col] = true;
    ++values;
    in_last_row += row + 1 == count ? 1 : 0;
    breaks_format = had_format && !digits.is_formatted() && &word.back() == &lines.rest.back();
  });
  keep_columns(matrix, kept);
  const Index used = matrix.layout.cols, gaps = used * count - values;
  if (used == 0) fail(rows().top.number, "the table has no column of numbers");

  // A cut after the last separator, or within the last number, leaves a row of the right length.
  const bool ends_empty =
      gaps > 0 && gaps == used - in_last_row && kept.back() && rows().text.ends_with(separator);
  if (&blocks.back().text.back() == &lines.rest.back() && count > 1 &&
      (ends_empty || breaks_format))
    fail(blocks.back().last_number,
         "the file seems truncated: it stops within this row, which is unlike those above; if the "
         "row is whole, add a line end");

  const auto note = [&](bool applies, std::string text) {
    if (applies) notes.push_back(std::move(text));
  };
  if (header) note_skipped("header", *header);
  note(index > 0 || rows().top.label, "skipped the index column");
  if (header && is_name_of_total(header->last) && used > 1 &&
      (has_totals || ends_in_sums(matrix))) {
    --matrix.layout.cols;
    notes.emplace_back("skipped the column of totals");
  }
  note(used < cols, "skipped " + counted(cols - used, "empty column"));
  note(gaps > 0, formatted("read {} as NaN", counted(gaps, "empty field")));
  note(comments > 0, "skipped " + counted(comments, "comment line"));
  note(blocks.size() > 1, formatted("joined {} blocks of columns", blocks.size()));
  note(mark == ',' && !options.decimal_mark, "took commas for decimal marks");

  Digits bound = digits.digits(file);
  bound.absolute *= scale;
  // R gives each column the decimals that show its smallest number to 7 digits.
  if (rows().top.label && trimmed(rows().text).starts_with("[1") && bound.relative > 1e-13)
    bound.relative = std::max(bound.relative, 5e-7);
  return {.matrix = std::move(matrix), .digits = bound, .notes = notes};
}

}  // namespace clgemm::matrix_io
