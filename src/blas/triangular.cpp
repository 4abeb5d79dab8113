// TRMM and TRSM: GEMM takes the blocks off the diagonal, and Leaves those on it.
#include "blas/blend.hpp"
#include "blas/blocks.hpp"
#include "blas/leaves.hpp"
#include "blas/plain_level3.hpp"
#include "blas/rules.hpp"
#include "blas/workspace.hpp"

#include <bit>

namespace clgemm::blas {
namespace {

/// A triangle and the rows of B that go with it. GEMM adds to the sums if there are any, else to B.
struct System {
  View a, b;
  std::optional<View> sums;

  System part(Index first, Index rows) const {
    View triangle = a.block(first, first, rows, rows);
    triangle.structure = a.structure;
    const Blocks lines{first, 0, rows, 0};
    return {triangle, lines.rows_of(b), sums ? std::optional(lines.rows_of(*sums)) : std::nullopt};
  }
};

/// The half of the rows that depends on the other is updated by one GEMM: a product must do that
/// before the other half changes, and a solve after.
void recurse(Steps& steps, Triangular what, const Leaves& leaves, Scalar alpha,
             const System& system) {
  const Index m = system.b.layout.rows;
  if (m <= leaves.size()) return leaves.apply(alpha, system.a, system.b, system.sums);

  const auto half = static_cast<Index>(std::bit_floor<std::uint64_t>(m - 1));
  Blocks link{half, 0, m - half, half};
  if (system.a.structure.triangle == Triangle::upper) link = link.transposed();
  const System first = system.part(link.col, link.cols), second = system.part(link.row, link.rows);
  if (what == Triangular::multiply) {
    recurse(steps, what, leaves, alpha, second);
    steps.gemm(alpha, link.of(system.a), first.b, 1, second.b);
    recurse(steps, what, leaves, alpha, first);
  } else {
    recurse(steps, what, leaves, alpha, first);
    steps.gemm(-1, link.of(system.a), first.b, system.sums ? 1 : alpha,
               second.sums.value_or(second.b));
    recurse(steps, what, leaves, system.sums ? alpha : 1, second);
  }
}

/// The height of a taper's bands: that of GEMM's large tiles.
constexpr Index band = 128;

/// A taper is one batch, has no spans to make up for few tiles, and does without Hopper's wgmma.
bool suits_a_taper(const Steps& steps, const View& b) {
  const Layout& at = b.layout;
  const bool is_strict = !has_f32_math(b.type) || steps.request().math == F32Math::strict;
  return at.batch == 1 && at.rows >= 3 * band && is_strict && !is_16_bit(b.type) &&
         at.rows * at.cols >= steps.device().compute_units * 64 * 64 &&
         steps.gemm_takes(engine::Batches::tapered_too);
}

/// Sets the sums to the products of all that lies beside the diagonal's squares, band by band.
void multiply_bands(Steps& steps, Scalar alpha, const System& system) {
  const auto& [a, b, sums] = system;
  const Index m = b.layout.rows, last = (m - 1) / band * band, whole = m / band * band;
  const auto multiply = [&](const Blocks& bands, Index taper) {
    steps.gemm({.alpha = alpha,
                .a = bands.rows_of(a).block(0, bands.col, bands.rows, bands.cols),
                .b = b.block(bands.col, 0, bands.cols, b.layout.cols),
                .beta = 0,
                .c = bands.rows_of(*sums),
                .taper = taper});
  };
  if (a.structure.triangle == Triangle::upper) {
    scale(steps, 0, Blocks{last, 0, m - last, 0}.rows_of(*sums));
    multiply({0, band, band, m - band, last / band, band}, band);
  } else {
    scale(steps, 0, Blocks{0, 0, band, 0}.rows_of(*sums));
    multiply({band, 0, band, whole - band, whole / band - 1, band}, -band);
    multiply({whole, 0, m - whole, whole}, 0);
  }
}

/// With the sums apart from B, no block of a product waits for another. So a level is one launch,
/// and with a taper, so are all levels from the bands' height up.
void multiply_by_levels(Steps& steps, const Leaves& leaves, Scalar alpha, const System& system) {
  const auto& [a, b, sums] = system;
  const bool tapers = leaves.size() <= band && suits_a_taper(steps, b);
  if (tapers) {
    multiply_bands(steps, alpha, system);
  } else {
    scale(steps, 0, *sums);
  }
  for (const Blocks& blocks :
       off_diagonal_blocks(b.layout.rows, leaves.size(), a.structure.triangle, b.layout.batch)) {
    if (tapers && std::max(blocks.rows, blocks.cols) >= band) break;
    steps.gemm(alpha, blocks.of(a), blocks.cols_of(b), 1, blocks.rows_of(*sums));
  }
  leaves.apply(alpha, a, b, sums);
}

/// Returns false if there is no room for the sums. It takes as many columns at a time as fit.
bool apply_with_sums(Steps& steps, Triangular what, Scalar alpha, const View& a, const View& b) {
  const auto [m, n, batch] = std::tie(b.layout.rows, b.layout.cols, b.layout.batch);
  const bool by_rows = b.layout.lies_along_rows();
  const Workspace workspace(steps, sum_type(b.type), n, m, batch);
  if (!workspace) return false;
  const Leaves leaves(steps, what, b.type, true);
  for (const Entries& part : workspace.parts_of(batch)) {
    for (Index first = 0; first < n; first += workspace.lines()) {
      const View columns = part.of(b).block(0, first, m, std::min(workspace.lines(), n - first));
      const System system{part.of(a), columns, workspace.like(columns, by_rows)};
      if (what == Triangular::multiply) {
        multiply_by_levels(steps, leaves, alpha, system);
      } else {
        scale(steps, 0, *system.sums);
        recurse(steps, what, leaves, alpha, system);
      }
    }
  }
  return true;
}

}  // namespace

void apply_triangle(Steps& steps, Triangular what, bool on_the_right, Scalar alpha, View a,
                    View b) {
  check_matrix(a, {.triangle = true, .unit_diagonal = true});
  check_matrix(b);
  check_types(a, {&b});
  const Index m = a.layout.rows;
  check_shape(b, on_the_right ? b.layout.rows : m, on_the_right ? m : b.layout.cols, "to match A");
  share_batch(b, {&a});
  alpha = checked_scalar("alpha", alpha, a.type);
  if (b.layout.empty()) return;
  if (alpha == 0.0) return claim_and_scale(steps, 0, b);
  steps.claim({{a, Access::read}, {b, Access::read_write}});
  if (on_the_right) a = a.transposed(), b = b.transposed();
  if (b.conjugate) a = a.conjugated(), b = b.conjugated(), alpha = std::conj(alpha);

  const Leaves leaves(steps, what, b.type, false);
  if (m > leaves.size()) {
    // B cannot hold partial sums in 16 bits.
    const bool needs_sums = is_16_bit(b.type);
    const bool gains = what == Triangular::multiply && !steps.in_threads();
    if ((needs_sums || gains) && apply_with_sums(steps, what, alpha, a, b)) return;
    if (needs_sums) return substitute_plainly(steps, what, alpha, a, b);
  }
  recurse(steps, what, leaves, alpha, {a, b, std::nullopt});
}

}  // namespace clgemm::blas
