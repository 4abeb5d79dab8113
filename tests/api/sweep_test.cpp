// Seeded random problems and configurations. Each program costs seconds to build, so each gets many
// problems. CLGEMM_TEST_SWEEP=N runs N times as many programs.
#include "core/text.hpp"
#include "support/dice.hpp"

#include <algorithm>

namespace clgemm::test {
namespace {

std::string draw_configuration(Dice& dice, const std::string& family) {
  const auto list = [&](std::initializer_list<std::pair<const char*, int>> values) {
    std::vector<std::string> pairs;
    for (const auto& [name, value] : values) pairs.push_back(formatted("{}={}", name, value));
    return family + ":" + joined(pairs, ",");
  };
  if (family == "plain")
    return list({{"group_m", dice.pick({1, 2, 3, 16})}, {"group_n", dice.pick({1, 5, 8, 32})}});
  if (family == "skinny") {
    std::array tile{dice.pick({1, 2, 4, 8, 12}), dice.pick({4, 8, 24, 32})};
    if (dice.flip()) std::swap(tile[0], tile[1]);
    return list({{"tile_m", tile[0]},
                 {"tile_n", tile[1]},
                 {"tile_k", dice.pick({4, 6, 12, 16, 32, 48})},
                 {"share", dice.pick({1, 2, 4, 4, 8})},
                 {"lanes_k", dice.pick({1, 2, 3, 4, 8})},
                 {"split_k", dice.pick({1, 1, 2, 5})}});
  }
  if (family == "ffma") {
    return list({{"tile_m", dice.pick({16, 32, 48, 64, 96, 128})},
                 {"tile_n", dice.pick({16, 32, 48, 64, 96, 128})},
                 {"tile_k", dice.pick({8, 16, 32})},
                 {"item_m", dice.pick({4, 8, 12, 16})},
                 {"item_n", dice.pick({4, 8, 12})},
                 {"stages", dice.pick({2, 3, 5})},
                 {"split_k", dice.pick({1, 1, 2, 5})},
                 {"stream_k", dice.pick({0, 3})}});
  }
  if (family == "tiled") {
    return list({{"tile_m", dice.pick({8, 16, 24, 32, 48, 64, 128})},
                 {"tile_n", dice.pick({8, 16, 24, 32, 48, 64, 128})},
                 {"tile_k", dice.pick({2, 4, 6, 8, 12, 16})},
                 {"item_m", dice.pick({1, 2, 4, 4, 8, 12})},
                 {"item_n", dice.pick({1, 2, 4, 4, 6, 8})},
                 {"teams", dice.pick({1, 1, 1, 3})},
                 {"split_k", dice.pick({1, 1, 2, 5})},
                 {"repack_a", dice.pick({0, 0, 1})},
                 {"repack_b", dice.pick({0, 0, 1})}});
  }
  return list({{"width", dice.pick({2, 4, 8, 16})},
               {"micro_m", dice.pick({1, 2, 3, 4, 5, 6, 12})},
               {"micro_n", dice.pick({2, 4, 6, 8, 16, 24, 32})},
               {"block_m", dice.pick({1, 6, 12, 20, 60})},
               {"block_n", dice.pick({8, 24, 48, 96})},
               {"block_k", dice.pick({2, 6, 16, 40, 64})},
               {"carry_m", dice.pick({0, 0, 12, 60})}});
}

void sweep(const std::string& family, int programs, bool any_configuration, Index largest) {
  SKIP_IF_SIMULATED();
  if (runnable({family}).empty()) SKIP_IF_CRAMPED();
  Rig rig;
  rig.handle.set_log_callback([](LogLevel, const std::string& message) {
    if (contains(message, "warning:")) FAIL_CHECK(message);
  });
  bool skipped = false;
  for (int number = 0; number < programs * sweep_factor(); ++number) {
    Dice dice(number * 16 + static_cast<int>(family.size()) * 2 + family[1] +
              (any_configuration ? 1 : 0));
    Spec kind = draw_kind(dice, number);
    if (!rig.supports(kind.type)) {
      skipped = true;
      continue;
    }
    kind.plan = family;
    if (any_configuration) {
      kind.plan = draw_legal_configuration(
          dice, rig, kind, [&](Dice& same) { return draw_configuration(same, family); });
    }
    const Index unit = dice.pick({4, 1});
    const bool some_thin = number < sweep_factor();
    for (int problem = 0; problem < 12; ++problem)
      check_exact(rig, draw_problem(dice, kind, unit, some_thin && problem >= 6, largest));
  }
  if (skipped) SKIP_TEST("the device has no f64; the other types ran");
}

// A family that refused every product would otherwise drop out of the tests in silence.
TEST_CASE("the portable families run on any device with room for them") {
  SKIP_IF_CRAMPED();
  for (const char* family : {"packed", "direct", "unpacked", "skinny", "tiled", "plain"})
    CHECK(std::ranges::count(strict_families(), family) == 1);
  CHECK(tensor_families().empty() == (sm_version() < 80));
}

TEST_CASE("packed is exact on random problems") { sweep("packed", kinds, false, 300); }
TEST_CASE("tiled is exact on random problems") { sweep("tiled", kinds, false, 70); }
// The planner has a program for almost each problem here, and PoCL is slow to build them.
TEST_CASE("skinny is exact on random problems") { sweep("skinny", 1, false, 50); }
TEST_CASE("plain is exact on random problems in any work-group") {
  sweep("plain", kinds, true, 50);
}
TEST_CASE("every legal packed configuration is exact") { sweep("packed", 6, true, 130); }
TEST_CASE("every legal skinny configuration is exact") { sweep("skinny", 3, true, 140); }
TEST_CASE("every legal tiled configuration is exact") { sweep("tiled", 6, true, 140); }

TEST_CASE("every legal ffma configuration is exact") {
  SKIP_UNLESS_TENSOR_CORES();
  const Rig rig;
  for (int number = 0; number < 16 * sweep_factor(); ++number) {
    Dice dice(number);
    Spec kind = draw_kind(dice, Spec{.type = Type::f32});
    kind.plan = draw_legal_configuration(
        dice, rig, kind, [](Dice& same) { return draw_configuration(same, std::string("ffma")); });
    const Index unit = dice.pick({4, 1});
    for (int problem = 0; problem < 12; ++problem) {
      Spec spec = draw_problem(dice, kind, unit, number < 2 && problem >= 6, 280);
      // Each operand must be contiguous one way, even if it is a single line.
      spec.a.step = spec.b.step = 1;
      if (std::min({spec.m, spec.n, spec.k}) == 1) spec.a.padding = spec.b.padding = 0;
      check_exact(rig, spec);
    }
  }
}

TEST_CASE("the packed kernels for AVX-512 are exact on any vector unit") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Type type = GENERATE(Type::f32, Type::f16, Type::c64);
  const Rig rig;
  SKIP_UNLESS_SUPPORTED(rig, type);
  const std::string shape =
      type == Type::c64 ? "width=8,micro_n=16,block_n=32" : "width=16,micro_n=64,block_n=128";
  const Storage order = type == Type::f16 ? Storage{} : by_columns;
  // The last panel has each number of vectors.
  for (const Index n : {261, 18, 44, 57}) {
    check_exact(rig, {.m = 67,
                      .n = n,
                      .k = 75,
                      .plan = "packed:block_m=24,block_k=16,carry_m=30," + shape,
                      .type = type,
                      .a = order,
                      .b = order,
                      .beta = 2});
  }
}

TEST_CASE("packed gives the same bits whichever thread takes which rows") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const std::string carry = GENERATE("0", "1200");
  Rig rig;
  // Three long jobs leave a thread idle while another is busy.
  Product product(rig, {.m = 1197,
                        .n = 13,
                        .k = 900,
                        .plan = "packed:width=4,micro_m=4,micro_n=16,block_m=4,block_n=16,"
                                "block_k=128,split_k=1,carry_m=" +
                                carry,
                        .batch = 3,
                        .beta = 2});
  product.randomise();
  const auto bits = [&] {
    product.c.buffer = cl::Buffer();
    return product.bits();
  };
  const std::vector<std::byte> first = bits();
  for (int call = 0; call < 20; ++call) CHECK((bits() == first));
  // Without counters, each job stays with one thread.
  rig.handle.set_scratch_limit(0);
  CHECK((bits() == first));
}

