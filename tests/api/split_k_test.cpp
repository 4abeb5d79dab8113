// Products whose k is cut into spans.
#include "support/rig.hpp"

namespace clgemm::test {
namespace {

/// The families that split k and run on this device.
std::vector<std::string> splitting_families() {
  std::vector<std::string> families = tensor_families();
  families.insert(families.end(), {"skinny", "tiled"});
  return families;
}

#define EACH_SPLITTING_FAMILY() GENERATE(from_range(splitting_families()))

TEST_CASE("partial sums are not rounded to a 16-bit C and the epilogue applies once") {
  SKIP_IF_SIMULATED();
  const std::string family = EACH_SPLITTING_FAMILY();
  const Type type = GENERATE(Type::f16, Type::bf16);
  const Rig rig;
  Product product(rig, {.m = 3,
                        .n = 5,
                        .k = 4096,
                        .plan = family + ":split_k=20",
                        .type = type,
                        .beta = 1,
                        .bias = Type::f32,
                        .activation = relu});
  // The sums climb past 10^5, beyond f16, and come back to 1.
  product.a.set_all(1);
  product.b.host.generate([](Index, Index p, Index) {
    return p == 0 ? 51.0 : p < 2048 ? 50.0 : -50.0;
  });
  product.c.set_all(4);
  product.bias.set_all(-2);
  CHECK(values_of(product.run()) == std::vector<double>(15, 3));
}

TEST_CASE("a few spans are added from first to last") {
  const std::string family = EACH_SPLITTING_FAMILY();
  const Rig rig;
  Product product(rig, {.m = 2,
                        .n = 4,
                        .k = Index{20} * 64,
                        .plan = family + ":split_k=20",
                        .type = Type::bf16,
                        .out = Type::f32});
  // Only in that order is each of the 17 ones lost against 2^24, and the last one kept.
  product.a.set_all(1);
  product.b.host.generate([](Index, Index p, Index) {
    return p % 64 != 0 ? 0 : p == 0 ? 0x1p24 : p / 64 == 18 ? -0x1p24 : 1;
  });
  product.enqueue();
  CHECK(values_of(product.download()) == std::vector<double>(8, 1));
}

TEST_CASE("a CPU's threads add spans in pairs") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  if (device_under_test().getInfo<CL_DEVICE_TYPE>() != CL_DEVICE_TYPE_CPU) SKIP_TEST("no CPU");
  const Rig rig;
  Product product(rig, {.m = 2, .n = 4, .k = Index{7} * 64, .plan = "packed:split_k=7"});
  // ((2^24 + 1) + (1 + 1)) + ((1 + 1) - 2^24) loses a single 1. From first to last, all are lost.
  product.a.set_all(1);
  product.b.host.generate([](Index, Index p, Index) {
    return p % 64 != 0 ? 0 : p == 0 ? 0x1p24 : p / 64 == 6 ? -0x1p24 : 1;
  });
  product.enqueue();
  CHECK(values_of(product.download()) == std::vector<double>(8, 4));
  // One span, some without a partner, and more than there are counters that stay at 0.
  for (const auto& [k, batch] : {std::pair(60, 1), {700, 3}, {2100, 130}}) {
    check_exact(rig,
                {.m = 7, .n = 19, .k = k, .plan = "packed:split_k=33", .batch = batch, .beta = 2});
  }
}

TEST_CASE("each of many spans is added once") {
  SKIP_IF_SIMULATED();
  const int spans = GENERATE(25, 97, 131);
  const Rig rig;
  check_exact(rig, {.m = 9,
                    .n = 35,
                    .k = Index{spans} * 64 - 5,
                    .plan = "tiled:tile_m=32,tile_n=32,split_k=" + std::to_string(spans),
                    .beta = 2});
}

TEST_CASE("a split product gives the same bits each time") {
  SKIP_IF_SIMULATED();
  const std::string family = EACH_SPLITTING_FAMILY();
  const Rig rig;
  Product product(rig, {.m = 30,
                        .n = 68,
                        .k = 5000,
                        .plan = family + ":split_k=37",
                        .type = Type::bf16,
                        .out = Type::f32});
  product.randomise();
  const std::vector<std::byte> first = product.bits();
  for (int call = 0; call < 5; ++call) CHECK((product.bits() == first));
}

TEST_CASE("any number of spans is exact in a batch") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const std::string family = EACH_SPLITTING_FAMILY();
  const Rig rig;
  for (const Index k : {1, 63, 65, 1089, 2113}) {
    for (const char* split_k : {"2", "17", "1024"}) {
      check_exact(rig, {.m = 5,
                        .n = 37,
                        .k = k,
                        .plan = family + ":split_k=" + split_k,
                        .type = Type::f16,
                        .out = Type::f32,
                        .batch = 3,
                        .alpha = -2});
    }
  }
}

