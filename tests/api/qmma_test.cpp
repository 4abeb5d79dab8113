// The qmma family, on a GPU.
#include "api/public_view.hpp"
#include "core/blocks.hpp"
#include "core/text.hpp"
#include "support/catch.hpp"
#include "support/dice.hpp"
#include "support/layer.hpp"

#include <cmath>

namespace clgemm::test {
namespace {

constexpr std::array weight_types{Type::q4_0,  Type::q8_0, Type::q4_k, Type::q5_k, Type::q6_k,
                                  Type::mxfp4, Type::e4m3, Type::e5m2, Type::i8};
constexpr std::array activation_types{Type::bf16, Type::f16, Type::f32};

std::string draw_qmma_configuration(Dice& dice) {
  const Index warp_wide = dice.pick({16, 32, 48});
  const std::array<Index, 5> values{dice.pick({1, 2, 3, 8, 16, 24}),
                                    warp_wide * dice.pick({1, 2, 3}), dice.pick({1, 2, 3, 4}),
                                    dice.pick({2, 3, 4}), dice.pick({1, 1, 2, 7})};
  return formatted("qmma:tile_narrow={},tile_wide={},warp_wide={},warps_k={},stages={},split_k={}",
                   values[0], values[1], warp_wide, values[2], values[3], values[4]);
}

LayerSpec draw_quantised_layer(Dice& dice, Type weights, Type activations) {
  const Index block = format_of(weights).block_length;
  LayerSpec spec{.m = 1 + dice.below(40), .n = 1 + dice.below(200), .a = activations, .b = weights};
  spec.k = dice.flip() ? 2048 : 256 + block * dice.below(2300 / block);
  spec.c = dice.pick({Type::f32, activations});
  spec.b_scales = dice.pick<ScaleBlocks>({{}, {1}, {1, 32}, {16, 96}, {128, 128}});
  spec.a_along_k = dice.below(4) > 0;
  spec.c_by_rows = dice.flip();
  spec.padding = dice.pick({0, 0, 1});
  spec.byte_offset = dice.flip() ? 0 : alignment_of(weights) * dice.below(16);
  if (dice.below(3) == 0) {
    spec.offsets = {1, 3, 3, 22, 38};
  } else {
    spec.batch = 1 + dice.below(2);
  }
  spec.alpha = 0.5, spec.beta = dice.pick({0, 2});
  spec.bias = spec.gate = spec.residual = spec.pre_activation = dice.flip();
  spec.activation = dice.pick({Activation::none, relu});
  return spec;
}

TEST_CASE("every legal qmma configuration is exact in every format") {
  SKIP_UNLESS_TENSOR_CORES();
  const Rig rig(common_context(), 0);
  const int number = GENERATE(range(0, 27 * sweep_factor()));
  Dice dice(number);
  Layer layer(rig, draw_quantised_layer(dice, weight_types.at(number % 9),
                                        activation_types.at((number + number / 9) % 3)));
  const auto explain = [&] {
    explain_gemm(rig.handle, 1, layer.a, layer.b, 0, layer.c, layer.options);
  };
  do {
    layer.options.plan = layer.spec.plan = draw_qmma_configuration(dice);
  } while (error_of(explain).status() == Status::plan_refused);
  layer.run();
}

/// Each row of the activations has a single element that is not 0, so each sum is one product.
void check_single_products(Type weights, Type activations, const std::vector<double>& factors) {
  constexpr Index n = 64, k = 256;
  const Rig rig(common_context(), 0);
  HostMatrix a(activations, Layout::dense(k, k)), b(weights, Layout::dense(n, k));
  a.generate(
      [&](Index, Index row, Index col) { return row == col ? factors[row % factors.size()] : 0; });
  // Most lines have no Inf or NaN, which would hide all else.
  Dice dice(1);
  const Format format = format_of(weights);
  const auto draw = [&](Index element) {
    std::generate_n(b.bytes.data() + element / format.block_length * format.block_bytes,
                    format.block_bytes, [&] { return static_cast<std::byte>(dice.below(256)); });
  };
  for (Index line = 0; line < n; ++line) {
    for (Index p = 0; p < k; p += format.block_length) draw(line * k + p);
    for (Index p = 0; p < k && line >= 4; ++p) {
      while (!(std::abs(b.at(0, line, p).real()) < 1e25)) {
        draw(line * k + p);
        p -= p % format.block_length;
      }
    }
  }

  HostMatrix c(Type::f32, Layout::dense(k, n));
  float one = 1;
  const auto upload = [&](void* bytes, std::size_t size) {
    return cl::Buffer(rig.context, CL_MEM_COPY_HOST_PTR, size, bytes);
  };
  const std::array buffers{upload(a.bytes.data(), a.bytes.size()),
                           upload(b.bytes.data(), b.bytes.size()),
                           upload(c.bytes.data(), c.bytes.size()), upload(&one, sizeof one)};
  GemmOptions options{
      .plan = "qmma:tile_narrow=8,tile_wide=16,warp_wide=16,warps_k=1,stages=2,split_k=1"};
  if (takes_scales(weights)) options.b_scales = Scales(row_major<float>(buffers[3], 1, 1), 0, 0);
  gemm(rig.handle, 1, public_view(buffers[0](), activations, a.layout, false),
       public_view(buffers[1](), weights, b.layout.transposed(), false), 0,
       row_major<float>(buffers[2], k, n), options);
  rig.queue.enqueueReadBuffer(buffers[2], CL_TRUE, 0, c.bytes.size(), c.bytes.data());

  std::string wrong;
  for (Index line = 0; line < n; ++line) {
    std::array<double, k> decoded{};
    for (Index p = 0; p < k; ++p) decoded[p] = b.at(0, line, p).real();
    for (Index row = 0; row < k && wrong.empty(); ++row) {
      const double factor = a.at(0, row, row).real(), got = c.at(0, row, line).real();
      double sum = 0;
      for (Index p = 0; p < k; ++p) sum += decoded[p] * (p == row ? factor : 0);
      const double want = round_to(Type::f32, sum).real();
      // A weight may be the difference of its scaled code and its minimum.
      const auto [scale, least, code, zero] =
          weights == Type::q4_k || weights == Type::q5_k
              ? parse_element(weights, b.bytes.data() + format.bytes(line * k),
                              static_cast<int>(row))
              : BlockElement{};
      const double bound = 0x1p-20 * (std::abs(want) + std::abs(least * factor)) + 0x1p-146;
      if (std::isfinite(want) ? !(std::abs(got - want) <= bound)
          : std::isnan(want)  ? !std::isnan(got)
                              : got != want)
        wrong = formatted("element {} of line {}, times {}, gives {} and not {}", row, line, factor,
                          got, want);
    }
  }
  INFO(name_of(weights) << " times " << name_of(activations));
  CHECK_EMPTY(wrong);
}

TEST_CASE("qmma decodes any bytes, and keeps Inf, NaN and all digits of tiny activations") {
  SKIP_UNLESS_TENSOR_CORES();
  const Type weights = GENERATE(from_range(weight_types));
  check_single_products(weights, Type::f16, {1, -0x1.ffcp-3, 0x1p-14, infinity, 3});
  check_single_products(weights, Type::bf16, {1, -0x1.fep-20, -infinity, not_a_number, 0x1p20});
  check_single_products(
      weights, Type::f32,
      {1, 0x1.fffffep0, -0x1.abcdeep-120, infinity, not_a_number, 0x1.000002p20, 0x1.234p-135});
}

}  // namespace
}  // namespace clgemm::test
