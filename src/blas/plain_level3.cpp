#include "blas/plain_level3.hpp"

#include "blas/source.hpp"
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

}  // namespace

void multiply_plainly(Steps& steps, Mirror mirror, Scalar alpha, const View& a, const View& b,
                      Scalar beta, const View& c, bool twice) {
  PlainArgument job = plain_argument(alpha, a, b, beta, c);
  job.mirrored = a.structure.triangle != Triangle::both ? 1 : 0;
  job.twice = twice ? 1 : 0;
  const Index items = steps.group_size(64);
  const Index jobs = ceil_div(job.batch * job.c.rows * job.c.cols, items);
  steps.launch(plain_source(steps, a.type, c.type, items, mirror), "multiply",
               steps.grid(jobs, items, 2 * job.k + 8), job, {a.buffer, b.buffer, c.buffer});
}

void substitute_plainly(Steps& steps, Triangular what, Scalar alpha, const View& a, const View& b) {
  PlainArgument job = plain_argument(alpha, a, b, 0, b);
  job.solve = what == Triangular::solve ? 1 : 0;
  const Index items = steps.group_size(64);
  steps.launch(plain_source(steps, a.type, a.type, items, Mirror::nothing), "substitute",
               steps.grid(ceil_div(job.batch * job.c.cols, items), items, job.k * (job.k + 8)), job,
               {a.buffer, b.buffer});
}

}  // namespace clgemm::blas
