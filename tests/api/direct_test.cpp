// The direct family, and split k on CPUs.
#include "core/text.hpp"
#include "support/dice.hpp"

namespace clgemm::test {
namespace {

std::string draw_configuration(Dice& dice, bool wide_a) {
  return formatted(
      "direct:wide_a={:d},width={},micro_narrow={},micro_wide={},block_narrow={},block_wide={},"
      "block_k={},pass_k={},split_k={},dot_lanes={}",
      wide_a, dice.pick({2, 4, 8, 16}), dice.pick({1, 2, 3, 4, 6, 12}),
      dice.pick({1, 3, 4, 6, 8, 16, 32}), dice.pick({4, 6, 12, 48}), dice.pick({8, 24, 48, 96}),
      dice.pick({2, 6, 16, 40, 64}), dice.pick({1, 5, 16, 32}), dice.pick({1, 1, 3}),
      dice.pick({2, 4, 8, 16}));
}

/// The operand that plans with this `wide_a` read in place. A column-major C swaps the two.
Storage& wide_storage(Spec& spec, bool wide_a) {
  return wide_a == (spec.c.order == Order::row_major) ? spec.a : spec.b;
}

void sweep(bool any_configuration) {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  Rig rig;
  rig.handle.set_log_callback([](LogLevel, const std::string& message) {
    if (contains(message, "warning:")) FAIL_CHECK(message);
  });
  for (int number = 0; number < (any_configuration ? 6 : kinds) * sweep_factor(); ++number) {
    Dice dice(number * 2 + (any_configuration ? 1 : 0));
    Spec kind = draw_kind(dice, number);
    if (!rig.supports(kind.type)) continue;
    const bool wide_a = dice.flip();
    kind.plan = formatted("direct:wide_a={:d},split_k=1", wide_a);
    if (any_configuration) {
      Spec sample = kind;
      sample.m = sample.n = sample.k = 2;
      kind.plan = draw_legal_configuration(
          dice, rig, sample, [&](Dice& same) { return draw_configuration(same, wide_a); });
    }
    for (int problem = 0; problem < 12; ++problem) {
      Spec spec = draw_problem(dice, kind, dice.pick({4, 1, 1}), false, 130);
      wide_storage(spec, wide_a).step = 1;
      check_exact(rig, spec);
    }
  }
}

TEST_CASE("direct is exact on random problems") { sweep(false); }
TEST_CASE("every legal direct configuration is exact") { sweep(true); }

TEST_CASE("direct is exact for each height of a tile and across the edges of its blocks") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Type type = GENERATE(Type::f32, Type::c32);
  const bool wide_a = GENERATE(false, true);
  const Order order = GENERATE(Order::row_major, Order::col_major);
  const Rig rig;
  Spec spec{.plan = formatted("direct:wide_a={:d},dot_lanes=4,split_k=1", wide_a),
            .type = type,
            .a = {order, 1, 0, 1, true},
            .b = {order, 3, 0, 1, wide_a},
            .beta = -1};
  const auto check = [&](Index narrow, Index wide, Index k) {
    std::tie(spec.m, spec.n) = wide_a ? std::pair(wide, narrow) : std::pair(narrow, wide);
    spec.k = k;
    check_exact(rig, spec);
  };
  for (Index narrow = 2; narrow <= 17; ++narrow) check(narrow, 60 + narrow, 30 + narrow);
  check(2, 9000, 9);
  check(2, 5, 70000);
  check(17, 5, 70000);
  check(5, 2100, 19);
  check(5, 19, 2100);
  check(197, 67, 35);
}

TEST_CASE("the direct kernels for AVX-512 are exact on any vector unit") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const std::string tile =
      GENERATE("micro_narrow=6,micro_wide=64", "micro_narrow=4,micro_wide=6,dot_lanes=16",
               "micro_narrow=16,micro_wide=6,dot_lanes=4");
  const bool dots = contains(tile, "dot_lanes");
  check_exact(Rig(),
              {.m = 59,
               .n = 261,
               .k = 75,
               .plan = "direct:width=16,wide_a=0,block_narrow=48,block_wide=192,block_k=32," + tile,
               .a = by_columns,
               .b = dots ? by_columns : Storage{},
               .beta = 2});
}

TEST_CASE("direct keeps its copy of the narrow operand only for jobs that can use it") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Rig rig;
  // One block of k or several, one block of rows or two, and an A that is shared or not.
  for (const Index k : {30, 500}) {
    for (const Index m : {4, 7}) {
      for (const bool shared : {false, true}) {
        check_exact(rig, {.m = m,
                          .n = 70,
                          .k = k,
                          .plan = "direct:wide_a=0,width=4,micro_narrow=2,micro_wide=4,"
                                  "block_narrow=4,block_wide=8,block_k=32,split_k=1",
                          .a = {.shared = shared},
                          .b = by_columns,
                          .batch = 20});
      }
    }
  }
}

TEST_CASE("in direct an infinity reaches only its own row and column") {
  SKIP_IF_CRAMPED();
  const Order order = GENERATE(Order::row_major, Order::col_major);
  const Rig rig;
  Product product(rig, {.m = 7, .n = 37, .k = 21, .plan = "direct:wide_a=0", .b = {order}});
  product.a.host.generate(
      [](Index, Index row, Index p) { return row == 6 && p == 20 ? infinity : 1; });
  product.b.host.generate(
      [](Index, Index p, Index col) { return col == 36 && p == 20 ? infinity : 1; });
  product.enqueue();
  const HostMatrix c = product.download();
  for (Index row = 0; row < 7; ++row) {
    for (Index col = 0; col < 37; ++col)
      CHECK(c.at(0, row, col).real() == (row == 6 || col == 36 ? infinity : 21));
  }
}

TEST_CASE("a shallow block of packed may be as wide as its local memory allows") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  // The carried sums lie next to the block of B.
  check_exact(Rig(), {.m = 12,
                      .n = 1472,
                      .k = 64,
                      .plan = "packed:width=16,micro_m=6,micro_n=64,block_m=6,block_n=64,"
                              "block_k=384,step_k=16,carry_m=138,split_k=1",
                      .batch = 16});
}

TEST_CASE("packed is exact with split k") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Rig rig;
  for (int number = 0; number < kinds * sweep_factor(); number += 2) {
    Dice dice(number);
    Spec kind = draw_kind(dice, number);
    if (!rig.supports(kind.type)) continue;
    kind.plan = formatted(
        "packed:width=8,micro_m=8,micro_n=16,block_m=8,block_n=32,block_k=48,carry_m={},"
        "split_k=3",
        number % 4 * 12);
    for (int problem = 0; problem < 8; ++problem)
      check_exact(rig, draw_problem(dice, kind, 1, false, 150));
  }
}

TEST_CASE("the planner's own choice is exact for thin and deep products") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  for (const Storage& b : {Storage{}, by_columns, Storage{.step = 2}}) {
    for (const Spec& shape : {Spec{1, 700, 300}, Spec{700, 1, 300}, Spec{700, 3, 300},
                              Spec{3000, 7, 9}, Spec{9, 10, 40000}})
      check_exact(rig, {.m = shape.m, .n = shape.n, .k = shape.k, .b = b});
  }
}

}  // namespace
}  // namespace clgemm::test
