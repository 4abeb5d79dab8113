#include "support/layer.hpp"

#include "api/public_view.hpp"
#include "core/arithmetic.hpp"
#include "core/blocks.hpp"
#include "core/text.hpp"
#include "reference/gemm.hpp"
#include "support/catch.hpp"

#include <cstring>
#include <numeric>

namespace clgemm::test {
namespace {

Index block_at(Index position, Index length) { return length == 0 ? 0 : position / length; }

/// The group that has a row, by the rule for offsets that are out of order or range.
std::optional<Index> group_of(const std::vector<std::int32_t>& offsets, Index row) {
  const auto beyond = std::ranges::find_if(offsets, [&](Index offset) { return offset > row; });
  if (beyond == offsets.begin() || beyond == offsets.end()) return std::nullopt;
  return beyond - offsets.begin() - 1;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const LayerSpec& spec) {
  return out << formatted(
             "{} x {} x {} batch {} offsets {} plan \"{}\" types {} {} {} scales {}x{} {}x{} "
             "orders {:d}{:d}{:d} padding {} "
             "at byte {} alpha {} beta {} bias {} {} gate {} residual {} pre-activation {}",
             spec.m, spec.n, spec.k, spec.batch, spec.offsets.size(), spec.plan, name_of(spec.a),
             name_of(spec.b), name_of(spec.c), spec.a_scales.outer, spec.a_scales.depth,
             spec.b_scales.outer, spec.b_scales.depth, spec.a_along_k, spec.b_along_k,
             spec.c_by_rows, spec.padding, spec.byte_offset, spec.alpha, spec.beta, spec.bias,
             name_of(spec.activation), spec.gate, spec.residual, spec.pre_activation);
}

Matrix Layer::add(Operand& operand, Type type, Layout layout, bool are_scales, Index byte_offset) {
  const Format format = format_of(type);
  if (layout.batch == 1) layout.batch_stride = 0;
  HostMatrix& host = operand.host = HostMatrix(type, layout);
  std::memset(host.bytes.data(), 0xff, host.bytes.size());
  const auto draw = [&](int count) {
    draws_ = draws_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<int>((draws_ >> 33) % count);
  };
  if (has_blocks(type)) {
    for (Index entry = 0; entry < layout.batch; ++entry)
      for (Index row = 0; row < layout.rows; ++row)
        for (Index col = 0; col < layout.cols; col += format.block_length)
          draw_exact_block(type, host.bytes.data() + format.bytes(layout.index(entry, row, col)),
                           draw(1 << 30));
  } else {
    host.generate([&](Index, Index, Index) {
      return are_scales ? std::array{0.5, 1.0, -1.0, 2.0}.at(draw(4)) : draw(5) - 2.0;
    });
  }
  std::vector<std::byte> bytes(std::max<Index>(byte_offset + std::ssize(host.bytes), 1),
                               std::byte{0xff});
  std::copy_n(host.bytes.data(), host.bytes.size(), bytes.begin() + byte_offset);
  operand.buffer = cl::Buffer(rig_.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
  Matrix view = public_view(operand.buffer(), type, layout, false);
  view.byte_offset = byte_offset;
  return view;
}

Layer::Layer(const Rig& rig, LayerSpec wanted) : spec(std::move(wanted)), rig_(rig) {
  const Index entries = spec.offsets.empty() ? spec.batch : std::ssize(spec.offsets) - 1;
  const auto layout = [&](Type type, Index rows, Index cols, bool by_rows, Index batch) {
    const Index pitch = (by_rows ? cols : rows) + spec.padding * format_of(type).block_length;
    return Layout{rows,
                  cols,
                  by_rows ? pitch : 1,
                  by_rows ? 1 : pitch,
                  0,
                  batch,
                  pitch * (by_rows ? rows : cols)};
  };
  // These take an operand with a row for each line.
  const auto scales = [&](Operand& to, Type type, Index lines, ScaleBlocks blocks,
                          Index batch) -> std::optional<Scales> {
    if (!takes_scales(type)) return std::nullopt;
    const Index rows = block_at(lines - 1, blocks.outer) + 1,
                cols = block_at(spec.k - 1, blocks.depth) + 1;
    return Scales(add(to, Type::f32, layout(Type::f32, rows, cols, true, batch), true),
                  blocks.outer, blocks.depth);
  };
  const auto values = [&](const HostMatrix& stored, const HostMatrix& factors, ScaleBlocks blocks) {
    HostMatrix all(Type::f64, Layout::dense(stored.layout.rows, spec.k, Order::row_major,
                                            stored.layout.batch));
    all.generate([&](Index entry, Index line, Index p) {
      const Scalar value = stored.at(entry, line, p);
      if (!takes_scales(stored.type)) return value;
      return value * factors.at(entry, block_at(line, blocks.outer), block_at(p, blocks.depth));
    });
    return values_of(all);
  };
  const Layout like_c = layout(spec.c, spec.m, spec.n, spec.c_by_rows, spec.batch);
  a = add(a_, spec.a, layout(spec.a, spec.m, spec.k, spec.a_along_k, spec.batch));
  b = add(b_, spec.b, layout(spec.b, spec.n, spec.k, spec.b_along_k, entries), false,
          spec.byte_offset)
          .transposed();
  c = add(c_, spec.c, like_c);
  options = {.activation = spec.activation, .plan = spec.plan};
  options.a_scales = scales(a_scales_, spec.a, spec.m, spec.a_scales, spec.batch);
  if (const auto of_b = scales(b_scales_, spec.b, spec.n, spec.b_scales, entries))
    options.b_scales = of_b->transposed();
  if (spec.bias) options.bias = add(bias_, Type::f32, layout(Type::f32, 1, spec.n, true, entries));
  if (spec.gate) options.gate = add(gate_, spec.c, like_c);
  if (spec.residual) options.residual = add(residual_, spec.c, like_c);
  if (spec.pre_activation) options.pre_activation = add(pre_activation_, spec.c, like_c);
  if (!spec.offsets.empty()) {
    offsets_.buffer =
        cl::Buffer(rig.context, CL_MEM_COPY_HOST_PTR, 4 * spec.offsets.size(), spec.offsets.data());
    options.group_offsets = row_major<std::int32_t>(offsets_.buffer, 1, entries + 1);
  }
  a_values_ = values(a_.host, a_scales_.host, spec.a_scales);
  b_values_ = values(b_.host, b_scales_.host, spec.b_scales);
}

void Layer::enqueue() const { gemm(rig_.handle, spec.alpha, a, b, spec.beta, c, options); }

double Layer::before_activation(Index entry, Index row, Index col) const {
  const auto x = a_values_.begin() + ((spec.offsets.empty() ? entry : 0) * spec.m + row) * spec.k;
  const double sum =
      std::inner_product(x, x + spec.k, b_values_.begin() + (entry * spec.n + col) * spec.k, 0.0);
  return spec.alpha * sum + spec.beta * c_.host.at(entry, row, col).real() +
         (spec.bias ? bias_.host.at(entry, 0, col).real() : 0);
}

void Layer::run() const {
  INFO(spec);
  enqueue();
  INFO(last_plan());
  CHECK(joined(rig_.handle.reports(), "\n").empty());
  const auto check = [&](const Operand& output, bool is_c) {
    HostMatrix got = output.host;
    rig_.queue.enqueueReadBuffer(output.buffer, CL_TRUE, 0, got.bytes.size(), got.bytes.data());
    const bool is_smooth = is_c && spec.activation != Activation::none && spec.activation != relu;
    const double tolerance = !is_smooth ? 0 : is_16_bit(spec.c) ? 0x1p-7 : 0x1p-16;
    std::string wrong;
    // Puts back what was there, so that only a stray write leaves a difference.
    got.generate([&](Index entry, Index row, Index col) {
      const Scalar old = output.host.at(entry, row, col);
      const std::optional<Index> own = spec.offsets.empty() ? entry : group_of(spec.offsets, row);
      double want = own ? before_activation(*own, row, col) : old.real();
      if (own && is_c) {
        want = reference::activate(spec.activation, want);
        if (spec.gate) want *= gate_.host.at(entry, row, col).real();
        if (spec.residual) want += residual_.host.at(entry, row, col).real();
      }
      want = round_to(spec.c, want).real();
      const double value = got.at(entry, row, col).real();
      if (wrong.empty() && value != want &&
          !(std::abs(value - want) <= tolerance * std::max(std::abs(want), 1.0)))
        wrong = formatted("({}, {}) of entry {} is {}, not {}", row, col, entry, value, want);
      return old;
    });
    INFO((is_c ? "C" : "the pre-activation") << ": " << wrong);
    CHECK(wrong.empty());
    CHECK(std::memcmp(got.bytes.data(), output.host.bytes.data(), got.bytes.size()) == 0);
  };
  check(c_, true);
  if (spec.pre_activation) check(pre_activation_, false);
}

}  // namespace clgemm::test
