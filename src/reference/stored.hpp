// Host matrices with a structure: what they stand for, and a walk over what they store.
#pragma once

#include "core/host_matrix.hpp"
#include "core/structure.hpp"

#include <functional>

namespace clgemm::reference {

struct Position {
  Index entry = 0, row = 0, col = 0;

  Position transposed() const { return {entry, col, row}; }
};

/// What stands opposite a stored triangle. Without a symmetry, zeros.
enum class Symmetry { none, symmetric, hermitian };

/// A view as a routine reads it. A batch of 1 serves every entry.
class Stored {
 public:
  Stored(const HostView& view, const Structure& structure = {}, Symmetry symmetry = Symmetry::none);

  Stored transposed() const { return {view_.transposed(), structure_.transposed(), symmetry_}; }
  Stored conjugated() const { return {view_.conjugated(), structure_, symmetry_}; }
  /// One matrix, so many elements further on.
  Stored single(Index offset) const;
  /// The same places in other memory.
  Stored over(const void* data) const;

  const HostView& view() const { return view_; }
  const Layout& layout() const { return view_.layout; }
  const Structure& structure() const { return structure_; }
  Symmetry symmetry() const { return symmetry_; }
  const Region& region() const { return region_; }

  /// The diagonals that are not zero by structure.
  Band reach() const { return reach_; }
  /// The most that one row has of them.
  Index width() const { return std::min(layout().cols, reach_.below + reach_.above + 1); }
  /// How many elements of one matrix are stored.
  Index count() const;

  /// Of a stored element.
  Index index(Position at) const { return region_.index(at.entry, at.row, at.col); }
  /// Any element, stored or implied.
  Scalar operator[](Position at) const {
    return structure_.is_plain() ? load(view_.layout.index(at.entry, at.row, at.col)) : implied(at);
  }

 private:
  Scalar load(Index index) const {
    const Scalar value = load_element(view_.type, view_.data, index);
    return view_.conjugate ? std::conj(value) : value;
  }
  Scalar implied(Position at) const;

  HostView view_;
  Structure structure_;
  Symmetry symmetry_;
  Region region_;
  Band reach_;
};

/// Neighbours in a row or in a column.
struct Run {
  Position first;
  Index count;
  bool along_row;

  Position operator[](Index i) const {
    return {first.entry, first.row + (along_row ? 0 : i), first.col + (along_row ? i : 0)};
  }
};

/// A walk over the stored elements of a batch, in the order of memory and on all cores.
class Walk {
 public:
  /// `cost` is about how many elements one visit reads.
  explicit Walk(const Stored& matrix, Index cost = 1);

  /// One thread takes all of a share. They do not depend on the number of threads.
  Index shares() const { return shares_; }
  void operator()(const std::function<void(Index share, const Run&)>& visit) const;

 private:
  bool along_rows_;
  Region region_;  ///< Transposed unless `along_rows_`.
  Index piece_;    ///< Each line is cut into runs of this length,
  Index pieces_;   ///< so many of them.
  Index runs_, shares_;
};

/// `reals` has two for each complex element.
void store_run(HostMatrix& memory, const Stored& places, const Run& run,
               std::span<const double> reals);

/// Sets each element that `places`, a view of `memory`, stores to value(its position).
template <class Function>
void assign(HostMatrix& memory, const Stored& places, Function value, Index cost = 1) {
  Walk(places, cost)([&](Index, const Run& run) {
    const Index parts = parts_of(memory.type);
    std::vector<double> reals(run.count * parts);
    for (Index i = 0; i < run.count; ++i) {
      const Scalar element = value(run[i]);
      reals[i * parts] = element.real();
      if (parts == 2) reals[i * parts + 1] = element.imag();
    }
    store_run(memory, places, run, reals);
  });
}

/// Dense and row-major.
template <class Function>
HostMatrix tabulate(Type type, Index batch, Index rows, Index cols, const Function& value,
                    Index cost = 1) {
  HostMatrix matrix(type, Layout::dense(rows, cols, Order::row_major, batch));
  assign(matrix, matrix.view(), value, cost);
  return matrix;
}

}  // namespace clgemm::reference
