// The sliver family, which reads coded operands where they lie.
#include "support/catch.hpp"
#include "support/layer.hpp"

namespace clgemm::test {
namespace {

/// A step is 256 of k and a stage two of them, so short products take several of each.
std::string small_sliver(int tile_m, int tile_n, int split_k = 1) {
  return "sliver:tile_m=" + std::to_string(tile_m) + ",tile_n=" + std::to_string(tile_n) +
         ",tile_k=512,share=2,lanes_k=8,split_k=" + std::to_string(split_k);
}

TEST_CASE("sliver decodes each format of blocks, as B and as A") {
  const Rig rig;
  const Type type = GENERATE(from_range(block_types));
  const bool is_long = format_of(type).block_length > 32;
  const LayerSpec spec{.m = 3, .n = 21, .k = is_long ? 1280 : 1120, .b = type, .padding = 1};
  // q4_k and q5_k have a way for lines that start on 16 bytes, and one for others.
  for (const bool as_a : {false, true}) {
    if (as_a != (type == Type::q5_k || type == Type::q8_0) && sweep_factor() == 1) continue;
    LayerSpec turned = spec;
    turned.plan = as_a ? small_sliver(8, 2) : small_sliver(2, 8);
    turned.c_by_rows = !as_a;
    turned.byte_offset = as_a ? 6 : 0;
    check_layer(rig, turned);
  }
}

TEST_CASE("sliver takes single elements in either order, with a tail of k and scales by blocks") {
  const Rig rig;
  check_layer(rig, {.m = 2,
                    .n = 19,
                    .k = 811,
                    .plan = small_sliver(1, 8),
                    .b = Type::f16,
                    .b_along_k = false,
                    .batch = 2});
  check_layer(rig, {.m = 5,
                    .n = 19,
                    .k = 811,
                    .plan = small_sliver(2, 8, 3),
                    .a = Type::i8,
                    .b = Type::e4m3,
                    .a_scales = {1, 32},
                    .b_scales = {4, 96},
                    .padding = 5});
}

TEST_CASE("sliver takes groups and the whole epilogue") {
  const Rig rig;
  check_layer(rig, {.m = 14,
                    .n = 21,
                    .k = 300,
                    .plan = small_sliver(2, 8),
                    .a = Type::bf16,
                    .b = Type::e5m2,
                    .c = Type::bf16,
                    .b_scales = {1},
                    .offsets = {1, 1, 6, 7, 3, 12},
                    .alpha = 2,
                    .beta = -1,
                    .bias = true,
                    .activation = relu,
                    .gate = true,
                    .residual = true,
                    .pre_activation = true});
}

}  // namespace
}  // namespace clgemm::test
