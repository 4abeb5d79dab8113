#include "cli/bench/routines.hpp"

#include "cli/report.hpp"

#include <sstream>

namespace clgemm::cli {
namespace {

using exercise::Spec;
using enum Routine::Kind;

/// `op_a` and `op_b` may conjugate, `transpose` never does, and `adjoint` always. `width` is that
/// of a band with a triangle.
constexpr Routine routines[] = {
    {"swap", "level1", vector, "n x y"},
    {"scal", "level1", vector, "n alpha x"},
    {"copy", "level1", vector, "n x y"},
    {"axpy", "level1", vector, "n alpha x y"},
    {"rot", "level1", vector, "n x y cosine sine"},
    {"rotg", "level1", scalars, "a b c s"},
    {"rotm", "level1", vector, "n x y param"},
    {"rotmg", "level1", scalars, "d1 d2 x1 y1 param"},
    {"dot", "level1", vector, "n x y result"},
    {"dotc", "level1", vector, "n x y result"},
    {"sum", "level1", vector, "n x result"},
    {"asum", "level1", vector, "n x result"},
    {"nrm2", "level1", vector, "n x result"},
    {"iamax", "level1", vector, "n x result"},
    {"iamin", "level1", vector, "n x result"},
    {"imax", "level1", vector, "n x result"},
    {"imin", "level1", vector, "n x result"},

    {"gemv", "level2", dense, "order op_a m n alpha A x beta y"},
    {"gbmv", "level2", banded, "order op_a m n below above alpha A x beta y"},
    {"symv", "level2", dense, "order triangle n alpha A x beta y"},
    {"sbmv", "level2", banded, "order triangle n width alpha A x beta y"},
    {"spmv", "level2", packed, "order triangle n alpha A x beta y"},
    {"hemv", "level2", dense, "order triangle n alpha A x beta y"},
    {"hbmv", "level2", banded, "order triangle n width alpha A x beta y"},
    {"hpmv", "level2", packed, "order triangle n alpha A x beta y"},
    {"trmv", "level2", dense, "order triangle op_a diagonal n A x"},
    {"tbmv", "level2", banded, "order triangle op_a diagonal n width A x"},
    {"tpmv", "level2", packed, "order triangle op_a diagonal n A x"},
    {"trsv", "level2", dense, "order triangle op_a diagonal n A x"},
    {"tbsv", "level2", banded, "order triangle op_a diagonal n width A x"},
    {"tpsv", "level2", packed, "order triangle op_a diagonal n A x"},
    {"ger", "level2", dense, "order m n alpha x y A"},
    {"gerc", "level2", dense, "order m n alpha x y A"},
    {"syr", "level2", dense, "order triangle n alpha x A"},
    {"spr", "level2", packed, "order triangle n alpha x A"},
    {"her", "level2", dense, "order triangle n real_alpha x A"},
    {"hpr", "level2", packed, "order triangle n real_alpha x A"},
    {"syr2", "level2", dense, "order triangle n alpha x y A"},
    {"spr2", "level2", packed, "order triangle n alpha x y A"},
    {"her2", "level2", dense, "order triangle n alpha x y A"},
    {"hpr2", "level2", packed, "order triangle n alpha x y A"},

    {"symm", "level3", product, "order side triangle m n alpha A B beta C"},
    {"hemm", "level3", product, "order side triangle m n alpha A B beta C"},
    {"syrk", "level3", product, "order triangle transpose n k alpha A beta C"},
    {"herk", "level3", product, "order triangle adjoint n k real_alpha A real_beta C"},
    {"syr2k", "level3", product, "order triangle transpose n k alpha A B beta C"},
    {"her2k", "level3", product, "order triangle adjoint n k alpha A B real_beta C"},
    {"trmm", "level3", product, "order side triangle op_a diagonal m n alpha A B"},
    {"trsm", "level3", product, "order side triangle op_a diagonal m n alpha A B"},

    {"had", "extras", vector, "n alpha x y beta z"},
    {"omatcopy", "extras", dense, "order op_a m n alpha A B"},
    {"axpy_list", "extras", list, "n alpha x y"},
    {"gemm_list", "extras", list, "order op_a op_b m n k alpha A B beta C"},
    {"im2col", "extras", window, "order k window image columns"},
    {"col2im", "extras", window, "order k window columns beta image"},
    {"convgemm", "extras", window, "order m k window kernels image result"},
};

/// Flags that only some routines have a use for, and the arguments that they set.
struct FlagUse {
  std::string_view flag, arguments;
};
constexpr FlagUse flag_uses[] = {
    {"-m", "m"},
    {"-n", "n"},
    {"-k", "k"},
    {"--alpha", "alpha real_alpha cosine"},
    {"--beta", "beta real_beta sine"},
    {"--order", "order"},
    {"--transpose-a", "op_a transpose adjoint"},
    {"--all-transposes", "op_a transpose adjoint"},
    {"--transpose-b", "op_b"},
    {"--out-type", "C result"},
    {"--conjugate", "op_a"},
    {"--side", "side"},
    {"--triangle", "triangle"},
    {"--unit-diagonal", "diagonal"},
    {"--below", "below width"},
    {"--above", "above width"},
    {"--increment-x", "x"},
    {"--increment-y", "y"},
    {"--image", "window"},
    {"--window", "window"},
    {"--window-padding", "window"},
    {"--window-stride", "window"},
    {"--window-dilation", "window"},
    {"--window-flipped", "window"},
};

constexpr std::string_view flags_of_all[] = {
    "--routine", "--type",    "--types", "--math", "--batch",        "--against",
    "--rounds",  "--measure", "--plan",  "--seed", "--scratch-limit"};

bool uses(const Routine& routine, std::string_view flag) {
  const auto* use = std::ranges::find(flag_uses, flag, &FlagUse::flag);
  return use != std::end(flag_uses) &&
         std::ranges::any_of(split(use->arguments, ' '),
                             [&](const std::string& argument) { return routine.has(argument); });
}

bool is_in(const Routine& routine, std::string_view name) {
  return name == routine.name || name == routine.group || name == "all";
}

std::vector<const Routine*> routines_in(const std::vector<std::string>& names) {
  std::vector<const Routine*> chosen;
  for (const std::string& name : names) {
    if (name == "gemm") throw UsageError("--routine gemm cannot be in a list");
    if (std::ranges::none_of(routines, [&](const Routine& one) { return is_in(one, name); })) {
      throw UsageError(
          formatted("--routine takes level1, level2, level3, extras, all, gemm, {}, not \"{}\"",
                    joined(exercise::routine_names(), ", "), name));
    }
    for (const Routine& routine : routines)
      if (is_in(routine, name) && std::ranges::count(chosen, &routine) == 0)
        chosen.push_back(&routine);
  }
  return chosen;
}

/// "3x5", or "3" for both.
void add_window_flag(const Flags& flags, const std::string& name, Window& window,
                     Index clgemm_window_axis::*member, int least, const std::string& help) {
  flags.text(name, "HxW", help, [=, &window](const std::string& given) {
    const std::size_t cross = given.find('x');
    window.height.*member = parse_number(name, given.substr(0, cross), least);
    window.width.*member = parse_number(name, given.substr(cross + 1), least);
  });
}

void add_increment_flag(const Flags& flags, const std::string& name, Index& increment,
                        const std::string& help) {
  flags.text(name, "N", help, [=, &increment](const std::string& given) {
    increment = parse_number(name, given, -std::numeric_limits<int>::max());
    if (increment == 0) throw UsageError(name + " cannot be 0");
  });
}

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
  if (!uses(routine, "--alpha")) call.alpha = 1;
  if (!uses(routine, "--beta")) call.beta = 0;
  if (!is_complex(call.type) && (call.alpha.imag() != 0 || call.beta.imag() != 0))
    throw UsageError(formatted("--alpha and --beta must be real for {}", name_of(call.type)));
}

Spec call_of(const Routine& routine, Type type, const BenchOptions& options, bool on_cpu) {
  const ProductOptions& given = options.product;
  Spec call = options.routine.call;
  call.routine = routine.name;
  call.type = type;
  if (uses(routine, "--out-type")) call.out = given.out_type;
  // The one order that every peer has.
  call.order = given.order.value_or(routine.kind == window ? Order::row_major : Order::col_major);
  call.transpose_a = given.a.transpose && uses(routine, "--transpose-a");
  call.transpose_b = given.b.transpose && uses(routine, "--transpose-b");
  call.conjugate = call.conjugate && uses(routine, "--conjugate");
  call.unit_diagonal = call.unit_diagonal && uses(routine, "--unit-diagonal");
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
  if (options.product.type) types = {*options.product.type};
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
      if ((!a || uses(routine, "--transpose-a")) && (!b || uses(routine, "--transpose-b")))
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

bool Routine::has(std::string_view argument) const {
  return std::ranges::count(split(arguments, ' '), argument) > 0;
}

bool Routine::computes() const { return has("C") || has("kernels") || kind == product; }

const Routine& routine_named(std::string_view name) {
  return *routines_in({std::string(name)}).front();
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text) + separator};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

void add_routine_flags(const Flags& flags, RoutineOptions& options) {
  flags.text("--routine", "NAMES",
             "BLAS's names without the type, such as gemv,trsm; level1, level2, level3, extras or "
             "all (gemm)",
             [&](const std::string& names) {
               if (names != "gemm") options.names = split(names, ',');
             });
  const Flags own = flags.under(routine_heading);
  own.text("--types", "TYPES", "Several in place of --type: f32,f64", [&](const std::string& all) {
    for (const std::string& name : split(all, ',')) {
      const std::optional<Type> type = type_named(name);
      if (!type) throw UsageError(formatted("--types takes those of --type, not \"{}\"", name));
      options.types.push_back(*type);
    }
  });
  flags.excludes("--types", {"--type"});

  Spec& call = options.call;
  own.choice<Side>("--side", call.side, {{"left", Side::left}, {"right", Side::right}},
                   "Where A stands in a product (left)");
  own.choice<Triangle>("--triangle", call.triangle,
                       {{"lower", Triangle::lower}, {"upper", Triangle::upper}},
                       "The one that is stored (lower)");
  own.toggle("--unit-diagonal", call.unit_diagonal, "A triangular A has ones on its diagonal");
  own.toggle("--conjugate", call.conjugate, "What is transposed is conjugated too");
  own.number("--below", options.below, 0, "A band's diagonals below the main one (256)");
  own.number("--above", options.above, 0, "And above it (256)");
  add_increment_flag(own, "--increment-x", call.increment_x, "Between x's elements (1)");
  add_increment_flag(own, "--increment-y", call.increment_y, "Between y's (1)");

  using Axis = clgemm_window_axis;
  constexpr Axis usual{.image = 224, .kernel = 3, .padding = 1, .stride = 1, .dilation = 1};
  call.window = {usual, usual, 0};
  add_window_flag(own, "--image", call.window, &Axis::image, 1,
                  "Pixels, with -k channels and -m filters (224x224)");
  add_window_flag(own, "--window", call.window, &Axis::kernel, 1, "Taps (3x3)");
  add_window_flag(own, "--window-padding", call.window, &Axis::padding, 0, "On each side (1x1)");
  add_window_flag(own, "--window-stride", call.window, &Axis::stride, 1, "Between places (1x1)");
  add_window_flag(own, "--window-dilation", call.window, &Axis::dilation, 1, "Between taps (1x1)");
  own.toggle("--window-flipped", options.flipped, "A true convolution");
}

void check_routine_flags(const BenchOptions& options) {
  const std::vector<const Routine*> chosen = routines_in(options.routine.names);
  for (const std::string& flag : options.own_flags) {
    if (std::ranges::count(flags_of_all, flag) == 0 &&
        std::ranges::none_of(chosen, [&](const Routine* one) { return uses(*one, flag); }))
      throw UsageError(formatted("{} cannot be given with --routine {}", flag,
                                 joined(options.routine.names, ",")));
  }
  if (options.measure == Measure::first_call)
    throw UsageError("--measure first-call is for GEMM alone");
  for (const std::string& peer : options.against.value_or(std::vector<std::string>{}))
    if (peer == "f32" || peer == "bare")
      throw UsageError(formatted("--against {} is for GEMM alone", peer));
  const ProductOptions& given = options.product;
  for (const std::optional<Index>& size : {given.m, given.n, given.k, given.batch})
    if (size == 0) throw UsageError("an empty call has no speed");
  for (const auto& axis : {options.routine.call.window.height, options.routine.call.window.width})
    if (axis.dilation * (axis.kernel - 1) >= axis.image + 2 * axis.padding)
      throw UsageError("the window does not fit in the image and its padding");
  if (options.routine.call.conjugate && !given.a.transpose && !given.b.transpose &&
      !options.all_transposes)
    throw UsageError("--conjugate needs a matrix that is transposed");
}

void refuse_routine_flags(const BenchOptions& options) {
  const Routine& like_gemm = routine_named("gemm_list");
  for (const std::string& flag : options.own_flags) {
    const bool of_some = std::ranges::count(flag_uses, flag, &FlagUse::flag) > 0;
    if (flag == "--types" || flag == "--conjugate" || (of_some && !uses(like_gemm, flag)))
      throw UsageError(flag + " needs --routine, with another routine than gemm");
  }
}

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
    if (uses(routine, flag)) json[key] = value;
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
