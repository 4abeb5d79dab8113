// Products of i8 are exact, and wrap modulo 2^32. The answers are spelled out, so that they hold
// the reference to that rule too.
#include "support/rig.hpp"

namespace clgemm::test {
namespace {

using Values = std::vector<double>;

void set_row(Operand& operand, const Values& values) {
  operand.host.generate([&](Index, Index, Index col) { return values.at(col); });
}

TEST_CASE("a device lists i8 among its types and not i32") {
  const std::string json = describe_device(select_device());
  CHECK_CONTAINS(json, "\"i8\"");
  CHECK(!contains(json, "\"i32\""));
}

TEST_CASE("the extremes of i8 keep their signs") {
  const std::string plan = EACH_PLAN("packed", "tiled", "tiled:repack_a=1,repack_b=1", "plain");
  const Rig rig;
  Product product(rig, {2, 3, 3, plan, Type::i8});
  product.a.host.generate([](Index, Index row, Index) { return row == 0 ? -128 : 127; });
  set_row(product.b, {-128, 127, -1});
  CHECK(values_of(product.run()) == Values{49152, -48768, 384, -48768, 48387, -381});
}

TEST_CASE("integer sums and scalars keep the bits that f32 would lose") {
  SKIP_IF_CRAMPED();
  const Rig rig;
  Product sums(rig, {2, 3, 2049, EACH_FAMILY(), Type::i8});
  sums.a.set_all(127);
  sums.b.set_all(127);
  CHECK(values_of(sums.run()) == Values(6, 33048321));

  Product scaled(rig, {.m = 2,
                       .n = 3,
                       .k = 3,
                       .plan = sums.spec.plan,
                       .type = Type::i8,
                       .alpha = 0x1p24 + 1,
                       .beta = 1});
  scaled.a.set_all(1);
  scaled.b.set_all(1);
  scaled.c.set_all(0x1p30 + 2);
  CHECK(values_of(scaled.run()) == Values(6, 0x1p30 + 3 * 0x1p24 + 5));
}

TEST_CASE("a long integer sum wraps") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Rig rig;
  Product product(rig, {2, 3, (1 << 17) + 1, EACH_FAMILY(), Type::i8});
  product.a.set_all(-128);
  product.b.set_all(-128);
  CHECK(values_of(product.run()) == Values(6, -0x1p31 + 0x1p14));
}

TEST_CASE("integer scalars wrap at both ends of their range") {
  const std::string family = EACH_FAMILY();
  const Rig rig;
  Product product(rig, {.m = 2,
                        .n = 3,
                        .k = 3,
                        .plan = family,
                        .type = Type::i8,
                        .alpha = INT32_MAX,
                        .beta = INT32_MIN});
  product.a.set_all(1);
  set_row(product.b, {1, 2, -2});
  set_row(product.c, {2, 0, INT32_MAX});
  CHECK(values_of(product.run()) == Values{0x1p31 - 3, -6, 6 - 0x1p31, 0x1p31 - 3, -6, 6 - 0x1p31});
}

TEST_CASE("relu sees an integer result after it has wrapped") {
  const Rig rig;
  Product product(rig, {.m = 2,
                        .n = 3,
                        .k = 3,
                        .plan = EACH_FAMILY(),
                        .type = Type::i8,
                        .bias = Type::i32,
                        .activation = relu});
  product.a.set_all(1);
  set_row(product.b, {1, -1, -1});
  set_row(product.bias, {INT32_MAX, INT32_MIN, 2});
  CHECK(values_of(product.run()) == Values{0, 0x1p31 - 3, 0, 0, 0x1p31 - 3, 0});
}

TEST_CASE("an integer epilogue runs without a product") {
  check_exact(Rig(), {.m = 2,
                      .n = 3,
                      .k = 0,
                      .type = Type::i8,
                      .beta = -3,
                      .bias = Type::i32,
                      .activation = relu});
}

}  // namespace
}  // namespace clgemm::test
