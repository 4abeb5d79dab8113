// GEMM's cases. Each is written as the `run` command that repeats it, and diagnoses it. The library
// is asked which kernel families there are, and what each can do.
#include "cli/flags.hpp"
#include "cli/report.hpp"
#include "cli/selftest/selftest.hpp"
#include "core/arithmetic.hpp"
#include "exercise/small_tiles.hpp"

#include <cmath>
#include <map>
#include <span>

namespace clgemm::cli::selftest {
namespace {

/// What a program depends on.
struct Variant {
  Type type;
  const char* flags = "";
  bool aligned = false, splits_k = false;
  std::optional<F32Math> math = {};
  std::optional<Type> weights = {};  ///< B's type, if it is a product of models.

  bool has(std::string_view flag) const { return std::string_view(flags).find(flag) != flag.npos; }
};

constexpr Variant layer(Type activations, Type weights, const char* flags = "", bool aligned = true,
                        bool splits_k = false) {
  return {activations, flags, aligned, splits_k, {}, weights};
}

/// A quick test runs the first two that a family takes, and one of each type on the last resort.
constexpr std::array<Variant, 11> variants{{
    {Type::f32, " --bias col"},
    {Type::bf16, " --transpose-a --transpose-b --bias row --activation relu", true},
    {Type::f64, " --transpose-a --activation gelu"},
    {Type::c32, " --transpose-b", false, true},
    {Type::c64, " --transpose-a --bias row --order col"},
    {Type::f16, " --transpose-b --activation gelu_tanh", true, true},
    {Type::i8, " --transpose-b --bias col --activation relu"},
    {Type::f32, " --transpose-a --transpose-b --bias col --activation silu", true},
    {Type::f32, " --transpose-a --bias row --activation relu", false, true},
    {Type::f16, " --out-type f32 --order col"},
    {Type::bf16, " --transpose-a --out-type f32", true},
}};

/// Each format beside f32 and bf16, each kind of scales, groups, and the matrices beside C.
constexpr std::array layers{
    layer(Type::f32, Type::q4_0),
    layer(Type::bf16, Type::q4_0),
    layer(Type::f32, Type::q4_k, "", false),
    layer(Type::bf16, Type::q4_k, " --bias col --activation silu --gate random", true, true),
    layer(Type::f32, Type::q8_0),
    layer(Type::bf16, Type::q8_0),
    layer(Type::f32, Type::q5_k),
    layer(Type::bf16, Type::q5_k),
    layer(Type::f32, Type::q6_k),
    layer(Type::bf16, Type::q6_k, "", false),
    layer(Type::f32, Type::mxfp4, "", false),
    layer(Type::bf16, Type::mxfp4),
    layer(Type::f16, Type::q4_0, " --out-type f32"),
    layer(Type::f32, Type::f16),
    layer(Type::f32, Type::bf16),
    layer(Type::f32, Type::q4_k, " --prepare-b"),
    layer(Type::bf16, Type::bf16, " --prepare-b"),
    layer(Type::e4m3, Type::e4m3),
    layer(Type::e5m2, Type::e4m3, " --a-scales line --b-scales line --bias col"),
    layer(Type::e4m3, Type::e4m3, " --a-scales 1x128 --b-scales 128x128", true, true),
    layer(Type::bf16, Type::e5m2, " --b-scales 1x32"),
    layer(Type::i8, Type::i8, " --a-scales line --b-scales line"),
    layer(Type::f32, Type::f32, " --groups 5 --bias col", false),
    layer(Type::bf16, Type::bf16, " --groups 9"),
    layer(Type::f32, Type::q4_0, " --groups 3"),
    layer(Type::bf16, Type::mxfp4, " --groups 4 --residual random"),
    layer(Type::e4m3, Type::e4m3, " --groups 4 --a-scales 1x128 --b-scales 128x128"),
    layer(Type::f32, Type::f32,
          " --activation relu --gate random --residual random --pre-activation", false, true),
    layer(Type::bf16, Type::bf16,
          " --activation silu --gate random --residual random --pre-activation"),
};

struct Size {
  Index m, n, k;
  Index batch = 1;
  bool scaled = false;  ///< With alpha, beta and conjugation.
};

using SizeList = std::array<Size, 4>;
constexpr SizeList quick_sizes{
    {{13, 35, 21}, {33, 17, 9, 1, true}, {2, 7, 3}, {5, 3, 37, 3, true}}};
constexpr SizeList full_sizes{
    {{37, 141, 75}, {133, 67, 147, 1, true}, {2, 7, 3}, {21, 5, 70, 3, true}}};
constexpr SizeList layer_sizes{
    {{5, 141, 768}, {1, 67, 512, 1, true}, {133, 35, 512}, {3, 21, 768, 2, true}}};

/// Every matrix gets gaps before it and between its lines.
std::string flags_of(const Variant& variant, const Size& size, std::uint64_t seed = 1) {
  const Index unit = variant.aligned ? 16 : 1;
  // A span has up to 128 steps, and tensor cores take split math from 256 on.
  const Index extra_k = variant.weights                  ? 0
                        : variant.math == F32Math::split ? 256
                        : variant.splits_k               ? 128
                                                         : 0;
  const bool complex = is_complex(variant.type);
  std::string flags =
      formatted("--type {} -m {} -n {} -k {}{}", name_of(variant.type),
                round_up(size.m, variant.weights ? 1 : unit), round_up(size.n, unit),
                round_up(size.k + extra_k, unit), variant.flags);
  if (variant.weights) flags += formatted(" --b-type {} --transpose-b", name_of(*variant.weights));
  if (size.batch != 1 && !variant.has("--groups")) flags += formatted(" --batch {}", size.batch);
  if (variant.math) flags += formatted(" --math {}", name_of(*variant.math));
  if (size.scaled) flags += complex ? " --alpha=-2+1i --beta=3-1i" : " --alpha=-2 --beta=3";
  if (seed != 1) flags += formatted(" --seed {}", seed);
  const Json dense = to_json(make_product(parse_product(flags)));
  for (const std::string letter : {"a", "b", "c"}) {
    if (complex && size.scaled && flags.find("--transpose-" + letter) != flags.npos)
      flags += " --conjugate-" + letter;
    const Index gap =
        unit * (letter == "b" && variant.weights ? format_of(*variant.weights).block_length : 1);
    flags += formatted(" --ld{0} {1} --offset-{0} {2}", letter,
                       round_up(dense[letter]["ld"].get<Index>() + 1, gap), gap);
  }
  return flags;
}

std::string format_scalar(Scalar z) {
  return z.imag() == 0 ? formatted("{}", z.real()) : formatted("{}{:+}i", z.real(), z.imag());
}

std::string fault_of(const Device& device, const std::string& flags, const std::string& plan) {
  const ProductOptions options = parse_product(flags);
  const Workload workload = make_workload(make_product(options), options.seed);
  const Buffers buffers(device, workload);
  buffers.call(plan)();
  const Results results = buffers.results();
  if (const auto verdict = reference::verify(workload.gemm(results), workload.view_of(results.c));
      !verdict.right()) {
    const char* output = verdict.of_pre_activation ? "the pre-activation" : "C";
    if (verdict.undecided())
      return formatted("{}: its errors cannot be told from rounding", output);
    const reference::Comparison& first = verdict.mismatches.front();
    return formatted("{}: element ({}, {}) of entry {} is {}, but must be {} within {:.3g}", output,
                     first.row, first.col, first.entry, format_scalar(first.got),
                     format_scalar(first.expected), first.bound);
  }
  const auto keeps_gaps = [](HostMatrix before, const HostMatrix& after) {
    before.generate(std::bind_front(&HostMatrix::at, &after));
    return before.bytes == after.bytes;
  };
  if (!keeps_gaps(workload.pre_activation, results.pre_activation))
    return "the pre-activation: memory between its elements was written";
  return keeps_gaps(workload.c, results.c) ? "" : "C: memory between its elements was written";
}

Case case_of(const Variant& variant, const Size& size, std::uint64_t seed,
             const std::string& plan) {
  const std::string flags = flags_of(variant, size, seed);
  return {variant.weights ? "models" : "gemm", variant.weights.value_or(variant.type),
          family_of(plan),
          formatted("clgemm-cli run {}{}{}", flags, plan.empty() ? "" : " --plan ", plan),
          [=](const Device& device) { return fault_of(device, flags, plan); }};
}

/// What a program gets that names no plan, its tuning included.
void add_unforced_cases(std::vector<Case>& cases, const Json& facts, std::uint64_t seed) {
  // Two large tiles for each multiprocessor.
  const auto side = static_cast<Index>(128 * std::sqrt(2 * facts["multiprocessors"].get<double>()));
  const Size large{side | 5, side | 3, 301, 1, true};
  for (const Size& size : {Size{5, 7, 3}, Size{3, 7, 5, 2, true}, Size{5, 7, 0, 1, true},
                           Size{1, 1001, 515}, Size{515, 3, 203}, Size{17, 19, 3001}, large})
    cases.push_back(case_of({Type::f32}, size, seed, ""));
  for (const Type type : input_types)
    cases.push_back(case_of({.type = type, .aligned = true}, large, seed, ""));
  for (const F32Math math : {F32Math::split, F32Math::tf32})
    cases.push_back(case_of({.type = Type::f32, .aligned = true, .math = math}, large, seed, ""));
}

void add_unforced_layers(std::vector<Case>& cases, std::span<const Variant> all,
                         std::uint64_t seed) {
  for (const Variant& variant : all)
    for (const Size& size : {Size{1, 1040, 1024}, Size{261, 272, 512}})
      cases.push_back(case_of(variant, size, seed, ""));
}

/// In the planner's order. With k = 0, it declines each of them but the last resort.
Names library_families(const Device& device) {
  const Json explanation = device.explain(make_product({.m = 1, .n = 1, .k = 0}), "");
  Names families;
  for (const char* list : {"declined", "plans"}) {
    for (const Json& entry : explanation[list])
      if (const std::string name = family_of(entry["name"]); !has(families, name))
        families.push_back(name);
  }
  return families;
}

/// What comes of forcing a family on a product.
struct Forcing {
  std::string plan;          ///< Whole if it is legal, so that other sizes share its program.
  std::string refusal;       ///< Empty if it is legal.
  bool is_disowned = false;  ///< The whole family declines such products, for that very reason.
  bool is_offered = false;   ///< It is refused, though the planner offers the family.
};

/// What the planner does with each product, by its flags. All families ask the same.
using Explanations = std::map<std::string, Json>;

Forcing force(const Device& device, Explanations& known, const std::string& family,
              const Variant& variant, const Size& size, bool quick) {
  const std::string flags = flags_of(variant, size);
  Product product = make_product(parse_product(flags));
  product.b.prepared = false;  // That takes a kernel, whose failure is for a case to report.
  const auto resolve = [&](const std::string& plan) {
    return text(device.explain(product, plan)["plans"][0]["name"]);
  };
  Forcing forcing;
  const std::string small = exercise::with_small_tiles(family);
  for (const std::string& start : {quick ? small : family, small}) {
    try {
      forcing = {start};
      if (resolve(start).find("split_k=") != start.npos)
        forcing.plan +=
            formatted("{}split_k={}", start == family ? ':' : ',', variant.splits_k ? 3 : 1);
      return {resolve(forcing.plan)};
    } catch (const Error& error) {
      forcing.refusal = error.what();
    }
  }
  Json& unforced = known[flags];
  if (unforced.is_null()) unforced = device.explain(product, "");
  for (const Json& declined : unforced["declined"])
    forcing.is_disowned |=
        declined["name"] == family && forcing.refusal.ends_with(text(declined["reason"]));
  for (const Json& offered : unforced["plans"])
    forcing.is_offered |= family_of(offered["name"]) == family;
  return forcing;
}

/// Returns why the device cannot run the family at all, in which case it adds nothing. Only what
/// the family itself disowns has no cases. Any other refusal shows: as a failure if the planner
/// would use the family, else as a skipped case.
std::string add_family_cases(std::vector<Case>& cases, const Device& device, Explanations& known,
                             const std::string& family, bool is_last_resort, bool quick,
                             std::span<const Variant> all, std::uint64_t seed) {
  const bool of_models = all.front().weights.has_value();
  const SizeList& sizes = of_models ? layer_sizes : quick ? quick_sizes : full_sizes;
  const std::size_t wanted = !quick ? all.size() : is_last_resort ? input_types.size() : 2;
  Size deepest = sizes[0];  // A plan may have a limit to k.
  deepest.k = std::ranges::max(sizes, {}, &Size::k).k;
  std::vector<Case> own;
  std::set<const Variant*> taken;
  std::string refusal;
  bool should_run = false;
  for (const Variant& listed : all) {
    if (taken.size() == wanted) break;
    // A family without strict f32 is tested in each of the other modes.
    for (const F32Math math : all_f32_maths) {
      Variant variant = listed;
      if (has_f32_math(variant.type)) variant.math = math;
      Forcing forcing{family};
      if (has_type(device, variant.type)) {
        forcing = force(device, known, family, variant, deepest, quick);
        should_run |= forcing.refusal.empty() || forcing.is_offered;
        refusal = forcing.refusal;
      }
      if (is_last_resort) forcing.plan = family;  // Its configurations have one program.
      const bool prepares = variant.has("--prepare-b");
      if (prepares) forcing.plan = family;  // Panels may need another configuration.
      variant.splits_k &= forcing.plan.find("split_k=") != family.npos;
      // A split of k needs scratch memory, which the user may have denied.
      const bool is_broken = forcing.is_offered && !variant.splits_k && !prepares;
      // Few families take many of the formats, and fewer all.
      forcing.is_disowned |= of_models && !forcing.refusal.empty() && !forcing.is_offered;
      if (!forcing.is_disowned) {
        taken.insert(&listed);
        for (const Size& size : sizes)
          own.emplace_back(case_of(variant, size, seed, forcing.plan)).may_be_refused =
              !is_broken || (of_models && &size != sizes.data());
      }
      if (!variant.math || (math == F32Math::strict && !forcing.is_disowned)) break;
    }
  }
  // Without the configuration that it starts with.
  if (!should_run) return refusal.substr(refusal.find(": ") + 2);
  std::ranges::move(own, std::back_inserter(cases));
  return {};
}

}  // namespace

Json add_gemm_cases(std::vector<Case>& cases, const Device& device, bool quick,
                    const Names& weights, std::uint64_t seed) {
  if (!quick) add_unforced_cases(cases, device.facts, seed);
  std::vector<Variant> own_layers;
  std::ranges::copy_if(layers, std::back_inserter(own_layers), [&](const Variant& variant) {
    return has(weights, name_of(*variant.weights));
  });
  if (!quick) add_unforced_layers(cases, own_layers, seed);
  const Names names = library_families(device);
  Explanations known;
  Json families;
  for (const std::string& name : names) {
    families.push_back({{"name", name}});
    const auto add = [&](std::span<const Variant> all) {
      return add_family_cases(cases, device, known, name, name == names.back(), quick, all, seed);
    };
    std::string refusal = add(variants);
    // A quick test has them only for a family that takes nothing else.
    if (!own_layers.empty() && (!quick || !refusal.empty()) && add(own_layers).empty())
      refusal.clear();
    if (!refusal.empty()) families.back()["skipped"] = refusal;
  }
  return families;
}

}  // namespace clgemm::cli::selftest
