// x86's instructions for short types, on a processor that has them.
#include "core/text.hpp"
#include "support/dice.hpp"

namespace clgemm::test {
namespace {

struct UnitCase {
  Type type;
  std::string plan;
};

/// Those that the device has. The others are printed.
std::vector<UnitCase> units_here() {
  const Rig rig(common_context(), 0);
  std::vector<UnitCase> all{{Type::i8, "packed:unit=3"},
                            {Type::bf16, "packed:unit=3"},
                            {Type::i8, "direct:unit=3"},
                            {Type::bf16, "direct:unit=3"},
                            {Type::i8, "packed:unit=1"},
                            {Type::i8, "packed:unit=2"},
                            {Type::bf16, "packed:unit=2"},
                            {Type::i8, "packed:unit=1,width=8,micro_m=4,micro_n=24,block_n=48"},
                            {Type::i8, "packed:unit=2,width=8,micro_m=4,micro_n=24,block_n=48"},
                            {Type::i8, "direct:unit=1,dot_lanes=4"},
                            {Type::i8, "direct:unit=2,dot_lanes=4"},
                            {Type::bf16, "direct:unit=2,dot_lanes=16"},
                            {Type::i8, "direct:unit=1,width=8,dot_lanes=8"}};
  std::erase_if(all, [&](const UnitCase& one) {
    const Product product(rig, {.m = 64, .n = 64, .k = 64, .type = one.type});
    const Error error = error_of([&] {
      explain_gemm(rig.handle, 1, product.a.view(), product.b.view(), 0, product.c.view(),
                   {.plan = one.plan});
    });
    if (error.status() != Status::success) WARN(error.what());
    return error.status() != Status::success;
  });
  return all;
}

#define EACH_UNIT_HERE()                                                        \
  static const std::vector<UnitCase> units = units_here();                      \
  if (units.empty()) SKIP_TEST("the device has none of x86's units for words"); \
  const int which = GENERATE(range(0, static_cast<int>(units.size())));         \
  const UnitCase& unit = units[which]

TEST_CASE("each of the CPU's units is exact on random problems") {
  EACH_UNIT_HERE();
  const Rig rig;
  for (int number = 0; number < 2 * sweep_factor(); ++number) {
    Dice dice(100 * which + number);
    Spec kind;
    for (int draw = 0; draw == 0 || kind.type != unit.type; ++draw) kind = draw_kind(dice, draw);
    kind.plan = unit.plan + formatted(",split_k={}", (which + number) % 4 == 3 ? 3 : 1);
    for (int problem = 0; problem < 16; ++problem) {
      Spec spec = draw_problem(dice, kind, dice.pick({4, 1, 1}), false, 150);
      if (unit.plan.starts_with("direct")) {
        // One operand must be contiguous in k.
        Storage& wide = number % 2 == 0 ? spec.b : spec.a;
        wide.order = number % 2 == 0 ? Order::col_major : Order::row_major;
        wide.step = 1;
        spec.k = std::max<Index>(spec.k, 2);
      }
      check_exact(rig, spec);
    }
  }
}

TEST_CASE("threads that use the CPU's units side by side keep their local memory apart") {
  EACH_UNIT_HERE();
  check_exact(Rig(), {.m = 48,
                      .n = 40,
                      .k = 1024,
                      .plan = unit.plan + ",split_k=1",
                      .type = unit.type,
                      .a = {.shared = true},
                      .batch = 400});
}

TEST_CASE("the CPU's units neither saturate nor let an infinity stray") {
  EACH_UNIT_HERE();
  const Rig rig;
  const bool integer = unit.type == Type::i8;
  // So long a sum of i8 wraps.
  Product product(rig, {.m = 19,
                        .n = 37,
                        .k = integer ? 140001 : 67,
                        .plan = unit.plan + ",split_k=1",
                        .type = unit.type});
  const Index last = product.spec.k - 1;
  product.a.host.generate([&](Index, Index row, Index p) {
    return integer ? (row % 2 == 0 ? -128 : 127) : row == 6 && p == last ? infinity : 1;
  });
  product.b.host.generate([&](Index, Index p, Index col) {
    return integer ? (col % 2 == 0 ? -128 : 127) : col == 36 && p == last ? infinity : 1;
  });
  product.run();
}

}  // namespace
}  // namespace clgemm::test
