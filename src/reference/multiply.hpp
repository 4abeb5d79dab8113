// Products of small real matrices, in f64 and beyond it, on the host's widest vectors.
#pragma once

#include "core/types.hpp"

namespace clgemm::reference {

/// The rows of A and C, and the columns of B and C, are read and written up to multiples of these.
inline constexpr Index row_granule = 6, col_granule = 16;

/// C += sign * A * B, all row-major.
struct Multiplication {
  Index rows, cols, depth;
  Index a_pitch, pitch;  ///< The second is that of all other matrices.
  double sign = 1;
  const double *a = nullptr, *b = nullptr;
  double* c = nullptr;
  /// If this is given, it gains what C loses to rounding. `size` must then be |A||B| or more.
  double* low = nullptr;
  const double* size = nullptr;
};

void add_product(const Multiplication& job);

}  // namespace clgemm::reference
