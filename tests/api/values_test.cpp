// Corner cases of what only the native GEMM has: plans, the epilogue and bf16. Those that all
// interfaces share are in tests/interfaces.
#include "support/rig.hpp"

#include <cmath>

namespace clgemm::test {
namespace {

using Values = std::vector<double>;

TEST_CASE("operands are repacked from any alignment, as they lie and turned") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const Rig rig;
  const std::string plan =
      "tiled:tile_m=16,tile_n=16,tile_k=8,item_m=4,item_n=4,teams=1,repack_a=1,repack_b=1";
  const Type type = GENERATE(Type::i8, Type::bf16, Type::c32);
  // With odd pitches, the lines start on each element of a chunk in turn.
  check_exact(rig, {.m = 75,
                    .n = 43,
                    .k = 69,
                    .plan = plan,
                    .type = type,
                    .a = {.offset = 1},
                    .b = {.padding = 2, .conjugate = type == Type::c32},
                    .batch = 2});
}

TEST_CASE("tiles need not be square") {
  const std::string plan =
      EACH_PLAN("tiled:tile_m=64,tile_n=32", "tiled:tile_m=32,tile_n=64",
                "packed:width=4,micro_m=4,micro_n=8,block_m=64,block_n=32,block_k=16",
                "packed:width=4,micro_m=4,micro_n=8,block_m=32,block_n=64,block_k=16",
                "plain:group_m=8,group_n=4");
  check_exact(Rig(), {40, 80, 60, plan});
}

TEST_CASE("k = 0 leaves the epilogue") {
  check_exact(Rig(), {.m = 3, .n = 2, .k = 0, .beta = 1, .bias = Type::f32, .activation = relu});
}

TEST_CASE("an empty product succeeds and gives a usable event") {
  const Rig rig;
  for (const Spec& spec :
       {Spec{0, 2, 3}, Spec{2, 0, 3}, Spec{.m = 2, .n = 2, .k = 3, .batch = 0}}) {
    cl::Event done;
    Product(rig, spec).enqueue({.done = &done});
    CHECK(last_plan() == "none");
    done.wait();
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE);
  }
}

TEST_CASE("partial sums stay out of a 16-bit C and the epilogue applies once") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const std::string plan = EACH_PLAN("packed", "direct", "unpacked", "skinny", "tiled", "plain",
                                     "packed:split_k=20", "direct:split_k=20");
  const Type type = GENERATE(Type::f16, Type::bf16);
  Rig rig;
  if (!contains(plan, "split_k")) rig.handle.set_scratch_limit(0);
  Product product(
      rig,
      {.m = 7, .n = 17, .k = 4096, .plan = plan, .type = type, .bias = type, .activation = relu});
  // The sums fall to -102351 and climb back to 1.
  product.a.host.generate([](Index, Index, Index p) { return p == 0 ? -49 : p < 2048 ? -50 : 50; });
  product.b.set_all(1);
  product.bias.set_all(2);
  CHECK(values_of(product.run()) == Values(Index{7} * 17, 3));
}

TEST_CASE("an activation waits for the last block of k") {
  SKIP_IF_CRAMPED();
  check_exact(Rig(), {.m = 13,
                      .n = 35,
                      .k = 1100,
                      .plan = "packed",
                      .beta = 2,
                      .bias = Type::f32,
                      .activation = relu});
}

TEST_CASE("scalars are not rounded to 16 bits") {
  const Rig rig;
  Product product(rig, {.m = 2,
                        .n = 2,
                        .k = 1,
                        .plan = EACH_FAMILY(),
                        .type = Type::f16,
                        .alpha = 0x1p20 + 1,
                        .beta = -0x1p20});
  for (Operand* operand : {&product.a, &product.b, &product.c}) operand->set_all(1);
  CHECK(values_of(product.run()) == Values(4, 1));
}

TEST_CASE("activations keep NaN and take their limits at infinity") {
  const Rig rig;
  Product product(rig, {.m = 1,
                        .n = 7,
                        .k = 1,
                        .plan = "plain",
                        .activation = GENERATE(relu, gelu, gelu_tanh, silu)});
  const Values inputs{not_a_number, infinity, -infinity, 1e30, -1e30, 0, 1};
  product.a.set_all(1);
  product.b.host.generate([&](Index, Index, Index col) { return inputs[col]; });
  const Values got = values_of(product.run());
  CHECK(std::isnan(got[0]));
  CHECK(Values(got.begin() + 1, got.end() - 1) == Values{infinity, 0, 1e30F, 0, 0});
  const Values at_one{1, 1, 0.8413447461, 0.8411919906, 0.7310585786};
  CHECK(std::abs(got[6] - at_one[static_cast<int>(product.spec.activation)]) < 1e-6);
}

TEST_CASE("an input with a batch of 1 serves the whole batch, whatever its stride") {
  const Rig rig;
  Product product(
      rig, {.m = 9, .n = 7, .k = 5, .plan = EACH_FAMILY(), .b = {.shared = true}, .batch = 3});
  product.b.host.layout.batch = 1;
  product.b.host.layout.batch_stride = 35;
  product.run();
}

TEST_CASE("work-groups stride over what exceeds the grid") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Rig rig;
  check_exact(rig, {2, 33001, 1, "plain"});
  check_exact(rig, {33001, 2, 1, "plain"});
  check_exact(rig, {.m = 2, .n = 2, .k = 2, .plan = "packed", .batch = 33001});
  check_exact(rig, {.m = 1, .n = 1, .k = 1, .plan = "plain", .batch = 33001});
}

}  // namespace
}  // namespace clgemm::test