TEST_CASE("a deep product has the same plan and bits on an out-of-order queue") {
  SKIP_IF_SIMULATED();
  if (!has_out_of_order_queues()) SKIP_TEST("the device has no out-of-order queues");
  const auto outcome = [](cl_command_queue_properties properties) {
    const Rig rig(properties);
    Product product(rig, {4, 4, 400000});
    product.randomise();
    const auto bits = product.bits();
    return std::pair(std::string(last_plan()), bits);
  };
  CHECK((outcome(0) == outcome(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)));
}

TEST_CASE("stream-k finishes whole tiles and cut ones alike") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  std::vector<std::string> plans{"tiled:tile_m=32,tile_n=32,tile_k=16,item_m=4,item_n=4,teams=1"};
  for (const std::string& family : tensor_families()) {
    for (const char* fix_up : {"0", "1"})
      plans.push_back(family + ":tile_m=64,tile_n=64,teams=1,fix_up=" + fix_up);
  }
  const std::string plan = GENERATE_COPY(from_range(plans));
  const Rig rig;
  for (const char* cut :
       {",split_k=2,stream_k=7", ",split_k=3,stream_k=11", ",split_k=5,stream_k=4"}) {
    check_exact(rig, {.m = 130,
                      .n = 72,
                      .k = 1100,
                      .plan = plan + cut,
                      .type = Type::f16,
                      .out = Type::f32,
                      .batch = 2,
                      .alpha = -2,
                      .beta = 3,
                      .bias = Type::f32,
                      .activation = relu});
  }
}

TEST_CASE("a fix-up gives the same bits whichever job ends last") {
  if (tensor_families().empty()) SKIP_TEST("the device has no tensor cores");
  const std::string family = GENERATE(from_range(tensor_families()));
  const Rig rig;
  const auto bits = [&](const char* wave) {
    const std::string plan =
        family + ":tile_m=64,tile_n=64,teams=1,split_k=6,fix_up=1,stream_k=" + wave;
    Product product(
        rig, {.m = 60, .n = 64, .k = 6144, .plan = plan, .type = Type::bf16, .out = Type::f32});
    product.randomise();
    return product.bits();
  };
  // In wgmma, a wave of one takes the spans in turn, and no owner finds the others there.
  const std::vector<std::byte> first = bits("1");
  for (int call = 0; call < 5; ++call) CHECK((bits("132") == first));
}

TEST_CASE("a split that cannot run is refused with its reason") {
  Rig rig;
  const auto refusal = [&](const std::string& plan) -> std::string {
    return error_of([&] { check_exact(rig, {8, 8, 512, plan}); }).what();
  };
  CHECK_CONTAINS(refusal("skinny:split_k=1025"), "split_k 1025 exceeds 1024");
  CHECK_CONTAINS(refusal("skinny:split_k=0"), "split_k must be at least 1");
  CHECK_CONTAINS(refusal("tiled:tile_m=16,tile_n=16,tile_k=16,item_m=4,item_n=4,teams=2,split_k=2"),
                 "teams share their barriers");
  rig.handle.set_scratch_limit(0);
  CHECK_CONTAINS(refusal("skinny:split_k=2"), "bytes of scratch; the limit is 0");
}

}  // namespace
}  // namespace clgemm::test
