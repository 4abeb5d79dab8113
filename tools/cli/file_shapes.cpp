// Whether the shapes of files make a product. Vectors follow NumPy's matmul.
#include "cli/files.hpp"

#include <algorithm>

namespace clgemm::cli {
namespace {

std::string describe(std::string_view role, const File& file, bool transposed = false) {
  return formatted("{} ({}{}) is {}", role, file.name, transposed ? ", transposed" : "",
                   shape_of(file));
}

void transpose(File& file) { file.matrix.layout = file.matrix.layout.transposed(); }

void orient(File& file, const MatrixOptions& options, bool vector_is_column) {
  if ((file.rank == 1 && vector_is_column) != options.transpose) transpose(file);
  if (options.transpose) file.rank = std::max(file.rank, 2);
}

/// The other ways to multiply A and B that fit, and give the shape of `c` if there is one.
std::vector<std::string> ways_to_fit(const Layout& a, const Layout& b, const Layout* c,
                                     const ProductOptions& options) {
  const std::string other_a =
      options.a.transpose ? "without --transpose-a" : "with A transposed (--transpose-a)";
  const std::string other_b =
      options.b.transpose ? "without --transpose-b" : "with B transposed (--transpose-b)";
  std::vector<std::string> ways;
  const auto consider = [&](const Layout& left, const Layout& right, const std::string& way) {
    if (left.cols == right.rows &&
        (c == nullptr || (c->rows == left.rows && c->cols == right.cols)))
      ways.push_back(way);
  };
  consider(a, b.transposed(), other_b);
  consider(a.transposed(), b, other_a);
  if (ways.empty()) consider(a.transposed(), b.transposed(), other_a + " and " + other_b);
  consider(b, a, "in the other order (B * A)");
  return ways;
}

std::string hint_of(const std::vector<std::string>& ways) {
  return ways.empty() ? "" : formatted("; {} they would", joined(ways, ", or "));
}

void check_inputs(const File& a_file, const File& b_file, const std::optional<File>& result,
                  const ProductOptions& options) {
  const Layout& a = a_file.matrix.layout;
  const Layout& b = b_file.matrix.layout;
  std::vector<std::string> ways;
  if (a.cols != b.rows && (has_blocks(a_file.matrix.type) || has_blocks(b_file.matrix.type))) {
    throw UsageError("A ({}) has a k of {}, and B ({}) of {}, which do not fit", a_file.name,
                     a.cols, b_file.name, b.rows);
  }
  if (a.cols != b.rows) {
    if (result) ways = ways_to_fit(a, b, &result->matrix.layout, options);
    if (ways.empty()) ways = ways_to_fit(a, b, nullptr, options);
  } else if (a.batch == b.batch || a.batch == 1 || b.batch == 1) {
    return;
  }
  throw UsageError("{} and {}, which do not fit{}", describe("A", a_file, options.a.transpose),
                   describe("B", b_file, options.b.transpose), hint_of(ways));
}

/// Gives `file` the extents of `wanted`, if it has them in any form.
bool reshape(File& file, const Layout& wanted, const matrix_io::Axes& axes, bool may_repeat) {
  Layout& has = file.matrix.layout;
  if (has.rows == wanted.rows && has.cols == wanted.cols &&
      (has.batch == wanted.batch || (may_repeat && has.batch == 1)))
    return true;
  // Else it may have left out an extent of 1.
  if (has.batch != 1 || (wanted.rows != 1 && wanted.cols != 1)) return false;
  const Index length = wanted.rows == 1 ? wanted.cols : wanted.rows;
  const bool of_a_vector =
      wanted.batch != 1 || !axes.rows || !axes.cols || file.rank < 2 || file.is_text();
  const bool as_rows = of_a_vector && has.rows == wanted.batch && has.cols == length;
  const bool as_list = file.is_text() && wanted.batch == 1 && has.cols == 1 && has.rows == length;
  if (!as_rows && !as_list) return false;
  if (has.rows != wanted.batch) transpose(file);
  has = {1, has.cols, has.cols * has.col_stride, has.col_stride, 0, has.rows, has.row_stride};
  if (wanted.rows != 1) transpose(file);
  return true;
}

/// An input may serve a whole batch.
void fit_to_c(File& file, const char* role, bool is_input, const Files& files,
              const ProductOptions& options) {
  const Layout wanted{.rows = *options.m, .cols = *options.n, .batch = options.batch.value_or(1)};
  if (reshape(file, wanted, files.result_axes(), is_input)) return;
  const Layout& c = file.matrix.layout;
  std::vector<std::string> ways;
  const bool is_c = std::string_view(role).ends_with('C');
  if (is_c && c.batch == wanted.batch && files.a && files.b)
    ways = ways_to_fit(files.a->matrix.layout, files.b->matrix.layout, &c, options);
  if (c.batch == wanted.batch && c.rows == wanted.cols && c.cols == wanted.rows)
    ways.insert(ways.begin(), is_c ? "with C transposed" : "with it transposed");
  throw UsageError("{} and A * B is {}, which do not fit{}", describe(role, file), shape_of(wanted),
                   hint_of(ways));
}

void adopt_extents(ProductOptions& options, const File& file, bool is_a,
                   const std::optional<File>& other) {
  const auto adopt = [&](const char* flag, std::optional<Index>& extent, Index found) {
    if (extent && extent != found)
      throw UsageError("{} is {}, but {}", flag, *extent,
                       describe(is_a ? "A" : "B", file, (is_a ? options.a : options.b).transpose));
    extent = found;
  };
  const Layout& layout = file.matrix.layout;
  adopt(is_a ? "-m" : "-k", is_a ? options.m : options.k, layout.rows);
  adopt(is_a ? "-k" : "-n", is_a ? options.k : options.n, layout.cols);
  if (!is_a && options.groups > 0) return;
  if (layout.batch != 1 || (other && other->matrix.layout.batch == 1))
    adopt("--batch", options.batch, layout.batch);
}

}  // namespace

std::string shape_of(const Layout& layout) {
  const std::string matrix = formatted("{} x {}", layout.rows, layout.cols);
  return layout.batch == 1 ? matrix : formatted("a batch of {} of {}", layout.batch, matrix);
}

std::string shape_of(const File& file) {
  const Layout& layout = file.matrix.layout;
  return file.rank == 1 ? formatted("a vector of {}", layout.rows * layout.cols) : shape_of(layout);
}

void fit_shapes(ProductOptions& options, Files& files) {
  if (files.a) orient(*files.a, options.a, false);
  if (files.b) orient(*files.b, options.b, true);
  if (files.a && files.b) check_inputs(*files.a, *files.b, files.result, options);
  if (files.a) adopt_extents(options, *files.a, true, files.b);
  if (files.b) adopt_extents(options, *files.b, false, files.a);
  if (files.result && files.result->rank >= 2) {
    const Layout& c = files.result->matrix.layout;
    options.m = options.m.value_or(c.rows);
    options.n = options.n.value_or(c.cols);
    options.batch = options.batch.value_or(c.batch);
  }
  if (!options.m || !options.n) return;
  for (const auto& [file, role, is_input] : {std::tuple(&files.result, "C", false),
                                             {&files.initial_c, "the initial C", true},
                                             {&files.gate, "the gate", true},
                                             {&files.residual, "the residual", true},
                                             {&files.pre_activation, "the pre-activation", false}})
    if (*file) fit_to_c(**file, role, is_input, files, options);
}

std::string fit_bias(File& bias, const ProductOptions& options) {
  Layout& has = bias.matrix.layout;
  const std::optional<Index> entries = options.groups > 0 ? options.groups : options.batch;
  if (options.groups > 1 && has.batch == 1 && has.rows == options.groups && has.cols == options.n &&
      (has.rows != options.m || has.cols != 1))
    has = {1, has.cols, has.cols * has.col_stride, has.col_stride, 0, has.rows, has.row_stride};
  const auto per_row = [&] { return has.rows == options.m && has.cols == 1; };
  const auto per_col = [&] { return has.rows == 1 && has.cols == options.n; };
  const std::string given = describe("the bias", bias);
  const bool a_list = bias.is_text() || (bias.rank == 1 && options.n == 1);
  if (a_list && !per_row() && !per_col()) transpose(bias);
  if ((!per_row() && !per_col()) || (has.batch != 1 && has.batch != entries)) {
    throw UsageError(
        "{}, but it must be {} x 1 (one per row) or 1 x {} (one per column), once or for "
        "each product",
        given, options.m.value_or(0), options.n.value_or(0));
  }
  if (bias.rank == 2 && bias.format != matrix_io::FileFormat::npy && options.m == options.n &&
      options.m > 1)
    bias.notes.emplace_back(per_row() ? "taken as one value per row, since it is a column"
                                      : "taken as one value per column");
  return per_row() ? "row" : "col";
}

}  // namespace clgemm::cli
