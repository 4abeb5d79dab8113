// A call as many small ones. Each is again a call of level 3, so the device or the system's BLAS
// may run it.
#pragma once

#include "host/call.hpp"

#include <vector>

namespace clgemm::host::device {

/// A tile of C.
struct Tile {
  Span rows, cols;
};

class Tiling {
 public:
  /// No block of a step is longer than `edge` either way. The order of the tiles suits a device
  /// that holds `room` blocks.
  Tiling(const Call& call, Index edge, Index room);

  /// To be done in this order: TRSM reads the tiles before, and TRMM those after.
  const std::vector<Tile>& tiles() const { return tiles_; }

  /// The calls that make one tile, and write nothing else.
  std::vector<Call> steps(Tile tile) const;

 private:
  std::vector<Call> gemm_steps(Tile tile) const;
  std::vector<Call> symmetric_steps(Tile tile) const;
  std::vector<Call> rank_update_steps(Tile tile) const;
  std::vector<Call> triangular_steps(Tile tile) const;
  Call scaling_step(Tile tile) const;

  /// A step of the call's own routine, or of GEMM, that adds alpha times a product to the tile.
  Call step(Routine routine, Tile tile, const Operand& a, const Operand& b = {}) const;
  /// For a square A on either side of `other`: what the span `p` of their sums adds to the tile.
  /// `a` is the window of A that takes part.
  Call term(Routine routine, Tile tile, const Operand& a, const Operand& other, Span p) const;
  Operand window_of_a(Span own, Span p) const;

  /// The tile's span along the side where A stands.
  Span own_span(Tile tile) const { return call_.a_on_right ? tile.cols : tile.rows; }
  /// Whether A's triangle holds the terms before a tile's own span, or those after.
  bool stores_earlier_terms() const;
  Op mirror() const { return is_hermitian(call_.routine) ? Op::adjoint : Op::transpose; }

  Call call_;
  std::vector<Span> depths_;
  std::vector<Tile> tiles_;
};

}  // namespace clgemm::host::device
