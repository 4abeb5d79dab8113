#include "blas/level2.hpp"

#include "blas/blend.hpp"
#include "blas/matvec.hpp"
#include "blas/panel_product.hpp"
#include "blas/rules.hpp"
#include "blas/substitution.hpp"
#include "core/arithmetic.hpp"

namespace clgemm::blas {
namespace {

/// Hands `use` the launches that suit the style.
template <class Use>
void with_product(Steps& steps, const View& a, Mirror mirror, const View& x, const View& y,
                  Use use) {
  if (takes_panels(steps)) return use(PanelProduct(steps, a, mirror, x, y));
  use(MatVec(steps, a, mirror, x, y));
}

/// Checks and claims the operands of TRMV or TRSV. Returns whether there is anything to do.
bool prepare_triangle(Steps& steps, View& a, View& x) {
  check_matrix(a, {.triangle = true, .unit_diagonal = true, .band = true, .packed = true});
  x = checked_vector(x);
  check_types(a, {&x});
  check_shape(x, a.layout.cols, 1, "to match A");
  share_batch(x, {&a});
  steps.claim({{a, Access::read}, {x, Access::read_write}});
  return !x.layout.empty();
}

/// How many rows one work-group solves in a launch.
Index diagonal_block(const Steps& steps, const Band& band, Index n) {
  if (steps.device().loop_limit != 0) return 128;
  const Index block = takes_panels(steps) ? 1024 : 512;
  // What a narrow band leaves for the other work-groups is not worth a launch.
  const Index narrow = takes_panels(steps) ? block : block / 2;
  return band.below + band.above <= narrow ? n : block;
}

/// x[rows] = inverse(A[rows, rows]) * x[rows], with one work-group for each entry of the batch.
void solve_block(Steps& steps, const View& a, const View& x, Range rows) {
  if (!takes_panels(steps)) return solve_in_group(steps, a, x, rows);
  PanelProduct(steps, a, Mirror::nothing, x, x).solve(rows);
}

/// Each diagonal block is solved, and then taken out of the rows that it reaches.
void substitute(Steps& steps, const View& a, const View& x) {
  const Band band = Region(a.layout, a.structure).band;
  const Index n = a.layout.rows, size = diagonal_block(steps, band, n), blocks = ceil_div(n, size);
  const bool lower = a.structure.triangle == Triangle::lower;
  for (Index turn = 0; turn < blocks; ++turn) {
    const Index first = (lower ? turn : blocks - 1 - turn) * size;
    const Range block{first, std::min(first + size, n)};
    solve_block(steps, a, x, block);
    const Range reached = lower
                              ? Range{block.end, std::min(block.end + round_up(band.below, 16), n)}
                              : Range{std::max<Index>(first - round_up(band.above, 16), 0), first};
    if (reached.size() <= 0) continue;
    with_product(steps, a, Mirror::nothing, x, x,
                 [&](auto product) { product.subtract(reached, block); });
  }
}

/// For 16-bit types: in f32, so that x is rounded once.
void substitute_widened(Steps& steps, const View& a, const View& x) {
  const Index n = x.layout.rows, batch = x.layout.batch, pitch = round_up(n, 16);
  const View wide{x.name,
                  steps.workspace(batch * pitch * size_of(Type::f32)),
                  Type::f32,
                  {n, 1, 1, pitch, 0, batch, pitch}};
  // In one launch, no partial sum passes through x.
  if (wide.buffer == nullptr) return solve_block(steps, a, x, {0, n});
  blend(steps, 1, x, 0, wide);
  substitute(steps, a, wide);
  blend(steps, 1, wide, 0, x);
}

}  // namespace

void gemv(Steps& steps, Mirror mirror, Scalar alpha, View a, View x, Scalar beta, View y) {
  const bool mirrored = mirror != Mirror::nothing;
  check_matrix(a, {.triangle = mirrored, .band = true, .packed = mirrored});
  x = checked_vector(x);
  y = checked_vector(y);
  check_types(a, {&x, &y});
  check_shape(x, a.layout.cols, 1, "to match A");
  check_shape(y, a.layout.rows, 1, "to match A");
  share_batch(y, {&a, &x});
  alpha = checked_scalar("alpha", alpha, a.type);
  beta = checked_scalar("beta", beta, a.type);
  if (y.layout.empty()) return;
  if (alpha == 0.0 || a.layout.empty()) return claim_and_scale(steps, beta, y);
  steps.claim({{a, Access::read}, {x, Access::read}, {y, access_for(beta)}});
  with_product(steps, a, mirror, x, y, [&](auto product) { product.multiply(alpha, beta); });
}

void trmv(Steps& steps, View a, View x) {
  if (!prepare_triangle(steps, a, x)) return;
  with_product(steps, a, Mirror::nothing, x, x, [](auto product) { product.multiply_in_place(); });
}

void trsv(Steps& steps, View a, View x) {
  if (!prepare_triangle(steps, a, x) || solve_in_relay(steps, a, x)) return;
  if (is_16_bit(a.type)) return substitute_widened(steps, a, x);
  substitute(steps, a, x);
}

}  // namespace clgemm::blas
