// Reads back what CLGEMM_LOG=calls wrote.
#include "cli/product_list.hpp"
#include "cli/report.hpp"
#include "matrix_io/text.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace clgemm::cli {
namespace {

/// Of a whole number.
std::optional<Index> parse_magnitude(std::string_view text) {
  const std::optional<Index> value = matrix_io::parse_integer(text);
  return value && value != INT64_MIN ? std::optional(std::abs(*value)) : std::nullopt;
}

std::optional<std::array<Index, 3>> parse_strides(std::string_view text) {
  std::vector<Index> strides;
  for (const std::string& part : split(text, ','))
    strides.push_back(parse_magnitude(part).value_or(-1));
  if (strides.size() != 3 || std::ranges::min(strides) < 0) return std::nullopt;
  return std::array{strides[0], strides[1], strides[2]};
}

/// From the key=value pairs of one call.
ProductOptions parse_call(const std::string& line) {
  std::map<std::string, std::string> values;
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    if (const std::size_t equals = word.find('='); equals != std::string::npos)
      values.emplace(word.substr(0, equals), word.substr(equals + 1));
  }
  const auto word = [&](const std::string& key) {
    if (!values.contains(key)) throw UsageError("it has no {}", key);
    return values[key];
  };
  const auto value = [&](const std::string& key, auto parse) {
    if (const auto parsed = parse(word(key))) return *parsed;
    throw UsageError("{}={} makes no sense", key, values[key]);
  };
  const auto count = [&](const std::string& key) { return value(key, parse_magnitude); };
  const auto count_if_any = [&](const std::string& key) {
    return values.contains(key) ? count(key) : 0;
  };
  const auto matrix = [&](const std::string& name, Type type, Index rows,
                          Index cols) -> MatrixOptions {
    const std::string scales_key = name + "_scales";
    const auto scales = values.contains(scales_key)
                            ? std::optional(value(scales_key, scale_blocks_named))
                            : std::nullopt;
    if (word(name) == "panels")
      return {.order = name == "a" ? Order::row_major : Order::col_major,
              .scales = scales,
              .prepared = true};
    const auto [row_stride, col_stride, batch_stride] = value(name + "_strides", parse_strides);
    const bool strided = word(name) == "strided";
    const bool by_rows = strided ? col_stride <= row_stride : word(name) == "row";
    // A view without a stride of 1 is planned as an unaligned one is, and the options can say that.
    return {.order = by_rows ? Order::row_major : Order::col_major,
            .ld = by_rows ? std::max(row_stride, cols) : std::max(col_stride, rows),
            .offset = strided ? 1
                              : count(name + "_offset") %
                                    (alignment_period * format_of(type).block_length),
            .stride = strided && batch_stride != 0 ? std::nullopt : std::optional(batch_stride),
            .conjugate = count(name + "_conj") != 0,
            .scales = scales};
  };
  const Index m = count("m"), n = count("n"), k = count("k");
  const Type input = value("type", type_named), output = value("out", type_named);
  const Type of_b = values.contains("b_type") ? value("b_type", type_named) : input;
  ProductOptions product{.m = m,
                         .n = n,
                         .k = k,
                         .batch = count("batch"),
                         .type = input,
                         .b_type = of_b,
                         .out_type = output,
                         .math = value("math", f32_math_named),
                         .a = matrix("a", input, m, k),
                         .b = matrix("b", of_b, k, n),
                         .c = matrix("c", output, m, n),
                         .alpha = value("alpha", parse_scalar),
                         .beta = value("beta", parse_scalar),
                         .activation = value("activation", activation_named),
                         .gate = count_if_any("gate") != 0 ? "random" : "",
                         .residual = count_if_any("residual") != 0 ? "random" : "",
                         .pre_activation = count_if_any("pre_activation") != 0,
                         .groups = count_if_any("groups")};
  if (word("bias") != "none") {
    product.bias = word("bias");
    product.bias_type = value("bias_type", type_named);
  }
  return product;
}

/// Alike for calls that do the same work.
std::string identity_of(Product product) {
  product.alpha = 1;
  product.beta = product.beta == 0.0 ? 0 : 1;
  return to_json(product).dump();
}

}  // namespace

std::vector<ListedProduct> read_call_log(const std::string& file) {
  std::ifstream log(file);
  if (!log || std::filesystem::is_directory(file)) throw UsageError("cannot read the log {}", file);

  std::vector<ListedProduct> products;
  std::map<std::string, std::size_t> places;  // by identity, and by line: most lines recur
  std::string line, first_fault;
  Index broken = 0;
  for (Index number = 1; std::getline(log, line); ++number) {
    // The program's own output may have left the line unfinished.
    line.erase(0, line.rfind("routine=gemm "));
    if (line.empty() || line.find(" plan=system") != std::string::npos) continue;
    try {
      if (!places.contains(line)) {
        const ProductOptions options = parse_call(line);
        const Product product = make_product(options);
        if (product.flops() == 0 || product.alpha == 0.0 || line.ends_with(" groups=0")) continue;
        const auto [place, is_new] = places.emplace(identity_of(product), products.size());
        if (is_new) products.push_back({"", options, 0});
        places[line] = place->second;
      }
      ++products[places[line]].calls;
    } catch (const UsageError& error) {
      if (broken++ == 0) first_fault = formatted("line {}: {}", number, error.what());
    }
  }
  if (broken > 0)
    warn(formatted("warning: {}: skipped {} broken calls, the first on {}", file, broken,
                   first_fault));
  if (!products.empty()) return products;
  throw UsageError("{} holds no products; write a log with: CLGEMM_LOG=calls PROGRAM 2> {}", file,
                   shell_word(file));
}

}  // namespace clgemm::cli
