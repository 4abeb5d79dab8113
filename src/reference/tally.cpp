#include "reference/tally.hpp"

#include "reference/tile.hpp"

#include <map>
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

/// A 2-norm that squares nothing that could overflow or vanish.
class Norm {
 public:
  void add(double x) {
    const double size = std::abs(x);
    if (size > scale_) {
      squares_ = 1 + squares_ * (scale_ / size) * (scale_ / size);
      scale_ = size;
    } else if (size > 0 && std::isfinite(scale_)) {
      squares_ += (size / scale_) * (size / scale_);
    }
  }
  void add(Scalar z) {
    add(z.real());
    add(z.imag());
  }
  void add(const Norm& other) { add(other.value()); }
  double value() const { return scale_ * std::sqrt(squares_); }

 private:
  double scale_ = 0, squares_ = 0;
};

struct Norms {
  Norm error, expected;

  void add(const Comparison& element, Scalar remainder) {
    if (!is_finite(element.expected)) return;
    expected.add(element.expected);
    error.add(is_finite(element.got) ? element.got - element.expected - remainder : element.error);
  }
};

Verdict judge(const Problem& problem, const HostView& result, const Tile& tile, Norms& norms) {
  Panel got(problem);
  got.load(result, tile.entry, tile.rows, tile.first_col, tile.cols);

  const bool activated = problem.tolerance.activation != Activation::none;
  Verdict verdict;
  double worst = -1;
  for (Index i = 0; i < tile.rows.count; ++i) {
    for (Index j = 0; j < tile.cols; ++j) {
      Comparison element = problem.tolerance.compare(got.line(i)[j], tile.at(i, j));
      element.entry = tile.entry;
      element.row = tile.rows.number[i];
      element.col = tile.first_col + j;
      norms.add(element, activated ? 0 : tile.at(i, j).remainder);
      if (severity(element) > worst) {
        worst = severity(element);
        verdict.worst = element;
      }
      if (element.right()) continue;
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

double tally(const Problem& problem, const HostView& result, const Rows& rows, Verdict& verdict) {
  std::mutex mutex;
  // By position, so that they are added up in one order.
  std::map<std::tuple<Index, Index, Index>, Norms> norms_of_tiles;
  recompute(problem, rows, [&](const Tile& tile) {
    Norms norms;
    const Verdict part = judge(problem, result, tile, norms);
    const std::scoped_lock lock(mutex);
    merge(part, verdict);
    norms_of_tiles[{tile.entry, tile.rows.number[0], tile.first_col}] = norms;
  });
  verdict.rows_recomputed += std::ssize(rows);

  Norms all;
  for (const auto& [position, norms] : norms_of_tiles) {
    all.error.add(norms.error);
    all.expected.add(norms.expected);
  }
  return all.error.value() == 0 ? 0 : all.error.value() / all.expected.value();
}

}  // namespace clgemm::reference
