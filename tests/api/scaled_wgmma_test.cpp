// fp8 and scaled i8 on Hopper's tensor cores.
#include "core/text.hpp"
#include "support/catch.hpp"
#include "support/layer.hpp"

namespace clgemm::test {
namespace {

#define SKIP_UNLESS_WGMMA() \
  if (std::ranges::count(tensor_families(), "wgmma") == 0) SKIP_TEST("the device has no wgmma")

/// Tails on every side, and rows that start on 16 bytes.
LayerSpec scaled_layer(const char* settings, ScaleBlocks of_a, ScaleBlocks of_b) {
  return {.m = 301,
          .n = 424,
          .k = 1000,
          .plan = formatted("wgmma:{}", settings),
          .a = Type::e4m3,
          .b = Type::e4m3,
          .c = Type::bf16,
          .a_scales = of_a,
          .b_scales = of_b,
          .padding = 8};
}

/// The one element of a row of A times a column of B, both with a scale of 1.
float dot_product(Type type, std::vector<std::uint8_t> x, std::vector<std::uint8_t> y) {
  const Rig rig;
  float one = 1, sum = 0;
  const cl::Buffer a(rig.context, CL_MEM_COPY_HOST_PTR, x.size(), x.data()),
      b(rig.context, CL_MEM_COPY_HOST_PTR, y.size(), y.data()),
      c(rig.context, CL_MEM_READ_WRITE, sizeof sum),
      scale(rig.context, CL_MEM_COPY_HOST_PTR, sizeof one, &one);
  const Scales scales = row_major<float>(scale, 1, 1);
  gemm(rig.handle, 1, row_major(a, type, 1, std::ssize(x)), col_major(b, type, std::ssize(y), 1), 0,
       row_major<float>(c, 1, 1),
       {.plan = "wgmma:tile_m=64,tile_n=32,teams=1,split_k=1",
        .a_scales = scales,
        .b_scales = scales});
  rig.queue.enqueueReadBuffer(c, CL_TRUE, 0, sizeof sum, &sum);
  return sum;
}

TEST_CASE("wgmma applies scales of the tensor, of lines and of blocks") {
  SKIP_UNLESS_WGMMA();
  const Rig rig;
  const char* tile =
      GENERATE("tile_m=128,tile_n=256", "tile_m=256,tile_n=128", "tile_m=128,tile_n=192");
  check_layer(rig, scaled_layer(tile, {}, {}));
  check_layer(rig, scaled_layer(tile, {1}, {1}));
  check_layer(rig, scaled_layer(tile, {1, 128}, {128, 128}));
  check_layer(rig, scaled_layer(tile, {1, 128}, {1, 128}));
}

TEST_CASE("wgmma takes any blocks of scales that hold whole steps") {
  SKIP_UNLESS_WGMMA();
  const Rig rig;
  check_layer(rig, scaled_layer("tile_m=192,tile_n=128", {256, 384}, {16, 256}));
  check_layer(rig, scaled_layer("tile_m=64,tile_n=48", {4}, {2, 128}));
  check_layer(rig, scaled_layer("tile_m=128,tile_n=160", {1}, {256}));
}

TEST_CASE("wgmma multiplies both kinds of fp8 and scaled i8 however they lie") {
  SKIP_UNLESS_WGMMA();
  const Rig rig;
  const auto [a, b] = GENERATE(std::pair(Type::e4m3, Type::e5m2), std::pair(Type::e5m2, Type::e5m2),
                               std::pair(Type::i8, Type::i8));
  for (const Index depth : {0, 128}) {
    LayerSpec spec = scaled_layer("split_k=1", {1, depth}, {depth == 0 ? 1 : 128, depth});
    spec.a = a, spec.b = b, spec.c = Type::f32, spec.padding = 1, spec.batch = 2;
    spec.a_along_k = spec.c_by_rows = depth == 0, spec.b_along_k = depth != 0;
    spec.alpha = 0.5, spec.beta = 2, spec.bias = spec.residual = true;
    check_layer(rig, spec);
  }
}

TEST_CASE("scales follow a product that is mirrored or skewed or split") {
  SKIP_UNLESS_WGMMA();
  const Rig rig;
  for (const char* way : {"tile_m=128,tile_n=32,mirror=1,split_k=3,fix_up=1",
                          "tile_m=128,tile_n=128,split_k=3,fix_up=0"}) {
    check_layer(rig, scaled_layer(way, {1}, {}));
    check_layer(rig, scaled_layer(way, {1, 128}, {128, 256}));
  }
  for (const Index outer : {0, 1}) {
    LayerSpec spec = scaled_layer("tile_m=128,tile_n=128,skew=2", {outer}, {1});
    spec.m = 262;
    check_layer(rig, spec);
  }
}

TEST_CASE("each group of fp8 rows meets its own scales") {
  SKIP_UNLESS_WGMMA();
  const Rig rig;
  for (const Index depth : {0, 128}) {
    LayerSpec spec =
        scaled_layer("tile_m=128,tile_n=256", {1, depth}, {depth == 0 ? 1 : 128, depth});
    spec.offsets = {3, 3, 140, 141, 160, 299};
    spec.gate = spec.residual = true;
    check_layer(rig, spec);
  }
}

TEST_CASE("scales that come later than their operands hang no ring of any length") {
  SKIP_UNLESS_WGMMA();
  const Rig rig;
  const char* ring = GENERATE("tile_m=256,tile_n=128,stages=4,boxes=1,split_k=1",
                              "tile_m=256,tile_n=32,stages=2,split_k=1");
  // Each row's scales have a line of the cache to themselves.
  LayerSpec spec = scaled_layer(ring, {1, 128}, {128, 128});
  spec.m = 4096, spec.n = 1152, spec.k = 640, spec.padding = 128;
  const Layer layer(rig, spec);
  for (int round = 0; round < 500; ++round) layer.enqueue();
  layer.run();
}

TEST_CASE("scaled i8 does not wrap where s32 would") {
  SKIP_UNLESS_WGMMA();
  for (const int k : {(1 << 17) - 16, 1 << 17, 3 << 17}) {
    const std::vector<std::uint8_t> least(k, 0x80);
    CHECK(dot_product(Type::i8, least, least) == 16384.0F * static_cast<float>(k));
  }
}

TEST_CASE("a large product of fp8 hides no small ones beyond its own 128 steps") {
  SKIP_UNLESS_WGMMA();
  constexpr std::uint8_t one = 0x38, two_to_the_8 = 0x78;
  std::vector<std::uint8_t> x(1024, one);
  std::fill_n(x.begin(), 128, 0);
  x[0] = two_to_the_8;
  CHECK(dot_product(Type::e4m3, x, x) == 65536 + 896);
}

}  // namespace
}  // namespace clgemm::test
