#include "matrix_io/table_octave.hpp"

#include "core/text.hpp"
#include "matrix_io/allocate.hpp"
#include "matrix_io/text.hpp"

#include <algorithm>
#include <cmath>

namespace clgemm::matrix_io {
namespace {

std::optional<Index> extent_in(std::string_view word) {
  const auto extent = parse_integer(trimmed(word));
  return extent >= 0 ? extent : std::nullopt;
}

/// Octave saves 1:4 as its base, limit and increment.
HostMatrix expand_range(const InputFile& file, const HostMatrix& table) {
  if (table.layout.rows != 1 || table.layout.cols != 3 || is_complex(table.type))
    file.fail_at(0, "expected the base, limit and increment of a range");
  const double base = table.at(0, 0, 0).real();
  const double limit = table.at(0, 0, 1).real();
  const double increment = table.at(0, 0, 2).real();
  // The limit may have been rounded to just short of the last element.
  const double slack = 4e-16 * (std::abs(base) + std::abs(limit)) / std::abs(increment);
  const double count = std::floor((limit - base) / increment + slack) + 1;
  if (!(std::abs(count) < 1e15 && slack < 0.5)) file.fail_at(0, "the range has no definite length");
  const Index cols = std::max(static_cast<Index>(count), Index{0});
  HostMatrix matrix = allocate(file, Type::f64, Layout::dense(1, cols));
  matrix.generate(
      [&](Index, Index, Index col) { return Scalar(base + static_cast<double>(col) * increment); });
  return matrix;
}

}  // namespace

std::optional<Index> first_column_in(std::string_view line) {
  const bool several = take_prefix(line, "Columns ");
  if (!several && !take_prefix(line, "Column ")) return std::nullopt;
  const auto first = parse_integer(take_digits(line));
  if (take_prefix(line, " through ") || take_prefix(line, " and ")) take_digits(line);
  return line.empty() || line == ":" ? first : std::nullopt;
}

std::optional<double> scale_factor_in(std::string_view line) {
  if (line.ends_with(" *"))
    line.remove_suffix(2);
  else if (!take_prefix(line, "Common scale factor is "))
    return std::nullopt;
  const auto factor = parse_real(trimmed(line));
  return factor > 0 && std::isfinite(*factor) ? factor : std::nullopt;
}

void SavedVariable::read_comment(std::string_view comment, LineScanner& lines) {
  if (take_prefix(comment, "# name: ")) {
    if (has_type_) lines.fail("a second variable starts here; save one matrix to a file");
    has_name_ = true;
  } else if (take_prefix(comment, "# type: ")) {
    if (has_name_) read_type(comment, lines);
  } else if (take_prefix(comment, "# rows: ")) {
    rows_ = extent_in(comment);
  } else if (take_prefix(comment, "# columns: ")) {
    cols_ = extent_in(comment);
  } else if (has_type_ && take_prefix(comment, "# ndims: ")) {
    read_extents(lines);
  }
}

void SavedVariable::read_type(std::string_view type, const LineScanner& lines) {
  const auto mentions = [&](std::string_view word) { return type.find(word) != type.npos; };
  constexpr std::string_view others[] = {"sparse", "permutation", "string", "cell", "struct"};
  if (std::ranges::any_of(others, mentions))
    lines.fail(
        formatted("Octave's type {} is not supported; save a plain matrix, as full(x) + 0 is",
                  excerpt(type)));
  is_range_ = type.ends_with("range");
  has_type_ = is_range_ || type.ends_with("matrix") || type.ends_with("scalar") || type == "bool";
  is_diagonal_ = mentions("diagonal");
}

void SavedVariable::read_extents(LineScanner& lines) {
  std::string_view line = lines.next_line() ? lines.rest() : "";
  rows_ = extent_in(take_word(line));
  cols_ = extent_in(take_word(line));
  pages_ = trimmed(line).empty() ? 1 : extent_in(line);
  if (!rows_ || !cols_ || !pages_) lines.fail("expected the extents of a 2-D or 3-D array");
}

std::optional<Layout> SavedVariable::empty_layout(const InputFile& file) const {
  if (!rows_ || !cols_ || (rows_ != 0 && cols_ != 0)) return std::nullopt;
  return checked_layout(file, *rows_, *cols_, Order::row_major, pages_.value_or(1));
}

HostMatrix SavedVariable::arrange(const InputFile& file, HostMatrix table) const {
  if (is_range_) return expand_range(file, table);
  if (!has_type_ || !rows_ || !cols_) return table;
  const Layout layout = checked_layout(file, *rows_, *cols_, Order::col_major, pages_.value_or(1));
  const Index rows = is_diagonal_ ? std::min(*rows_, *cols_) : pages_ ? layout.end() : *rows_;
  const Index cols = is_diagonal_ || pages_ ? 1 : *cols_;
  if (table.layout.rows != rows || table.layout.cols != cols)
    file.fail_at(0, formatted("the comments promise {} x {} numbers, but the file holds {} x {}",
                              rows, cols, table.layout.rows, table.layout.cols));
  if (is_diagonal_) {
    HostMatrix matrix = allocate(file, table.type, layout);
    for (Index row = 0; row < rows && !layout.empty(); ++row)
      matrix.set(0, row, row, table.at(0, row, 0));
    return matrix;
  }
  if (pages_) table.layout = layout;
  return table;
}

}  // namespace clgemm::matrix_io
