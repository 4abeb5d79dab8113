#include "cli/report.hpp"

namespace clgemm::cli {
namespace {

Json to_json(const Operand& operand) {
  const Layout& layout = operand.layout;
  const bool by_rows = layout.col_stride == 1;
  return {
      {"order", by_rows ? "row" : "col"}, {"ld", by_rows ? layout.row_stride : layout.col_stride},
      {"offset", layout.offset},          {"batch_stride", layout.batch_stride},
      {"conjugate", operand.conjugate},   {"prepared", operand.prepared}};
}

}  // namespace

Json to_json(const Product& product) {
  Json bias;
  if (product.bias) {
    bias = {{"per", product.bias->layout.cols == product.n() ? "col" : "row"},
            {"type", name_of(product.bias->type)}};
  }
  const auto scales = [](const std::optional<ScaleOperand>& of) {
    return of ? Json(name_of(of->blocks)) : Json();
  };
  return {{"type", name_of(product.a.type)},
          {"b_type", name_of(product.b.type)},
          {"a_scales", scales(product.a_scales)},
          {"b_scales", scales(product.b_scales)},
          {"out_type", name_of(product.c.type)},
          {"math", name_of(product.math)},
          {"m", product.m()},
          {"n", product.n()},
          {"k", product.k()},
          {"batch", product.batch()},
          {"groups", product.groups()},
          {"alpha", number(product.alpha, product.c.type)},
          {"beta", number(product.beta, product.c.type)},
          {"a", to_json(product.a)},
          {"b", to_json(product.b)},
          {"c", to_json(product.c)},
          {"bias", bias},
          {"activation", name_of(product.activation)},
          {"gate", product.gate.has_value()},
          {"residual", product.residual.has_value()},
          {"pre_activation", product.pre_activation.has_value()}};
}

Json to_json(const Files& files) {
  Json json = Json::object();
  for (const auto& [role, file] : files.given())
    json[role] = {{"name", file->name}, {"format", name_of(file->format)}, {"notes", file->notes}};
  return json;
}

std::string format_device(const Json& facts) {
  return format_field("device", format_members("{name} ({platform} {driver})", facts));
}

void print_device(const Json& facts) { print_at_once(stdout, format_device(facts)); }

std::string format_arithmetic(const Json& product) {
  const auto input = [&](const char* type, const char* scales) {
    return text(product[type]) +
           (product[scales].is_null() ? "" : " scaled by " + text(product[scales]));
  };
  const std::string a = input("type", "a_scales"), b = input("b_type", "b_scales");
  std::string line = a == b ? a : a + " times " + b;
  if (product["out_type"] != product["type"]) line += " to " + text(product["out_type"]);
  if (product["math"] != "strict") line += " with " + text(product["math"]) + " math";
  if (product["beta"] != 0 && product["beta"] != Json::array({0, 0}))
    line += ", beta = " + format_number(product["beta"], 6);
  if (!product["bias"].is_null()) line += ", bias per " + text(product["bias"]["per"]);
  if (product["activation"] != "none") line += ", " + text(product["activation"]);
  if (product["gate"] == true) line += ", gate";
  if (product["residual"] == true) line += ", residual";
  if (product["pre_activation"] == true) line += ", pre-activation";
  if (product["a"]["prepared"] == true) line += ", A prepared";
  if (product["b"]["prepared"] == true) line += ", B prepared";
  if (product["groups"] != 0) line += format_members(", {groups} groups", product);
  return line;
}

void print_files(const Json& files) {
  for (const Json& file : files)
    for (const Json& note : file["notes"])
      print_field("file", text(file["name"]) + ": " + text(note));
}

void print_product(const Json& product) {
  const std::string sizes = ", m = {m}, n = {n}, k = {k}";
  const std::string batch = product["batch"] == 1 ? "" : ", batch of {batch}";
  const char* orders = "; op(A) {a/order}-major, op(B) {b/order}-major, C {c/order}-major";
  print_field("product", format_arithmetic(product) + sizes + batch + orders, product);
}

void print_plan(const Json& plan) {
  if (plan.is_null()) return print_field("plan", "none: there is nothing to compute");
  print_field("plan", text(plan["name"]));
  for (const Json& launch : plan["launches"])
    print_field("launch",
                "{kernel}: a grid of {groups: x } work-groups, each of {group_size: x } items",
                launch);
  print_field("scratch", "{scratch_bytes:bytes}", plan);
}

}  // namespace clgemm::cli
