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

}  // namespace

std::vector<DrawnShape> draw_shapes(std::uint64_t seed, bool for_cpu) {
  Dice dice({seed}, for_cpu);
  std::vector<DrawnShape> shapes;
  for (const char* kind : {"dense", "odd", "decode", "prefill", "tall", "deep", "update", "batch"})
    for (int number = 0; number < 5; ++number)
      shapes.push_back(draw_shape(kind, formatted("{}-{}", kind, number), dice));
  return shapes;
}

}  // namespace clgemm::cli
