// GEMM's cases. Each is written as the `run` command that repeats it, and diagnoses it. The library
// is asked which kernel families there are, and what each can do.
#include "cli/flags.hpp"
#include "cli/report.hpp"
#include "cli/selftest/selftest.hpp"
#include "core/arithmetic.hpp"
#include "exercise/small_tiles.hpp"

#include <cmath>

namespace clgemm::cli::selftest {
namespace {

/// What a program depends on.
struct Variant {
  Type type;
  const char* flags = "";
  bool aligned = false, splits_k = false;
  std::optional<F32Math> math = {};
};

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

/// Every matrix gets gaps before it and between its lines.
std::string flags_of(const Variant& variant, const Size& size, std::uint64_t seed = 1) {
  const Index unit = variant.aligned ? 16 : 1;
  // A span has up to 128 steps, and tensor cores take split math from 256 on.
  const Index extra_k = variant.math == F32Math::split ? 256 : variant.splits_k ? 128 : 0;
  const bool complex = is_complex(variant.type);
  std::string flags =
      formatted("--type {} -m {} -n {} -k {}{}", name_of(variant.type), round_up(size.m, unit),
                round_up(size.n, unit), round_up(size.k + extra_k, unit), variant.flags);
  if (size.batch != 1) flags += formatted(" --batch {}", size.batch);
  if (variant.math) flags += formatted(" --math {}", name_of(*variant.math));
  if (size.scaled) flags += complex ? " --alpha=-2+1i --beta=3-1i" : " --alpha=-2 --beta=3";
  if (seed != 1) flags += formatted(" --seed {}", seed);
  const Json dense = to_json(make_product(parse_product(flags)));
  for (const std::string letter : {"a", "b", "c"}) {
    if (complex && size.scaled && flags.find("--transpose-" + letter) != flags.npos)
      flags += " --conjugate-" + letter;
    flags += formatted(" --ld{0} {1} --offset-{0} {2}", letter,
                       dense[letter]["ld"].get<Index>() + unit, unit);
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
  const HostMatrix result = buffers.result();
  if (const auto verdict = reference::verify(workload.gemm(), workload.view_of(result));
      !verdict.right()) {
    if (verdict.undecided()) return "C: its errors cannot be told from rounding";
    const reference::Comparison& first = verdict.mismatches.front();
    return formatted("C: element ({}, {}) of entry {} is {}, but must be {} within {:.3g}",
                     first.row, first.col, first.entry, format_scalar(first.got),
                     format_scalar(first.expected), first.bound);
  }
  HostMatrix with_old_gaps = workload.c;
  with_old_gaps.generate(std::bind_front(&HostMatrix::at, &result));
  return with_old_gaps.bytes == result.bytes ? "" : "C: memory between its elements was written";
}

Case case_of(const Variant& variant, const Size& size, std::uint64_t seed,
             const std::string& plan) {
  const std::string flags = flags_of(variant, size, seed);
  return {"gemm", variant.type, family_of(plan),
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

Forcing force(const Device& device, const std::string& family, const Variant& variant,
              const Size& size, bool quick) {
  const Product product = make_product(parse_product(flags_of(variant, size)));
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
  const Json unforced = device.explain(product, "");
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
std::string add_family_cases(std::vector<Case>& cases, const Device& device,
                             const std::string& family, bool is_last_resort, bool quick,
                             std::uint64_t seed) {
  const SizeList& sizes = quick ? quick_sizes : full_sizes;
  const std::size_t wanted = !quick ? variants.size() : is_last_resort ? input_types.size() : 2;
  Size deepest = sizes[0];  // A plan may have a limit to k.
  deepest.k = std::ranges::max(sizes, {}, &Size::k).k;
  std::vector<Case> own;
  std::set<const Variant*> taken;
  std::string refusal;
  bool should_run = false;
  for (const Variant& listed : variants) {
    if (taken.size() == wanted) break;
    // A family without strict f32 is tested in each of the other modes.
    for (const F32Math math : all_f32_maths) {
      Variant variant = listed;
      if (has_f32_math(variant.type)) variant.math = math;
      Forcing forcing{family};
      if (has(device.facts["types"], name_of(variant.type))) {
        forcing = force(device, family, variant, deepest, quick);
        should_run |= forcing.refusal.empty() || forcing.is_offered;
        refusal = forcing.refusal;
      }
      if (is_last_resort) forcing.plan = family;  // Its configurations have one program.
      variant.splits_k &= forcing.plan.find("split_k=") != family.npos;
      // A split of k needs scratch memory, which the user may have denied.
      const bool is_broken = forcing.is_offered && !variant.splits_k;
      if (!forcing.is_disowned) {
        taken.insert(&listed);
        for (const Size& size : sizes)
          own.emplace_back(case_of(variant, size, seed, forcing.plan)).may_be_refused = !is_broken;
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
                    std::uint64_t seed) {
  if (!quick) add_unforced_cases(cases, device.facts, seed);
  const Names names = library_families(device);
  Json families;
  for (const std::string& name : names) {
    families.push_back({{"name", name}});
    const std::string refusal =
        add_family_cases(cases, device, name, name == names.back(), quick, seed);
    if (!refusal.empty()) families.back()["skipped"] = refusal;
  }
  return families;
}

}  // namespace clgemm::cli::selftest
