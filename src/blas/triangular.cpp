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

/// With the sums apart from B, no block of a product waits for another, and a level is one launch.
void multiply_by_levels(Steps& steps, const Leaves& leaves, Scalar alpha, const System& system) {
  const auto& [a, b, sums] = system;
  for (const Blocks& blocks :
       off_diagonal_blocks(b.layout.rows, leaves.size(), a.structure.triangle, b.layout.batch))
    steps.gemm(alpha, blocks.of(a), blocks.cols_of(b), 1, blocks.rows_of(*sums));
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
      scale(steps, 0, *system.sums);
      if (what == Triangular::multiply) {
        multiply_by_levels(steps, leaves, alpha, system);
      } else {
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
