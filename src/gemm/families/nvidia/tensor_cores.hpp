// What the families for NVIDIA's tensor cores have in common.
#pragma once

#include "gemm/cost.hpp"
#include "gemm/rewrites/split_k.hpp"

namespace clgemm::engine {

/// What the tensor cores multiply.
struct FactorType {
  std::string_view name;  ///< As in PTX.
  int bytes;
  int terms = 1;

  /// The reals of k that one instruction takes.
  int slice() const { return bytes == 8 ? 8 : 32 / bytes; }
  /// The instructions that one slice of a product takes.
  int products() const { return terms == 1 ? 1 : 6; }
};

/// For strict f32, which no tensor core computes, this is tf32, and why_illegal() refuses.
FactorType factor_type(const Problem& problem);

/// The parameters that all these families have. Extents count reals: two for a complex element.
struct TensorTile {
  int tile_m, tile_n, tile_k, stages;
  int split_k = 1, stream_k = 0, fix_up = 0;
  int repack_a = 0, repack_b = 0;

  bool fixes_up() const { return split_k > 1 && fix_up != 0; }
  Extents extents(const Problem& problem) const;    ///< In elements.
  Schedule schedule(const Problem& problem) const;  ///< Which each family refines.
  Repacking repacking(const Problem& problem) const;
  /// The bytes of one term of one step: of A, of B, and of all terms of both.
  Index a_bytes(const Problem& problem) const;
  Index b_bytes(const Problem& problem) const;
  Index stage_bytes(const Problem& problem) const;
  /// The bytes of a tile of C.
  double c_bytes(const Problem& problem) const;
};

/// Whether the tensor cores need another type than is stored, which takes repacking.
bool needs_conversion(const Problem& problem);
/// Whether 16-byte copies can bring the operand into local memory as the tensor cores read it.
bool is_copied_directly(const Side& side, const Problem& problem);

Reason unless_it_fits(Index local_bytes, const DeviceFacts& device);
Reason unless_it_has_isa(int isa, const DeviceFacts& device);

/// Why the device's tensor cores would be no faster than its other units, or are missing.
Reason why_no_gain(const Problem& problem, const DeviceFacts& device);
Reason why_illegal(const TensorTile& tile, const Problem& problem, const DeviceFacts& device);

/// All of a product but its main loop, schedule, grid and cost. Warps hold strips of C that are
/// `strip` reals wide, and so many `strips` each.
Product tensor_product(const TensorTile& tile, int strip, int strips, const Problem& problem,
                       const DeviceFacts& device, int spare_registers = 64);

/// How many spans a fix-up reads at a time, if a warp has so many columns of strips in all.
inline int spans_at_once(int columns, int spare_registers, const Problem& problem) {
  return std::clamp(spare_registers / (columns * problem.sum_bytes() / problem.parts() / 8), 1, 12);
}

/// Its plan, with the rewrites that the tile and the math mode ask for.
Plan tensor_plan(Product product, const TensorTile& tile, const Problem& problem,
                 const DeviceFacts& device);

}  // namespace clgemm::engine
