#include "gemm/rewrites/cut_to_fit.hpp"

#include "core/arithmetic.hpp"
#include "gemm/planner.hpp"
#include "gemm/rewrites/decode.hpp"

namespace clgemm::engine {
namespace {

/// With fewer elements of C in a piece, a plan without scratch would be as fast.
constexpr Index least_piece = Index{1} << 20;
constexpr Index most_pieces = 4096;
/// Pieces start on multiples of this, and so have the alignment and the program of the whole.
constexpr Index boundary = 256;

Plan plan_for(const Problem& piece, const Plan& whole, const DeviceFacts& device) {
  return std::move(make_plans(piece, device, whole.name).plans.front());
}

/// Halves whichever extent saves the most scratch, until the piece fits.
std::optional<Problem> largest_piece(const Plan& plan, Problem piece, const DeviceFacts& device,
                                     Index limit) {
  for (Index needed = plan.scratch_bytes(); needed > limit;) {
    std::optional<Problem> best;
    for (Index Problem::*extent : {&Problem::batch, &Problem::m, &Problem::n}) {
      Problem half = piece;
      half.*extent = round_up(ceil_div(piece.*extent, 2), extent == &Problem::batch ? 1 : boundary);
      if (half.*extent >= piece.*extent || (piece.groups > 0 && extent == &Problem::m)) continue;
      if (half.m * half.n * half.batch < least_piece && !decodes_first(plan)) continue;
      if (const Index bytes = plan_for(half, plan, device).scratch_bytes(); bytes < needed) {
        needed = bytes;
        best = half;
      }
    }
    if (!best) return std::nullopt;
    piece = *best;
  }
  return piece;
}

}  // namespace

void add_piece(Plan& plan, Plan piece, Index entry, Index row, Index col) {
  for (Step& step : piece.steps) {
    for (Argument& argument : step.arguments) {
      auto* matrix = std::get_if<OfCall>(&argument.value);
      if (matrix == nullptr || matrix->operand == Operand::offsets) continue;
      matrix->entry += entry;
      matrix->row += is_of_b(matrix->operand) ? 0 : row;
      matrix->col += is_of_a(matrix->operand) ? 0 : col;
    }
  }
  plan.insert(plan.steps.end(), piece);
}

void cut_to_fit(Plan& plan, const Problem& problem, const DeviceFacts& device, Index limit) try {
  if (plan.scratch_bytes() <= limit || problem.taper != 0) return;
  // The portable kernels are almost as fast without a repack.
  if (plan.program().reliance == Reliance::none && !decodes_first(plan)) return;
  const std::optional<Problem> full = largest_piece(plan, problem, device, limit);
  if (!full || ceil_div(problem.batch, full->batch) * ceil_div(problem.m, full->m) *
                       ceil_div(problem.n, full->n) >
                   most_pieces)
    return;

  Plan in_pieces = plan;
  in_pieces.scratch.clear();
  in_pieces.steps.clear();
  std::map<Problem, Plan> plans;
  for (Index entry = 0; entry < problem.batch; entry += full->batch) {
    for (Index row = 0; row < problem.m; row += full->m) {
      for (Index col = 0; col < problem.n; col += full->n) {
        Problem piece = *full;
        piece.batch = std::min(piece.batch, problem.batch - entry);
        piece.m = std::min(piece.m, problem.m - row);
        piece.n = std::min(piece.n, problem.n - col);
        if (!plans.contains(piece)) plans.emplace(piece, plan_for(piece, plan, device));
        add_piece(in_pieces, plans.at(piece), entry, row, col);
      }
    }
  }
  plan = std::move(in_pieces);
} catch (const Error& error) {
  // What suits the whole may not suit a piece, whose last wave differs. The plan stays too large.
  if (error.status() != Status::plan_refused) throw;
}

}  // namespace clgemm::engine
