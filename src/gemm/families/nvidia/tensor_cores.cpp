#include "gemm/families/nvidia/tensor_cores.hpp"

#include "core/text.hpp"
#include "gemm/rewrites/bf16_terms.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

Reason why_not_on_tensor_cores(const Problem& problem, const DeviceFacts& device) {
  if (device.sm_version < 80) return "it is for NVIDIA GPUs from sm_80 on";
  if (has_f32_math(problem.a.type) && problem.math == F32Math::strict)
    return "tensor cores have no strict f32; they serve the math modes split and tf32";
  if (problem.math == F32Math::split && problem.k < least_k_for_terms)
    return formatted("split is as accurate as strict only from k = {} on", least_k_for_terms);
  return std::nullopt;
}

bool is_read_either_way(Type type) { return is_16_bit(type) || is_double(type); }

/// One for each warp of each cut tile.
Index counters_of(const TensorTile& tile, const Problem& problem) {
  const Index most_warps = std::max(8, tile.tile_m / 16);
  return tile.schedule(problem).cut_tiles(problem) * most_warps;
}

}  // namespace

FactorType factor_type(const Problem& problem) {
  if (is_double(problem.sums())) return {"f64", 8};
  if (problem.a.type == Type::i8) return {"s8", 1};
  if (is_fp8(problem.a.type)) return {name_of(problem.a.type), 1};
  if (is_16_bit(problem.a.type)) return {name_of(problem.a.type), 2};
  return problem.math == F32Math::split ? FactorType{"bf16", 2, 3} : FactorType{"tf32", 4};
}

Extents TensorTile::extents(const Problem& problem) const {
  return {tile_m, tile_n / problem.parts(), tile_k / problem.parts()};
}

Schedule TensorTile::schedule(const Problem& problem) const {
  return {.tile_m = tile_m,
          .tile_n = tile_n / problem.parts(),
          .split_k = split_k,
          .stream_k = stream_k,
          .fix_up = fix_up != 0};
}

Repacking TensorTile::repacking(const Problem& problem) const {
  return {.a = repack_a != 0,
          .b = repack_b != 0,
          .along_k = is_read_either_way(problem.a.type) ? std::nullopt : std::optional(true),
          .terms = factor_type(problem).terms,
          .as_reals = problem.sums() == Type::c32};
}

Index TensorTile::a_bytes(const Problem& problem) const {
  return Index{tile_m} * tile_k * factor_type(problem).bytes;
}

Index TensorTile::b_bytes(const Problem& problem) const {
  // Each element of a c64 B stands for four reals, and is stored as two.
  return Index{tile_n} * tile_k * factor_type(problem).bytes /
         (problem.sums() == Type::c64 ? 2 : 1);
}

Index TensorTile::stage_bytes(const Problem& problem) const {
  return factor_type(problem).terms * (a_bytes(problem) + b_bytes(problem));
}

double TensorTile::c_bytes(const Problem& problem) const {
  return 1.0 * tile_m * tile_n * size_of(problem.c.type) / parts_of(problem.c.type);
}

bool needs_conversion(const Problem& problem) {
  return problem.sums() == Type::c32 || problem.math == F32Math::split;
}

bool is_copied_directly(const Side& side, const Problem& problem) {
  return side.form.pitched && (side.form.along_k || is_read_either_way(side.type)) &&
         !needs_conversion(problem);
}

Reason unless_it_fits(Index local_bytes, const DeviceFacts& device) {
  if (local_bytes <= gpu_of(device).local_memory) return std::nullopt;
  return formatted("{} bytes of local memory exceed the hardware's {}", local_bytes,
                   gpu_of(device).local_memory);
}

Reason unless_it_has_isa(int isa, const DeviceFacts& device) {
  if (isa != 80 && isa != 90) return "isa is 80 or 90";
  if (isa <= device.sm_version) return std::nullopt;
  return formatted("isa {} is beyond sm_{}", isa, device.sm_version);
}

Reason why_no_gain(const Problem& problem, const DeviceFacts& device) {
  if (auto reason = why_not_on_tensor_cores(problem, device)) return reason;
  if (!gpu_of(device).has_fast_tensor_cores &&
      (is_double(problem.sums()) || problem.math == F32Math::split)) {
    return formatted("on sm_{}, tensor cores do not speed up {}", device.sm_version,
                     is_double(problem.sums()) ? "f64" : "split f32");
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
  if (tile.fixes_up() && counters_of(tile, problem) > most_counters)
    return "too many tiles are cut for a fix-up";
  if (auto reason = unless_countable(tile.schedule(problem), problem)) return reason;
  return why_illegal(tile.repacking(problem), problem, device);
}

Product tensor_product(const TensorTile& tile, int strip, int strips, const Problem& problem,
                       const DeviceFacts& device, int spare_registers) {
  const FactorType factor = factor_type(problem);
  const Index parts = problem.parts();
  Product product{
      .source = common_source(problem, device, 2, problem.c.form.aligned && problem.c.form.along_k),
      .proof = {tile.tile_m, tile.tile_n / parts, Index{tile.stages + 1} * tile.tile_k / parts}};
  if (factor.terms > 1) {
    product.proof.k = std::max(product.proof.k, least_k_for_terms);
    product.source.include({cl_kernels::bf16_terms});
  }
  Problem rest = after(tile.repacking(problem), problem);
  rest.a.form.pitched = tile.repack_a != 0 || is_copied_directly(problem.a, problem);
  rest.b.form.pitched = tile.repack_b != 0 || is_copied_directly(problem.b, problem);

  product.source.define("OPERAND", factor.name);
  product.source.define("OPERAND_BYTES", factor.bytes);
  product.source.define("TERMS", factor.terms);
  product.source.define("SHORT_OUTPUT", is_16_bit(problem.c.type));
  if (is_16_bit(problem.c.type)) product.source.define("QUICK_STRIPS", 1);
  product.source.define("C_TURNED", problem.c.form.aligned && !problem.c.form.along_k);
  product.source.define("TILE_M", tile.tile_m);
  product.source.define("TILE_N", tile.tile_n);
  product.source.define("TILE_K", tile.tile_k);
  product.source.define("STAGES", tile.stages);
  product.source.define("STRIP", strip);
  product.source.define("STRIPS", strips);
  product.source.define("FIX_UP", tile.fixes_up());
  product.source.define("AT_ONCE", spans_at_once(strips * strip, spare_registers, problem));
  product.source.define("A_ALONG_K", rest.a.form.along_k);
  product.source.define("A_PITCHED", rest.a.form.pitched);
  product.source.define("B_ALONG_K", rest.b.form.along_k);
  product.source.define("B_PITCHED", rest.b.form.pitched);
  product.source.include(
      {cl_kernels::nvidia, cl_kernels::operands, cl_kernels::strip, cl_kernels::fix_up});
  return product;
}

Plan tensor_plan(Product product, const TensorTile& tile, const Problem& problem,
                 const DeviceFacts& device) {
  Plan plan = plan_of(std::move(product), problem);
  split_into_spans(plan, tile.schedule(problem), 2, problem, device);
  if (tile.fixes_up()) plan.scratch.push_back({counters_region, counters_of(tile, problem) * 4});
  repack(plan, tile.repacking(problem), problem, device);
  add_standby(plan, problem, device);
  return plan;
}

}  // namespace clgemm::engine
