#include "gemm/rewrites/split_k.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"

#include <cl_kernels.hpp>

namespace clgemm::engine {
namespace {

constexpr Index most_spans = 1024;

/// Spans start on multiples of this: whole steps of every tensor-core kernel.
Index granule(Type input) { return is_integer(input) ? 128 : 64; }

runtime::Grid grid_of(Index runs, const DeviceFacts& device) {
  const Index items = std::min({Index{128}, device.max_group_size, device.max_group_extents[0]});
  const Index widest = device.needs_widest_grid_first ? widest_striding_grid : Index{1} << 24;
  return {{std::min(ceil_div(runs, items), widest / items), 1, 1}, {items, 1, 1}};
}

}  // namespace

Spans spans_of(const Problem& problem, int split_k) {
  if (split_k <= 1) return {1, problem.k};
  const Index length = round_up(ceil_div(problem.k, split_k), granule(problem.input));
  return {ceil_div(problem.k, length), std::min(length, problem.k)};
}

Reason why_not_split(const Problem& problem, int split_k, int teams) {
  if (split_k == 1) return std::nullopt;
  if (teams > 1)
    return "teams share their barriers, so they cannot have spans of different lengths";
  if (split_k > most_spans) return formatted("split_k {} exceeds {}", split_k, most_spans);
  if (problem.m > (Index{1} << 32) / problem.n / problem.batch)
    return "C is too large to keep partial sums of";
  return std::nullopt;
}

void add_split_k(Plan& plan, int split_k, int width, const Problem& problem,
                 const DeviceFacts& device) {
  plan.source.define("SPLIT_K", split_k > 1);
  plan.source.include({cl_kernels::split_k});
  if (split_k == 1) return;

  const Spans spans = spans_of(problem, split_k);
  const Index parts = parts_of(problem.input);
  const Index real_bytes = size_of(sum_type(problem.input)) / parts;
  const Index pitch = round_up(problem.n * parts, width);
  const Layout partials{problem.m,
                        problem.n,
                        pitch,
                        parts,
                        plan.notes_bytes / real_bytes,
                        spans.count * problem.batch,
                        problem.m * pitch};
  plan.split = {spans, partials, grid_of(problem.batch * problem.m * pitch / width, device)};
  plan.notes_bytes += round_up(partials.batch * partials.batch_stride * real_bytes, 128);
  plan.scratch_bytes = plan.notes_bytes;
}

std::vector<int> even_splits(Index tiles, const Problem& problem, const DeviceFacts& device) {
  std::vector<int> splits;
  if (why_not_split(problem, 2)) return splits;
  for (const Index each : {1, 2, 3, 4, 6, 8, 12, 16}) {
    const Index wanted = std::min(each * device.compute_units / tiles, most_spans);
    const auto count = static_cast<int>(spans_of(problem, static_cast<int>(wanted)).count);
    if (count > (splits.empty() ? 1 : splits.back())) splits.push_back(count);
  }
  return splits;
}

}  // namespace clgemm::engine
