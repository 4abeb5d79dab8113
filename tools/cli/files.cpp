#include "cli/files.hpp"

#include <algorithm>
#include <filesystem>

namespace clgemm::cli {
namespace {

using matrix_io::FileFormat;
using Slot = std::optional<File> Files::*;

/// A file that is open. A raw dump waits here until the others have told its type and shape, and a
/// table that reads in several ways until they have chosen one.
struct Source {
  std::string name;
  Slot slot;
  matrix_io::MatrixSource source;
  matrix_io::Readings readings{};

  bool is_dump() const { return source.format() == FileFormat::raw; }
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
          .skip_lines = either(own.skip_lines, common.skip_lines),
          .comments = either(own.comments, common.comments)};
}

void check_names(const ProductOptions& options, bool random_bias) {
  if (options.a.file.empty() != options.b.file.empty())
    throw UsageError("give two files, A and B, or none and -m, -n and -k for random data");
  if (options.a.file.empty()) return;
  if (options.c.file.empty() && options.beta != 0.0)
    throw UsageError("--beta needs the C to start from: --initial-c FILE");
  if (random_bias) throw UsageError("with files for A and B, --bias takes a file too");
}

void adopt_order(MatrixOptions& matrix, const std::optional<File>& file,
                 const ProductOptions& options) {
  if (!file || matrix.order || options.order) return;
  const bool by_rows = (file->matrix.layout.col_stride == 1) != matrix.transpose;
  matrix.order = by_rows ? Order::row_major : Order::col_major;
}

/// One value per column, as in NumPy, unless the size says otherwise.
Layout layout_of_bias(const std::string& name, Type type, const Product& product) {
  std::error_code unknown;
  const auto bytes = static_cast<Index>(std::filesystem::file_size(name, unknown));
  const bool per_row =
      product.m() != product.n() && bytes / size_of(type) == product.m() && !unknown;
  return per_row ? Layout::dense(product.m(), 1) : Layout::dense(1, product.n());
}

void read_dumps(std::vector<Source>& sources, const ProductOptions& options, Files& files) {
  // What the options do not say of the types, the other files may.
  const auto own = [](const std::optional<File>& file) {
    return file ? file->own_type() : std::nullopt;
  };
  std::optional<Type> input = options.type, output = options.out_type;
  for (const std::optional<Type> type : {own(files.a), own(files.b), own(files.result)})
    if (!input && type != Type::i32) input = type;
  if (!output && !options.type) output = either(own(files.result), own(files.initial_c));
  if (!output) output = input == Type::i8 ? Type::i32 : input;

  ProductOptions storage = options;
  storage.bias = "";
  storage.math.reset();
  storage.bias_type.reset();
  for (Source& dump : sources) {
    if (!dump.is_dump()) continue;
    const bool is_a = dump.slot == &Files::a, is_b = dump.slot == &Files::b;
    const bool is_bias = dump.slot == &Files::bias;
    const auto type = is_a || is_b ? input : is_bias ? either(options.bias_type, output) : output;
    std::vector<std::string_view> missing;
    if (!type) missing.emplace_back("--type");
    for (const auto& [flag, extent] :
         {std::pair("-m", options.m), {"-n", options.n}, {"-k", options.k}})
      if (!extent) missing.emplace_back(flag);
    if (!missing.empty())
      throw UsageError("{} is a raw dump, which does not tell its type or shape: give {}",
                       dump.name, joined(missing, ", "));
    const Product product = make_product(storage);
    const Operand& operand = is_a ? product.a : is_b ? product.b : product.c;
    const Layout layout = is_bias ? layout_of_bias(dump.name, *type, product) : operand.layout;
    files.*dump.slot = File{dump.source.read({}, matrix_io::RawOptions{*type, layout}), dump.name};
  }
}

/// Which reading of each source.
using Choice = std::vector<std::size_t>;

bool makes_a_product(const std::vector<Source>& sources, const Choice& choice,
                     ProductOptions options) try {
  Files shapes;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].is_dump()) continue;
    const matrix_io::MatrixFile& whole = sources[i].readings.all[choice[i]].file;
    File& shape = (shapes.*sources[i].slot).emplace();
    shape.matrix.layout = whole.matrix.layout;
    shape.format = whole.format;
    shape.rank = whole.rank;
  }
  fit_shapes(options, shapes);
  if (options.m && options.n && shapes.bias) fit_bias(*shapes.bias, options);
  return true;
} catch (const UsageError&) {
  return false;
}

