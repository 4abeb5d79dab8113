// A problem in the terms of the tuning file and of explanations, and back.
#include "gemm/tuning/json_fields.hpp"
#include "gemm/tuning/tuning_file.hpp"

#include <algorithm>

namespace clgemm::engine {
namespace {

std::optional<Order> order_named(std::string_view name) {
  if (name == "row") return Order::row_major;
  return name == "col" ? std::optional(Order::col_major) : std::nullopt;
}

}  // namespace

Json describe(const Problem& problem) {
  const auto input = [&](const Form& form, bool by_rows) {
    return Json{{"order", by_rows ? "row" : "col"},
                {"aligned", form.aligned},
                {"pitched", form.pitched},
                {"broadcast", form.shared && problem.batch > 1}};
  };
  return {
      {"size", {{"m", problem.m}, {"n", problem.n}, {"k", problem.k}, {"batch", problem.batch}}},
      {"type", name_of(problem.a.type)},
      {"out_type", name_of(problem.c.type)},
      {"math", name_of(problem.math)},
      {"a", input(problem.a.form, problem.a.form.along_k)},
      {"b", input(problem.b.form, !problem.b.form.along_k)},
      {"c", {{"aligned", problem.c.form.aligned}, {"pitched", problem.c.form.pitched}}},
      {"bias_type", problem.epilogue.bias ? name_of(*problem.epilogue.bias) : "none"},
      {"activation", name_of(problem.epilogue.activation)}};
}

Problem described_problem(const Json& description) {
  const Fields fields(description);
  const Fields size = fields.object("size");
  const bool single = size.count("batch") == 1;
  const auto input = [&](const char* key, Order along_k) {
    const Fields form = fields.object(key);
    return Side{fields.named("type", type_named),
                {form.named("order", order_named) == along_k, form.flag("aligned"),
                 form.flag("broadcast") || single, form.flag("pitched")}};
  };
  const Fields c = fields.object("c");
  const Problem problem{.m = size.count("m"),
                        .n = size.count("n"),
                        .k = size.count("k"),
                        .batch = size.count("batch"),
                        .a = input("a", Order::row_major),
                        .b = input("b", Order::col_major),
                        .c = {fields.named("out_type", type_named),
                              {true, c.flag("aligned"), single, c.flag("pitched")}},
                        .epilogue = {fields.text("bias_type") == "none"
                                         ? std::nullopt
                                         : std::optional(fields.named("bias_type", type_named)),
                                     fields.named("activation", activation_named)},
                        .math = fields.named("math", f32_math_named)};

  // The planner counts on what the validation of a call ensures.
  double terms = 1;
  for (const Index extent : {problem.m, problem.n, problem.k, problem.batch})
    terms *= static_cast<double>(extent);
  if (terms > 0x1p56) throw std::runtime_error("the product is too large for any device");
  if (std::ranges::count(input_types, problem.a.type) == 0 ||
      (problem.c.type != problem.sums() &&
       !(problem.c.type == problem.a.type && is_16_bit(problem.a.type))) ||
      (problem.math != F32Math::strict && !has_f32_math(problem.a.type)))
    throw std::runtime_error(R"("type", "out_type" and "math" do not go together)");
  return problem;
}

}  // namespace clgemm::engine
