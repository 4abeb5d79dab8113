#include "cli/host_data.hpp"

#include "core/arithmetic.hpp"
#include "core/footprint.hpp"
#include "platform/parallel.hpp"
#include "reference/random.hpp"

#include <cmath>
#include <limits>

namespace clgemm::cli {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The elements that a thread takes at a time.
constexpr Index share = 1 << 19;

/// Numbers `position` onwards, into `count` adjacent reals.
void store_random(Type type, std::byte* to, Index count, std::uint64_t seed, Index position) {
  const double range = type == Type::i8 ? 0x1p7 : 0x1p31;
  std::array<double, 256> values;
  for (Index done = 0; done < count; done += std::ssize(values)) {
    const std::span run(values.data(), std::min(std::ssize(values), count - done));
    for (double& value : run) value = reference::uniform(seed, position++);
    if (is_integer(type))
      for (double& value : run) value = std::floor(value * range);
    store_reals(type, to + done * size_of(type) / parts_of(type), run);
  }
}

bool by_rows(const Operand& operand) { return operand.layout.col_stride == 1; }

/// Calls store(line, length, memory) for each contiguous row or column, counted through the batch.
HostMatrix from_lines(const Operand& operand,
                      const std::function<void(Index, Index, std::byte*)>& store) {
  const Layout at = by_rows(operand) ? operand.layout : operand.layout.transposed();
  if (at.empty()) return {operand.type, operand.layout};
  const Index lines = at.batch * at.rows;
  const bool overlaps = overlaps_itself(at);
  const bool gaps = overlaps || at.end() != lines * at.cols;
  HostMatrix matrix = gaps ? blank(operand) : HostMatrix(operand.type, operand.layout);
  // Two threads must not write one element.
  const Index step = overlaps ? lines : ceil_div(share, at.cols);
  platform::parallel_for(ceil_div(lines, step), [&](Index task) {
    for (Index line = task * step; line < std::min(lines, (task + 1) * step); ++line) {
      const Index start = at.index(line / at.rows, line % at.rows, 0);
      store(line, at.cols, matrix.bytes.data() + start * size_of(operand.type));
    }
  });
  return matrix;
}

}  // namespace

// Most of the time goes to touching new pages, so all cores do it.
HostMatrix blank(const Operand& operand) {
  HostMatrix matrix(operand.type, operand.layout);
  const Index end = operand.layout.end();
  platform::parallel_for(ceil_div(end, share), [&](Index task) {
    fill_elements(operand.type, matrix.bytes.data() + task * share * size_of(operand.type),
                  std::min(share, end - task * share), {not_a_number, not_a_number});
  });
  return matrix;
}

HostMatrix from_random(const Operand& operand, std::uint64_t seed) {
  return from_lines(operand, [&](Index line, Index length, std::byte* to) {
    const Index reals = length * parts_of(operand.type);
    store_random(operand.type, to, reals, seed, line * reals);
  });
}

HostMatrix converted(HostMatrix matrix, const Operand& operand) {
  if (matrix.type == operand.type && matrix.layout == operand.layout) return matrix;
  const HostView from = by_rows(operand) ? matrix.view() : matrix.view().transposed();
  const Layout& at = from.layout;
  return from_lines(operand, [&](Index line, Index length, std::byte* to) {
    const Index start = at.index(line / at.rows % at.batch, line % at.rows, 0);
    for (Index i = 0; i < length; ++i)
      store_element(operand.type, to, i,
                    load_element(from.type, from.data, start + i * at.col_stride));
  });
}

}  // namespace clgemm::cli
