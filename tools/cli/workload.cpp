#include "cli/workload.hpp"

#include "cli/progress_bar.hpp"
#include "core/arithmetic.hpp"
#include "core/blocks.hpp"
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

/// Random values of this type lie within plus and minus so much: those that are scaled fill their
/// type, as a quantiser would have them.
double range_of(Type type) {
  switch (type) {
    case Type::i8: return 0x1p7;
    case Type::i32: return 0x1p31;
    case Type::e4m3: return 448;
    case Type::e5m2: return 57344;
    default: return 1;
  }
}

/// Numbers `position` onwards, into `count` adjacent reals.
void store_random(Type type, std::byte* to, Index count, std::uint64_t seed, Index position) {
  const double range = range_of(type);
  std::array<double, 256> values;
  for (Index done = 0; done < count; done += std::ssize(values)) {
    const std::span run(values.data(), std::min(std::ssize(values), count - done));
    for (double& value : run) value = range * reference::uniform(seed, position++);
    if (is_integer(type))
      for (double& value : run) value = std::floor(value);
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
      store(line, at.cols, matrix.bytes.data() + format_of(operand.type).bytes(start));
    }
  });
  return matrix;
}

/// The gaps hold NaN.
HostMatrix from_random(const Operand& operand, std::uint64_t seed) {
  const Format format = format_of(operand.type);
  return from_lines(operand, [&](Index line, Index length, std::byte* to) {
    const Index count = length * parts_of(format.type) / format.block_length;
    if (!has_blocks(format.type)) return store_random(format.type, to, count, seed, line * count);
    for (Index i = 0; i < count; ++i)
      draw_block(format.type, to + i * format.block_bytes, seed + line * count + i);
  });
}

/// They differ by up to 4 times, and bring the values of `type` back to about 1.
HostMatrix random_scales(const Operand& scales, Type type, std::uint64_t seed) {
  HostMatrix matrix(scales.type, scales.layout);
  Index position = 0;
  matrix.generate([&](Index, Index, Index) {
    return std::exp2(reference::uniform(seed, position++)) / range_of(type);
  });
  return matrix;
}

/// As a router shares tokens among experts: the busiest has about 8 times the rows of the idlest,
/// and one in 8 has none.
HostMatrix random_offsets(const Product& product, std::uint64_t seed) {
  const Index groups = product.groups();
  const auto first_empty = static_cast<Index>(seed % std::min<Index>(groups, 8));
  std::vector<double> sums{0};
  for (Index group = 0; group < groups; ++group) {
    const bool is_empty = groups > 2 && group % 8 == first_empty;
    sums.push_back(sums.back() + (is_empty ? 0 : std::exp2(1.5 * reference::uniform(seed, group))));
  }
  HostMatrix offsets(Type::i32, product.offsets->layout);
  offsets.generate([&](Index, Index, Index group) {
    return std::round(static_cast<double>(product.m()) * sums[group] / sums.back());
  });
  return offsets;
}

/// It lies as `from` does.
HostMatrix decoded(const reference::Input& from, Type type) {
  const Operand to{type, from.layout()};
  const reference::Input lines = by_rows(to) ? from : from.transposed();
  const Index rows = lines.layout().rows;
  return from_lines(to, [&](Index line, Index length, std::byte* memory) {
    std::vector<double> values(length);
    for (Index i = 0; i < length; ++i) values[i] = lines.at(line / rows, line % rows, i).real();
    store_reals(type, memory, values);
  });
}

HostView as_operand(const HostMatrix& matrix, const Operand& operand) {
  return operand.conjugate ? matrix.view().conjugated() : matrix.view();
}

}  // namespace

HostMatrix blank(const Operand& operand) {
  if (!has_blocks(operand.type))
    return exercise::poisoned(operand.type, operand.layout, operand.layout.end());
  HostMatrix blocks(operand.type, operand.layout);
  std::fill_n(blocks.bytes.data(), blocks.bytes.size(), std::byte{0xff});
  return blocks;
}

HostMatrix converted(HostMatrix matrix, const Operand& operand) {
  if (matrix.type == operand.type && matrix.layout == operand.layout) return matrix;
  const HostView from = by_rows(operand) ? matrix.view() : matrix.view().transposed();
  const Layout& at = from.layout;
  return from_lines(operand, [&](Index line, Index length, std::byte* to) {
    const Index start = at.index(line / at.rows % at.batch, line % at.rows, 0);
    if (const Format format = format_of(operand.type); has_blocks(format.type)) {
      std::copy_n(matrix.bytes.data() + format.bytes(start), format.bytes(length), to);
      return;
    }
    for (Index i = 0; i < length; ++i)
      store_element(operand.type, to, i,
                    load_element(from.type, from.data, start + i * at.col_stride));
  });
}

