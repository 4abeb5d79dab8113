// The error map as people see it, in text or as an image.
#pragma once

#include "diagnosis/error_map.hpp"

namespace clgemm::diagnosis {

/// A picture whose lines never end in the middle of another entry of the batch: a line is a part of
/// one entry, or some whole ones. Its cells are no larger than a matrix.
struct Chart : Picture {
  Index cell_entries = 1;
  Index lines_per_entry = 1;

  Index entry_of(Index y) const { return y / lines_per_entry * cell_entries; }
  Index row_of(Index y) const { return y % lines_per_entry * cell_rows; }
};

/// The map must not be empty.
Chart chart_of(const ErrorMap& map, Index most_height, Index most_width);

}  // namespace clgemm::diagnosis
