#include "gemm/families/nvidia/tensor_cores.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

Reason why_not_on_tensor_cores(const Problem& problem, const DeviceFacts& device) {
  if (device.sm_version < 80) return "it is for NVIDIA GPUs from sm_80 on";
  if (has_f32_math(problem.input) && problem.math == F32Math::strict)
    return "tensor cores have no strict f32; they serve the math modes split and tf32";
  if (problem.math == F32Math::split && problem.k < least_split_k)
    return formatted("split is as accurate as strict only from k = {} on", least_split_k);
  return std::nullopt;
}

/// The strict plan that a split one needs beside it. The scratch is taken.
Offer standby_for(Problem problem, const DeviceFacts& device) {
  problem.math = F32Math::strict;
  return tiled_family.offer(problem, device, {{"split_k", 1}, {"repack_a", 0}, {"repack_b", 0}});
}

}  // namespace

FactorType factor_type(const Problem& problem) {
  if (is_double(problem.input)) return {"f64", 8};
  if (is_integer(problem.input)) return {"s8", 1};
  if (is_16_bit(problem.input)) return {name_of(problem.input), 2};
  return problem.math == F32Math::split ? FactorType{"bf16", 2, 3} : FactorType{"tf32", 4};
}

Extents TensorTile::extents(const Problem& problem) const {
  return {tile_m, tile_n / parts_of(problem.input), tile_k / parts_of(problem.input)};
}

Index TensorTile::tiles(const Problem& problem) const {
  return tiles_of(problem, tile_m, tile_n / parts_of(problem.input));
}

Index TensorTile::jobs(const Problem& problem) const {
  return tiles(problem) * spans_of(problem, split_k).count;
}

Repacking TensorTile::repacking(const Problem& problem) const {
  return {.a = repack_a != 0,
          .b = repack_b != 0,
          .along_k = true,
          .terms = factor_type(problem).terms,
          .as_reals = problem.input == Type::c32};
}

Index TensorTile::a_bytes(const Problem& problem) const {
  return Index{tile_m} * tile_k * factor_type(problem).bytes;
}

Index TensorTile::b_bytes(const Problem& problem) const {
  // Each element of a c64 B stands for four reals, and is stored as two.
  return Index{tile_n} * tile_k * factor_type(problem).bytes / (problem.input == Type::c64 ? 2 : 1);
}

Index TensorTile::stage_bytes(const Problem& problem) const {
  return factor_type(problem).terms * (a_bytes(problem) + b_bytes(problem));
}

double TensorTile::c_bytes(const Problem& problem) const {
  return 1.0 * tile_m * tile_n * size_of(problem.output) / parts_of(problem.output);
}

bool needs_conversion(const Problem& problem) {
  return problem.input == Type::c32 || problem.math == F32Math::split;
}

bool is_copied_directly(const Form& form, const Problem& problem) {
  const bool transposable = is_16_bit(problem.input) || is_double(problem.input);
  return form.pitched && (form.along_k || transposable) && !needs_conversion(problem);
}

Reason unless_it_fits(Index local_bytes, const DeviceFacts& device) {
  if (local_bytes <= true_local_memory(device)) return std::nullopt;
  return formatted("{} bytes of local memory exceed the hardware's {}", local_bytes,
                   true_local_memory(device));
}

Reason why_no_gain(const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_not_on_tensor_cores(problem, device)) return reason;
  // The others do f64 at 1/64 of f32's rate either way, and bf16 at no more than four times it.
  if (!is_for_computing(device) && (is_double(problem.input) || problem.math == F32Math::split)) {
    return formatted("on sm_{}, tensor cores do not speed up {}", device.sm_version,
                     is_double(problem.input) ? "f64" : "split f32");
  }
  return std::nullopt;
}

Reason why_illegal(const TensorTile& tile, const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_not_on_tensor_cores(problem, device)) return reason;
  if (needs_conversion(problem) && (tile.repack_a == 0 || tile.repack_b == 0))
    return "split and c32 operands must be repacked";
  // Positions, even when doubled or tripled, are 32-bit numbers.
  if (const Index most = std::max({problem.m, problem.n, problem.k, problem.batch}); most > 1 << 29)
    return formatted("an extent of {} exceeds 2^29", most);
  if (auto reason = why_not_split(problem, tile.split_k)) return reason;
  if (auto reason = unless_countable(tile.jobs(problem))) return reason;
  if (problem.math == F32Math::split && standby_for(problem, device).plans.empty())
    return "no strict plan can stand by";
  return why_illegal(tile.repacking(problem), problem, device);
}

Plan start_plan(const TensorTile& tile, int strip, Index notes_bytes, const Problem& problem,
                const DeviceFacts& device) {
  const FactorType factor = factor_type(problem);
  const Index parts = parts_of(problem.input);
  Plan plan{
      .source = common_source(problem, device, 2, problem.c.aligned),
      .summation = Summation::tensor_cores,
      .proof = {tile.tile_m, tile.tile_n / parts, Index{tile.stages + 1} * tile.tile_k / parts}};
  if (factor.terms > 1) {
    plan.standby = std::make_shared<Plan>(standby_for(problem, device).plans.front());
    plan.proof.k = std::max(plan.proof.k, least_split_k);
    plan.source.include({cl_kernels::split});
    notes_bytes = std::max(notes_bytes, notes_header_bytes);
  }
  plan.scratch_bytes = plan.notes_bytes = notes_bytes;
  add_split_k(plan, tile.split_k, 2, problem, device);
  plan.source.include({cl_kernels::tile_order});
  Problem rest = add_repacking(plan, tile.repacking(problem), problem, device);
  rest.a.pitched = plan.repack_a || is_copied_directly(problem.a, problem);
  rest.b.pitched = plan.repack_b || is_copied_directly(problem.b, problem);

  plan.source.define("OPERAND", factor.name);
  plan.source.define("OPERAND_BYTES", factor.bytes);
  plan.source.define("TERMS", factor.terms);
  plan.source.define("SHORT_OUTPUT", is_16_bit(problem.output));
  plan.source.define("TILE_M", tile.tile_m);
  plan.source.define("TILE_N", tile.tile_n);
  plan.source.define("TILE_K", tile.tile_k);
  plan.source.define("STAGES", tile.stages);
  plan.source.define("STRIP", strip);
  plan.source.define("A_ALONG_K", rest.a.along_k);
  plan.source.define("A_PITCHED", rest.a.pitched);
  plan.source.define("B_ALONG_K", rest.b.along_k);
  plan.source.define("B_PITCHED", rest.b.pitched);
  plan.source.include({cl_kernels::nvidia, cl_kernels::operands, cl_kernels::strip});
  return plan;
}

}  // namespace clgemm::engine
