#include "cli/flags.hpp"

#include "cli/product.hpp"
#include "exercise/routines.hpp"

#include <cctype>
#include <cstdlib>
#include <utility>

namespace clgemm::cli {
namespace {

template <class Value, std::size_t count>
auto named(const std::array<Value, count>& values) {
  std::vector<std::pair<std::string, Value>> pairs;
  pairs.reserve(count);
  for (const Value value : values) pairs.emplace_back(name_of(value), value);
  return pairs;
}

char parse_separator(const std::string& flag, const std::string& text) {
  for (const auto& [name, separator] :
       {std::pair("comma", ','), std::pair("semicolon", ';'), std::pair("tab", '\t'),
        std::pair("\\t", '\t'), std::pair("space", ' ')})
    if (text == name) return separator;
  const bool in_numbers =
      text.find_first_of(".+-") == 0 || std::isalnum(static_cast<unsigned char>(text[0])) != 0;
  if (text.size() == 1 && !in_numbers) return text[0];
  throw UsageError(
      "{} takes comma, semicolon, tab, space or one character that no number has, not \"{}\"", flag,
      text);
}

void add_reading_flags(const Flags& flags, const std::string& suffix,
                       matrix_io::ReadOptions& reading) {
  using matrix_io::FileFormat;
  matrix_io::TableOptions& table = reading.table;
  const std::vector<std::pair<std::string, bool>> answers{{"yes", true}, {"no", false}};
  const std::string separator = "--separator" + suffix;
  flags.choice(
      "--format" + suffix, reading.format,
      named(std::array{FileFormat::npy, FileFormat::market, FileFormat::table, FileFormat::raw}),
      "Else the content tells");
  flags.text(separator, "comma|semicolon|tab|space|CHAR", "Between a table's columns",
             [=, &table](const std::string& given) {
               table.separator = parse_separator(separator, given);
             });
  flags.choice<char>("--decimal" + suffix, table.decimal_mark, {{"point", '.'}, {"comma", ','}},
                     "A table's decimal mark");
  flags.choice("--header" + suffix, table.header, answers, "Its first row names the columns");
  flags.choice("--index" + suffix, table.index, answers, "Its first column names the rows");
  flags.choice("--comments" + suffix, table.comments, answers,
               "Skip a row named #... or %..., and one of separators alone");
  flags.number("--skip-lines" + suffix, table.skip_lines, Index{0},
               "Lines to pass over at its top");
}

}  // namespace

std::optional<Scalar> parse_scalar(const std::string& text) {
  char* end = nullptr;
  const double first = std::strtod(text.c_str(), &end);
  if (end == text.c_str()) return std::nullopt;
  if (*end == '\0') return first;
  const bool has_both = *end == '+' || *end == '-';
  const Scalar value = has_both ? Scalar(first, std::strtod(end, &end)) : Scalar(0, first);
  return has({"i", "j"}, end) ? std::optional(value) : std::nullopt;
}

Names split(std::string_view text, char separator) {
  Names parts(1);
  for (const char letter : text)
    letter == separator ? parts.emplace_back() : parts.back() += letter;
  return parts;
}

Names parse_list(const std::string& flag, std::string_view given, const Names& known,
                 std::string_view separator) {
  Names names = split(given, ',');
  for (const std::string& name : names)
    if (!has(known, name))
      throw UsageError("{} takes {}, not \"{}\"", flag, joined(known, separator), name);
  return names;
}

Names input_type_names() {
  Names names;
  for (const Type type : all_types)
    if (type != Type::i32) names.emplace_back(name_of(type));
  return names;
}

Names routine_choices() {
  Names names{"level1", "level2", "level3", "extras", "all", "gemm"};
  for (const exercise::Routine& routine : exercise::routines()) names.emplace_back(routine.name);
  return names;
}

void Flags::file(const std::string& name, std::string& target, const std::string& help) const {
  text(name, "FILE", help, [=, &target](const std::string& given) {
    if (given.empty()) throw UsageError(name + " takes a file, but its name is empty");
    target = given;
  });
}

void Flags::scalar(const std::string& name, Scalar& target, const std::string& help) const {
  text(name, "X", help, [=, &target](const std::string& given) {
    const std::optional<Scalar> value = parse_scalar(given);
    if (!value)
      throw UsageError(name + " takes a number such as 2, -0.5 or 1+2i, not \"" + given + '"');
    target = *value;
  });
}

void add_product_flags(const Flags& flags, ProductOptions& product, std::vector<Type>* types) {
  const Flags math = flags.under(product_heading);
  math.number("-m", product.m, Index{0}, "Rows of C");
  math.number("-n", product.n, Index{0}, "Columns of C");
  math.number("-k", product.k, Index{0}, "Terms in each sum");
  math.number("--batch", product.batch, Index{0}, "Products in a strided batch (1)");
  auto operand_types = named(all_types);
  std::erase(operand_types, std::pair<std::string, Type>("i32", Type::i32));
  if (types == nullptr) {
    math.choice("--type", product.type, operand_types, "Of A and B (the files' type, else f32)");
  } else {
    math.text("--type", joined(input_type_names(), "|"),
              "Of A and B (f32); with --routine, one or several: f32,f64",
              [types, &product](const std::string& given) {
                for (const std::string& name : parse_list("--type", given, input_type_names(), "|"))
                  types->push_back(*type_named(name));
                product.type = types->front();
              });
  }
  math.choice("--b-type", product.b_type, operand_types, "Of B alone");
  for (const auto& [flag, matrix, help] :
       {std::tuple("--a-scales", &product.a,
                   "For fp8 and i8: one for all (the default), for each row, or for each block of "
                   "so many rows and steps of k, as 1x128"),
        std::tuple("--b-scales", &product.b, "Likewise, with columns for rows")}) {
    math.text(
        flag, "tensor|line|LINESxSTEPS", help,
        [name = flag, &scales = matrix->scales](const std::string& given) {
          scales = scale_blocks_named(given);
          if (scales) return;
          throw UsageError(
              "{0} takes tensor, line or a block such as 1x128, not \"{1}\"; {0}-file takes a file",
              name, given);
        });
  }
  math.choice(
      "--out-type", product.out_type, named(plain_types),
      "Of C (that of an operand of plain numbers; bf16 for fp8; i32 for i8 without scales)");
  math.choice("--math", product.math, named(all_f32_maths),
              "For f32 and c32 (CLGEMM_F32_MATH, else strict)");
  math.scalar("--alpha", product.alpha, "A number such as 2 or 1+2i (1)");
  math.scalar("--beta", product.beta, "Likewise (0)");
  math.toggle("--transpose-a", product.a.transpose, "op(A) is A transposed");
  math.toggle("--transpose-b", product.b.transpose, "op(B) is B transposed");
  math.toggle("--conjugate-a", product.a.conjugate, "op(A) is conjugated");
  math.toggle("--conjugate-b", product.b.conjugate, "op(B) is conjugated");
  math.text("--bias", "row|col|FILE",
            "One random value per row or per column; for run and check, a file of m x 1 or 1 x n",
            [&](const std::string& value) { product.bias = value; });
  math.choice("--bias-type", product.bias_type, named(plain_types),
              "C's type, or f32 unless C is i32");
  math.choice("--activation", product.activation, named(all_activations),
              "For real types; i8 has only relu");
  math.text("--gate", "random|FILE", "Multiplies what the activation gives; m x n",
            [&](const std::string& value) { product.gate = value; });
  math.text("--residual", "random|FILE", "Is added after that",
            [&](const std::string& value) { product.residual = value; });
  math.toggle("--pre-activation", product.pre_activation,
              "Also store what the activation is given");
  math.text("--groups", "N", "Share A's rows unevenly among so many matrices B; some get none",
            [&](const std::string& given) {
              product.groups = parse_number("--groups", given, 1);
              if (product.groups > 4096)
                throw UsageError("--groups takes at most 4096, not {}", given);
            });

  const Flags storage = flags.under(storage_heading);
  const std::vector<std::pair<std::string, Order>> orders{{"row", Order::row_major},
                                                          {"col", Order::col_major}};
  storage.choice("--order", product.order, orders,
                 "Of all three matrices (a file's own, else row)");
  storage.toggle("--prepare-a", product.a.prepared, "A is weights, which are prepared beforehand");
  storage.toggle("--prepare-b", product.b.prepared, "Likewise for B");
  for (const auto& [letter, matrix] :
       {std::pair("a", &product.a), std::pair("b", &product.b), std::pair("c", &product.c)}) {
    const std::string name = letter;
    const std::string title(1, static_cast<char>(std::toupper(name[0])));
    storage.choice("--order-" + name, matrix->order, orders, "Of " + title + " alone");
    storage.number("--ld" + name, matrix->ld, Index{0}, title + "'s leading dimension");
    storage.number("--offset-" + name, matrix->offset, Index{0},
                   "Where " + title + " starts in its buffer");
    storage.number("--stride-" + name, matrix->stride, Index{0},
                   "From one " + title + " of a batch to the next");
  }
}

void add_reading_flags(const Flags& flags, ProductOptions& product) {
  const Flags math = flags.under(product_heading);
  math.file("--a-scales-file", product.a.scales_file,
            "A's scales, lying as A's file does; their shape tells the blocks");
  math.file("--b-scales-file", product.b.scales_file, "Likewise for B");
  math.file("--group-offsets", product.offsets_file,
            "Each group's first row, and then the last one's end");
  add_reading_flags(flags.under(reading_heading), "", product.reading);
  add_reading_flags(flags.under(unlisted), "-a", product.a.reading);
  add_reading_flags(flags.under(unlisted), "-b", product.b.reading);
  add_reading_flags(flags.under(unlisted), "-c", product.c.reading);
}

void add_map_flag(const Flags& flags, std::string& path) {
  flags.file("--map", path, "Draw where the errors lie, as .png");
}

void add_running_flags(const Flags& flags, Options& options, const Names& wanted) {
  const Flags running = flags.under(running_heading);
  if (has(wanted, "--plan")) {
    running.each("--plan", "PLAN", "Force a family or configuration: tiled:tile_m=64,tile_n=32",
                 [&](const std::string& plan) { options.plans.push_back(plan); });
  }
  const auto take_limit = [&](const std::string& given) {
    options.scratch_limit = parse_size(given);
    if (!options.scratch_limit)
      throw UsageError("--scratch-limit takes a size such as 0, 4096, 64M or 2G, not \"{}\"",
                       given);
  };
  if (has(wanted, "--scratch-limit"))
    running.text("--scratch-limit", "SIZE", "Of scratch memory: bytes, or as 64M; 0 for none",
                 take_limit);
  if (has(wanted, "--seed"))
    running.number("--seed", options.product.seed, std::uint64_t{0},
                   "For the random data (1) and any drawn shapes");
  if (has(wanted, "--out-of-order"))
    running.toggle("--out-of-order", options.out_of_order, "Use an out-of-order queue");
}

}  // namespace clgemm::cli
