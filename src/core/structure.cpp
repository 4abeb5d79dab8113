#include "core/structure.hpp"

namespace clgemm {

Region::Region(const Layout& where, const Structure& structure)
    : layout(where), band{std::max<Index>(where.rows - 1, 0), std::max<Index>(where.cols - 1, 0)} {
  if (structure.band) {
    band = {std::min(band.below, structure.band->below),
            std::min(band.above, structure.band->above)};
  }
  if (structure.triangle == Triangle::lower) band.above = 0;
  if (structure.triangle == Triangle::upper) band.below = 0;
  if (!structure.packed) return;

  const bool by_rows = where.row_stride == 0;
  const bool growing = by_rows == (structure.triangle == Triangle::lower);
  const Index step = by_rows ? where.col_stride : where.row_stride;
  (by_rows ? row_growth : col_growth) = growing ? step : -step;
  (by_rows ? layout.row_stride : layout.col_stride) = growing ? 0 : where.rows * step;
}

}  // namespace clgemm
