#include "gemm/family.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

/// How the reals of a type are stored.
std::string_view storage_of(Type type) {
  return !is_complex(type) ? name_of(type) : is_double(type) ? "f64" : "f32";
}

}  // namespace

int overridden(const Overrides& overrides, std::string_view name, int otherwise) {
  const auto forced = overrides.find(name);
  return forced == overrides.end() ? otherwise : forced->second;
}

void check_names(std::string_view family, std::span<const std::string_view> known,
                 const Overrides& overrides) {
  for (const auto& [name, value] : overrides) {
    if (std::ranges::find(known, name) == known.end()) {
      throw Error(Status::plan_refused, formatted("{} has no parameter \"{}\"; it has {}", family,
                                                  name, joined(known, ", ")));
    }
  }
}

runtime::ProgramSource arithmetic_source(Type input, Type output, const DeviceFacts& device,
                                         int width) {
  runtime::ProgramSource source;
  const bool integer = is_integer(input);
  source.define("REAL", integer ? "uint" : is_double(input) ? "double" : "float");
  source.define("INTEGER", integer);
  source.define("DOUBLE", is_double(input));
  source.define("PARTS", parts_of(input));
  source.define("WIDTH", width);
  source.define("INPUT", storage_of(input));
  source.define("SHORT_INPUT", is_16_bit(input) || is_16_bit(output));
  source.define("OUTPUT", storage_of(output));
  // CPU runtimes claim fma even where they emulate it.
  source.define("FUSED", !integer && device.has_fma && device.kind != DeviceKind::cpu);
  source.include({cl_kernels::element, cl_kernels::problem});
  return source;
}

runtime::ProgramSource common_source(const Problem& problem, const DeviceFacts& device, int width,
                                     bool c_aligned) {
  const Type bias = problem.bias.value_or(problem.output);
  runtime::ProgramSource source = arithmetic_source(problem.input, problem.output, device, width);
  source.define("HAS_BIAS", problem.bias.has_value());
  source.define("BIAS", storage_of(bias));
  source.define("BIAS_PARTS", parts_of(bias));
  source.define("HAS_ACTIVATION", problem.activation != Activation::none);
  source.define("ACTIVATION", name_of(problem.activation));
  source.define("C_ALIGNED", c_aligned);
  source.include({cl_kernels::epilogue});
  return source;
}

Index tiles_of(const Problem& problem, Index height, Index width) {
  return ceil_div(problem.m, height) * ceil_div(problem.n, width) * problem.batch;
}

void add_teams(Plan& plan, int teams) {
  plan.source.define("TEAMS", teams);
  // The proof then has 18 tiles, which leaves some of four or eight teams over.
  if (teams > 1) plan.proof.m *= 2, plan.proof.n *= 2;
}

Reason unless_multiple(std::string_view name, Index value, std::string_view unit_name, Index unit) {
  if (value % unit == 0) return std::nullopt;
  return formatted("{} {} is no multiple of {} {}", name, value, unit_name, unit);
}

Reason unless_loops_finish(Index k, Index turns_per_step, const DeviceFacts& device) {
  constexpr Index around_the_sum = 128;
  if (device.loop_limit == 0 || k + around_the_sum <= device.loop_limit / turns_per_step)
    return std::nullopt;
  return formatted("the runtime cuts loops short after {} turns, too few for this product",
                   device.loop_limit);
}

Reason unless_countable(Index tiles) {
  // With room for a band of rows that C does not fill.
  if (tiles < Index{1} << 29) return std::nullopt;
  return formatted("{} tiles are too many", tiles);
}

Reason unless_launchable(const runtime::Grid& grid, Index local_bytes, const DeviceFacts& device) {
  if (grid.items_per_group() > device.max_group_size) {
    return formatted("{} work-items exceed the device's {}", grid.items_per_group(),
                     device.max_group_size);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.group_size[axis] > device.max_group_extents[axis]) {
      return formatted("{} work-items along axis {} exceed the device's {}", grid.group_size[axis],
                       axis, device.max_group_extents[axis]);
    }
    // Drivers count work-items in 32 bits, whatever their address size.
    if (grid.groups[axis] > INT32_MAX / grid.group_size[axis])
      return formatted("{} work-groups are too many for one launch", grid.groups[axis]);
  }
  if (local_bytes > device.local_memory) {
    return formatted("{} bytes of local memory exceed the device's {}", local_bytes,
                     device.local_memory);
  }
  return std::nullopt;
}

}  // namespace clgemm::engine
