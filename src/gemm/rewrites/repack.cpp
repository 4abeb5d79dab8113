#include "gemm/rewrites/repack.hpp"

#include "core/arithmetic.hpp"

#include <cl_kernels.hpp>

#include <bit>

namespace clgemm::engine {
namespace {

Index square_side(Type type) { return size_of(type) <= 4 ? 64 : 32; }

Index group_size(const DeviceFacts& device) {
  const Index most = std::min(device.max_group_size, device.max_group_extents[0]);
  return std::clamp<Index>(static_cast<Index>(std::bit_floor<std::uint64_t>(most)), 64, 256);
}

runtime::Grid grid_of(const Problem& problem, Index outer, const Form& form,
                      const DeviceFacts& device) {
  const Index side = square_side(problem.input);
  const Index squares = ceil_div(outer, side) * ceil_div(problem.k, side);
  return {{squares * (form.shared ? 1 : problem.batch), 1, 1}, {group_size(device), 1, 1}};
}

}  // namespace

Reason why_illegal(const Repacking& wanted, const Problem& problem, const DeviceFacts& device) {
  const Index side = square_side(problem.input);
  const auto check = [&](bool copied, Index outer, const Form& form) {
    return copied ? unless_launchable(grid_of(problem, outer, form, device),
                                      side * (side + 4) * size_of(problem.input), device)
                  : std::nullopt;
  };
  if (auto reason = check(wanted.a, problem.m, problem.a)) return reason;
  return check(wanted.b, problem.n, problem.b);
}

Problem add_repacking(Plan& plan, const Repacking& wanted, const Problem& problem,
                      const DeviceFacts& device) {
  const Index parts = parts_of(problem.input);
  const Index real_bytes = wanted.terms > 1 ? 2 : size_of(problem.input) / parts;
  const auto add_step = [&](Index outer, Form& form, bool as_blocks) {
    const auto [rows, cols] =
        wanted.along_k ? std::pair(outer, problem.k) : std::pair(problem.k, outer);
    const Index pitch = round_up(cols * parts, 128 / real_bytes);
    const Index matrix = wanted.terms * rows * (as_blocks ? 2 : 1) * pitch;
    const Index batch = form.shared ? 1 : problem.batch;
    const Repack step{{rows, cols, pitch, parts, plan.scratch_bytes / real_bytes, batch,
                       form.shared ? 0 : matrix},
                      wanted.along_k,
                      as_blocks,
                      grid_of(problem, outer, form, device)};
    plan.scratch_bytes += batch * matrix * real_bytes;
    form = {.along_k = wanted.along_k, .aligned = true, .shared = form.shared, .pitched = true};
    return step;
  };
  Problem rest = problem;
  if (wanted.a) plan.repack_a = add_step(problem.m, rest.a, false);
  if (wanted.b) plan.repack_b = add_step(problem.n, rest.b, wanted.as_reals);
  if (wanted.a || wanted.b) {
    plan.source.define("PACK_TILE", square_side(problem.input));
    plan.source.define("PACK_ITEMS", group_size(device));
    plan.source.define("PACK_TERMS", wanted.terms);
    plan.source.include({cl_kernels::pack});
  }
  return rest;
}

}  // namespace clgemm::engine
