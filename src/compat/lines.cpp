#include "compat/lines.hpp"

#include <utility>

namespace clgemm::compat {
namespace {

bool is_triangle(const clgemm_matrix& view) {
  return (view.flags & (CLGEMM_LOWER | CLGEMM_UPPER)) != 0;
}

/// The same elements, in rows that have no gaps, are as long as they can be, and run forwards.
clgemm_matrix in_rows(clgemm_matrix view) {
  if (view.cols > 1 && view.col_stride != 1) view = clgemm_transposed(view);
  if (view.row_stride < 0) {
    view.offset += (view.rows - 1) * view.row_stride;
    view.row_stride = -view.row_stride;
  }
  if (view.row_stride == view.cols && !is_triangle(view)) view.cols *= std::exchange(view.rows, 1);
  return view;
}

void append(std::vector<Lines>& all, Index first, Index length) {
  if (!all.empty() && all.back().length == length) {
    Lines& last = all.back();
    if (last.count == 1) last.pitch = first - last.first;
    if (last.pitch >= length && first == last.first + last.count * last.pitch) {
      ++last.count;
      return;
    }
  }
  all.push_back({first, length});
}

}  // namespace

std::vector<Lines> lines_of(const Operand& output) {
  const clgemm_matrix view = in_rows(output.view);
  // So many elements leave no gaps, or else they overlap and will be refused.
  const Index span = output.end - output.first;
  const bool full = !is_triangle(view) && times(view.batch, times(view.rows, view.cols)) >= span;
  if (full || (view.flags & CLGEMM_PACKED) != 0) return {{output.first, span}};

  std::vector<Lines> all;
  const auto append_entry = [&](Index offset) {
    for (Index row = 0; row < view.rows; ++row) {
      const Index begin = (view.flags & CLGEMM_UPPER) != 0 ? row : 0;
      const Index end = (view.flags & CLGEMM_LOWER) != 0 ? row + 1 : view.cols;
      append(all, view.offset + offset + row * view.row_stride + begin, end - begin);
    }
  };
  for (const Size offset : output.list) append_entry(tamed(offset));
  for (Index entry = 0; output.list.empty() && entry < view.batch; ++entry)
    append_entry(entry * view.batch_stride);
  return all;
}

}  // namespace clgemm::compat
