#include "reference/stored.hpp"

#include "core/arithmetic.hpp"
#include "reference/parallel.hpp"

namespace clgemm::reference {
namespace {

/// Less work than this is not worth a thread.
constexpr Index least_share = 1 << 16;
constexpr Index most_shares = 256;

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
      piece_(ceil_div(least_share, cost + 1)) {
  const Index longest = std::min(region_.layout.cols, region_.band.below + region_.band.above + 1);
  const Index lines = region_.layout.batch * region_.stored_rows();
  pieces_ = ceil_div(longest, piece_);
  runs_ = lines * pieces_;
  shares_ = std::min(ceil_div(lines * longest, piece_), most_shares);
}

void Walk::operator()(const std::function<void(Index, Position)>& visit) const {
  const Index lines = region_.stored_rows();
  parallel_for(shares_, [&](Index share) {
    for (Index run = runs_ * share / shares_; run < runs_ * (share + 1) / shares_; ++run) {
      const Index entry = run / pieces_ / lines, line = run / pieces_ % lines;
      const Index first = region_.first_col(line) + run % pieces_ * piece_;
      const Index end = std::min(first + piece_, region_.end_col(line));
      for (Index i = first; i < end; ++i)
        visit(share, along_rows_ ? Position{entry, line, i} : Position{entry, i, line});
    }
  });
}

void assign(HostMatrix& memory, const Stored& places, const std::function<Scalar(Position)>& value,
            Index cost) {
  Walk(places, cost)([&](Index, Position at) {
    store_element(memory.type, memory.bytes.data(), places.index(at), value(at));
  });
}

HostMatrix tabulate(Type type, Index batch, Index rows, Index cols,
                    const std::function<Scalar(Position)>& value, Index cost) {
  HostMatrix matrix(type, Layout::dense(rows, cols, Order::row_major, batch));
  assign(matrix, matrix.view(), value, cost);
  return matrix;
}

}  // namespace clgemm::reference
