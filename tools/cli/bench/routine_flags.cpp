#include "cli/bench/routine_flags.hpp"

#include "cli/bench/routines.hpp"

namespace clgemm::cli {
namespace {

constexpr std::string_view flags_of_all[] = {"--routine", "--type",         "--math",    "--batch",
                                             "--against", "--rounds",       "--measure", "--plan",
                                             "--seed",    "--scratch-limit"};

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

}  // namespace

void add_routine_flags(const Flags& flags, RoutineOptions& options) {
  flags.text("--routine", "NAMES",
             "BLAS's names without the type, such as gemv,trsm; level1, level2, level3, extras or "
             "all (gemm)",
             [&](const std::string& names) {
               if (names != "gemm") options.names = split(names, ',');
             });
  const Flags own = flags.under(routine_heading);
  exercise::Spec& call = options.call;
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
        std::ranges::none_of(chosen, [&](const Routine* one) { return one->uses(flag); }))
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
  if (options.routine.types.size() > 1)
    throw UsageError("--type takes several only with --routine, and another routine than gemm");
  const Routine& like_gemm = routine_named("gemm_list");
  for (const std::string& flag : options.own_flags) {
    const bool of_some = is_for_some_routines(flag);
    if (flag == "--conjugate" || (of_some && !like_gemm.uses(flag)))
      throw UsageError(flag + " needs --routine, with another routine than gemm");
  }
}

}  // namespace clgemm::cli
