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

void check_names(const ProductOptions& options, bool random_bias, bool has_result) {
  if (options.a.file.empty() != options.b.file.empty())
    throw UsageError("give two files, A and B, or none and -m, -n and -k for random data");
  const std::array of_inputs{&options.a.scales_file, &options.b.scales_file, &options.offsets_file};
  if (options.a.file.empty()) {
    for (const std::string* name : of_inputs)
      if (!name->empty()) throw UsageError("{} needs files for A and B too", *name);
    return;
  }
  if (options.c.file.empty() && options.beta != 0.0)
    throw UsageError("--beta needs the C to start from: --initial-c FILE");
  const auto lacks_scales = [](const MatrixOptions& of) {
    return of.scales && of.scales_file.empty() && name_of(*of.scales) != "tensor";
  };
  for (const auto& [is_random, flag, needed] :
       {std::tuple(random_bias, "--bias", "a file"),
        {options.gate == "random", "--gate", "a file"},
        {options.residual == "random", "--residual", "a file"},
        {lacks_scales(options.a), "--a-scales", "--a-scales-file"},
        {lacks_scales(options.b), "--b-scales", "--b-scales-file"},
        {options.groups > 0 && options.offsets_file.empty(), "--groups", "--group-offsets"},
        {has_result && options.pre_activation && options.pre_activation_file.empty(),
         "--pre-activation", "--pre-activation-file"}})
    if (is_random) throw UsageError("with files for A and B, {} takes {} too", flag, needed);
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
  if (product.groups() > 1 && !unknown && bytes / size_of(type) == product.groups() * product.n())
    return Layout::dense(1, product.n(), Order::row_major, product.groups());
  return per_row ? Layout::dense(product.m(), 1) : Layout::dense(1, product.n());
}

/// Scales that are dumped lie as their matrix does.
matrix_io::RawOptions dumped_scales(const std::string& name,
                                    const std::optional<ScaleOperand>& scales, const Operand& of) {
  if (!scales)
    throw UsageError(
        "{} is a raw dump, which does not tell its shape: give --a-scales or --b-scales", name);
  const Layout& at = scales->layout;
  return {Type::f32,
          Layout::dense(at.rows, at.cols,
                        of.layout.col_stride == 1 ? Order::row_major : Order::col_major, at.batch)};
}

void read_dumps(std::vector<Source>& sources, const ProductOptions& options, Files& files) {
  // What the options do not say of the types, the other files may.
  const auto own = [](const std::optional<File>& file) {
    return file ? file->own_type() : std::nullopt;
  };
  std::optional<Type> input = options.type, output = options.out_type;
  for (const std::optional<Type> type :
       {own(files.a), options.b_type ? std::nullopt : own(files.b), own(files.result)})
    if (!input && type != Type::i32) input = type;
  if (!output && (!options.type || is_coded(options)))
    output = either(own(files.result), own(files.initial_c));

  ProductOptions storage = options;
  storage.type = input;
  storage.bias = "";
  storage.math.reset();
  storage.bias_type.reset();
  for (Source& dump : sources) {
    if (!dump.is_dump() || dump.slot == &Files::offsets) continue;
    const auto is = [&](Slot slot) { return dump.slot == slot; };
    std::vector<std::string_view> missing;
    if (!input &&
        (is(&Files::b) ? !options.b_type
                       : is(&Files::a) || !(output || (is(&Files::bias) && options.bias_type))))
      missing.emplace_back("--type");
    for (const auto& [flag, extent] :
         {std::pair("-m", options.m), {"-n", options.n}, {"-k", options.k}})
      if (!extent) missing.emplace_back(flag);
    if (!missing.empty())
      throw UsageError("{} is a raw dump, which does not tell its type or shape: give {}",
                       dump.name, joined(missing, ", "));
    const Product product = make_product(storage);
    check_codes(product);
    matrix_io::RawOptions raw{output.value_or(product.c.type), product.c.layout};
    if (is(&Files::a)) raw = {product.a.type, product.a.layout};
    if (is(&Files::b)) raw = {product.b.type, product.b.layout};
    if (is(&Files::a_scales))
      raw = dumped_scales(dump.name, options.a.scales ? product.a_scales : std::nullopt, product.a);
    if (is(&Files::b_scales))
      raw = dumped_scales(dump.name, options.b.scales ? product.b_scales : std::nullopt, product.b);
    if (is(&Files::bias)) {
      raw.type = options.bias_type.value_or(raw.type);
      raw.layout = layout_of_bias(dump.name, raw.type, product);
    }
    files.*dump.slot = File{dump.source.read({}, raw), dump.name};
  }
}