/// Where tables read in several ways, exactly one choice must have shapes that fit.
Choice choose_readings(const std::vector<Source>& sources, const ProductOptions& options) {
  std::vector<Choice> choices{Choice(sources.size())};
  for (std::size_t i = 0; i < sources.size(); ++i)
    for (const Choice& earlier : std::vector(choices))
      for (std::size_t other = 1; other < sources[i].readings.all.size(); ++other)
        choices.emplace_back(earlier)[i] = other;
  if (choices.size() == 1) return choices[0];

  std::erase_if(choices,
                [&](const Choice& one) { return !makes_a_product(sources, one, options); });
  if (choices.size() == 1) return choices[0];
  std::vector<std::string> doubts;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const auto differs = [&](const Choice& one) { return one[i] != choices[0][i]; };
    if (choices.empty() ? sources[i].readings.all.size() > 1
                        : std::ranges::any_of(choices, differs))
      doubts.push_back(sources[i].readings.refusal());
  }
  throw UsageError(joined(doubts, "; ") +
                   (choices.empty() ? "; but in no reading do the files' shapes fit" : ""));
}

}  // namespace

std::vector<std::pair<const char*, const File*>> Files::given() const {
  std::vector<std::pair<const char*, const File*>> files;
  for (const auto& [role, file] :
       {std::pair("a", &a), {"b", &b}, {"c", &result}, {"initial_c", &initial_c}, {"bias", &bias}})
    if (*file) files.emplace_back(role, &**file);
  return files;
}

matrix_io::Axes Files::result_axes() const {
  if (!a || !b) return {};
  return {.batch = a->rank == 3 || b->rank == 3, .rows = a->rank > 1, .cols = b->rank > 1};
}

Files read_files(ProductOptions& options, const std::string& result) {
  const bool random_bias = options.bias == "row" || options.bias == "col";
  check_names(options, random_bias);

  // Advice must not name a flag that would apply to another table too.
  const std::array names{options.a.file, options.b.file, result, options.c.file, options.bias};
  const auto may_be_table = [](const std::string& name) {
    return !name.empty() &&
           matrix_io::format_by_ending(name).value_or(FileFormat::table) == FileFormat::table;
  };
  const bool has_one_table = std::ranges::count_if(names, may_be_table) == 1;
  std::vector<Source> sources;
  const auto open = [&](Slot slot, const std::string& name, const matrix_io::ReadOptions& own,
                        const char* suffix) {
    if (name.empty()) return;
    Source& one = sources.emplace_back(Source{
        name, slot, matrix_io::MatrixSource(name, either(own.format, options.reading.format))});
    matrix_io::TableOptions table = either(own.table, options.reading.table);
    table.flag_suffix = has_one_table ? "" : suffix;
    if (!one.is_dump()) one.readings = one.source.readings(table);
  };
  open(&Files::a, options.a.file, options.a.reading, "-a");
  open(&Files::b, options.b.file, options.b.reading, "-b");
  open(&Files::result, result, options.c.reading, "-c");
  open(&Files::initial_c, options.c.file, options.c.reading, "-c");
  open(&Files::bias, random_bias ? "" : options.bias, {}, "");

  Files files;
  const Choice choice = choose_readings(sources, options);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].is_dump()) continue;
    auto& [file, flags] = sources[i].readings.all[choice[i]];
    if (!flags.empty()) file.notes.push_back("only with " + flags + " do the shapes fit");
    files.*sources[i].slot = File{std::move(file), sources[i].name};
  }
  adopt_bits(files, options);

  try {
    fit_shapes(options, files);
    adopt_order(options.a, files.a, options);
    adopt_order(options.b, files.b, options);
    adopt_order(options.c, files.result, options);
    read_dumps(sources, options, files);
    if (files.bias) options.bias = fit_bias(*files.bias, options);
  } catch (const UsageError& misfit) {
    // What was skipped or kept is often why a shape is off.
    std::string message = misfit.what();
    for (const auto& [role, file] : files.given())
      if (!file->notes.empty())
        message += formatted("; {}: {}", file->name, joined(file->notes, ", "));
    throw UsageError(message);
  }
  return files;
}

}  // namespace clgemm::cli
