#include "gemm/family.hpp"

#include "core/text.hpp"
#include "gemm/hardware.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

std::string_view storage_of(Type type) { return name_of(format_of(type).part); }

/// 0 for none, 1 for a single one, or 2 for one to a line.
int line_scales_of(const Side& side) {
  return side.scaling && side.scaling->by_lines() ? 1 + side.scaling->outer : 0;
}

void define_format(runtime::ProgramSource& source, const std::string& operand, const Side& side) {
  source.define(operand + "_FORMAT", name_of(side.type));
  source.define(operand + "_BLOCK_SCALES", side.has_block_scales());
  source.define(operand + "_SCALE_OUTER", side.scaling.value_or(Scaling{}).outer);
  source.define(operand + "_SCALE_DEPTH", side.scaling.value_or(Scaling{}).depth);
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
  const bool is_coded = is_fp8(input) || has_blocks(input);
  source.define("INPUT", is_coded ? "byte" : storage_of(input));
  source.define("SHORT_INPUT", is_coded || is_16_bit(input) || is_16_bit(output));
  source.define("OUTPUT", storage_of(output));
  // CPU runtimes claim fma even where they emulate it.
  source.define("FUSED", !integer && device.has_fma && device.kind != DeviceKind::cpu);
  source.define("MULTIPLIER_BITS", integer ? gpu_of(device).multiplier_bits : 0);
  source.define("MESA", device.is_mesa());
  source.define("OVER_VULKAN", device.is_zink());
  source.define("SUB_GROUP", device.sub_group_size);
  source.define("CPU", device.kind == DeviceKind::cpu);
  source.include({cl_kernels::unroll});
  if (device.kind == DeviceKind::cpu) source.include({cl_kernels::masks});
  source.include({cl_kernels::element, cl_kernels::problem});
  return source;
}

runtime::ProgramSource common_source(const Problem& problem, const DeviceFacts& device, int width,
                                     bool c_aligned, Type beside_codes) {
  const auto [bias, activation, gate, residual, pre_activation] = problem.epilogue;
  runtime::ProgramSource source = arithmetic_source(
      problem.is_coded() ? beside_codes : problem.a.type, problem.c.type, device, width);
  source.define("HAS_EXTRAS", problem.has_extras());
  source.define("GROUPED", problem.groups > 0);
  source.define("HAS_GATE", gate);
  source.define("HAS_RESIDUAL", residual);
  source.define("HAS_PRE_ACTIVATION", pre_activation);
  source.define("A_LINE_SCALES", line_scales_of(problem.a));
  source.define("B_LINE_SCALES", line_scales_of(problem.b));
  source.define("HAS_BIAS", bias.has_value());
  source.define("BIAS", storage_of(bias.value_or(problem.c.type)));
  source.define("BIAS_PARTS", parts_of(bias.value_or(problem.c.type)));
  source.define("HAS_ACTIVATION", activation != Activation::none);
  source.define("ACTIVATION", name_of(activation));
  source.define("TAPER", std::clamp<Index>(problem.taper, -1, 1));
  source.define("LISTED", problem.listed);
  source.define("C_ALIGNED", c_aligned);
  source.include({cl_kernels::scheduler, cl_kernels::list, cl_kernels::epilogue});
  if (!problem.is_coded()) return source;
  define_format(source, "A", problem.a);
  define_format(source, "B", problem.b);
  source.include({cl_kernels::block_scales});
  if (width >= 4) source.include({cl_kernels::formats});
  return source;
}

Plan plan_of(Product product, const Problem& problem) {
  product.schedule.define_in(product.source);
  // The proof then has 18 tiles, which leaves some of four or eight teams over.
  if (product.schedule.teams > 1) product.proof.m *= 2, product.proof.n *= 2;

  const Index jobs = product.schedule.jobs(problem);
  Plan plan{.cost = product.cost};
  plan.programs.push_back({{"", std::move(product.source), product.reliance}, {product.proof}});
  // Member for member as Problem in cl_kernels/common/problem.cl.
  plan.steps.push_back(
      {.kernel = "gemm",
       .grid = product.grid,
       .arguments = {{"m", problem.m},
                     {"n", problem.n},
                     {"k", problem.k},
                     {"batch", problem.entries()},
                     {"taper", std::abs(problem.taper)},
                     {"a", OfCall{Operand::a}},
                     {"b", OfCall{Operand::b}},
                     {"c", OfCall{Operand::c}},
                     {"bias", OfCall{Operand::bias}},
                     {"alpha", Factor::alpha},
                     {"beta", Factor::beta},
                     {"job_m", product.schedule.tile_m},
                     {"job_n", product.schedule.tile_n},
                     {"schedule", product.schedule.as_argument(problem)},
                     {"step_k", product.step_k},
                     {"partials", InScratch{}},
                     {"exponents", StartOf{exponents_region}},
                     {"tensor_maps", StartOf{tensor_maps_region}},
                     {"counters", StartOf{counters_region}}},
       .strides = product.strides,
       .writes_c = true,
       .groups_without_counters =
           product.schedule.assignment == Assignment::consecutive && jobs > 1
               ? std::min({jobs, 64 * product.grid.groups[0], widest_striding_grid})
               : 0});
  if (problem.has_extras()) {
    std::vector<Argument>& arguments = plan.steps.back().arguments;
    arguments.insert(arguments.end(), {{"a_scales", OfCall{Operand::a_scales}},
                                       {"b_scales", OfCall{Operand::b_scales}},
                                       {"gate", OfCall{Operand::gate}},
                                       {"residual", OfCall{Operand::residual}},
                                       {"pre_activation", OfCall{Operand::pre_activation}},
                                       {"offsets", OfCall{Operand::offsets}}});
  }
  return plan;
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
