#include "cli/drawn_shapes.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

namespace clgemm::cli {
namespace {

/// Seeds the Mersenne Twister as its authors and Python do, so that a script can draw the same.
struct TwisterKey {
  using result_type = std::uint32_t;

  void generate(auto first, auto end) const {
    const std::span state(first, end);
    const auto size = static_cast<std::uint32_t>(state.size());
    const auto before = [&](std::uint32_t i) { return state[i - 1] ^ state[i - 1] >> 30; };
    state[0] = 19650218;
    for (std::uint32_t i = 1; i < size; ++i) state[i] = 1812433253 * before(i) + i;

    std::uint32_t at = 1;
    const auto stir = [&](std::uint32_t factor, std::uint32_t addend) {
      state[at] = (state[at] ^ before(at) * factor) + addend;
      if (++at == size) state[0] = state.back(), at = 1;
    };
    for (std::uint32_t turn = 0; turn < size; ++turn) {
      const std::uint32_t word = seed >> 32 == 0 ? 0 : turn % 2;
      stir(1664525, static_cast<std::uint32_t>(seed >> 32 * word) + word);
    }
    for (std::uint32_t turn = 1; turn < size; ++turn) stir(1566083941, -at);
    state[0] = 1U << 31;
  }

  std::uint64_t seed;
};

struct SizeRange {
  double low, high;
};

class Dice {
 public:
  Dice(TwisterKey key, bool for_cpu) : twister_(key), for_cpu_(for_cpu) {}

  bool coin() {
    for (;;)
      if (const auto face = twister_() >> 30; face < 2) return face == 1;
  }

  /// Its logarithm is uniform.
  Index size(SizeRange on_cpu, SizeRange on_gpu, Index step = 8) {
    const auto [low, high] = for_cpu_ ? on_cpu : on_gpu;
    const double exact = std::exp(std::log(low) + (std::log(high) - std::log(low)) * fraction());
    return std::max<Index>(std::llrint(exact / static_cast<double>(step)), 1) * step;
  }

 private:
  double fraction() {
    const auto high = static_cast<double>(twister_() >> 5);
    return (high * 0x1p26 + static_cast<double>(twister_() >> 6)) * 0x1p-53;
  }

  std::mt19937 twister_;
  bool for_cpu_;
};

struct DrawnShape {
  ListedProduct of(ProductOptions product) const {
    std::tie(product.m, product.n, product.k, product.a.transpose, product.b.transpose,
             product.batch) = std::tie(m, n, k, transpose_a, transpose_b, batch);
    return {name, product};
  }

