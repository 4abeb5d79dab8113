#include "host/device/tiling.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <span>

namespace clgemm::host::device {
namespace {

/// Into spans that are about alike, and multiples of the kernels' tiles where they can be.
std::vector<Span> cut(Index length, Index edge) {
  constexpr Index kernel_tile = 128;
  std::vector<Span> spans;
  if (length == 0) return spans;
  const Index step =
      std::min(round_up(ceil_div(length, ceil_div(length, edge)), kernel_tile), edge);
  for (Index first = 0; first < length; first += step)
    spans.push_back({first, std::min(step, length - first)});
  return spans;
}

bool is_stored(Tile tile, Part part) {
  return part == Part::whole || tile.rows == tile.cols ||
         (tile.rows.first > tile.cols.first) == (part == Part::lower);
}

}  // namespace

Tiling::Tiling(const Call& call, Index edge, Index room)
    : call_(call), depths_(cut(call.depth(), edge)) {
  std::vector<Span> own = cut(call.c.rows, edge), others = cut(call.c.cols, edge);
  if (call.a_on_right) std::swap(own, others);
  if (is_triangular(call.routine) && stores_earlier_terms() == (call.routine == Routine::trmm))
    std::ranges::reverse(own);

  // A band of A stays on the device while the other operand passes by.
  const Index per_span = std::max<Index>(std::ssize(depths_), 1) * (is_rank_2k(call.routine) + 1);
  const std::size_t band = std::max<Index>(room / (per_span + 1) - 2, 1);
  for (std::size_t first = 0; first < own.size(); first += band) {
    for (const Span other : others) {
      for (const Span span : std::span(own).subspan(first, std::min(band, own.size() - first))) {
        const Tile tile = call.a_on_right ? Tile{other, span} : Tile{span, other};
        if (is_stored(tile, call.c.part)) tiles_.push_back(tile);
      }
    }
  }
}

std::vector<Call> Tiling::steps(Tile tile) const {
  if (!call_.has_product()) return {scaling_step(tile)};
  if (is_triangular(call_.routine)) return triangular_steps(tile);
  std::vector<Call> steps = call_.routine == Routine::gemm  ? gemm_steps(tile)
                            : is_rank_update(call_.routine) ? rank_update_steps(tile)
                                                            : symmetric_steps(tile);
  steps.front().beta = call_.beta;
  return steps;
}

std::vector<Call> Tiling::gemm_steps(Tile tile) const {
  std::vector<Call> steps;
  steps.reserve(depths_.size());
  for (const Span p : depths_) {
    steps.push_back(
        step(Routine::gemm, tile, call_.a.window(tile.rows, p), call_.b.window(p, tile.cols)));
  }
  return steps;
}

std::vector<Call> Tiling::symmetric_steps(Tile tile) const {
  const Span own = own_span(tile);
  std::vector<Call> steps;
  steps.reserve(depths_.size());
  for (const Span p : depths_) {
    const bool stored = p == own || (p.first < own.first) == stores_earlier_terms();
    const Operand a = stored ? window_of_a(own, p) : window_of_a(p, own).mirrored(mirror());
    steps.push_back(term(p == own ? call_.routine : Routine::gemm, tile, a, call_.b, p));
  }
  return steps;
}

std::vector<Call> Tiling::rank_update_steps(Tile tile) const {
  const bool twofold = is_rank_2k(call_.routine);
  const Operand &a = call_.a, &b = twofold ? call_.b : call_.a;
  std::vector<Call> steps;
  for (const Span p : depths_) {
    const auto outer_product = [&](const Operand& x, const Operand& y) {
      return step(Routine::gemm, tile, x.window(tile.rows, p),
                  y.window(tile.cols, p).mirrored(mirror()));
    };
    if (tile.rows == tile.cols) {
      steps.push_back(step(call_.routine, tile, a.window(tile.rows, p),
                           twofold ? b.window(tile.rows, p) : Operand{}));
      continue;
    }
    steps.push_back(outer_product(a, b));
    if (twofold) steps.push_back(outer_product(b, a));
    if (call_.routine == Routine::her2k) steps.back().alpha = std::conj(call_.alpha);
  }
  return steps;
}

std::vector<Call> Tiling::triangular_steps(Tile tile) const {
  const Span own = own_span(tile);
  std::vector<Call> steps{step(call_.routine, tile, window_of_a(own, own))};
  for (const Span p : depths_) {
    if (p != own && (p.first < own.first) == stores_earlier_terms())
      steps.push_back(term(Routine::gemm, tile, window_of_a(own, p), {call_.c}, p));
  }
  if (call_.routine == Routine::trsm && steps.size() > 1) {
    // The solve comes last, on alpha * B less the terms that are known.
    std::rotate(steps.begin(), steps.begin() + 1, steps.end());
    for (Call& known : steps) known.alpha = -1;
    steps.front().beta = call_.alpha;
    steps.back().alpha = 1;
  }
  return steps;
}

/// A product of depth 0, since the inputs must not be read.
Call Tiling::scaling_step(Tile tile) const {
  const bool on_diagonal = call_.c.part != Part::whole && tile.rows == tile.cols;
  const Routine rank_k = is_hermitian(call_.routine) ? Routine::herk : Routine::syrk;
  const Operand c{call_.c};
  Call scaling = step(on_diagonal ? rank_k : Routine::gemm, tile, c.window(tile.rows, {0, 0}),
                      c.window({0, 0}, tile.cols));
  scaling.alpha = 0;
  scaling.beta = call_.beta;
  return scaling;
}

Call Tiling::step(Routine routine, Tile tile, const Operand& a, const Operand& b) const {
  Call step = call_;
  step.routine = routine;
  step.a = a;
  step.b = b;
  step.beta = 1;
  step.c = Operand{call_.c}.window(tile.rows, tile.cols).block;
  return step;
}

Call Tiling::term(Routine routine, Tile tile, const Operand& a, const Operand& other,
                  Span p) const {
  if (!call_.a_on_right) return step(routine, tile, a, other.window(p, tile.cols));
  const Operand left = other.window(tile.rows, p);
  return routine == Routine::gemm ? step(routine, tile, left, a) : step(routine, tile, a, left);
}

Operand Tiling::window_of_a(Span own, Span p) const {
  return call_.a_on_right ? call_.a.window(p, own) : call_.a.window(own, p);
}

bool Tiling::stores_earlier_terms() const {
  const bool lower = (call_.a.block.part == Part::lower) == (call_.a.op == Op::none);
  return lower != call_.a_on_right;
}

}  // namespace clgemm::host::device
