// A problem in the terms of the tuning file and of explanations, and back.
#include "gemm/tuning/json_fields.hpp"
#include "gemm/tuning/tuning_file.hpp"

#include <algorithm>
#include <bit>

namespace clgemm::engine {
namespace {

constexpr std::array matrices_beside_c{std::pair("gate", &Epilogue::gate),
                                       std::pair("residual", &Epilogue::residual),
                                       std::pair("pre_activation", &Epilogue::pre_activation)};

std::optional<Order> order_named(std::string_view name) {
  if (name == "row") return Order::row_major;
  return name == "col" ? std::optional(Order::col_major) : std::nullopt;
}

Json describe_input(const Side& side, bool by_rows, Index entries) {
  Json input{{"order", by_rows ? "row" : "col"},
             {"aligned", side.form.aligned},
             {"pitched", side.form.pitched},
             {"broadcast", side.form.shared && entries > 1}};
  if (side.form.in_panels) input["panels"] = true;
  if (side.scaling)
    input["scales"] = {{"lines", side.scaling->outer}, {"steps", side.scaling->depth}};
  return input;
}

Side described_input(const Fields& input, Type type, Order along_k, Index entries) {
  Side side{type,
            {.along_k = input.named("order", order_named) == along_k,
             .aligned = input.flag("aligned"),
             .shared = input.flag("broadcast") || entries == 1,
             .pitched = input.flag("pitched"),
             .in_panels = input.has("panels") && input.flag("panels")}};
  if (input.has("scales")) {
    const Fields scales = input.object("scales");
    side.scaling = {static_cast<int>(scales.count("lines", 0, 256)),
                    static_cast<int>(scales.count("steps", 0, 1 << 30))};
  }
  return side;
}

bool do_types_agree(const Problem& problem) {
  const Type a = problem.a.type, b = problem.b.type, c = problem.c.type;
  if (problem.math != F32Math::strict && !has_f32_math(a) && !has_f32_math(b)) return false;
  if (c == Type::i32) return a == Type::i8 && b == a;
  if (c != Type::f32 && !is_16_bit(c)) return (is_double(c) || is_complex(c)) && a == c && b == c;
  const auto mixes = [](Type type) { return sum_type(type) == Type::f32 || type == Type::i8; };
  return mixes(a) && mixes(b);
}

/// The planner counts on what the validation of a call ensures.
void check_like_a_call(const Problem& problem) {
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
  };
  double terms = 1;
  for (const Index extent : {problem.m, problem.n, problem.k, problem.entries()})
    terms *= static_cast<double>(extent);
  require(terms <= 0x1p56, "the product is too large for any device");
  require(do_types_agree(problem), R"("type", "out_type" and "math" do not go together)");
  require(problem.groups == 0 || problem.batch == 1, R"(with "groups", "batch" must be 1)");
  for (const Side& side : {problem.a, problem.b}) {
    require(side.scaling.has_value() == (takes_scales(side.type) && problem.c.type != Type::i32),
            R"("scales" do not go with the types)");
    const auto [outer, depth] = side.scaling.value_or(Scaling{});
    require((outer == 0 || std::has_single_bit(static_cast<unsigned>(outer))) && depth % 32 == 0,
            R"("lines" must be a power of two, and "steps" a multiple of 32)");
    require(problem.k % side.format().block_length == 0, R"("k" must be whole blocks)");
    require(side.form.along_k || !(has_blocks(side.type) || side.form.in_panels),
            "blocks and panels must run along k");
  }
  for (const auto& [key, member] : matrices_beside_c) {
    require(
        !(problem.epilogue.*member) || !(is_complex(problem.c.type) || is_integer(problem.c.type)),
        "matrices beside C need a real floating-point type");
  }
}

}  // namespace

bool is_extended(const Problem& problem) {
  const Type input = problem.a.type, output = problem.c.type;
  return problem.is_coded() || problem.has_extras() || problem.a.form.in_panels ||
         problem.b.form.in_panels || (output != input && output != sum_type(input));
}

Json describe(const Problem& problem) {
  const auto& [a, b, c] = std::tie(problem.a, problem.b, problem.c);
  Json all{
      {"size", {{"m", problem.m}, {"n", problem.n}, {"k", problem.k}, {"batch", problem.batch}}},
      {"type", name_of(a.type)},
      {"out_type", name_of(c.type)},
      {"math", name_of(problem.math)},
      {"a", describe_input(a, a.form.along_k, problem.entries())},
      {"b", describe_input(b, !b.form.along_k, problem.entries())},
      {"c", {{"aligned", c.form.aligned}, {"pitched", c.form.pitched}}},
      {"bias_type", problem.epilogue.bias ? name_of(*problem.epilogue.bias) : "none"},
      {"activation", name_of(problem.epilogue.activation)}};
  if (b.type != a.type) all["b_type"] = name_of(b.type);
  if (problem.groups > 0) all["groups"] = problem.groups;
  for (const auto& [key, member] : matrices_beside_c)
    if (problem.epilogue.*member) all[key] = true;
  return all;
}

Problem described_problem(const Json& description) {
  const Fields fields(description);
  const Fields size = fields.object("size"), c = fields.object("c");
  Problem problem{.m = size.count("m"),
                  .n = size.count("n"),
                  .k = size.count("k"),
                  .batch = size.count("batch"),
                  .groups = fields.has("groups") ? fields.count("groups", 1, 4096) : 0,
                  .math = fields.named("math", f32_math_named)};
  const Type input = fields.named("type", type_named);
  const Type of_b = fields.has("b_type") ? fields.named("b_type", type_named) : input;
  problem.a = described_input(fields.object("a"), input, Order::row_major, problem.entries());
  problem.b = described_input(fields.object("b"), of_b, Order::col_major, problem.entries());
  problem.c = {fields.named("out_type", type_named),
               {true, c.flag("aligned"), problem.batch == 1, c.flag("pitched")}};
  if (fields.text("bias_type") != "none")
    problem.epilogue.bias = fields.named("bias_type", type_named);
  problem.epilogue.activation = fields.named("activation", activation_named);
  for (const auto& [key, member] : matrices_beside_c)
    problem.epilogue.*member = fields.has(key) && fields.flag(key);
  check_like_a_call(problem);
  return problem;
}

}  // namespace clgemm::engine
