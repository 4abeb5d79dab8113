// GEMM's cases. Each is a product that `clgemm-cli run` can repeat, and diagnose.
#include "cli/selftest/cases.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "diagnosis/report.hpp"
#include "exercise/small_tiles.hpp"

namespace clgemm::cli::selftest {
namespace {

using diagnosis::text;
using exercise::with_small_tiles;
using enum Type;

constexpr std::array family_names{"packed", "direct", "wgmma", "mma", "skinny", "tiled", "plain"};

/// What a program depends on.
struct Kind {
  Type type;
  std::string_view transposes = "NN";
  bool aligned = false;
  std::optional<Type> out = {};
  const char* bias = "";
  Activation activation = Activation::none;
  bool splits_k = false;
  Order order = Order::row_major;
  std::optional<F32Math> math = {};
};

struct Shape {
  Index m, n, k;
  Index batch = 1;
  bool scaled = false;  ///< With alpha, beta and conjugation.
};

/// A quick test runs the first two on every family, and up to the seventh on plain.
constexpr std::array<Kind, 11> kinds{{
    {.type = f32, .bias = "col"},
    {.type = bf16, .transposes = "TT", .aligned = true, .bias = "row", .activation = relu},
    {.type = f64, .transposes = "TN", .activation = gelu},
    {.type = c32, .transposes = "NT", .splits_k = true},
    {.type = c64, .transposes = "TN", .bias = "row", .order = Order::col_major},
    {.type = f16, .transposes = "NT", .aligned = true, .activation = gelu_tanh, .splits_k = true},
    {.type = i8, .transposes = "NT", .bias = "col", .activation = relu},
    {.type = f32, .transposes = "TT", .aligned = true, .bias = "col", .activation = silu},
    {.type = f32, .transposes = "TN", .bias = "row", .activation = relu, .splits_k = true},
    {.type = f16, .out = f32, .order = Order::col_major},
    {.type = bf16, .transposes = "TN", .aligned = true, .out = f32},
}};

using Shapes = std::array<Shape, 4>;
constexpr Shapes quick_shapes{{{13, 35, 21}, {33, 17, 9, 1, true}, {2, 7, 3}, {5, 3, 37, 3, true}}};
constexpr Shapes full_shapes{
    {{37, 141, 75}, {133, 67, 147, 1, true}, {2, 7, 3}, {21, 5, 70, 3, true}}};

ProductOptions product_of(const Kind& kind, const Shape& shape, std::uint64_t seed) {
  const Index unit = kind.aligned ? 16 : 1;
  // A span has up to 128 steps, and tensor cores take split math from 256 on.
  const Index extra_k = kind.math == F32Math::split ? 256 : kind.splits_k ? 128 : 0;
  const Index m = round_up(shape.m, unit), n = round_up(shape.n, unit);
  const Index k = round_up(shape.k + extra_k, unit);
  const bool complex = is_complex(kind.type);
  const auto matrix = [&](Index rows, Index cols, bool transpose) {
    const Index length = (kind.order == Order::row_major) != transpose ? cols : rows;
    return MatrixOptions{.ld = length + unit,
                         .offset = unit,
                         .transpose = transpose,
                         .conjugate = transpose && complex && shape.scaled};
  };
  return {.m = m,
          .n = n,
          .k = k,
          .batch = shape.batch,
          .type = kind.type,
          .out_type = kind.out,
          .math = kind.math,
          .order = kind.order,
          .a = matrix(m, k, kind.transposes[0] == 'T'),
          .b = matrix(k, n, kind.transposes[1] == 'T'),
          .c = matrix(m, n, false),
          .alpha = shape.scaled ? Scalar(-2, complex ? 1 : 0) : 1,
          .beta = shape.scaled ? Scalar(3, complex ? -1 : 0) : 0,
          .bias = kind.bias,
          .activation = kind.activation,
          .seed = seed};
}

std::string text_of(Scalar z) {
  return z.imag() == 0 ? formatted("{}", z.real()) : formatted("{}{:+}i", z.real(), z.imag());
}

std::string command_for(const ProductOptions& product, const std::string& plan) {
  std::string command = formatted("clgemm-cli run --type {} -m {} -n {} -k {}",
                                  name_of(*product.type), *product.m, *product.n, *product.k);
  const auto add = [&](bool applies, const std::string& flag) {
    if (applies) command += " --" + flag;
  };
  add(product.batch != 1, formatted("batch {}", *product.batch));
  if (product.out_type) add(true, formatted("out-type {}", name_of(*product.out_type)));
  if (product.math) add(true, formatted("math {}", name_of(*product.math)));
  add(product.alpha != 1.0, "alpha=" + text_of(product.alpha));
  add(product.beta != 0.0, "beta=" + text_of(product.beta));
  add(!product.bias.empty(), "bias " + product.bias);
  add(product.activation != Activation::none,
      formatted("activation {}", name_of(product.activation)));
  add(product.order == Order::col_major, "order col");
  for (const auto& [letter, matrix] :
       {std::pair('a', &product.a), std::pair('b', &product.b), std::pair('c', &product.c)}) {
    add(matrix->transpose, formatted("transpose-{}", letter));
    add(matrix->conjugate, formatted("conjugate-{}", letter));
    add(true, formatted("ld{0} {1} --offset-{0} {2}", letter, *matrix->ld, matrix->offset));
  }
  add(product.seed != 1, formatted("seed {}", product.seed));
  add(!plan.empty(), "plan " + plan);
  return command;
}

std::string fault_of(const Device& device, const ProductOptions& options, const std::string& plan) {
  const Workload workload = make_workload(options, [](const Product&) {});
  const Buffers buffers(device, workload);
  Gemm(buffers, workload.product, plan).enqueue();
  const HostMatrix result = buffers.result();
  if (const reference::Verdict verdict = workload.verify(result, workload.product);
      !verdict.right()) {
    if (verdict.undecided()) return "C: its errors cannot be told from rounding";
    const reference::Comparison& first = verdict.mismatches.front();
    return formatted("C: element ({}, {}) of entry {} is {}, but must be {} within {:.3g}",
                     first.row, first.col, first.entry, text_of(first.got), text_of(first.expected),
                     first.bound);
  }
  HostMatrix with_old_gaps = workload.c;
  with_old_gaps.generate(std::bind_front(&HostMatrix::at, &result));
  return with_old_gaps.bytes == result.bytes ? "" : "C: memory between its elements was written";
}

Case case_of(const ProductOptions& product, const std::string& plan) {
  return {"gemm", *product.type, plan.substr(0, plan.find(':')), command_for(product, plan),
          [=](const Device& device) { return fault_of(device, product, plan); }};
}

/// What a program gets that names no plan, its tuning included.
std::vector<ProductOptions> unforced_products(const Json& facts, std::uint64_t seed) {
  // Two large tiles for each compute unit.
  const auto side = static_cast<Index>(128 * std::sqrt(2 * facts["compute_units"].get<double>()));
  const Shape large{side | 5, side | 3, 301, 1, true};
  std::vector<ProductOptions> products;
  for (const Shape& shape : {Shape{5, 7, 3},
                             {3, 7, 5, 2, true},
                             {5, 7, 0, 1, true},
                             {1, 1001, 515},
                             {515, 3, 203},
                             {17, 19, 3001},
                             large})
    products.push_back(product_of({.type = f32}, shape, seed));
  for (const Type type : input_types)
    products.push_back(product_of({.type = type, .aligned = true}, large, seed));
  for (const F32Math math : {F32Math::split, F32Math::tf32})
    products.push_back(product_of({.type = f32, .aligned = true, .math = math}, large, seed));
  return products;
}

/// A kind as the family takes it: once for each of its math modes, or not at all.
std::vector<Kind> kinds_for(std::string_view family, Kind kind) {
  if (family == "wgmma" && is_double(kind.type)) return {};
  if (family == "plain") kind.splits_k = false;
  if (!has_f32_math(kind.type)) return {kind};
  const auto with = [&](F32Math math) {
    kind.math = math;
    return kind;
  };
  if (family.ends_with("mma")) return {with(F32Math::split), with(F32Math::tf32)};
  return {with(F32Math::strict)};
}

/// The family's best configuration for a product. Other shapes can then share its program.
std::string plan_for(const Device& device, const std::string& family, const Kind& kind,
                     const ProductOptions& product, bool quick) {
  if (family == "plain") return family;  // Its configurations have one program.
  std::string plan;
  for (const std::string& start :
       {quick ? with_small_tiles(family) : family, with_small_tiles(family)}) {
    plan = formatted("{}{}split_k={}", start, start == family ? ':' : ',', kind.splits_k ? 3 : 1);
    try {
      return text(device.explain(make_product(product), plan)["plans"][0]["name"]);
    } catch (const Error&) {
      // If the last is refused too, the cases will meet the same error and report it.
    }
  }
  return plan;
}

}  // namespace

std::vector<Family> families_on(const Device& device) {
  // Every family has bf16.
  const Product product = make_product(product_of({.type = bf16}, quick_shapes.front(), 1));
  std::vector<Family> families;
  for (const char* name : family_names) {
    Family& family = families.emplace_back(Family{name});
    try {
      device.explain(product, with_small_tiles(name));
    } catch (const Error& error) {
      if (error.status() != Status::plan_refused) throw;
      // Without the configuration that it starts with.
      const std::string_view message = error.what();
      family.refusal = message.substr(message.find(": ") + 2);
    }
  }
  return families;
}

std::vector<Case> gemm_cases(const Device& device, const std::vector<Family>& families, bool quick,
                             std::uint64_t seed) {
  std::vector<Case> cases;
  if (!quick) {
    for (const ProductOptions& product : unforced_products(device.facts, seed))
      cases.push_back(case_of(product, ""));
  }
  const Shapes& shapes = quick ? quick_shapes : full_shapes;
  for (const auto& [family, refusal] : families) {
    if (!refusal.empty()) continue;
    const std::size_t count = !quick ? kinds.size() : family == "plain" ? input_types.size() : 2;
    for (const Kind& listed : std::span(kinds).first(count)) {
      for (const Kind& kind : kinds_for(family, listed)) {
        const std::string plan =
            plan_for(device, family, kind, product_of(kind, shapes[0], seed), quick);
        for (const Shape& shape : shapes)
          cases.push_back(case_of(product_of(kind, shape, seed), plan));
      }
    }
  }
  return cases;
}

}  // namespace clgemm::cli::selftest
