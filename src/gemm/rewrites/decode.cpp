#include "gemm/rewrites/decode.hpp"

#include "core/arithmetic.hpp"
#include "gemm/conversion.hpp"
#include "gemm/hardware.hpp"

namespace clgemm::engine {
namespace {

struct Coded {
  Operand operand, scales;
  std::string_view region;
  Side Problem::*side;
  Index Problem::*outer;
};

constexpr std::array coded_inputs{
    Coded{Operand::a, Operand::a_scales, "decoded A", &Problem::a, &Problem::m},
    Coded{Operand::b, Operand::b_scales, "decoded B", &Problem::b, &Problem::n}};

/// A matrix that serves a whole batch may yet have other scales in each entry.
bool has_one_copy(const Coded& input, const Problem& problem) {
  const Side& side = problem.*input.side;
  const Index entries = input.operand == Operand::a ? problem.batch : problem.entries();
  return entries == 1 || (side.form.shared && !side.has_block_scales());
}

double conversion_cycles(double bytes, const DeviceFacts& device) {
  const auto units = static_cast<double>(device.compute_units);
  // A core decodes, and reads each line of memory before it writes it.
  if (device.kind == DeviceKind::cpu) return 3 * bytes / (units * cpu_core.memory_rate);
  // Most of them are written, which an H200 does more slowly than it reads.
  return 1.12 * bytes / (units * gpu_of(device).memory_rate) + gpu_of(device).device_launch;
}

void convert_first(Plan& plan, const Coded& input, Type type, const Problem& problem,
                   const DeviceFacts& device) {
  const Side& side = problem.*input.side;
  const bool along_k = side.form.along_k;
  // The copy lies as the operand does, and its lines are the rows of these views.
  const bool transposed = along_k == (input.operand == Operand::b);
  const Index lines = along_k ? problem.*input.outer : problem.k;
  const Index length = along_k ? problem.k : problem.*input.outer;
  const Index batch = has_one_copy(input, problem) ? 1 : problem.entries();
  const Index pitch = round_up(length, 128 / size_of(type));
  const Layout copy{lines, length, pitch, 1, 0, batch, batch == 1 ? 0 : lines * pitch};
  plan.redirect(input.operand,
                {input.region, transposed ? copy.transposed() : copy, size_of(type)});

  Conversion conversion{.from = {side.type, side.form.pitched},
                        .to = {type, true},
                        .in_threads = device.kind == DeviceKind::cpu};
  if (side.scaling && side.has_block_scales())
    conversion.from.scaling =
        along_k ? *side.scaling : Scaling{side.scaling->depth, side.scaling->outer};
  const Index bytes = batch * lines * pitch * size_of(type);
  // Member for member as Conversion in cl_kernels/common/convert.cl.
  const Step step{.kernel = "convert",
                  .grid = grid_of(conversion, lines, length, batch, device),
                  .arguments = {{"lines", lines},
                                {"length", length},
                                {"batch", batch},
                                {"from", OfCall{input.operand, transposed}},
                                {"from_scales", OfCall{input.scales, transposed}},
                                {"to", InScratch{input.region, copy, size_of(type)}},
                                {"to_scales", OfCall{input.scales, transposed}}},
                  .strides = true};
  plan.insert(plan.steps.begin(), {.programs = {program_of(conversion, device)},
                                   .scratch = {{input.region, bytes}},
                                   .steps = {step}});
  plan.cost += conversion_cycles(
      static_cast<double>(bytes + batch * lines * side.format().bytes(length)), device);
}

}  // namespace

Type common_type(const Problem& problem) {
  if (!problem.is_coded()) return problem.a.type;
  const auto fits_16_bits = [](const Side& side) {
    return takes_scales(side.type) && !side.has_block_scales();
  };
  if (fits_16_bits(problem.a) && fits_16_bits(problem.b)) return Type::bf16;
  for (const auto& [one, other] :
       {std::tie(problem.a, problem.b), std::tie(problem.b, problem.a)}) {
    if (one.type == Type::f16 && fits_16_bits(other)) return Type::f16;
    if (one.type == Type::bf16 && (takes_scales(other.type) || has_blocks(other.type)))
      return Type::bf16;
  }
  return Type::f32;
}

Problem decoded(const Problem& coded) {
  const Type type = common_type(coded);
  Problem problem = coded;
  for (const Coded& input : coded_inputs) {
    Side& side = problem.*input.side;
    if (side.type == type) continue;
    const Form form = side.form;
    const Index length = form.along_k ? problem.k : problem.*input.outer;
    // A group starts at any row.
    const bool starts_aligned = form.along_k || problem.groups == 0 || input.operand == Operand::b;
    side = {.type = type,
            .form = {.along_k = form.along_k,
                     .aligned = starts_aligned && length % run_length(type) == 0,
                     .shared = has_one_copy(input, coded),
                     .pitched = starts_aligned},
            .scaling = side.has_line_scales() ? side.scaling : std::nullopt};
  }
  // tf32 holds an f16 exactly, and gives weights as many digits, but with the range of f32.
  for (const auto& [one, other] : {std::tie(coded.a, coded.b), std::tie(coded.b, coded.a)}) {
    if (one.type == Type::f16 && (has_blocks(other.type) || other.has_block_scales()))
      problem.math = F32Math::tf32;
  }
  return problem;
}

void decode(Plan& plan, const Problem& coded, const DeviceFacts& device) {
  const Problem plain = decoded(coded);
  for (Program& program : plan.programs) program.proof.problem = plain;
  for (const Coded& input : coded_inputs) {
    if ((coded.*input.side).type != plain.a.type)
      convert_first(plan, input, plain.a.type, coded, device);
  }
}

bool decodes_first(const Plan& plan) {
  return std::ranges::any_of(coded_inputs,
                             [&](const Coded& input) { return plan.start_of(input.region) >= 0; });
}

}  // namespace clgemm::engine
