#include "reference/tally.hpp"

#include "reference/tile.hpp"

#include <mutex>
#include <tuple>

namespace clgemm::reference {
namespace {

constexpr std::size_t mismatches_kept = 20;

bool comes_before(const Comparison& x, const Comparison& y) {
  return std::tie(x.entry, x.row, x.col) < std::tie(y.entry, y.row, y.col);
}

double severity(const Comparison& x) {
  return x.error == 0 || std::isinf(x.bound) ? 0 : x.error / x.bound;
}

Verdict judge(const Problem& problem, const HostView& result, const Tile& tile) {
  Panel got(problem);
  got.load(result, tile.entry, tile.rows, tile.first_col, tile.cols);

  Verdict verdict;
  double worst = -1;
  for (Index i = 0; i < tile.rows.count; ++i) {
    for (Index j = 0; j < tile.cols; ++j) {
      Comparison element = problem.tolerance.compare(got.line(i)[j], tile.at(i, j));
      element.entry = tile.entry;
      element.row = tile.rows.number[i];
      element.col = tile.first_col + j;
      if (severity(element) > worst) {
        worst = severity(element);
        verdict.worst = element;
      }
      if (element.error <= element.bound) continue;
      ++verdict.wrong;
      if (verdict.mismatches.size() < mismatches_kept) verdict.mismatches.push_back(element);
    }
  }
  return verdict;
}

void merge(const Verdict& part, Verdict& whole) {
  // Ties go to the earlier element; the first of all also replaces the blank that a verdict
  // starts with.
  const double excess = severity(part.worst), record = severity(whole.worst);
  if (excess > record || (excess == record && !comes_before(whole.worst, part.worst)))
    whole.worst = part.worst;

  whole.wrong += part.wrong;
  auto& first = whole.mismatches;
  const auto added = first.insert(first.end(), part.mismatches.begin(), part.mismatches.end());
  std::inplace_merge(first.begin(), added, first.end(), comes_before);
  first.resize(std::min(first.size(), mismatches_kept));
}

}  // namespace

void tally(const Problem& problem, const HostView& result, const Rows& rows, Verdict& verdict) {
  std::mutex mutex;
  recompute(problem, rows, [&](const Tile& tile) {
    const Verdict part = judge(problem, result, tile);
    const std::lock_guard lock(mutex);
    merge(part, verdict);
  });
  verdict.rows_recomputed += std::ssize(rows);
}

}  // namespace clgemm::reference
