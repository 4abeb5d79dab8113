// Corner cases of arithmetic in which other GEMM libraries have returned wrong numbers.
#include "support/rig.hpp"

#include <algorithm>
#include <cmath>

namespace clgemm::test {
namespace {

using Values = std::vector<double>;

/// Each element is 10 * row + column, counted from 1.
void number(Operand& operand) {
  operand.host.generate(
      [](Index, Index row, Index col) { return static_cast<double>(10 * row + col + 11); });
}

TEST_CASE("a window of a larger matrix is scaled and the rest is left alone") {
  const std::string family = EACH_FAMILY();
  const Rig rig;
  Product whole(rig, {4, 3, 5, family});
  for (Operand* operand : {&whole.a, &whole.b, &whole.c}) number(*operand);
  CHECK(values_of(whole.run()) ==
        Values{2115, 2180, 2245, 3665, 3780, 3895, 5215, 5380, 5545, 6765, 6980, 7195});

  whole.c.buffer = cl::Buffer();
  whole.upload();
  const Matrix a = whole.a.view().block(1, 1, 3, 4);
  const Matrix b = whole.b.view().block(1, 1, 4, 2);
  const Matrix c = whole.c.view().block(1, 1, 3, 2);
  CHECK(std::vector{a.offset, b.offset, c.offset} == std::vector<Index>{6, 4, 4});
  gemm(rig.handle, 10, a, b, 20, c, {.plan = family});
  CHECK(values_of(whole.download()) ==
        Values{11, 12, 13, 21, 35720, 36680, 31, 50720, 52080, 41, 65720, 67480});
}

TEST_CASE("tails are right with one operand transposed") {
  const Rig rig;
  Product product(
      rig, {.m = 1, .n = 7, .k = 1, .plan = EACH_FAMILY(), .b = by_columns, .c = by_columns});
  product.a.set_all(1);
  product.b.host.generate([](Index, Index, Index col) { return static_cast<double>(col + 1); });
  CHECK(values_of(product.run()) == Values{1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("tiles need not be square") {
  const auto* plan = GENERATE("tiled:tile_m=64,tile_n=32", "tiled:tile_m=32,tile_n=64",
                              "packed:width=4,micro_m=4,micro_n=8,block_m=64,block_n=32,block_k=16",
                              "packed:width=4,micro_m=4,micro_n=8,block_m=32,block_n=64,block_k=16",
                              "plain:group_m=8,group_n=4");
  check_exact(Rig(), {40, 80, 60, plan});
}

TEST_CASE("a single row or column is written in full") {
  const std::string family = EACH_FAMILY();
  const Rig rig;
  for (const Index batch : {1, 3}) {
    check_exact(rig, {.m = 50, .n = 1, .k = 2, .plan = family, .batch = batch});
    check_exact(rig, {.m = 1, .n = 50, .k = 2, .plan = family, .batch = batch});
  }
}

TEST_CASE("no offset is too odd for vector code") {
  const std::string family = EACH_FAMILY();
  const Rig rig;
  for (Index offset = 0; offset < 4; ++offset) {
    const Storage thin{Order::col_major, 0, offset};
    check_exact(rig, {.m = 5,
                      .n = 5,
                      .k = 1,
                      .plan = family,
                      .a = thin,
                      .b = {.offset = offset},
                      .c = thin,
                      .beta = 1});
    check_exact(rig, {.m = 8,
                      .n = 8,
                      .k = 8,
                      .plan = family,
                      .a = {.offset = offset},
                      .b = {.offset = offset},
                      .c = {.offset = offset},
                      .beta = 1});
  }
}

TEST_CASE("a small matrix fits buffers of exactly its size") {
  check_exact(Rig(), {4, 5, 1, EACH_FAMILY()});
}

TEST_CASE("beta = 0 does not read C") {
  const std::string family = EACH_FAMILY();
  const Rig rig;
  for (const Index extra : {0, 1}) {
    Product product(rig, {32 + extra, 32 + extra, 16 + extra, family});
    product.a.set_all(1);
    product.b.set_all(1);
    REQUIRE(std::isnan(product.c.host.at(0, 0, 0).real()));
    CHECK(values_of(product.run()) ==
          Values((32 + extra) * (32 + extra), 16.0 + static_cast<double>(extra)));
  }
}

TEST_CASE("an imaginary scalar is not taken for zero") {
  const std::string family = EACH_FAMILY();
  const Rig rig;
  for (const bool in_alpha : {false, true}) {
    const Scalar i(0, 1);
    Product product(rig, {.m = 5,
                          .n = 5,
                          .k = 5,
                          .plan = family,
                          .type = Type::c32,
                          .alpha = in_alpha ? i : 1,
                          .beta = in_alpha ? 1 : i});
    for (Operand* operand : {&product.a, &product.b, &product.c}) operand->set_all(1);
    CHECK(product.run().at(0, 4, 4) == (in_alpha ? Scalar(1, 5) : Scalar(5, 1)));
  }
}

TEST_CASE("alpha = 0 reads neither A nor B") {
  const Rig rig;
  Product product(rig, {.m = 3, .n = 2, .k = 4, .plan = EACH_FAMILY(), .alpha = 0, .beta = 3});
  product.a.set_all(not_a_number);
  product.b.set_all(infinity);
  product.c.set_all(2);
  CHECK(values_of(product.run()) == Values(6, 6));
  gemm(rig.handle, 0, row_major<float>(nullptr, 3, 4), row_major<float>(nullptr, 4, 2), 3,
       product.c.view());
  CHECK(values_of(product.download()) == Values(6, 18));
}

TEST_CASE("k = 0 leaves the epilogue whatever alpha is") {
  const Rig rig;
  Product product(rig, {.m = 3, .n = 2, .k = 0, .plan = EACH_FAMILY(), .beta = 3});
  product.c.set_all(2);
  CHECK(values_of(product.run()) == Values(6, 6));
  REQUIRE(product.a.buffer() == nullptr);
  gemm(rig.handle, infinity, product.a.view(), product.b.view(), 0, product.c.view());
  CHECK(values_of(product.download()) == Values(6, 0));
  check_exact(rig, {.m = 3, .n = 2, .k = 0, .beta = 1, .bias = Type::f32, .activation = relu});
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

TEST_CASE("an Inf spoils only its own row or column") {
  const std::string plan =
      GENERATE(as<std::string>{}, "packed", "tiled", "tiled:repack_a=1,repack_b=1", "plain");
  const Rig rig;
  for (const Index at : {0, 34}) {
    Product product(rig, {35, 35, 19, plan});
    product.a.host.set(0, at, 18, infinity);
    product.b.host.set(0, 0, at, -infinity);
    const Values values = values_of(product.run());
    CHECK(std::ranges::count_if(values, [](double x) { return !std::isfinite(x); }) == 35 + 34);
  }
}

TEST_CASE("16-bit types are summed in f32") {
  const Rig rig;
  Product product(rig, {1, 1, 4096, EACH_FAMILY(), GENERATE(Type::f16, Type::bf16)});
  product.a.set_all(1);
  product.b.set_all(1);
  CHECK(values_of(product.run()) == Values{4096});
}

TEST_CASE("partial sums stay out of a 16-bit C and the epilogue applies once") {
  const std::string family = EACH_FAMILY();
  const Type type = GENERATE(Type::f16, Type::bf16);
  Rig rig;
  rig.handle.set_scratch_limit(0);
  for (const bool epilogue : {false, true}) {
    Product product(rig, {.m = 7,
                          .n = 17,
                          .k = 4096,
                          .plan = family,
                          .type = type,
                          .bias = epilogue ? std::optional(type) : std::nullopt,
                          .activation = epilogue ? relu : Activation::none});
    // The sums fall to -102351 and climb back to 1.
    product.a.host.generate([](Index, Index, Index p) {
      return p == 0 ? -49 : p < 2048 ? -50 : 50;
    });
    product.b.set_all(1);
    if (epilogue) product.bias.set_all(2);
    CHECK(values_of(product.run()) == Values(Index{7} * 17, epilogue ? 3 : 1));
  }
}

TEST_CASE("an activation waits for the last block of k") {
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

TEST_CASE("a stride of 0 shares an input among a batch") {
  const std::string plan =
      GENERATE(as<std::string>{}, "packed", "tiled", "tiled:repack_a=1,repack_b=1", "plain");
  const Rig rig;
  check_exact(rig, {.m = 9, .n = 7, .k = 5, .plan = plan, .a = {.shared = true}, .batch = 3});
  Product product(rig, {.m = 9, .n = 7, .k = 5, .plan = plan, .b = {.shared = true}, .batch = 3});
  product.run();
  product.b.host.layout.batch = 1;
  product.b.host.layout.batch_stride = 35;
  product.c.buffer = cl::Buffer();
  product.run();
}

TEST_CASE("work-groups stride over what exceeds the grid") {
  const Rig rig;
  check_exact(rig, {2, 33001, 1, "plain"});
  check_exact(rig, {33001, 2, 1, "plain"});
  check_exact(rig, {.m = 2, .n = 2, .k = 2, .plan = "packed", .batch = 33001});
  check_exact(rig, {.m = 1, .n = 1, .k = 1, .plan = "plain", .batch = 33001});
}

}  // namespace
}  // namespace clgemm::test