TEST_CASE("each pair of orders is exact across the edges of blocks") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const std::string family = GENERATE(as<std::string>{}, "packed", "tiled:tile_m=32,tile_n=32");
  const Type type = GENERATE(Type::f32, Type::c32);
  const Rig rig;
  for (const Order a : {Order::row_major, Order::col_major}) {
    for (const Order b : {Order::row_major, Order::col_major}) {
      const Index long_side = family == "packed" ? 1031 : 67;
      const Spec spec{.m = long_side,
                      .n = 37,
                      .k = 35,
                      .plan = family,
                      .type = type,
                      .a = {a, 1},
                      .b = {b, 1, 0, 1, true},
                      .beta = -1};
      Spec wide = spec;
      Spec deep = spec;
      std::swap(wide.m, wide.n);
      std::swap(deep.m, deep.k);
      for (const Spec& one : {spec, wide, deep}) check_exact(rig, one);
    }
  }
}

TEST_CASE("the planner's own choice is exact on both sides of each size at which it changes") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Rig rig;
  const auto plan_for = [&](Index size) {
    const Matrix square = row_major<float>(nullptr, size, size);
    const std::string json = explain_gemm(rig.handle, 1, square, square, 0, square);
    // The name and the number of work-groups: all that comes before the scratch.
    return json.substr(0, json.find("scratch_bytes"));
  };
  int changes = 0;
  for (Index size = 3; size < 600; size += 2) {
    if (plan_for(size) == plan_for(size + 2)) continue;
    ++changes;
    check_exact(rig, {size, size, size});
    check_exact(rig, {size + 2, size + 2, size + 2});
  }
  CHECK(changes > 0);
}

}  // namespace
}  // namespace clgemm::test
