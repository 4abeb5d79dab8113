#include "gemm/repack.hpp"

#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

constexpr Index tile = 32;

Repack add_step(Plan& plan, const Problem& problem, Index outer, Form& form) {
  const Index pitch = round_up(outer, tile);
  const Index batch = form.shared ? 1 : problem.batch;
  const Index offset = plan.scratch_bytes / size_of(problem.input);
  plan.scratch_bytes += batch * problem.k * pitch * size_of(problem.input);
  form.along_k = false;
  form.aligned = true;
  return {{problem.k, outer, pitch, 1, offset, batch, form.shared ? 0 : problem.k * pitch},
          {{batch * ceil_div(problem.k, tile) * (pitch / tile), 1, 1}, plan.grid.group_size}};
}

}  // namespace

Index repack_local_bytes(Type type) { return tile * (tile + 1) * size_of(type); }

Problem add_repacking(Plan& plan, const Problem& problem, bool a, bool b) {
  Problem rest = problem;
  if (a) plan.repack_a = add_step(plan, problem, problem.m, rest.a);
  if (b) plan.repack_b = add_step(plan, problem, problem.n, rest.b);
  return rest;
}

void include_repacking(Plan& plan) {
  if (!plan.repack_a && !plan.repack_b) return;
  plan.source.define("PACK_TILE", tile);
  plan.source.define("PACK_ITEMS", plan.grid.items_per_group());
  plan.source.include({cl_kernels::pack});
}

}  // namespace clgemm::engine
