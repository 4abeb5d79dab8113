#include "cli/call_log.hpp"

#include "cli/product.hpp"
#include "cli/report.hpp"

#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace clgemm::cli {
namespace {

/// The key=value pairs of one call.
class Pairs {
 public:
  explicit Pairs(const std::string& line) {
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      if (const std::size_t equals = word.find('='); equals != std::string::npos)
        values_.emplace(word.substr(0, equals), word.substr(equals + 1));
    }
  }

  const std::string& text(const std::string& key) const {
    const auto found = values_.find(key);
    if (found == values_.end()) throw UsageError(formatted("it has no {}", key));
    return found->second;
  }

  /// The magnitudes of so many whole numbers, separated by commas.
  template <std::size_t count>
  std::array<Index, count> numbers(const std::string& key) const {
    std::array<Index, count> values{};
    const char* next = text(key).c_str();
    for (Index& value : values) {
      const auto [end, failure] = std::from_chars(next, next + std::strlen(next), value);
      if (failure != std::errc{} || *end != (&value == &values.back() ? '\0' : ',') ||
          value == INT64_MIN)
        refuse(key);
      value = std::abs(value);
      next = end + 1;
    }
    return values;
  }

  Index number(const std::string& key) const { return numbers<1>(key)[0]; }

  /// "2" or "1-2i".
  Scalar scalar(const std::string& key) const {
    char* end = nullptr;
    const double real = std::strtod(text(key).c_str(), &end);
    if (end == text(key).c_str()) refuse(key);
    return {real, std::strtod(end, nullptr)};
  }

  template <class Value>
  Value named(const std::string& key, std::optional<Value> (*find)(std::string_view)) const {
    if (const std::optional<Value> value = find(text(key))) return *value;
    refuse(key);
  }

 private:
  [[noreturn]] void refuse(const std::string& key) const {
    throw UsageError(formatted("{}={} makes no sense", key, text(key)));
  }

  std::map<std::string, std::string> values_;
};

MatrixOptions matrix_of(const Pairs& call, const std::string& name, Index rows, Index cols) {
  constexpr Index widest_alignment = 16;
  const auto [row_stride, col_stride, batch_stride] = call.numbers<3>(name + "_strides");
  const bool strided = call.text(name) == "strided";
  const bool by_rows = strided ? col_stride <= row_stride : call.text(name) == "row";
  // A view without a stride of 1 is planned as an unaligned one is, and the options can say that.
  return {.order = by_rows ? Order::row_major : Order::col_major,
          .ld = by_rows ? std::max(row_stride, cols) : std::max(col_stride, rows),
          .offset = strided ? 1 : call.number(name + "_offset") % widest_alignment,
          .stride = strided && batch_stride != 0 ? std::nullopt : std::optional(batch_stride),
          .conjugate = call.number(name + "_conj") != 0};
}

ProductOptions product_of(const Pairs& call) {
  const Index m = call.number("m"), n = call.number("n"), k = call.number("k");
  ProductOptions options{.m = m,
                         .n = n,
                         .k = k,
                         .batch = call.number("batch"),
                         .type = call.named("type", type_named),
                         .out_type = call.named("out", type_named),
                         .math = call.named("math", f32_math_named),
                         .a = matrix_of(call, "a", m, k),
                         .b = matrix_of(call, "b", k, n),
                         .c = matrix_of(call, "c", m, n),
                         .alpha = call.scalar("alpha"),
                         .beta = call.scalar("beta"),
                         .activation = call.named("activation", activation_named)};
  if (call.text("bias") != "none") {
    options.bias = call.text("bias");
    options.bias_type = call.named("bias_type", type_named);
  }
  return options;
}

/// Alike for calls that do the same work.
std::string identity_of(Product product) {
  product.alpha = 1;
  product.beta = product.beta == 0.0 ? 0 : 1;
  return to_json(product).dump();
}

}  // namespace

std::vector<LoggedProduct> read_call_log(const std::string& file) {
  std::ifstream log(file);
  if (!log || std::filesystem::is_directory(file))
    throw UsageError(formatted("cannot read the log {}", file));

  std::vector<LoggedProduct> products;
  std::map<std::string, std::size_t> places;  // by identity, and by line: most lines recur
  std::string line, first_fault;
  Index broken = 0;
  for (Index number = 1; std::getline(log, line); ++number) {
    // The program's own output may have left the line unfinished.
    const std::size_t start = line.rfind("routine=gemm ");
    if (start == std::string::npos || line.find(" plan=system", start) != std::string::npos)
      continue;
    try {
      line.erase(0, start);
      if (!places.contains(line)) {
        const ProductOptions options = product_of(Pairs(line));
        const Product product = make_product(options);
        if (product.flops() == 0 || product.alpha == 0.0) continue;
        const auto [place, is_new] = places.emplace(identity_of(product), products.size());
        if (is_new) products.push_back({options});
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
  if (products.empty()) {
    throw UsageError(
        formatted("{} holds no products; write a log with: CLGEMM_LOG=calls PROGRAM 2> {}", file,
                  shell_word(file)));
  }
  return products;
}

}  // namespace clgemm::cli