HostView Workload::view_of(const HostMatrix& result) const { return as_operand(result, product.c); }

reference::Gemm Workload::gemm() const {
  reference::Gemm all{.alpha = product.alpha,
                      .a = as_operand(a, product.a),
                      .b = as_operand(b, product.b),
                      .beta = product.beta,
                      .c = view_of(c),
                      .activation = product.activation,
                      .math = product.math,
                      .offsets = group_offsets()};
  all.progress = bar_if_slow("recomputing the product");
  if (product.bias) all.bias = bias.view();
  if (product.gate) all.gate = gate.view();
  if (product.residual) all.residual = residual.view();
  if (const auto& of = product.a_scales)
    all.a_scales = {a_scales.view(), of->blocks.lines, of->blocks.steps};
  if (const auto& of = product.b_scales)
    all.b_scales = {b_scales.view(), of->blocks.steps, of->blocks.lines};
  return all;
}

reference::Gemm Workload::gemm(const Results& results) const {
  reference::Gemm all = gemm();
  if (product.pre_activation) all.pre_activation = results.pre_activation.view();
  return all;
}

std::vector<Index> Workload::group_offsets() const {
  std::vector<Index> all(offsets.layout.cols);
  for (Index i = 0; i < std::ssize(all); ++i)
    all[i] = static_cast<Index>(offsets.at(0, 0, i).real());
  return all;
}

Workload decoded(const Workload& workload, Type input, Type output) {
  Workload plain{{.bias = workload.bias, .offsets = workload.offsets}, workload.product};
  Product& product = plain.product;
  const reference::Gemm coded = workload.gemm();
  plain.a = decoded({coded.a, coded.a_scales}, input);
  plain.b = decoded({coded.b, coded.b_scales}, input);
  product.a.type = product.b.type = input;
  product.a_scales = product.b_scales = std::nullopt;
  if (!has_f32_math(input)) product.math = F32Math::strict;

  const auto convert = [&](const HostMatrix& matrix, Operand& operand) {
    operand.type = output;
    return converted(matrix, operand);
  };
  plain.c = convert(workload.c, product.c);
  if (product.bias && product.bias->type != Type::f32)
    plain.bias = convert(workload.bias, *product.bias);
  if (product.gate) plain.gate = convert(workload.gate, *product.gate);
  if (product.residual) plain.residual = convert(workload.residual, *product.residual);
  if (product.pre_activation)
    plain.pre_activation = convert(workload.pre_activation, *product.pre_activation);
  return plain;
}

Workload make_workload(const Product& product, std::uint64_t seed, Files* files) {
  std::mt19937_64 engine(seed);
  const auto is_given = [&](auto file) { return files != nullptr && files->*file; };
  const auto fill = [&](auto file, const Operand& operand) {
    const std::uint64_t own_seed = engine();
    return is_given(file) ? take_matrix(*(files->*file), operand) : from_random(operand, own_seed);
  };
  Workload workload{{fill(&Files::a, product.a), fill(&Files::b, product.b)}, product};
  const bool reads_c = product.beta != 0.0 || is_given(&Files::initial_c);
  workload.c = reads_c ? fill(&Files::initial_c, product.c) : blank(product.c);
  if (product.bias) workload.bias = fill(&Files::bias, *product.bias);
  const auto scales = [&](auto file, const Operand& operand, Type type) {
    if (!is_given(&Files::a)) return random_scales(operand, type, engine());
    return take_scales(files->*file, operand);
  };
  if (product.a_scales)
    workload.a_scales = scales(&Files::a_scales, *product.a_scales, product.a.type);
  if (product.b_scales)
    workload.b_scales = scales(&Files::b_scales, *product.b_scales, product.b.type);
  if (product.gate) workload.gate = fill(&Files::gate, *product.gate);
  if (product.residual) workload.residual = fill(&Files::residual, *product.residual);
  if (product.pre_activation) workload.pre_activation = blank(*product.pre_activation);
  if (product.offsets)
    workload.offsets = is_given(&Files::offsets)
                           ? take_matrix(files->offsets.value(), *product.offsets)
                           : random_offsets(product, engine());
  return workload;
}

}  // namespace clgemm::cli
