#include "cli/shapes.hpp"

#include "cli/print.hpp"
#include "matrix_io/input_file.hpp"
#include "matrix_io/text.hpp"

#include <suites.hpp>

#include <map>

namespace clgemm::cli {
namespace {

using matrix_io::excerpt;
using matrix_io::InputFile;
using matrix_io::trimmed;
using Fields = std::vector<std::string>;

constexpr std::array<std::string_view, 7> known_columns{"name",        "m",           "n",    "k",
                                                        "transpose_a", "transpose_b", "batch"};

/// Within quotes, a comma is text and two quotes are one.
Fields split(const InputFile& file, std::string_view line) {
  Fields fields(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (quoted && line.substr(i, 2) == "\"\"") {
      fields.back() += line[++i];
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == ',' && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  if (quoted) file.fail("a quote is not closed");
  for (std::string& field : fields) field = std::string(trimmed(field));
  return fields;
}

/// Skips comments, and lines that hold no value.
std::optional<Fields> next_record(InputFile& file) {
  while (const auto line = file.next_line()) {
    if (trimmed(*line).starts_with('#')) continue;
    Fields fields = split(file, *line);
    if (!std::ranges::all_of(fields, &std::string::empty)) return fields;
  }
  return std::nullopt;
}

Fields read_header(InputFile& file) {
  if (file.peek(3) == matrix_io::byte_order_mark) file.take(3);
  Fields header = next_record(file).value_or(Fields{});
  std::ranges::transform(header, header.begin(), matrix_io::lower_case);
  for (const char* needed : {"m", "n", "k"}) {
    if (std::ranges::count(header, needed) == 0) {
      file.fail(formatted("there is no column {}; the first line names the columns, as in {}",
                          needed, joined(known_columns, ",")));
    }
  }
  for (const std::string& column : header) {
    if (std::ranges::count(known_columns, column) == 0) {
      warn(formatted("warning: the column {} is ignored, being none of {}", excerpt(column),
                     joined(known_columns, ", ")));
    } else if (std::ranges::count(header, column) > 1) {
      file.fail(formatted("the column {} appears twice", column));
    }
  }
  return header;
}

Shape to_shape(const InputFile& file, const Fields& header, const Fields& fields) {
  if (fields.size() != header.size())
    file.fail(formatted("{} values for {} columns", fields.size(), header.size()));
  std::map<std::string, std::string> values;
  for (std::size_t i = 0; i < header.size(); ++i) values[header[i]] = fields[i];

  const auto count = [&](const char* column) {
    const Index value = matrix_io::parse_integer(values[column]).value_or(0);
    if (value < 1)
      file.fail(formatted("{} is {}, not a whole number from 1", column, excerpt(values[column])));
    return value;
  };
  const auto yes = [&](const char* column) {
    const std::string word = matrix_io::lower_case(values[column]);
    if (word == "1" || word == "true") return true;
    if (word.empty() || word == "0" || word == "false") return false;
    file.fail(formatted("{} is {}, not 0, 1, false or true", column, excerpt(values[column])));
  };
  Shape shape{values["name"],
              count("m"),
              count("n"),
              count("k"),
              yes("transpose_a"),
              yes("transpose_b"),
              values["batch"].empty() ? 1 : count("batch")};
  if (shape.name.empty()) shape.name = formatted("{}x{}x{}", shape.m, shape.n, shape.k);
  if (std::ranges::any_of(shape.name, [](unsigned char c) { return c < ' '; }))
    file.fail(formatted("the name {} holds a control character", excerpt(shape.name)));
  return shape;
}

std::vector<Shape> read_shapes(InputFile file) {
  const Fields header = read_header(file);
  std::vector<Shape> shapes;
  while (const auto fields = next_record(file)) shapes.push_back(to_shape(file, header, *fields));
  if (shapes.empty()) file.fail("no shape follows the names of the columns");
  return shapes;
}

}  // namespace

ProductOptions Shape::applied_to(ProductOptions product) const {
  product.m = m;
  product.n = n;
  product.k = k;
  product.batch = batch;
  product.a.transpose = transpose_a;
  product.b.transpose = transpose_b;
  return product;
}

std::vector<Shape> ShapeOptions::read() const {
  if (suite.empty()) return read_shapes(InputFile(file));
  return read_shapes({suite, suite == "cpu" ? suites::cpu : suites::gpu});
}

const std::vector<std::string>& flags_of_one_shape() {
  static const std::vector<std::string> flags{
      "-m",    "-n",    "-k",    "--batch",    "--transpose-a", "--transpose-b",
      "--lda", "--ldb", "--ldc", "--stride-a", "--stride-b",    "--stride-c"};
  return flags;
}

void add_shape_flags(const Flags& flags, ShapeOptions& shapes) {
  flags.choice<std::string>("--suite", shapes.suite, {{"cpu", "cpu"}, {"gpu", "gpu"}},
                            "Built-in shapes, sized for that kind of device");
  flags.file(
      "--shapes", shapes.file,
      "A CSV file with the columns m, n, k and perhaps name, transpose_a, transpose_b, batch");
  flags.excludes("--suite", {"--shapes"});
  for (const char* name : {"--suite", "--shapes"}) flags.excludes(name, flags_of_one_shape());
}

}  // namespace clgemm::cli
