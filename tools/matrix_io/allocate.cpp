#include "matrix_io/allocate.hpp"

#include "core/text.hpp"
#include "platform/memory.hpp"

#include <algorithm>
#include <limits>
#include <new>
#include <string>

namespace clgemm::matrix_io {
namespace {

std::string shape_text(Index rows, Index cols, Index batch) {
  if (batch == 1) return formatted("{} x {}", rows, cols);
  return formatted("{} x {} x {}", batch, rows, cols);
}

}  // namespace

Layout checked_layout(const InputFile& file, Index rows, Index cols, Order order, Index batch) {
  Index room = std::numeric_limits<Index>::max() / size_of(Type::c64);
  // An extent of 0 excuses nothing: the strides are still products of the others.
  for (const Index extent : {rows, cols, batch}) room /= std::max(extent, Index{1});
  if (room == 0)
    file.fail(formatted("the shape {} is too large to index", shape_text(rows, cols, batch)));
  return Layout::dense(rows, cols, order, batch);
}

HostMatrix allocate(const InputFile& file, Type type, const Layout& layout) {
  const Index bytes = layout.end() * size_of(type);
  const std::string need =
      formatted("a dense {} matrix of {} needs {} bytes of memory", name_of(type),
                shape_text(layout.rows, layout.cols, layout.batch), bytes);
  if (const Index limit = platform::physical_memory(); bytes > limit)
    file.fail(formatted("{}; this machine has {}", need, limit));
  try {
    return {type, layout};
  } catch (const std::bad_alloc&) {
    file.fail(need + ", more than this process may have");
  }
}

}  // namespace clgemm::matrix_io
