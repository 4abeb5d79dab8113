// What Octave's save writes states its own shape.
#include "matrix_io/table/table.hpp"

#include <cmath>

namespace clgemm::matrix_io::table {
namespace {

/// Octave saves 1:4 as its base, limit and increment.
HostMatrix expand_range(const InputFile& file, const HostMatrix& table) {
  if (table.layout.rows != 1 || table.layout.cols != 3 || is_complex(table.type))
    file.fail("expected the base, limit and increment of a range");
  const double base = table.at(0, 0, 0).real();
  const double limit = table.at(0, 0, 1).real();
  const double increment = table.at(0, 0, 2).real();
  // The limit may have been rounded to just short of the last element.
  const double slack = 4e-16 * (std::abs(base) + std::abs(limit)) / std::abs(increment);
  const double count = std::floor((limit - base) / increment + slack) + 1;
  if (!(std::abs(count) < 1e15 && slack < 0.5)) file.fail("the range has no definite length");
  const Index cols = std::max(static_cast<Index>(count), Index{0});
  HostMatrix matrix = allocate(file, Type::f64, Layout::dense(1, cols));
  matrix.generate(
      [&](Index, Index, Index col) { return Scalar(base + static_cast<double>(col) * increment); });
  return matrix;
}

}  // namespace

SavedVariable::SavedVariable(const InputFile& file, Lines& lines) {
  std::optional<Index> rows, cols, pages = 1;
  bool has_name = false;
  for (Lines ahead = lines; const auto next = ahead.next();) {
    std::string_view line = trimmed(*next);
    if (!line.starts_with('#') && !line.empty() && !has_name) break;
    if (take_prefix(line, "# name: ")) {
      if (!type.empty())
        file.fail_at(ahead.number, "a second variable starts here; save one matrix to a file");
      has_name = true;
    } else if (has_name && take_prefix(line, "# type: ")) {
      for (const char* other : {"sparse", "permutation", "string", "cell", "struct"})
        if (contains(line, other))
          file.fail_at(ahead.number,
                       "Octave's type {} is not supported; save a plain "
                       "matrix, as full(x) + 0 is",
                       excerpt(line));
      for (const char* ending : {"range", "matrix", "scalar", "bool"})
        if (line.ends_with(ending)) type = line;
    } else if (take_prefix(line, "# rows: ")) {
      rows = parse_integer(line);
    } else if (take_prefix(line, "# columns: ")) {
      cols = parse_integer(line);
    } else if (!type.empty() && take_prefix(line, "# ndims: ")) {
      line = ahead.next().value_or("");
      rows = parse_integer(take_word(line));
      cols = parse_integer(take_word(line));
      if (!trimmed(line).empty()) pages = parse_integer(trimmed(line));
      if (rows < 0 || cols < 0 || pages < 0)
        file.fail_at(ahead.number, "expected the extents of a 2-D or 3-D array");
      is_flat = true;
      lines = ahead;
    }
  }
  if (rows >= 0 && cols >= 0) layout = checked_layout(file, *rows, *cols, Order::col_major, *pages);
}

HostMatrix SavedVariable::arrange(const InputFile& file, HostMatrix table) const {
  if (type.ends_with("range")) return expand_range(file, table);
  if (type.empty() || !layout) return table;
  const bool is_diagonal = contains(type, "diagonal");
  const Index diagonal = std::min(layout->rows, layout->cols);
  const Index rows = is_flat ? layout->end() : is_diagonal ? diagonal : layout->rows;
  const Index cols = is_diagonal || is_flat ? 1 : layout->cols;
  if (table.layout.rows != rows || table.layout.cols != cols)
    file.fail("the comments promise {} x {} numbers, but the file holds {} x {}", rows, cols,
              table.layout.rows, table.layout.cols);
  if (is_flat) table.layout = *layout;
  if (is_flat || !is_diagonal) return table;
  HostMatrix matrix = allocate(file, table.type, *layout);
  for (Index row = 0; row < rows; ++row) matrix.set(0, row, row, table.at(0, row, 0));
  return matrix;
}

}  // namespace clgemm::matrix_io::table
