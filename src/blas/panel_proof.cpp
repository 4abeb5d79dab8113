// The proofs of PanelProduct's kernels.
#include "blas/panel_product.hpp"
#include "blas/trial.hpp"
#include "core/arithmetic.hpp"

namespace clgemm::blas {

namespace {

/// Three blocks, of which the last ends in single lines and a partial run.
constexpr Index proved_order = 71;

}  // namespace

struct PanelProduct::Round {
  Sample a;
  Mirror mirror;
  Storage vectors;
};

std::vector<PanelProduct::Round> PanelProduct::rounds(Trial& trial, bool triangular) const {
  // So wide that a panel has inner runs between its edges.
  const Index band = 2 * panels_.run + Panels::lines + 1;
  std::vector<Structure> structures{
      {.triangle = Triangle::lower},
      {.triangle = Triangle::upper, .unit_diagonal = !is_mirrored(), .band = Band{0, band}},
      {.triangle = Triangle::upper, .packed = true}};
  if (!triangular) structures.push_back({.band = Band{band, 2}});

  std::vector<Round> all;
  for (const Structure& structure : structures) {
    const bool odd = all.size() == 1;
    const Storage matrix{.by_rows = is_mirrored() ? odd : dots_,
                         .strided = !panels_.contiguous,
                         .conjugate = odd,
                         .structure = structure};
    all.push_back({trial.triangle(a_.type, proved_order, odd ? 2 : 1, matrix),
                   !is_mirrored() ? Mirror::nothing
                   : odd          ? Mirror::hermitian
                                  : Mirror::symmetric,
                   {.strided = odd, .conjugate = odd}});
  }
  return all;
}

void PanelProduct::prove_products(Trial& trial) const {
  const Index n = proved_order, fewest = ceil_div(n, panels_.block);
  const Index blocks = std::max<Index>(fewest, 3);
  cl_mem partials = trial.steps.workspace(2 * blocks * round_up(n, 16) * size_of(Type::c64));
  for (const auto& [a, mirror, vectors] : rounds(trial, is_mirrored())) {
    const Index batch = a.view.layout.batch;
    const Sample x = trial.vector(x_.type, n, batch, vectors);
    const Scalar alpha = some_scalar(a_.type, 0.5), beta = batch == 1 ? 0 : some_scalar(a_.type, 2);
    for (const bool whole : {true, false}) {
      const Sample y = trial.vector(y_.type, n, batch, vectors);
      trial.expect(y, reference::Update{{{alpha, a.stored(mirror), x.stored()}}, beta, y.stored()});
      PanelProduct product(trial.steps, a.view, mirror, x.view, y.view);
      product.set_scalars(alpha, beta);
      if (!whole && is_mirrored() && !a.view.structure.band) {
        product.cut_into_squares(blocks);
      } else {
        product.cut_rows(whole ? fewest : blocks);
        product.product_.spans = whole ? 1 : 2;
      }
      product.launch_jobs(whole ? nullptr : partials);
    }
  }
  if (axpys_) return;

  // Dot products take x a block at a time.
  const Index rows = Panels::lines + 1, cols = panels_.block + 3;
  const Sample a =
      trial.matrix(a_.type, rows, cols, 1, {.by_rows = true, .strided = !panels_.contiguous});
  const Sample x = trial.vector(x_.type, cols, 1), y = trial.vector(y_.type, rows, 1);
  trial.expect(y, reference::Update{{{1, a.stored(), x.stored()}}, 0, y.stored()});
  PanelProduct product(trial.steps, a.view, Mirror::nothing, x.view, y.view);
  product.set_scalars(1, 0);
  product.cut_rows(1);
  product.launch_jobs(nullptr);
}

void PanelProduct::prove_solves(Trial& trial) const {
  for (const auto& [a, mirror, vectors] : rounds(trial, true)) {
    const KnownProduct known(a, a_.type);
    const Sample x =
        trial.vector(x_.type, a.view.layout.rows, a.view.layout.batch, vectors, known.product);
    trial.expect(x, known.factor);
    PanelProduct product(trial.steps, a.view, mirror, x.view, x.view);
    product.cut_rows(std::max<Index>(ceil_div(proved_order, panels_.block), 2));
    product.launch_solve();
  }
}

}  // namespace clgemm::blas
