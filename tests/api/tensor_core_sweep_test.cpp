// Seeded pairs of a legal configuration and a problem, on a GPU. Each of a family's 200 is a
// program of its own, so they are dealt out among tests that can run side by side.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "support/dice.hpp"

#include <algorithm>

namespace clgemm::test {
namespace {

constexpr int pairs_per_test = 25;

Spec draw_types(Dice& dice, int number, bool with_f64) {
  const std::array<Spec, 11> all{{{.type = Type::bf16},
                                  {.type = Type::f16},
                                  {.type = Type::bf16, .out = Type::f32},
                                  {.type = Type::f16, .out = Type::f32},
                                  {.type = Type::i8},
                                  {.type = Type::f32, .math = F32Math::tf32},
                                  {.type = Type::c32, .math = F32Math::tf32},
                                  {.type = Type::f32, .math = F32Math::split},
                                  {.type = Type::c32, .math = F32Math::split},
                                  {.type = Type::f64},
                                  {.type = Type::c64}}};
  return draw_kind(dice, all.at(number % (with_f64 ? 11 : 9)));
}

/// Each matrix is by chance made of whole lines of 16 elements, of ragged lines that start so, or
/// left as unaligned as it was drawn.
Spec draw_alignments(Dice& dice, Spec spec) {
  for (Index* extent : {&spec.m, &spec.n, &spec.k}) {
    if (dice.flip()) *extent = round_up(*extent, dice.pick({4, 16, 16}));
  }
  const auto align = [&](Storage& storage, Index rows, Index cols) {
    if (dice.below(4) == 0) return;
    const Index length = storage.order == Order::row_major ? cols : rows;
    storage.step = 1;
    storage.offset = 16 * dice.below(3);
    storage.padding = round_up(length, 16) - length + 16 * dice.below(2);
    storage.batch_padding = 16 * dice.below(2);
  };
  align(spec.a, spec.m, spec.k);
  align(spec.b, spec.k, spec.n);
  align(spec.c, spec.m, spec.n);
  return spec;
}

std::string draw_tensor_configuration(Dice& dice, const std::string& family) {
  const std::string repacking =
      dice.below(4) != 0 ? ""
                         : dice.pick({",repack_a=1", ",repack_b=1", ",repack_a=1,repack_b=1",
                                      ",repack_a=0,repack_b=0"});
  const std::array<int, 3> cuts{dice.pick({1, 1, 1, 2, 3, 7}), dice.pick({0, 0, 3, 7, 132}),
                                dice.pick({0, 1})};
  const std::string split =
      formatted("split_k={},stream_k={},fix_up={}", cuts[0], cuts[1], cuts[2]);
  if (family == "wgmma") {
    const int tile_m = dice.pick({64, 128, 192, 256});
    const int tile_n = 16 * (1 + static_cast<int>(dice.below(16)));
    const int stages = dice.pick({2, 3, 4, 5, 7});
    const int boxes = dice.pick({0, 1, 2, 3, 4});
    const int held = dice.pick({0, 1, 2, 3, 4});
    const std::array<int, 4> ways{dice.pick({1, 2, 4}), dice.pick({1, 1, 2}), dice.pick({0, 0, 1}),
                                  dice.pick({0, 1})};
    return formatted(
        "wgmma:tile_m={},tile_n={},stages={},boxes={},held={},flush={},teams={},mirror={},skew={},{"
        "}{}",
        tile_m, tile_n, stages, boxes, boxes == 0 || dice.flip() ? 0 : held, ways[0], ways[1],
        ways[2], ways[3], split, repacking);
  }
  const std::array<int, 8> sizes{dice.pick({16, 32, 64, 128, 256}),
                                 dice.pick({16, 32, 64, 128, 256}),
                                 dice.pick({8, 16, 32, 64, 128, 256}),
                                 dice.pick({16, 32, 64, 128}),
                                 dice.pick({16, 32, 64, 128}),
                                 dice.pick({2, 3, 4, 6}),
                                 dice.pick({80, 90}),
                                 dice.pick({1, 1, 1, 2, 3, 4})};
  return formatted(
      "mma:tile_m={},tile_n={},tile_k={},warp_m={},warp_n={},stages={},isa={},teams={},{}{}",
      sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], sizes[6], sizes[7], split,
      repacking);
}

/// Small integers are all in their leading term. This gives each row of A and each column of B an
/// element of three terms and one of two, at places in k where the sums stay exact.
void check_small_terms(Dice& dice, const Rig& rig, Spec spec) {
  spec.alpha = 1;
  Product product(rig, spec);
  const Index threes = spec.k / 3;
  const Index meeting = 3 * dice.below(threes) + 2;
  for (Index row = 0; row < spec.m; ++row) {
    product.a.host.set(0, row, 3 * dice.below(threes), 0x20101);
    product.a.host.set(0, row, meeting, 0x101);
  }
  for (Index col = 0; col < spec.n; ++col) {
    product.b.host.set(0, 3 * dice.below(threes) + 1, col, -0x20101);
    product.b.host.set(0, meeting, col, 0x103);
  }
  product.run();
}

void sweep(const std::string& family, int part) {
  if (std::ranges::count(tensor_families(), family) == 0) SKIP_TEST("the device has no " + family);
  Rig rig;
  rig.handle.set_log_callback([](LogLevel, const std::string& message) {
    if (contains(message, "warning:")) FAIL_CHECK(message);
  });
  const int count = pairs_per_test * sweep_factor();
  for (int number = part * count; number < (part + 1) * count; ++number) {
    Dice dice(2 * number + (family == "mma" ? 1 : 0));
    Spec spec =
        draw_problem(dice, draw_types(dice, number, family == "mma"), 1, number % 7 == 0, 330);
    if (spec.math == F32Math::split) spec.k += 256;
    spec = draw_alignments(dice, spec);
    spec.plan = draw_legal_configuration(
        dice, rig, spec, [&](Dice& own) { return draw_tensor_configuration(own, family); });
    check_exact(rig, spec);
    if (spec.math == F32Math::split) check_small_terms(dice, rig, spec);

    // The same alignments with other scalars, and with more tiles than the device has compute
    // units.
    for (Index* extent : {&spec.m, &spec.n}) *extent = *extent <= 32 ? *extent : 16 + *extent % 16;
    spec.batch = 300;
    if (contains(spec.plan, "stream_k=0,fix_up=1"))
      spec.plan += ",stream_k=132";  // or counters run out
    spec.beta = spec.beta == 0.0 ? 1 : 0;
    spec.bias_per_row = !spec.bias_per_row;
    check_exact(rig, spec);
  }
}

#define SWEEP(family, part) \
  TEST_CASE("every legal " family " configuration is exact: part " #part) { sweep(family, part); }
#define SWEEPS(family) \
  SWEEP(family, 0)     \
  SWEEP(family, 1)     \
  SWEEP(family, 2)     \
  SWEEP(family, 3) SWEEP(family, 4) SWEEP(family, 5) SWEEP(family, 6) SWEEP(family, 7)

SWEEPS("wgmma")
SWEEPS("mma")

}  // namespace
}  // namespace clgemm::test
