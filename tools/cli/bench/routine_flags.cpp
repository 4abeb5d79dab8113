// The flags of --routine, and the calls that they ask for.
#include "cli/bench/options.hpp"
#include "cli/bench/task.hpp"

namespace clgemm::cli::bench {
namespace {

using exercise::Routine;
using exercise::Spec;
using Kind = Routine::Kind;

constexpr std::string_view flags_of_all[] = {"--routine", "--type",          "--math",    "--batch",
                                             "--against", "--rounds",        "--measure", "--plan",
                                             "--seed",    "--scratch-limit", "--turn-ms"};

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

/// Each once, from the names of routines and groups.
std::vector<const Routine*> routines_in(const Names& names) {
  std::vector<const Routine*> chosen;
  for (const std::string& name : names) {
    if (name == "gemm") throw UsageError("--routine gemm cannot be in a list");
    for (const Routine& routine : exercise::routines()) {
      const bool is_meant = name == routine.name || name == routine.group || name == "all";
      if (is_meant && std::ranges::count(chosen, &routine) == 0) chosen.push_back(&routine);
    }
  }
  return chosen;
}

void check_gemm_flags(const BenchOptions& options) {
  if (options.types.size() > 1)
    throw UsageError("--type takes several only with --routine, and another routine than gemm");
  for (const std::string& flag : options.own_flags) {
    const bool of_some = std::ranges::count(flag_uses, flag, &FlagUse::flag) > 0;
    if (flag == "--conjugate" || (of_some && !uses(gemm_routine, flag)))
      throw UsageError(flag + " needs --routine, with another routine than gemm");
  }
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
    using enum Routine::Kind;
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
  call.batch = given.batch.value_or(routine.kind == Kind::list ? 512 : 1);
  const Index usual = usual_size(routine, call, on_cpu);
  const Index any = given.n.value_or(given.m.value_or(given.k.value_or(usual)));
  if (routine.has("n")) call.n = given.n.value_or(any);
  if (routine.has("k")) call.k = given.k.value_or(routine.kind == Kind::window ? usual : any);
  call.m = routine.has("m") ? given.m.value_or(routine.kind == Kind::window ? usual : any) : call.n;
  if (routine.kind != Kind::banded) return;
  constexpr Index usual_width = 256;
  call.below = options.below.value_or(std::min(usual_width, call.m - 1));
  call.above = options.above.value_or(std::min(usual_width, call.n - 1));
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
    throw UsageError("--alpha and --beta must be real for {}", name_of(call.type));
}

Spec call_of(const Routine& routine, Type type, const BenchOptions& options, bool on_cpu) {
  const ProductOptions& given = options.product;
  Spec call = options.call;
  call.routine = routine.name;
  call.type = type;
  if (uses(routine, "--out-type")) call.out = given.out_type;
  // The one order that every peer has.
  call.order =
      given.order.value_or(routine.kind == Kind::window ? Order::row_major : Order::col_major);
  call.transpose_a = given.a.transpose && uses(routine, "--transpose-a");
  call.transpose_b = given.b.transpose && uses(routine, "--transpose-b");
  call.conjugate = call.conjugate && uses(routine, "--conjugate");
  call.unit_diagonal = call.unit_diagonal && uses(routine, "--unit-diagonal");
  call.math = has_f32_math(type) ? math_of(given, type) : F32Math::strict;
  call.window.flipped = options.flipped ? 1 : 0;
  call.data = exercise::Data::random;
  call.sampled = true;
  call.seed = static_cast<unsigned>(given.seed);
  set_sizes(call, routine, options, on_cpu);
  set_scalars(call, routine, options);
  return call;
}

std::vector<Type> types_for(const Routine& routine, const BenchOptions& options) {
  // For a real type, such a routine is another by a second name.
  const bool conjugates = routine.conjugates() || routine.is_hermitian();
  std::vector<Type> types = options.types;
  if (types.empty()) return {conjugates ? Type::c32 : Type::f32};
  std::erase_if(types, [&](Type type) {
    return !exercise::takes(routine.name, type) ||
           (conjugates && !is_complex(type) && !has(options.routines, routine.name));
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

}  // namespace

void add_routine_flags(const Flags& flags, BenchOptions& options) {
  flags.text("--routine", "NAMES",
             "BLAS's names without the type, such as gemv,trsm; level1, level2, level3, extras or "
             "all (gemm)",
             [&](const std::string& names) {
               if (names != "gemm")
                 options.routines = parse_list("--routine", names, routine_choices());
             });
  const Flags own = flags.under(routine_heading);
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

bool uses(const Routine& routine, std::string_view flag) {
  const auto* use = std::ranges::find(flag_uses, flag, &FlagUse::flag);
  return use != std::end(flag_uses) &&
         std::ranges::any_of(split(use->arguments, ' '),
                             [&](const std::string& argument) { return routine.has(argument); });
}

void check_routine_flags(const BenchOptions& options) {
  if (options.routines.empty()) return check_gemm_flags(options);
  const std::vector<const Routine*> chosen = routines_in(options.routines);
  for (const std::string& flag : options.own_flags) {
    if (std::ranges::count(flags_of_all, flag) == 0 &&
        std::ranges::none_of(chosen, [&](const Routine* one) { return uses(*one, flag); }))
      throw UsageError("{} cannot be given with --routine {}", flag, joined(options.routines, ","));
  }
  if (options.measure == Measure::first_call)
    throw UsageError("--measure first-call is for GEMM alone");
  for (const std::string& peer : options.against)
    if (peer == "f32" || peer == "bare") throw UsageError("--against {} is for GEMM alone", peer);
  const ProductOptions& given = options.product;
  for (const std::optional<Index>& size : {given.m, given.n, given.k, given.batch})
    if (size == 0) throw UsageError("an empty call has no speed");
  for (const auto& axis : {options.call.window.height, options.call.window.width})
    if (axis.dilation * (axis.kernel - 1) >= axis.image + 2 * axis.padding)
      throw UsageError("the window does not fit in the image and its padding");
  if (options.call.conjugate && !given.a.transpose && !given.b.transpose && !options.all_transposes)
    throw UsageError("--conjugate needs a matrix that is transposed");
}

std::vector<Spec> calls_of(const BenchOptions& options, bool on_cpu) {
  std::vector<Spec> calls;
  for (const Routine* routine : routines_in(options.routines)) {
    for (const Type type : types_for(*routine, options)) {
      const Spec call = call_of(*routine, type, options, on_cpu);
      options.all_transposes ? add_transposes(calls, call, *routine) : calls.push_back(call);
    }
  }
  if (calls.empty()) {
    throw UsageError("--routine {} takes none of the types that were asked for",
                     joined(options.routines, ","));
  }
  return calls;
}

}  // namespace clgemm::cli::bench
