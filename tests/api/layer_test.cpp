// What every family does with coded operands, and with the matrices beside C.
#include "support/layer.hpp"

#include "support/catch.hpp"

namespace clgemm::test {

TEST_CASE("each format of blocks is decoded, as B and as A, from any byte of its buffer") {
  const Type type = GENERATE(from_range(block_types));
  const Rig rig;
  for (const char* plan : {"", "plain"}) {
    check_layer(rig, {.m = 37,
                      .n = 21,
                      .k = 512,
                      .plan = plan,
                      .b = type,
                      .padding = 1,
                      .byte_offset = 6,
                      .batch = 2});
    check_layer(rig, {.m = 37, .n = 21, .k = 512, .plan = plan, .b = type, .c_by_rows = false});
  }
}

TEST_CASE("a CPU decodes weights while it packs them, without scratch") {
  Rig rig;
  if (rig.device.getInfo<CL_DEVICE_TYPE>() != CL_DEVICE_TYPE_CPU || runnable({"packed"}).empty())
    SKIP_TEST("the device is no CPU that runs packed");
  rig.handle.set_scratch_limit(0);
  const LayerSpec base{.m = 45, .n = 77, .k = 416, .plan = "packed:step_k=128,split_k=1"};
  const auto with = [&](Type a, Type b, auto change) {
    LayerSpec spec = base;
    spec.a = a, spec.b = b;
    change(spec);
    check_layer(rig, spec);
  };
  with(Type::f32, Type::q4_k, [](LayerSpec& spec) { spec.k = 512, spec.offsets = {0, 7, 7, 44}; });
  with(Type::bf16, Type::q4_0, [](LayerSpec& spec) { spec.c_by_rows = false; });
  with(Type::bf16, Type::e4m3, [](LayerSpec& spec) { spec.k = 403, spec.b_scales = {4, 32}; });
  with(Type::f32, Type::f16, [](LayerSpec& spec) { spec.k = 403, spec.b_along_k = false; });
}

TEST_CASE("A, B and C may each have another type") {
  const Rig rig;
  const std::string plan = GENERATE("", "plain");
  for (const auto& [a, b, c] : {std::array{Type::f32, Type::f16, Type::f32},
                                {Type::f32, Type::bf16, Type::bf16},
                                {Type::f16, Type::bf16, Type::f16},
                                {Type::bf16, Type::bf16, Type::f16},
                                {Type::f16, Type::q8_0, Type::f32},
                                {Type::bf16, Type::q4_k, Type::bf16}})
    check_layer(rig, {.m = 33,
                      .n = 45,
                      .plan = plan,
                      .a = a,
                      .b = b,
                      .c = c,
                      .a_along_k = false,
                      .beta = 2,
                      .bias = true});
}

TEST_CASE("fp8 and i8 have scales for the tensor, the line or the block") {
  const Rig rig;
  const std::string plan = GENERATE("", "plain");
  const LayerSpec base{.m = 37,
                       .n = 70,
                       .k = 101,
                       .plan = plan,
                       .a = Type::e4m3,
                       .b = Type::e5m2,
                       .padding = 3,
                       .batch = 2};
  const auto with = [&](ScaleBlocks of_a, ScaleBlocks of_b, auto change) {
    LayerSpec spec = base;
    spec.a_scales = of_a, spec.b_scales = of_b;
    change(spec);
    check_layer(rig, spec);
  };
  with({}, {}, [](LayerSpec&) {});
  with({1}, {1},
       [](LayerSpec& spec) { spec.a = spec.b = Type::i8, spec.c = Type::bf16, spec.alpha = 0.5; });
  with({1, 32}, {32, 64}, [](LayerSpec& spec) { spec.c_by_rows = false; });
  with({4}, {2, 32}, [](LayerSpec& spec) { spec.a_along_k = spec.b_along_k = false; });
  with({}, {1}, [](LayerSpec& spec) { spec.a = Type::f16; });
}

TEST_CASE("every family applies scales, a gate and a residual, and keeps the pre-activation") {
  const Rig rig;
  const std::string plan = fitted_plan(EACH_FAMILY());
  check_layer(rig, {.m = 13,
                    .n = 43,
                    .k = 700,
                    .plan = plan,
                    .b = Type::e4m3,
                    .c = Type::bf16,
                    .b_scales = {1},
                    .batch = 2,
                    .alpha = 2,
                    .beta = -1,
                    .bias = true,
                    .activation = silu,
                    .gate = true,
                    .residual = true,
                    .pre_activation = true});
  check_layer(rig, {.m = 16,
                    .n = 64,
                    .k = 700,
                    .plan = plan + (plan.starts_with("plain")             ? ""
                                    : plan.find(':') == std::string::npos ? ":split_k=2"
                                                                          : ",split_k=2"),
                    .residual = true});
}

TEST_CASE("without a product, the matrices beside C still count") {
  const Rig rig;
  check_layer(rig, {.m = 5,
                    .n = 7,
                    .b = Type::q4_0,
                    .alpha = 0,
                    .beta = 1,
                    .gate = true,
                    .pre_activation = true});
}

TEST_CASE("without a product, no scale is read, and a family for coded weights may be forced") {
  const Rig rig;
  Layer layer(
      rig,
      {.m = 2, .n = 7, .plan = "sliver", .b = Type::e4m3, .b_scales = {1}, .alpha = 0, .beta = 2});
  layer.options.b_scales.value().values.buffer = nullptr;
  layer.run();
}

TEST_CASE("the math mode split takes weights, or a C, of a short type") {
  const Rig rig;
  for (const auto& [b, c] : {std::pair(Type::f16, Type::f32), {Type::f32, Type::f16}}) {
    Layer layer(rig, {.m = 5, .n = 7, .plan = "plain", .b = b, .c = c, .activation = silu});
    layer.options.f32_math = F32Math::split;
    layer.run();
  }
}

TEST_CASE("weights that the scratch cannot hold decoded are taken in pieces") {
  Rig rig;
  rig.handle.set_scratch_limit(300 << 10);
  const std::string plan = fitted_plan("tiled");
  check_layer(rig, {.m = 3, .n = 700, .plan = plan, .b = Type::q6_k, .residual = true});
  check_layer(rig, {.m = 3, .n = 700, .plan = plan, .b = Type::e4m3, .b_scales = {128, 128}});
}

TEST_CASE("groups may be empty, and offsets out of order or range touch nothing outside") {
  const Rig rig;
  const std::string plan = GENERATE("", "plain");
  LayerSpec spec{
      .m = 50, .n = 19, .k = 64, .plan = plan, .b = Type::q4_0, .bias = true, .residual = true};
  for (const auto& offsets : {std::vector{0, 0, 17, 17, 18, 50},
                              {3, 9, 40},
                              {7, 7},
                              {-5, 30, 10, INT32_MAX, INT32_MIN, 20}}) {
    spec.offsets = offsets;
    spec.c_by_rows = !spec.c_by_rows;
    check_layer(rig, spec);
  }
}

TEST_CASE("each family multiplies uneven groups, with k whole or split") {
  const Rig rig;
  const std::string family = EACH_FAMILY();
  LayerSpec spec{.m = 300,
                 .n = 72,
                 .k = 200,
                 .plan = fitted_plan(family),
                 .a_along_k = false,
                 .offsets = {2, 3, 3, 140, 157, 290, 297},
                 .beta = 1,
                 .bias = true};
  if (family == "unpacked") {
    CHECK_CONTAINS(std::string(error_of([&] { check_layer(rig, spec); }).what()),
                   "it takes no groups");
    return;
  }
  if (family != "plain") spec.plan += spec.plan == family ? ":split_k=2" : ",split_k=2";
  check_layer(rig, spec);
}

TEST_CASE("tensor cores take groups, and the matrices beside C, in each way that they write") {
  SKIP_UNLESS_TENSOR_CORES();
  const Rig rig(common_context(), 0);
  const auto [plan, c, padding] = GENERATE(table<std::string, Type, Index>(
      {{"mma", Type::bf16, 0},
       {"mma:split_k=2,fix_up=1", Type::f32, 1},
       {"wgmma:tile_m=128,tile_n=256,split_k=1", Type::bf16, 0},
       {"wgmma:tile_m=256,tile_n=128,split_k=1", Type::bf16, 1},
       {"wgmma:tile_m=128,tile_n=128,teams=2,split_k=1", Type::f32, 0},
       {"wgmma:tile_m=192,tile_n=128,split_k=2,fix_up=1", Type::f16, 0},
       {"wgmma:tile_m=256,tile_n=176,split_k=1", Type::f32, 0},
       {"wgmma:tile_m=64,tile_n=96,split_k=2,fix_up=0", Type::bf16, 0},
       {"wgmma:tile_m=64,tile_n=32,split_k=3,fix_up=0", Type::bf16, 0}}));
  if (plan.starts_with("wgmma") && sm_version() != 90) SKIP_TEST("the device is no Hopper");
  DYNAMIC_SECTION(plan) {
    check_layer(rig, {.m = 900,
                      .n = 520,
                      .k = 328,
                      .plan = plan,
                      .a = Type::bf16,
                      .b = Type::bf16,
                      .c = c,
                      .padding = padding,
                      .offsets = {2, 3, 3, 140, 157, 290, 297, 800, 897},
                      .beta = 1,
                      .bias = true,
                      .activation = relu,
                      .gate = true,
                      .residual = true,
                      .pre_activation = true});
  }
}

TEST_CASE("wgmma has read a residual before its stage is filled again") {
  if (sm_version() != 90) SKIP_TEST("the device is no Hopper");
  const Rig rig(common_context(), 0);
  const Layer layer(rig, {.m = 7312,
                          .n = 5888,
                          .k = 1024,
                          .plan = "wgmma:tile_m=192,tile_n=160,split_k=1",
                          .a = Type::bf16,
                          .b = Type::bf16,
                          .c = Type::bf16,
                          .residual = true});
  const auto bits = [&] {
    layer.enqueue();
    std::vector<std::uint16_t> all(layer.spec.m * layer.spec.n);
    rig.queue.enqueueReadBuffer(cl::Buffer(layer.c.buffer, true), CL_TRUE, 0, 2 * all.size(),
                                all.data());
    return all;
  };
  const std::vector first = bits();
  int others = 0;
  for (int turn = 0; turn < 60; ++turn) others += bits() == first ? 0 : 1;
  CHECK(others == 0);
}

TEST_CASE("tensor cores apply scales by lines before a gate, also to the transposed product") {
  SKIP_UNLESS_TENSOR_CORES();
  const Rig rig(common_context(), 0);
  for (const std::string plan : {"mma", "tall", "wgmma:mirror=0", "wgmma:mirror=1"}) {
    if (plan.starts_with("wgmma") && sm_version() != 90) continue;
    check_layer(rig, {.m = 200,
                      .n = 136,
                      .k = 64,
                      .plan = plan,
                      .a = Type::e4m3,
                      .b = Type::i8,
                      .c = Type::bf16,
                      .a_scales = {1},
                      .b_scales = {1},
                      .batch = 2,
                      .activation = silu,
                      .gate = true});
  }
}

}  // namespace clgemm::test
