#include "blas/plain_level3.hpp"

#include "blas/source.hpp"
#include "blas/trial.hpp"
#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

namespace clgemm::blas {
namespace {

struct PlainArgument {
  std::int64_t k, batch;
  RegionArgument a, c;
  arguments::View b;
  arguments::Scalar alpha, beta;
  std::int64_t mirrored = 0, twice = 0, solve = 0;
};

PlainArgument plain_argument(Scalar alpha, const View& a, const View& b, Scalar beta,
                             const View& c) {
  return {a.layout.cols, c.layout.batch,          region_argument(a),    region_argument(c),
          argument(b),   argument(alpha, a.type), argument(beta, a.type)};
}

ProgramSource plain_source(const Steps& steps, Type input, Type output, Index items,
                           Mirror mirror) {
  ProgramSource source = start_source(steps, input, output, 2, items);
  source.define("HERMITIAN", mirror == Mirror::hermitian && is_complex(input));
  source.include({cl_kernels::single, cl_kernels::plain_level3});
  return source;
}

/// As for SYMM, and then as for an update of rank 2k.
void prove_multiply(Trial& trial, Type input, Type output, Mirror mirror) {
  const Storage lower{.structure = {Triangle::lower}};
  const Scalar alpha = some_scalar(input, 2);
  const Sample a = trial.matrix(input, 5, 5, 2, lower), b = trial.matrix(input, 5, 5, 2);
  const Sample c = trial.matrix(output, 5, 5, 2), triangle = trial.matrix(output, 5, 5, 2, lower);
  trial.expect(c, reference::Update{{{alpha, a.stored(mirror), b.stored()}}, 0, c.stored()});
  multiply_plainly(trial.steps, mirror, alpha, a.view, b.view, 0, c.view);

  const bool hermitian = mirror == Mirror::hermitian;
  const reference::Stored image = (hermitian ? b.stored().conjugated() : b.stored()).transposed();
  const reference::Product product{alpha, b.stored(), b.stored()};
  const reference::Product mirrored{hermitian ? std::conj(alpha) : alpha, image, image};
  trial.expect(triangle, reference::Update{{product, mirrored}, 3, triangle.stored()}, hermitian);
  multiply_plainly(trial.steps, mirror, alpha, b.view, b.view, 3, triangle.view, true);
}

void prove_substitute(Trial& trial, Type type) {
  for (const Structure& structure :
       {Structure{Triangle::lower}, Structure{Triangle::upper, true}}) {
    const Sample a = trial.triangle(type, 6, 2, {.structure = structure});
    const KnownProduct known(a, type);
    const Sample x = trial.matrix(type, 6, 3, 2, {}, known.factor);
    const Sample b = trial.matrix(type, 6, 3, 2, {}, known.product);
    trial.expect(x, known.product);
    trial.expect(b, known.factor);
    substitute_plainly(trial.steps, Triangular::multiply, 1, a.view, x.view);
    substitute_plainly(trial.steps, Triangular::solve, 1, a.view, b.view);
  }
}

}  // namespace

void multiply_plainly(Steps& steps, Mirror mirror, Scalar alpha, const View& a, const View& b,
                      Scalar beta, const View& c, bool twice) {
  PlainArgument job = plain_argument(alpha, a, b, beta, c);
  job.mirrored = a.structure.triangle != Triangle::both ? 1 : 0;
  job.twice = twice ? 1 : 0;
  const Index items = steps.group_size(64);
  const Index jobs = ceil_div(job.batch * job.c.rows * job.c.cols, items);
  steps.launch(plain_source(steps, a.type, c.type, items, mirror), "multiply",
               steps.grid(jobs, items, 2 * job.k + 8), {job, {a.buffer, b.buffer, c.buffer}},
               [&](Trial& trial) { prove_multiply(trial, a.type, c.type, mirror); });
}

void substitute_plainly(Steps& steps, Triangular what, Scalar alpha, const View& a, const View& b) {
  PlainArgument job = plain_argument(alpha, a, b, 0, b);
  job.solve = what == Triangular::solve ? 1 : 0;
  const Index items = steps.group_size(64);
  steps.launch(plain_source(steps, a.type, a.type, items, Mirror::nothing), "substitute",
               steps.grid(ceil_div(job.batch * job.c.cols, items), items, job.k * (job.k + 8)),
               {job, {a.buffer, b.buffer}}, [&](Trial& trial) { prove_substitute(trial, a.type); });
}

}  // namespace clgemm::blas
