// The proofs of matvec's kernels.
#include "blas/matvec.hpp"
#include "blas/trial.hpp"
#include "core/arithmetic.hpp"

namespace clgemm::blas {

struct MatVec::Round {
  MatVec product;  ///< Still without its operands.
  Sample a;
  Mirror mirror;
  Storage vectors;
};

std::vector<MatVec::Round> MatVec::rounds(Trial& trial, Index n) const {
  const bool mirrored = dots_ && axpys_, triangular = a_.structure.triangle != Triangle::both;
  std::vector<Structure> structures{{}, {}};
  if (!plain_) structures[1].band = Band{2 * run_ + 9, 2};
  if (triangular) {
    structures = {
        {.triangle = Triangle::lower},
        {.triangle = Triangle::upper, .unit_diagonal = !mirrored, .band = Band{0, 2 * run_ + 9}}};
    if (!aligned_) structures.push_back({.triangle = Triangle::upper, .packed = true});
  }

  MatVec product = *this;
  product.steps_ = &trial.steps;
  const Index alignment = aligned_ ? run_ : 1;
  std::vector<Round> all;
  for (const Structure& structure : structures) {
    const bool second = all.size() == 1;
    const Storage matrix{.by_rows = mirrored ? second : dots_,
                         .alignment = alignment,
                         .strided = along_rows(a_).layout.col_stride != 1,
                         .conjugate = second,
                         .structure = structure};
    // Only the first is large.
    const Index size = round_up(all.empty() ? n : 2 * run_ + 21, alignment);
    all.push_back({product,
                   trial.triangle(a_.type, size, all.empty() ? 1 : 2, matrix),
                   !mirrored ? Mirror::nothing
                   : second  ? Mirror::hermitian
                             : Mirror::symmetric,
                   {.alignment = alignment, .strided = second && !aligned_, .conjugate = second}});
  }
  return all;
}

void MatVec::prove_products(Trial& trial, Index n, std::initializer_list<Way> ways) const {
  constexpr Index spans = 3;
  const Index most_partial_bytes = 2 * spans * 2 * n * 16;
  cl_mem partials = trial.steps.workspace(most_partial_bytes);
  for (auto& [product, a, mirror, vectors] : rounds(trial, n)) {
    const Layout& shape = a.view.layout;
    const Sample x = trial.vector(x_.type, shape.cols, shape.batch, vectors);
    const Scalar alpha = some_scalar(a_.type, 0.5),
                 beta = shape.batch == 1 ? 0 : some_scalar(a_.type, 2);
    for (const Way way : ways) {
      const Sample y = trial.vector(y_.type, shape.rows, shape.batch, vectors);
      trial.expect(y, reference::Update{{{alpha, a.stored(mirror), x.stored()}}, beta, y.stored()});
      product.set_operands(a.view, mirror, x.view, y.view);
      product.product_.alpha = argument(alpha, a_.type);
      product.product_.beta = argument(beta, a_.type);
      product.divide(false);
      if (way == Way::squares) {
        product.product_.spans = ceil_div(shape.rows, square_);
        product.launch_squares(partials);
      } else {
        product.product_.spans = way == Way::spans ? spans : 1;
        product.launch_jobs(way == Way::spans ? partials : nullptr);
      }
    }
  }
}

void MatVec::prove_in_place(Trial& trial) const {
  for (auto& [product, a, mirror, vectors] : rounds(trial, 75)) {
    const KnownProduct known(a, a_.type);
    const Sample x =
        trial.vector(x_.type, a.view.layout.rows, a.view.layout.batch, vectors, known.factor);
    trial.expect(x, known.product);
    product.set_operands(a.view, mirror, x.view, x.view);
    product.launch_in_place();
  }
}

}  // namespace clgemm::blas
