
#include "cli/workload.hpp"

#include "cli/progress_bar.hpp"
#include "core/arithmetic.hpp"
#include "core/footprint.hpp"
#include "exercise/exercise.hpp"
#include "platform/parallel.hpp"
#include "reference/random.hpp"

#include <cmath>
#include <random>

namespace clgemm::cli {
namespace {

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

/// Uniform in [-1, 1), or over the whole range of an integer type. The gaps hold NaN.
HostMatrix from_random(const Operand& operand, std::uint64_t seed) {
  return from_lines(operand, [&](Index line, Index length, std::byte* to) {
    const Index reals = length * parts_of(operand.type);
    store_random(operand.type, to, reals, seed, line * reals);
  });
}

HostView as_operand(const HostMatrix& matrix, const Operand& operand) {
  return operand.conjugate ? matrix.view().conjugated() : matrix.view();
}

}  // namespace

HostMatrix blank(const Operand& operand) {
  return exercise::poisoned(operand.type, operand.layout, operand.layout.end());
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

HostView Workload::view_of(const HostMatrix& result) const { return as_operand(result, product.c); }

reference::Gemm Workload::gemm() const {
  return {.alpha = product.alpha,
          .a = as_operand(a, product.a),
          .b = as_operand(b, product.b),
          .beta = product.beta,
          .c = view_of(c),
          .bias = product.bias ? std::optional(bias.view()) : std::nullopt,
          .activation = product.activation,
          .math = product.math,
          .progress = bar_if_slow("recomputing the product")};
}

Workload make_workload(const Product& product, std::uint64_t seed, Files* files) {
  std::mt19937_64 engine(seed);
  const auto is_given = [&](auto file) { return files != nullptr && files->*file; };
  const auto fill = [&](auto file, const Operand& operand) {
    const std::uint64_t own_seed = engine();
    return is_given(file) ? take_matrix(*(files->*file), operand) : from_random(operand, own_seed);
  };
  Workload workload{product, fill(&Files::a, product.a), fill(&Files::b, product.b)};
  const bool reads_c = product.beta != 0.0 || is_given(&Files::initial_c);
  workload.c = reads_c ? fill(&Files::initial_c, product.c) : blank(product.c);
  if (product.bias) workload.bias = fill(&Files::bias, *product.bias);
  return workload;
}

}  // namespace clgemm::cli
