#include "diagnosis/chart.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>

namespace clgemm::diagnosis {

Chart chart_of(const ErrorMap& map, Index most_height, Index most_width) {
  Chart chart{map.picture(most_height, most_width)};
  for (;; chart.cell_rows *= 2) {
    chart.lines_per_entry = ceil_div(map.rows(), chart.cell_rows);
    chart.cell_entries = std::clamp<Index>(chart.cell_rows / map.rows(), 1, map.batch());
    chart.height = ceil_div(map.batch(), chart.cell_entries) * chart.lines_per_entry;
    if (chart.height <= most_height) break;
  }
  chart.cell_rows = std::min(chart.cell_rows, map.rows());
  chart.cell_cols = std::min(chart.cell_cols, map.cols());
  if (map.batch() == 1) return chart;

  chart.cells.assign(chart.height * chart.width, {});
  map.for_each([&](const Position& at, Mark mark) {
    const Index y =
        at.entry / chart.cell_entries * chart.lines_per_entry + at.row / chart.cell_rows;
    chart.cells[y * chart.width + at.col / chart.cell_cols].add(mark);
  });
  return chart;
}

}  // namespace clgemm::diagnosis