  std::string name;
  Index m, n, k;
  bool transpose_a = false, transpose_b = true;
  Index batch = 1;
};

/// The order of the throws is part of what a seed means. Braces keep it.
DrawnShape draw_shape(std::string_view kind, const std::string& name, Dice& dice) {
  const bool turn_a = dice.coin(), turn_b = dice.coin();
  if (kind == "dense" || kind == "odd") {
    const auto side = [&] { return dice.size({256, 3000}, {768, 8000}, kind == "odd" ? 1 : 8); };
    return {name, side(), side(), side(), turn_a, turn_b};
  }
  if (kind == "decode" || kind == "prefill") {
    const Index tokens =
        kind == "decode" ? dice.size({1, 32}, {1, 64}, 1) : dice.size({33, 1024}, {65, 4096}, 1);
    const auto width = [&] { return dice.size({768, 6144}, {1024, 18432}, 128); };
    return {name, tokens, width(), width(), false, true};
  }
  if (kind == "tall") {
    const Index n = dice.size({16, 128}, {16, 128}), k = dice.size({16, 128}, {16, 128});
    return {name, dice.size({2e4, 2e5}, {1e5, 2e6}, 1), n, k, false, turn_b};
  }
  if (kind == "deep") {
    const auto side = [&] { return dice.size({8, 128}, {8, 512}); };
    return {name, side(), side(), dice.size({1e4, 1e5}, {3e4, 4e5}), turn_a, turn_b};
  }
  if (kind == "update") {
    const auto side = [&] { return dice.size({1000, 4000}, {2000, 12000}); };
    return {name, side(), side(), dice.size({16, 256}, {32, 512}, 16), false, turn_b};
  }
  const auto side = [&] { return dice.size({8, 256}, {8, 1024}); };
  const Index m = side(), n = side(), k = side();
  const Index elements = dice.size({1e6, 1e7}, {1e7, 1e8}, 1);
  return {name, m, n, k, false, turn_b, std::max<Index>(elements / (m * k + k * n + m * n), 2)};
}

/// m, n and k.
using Sizes = std::vector<std::array<Index, 3>>;

/// The projections of a model with about 7 billion weights: into attention, out of it, up and down.
Sizes layers_of(Index tokens, Index width, Index inner) {
  constexpr Index keys_and_values = 2048;
  return {{tokens, width + keys_and_values, width},
          {tokens, width, width},
          {tokens, inner, width},
          {tokens, width, inner}};
}

}  // namespace

std::vector<ListedProduct> draw_shapes(const ProductOptions& common, std::uint64_t seed,
                                       bool for_cpu) {
  Dice dice({seed}, for_cpu);
  std::vector<ListedProduct> products;
  for (const char* kind : {"dense", "odd", "decode", "prefill", "tall", "deep", "update", "batch"})
    for (int number = 0; number < 5; ++number)
      products.push_back(draw_shape(kind, formatted("{}-{}", kind, number), dice).of(common));
  return products;
}

Type activations_of_models(const ProductOptions& common, bool for_cpu) {
  return common.type.value_or(for_cpu ? Type::f32 : Type::bf16);
}

std::vector<ListedProduct> draw_models(const ProductOptions& common, std::uint64_t seed,
                                       bool for_cpu) {
  Dice dice({seed}, for_cpu);
  std::vector<ListedProduct> products;
  const auto add = [&](const std::string& kind, const Sizes& sizes, const ProductOptions& product) {
    for (int number = 0; const auto& [m, n, k] : sizes)
      products.push_back(DrawnShape{formatted("{}-{}", kind, number++), m, n, k}.of(product));
  };
  // From the sizes on a GPU. A CPU gets a quarter of each.
  const auto three = [&](SizeRange m, SizeRange n, SizeRange k) {
    const auto size = [&](SizeRange range, Index step) {
      return dice.size({range.low / 4, range.high / 4}, range, step);
    };
    Sizes sizes(3);
    for (auto& one : sizes) one = {size(m, 16), size(n, 128), size(k, 128)};
    return sizes;
  };

  const Index width = dice.size({3500, 4700}, {3500, 4700}, 512);
  const Index inner = dice.size({11008, 18944}, {11008, 18944}, 256);
  ProductOptions layer = common;
  layer.type = activations_of_models(common, for_cpu);
  for (const Type weights :
       common.b_type ? std::vector{*common.b_type} : std::vector{Type::q4_0, Type::q4_k}) {
    layer.b_type = weights;
    for (const Index tokens : {1, 16, for_cpu ? 256 : 2048})
      add(formatted("{}-m{}", name_of(weights), tokens), layers_of(tokens, width, inner), layer);
  }

  constexpr SizeRange large{4096, 8192};
  ProductOptions fp8 = common;
  fp8.type = fp8.b_type = Type::e4m3;
  const Sizes of_fp8 = three(large, large, large);
  for (const auto& [kind, of_a, of_b] : {std::tuple("fp8-tensor", ScaleBlocks{}, ScaleBlocks{}),
                                         {"fp8-line", {1, 0}, {1, 0}},
                                         {"fp8-block", {1, 128}, {128, 128}}}) {
    fp8.a.scales = of_a, fp8.b.scales = of_b;
    add(kind, of_fp8, fp8);
  }

  ProductOptions plain = common;
  plain.type = plain.b_type = common.type.value_or(Type::bf16);
  ProductOptions experts = plain;
  experts.groups = 8;
  add("groups-8", three({4096, 16384}, {4096, 14336}, {2048, 4096}), experts);
  experts.groups = 64;
  add("groups-64", three({8192, 32768}, {768, 2048}, {1536, 4096}), experts);

  const Sizes of_fused = three(large, large, large);
  ProductOptions fused = plain;
  fused.residual = "random";
  add("residual", of_fused, fused);
  fused = plain;
  fused.gate = "random", fused.activation = Activation::silu;
  add("gate", of_fused, fused);
  return products;
}

}  // namespace clgemm::cli
