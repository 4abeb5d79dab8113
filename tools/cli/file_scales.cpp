// Whether files of scales cover their matrix, and whether offsets make groups of its rows.
#include "cli/files.hpp"
#include "cli/values.hpp"
#include "core/arithmetic.hpp"
#include "reference/problem.hpp"

namespace clgemm::cli {
namespace {

constexpr Index least_steps = 32, most_lines = 256;

Index count_blocks(Index extent, Index length) {
  return length == 0 ? 1 : ceil_div(extent, length);
}

/// The length that gives so many blocks: the one that leaves no rest, or else a power of two.
std::optional<Index> block_length(Index extent, Index count, bool along_k) {
  if (count == 1) return 0;
  if (along_k && count > 0 && extent > 0 && extent % (least_steps * count) == 0)
    return extent / count;
  for (Index length = along_k ? least_steps : 1; length <= (along_k ? extent : most_lines);
       length *= 2)
    if (ceil_div(extent, length) == count) return length;
  return std::nullopt;
}

/// Both layouts have a row for each line.
std::optional<ScaleBlocks> blocks_of(const Layout& scales, const Layout& matrix,
                                     const std::optional<ScaleBlocks>& asked) {
  if (scales.batch != 1 && scales.batch != matrix.batch) return std::nullopt;
  if (asked) {
    const bool fits = scales.rows == count_blocks(matrix.rows, asked->lines) &&
                      scales.cols == count_blocks(matrix.cols, asked->steps);
    return fits ? asked : std::nullopt;
  }
  const auto lines = block_length(matrix.rows, scales.rows, false),
             steps = block_length(matrix.cols, scales.cols, true);
  return lines && steps ? std::optional(ScaleBlocks{*lines, *steps}) : std::nullopt;
}

/// A list has one scale for each line, or for each entry; a table may have a row for each entry.
Layout spread(const File& file, const Layout& matrix, bool lines_are_columns) {
  const Layout& has = file.matrix.layout;
  const Layout as_matrix = lines_are_columns ? has.transposed() : has;
  if (has.batch != 1 || file.format == matrix_io::FileFormat::raw) return as_matrix;
  if (file.rank < 2 || (file.is_text() && (has.rows == 1 || has.cols == 1))) {
    const Layout list = has.cols == 1 ? has : has.transposed();
    if (list.rows == matrix.batch && list.rows != matrix.rows)
      return {1, 1, 1, 1, 0, list.rows, list.row_stride};
    return list;
  }
  if (matrix.batch > 1 && has.rows == matrix.batch && (has.cols == matrix.rows || has.cols == 1))
    return {has.cols, 1, has.col_stride, 1, 0, has.rows, has.row_stride};
  return as_matrix;
}

}  // namespace

ScaleBlocks fit_scales(File& file, bool is_b, const ProductOptions& options) {
  const MatrixOptions& of = is_b ? options.b : options.a;
  const Index entries = is_b && options.groups > 0 ? options.groups : options.batch.value_or(1);
  const Layout matrix{
      .rows = (is_b ? options.n : options.m).value(), .cols = options.k.value(), .batch = entries};
  // A dump has been read as the product sees it.
  const bool lines_are_columns =
      is_b != (of.transpose && file.format != matrix_io::FileFormat::raw);
  const Layout scales = spread(file, matrix, lines_are_columns);
  if (const std::optional<ScaleBlocks> blocks = blocks_of(scales, matrix, of.scales)) {
    file.matrix.layout = is_b ? scales.transposed() : scales;
    return *blocks;
  }

  const auto as_saved = [&](const Layout& layout) {
    return shape_of(lines_are_columns ? layout.transposed() : layout);
  };
  const char* flag = is_b ? "--b-scales" : "--a-scales";
  const std::string rule =
      of.scales ? formatted("with {} {} they must be {}", flag, name_of(*of.scales),
                            as_saved({.rows = count_blocks(matrix.rows, of.scales->lines),
                                      .cols = count_blocks(matrix.cols, of.scales->steps),
                                      .batch = entries}))
                : formatted(
                      "there must be one for all, for each {}, or for each block, whose size {} "
                      "LINESxSTEPS can give",
                      is_b ? "column of C" : "row of C", flag);
  throw UsageError(
      "the scales ({}) are {} and {} is {}, which do not fit: {}{}", file.name, shape_of(file),
      is_b ? "B" : "A", as_saved(matrix), rule,
      blocks_of(scales.transposed(), matrix, of.scales) ? "; transposed they would fit" : "");
}

Index count_groups(File& file) {
  Layout& has = file.matrix.layout;
  if (has.cols == 1) has = has.transposed();
  if (has.rows != 1 || has.batch != 1 || has.cols < 2)
    throw UsageError("the offsets ({}) are {}, but must be a list of one more than the groups",
                     file.name, shape_of(file));
  return has.cols - 1;
}

void fit_offsets(const File& file, const Files& files, const ProductOptions& options) {
  std::vector<Index> offsets;
  for_each_element(file.view(), [&](Index, Index, Index i, Scalar value) {
    if (round_to(Type::i32, value) != value)
      throw UsageError("{}: offset number {} is {}, which is no number of a row", file.name, i,
                       value.real());
    offsets.push_back(static_cast<Index>(value.real()));
  });
  if (const Index matrices = files.b.value().matrix.layout.batch; matrices != options.groups) {
    throw UsageError("the {} offsets of {} make {} groups, but B ({}) is a batch of {}{}",
                     offsets.size(), file.name, options.groups, files.b->name, matrices,
                     matrices == std::ssize(offsets)
                         ? "; give each group's first row and then the last one's end: "
                           "a 0, and the running sums of the groups' sizes"
                         : "");
  }
  try {
    reference::check_offsets(offsets, options.m.value());
  } catch (const Error& error) {
    throw UsageError("{}: {}", file.name, error.what());
  }
}

}  // namespace clgemm::cli
