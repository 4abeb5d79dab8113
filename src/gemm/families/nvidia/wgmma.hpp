// The parameters of the wgmma family, for its plans and for their cost.
#pragma once

#include "core/arithmetic.hpp"
#include "gemm/families/nvidia/tensor_cores.hpp"
#include "gemm/rewrites/reshape.hpp"

#include <numeric>

namespace clgemm::engine {

struct WgmmaConfig : TensorTile {
  int boxes = 0;  ///< A warp's staging buffers, each for a subtile of C.
  int held = 0;   ///< The further subtiles that wait in its registers.
  int flush = 4;
  int teams = 1;   ///< With 2, they take tiles in turn.
  int mirror = 0;  ///< With 1, the kernel sees the mirrored problem.
  int skew = 0;  ///< 1 starts A's lines on 32 bytes if all can; with 2 it sees the rows by parity.

  /// What all else is meant of.
  Problem seen(const Problem& problem) const {
    return mirror != 0 ? mirrored(problem) : skew == 2 ? by_parity(problem) : problem;
  }
  Index tiles(const Problem& problem) const { return schedule(problem).tiles(seen(problem)); }

  /// A warp's strips of 16 rows.
  int strips() const { return teams > 1 || tile_m == 256 ? std::max(tile_m * teams / 128, 1) : 1; }
  /// Those that multiply.
  Index warps() const { return Index{teams} * tile_m / 16 / strips(); }
  /// What their sums and addresses leave of a work-item's registers.
  int spare_registers() const { return (warps() > 8 ? 160 : 232) - strips() * tile_n / 2 - 40; }
  /// Whether the tensor cores sum one step of 8-bit factors at a time, and f32 takes it from there.
  bool promotes(const Problem& problem) const { return problem.is_coded() && flush != 0; }
  /// The columns of one instruction. Those that are promoted must fit the spare registers.
  int product_n(const Problem& problem) const {
    return promotes(problem) && !has_room_for(tile_n) ? tile_n / 2 : tile_n;
  }
  bool has_room_for(int columns) const { return columns / 2 <= spare_registers() + 8; }

  static constexpr std::string_view family = "wgmma";
  static constexpr auto parameters() {
    using C = WgmmaConfig;
    using P = Parameter<C>;
    return std::array{P{"tile_m", &C::tile_m},
                      P{"tile_n", &C::tile_n},
                      P{"stages", &C::stages, 2, 16},
                      P{"boxes", &C::boxes, 0, 8},
                      P{"held", &C::held, 0},
                      P{"flush", &C::flush, 0},
                      P{"teams", &C::teams, 1, 2},
                      P{"mirror", &C::mirror, 0, 1},
                      P{"skew", &C::skew, 0, 2},
                      P{"split_k", &C::split_k},
                      P{"stream_k", &C::stream_k, 0},
                      P{"fix_up", &C::fix_up, 0, 1},
                      P{"repack_a", &C::repack_a, 0, 1},
                      P{"repack_b", &C::repack_b, 0, 1}};
  }
};

/// The scales of a step, as cl_kernels/nvidia/wgmma_scales.cl keeps them.
struct ScaleSlots {
  ScaleSlots(const WgmmaConfig& config, const Problem& problem) {
    if (problem.a.has_block_scales()) a = config.tile_m;
    if (!problem.b.has_block_scales()) return;
    const int shared =
        std::gcd(problem.b.scaling.value_or(Scaling{}).outer, config.product_n(problem));
    b_grain = shared % 8 == 0 ? shared : 1;
    b = config.tile_n / b_grain;
  }

  Index bytes() const { return 4 * (a + round_up(b, 4)); }

  int a = 0, b = 0, b_grain = 1;
};

/// The copy engine writes whole 16 bytes, even past the end of a row.
inline bool can_engine_write_c(const Problem& problem) {
  return problem.c.form.pitched && problem.c.form.along_k;
}

/// Whether a gate and a residual come through the ring. A second team hides their way anyhow.
inline bool takes_beside_in_ring(const WgmmaConfig& config, const Problem& problem) {
  return (problem.epilogue.gate || problem.epilogue.residual) && config.boxes > 0 &&
         can_engine_write_c(problem) && config.teams == 1;
}

inline Index resident_tiles(const WgmmaConfig&, const Problem&, const DeviceFacts&) { return 1; }
Reason why_illegal(const WgmmaConfig& config, const Problem& given, const DeviceFacts& device);
Plan make_plan(const WgmmaConfig& config, const Problem& given, const DeviceFacts& device);
double cost_of(const WgmmaConfig& config, const Problem& given, const DeviceFacts& device);

}  // namespace clgemm::engine