/// They come before the other dumps, whose sizes depend on them.
void read_groups(std::vector<Source>& sources, ProductOptions& options, Files& files) {
  const auto source = std::ranges::find(sources, &Files::offsets, &Source::slot);
  if (source == sources.end()) return;
  if (source->is_dump()) {
    const Index groups = options.groups > 0 ? options.groups
                         : files.b          ? files.b->matrix.layout.batch
                                            : 0;
    if (groups == 0)
      throw UsageError("{} is a raw dump, which does not tell its length: give --groups",
                       source->name);
    files.offsets =
        File{source->source.read({}, {{Type::i32, Layout::dense(1, groups + 1)}}), source->name};
  }
  const Index groups = count_groups(files.offsets.value());
  if (options.groups > 0 && options.groups != groups)
    throw UsageError("--groups is {}, but the {} offsets of {} make {}", options.groups, groups + 1,
                     source->name, groups);
  options.groups = groups;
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
    const std::optional<Type> type =
        sources[i].slot == &Files::a ? options.type : options.type_of_b();
    if (whole.holds_bytes && type)
      shape.matrix.layout.cols =
          whole.matrix.layout.cols / size_of(*type) * format_of(*type).block_length;
  }
  if (shapes.offsets) options.groups = count_groups(*shapes.offsets);
  if (shapes.offsets && shapes.b && shapes.b->matrix.layout.batch != options.groups) return false;
  fit_shapes(options, shapes);
  if (options.m && options.n && shapes.bias) fit_bias(*shapes.bias, options);
  if (!options.m || !options.n || !options.k) return true;
  // Scales that fit in no reading have a message of their own.
  for (const Source& source : sources) {
    const bool is_b = source.slot == &Files::b_scales;
    if ((is_b || source.slot == &Files::a_scales) && source.readings.all.size() > 1)
      fit_scales((shapes.*source.slot).value(), is_b, options);
  }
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
  for (const auto& [role, file] : {std::pair("a", &a),
                                   {"b", &b},
                                   {"c", &result},
                                   {"initial_c", &initial_c},
                                   {"bias", &bias},
                                   {"a_scales", &a_scales},
                                   {"b_scales", &b_scales},
                                   {"gate", &gate},
                                   {"residual", &residual},
                                   {"pre_activation", &pre_activation},
                                   {"group_offsets", &offsets}})
    if (*file) files.emplace_back(role, &**file);
  return files;
}

matrix_io::Axes Files::result_axes() const {
  if (!a || !b) return {};
  return {.batch = a->rank == 3 || (b->rank == 3 && !offsets),
          .rows = a->rank > 1,
          .cols = b->rank > 1};
}

Files read_files(ProductOptions& options, const std::string& result) {
  const bool random_bias = options.bias == "row" || options.bias == "col";
  check_names(options, random_bias, !result.empty());
  if (!options.a.file.empty()) lay_blocks_along_k(options);
  const auto file_of = [](std::string& source) {
    return source.empty() || source == "random" ? "" : std::exchange(source, "random");
  };
  const std::string gate = file_of(options.gate), residual = file_of(options.residual);
  options.pre_activation |= !options.pre_activation_file.empty();

  // Advice must not name a flag that would apply to another table too.
  const std::array names{options.a.file,
                         options.b.file,
                         result,
                         options.c.file,
                         options.bias,
                         gate,
                         residual,
                         options.a.scales_file,
                         options.b.scales_file,
                         options.offsets_file,
                         options.pre_activation_file};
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
    const std::optional<Type> type = slot == &Files::a   ? options.type
                                     : slot == &Files::b ? options.type_of_b()
                                                         : std::nullopt;
    if (type && matrix_io::is_saved_as_bytes(*type)) one.source.keep_bytes();
    if (!one.is_dump()) one.readings = one.source.readings(table);
  };
  open(&Files::a, options.a.file, options.a.reading, "-a");
  open(&Files::b, options.b.file, options.b.reading, "-b");
  open(&Files::result, result, options.c.reading, "-c");
  open(&Files::initial_c, options.c.file, options.c.reading, "-c");
  open(&Files::bias, random_bias ? "" : options.bias, {}, "");
  open(&Files::a_scales, options.a.scales_file, {}, "");
  open(&Files::b_scales, options.b.scales_file, {}, "");
  open(&Files::gate, gate, {}, "");
  open(&Files::residual, residual, {}, "");
  open(&Files::pre_activation, options.pre_activation_file, {}, "");
  open(&Files::offsets, options.offsets_file, {}, "");

  Files files;
  const Choice choice = choose_readings(sources, options);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].is_dump()) continue;
    auto& [file, flags] = sources[i].readings.all[choice[i]];
    if (!flags.empty()) file.notes.push_back("only with " + flags + " do the shapes fit");
    files.*sources[i].slot = File{std::move(file), sources[i].name};
  }
  adopt_bits(files, options);
  adopt_codes(files, options);

  try {
    read_groups(sources, options, files);
    fit_shapes(options, files);
    adopt_order(options.a, files.a, options);
    adopt_order(options.b, files.b, options);
    adopt_order(options.c, files.result, options);
    read_dumps(sources, options, files);
    if (files.offsets) fit_offsets(*files.offsets, files, options);
    if (files.bias) options.bias = fit_bias(*files.bias, options);
    if (files.a_scales) options.a.scales = fit_scales(*files.a_scales, false, options);
    if (files.b_scales) options.b.scales = fit_scales(*files.b_scales, true, options);
  } catch (const UsageError& misfit) {
    // What was skipped or kept is often why a shape is off.
    std::string message = misfit.what() + hint_on_codes(files);
    for (const auto& [role, file] : files.given())
      if (!file->notes.empty())
        message += formatted("; {}: {}", file->name, joined(file->notes, ", "));
    throw UsageError(message);
  }
  return files;
}

}  // namespace clgemm::cli
