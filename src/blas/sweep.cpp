#include "blas/sweep.hpp"

#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::blas {
namespace {

Index items_of(const Steps& steps) { return steps.group_size(128); }

}  // namespace

Sweep::Sweep(const Steps& steps, const Layout& matrices, const Share& share) {
  const Index largest_team = 32;
  const Index items = items_of(steps);
  const auto team = std::bit_ceil<std::uint64_t>(
      std::min({ceil_div(matrices.cols, share.cols), largest_team, items}));
  const Index width = static_cast<Index>(team) * share.cols;
  const Index down = ceil_div(matrices.rows, share.rows);
  const Index across = ceil_div(matrices.cols, width);
  const Index patches = matrices.batch * down * across;
  const Index jobs = ceil_div(patches, items / static_cast<Index>(team));
  argument = {matrices.rows, matrices.cols,         share.rows, width, down, across, patches,
              jobs,          std::countr_zero(team)};
  grid = steps.grid(jobs, items, share.turns);
}

ProgramSource sweep_source(const Steps& steps, Type input, Type output, int width) {
  ProgramSource source = start_source(steps, input, output, width, items_of(steps));
  source.define("THREADS", steps.in_threads());
  source.include({cl_kernels::sweep});
  return source;
}

}  // namespace clgemm::blas
