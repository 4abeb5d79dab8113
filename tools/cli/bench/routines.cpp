#include "cli/bench/routines.hpp"

#include "cli/flags.hpp"
#include "exercise/exercise.hpp"

#include <algorithm>

namespace clgemm::cli {
namespace {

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

bool is_in(const Routine& routine, std::string_view name) {
  return name == routine.name || name == routine.group || name == "all";
}

}  // namespace

bool Routine::has(std::string_view argument) const {
  return std::ranges::count(split(arguments, ' '), argument) > 0;
}

bool Routine::computes() const { return has("C") || has("kernels") || kind == product; }

bool Routine::uses(std::string_view flag) const {
  const auto* use = std::ranges::find(flag_uses, flag, &FlagUse::flag);
  return use != std::end(flag_uses) &&
         std::ranges::any_of(split(use->arguments, ' '),
                             [&](const std::string& argument) { return has(argument); });
}

bool is_for_some_routines(std::string_view flag) {
  return std::ranges::count(flag_uses, flag, &FlagUse::flag) > 0;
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

const Routine& routine_named(std::string_view name) {
  return *routines_in({std::string(name)}).front();
}

}  // namespace clgemm::cli
