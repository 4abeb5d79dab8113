// The tall family, on a GPU.
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "support/dice.hpp"

namespace clgemm::test {
namespace {

Spec draw_real_types(Dice& dice, int number) {
  const std::array<Spec, 7> all{{{.type = Type::bf16},
                                 {.type = Type::f16},
                                 {.type = Type::f64},
                                 {.type = Type::bf16, .out = Type::f32},
                                 {.type = Type::i8},
                                 {.type = Type::bf16},
                                 {.type = Type::f32, .math = F32Math::tf32}}};
  return draw_kind(dice, all.at(number % all.size()));
}

/// Most matrices get lines that start on 16 elements, and many of those end anywhere.
Spec draw_pitches(Dice& dice, Spec spec) {
  for (Index* extent : {&spec.m, &spec.n, &spec.k})
    *extent = round_up(*extent, dice.pick({1, 4, 8}));
  const auto pitch = [&](Storage& storage, Index rows, Index cols) {
    if (dice.below(6) == 0) return;
    const Index length = storage.order == Order::row_major ? cols : rows;
    storage.step = 1;
    storage.offset = storage.batch_padding.emplace(16 * dice.below(2));
    storage.padding = round_up(length, 16) - length + 16 * dice.below(2);
  };
  pitch(spec.a, spec.m, spec.k);
  pitch(spec.b, spec.k, spec.n);
  pitch(spec.c, spec.m, spec.n);
  return spec;
}

std::string draw_tall_configuration(Dice& dice, bool wide) {
  const auto side = [&] { return 16 * (1 + dice.below(8)); };
  const std::array<Index, 7> values{wide ? 1 : 0,
                                    side(),
                                    side(),
                                    dice.pick({8, 16, 32, 48, 64, 128}),
                                    dice.pick({1, 2, 3, 5}),
                                    dice.pick({2, 4, 8}),
                                    dice.pick({80, 90})};
  return formatted("tall:wide={},tile_m={},tile_n={},tile_k={},stages={},warps={},isa={}",
                   values[0], values[1], values[2], values[3], values[4], values[5], values[6]);
}

void sweep_tall(bool wide) {
  SKIP_UNLESS_TENSOR_CORES();
  const Rig rig(common_context(), 0);
  const int number = GENERATE(range(0, 14 * sweep_factor()));
  Dice dice(2 * number + (wide ? 1 : 0));
  Spec spec = draw_pitches(
      dice, draw_problem(dice, draw_real_types(dice, number), 1, number % 9 == 0, 100));
  spec.plan = draw_legal_configuration(
      dice, rig, spec, [&](Dice& own) { return draw_tall_configuration(own, wide); });
  check_exact(rig, spec);

  // With the same alignments and so many matrices that a work-group has one to itself, each ring
  // goes round.
  const bool along_n = wide == (spec.c.order == Order::row_major);
  (along_n ? spec.n : spec.m) += 1600;
  Index& other = along_n ? spec.m : spec.n;
  other = other <= 32 ? other : 16 + other % 16;
  spec.batch = 40;
  spec.beta = spec.beta == 0.0 ? 1 : 0;
  spec.bias_per_row = !spec.bias_per_row;
  check_exact(rig, spec);
}

TEST_CASE("every legal tall configuration is exact: holding B") { sweep_tall(false); }
TEST_CASE("every legal tall configuration is exact: holding A") { sweep_tall(true); }

TEST_CASE("a tall product runs on tall unasked in either order and has the bits that mma gives") {
  SKIP_UNLESS_TENSOR_CORES();
  const Rig rig(common_context(), 0);
  const Storage storage = GENERATE(Storage{}, by_columns);
  Product product(rig, {.m = 400008,
                        .n = 24,
                        .k = 40,
                        .type = Type::bf16,
                        .out = Type::f32,
                        .a = storage,
                        .b = storage,
                        .c = storage,
                        .alpha = 0.3});
  product.randomise();
  const auto bits = product.bits();
  CHECK(std::string(last_plan()).starts_with("tall"));
  product.spec.plan = "mma:split_k=1";
  CHECK((product.bits() == bits));
}

}  // namespace
}  // namespace clgemm::test
