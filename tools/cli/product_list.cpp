#include "cli/product_list.hpp"

#include "cli/child.hpp"
#include "cli/device.hpp"
#include "cli/drawn_shapes.hpp"
#include "cli/failure.hpp"
#include "cli/print.hpp"
#include "cli/product.hpp"
#include "core/arithmetic.hpp"
#include "matrix_io/input_file.hpp"
#include "matrix_io/text.hpp"

#include <suites.hpp>

#include <map>
#include <random>

namespace clgemm::cli {
namespace {

using matrix_io::excerpt;
using matrix_io::InputFile;
using matrix_io::trimmed;

/// The next record of a CSV file that holds a value; none at its end. Within quotes, a comma is
/// text and two quotes are one.
Names next_record(InputFile& file) {
  while (const auto line = file.next_line()) {
    if (trimmed(*line).starts_with('#')) continue;
    Names fields(1);
    bool quoted = false;
    for (std::size_t i = 0; i < line->size(); ++i) {
      if (const char letter = (*line)[i]; letter == ',' && !quoted) {
        fields.emplace_back();
      } else if (letter != '"') {
        fields.back() += letter;
      } else if (quoted && line->substr(i, 2) == "\"\"") {
        fields.back() += (*line)[++i];
      } else {
        quoted = !quoted;
      }
    }
    if (quoted) file.fail("a quote is not closed");
    for (std::string& field : fields) field = std::string(trimmed(field));
    if (!std::ranges::all_of(fields, &std::string::empty)) return fields;
  }
  return {};
}

Names read_header(InputFile& file) {
  const Names known{"name", "m", "n", "k", "transpose_a", "transpose_b", "batch"};
  if (file.peek(3) == matrix_io::byte_order_mark) file.take(3);
  Names header = next_record(file);
  std::ranges::transform(header, header.begin(), lower_case);
  for (const char* needed : {"m", "n", "k"}) {
    if (has(header, needed)) continue;
    file.fail(formatted("there is no column {}; the first line names the columns, as in {}", needed,
                        joined(known, ",")));
  }
  for (const std::string& column : header) {
    if (!has(known, column)) {
      warn(formatted("warning: the column {} is ignored, being none of {}", excerpt(column),
                     joined(known, ", ")));
    } else if (std::ranges::count(header, column) > 1) {
      file.fail(formatted("the column {} appears twice", column));
    }
  }
  return header;
}

/// `product` in each of the file's shapes.
std::vector<ListedProduct> read_shapes(InputFile file, ProductOptions product) {
  const Names header = read_header(file);
  std::map<std::string, std::string> values;
  const auto count = [&](const char* column) {
    const Index value = matrix_io::parse_integer(values[column]).value_or(0);
    if (value >= 1) return value;
    file.fail(formatted("{} is {}, not a whole number from 1", column, excerpt(values[column])));
  };
  const auto yes = [&](const char* column) {
    const std::string word = lower_case(values[column]);
    if (word == "1" || word == "true") return true;
    if (word.empty() || word == "0" || word == "false") return false;
    file.fail(formatted("{} is {}, not 0, 1, false or true", column, excerpt(values[column])));
  };
  std::vector<ListedProduct> products;
  for (Names fields; !(fields = next_record(file)).empty();) {
    if (fields.size() != header.size())
      file.fail(formatted("{} values for {} columns", fields.size(), header.size()));
    for (std::size_t i = 0; i < header.size(); ++i) values[header[i]] = fields[i];
    product.m = count("m");
    product.n = count("n");
    product.k = count("k");
    product.a.transpose = yes("transpose_a");
    product.b.transpose = yes("transpose_b");
    product.batch = values["batch"].empty() ? 1 : count("batch");
    if (std::ranges::any_of(values["name"], [](unsigned char c) { return c < ' '; }))
      file.fail(formatted("the name {} holds a control character", excerpt(values["name"])));
    products.push_back({values["name"], product});
  }
  if (products.empty()) file.fail("no shape follows the names of the columns");
  return products;
}

/// A child finds out, since this process may have to fork again.
bool device_is_cpu(const Options& options) try {
  Budget budget(no_limit);
  const auto serve = [&](const Json&) -> Json {
    return {{"kind", Json::parse(describe_device(chosen_device(options)))["kind"]}};
  };
  return Child(serve, budget).ask({})["kind"] == "cpu";
} catch (const Mishap& mishap) {
  throw Failure(Exit::device_failure, formatted("the process that looked for the device {}: {}",
                                                mishap.verdict, mishap.what()));
}

/// Keeps those whose kind is among `parts`, or has a word between dashes that is.
void keep_parts(std::vector<ListedProduct>& products, const std::string& parts) {
  const auto names_of = [](const ListedProduct& product) {
    const std::string kind = product.name.substr(0, product.name.rfind('-'));
    Names names = split(kind, '-');
    names.push_back(kind);
    return names;
  };
  Names known;
  for (const ListedProduct& product : products)
    for (const std::string& name : names_of(product))
      if (!has(known, name)) known.push_back(name);
  const Names wanted = parse_list("--parts", parts, known);
  std::erase_if(products, [&](const ListedProduct& product) {
    return std::ranges::none_of(names_of(product), [&](auto& name) { return has(wanted, name); });
  });
}

std::vector<ListedProduct> draw_products(const ListOptions& options) {
  const bool of_models = options.suite == "models";
  for (const char* flag : {"--a-scales", "--b-scales", "--groups", "--gate", "--residual"}) {
    if (of_models && has(options.own_flags, flag))
      throw UsageError("{} cannot be given with --suite models, whose parts have their own", flag);
  }
  const std::uint64_t seed = options.seed_of_shapes();
  if (!has(options.own_flags, "--seed")) warn(formatted("drawing the shapes of --seed {}", seed));
  auto products =
      (of_models ? draw_models : draw_shapes)(options.product, seed, device_is_cpu(options));
  if (has(options.own_flags, "--parts")) keep_parts(products, options.parts);
  return products;
}

std::vector<ListedProduct> read_products(const ListOptions& options, std::string_view verb) {
  const ProductOptions& product = options.product;
  if (options.is_drawn()) return draw_products(options);
  if (has(options.own_flags, "--parts")) throw UsageError("--parts needs --suite drawn or models");
  if (!options.log.empty()) return read_call_log(options.log);
  if (!options.shapes.empty()) return read_shapes(InputFile(options.shapes), product);
  if (const std::string& suite = options.suite; !suite.empty())
    return read_shapes({suite, suite == "cpu" ? suites::cpu : suites::gpu}, product);
  if (!product.m && !product.n && !product.k)
    throw UsageError("say what to {}: -m, -n and -k, or --shapes, --suite or --log", verb);
  make_product(product);  // It names what is missing.
  return {{"", product}};
}

}  // namespace

std::uint64_t ListOptions::seed_of_shapes() const {
  static const std::uint64_t by_chance = std::random_device()();
  return has(own_flags, "--seed") ? product.seed : by_chance;
}

void add_shape_flags(const Flags& flags, ListOptions& options) {
  flags.choice<std::string>(
      "--suite", options.suite,
      {{"cpu", "cpu"}, {"gpu", "gpu"}, {"drawn", "drawn"}, {"models", "models"}},
      "Built-in shapes, sized for that kind of device, 40 drawn from --seed for this one, or the "
      "products of language models, likewise");
  flags.text("--parts", "KINDS",
             "Of a drawn suite, only these kinds, or words of them: q4_k-m1,fp8",
             [&](const std::string& given) { options.parts = given; });
  flags.excludes("--parts", {"-m", "-n", "-k"});
  flags.file(
      "--shapes", options.shapes,
      "A CSV file with the columns m, n, k and perhaps name, transpose_a, transpose_b, batch");
  flags.excludes("--suite", {"--shapes"});
  for (const char* name : {"--suite", "--shapes"}) {
    flags.excludes(name, {"-m", "-n", "-k", "--batch", "--transpose-a", "--transpose-b", "--lda",
                          "--ldb", "--ldc", "--stride-a", "--stride-b", "--stride-c"});
  }
}

void add_cycle_flag(const Flags& flags, ListOptions& options) {
  flags.text("--cycle", "SIZE",
             "Take turns among copies of the operands that fill so much, as 512M, so that no cache "
             "holds them (0; for --suite models, several times the cache)",
             [&](const std::string& given) {
               const auto bytes = parse_size(given);
               if (!bytes || *bytes > INT64_MAX)
                 throw UsageError("--cycle takes a size such as 0, 512M or 2G, not \"{}\"", given);
               options.cycle_bytes = static_cast<Index>(*bytes);
             });
}

Index bytes_to_cycle(const ListOptions& options, const Device& device, Index sets) {
  // A GPU may report its first level of cache instead of its last.
  const auto cache = static_cast<Index>(device.device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
  const Index usual = options.suite == "models" ? std::max(4 * cache, Index{512} << 20) : 0;
  const Index bytes = options.cycle_bytes.value_or(usual);
  const Index room =
      device.is_cpu() ? platform::physical_memory() : device.facts["global_memory"].get<Index>();
  if (bytes <= room / 2 / sets) return bytes;
  throw UsageError("{} times {} of copies would fill over half of {}; lower --cycle", sets,
                   format_bytes(bytes), format_bytes(room));
}

Index copies_to_cycle(Index bytes, Index bytes_each) {
  return std::clamp<Index>(ceil_div(bytes, std::max<Index>(bytes_each, 1)), 1, 256);
}

void add_list_flags(const Flags& flags, ListOptions& options) {
  add_product_flags(flags, options.product);
  const Flags many = flags.under("Many products");
  add_shape_flags(many, options);
  many.file("--log", options.log, "What your program wrote with CLGEMM_LOG=calls");
  flags.excludes("--log", {"--suite", "--shapes", product_heading, storage_heading});
}

std::vector<ListedProduct> products_of(const ListOptions& options, std::string_view verb) {
  std::vector<ListedProduct> products = read_products(options, verb);
  for (auto& [name, product, calls] : products)
    if (name.empty()) name = formatted("{}x{}x{}", *product.m, *product.n, *product.k);
  return products;
}

Extents extents_of(const ProductOptions& product) {
  return {*product.m, *product.n, *product.k, product.batch.value_or(1)};
}

Index aligned_like(Index model, Index least, Index unit) {
  const Index period = alignment_period * unit;
  return least + ((model - least) % period + period) % period;
}

ProductOptions resized(ProductOptions product, const Extents& extents) {
  auto [m, n, k, batch] = extents;
  const Product old = make_product(product);
  const Index block =
      std::max(format_of(old.a.type).block_length, format_of(old.b.type).block_length);
  if (block > 1) k = aligned_like(old.k(), k, block);
  const auto fit = [&](MatrixOptions& matrix, const Operand& operand, Index rows, Index cols) {
    const Layout& was = operand.layout;
    const Index unit = format_of(operand.type).block_length;
    const Order order = matrix.order.value_or(product.order.value_or(Order::row_major));
    const bool by_rows =
        unit > 1 ? &matrix == &product.a : (order == Order::row_major) != matrix.transpose;
    const bool broadcast = was.batch_stride == 0 && was.batch > 1;
    const Index ld =
        aligned_like(by_rows ? was.row_stride : was.col_stride, by_rows ? cols : rows, unit);
    matrix.ld = ld;
    matrix.offset %= alignment_period * unit;
    matrix.stride =
        broadcast ? 0 : aligned_like(was.batch_stride, ld * (by_rows ? rows : cols), unit);
  };
  fit(product.a, old.a, m, k);
  fit(product.b, old.b, k, n);
  fit(product.c, old.c, m, n);
  std::tie(product.m, product.n, product.k, product.batch) = std::tuple(m, n, k, batch);
  return product;
}

}  // namespace clgemm::cli
