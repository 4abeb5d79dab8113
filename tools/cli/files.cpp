#include "cli/files.hpp"

#include "cli/file_shapes.hpp"
#include "cli/product.hpp"
#include "core/text.hpp"

namespace clgemm::cli {
namespace {

using matrix_io::Format;

/// A file that is open. A raw dump waits here until the others have told its type and shape.
struct Source {
  std::string name;
  std::optional<File>& file;
  matrix_io::MatrixSource source;

  void read(const matrix_io::TableOptions& table, const std::optional<matrix_io::RawOptions>& raw) {
    file = File{source.read(table, raw), name};
  }
};

template <class Value>
std::optional<Value> either(const std::optional<Value>& own, const std::optional<Value>& common) {
  return own ? own : common;
}

matrix_io::TableOptions either(const matrix_io::TableOptions& own,
                               const matrix_io::TableOptions& common) {
  return {.separator = either(own.separator, common.separator),
          .decimal_mark = either(own.decimal_mark, common.decimal_mark),
          .header = either(own.header, common.header),
          .index = either(own.index, common.index),
          .skip_lines = either(own.skip_lines, common.skip_lines)};
}

void check_names(const ProductOptions& options, bool random_bias) {
  if (options.a.file.empty() != options.b.file.empty())
    throw UsageError("give two files, A and B, or none and -m, -n and -k for random data");
  if (options.a.file.empty()) return;
  if (options.c.file.empty() && options.beta != 0.0)
    throw UsageError("--beta needs the C to start from: --initial-c FILE");
  if (random_bias) throw UsageError("with files for A and B, --bias takes a file too");
}

/// NumPy has no name for bf16, and saves it as it would any two bytes.
void check_untyped_pairs(const File& file, const ProductOptions& options) {
  if (file.matrix.type != Type::bf16 || file.format != Format::npy) return;
  for (const auto& named : {options.type, options.out_type, options.bias_type})
    if (named == Type::bf16) return;
  throw UsageError(file.name +
                   ": its 2-byte elements have no type; if they are bfloat16, say --type bf16");
}

void adopt_order(MatrixOptions& matrix, const std::optional<File>& file,
                 const ProductOptions& options) {
  if (!file || matrix.order || options.order) return;
  const bool by_rows = (file->matrix.layout.col_stride == 1) != matrix.transpose;
  matrix.order = by_rows ? Order::row_major : Order::col_major;
}

/// The type of a dump of A or B.
std::optional<Type> input_type(const ProductOptions& options, const Files& files) {
  if (options.type) return options.type;
  for (const std::optional<File>* file : {&files.a, &files.b, &files.result})
    if (const auto type = *file ? (*file)->own_type() : std::nullopt; type && type != Type::i32)
      return type;
  return std::nullopt;
}

/// The type of a dump of C, before or after the product.
std::optional<Type> output_type(const ProductOptions& options, const Files& files) {
  if (options.out_type) return options.out_type;
  for (const std::optional<File>* file : {&files.result, &files.initial_c})
    if (const auto type = *file ? (*file)->own_type() : std::nullopt; type && !options.type)
      return type;
  const std::optional<Type> input = input_type(options, files);
  return input == Type::i8 ? Type::i32 : input;
}

/// One value per column, as in NumPy, unless the size says otherwise.
Layout layout_of_bias(const std::string& name, Type type, const Product& product) {
  std::error_code unknown;
  const auto bytes = static_cast<Index>(std::filesystem::file_size(name, unknown));
  const bool per_row =
      product.m() != product.n() && bytes / size_of(type) == product.m() && !unknown;
  return per_row ? Layout::dense(product.m(), 1) : Layout::dense(1, product.n());
}

void read_dumps(std::vector<Source>& dumps, const ProductOptions& options, const Files& files) {
  const std::optional<Type> input = input_type(options, files);
  const std::optional<Type> output = output_type(options, files);
  ProductOptions storage = options;
  storage.bias = "";
  storage.math.reset();
  storage.bias_type.reset();
  for (Source& dump : dumps) {
    const bool is_a = &dump.file == &files.a, is_b = &dump.file == &files.b;
    const bool is_bias = &dump.file == &files.bias;
    const auto type = is_a || is_b ? input : is_bias ? either(options.bias_type, output) : output;
    std::vector<std::string_view> missing;
    if (!type) missing.emplace_back("--type");
    for (const auto& [flag, extent] :
         {std::pair("-m", options.m), std::pair("-n", options.n), std::pair("-k", options.k)})
      if (!extent) missing.emplace_back(flag);
    if (!type || !missing.empty()) {
      throw UsageError(formatted("{} is a raw dump, which does not tell its type or shape: give {}",
                                 dump.name, joined(missing, ", ")));
    }
    const Product product = make_product(storage);
    const Operand& operand = is_a ? product.a : is_b ? product.b : product.c;
    dump.read({}, matrix_io::RawOptions{
                      *type, is_bias ? layout_of_bias(dump.name, *type, product) : operand.layout});
  }
}

std::string notes_of(const Files& files) {
  std::string lines;
  for (const auto* slot : {&files.a, &files.b, &files.result, &files.initial_c, &files.bias}) {
    if (const std::optional<File>& file = *slot; file && !file->notes.empty())
      lines += formatted("\n  {}: {}", file->name, joined(file->notes, "; "));
  }
  return lines;
}

}  // namespace

matrix_io::Axes Files::result_axes() const {
  if (!a || !b) return {};
  return {.batch = a->rank == 3 || b->rank == 3, .rows = a->rank > 1, .cols = b->rank > 1};
}

Files read_files(ProductOptions& options, const std::string& result) {
  const bool random_bias = options.bias == "row" || options.bias == "col";
  check_names(options, random_bias);

  Files files;
  std::vector<Source> dumps;
  const auto read = [&](std::optional<File>& file, const std::string& name,
                        const matrix_io::ReadOptions& own) {
    if (name.empty()) return;
    Source opened{name, file,
                  matrix_io::MatrixSource(name, either(own.format, options.reading.format))};
    if (opened.source.format() == Format::raw) return dumps.push_back(std::move(opened));
    opened.read(either(own.table, options.reading.table), std::nullopt);
    check_untyped_pairs(*file, options);
  };
  read(files.a, options.a.file, options.a.reading);
  read(files.b, options.b.file, options.b.reading);
  read(files.result, result, options.c.reading);
  read(files.initial_c, options.c.file, options.c.reading);
  read(files.bias, random_bias ? "" : options.bias, {});

  try {
    adopt_extents(options, files);
    adopt_order(options.a, files.a, options);
    adopt_order(options.b, files.b, options);
    if (options.m && options.n) fit_outputs(options, files);
    adopt_order(options.c, files.result, options);
    read_dumps(dumps, options, files);
    if (files.bias) options.bias = fit_bias(*files.bias, options);
  } catch (const UsageError& misfit) {
    // What was skipped or kept is often why a shape is off.
    throw UsageError(misfit.what() + notes_of(files));
  }
  return files;
}

}  // namespace clgemm::cli
