// What is refused of blocks, scales, groups and the matrices beside C.
#include "support/catch.hpp"
#include "support/layer.hpp"

#include <clgemm/blas.hpp>

namespace clgemm::test {
namespace {

/// `spoil` makes one thing wrong with a layer that is right.
void check_refused_layer(const LayerSpec& spec, const std::function<void(Layer&)>& spoil,
                         Status status, const std::string& operand, const std::string& cause) {
  const Rig rig(common_context(), 0);
  Layer layer(rig, spec);
  CHECK_NOTHROW(explain_gemm(rig.handle, 1, layer.a, layer.b, 0, layer.c, layer.options));
  spoil(layer);
  const Error error = error_of([&] { layer.enqueue(); });
  INFO(cause);
  CHECK(error.status() == status);
  CHECK(error.operand() == operand);
  CHECK_CONTAINS(error.what(), cause);
}

}  // namespace

TEST_CASE("blocks must be whole, run along k and lie inside their buffer") {
  const auto check = std::bind_front(
      check_refused_layer, LayerSpec{.m = 2, .n = 32, .k = 64, .b = Type::q4_0, .padding = 1});
  check([](Layer& x) { x.a.cols = x.b.rows = 48; }, Status::invalid_shape, "B",
        "is 48, but q4_0 comes in blocks of 32");
  check([](Layer& x) { x.b.col_stride = 80; }, Status::invalid_stride, "B",
        "leading dimension is 80");
  check([](Layer& x) { x.b.offset = 18; }, Status::invalid_stride, "B", "offset is 18");
  check([](Layer& x) { x.b.byte_offset = 1; }, Status::invalid_stride, "B", "a multiple of 2");
  check([](Layer& x) { x.b.byte_offset = 2; }, Status::buffer_too_small, "B",
        "needs 1712 bytes; the buffer holds 1710");
  check([](Layer& x) { x.b = row_major(x.b.buffer, Type::q4_0, 64, 32); }, Status::invalid_stride,
        "B", "must run along k");
  check([](Layer& x) { x.c = x.b.block(0, 0, 32, 2).transposed(); }, Status::invalid_argument, "C",
        "must be f32, f16 or bf16");
  check([](Layer& x) { x.c.buffer = x.b.buffer; }, Status::overlap, "C", "shares memory with B");
}

TEST_CASE("scales must be there for fp8 and i8 alone, in the shape of their blocks") {
  const auto check = std::bind_front(check_refused_layer, LayerSpec{.m = 6,
                                                                    .n = 40,
                                                                    .k = 96,
                                                                    .a = Type::e4m3,
                                                                    .b = Type::i8,
                                                                    .a_scales = {1, 32},
                                                                    .b_scales = {1}});
  const auto of_a = [](Layer& x) -> Scales& { return x.options.a_scales.value(); };
  check([](Layer& x) { x.options.a_scales.reset(); }, Status::invalid_argument, "A",
        "no scales, but e4m3 needs them");
  check([](Layer& x) { x.options.b_scales.reset(); }, Status::invalid_argument, "B",
        "no scales, but i8 needs them");
  check([](Layer& x) { x.b.type = CLGEMM_Q8_0; }, Status::invalid_argument, "B",
        "only fp8 and i8 take them");
  check([&](Layer& x) { of_a(x).block_cols = 33; }, Status::invalid_argument, "A's scales",
        "block_cols is 33, but must be a multiple of 32");
  check([&](Layer& x) { of_a(x).block_rows = 3; }, Status::invalid_argument, "A's scales",
        "a power of two");
  check([&](Layer& x) { of_a(x).block_cols = 64; }, Status::invalid_shape, "A's scales",
        "3 columns, but the 96 of A in blocks of 64 need 2");
  check([&](Layer& x) { of_a(x).block_cols = 0; }, Status::invalid_shape, "A's scales",
        "without block_cols");
  check([&](Layer& x) { of_a(x).values.type = CLGEMM_F16; }, Status::invalid_argument, "A's scales",
        "f32");
  check([&](Layer& x) { of_a(x).values.offset = 1; }, Status::buffer_too_small, "A's scales",
        "needs 19 elements");
  check([](Layer& x) { x.options.b_scales = x.options.b_scales.value().values.transposed(); },
        Status::invalid_shape, "B's scales", "40 rows for the 96 of B");
}

TEST_CASE("the offsets of groups must be i32, one more than B's batch, and inside their buffer") {
  const auto check = std::bind_front(check_refused_layer,
                                     LayerSpec{.m = 9, .n = 4, .k = 8, .offsets = {0, 2, 5, 9}});
  const auto offsets = [](Layer& x) -> Matrix& { return x.options.group_offsets.value(); };
  check([&](Layer& x) { offsets(x).type = CLGEMM_F32; }, Status::invalid_argument, "offsets",
        "i32");
  check([&](Layer& x) { offsets(x).cols = 3; }, Status::invalid_shape, "B",
        "its batch is 3, but 3 offsets make 2 groups");
  check([&](Layer& x) { offsets(x).cols = 4098; }, Status::invalid_shape, "offsets", "1 to 4097");
  check([&](Layer& x) { offsets(x).offset = 1; }, Status::buffer_too_small, "offsets",
        "needs 5 elements");
  check([](Layer& x) { x.c = x.c.batched(3, 36); }, Status::invalid_shape, "C",
        "groups share one matrix");
}

TEST_CASE("the matrices beside C have its shape and type, and keep clear of the outputs") {
  const auto check = std::bind_front(
      check_refused_layer,
      LayerSpec{.m = 3, .n = 4, .k = 8, .gate = true, .residual = true, .pre_activation = true});
  check([](Layer& x) { x.options.gate.value().rows = 1; }, Status::invalid_shape, "gate",
        "it is 1 x 4, but C is 3 x 4");
  check([](Layer& x) { x.options.residual.value().type = CLGEMM_F16; }, Status::invalid_argument,
        "residual", "must be C's f32");
  check([](Layer& x) { x.options.residual = x.c; }, Status::overlap, "C",
        "shares memory with residual");
  check([](Layer& x) { x.options.pre_activation = x.c; }, Status::overlap, "C",
        "shares memory with pre-activation");
  check([](Layer& x) { x.options.pre_activation = x.options.gate; }, Status::overlap,
        "pre-activation", "shares memory with gate");
}

TEST_CASE("the other routines take no blocks, and a list no mixed types") {
  const Rig rig(common_context(), 0);
  const Layer blocks(rig, {.m = 32, .n = 32, .k = 32, .b = Type::q8_0}),
      mixed(rig, {.b = Type::f16});
  CHECK_CONTAINS(std::string(error_of([&] { omatcopy(rig.handle, 1, blocks.b, blocks.c); }).what()),
                 "takes no q8_0");
  CHECK_CONTAINS(
      std::string(error_of([&] { gemm_list(rig.handle, {{}}, mixed.a, mixed.b, mixed.c); }).what()),
      "A and B of one type");
}

}  // namespace clgemm::test
