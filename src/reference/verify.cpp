#include "reference/verify.hpp"

#include "reference/sample.hpp"
#include "reference/screen.hpp"
#include "reference/tally.hpp"

#include <algorithm>

namespace clgemm::reference {
namespace {

/// The terms that one step of a verification may recompute: a fraction of a second.
constexpr double step_work = 0x1p30;

Method method_for(const Problem& problem) {
  // A product this thin is recomputed in about the time that it takes to read it.
  const bool thin = std::min(problem.shares_b() ? problem.rows() : problem.m, problem.n) <= 8;
  if (thin || problem.rows() <= problem.rows_within(step_work)) return Method::full;
  return problem.tolerance.activation == Activation::none ? Method::projections
                                                          : Method::sampled_rows;
}

Rows sample_for(const Problem& problem, Method method) {
  const Index affordable = method == Method::projections
                               ? std::max<Index>(problem.rows_within(step_work / 8), 16)
                               : std::max<Index>(problem.rows_within(step_work), 64);
  return sample_rows(problem, std::min(affordable, problem.rows() / 8));
}

/// Removes the first `count` of `rows` and returns them in ascending order.
Rows take(Rows& rows, Index count) {
  const auto end = rows.begin() + std::min<Index>(count, std::ssize(rows));
  Rows taken(rows.begin(), end);
  rows.erase(rows.begin(), end);
  std::sort(taken.begin(), taken.end());
  return taken;
}

void tally_flagged(const Problem& problem, const HostView& result, const Rows& sampled,
                   Verdict& verdict) {
  std::vector<float> suspicion = suspicion_of_rows(problem, result);
  for (const Index row : sampled) suspicion[row] = 0;
  Rows flagged;
  for (Index row = 0; row < problem.rows(); ++row)
    if (suspicion[row] > 1) flagged.push_back(row);

  // The earliest rows hold the mismatches that are reported; the most suspicious ones are the
  // likeliest to hold any.
  const Index step = std::max<Index>(problem.rows_within(step_work / 2), 32);
  tally(problem, result, take(flagged, step), verdict);
  std::stable_sort(flagged.begin(), flagged.end(),
                   [&](Index x, Index y) { return suspicion[x] > suspicion[y]; });
  tally(problem, result, take(flagged, step), verdict);

  // If even those were right, rounding errors do not cancel on these inputs, and the statistical
  // threshold says nothing. The rigorous one decides what is flagged.
  if (verdict.right())
    verdict.screen_loosened =
        std::erase_if(flagged, [&](Index row) { return std::isfinite(suspicion[row]); }) > 0;
  while (verdict.right() && !flagged.empty()) tally(problem, result, take(flagged, step), verdict);
  verdict.rows_unchecked = std::ssize(flagged);
}

}  // namespace

std::string_view name_of(Method method) {
  switch (method) {
    case Method::full: return "full";
    case Method::projections: return "projections";
    case Method::sampled_rows: return "sampled rows";
  }
  return "unknown";
}

Verdict verify(const Gemm& gemm, const HostView& result, std::optional<Method> method) {
  const Problem problem(gemm);
  problem.check_result(result);

  Verdict verdict{
      .method = method.value_or(method_for(problem)), .rows = problem.rows(), .bound = gemm.bound};
  if (verdict.method == Method::projections && gemm.activation != Activation::none)
    verdict.method = Method::sampled_rows;

  const Rows rows =
      verdict.method == Method::full ? problem.all_rows() : sample_for(problem, verdict.method);
  verdict.relative_error = tally(problem, result, rows, verdict);
  if (verdict.method == Method::projections) tally_flagged(problem, result, rows, verdict);
  return verdict;
}

}  // namespace clgemm::reference
