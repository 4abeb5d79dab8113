// From the cells of the rows to the matrix.
#include "matrix_io/table/table.hpp"

#include <cmath>

namespace clgemm::matrix_io::table {
namespace {

/// The first number that reads with only one mark decides.
char find_decimal_mark(const Table& table) {
  char mark = '.';
  std::optional<Doubt> doubt;
  for (const Line& row : table.rows) {
    for (Index cell = table.index; cell < row.filled; ++cell) {
      const std::string_view word = row.cells[cell];
      if (word.find_first_of(".,") == none) continue;
      const auto point = number_in(word, '.'), comma = number_in(word, ',');
      if (!point || !comma) return comma ? ',' : '.';
      // Programs write points, and spreadsheets with decimal commas write semicolons.
      const bool has_comma = contains(word, ",") && word[0] != '(';
      if (has_comma && table.separator == ';') mark = ',';
      if (!doubt && has_comma != (table.separator == ';'))
        doubt = {row.number,
                 excerpt(word) + " may have decimals or thousands",
                 {{{"decimal", "comma"}, {"decimal", "point"}}}};
    }
  }
  if (doubt) throw Doubt(*doubt);
  return mark;
}

/// The cells that have a value in some row, or a name in the header.
std::vector<Index> columns_of(const Table& table) {
  std::vector<Index> columns;
  const Index end = std::ranges::max_element(table.rows, {}, &Line::filled)->filled;
  for (const Line& row : table.rows)
    if (row.width() < end) table.fail(row, "the row lacks a field, or others end in separators");
  const Line* header = table.header;
  for (Index cell = table.index; cell < std::max(end, header ? header->filled : 0); ++cell) {
    const auto fills = [&](const Line& line) {
      return cell < line.filled && !line.cells[cell].empty();
    };
    if ((header && fills(*header)) || std::ranges::any_of(table.rows, fills))
      columns.push_back(cell);
  }
  if (columns.empty()) table.fail(table.top(), "the table has no column of numbers");
  return columns;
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

}  // namespace

MatrixFile Table::read_values() {
  const char mark = options.decimal_mark ? *options.decimal_mark : find_decimal_mark(*this);
  const std::vector<Index> columns = columns_of(*this);
  const bool complex = std::ranges::any_of(rows, [&](const Line& row) {
    return std::any_of(row.cells.begin() + index, row.cells.end(), is_complex_number);
  });
  HostMatrix matrix = allocate(file, complex ? Type::c64 : Type::f64,
                               Layout::dense(std::ssize(rows), std::ssize(columns)));
  DigitCounter digits;
  Index gaps = 0;
  bool is_unlike = false;
  matrix.generate([&](Index, Index row, Index col) -> Scalar {
    const Line& line = rows[row];
    const std::string_view word = columns[col] < line.filled ? line.cells[columns[col]] : "";
    const bool had_format = digits.is_formatted();
    const auto number = word.empty() ? Number{NAN} : number_in(word, mark, &digits);
    if (!number) fail(line, "{}", why_not_a_number(word));
    is_unlike = word.empty() ? gaps++ == 0 : had_format && !digits.is_formatted();
    return number->value * scale;
  });
  // A cut after the last separator, or within the last number, leaves a row of the right length.
  if (is_unlike && rows.size() > 1 && rows.back().text.end() == source.rest.end())
    fail(rows.back(),
         "the file seems truncated: it stops within this row, which is unlike those above; if the "
         "row is whole, add a line end");

  const auto note = [&](bool applies, std::string text) {
    if (applies) notes.push_back(std::move(text));
  };
  if (header) note_skipped("header", *header);
  note(index > 0 || top().label, "skipped the index column");
  if (header && is_name_of_total(header->cells[header->filled - 1]) && columns.size() > 1 &&
      (has_totals || ends_in_sums(matrix))) {
    --matrix.layout.cols;
    notes.emplace_back("skipped the column of totals");
  }
  note(gaps > 0, formatted("read {} as NaN", counted(gaps, "empty field")));
  note(blocks > 1, formatted("joined {} blocks of columns", blocks));
  note(mark == ',' && !options.decimal_mark, "took commas for decimal marks");

  Digits bound = digits.digits(file);
  bound.absolute *= scale;
  // R gives each column the decimals that show its smallest number to 7 digits.
  if (top().label && trimmed(top().text).starts_with("[1") && bound.relative > 1e-13)
    bound.relative = std::max(bound.relative, 5e-7);
  return {.matrix = std::move(matrix), .digits = bound, .notes = notes};
}

}  // namespace clgemm::matrix_io::table
