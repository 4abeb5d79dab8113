#include "cli/report.hpp"

#include "core/text.hpp"

#include <cmath>

namespace clgemm::cli {
namespace {

Json to_json(const Operand& operand) {
  const Layout& layout = operand.layout;
  const bool by_rows = layout.col_stride == 1;
  return {{"order", by_rows ? "row" : "col"},
          {"ld", by_rows ? layout.row_stride : layout.col_stride},
          {"offset", layout.offset},
          {"batch_stride", layout.batch_stride},
          {"conjugate", operand.conjugate}};
}

Json to_json(const reference::Comparison& element, Type type) {
  return {{"entry", element.entry},
          {"row", element.row},
          {"col", element.col},
          {"got", number(element.got, type)},
          {"expected", number(element.expected, type)},
          {"error", number(element.error)},
          {"bound", number(element.bound)}};
}

std::string format_position(const Json& element) {
  const auto entry = element["entry"].get<Index>();
  return formatted("{}row {}, column {}", entry == 0 ? "" : formatted("entry {}, ", entry),
                   element["row"].get<Index>(), element["col"].get<Index>());
}

}  // namespace

Json number(double value) {
  return std::isfinite(value) ? Json(value) : Json(formatted("{}", value));
}

Json number(Scalar value, Type type) {
  return is_complex(type) ? Json::array({number(value.real()), number(value.imag())})
                          : number(value.real());
}

std::string format_number(const Json& value, int digits) {
  if (value.is_array())
    return formatted("({}, {})", format_number(value[0], digits), format_number(value[1], digits));
  return value.is_string() ? text(value) : formatted("{:.{}g}", value.get<double>(), digits);
}

Json to_json(const Product& product) {
  Json bias;
  if (product.bias) {
    bias = {{"per", product.bias->layout.cols == product.n() ? "col" : "row"},
            {"type", name_of(product.bias->type)}};
  }
  return {{"type", name_of(product.a.type)},
          {"out_type", name_of(product.c.type)},
          {"math", name_of(product.math)},
          {"m", product.m()},
          {"n", product.n()},
          {"k", product.k()},
          {"batch", product.batch()},
          {"alpha", number(product.alpha, product.a.type)},
          {"beta", number(product.beta, product.a.type)},
          {"a", to_json(product.a)},
          {"b", to_json(product.b)},
          {"c", to_json(product.c)},
          {"bias", bias},
          {"activation", name_of(product.activation)}};
}

Json to_json(const reference::Verdict& verdict, Type type) {
  Json mismatches = Json::array();
  for (const reference::Comparison& element : verdict.mismatches)
    mismatches.push_back(to_json(element, type));
  return {{"right", verdict.right()},
          {"method", name_of(verdict.method)},
          {"screen_loosened", verdict.screen_loosened},
          {"rows", verdict.rows},
          {"rows_recomputed", verdict.rows_recomputed},
          {"rows_unchecked", verdict.rows_unchecked},
          {"wrong", verdict.wrong},
          {"relative_error", number(verdict.relative_error)},
          {"worst", to_json(verdict.worst, type)},
          {"mismatches", mismatches}};
}

void print_device(const Json& facts) {
  print_field("device", formatted("{} ({} {})", text(facts["name"]), text(facts["platform"]),
                                  text(facts["driver"])));
}

std::string format_arithmetic(const Json& product) {
  std::string line = text(product["type"]);
  if (product["out_type"] != product["type"]) line += " to " + text(product["out_type"]);
  if (product["math"] != "strict") line += " with " + text(product["math"]) + " math";
  if (product["beta"] != 0 && product["beta"] != Json::array({0, 0}))
    line += ", beta = " + format_number(product["beta"], 6);
  if (!product["bias"].is_null()) line += ", bias per " + text(product["bias"]["per"]);
  if (product["activation"] != "none") line += ", " + text(product["activation"]);
  return line;
}

void print_product(const Json& product) {
  std::string line = format_arithmetic(product);
  line += formatted(", m = {}, n = {}, k = {}", product["m"].get<Index>(),
                    product["n"].get<Index>(), product["k"].get<Index>());
  if (product["batch"] != 1) line += formatted(", batch of {}", product["batch"].get<Index>());
  line += formatted("; op(A) {}-major, op(B) {}-major, C {}-major", text(product["a"]["order"]),
                    text(product["b"]["order"]), text(product["c"]["order"]));
  print_field("product", line);
}

void print_plan(const Json& plan) {
  if (plan.is_null()) return print_field("plan", "none: there is nothing to compute");
  print_field("plan", text(plan["name"]));
  for (const Json& launch : plan["launches"]) {
    print_field("launch",
                formatted("{}: a grid of {} work-groups, each of {} items", text(launch["kernel"]),
                          joined(launch["groups"].get<std::vector<Index>>(), " x "),
                          joined(launch["group_size"].get<std::vector<Index>>(), " x ")));
  }
  print_field("scratch", format_bytes(plan["scratch_bytes"].get<Index>()));
}

void print_verdict(const Json& verdict) {
  print_field(
      "check",
      formatted("{}{}; {} of {} rows recomputed", text(verdict["method"]),
                verdict["screen_loosened"].get<bool>() ? ", at their worst-case threshold" : "",
                verdict["rows_recomputed"].get<Index>(), verdict["rows"].get<Index>()));
  const Json& worst = verdict["worst"];
  print_field("error",
              formatted("{} against a bound of {}, at {}; relative error in norm {}",
                        format_number(worst["error"], 3), format_number(worst["bound"], 3),
                        format_position(worst), format_number(verdict["relative_error"], 3)));
  std::string count =
      formatted("{}: {} wrong elements", verdict["right"].get<bool>() ? "right" : "WRONG",
                verdict["wrong"].get<Index>());
  if (const auto more = verdict["rows_unchecked"].get<Index>(); more > 0)
    count += formatted(", and {} more suspect rows that were not recomputed", more);
  print_field("verdict", count);
  for (const Json& element : verdict["mismatches"]) {
    print_field(
        "", formatted("{}: {}, not {}", format_position(element), format_number(element["got"], 17),
                      format_number(element["expected"], 17)));
  }
}

}  // namespace clgemm::cli
