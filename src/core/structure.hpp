// Which elements of a matrix are stored, and where: triangles, bands and packed storage.
#pragma once

#include "core/layout.hpp"

#include <algorithm>
#include <optional>

namespace clgemm {

enum class Triangle { both, lower, upper };

constexpr Triangle transposed(Triangle triangle) {
  return triangle == Triangle::lower   ? Triangle::upper
         : triangle == Triangle::upper ? Triangle::lower
                                       : triangle;
}

/// How many diagonals there are on each side of the main one.
struct Band {
  Index below = 0, above = 0;
};

/// What a view says beyond its layout. A band is a strided matrix like any other, of which only
/// some diagonals exist. Of a packed matrix's strides, the one along its lines counts, and the
/// other is 0.
struct Structure {
  Triangle triangle = Triangle::both;
  bool unit_diagonal = false;
  bool packed = false;
  std::optional<Band> band;

  bool is_plain() const { return triangle == Triangle::both && !unit_diagonal && !packed && !band; }

  Structure transposed() const {
    return {clgemm::transposed(triangle), unit_diagonal, packed,
            band ? std::optional(Band{band->above, band->below}) : std::nullopt};
  }
};

/// A layout and a structure as one index function, whatever the storage. A unit diagonal counts as
/// stored.
struct Region {
  Layout layout;
  Band band;
  /// Packed lines grow or shrink by so much, each against the one before.
  Index row_growth = 0, col_growth = 0;

  Region(const Layout& where, const Structure& structure);

  Index first_col(Index row) const { return std::max<Index>(row - band.below, 0); }
  Index end_col(Index row) const { return std::min(row + band.above + 1, layout.cols); }
  /// Those after these are empty.
  Index stored_rows() const { return std::min(layout.rows, layout.cols + band.below); }
  bool holds(Index row, Index col) const { return col >= first_col(row) && col < end_col(row); }

  Index index(Index entry, Index row, Index col) const {
    return layout.index(entry, row, col) + row_growth * (row * (row + 1) / 2) +
           col_growth * (col * (col + 1) / 2);
  }
};

}  // namespace clgemm
