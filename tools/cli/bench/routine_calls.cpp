#include "cli/bench/routine_calls.hpp"

#include "cli/bench/routines.hpp"
#include "cli/report.hpp"

namespace clgemm::cli {
namespace {

using exercise::Spec;
using enum Routine::Kind;

/// Of each extent of an entry of the batch.
Index usual_size(const Routine& routine, const Spec& call, bool on_cpu) {
  constexpr Index large_bytes = Index{256} << 20;
  const Index elements = std::max<Index>(large_bytes / size_of(call.type) / call.batch, 1);
  const auto side_of = [](Index area) {
    const auto side = static_cast<Index>(std::sqrt(area));
    return side < 32 ? side : side / 32 * 32;
  };
  switch (routine.kind) {
    case scalars: return 1;
    case vector: return elements;
    case dense: return side_of(elements);
    case banded: return 32768;
    case packed: return side_of(2 * elements);
    case product: return on_cpu ? 2048 : 4096;
    case list: return routine.has("k") ? 128 : elements;
    case window: return 128;
  }
  return 1;
}

void set_sizes(Spec& call, const Routine& routine, const BenchOptions& options, bool on_cpu) {
  const ProductOptions& given = options.product;
  call.batch = given.batch.value_or(routine.kind == list ? 512 : 1);
  const Index usual = usual_size(routine, call, on_cpu);
  const Index any = given.n.value_or(given.m.value_or(given.k.value_or(usual)));
  if (routine.has("n")) call.n = given.n.value_or(any);
  if (routine.has("k")) call.k = given.k.value_or(routine.kind == window ? usual : any);
  call.m = routine.has("m") ? given.m.value_or(routine.kind == window ? usual : any) : call.n;
  if (routine.kind != banded) return;
  constexpr Index usual_width = 256;
  call.below = options.routine.below.value_or(std::min(usual_width, call.m - 1));
  call.above = options.routine.above.value_or(std::min(usual_width, call.n - 1));
}

/// Where alpha scales in place, the usual values keep the data's size, and no peer can skip them.
void set_scalars(Spec& call, const Routine& routine, const BenchOptions& options) {
  const bool rotates = routine.has("cosine");
  const double usual_alpha = rotates ? 0.6 : routine.name == "scal" ? -1 : 1;
  call.alpha = options.was_given("--alpha") ? options.product.alpha : usual_alpha;
  call.beta = options.was_given("--beta") ? options.product.beta : rotates ? 0.8 : 0;
  if (!routine.uses("--alpha")) call.alpha = 1;
  if (!routine.uses("--beta")) call.beta = 0;
  if (!is_complex(call.type) && (call.alpha.imag() != 0 || call.beta.imag() != 0))
    throw UsageError(formatted("--alpha and --beta must be real for {}", name_of(call.type)));
}

Spec call_of(const Routine& routine, Type type, const BenchOptions& options, bool on_cpu) {
  const ProductOptions& given = options.product;
  Spec call = options.routine.call;
  call.routine = routine.name;
  call.type = type;
  if (routine.uses("--out-type")) call.out = given.out_type;
  // The one order that every peer has.
  call.order = given.order.value_or(routine.kind == window ? Order::row_major : Order::col_major);
  call.transpose_a = given.a.transpose && routine.uses("--transpose-a");
  call.transpose_b = given.b.transpose && routine.uses("--transpose-b");
  call.conjugate = call.conjugate && routine.uses("--conjugate");
  call.unit_diagonal = call.unit_diagonal && routine.uses("--unit-diagonal");
  call.math = has_f32_math(type) ? math_of(given, type) : F32Math::strict;
  call.data = exercise::Data::random;
  call.seed = static_cast<unsigned>(given.seed);
  set_sizes(call, routine, options, on_cpu);
  set_scalars(call, routine, options);
  return call;
}

/// For a real type, such a routine is another by a second name.
bool conjugates(const Routine& routine) {
  return routine.name.ends_with('c') || routine.is_hermitian();
}

std::vector<Type> types_for(const Routine& routine, const BenchOptions& options) {
  std::vector<Type> types = options.routine.types;
  if (types.empty()) return {conjugates(routine) ? Type::c32 : Type::f32};
  const bool named = std::ranges::count(options.routine.names, routine.name) > 0;
  std::erase_if(types, [&](Type type) {
    return !exercise::takes(routine.name, type) ||
           (conjugates(routine) && !is_complex(type) && !named);
  });
  return types;
}

void add_transposes(std::vector<Spec>& calls, Spec call, const Routine& routine) {
  for (const bool a : {false, true}) {
    for (const bool b : {false, true}) {
      call.transpose_a = a;
      call.transpose_b = b;
      if ((!a || routine.uses("--transpose-a")) && (!b || routine.uses("--transpose-b")))
        calls.push_back(call);
    }
  }
}

Json to_json(const clgemm_window_axis& axis) {
  return {{"image", axis.image},
          {"kernel", axis.kernel},
          {"padding", axis.padding},
          {"stride", axis.stride},
          {"dilation", axis.dilation}};
}

const char* name_of(Side side) { return side == Side::left ? "left" : "right"; }
const char* name_of(Triangle triangle) { return triangle == Triangle::lower ? "lower" : "upper"; }

}  // namespace

std::vector<Spec> calls_of(const BenchOptions& options, const Json& facts) {
  std::vector<Spec> calls;
  for (const Routine* routine : routines_in(options.routine.names)) {
    for (const Type type : types_for(*routine, options)) {
      Spec call = call_of(*routine, type, options, facts["kind"] == "cpu");
      call.window.flipped = options.routine.flipped ? 1 : 0;
      options.all_transposes ? add_transposes(calls, call, *routine) : calls.push_back(call);
    }
  }
  if (calls.empty()) {
    throw UsageError(formatted("--routine {} takes none of the types that were asked for",
                               joined(options.routine.names, ",")));
  }
  return calls;
}

double size_of_largest(const Spec& call) {
  const Routine& routine = routine_named(call.routine);
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double m = real(call.m), n = real(call.n), k = real(call.k);
  const auto places = [&](const clgemm_window_axis& axis) {
    return real(axis.image + 2 * axis.padding) / real(axis.stride);
  };
  const auto& [height, width, flipped] = call.window;
  const double increment = real(std::max(std::abs(call.increment_x), std::abs(call.increment_y)));
  double elements = routine.has("x") ? std::max(m, n) * increment : 1;
  const auto count = [&](double others) { elements = std::max(elements, others); };
  if (routine.kind == dense || routine.computes()) count(m * std::max(n, k));
  if (routine.kind == banded) count(std::max(m, n) * real(call.below + call.above + 1));
  if (routine.kind == packed) count(n * n / 2);
  if (routine.has("side")) count(call.side == Side::left ? m * m : n * n);
  if (routine.has("op_b")) count(k * n);
  if (routine.kind == window) {
    const double taps = k * real(height.kernel * width.kernel);
    count(k * real(height.image * width.image));
    count(m * taps);
    count((routine.computes() ? m : taps) * places(height) * places(width));
  }
  return elements * real(call.batch) * size_of(call.type);
}

Json to_json(const Spec& call) {
  const Routine& routine = routine_named(call.routine);
  Json json{{"routine", call.routine}, {"type", name_of(call.type)}, {"batch", call.batch}};
  const auto add = [&](std::string_view flag, const char* key, const Json& value) {
    if (routine.uses(flag)) json[key] = value;
  };
  if (routine.computes()) json["math"] = name_of(call.math);
  if (call.out) json["out_type"] = name_of(*call.out);
  add("-m", "m", call.m);
  add("-n", "n", call.n);
  add("-k", "k", call.k);
  if (routine.kind != list) {
    add("--alpha", "alpha", number(call.alpha, call.type));
    add("--beta", "beta", number(call.beta, call.type));
  }
  add("--order", "order", call.order == Order::row_major ? "row" : "col");
  add("--transpose-a", "transpose_a", call.transpose_a);
  add("--transpose-b", "transpose_b", call.transpose_b);
  add("--conjugate", "conjugate", call.conjugate);
  add("--side", "side", name_of(call.side));
  add("--triangle", "triangle", name_of(call.triangle));
  add("--unit-diagonal", "unit_diagonal", call.unit_diagonal);
  if (routine.has("below") || call.triangle == Triangle::lower) add("--below", "below", call.below);
  if (routine.has("above") || call.triangle == Triangle::upper) add("--above", "above", call.above);
  add("--increment-x", "increment_x", call.increment_x);
  add("--increment-y", "increment_y", call.increment_y);
  add("--window", "window",
      {{"height", to_json(call.window.height)},
       {"width", to_json(call.window.width)},
       {"flipped", call.window.flipped != 0}});
  return json;
}

std::string format_call(const Spec& call) {
  const Json json = to_json(call);
  std::vector<std::string> sizes, words;
  for (const char* key : {"m", "n", "k"})
    if (json.contains(key)) sizes.push_back(json[key].dump());
  if (!sizes.empty()) words.push_back(joined(sizes, "x"));
  if (call.batch > 1) words.push_back(formatted("x{}", call.batch));
  if (json.contains("below")) words.push_back(formatted("-{}", call.below));
  if (json.contains("above")) words.push_back(formatted("+{}", call.above));
  if (json.contains("window")) {
    const auto& [height, width, flipped] = call.window;
    words.push_back(
        formatted("{}x{} on {}x{}", height.kernel, width.kernel, height.image, width.image));
  }
  for (const char* key : {"side", "triangle"})
    if (json.contains(key)) words.push_back(text(json[key]));
  if (call.unit_diagonal) words.emplace_back("unit");
  std::string ops;
  for (const char* key : {"transpose_a", "transpose_b"})
    if (json.contains(key)) ops += json[key] == false ? 'N' : call.conjugate ? 'C' : 'T';
  if (!ops.empty()) words.push_back(ops);
  return joined(words, " ");
}

}  // namespace clgemm::cli
