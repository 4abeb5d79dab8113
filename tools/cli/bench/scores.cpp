#include "cli/bench/scores.hpp"

#include "cli/timing.hpp"

namespace clgemm::cli {

std::optional<Scores::Summary> Scores::summary(std::size_t peer) const {
  Summary all;
  std::vector<double> speedups;
  for (const Row& row : rows) {
    const std::optional<double>& speedup = row.peers[peer].speedup;
    if (!speedup) continue;
    speedups.push_back(*speedup);
    if (all.shapes++ == 0 || *speedup < all.worst) {
      all.worst = *speedup;
      all.worst_shape = row.shape.name;
    }
  }
  if (all.shapes == 0) return std::nullopt;
  all.geometric_mean = geometric_mean(speedups);
  return all;
}

std::string Scores::tuning() const {
  const auto tuned = std::ranges::count_if(rows, [](const Row& row) { return row.ours.tuned; });
  return tuned == 0 ? "untuned" : formatted("tuned on {} of {} shapes", tuned, rows.size());
}

std::string format_size(const Shape& shape) {
  return formatted("{}x{}x{} {}{}{}", shape.m, shape.n, shape.k, shape.transpose_a ? 'T' : 'N',
                   shape.transpose_b ? 'T' : 'N',
                   shape.batch == 1 ? "" : formatted(" x{}", shape.batch));
}

std::string format_speedup(double speedup) {
  return formatted("{:.{}f}", speedup, speedup < 10 ? 2 : speedup < 100 ? 1 : 0);
}

}  // namespace clgemm::cli
