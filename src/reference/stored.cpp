#include "reference/stored.hpp"

#include "core/arithmetic.hpp"
#include "platform/parallel.hpp"

namespace clgemm::reference {
namespace {

/// Less work than this is not worth a thread.
constexpr Index least_share = 1 << 16;
constexpr Index most_shares = 256;
constexpr Index longest_run = 2048;

HostView serving_all(HostView view) {
  if (view.layout.batch == 1) view.layout.batch_stride = 0;
  return view;
}

bool lies_along_rows(const Stored& matrix) {
  const Layout& layout = matrix.layout();
  return matrix.structure().packed ? layout.row_stride == 0 : layout.lies_along_rows();
}

}  // namespace

Stored::Stored(const HostView& view, const Structure& structure, Symmetry symmetry)
    : view_(serving_all(view)),
      structure_(structure),
      symmetry_(symmetry),
      region_(view_.layout, structure),
      reach_(region_.band) {
  if (symmetry != Symmetry::none)
    reach_.below = reach_.above = std::max(reach_.below, reach_.above);
}

Stored Stored::single(Index offset) const {
  HostView view = view_;
  view.layout.offset += offset;
  view.layout.batch = 1;
  return {view, structure_, symmetry_};
}

Stored Stored::over(const void* data) const {
  Stored other = *this;
  other.view_.data = data;
  return other;
}

Index Stored::count() const {
  if (structure_.is_plain()) return layout().rows * layout().cols;
  Index total = 0;
  for (Index row = 0; row < region_.stored_rows(); ++row)
    total += region_.end_col(row) - region_.first_col(row);
  return total;
}

Scalar Stored::implied(Position at) const {
  const bool hermitian = symmetry_ == Symmetry::hermitian;
  if (at.row == at.col && structure_.unit_diagonal) return 1;
  if (at.row == at.col && hermitian) return load(index(at)).real();
  if (region_.holds(at.row, at.col)) return load(index(at));
  if (symmetry_ == Symmetry::none || !region_.holds(at.col, at.row)) return 0;
  const Scalar opposite = load(index(at.transposed()));
  return hermitian ? std::conj(opposite) : opposite;
}

Walk::Walk(const Stored& matrix, Index cost)
    : along_rows_(lies_along_rows(matrix)),
      region_(along_rows_ ? matrix.region() : matrix.transposed().region()),
      piece_(std::min(ceil_div(least_share, cost + 1), longest_run)) {
  const Index longest = std::min(region_.layout.cols, region_.band.below + region_.band.above + 1);
  const Index lines = region_.layout.batch * region_.stored_rows();
  pieces_ = ceil_div(longest, piece_);
  runs_ = lines * pieces_;
  shares_ = std::min(ceil_div(lines * longest, ceil_div(least_share, cost + 1)), most_shares);
}

void Walk::operator()(const std::function<void(Index, const Run&)>& visit) const {
  const Index lines = region_.stored_rows();
  platform::parallel_for(shares_, [&](Index share) {
    for (Index run = runs_ * share / shares_; run < runs_ * (share + 1) / shares_; ++run) {
      const Index entry = run / pieces_ / lines, line = run / pieces_ % lines;
      const Index first = region_.first_col(line) + run % pieces_ * piece_;
      const Index end = std::min(first + piece_, region_.end_col(line));
      const Position start{entry, line, first};
      if (first < end)
        visit(share, {along_rows_ ? start : start.transposed(), end - first, along_rows_});
    }
  });
}

void store_run(HostMatrix& memory, const Stored& places, const Run& run,
               std::span<const double> reals) {
  const auto address = [&](Index i) {
    return memory.bytes.data() + places.index(run[i]) * size_of(memory.type);
  };
  if (places.index(run[1]) - places.index(run[0]) == 1)
    return store_reals(memory.type, address(0), reals);
  const Index parts = parts_of(memory.type);
  for (Index i = 0; i < run.count; ++i)
    store_reals(memory.type, address(i), reals.subspan(i * parts, parts));
}

}  // namespace clgemm::reference
