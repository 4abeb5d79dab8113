#include "reference/product.hpp"
#include "support/catch.hpp"

#include <numbers>

namespace clgemm::test {
namespace {

void check_no_kernel_is_wrong(const Product& product) {
  for (const Index block : {0, 1, 16})
    for (const bool fused : {false, true})
      for (const bool flushes : {false, true}) {
        CAPTURE(name_of(product.c.type), block, fused, flushes);
        const HostMatrix result = product.run({block, fused, flushes});
        CHECK(product.verify(result).wrong == 0);
      }
}

/// Whether `got` passes as the product of two 1 x 1 matrices.
bool passes(Type type, Scalar a, Scalar b, Scalar got) {
  Product product(type, 1, 1, 1);
  product.a.fill(a);
  product.b.fill(b);
  product.c.fill(got);
  return product.verify(product.c).right();
}

TEST_CASE("right results are not called wrong from underflow to overflow") {
  const Type type = GENERATE(from_range(floating_types));
  const int top = type == Type::f16 ? 15 : is_double(type) ? 1023 : 127;
  Product product(type, 5, 6, GENERATE(1, 70));
  product.alpha = {0.7, -1.3};
  product.beta = {-0.3, 0.1};
  for (const int a_exponent : {-top - 3, -top / 2, 0, top / 2, top}) {
    for (const int b_exponent : {-top - 3, -top / 2, 0, top / 2, top}) {
      CAPTURE(a_exponent, b_exponent);
      randomize(product.a, 4, std::ldexp(1, a_exponent));
      randomize(product.b, 5, std::ldexp(1, b_exponent));
      randomize(product.c, 6, std::ldexp(1, std::min(a_exponent + b_exponent, top)));
      check_no_kernel_is_wrong(product);
    }
  }
}

TEST_CASE("a million equal terms are accepted although their errors do not cancel") {
  Product product(GENERATE(Type::f32, Type::f64, Type::bf16), 1, 1, 1'000'000);
  product.a.fill(0.1);
  product.b.fill(1.1);
  CHECK(product.verify(product.run()).right());
}

TEST_CASE("the worst order of summation is accepted and comes near the bound") {
  Product product(Type::f32, 1, 1, 1000);
  product.a.fill(1);
  product.b.fill(0x1p-24);
  product.b.set(0, 0, 0, 1);
  const reference::Verdict verdict = product.verify(product.run());
  CHECK(verdict.right());
  CHECK(verdict.worst.error > 0.99 * verdict.worst.bound);
}

TEST_CASE("a typical dropped term is caught in f32 at k of 1024") {
  const Product product(Type::f32, 16, 16, 1024);
  Product truncated = product;
  truncated.a.layout.cols = truncated.b.layout.rows = 1023;
  CHECK(product.verify(truncated.run()).wrong > 16 * 16 * 2 / 3);
}

TEST_CASE("a result in too low a precision is rejected") {
  const auto [type, lower] =
      GENERATE(std::pair(Type::f64, Type::f32), std::pair(Type::c64, Type::c32),
               std::pair(Type::f32, Type::f16), std::pair(Type::f16, Type::bf16));
  const Product product(type, 8, 8, 64);
  HostMatrix result = product.run();
  result.generate(
      [&, to = lower](Index e, Index i, Index j) { return round_to(to, result.at(e, i, j)); });
  CHECK(product.verify(result).wrong > 32);
}

TEST_CASE("an f16 result may overflow only where rounding can take it there") {
  CHECK(passes(Type::f16, 16, 4096, infinity));
  CHECK(passes(Type::f16, 63, 1040, infinity));  // 65520, the tie.
  CHECK(passes(Type::f16, 63, 1040, 65504));
  CHECK_FALSE(passes(Type::f16, 1, 65504, infinity));
  CHECK_FALSE(passes(Type::f16, 16, 4096, -infinity));
  CHECK_FALSE(passes(Type::f16, 16, 4096, not_a_number));
  CHECK_FALSE(passes(Type::f16, 16, 5000, 65504));
}

TEST_CASE("Inf and NaN must match in real types") {
  const Type type = GENERATE(Type::f32, Type::f64, Type::f16, Type::bf16);
  CHECK(passes(type, infinity, -2, -infinity));
  CHECK(passes(type, infinity, 0, not_a_number));
  CHECK_FALSE(passes(type, infinity, -2, infinity));
  CHECK_FALSE(passes(type, infinity, 2, not_a_number));
  CHECK_FALSE(passes(type, not_a_number, 2, 2));
  CHECK_FALSE(passes(type, 1, 2, not_a_number));
}

TEST_CASE("any non-finite matches another in complex types") {
  const Type type = GENERATE(Type::c32, Type::c64);
  CHECK(passes(type, infinity, 2, {0, not_a_number}));
  CHECK_FALSE(passes(type, infinity, 2, 2));
  CHECK_FALSE(passes(type, 1, 2, {2, not_a_number}));
}

TEST_CASE("activations that cancel are accepted and other activations are not") {
  Product product(Type::f32, 20, 20, 4);
  product.alpha = 6;
  const HostMatrix sums = product.run();
  const auto evaluate = [](Activation activation, float x) {
    const float t = 0.7978845608F * (x + 0.044715F * x * x * x);
    if (activation == gelu) return 0.5F * x * (1 + std::erf(x / std::numbers::sqrt2_v<float>));
    if (activation == gelu_tanh) return 0.5F * x * (1 + std::tanh(t));
    if (activation == silu) return x / (1 + std::exp(-x));
    return activation == relu ? std::max(x, 0.0F) : x;
  };

  product.activation = GENERATE(from_range(all_activations));
  for (const Activation applied : all_activations) {
    HostMatrix result = sums;
    result.generate([&](Index e, Index i, Index j) {
      return evaluate(applied, static_cast<float>(sums.at(e, i, j).real()));
    });
    CHECK(product.verify(result).right() == (applied == product.activation));
  }
}

TEST_CASE("the relative error is in norm and against the unrounded product") {
  const double scale = GENERATE(0x1p-600, 1.0, 0x1p600);
  Product product(Type::f64, 70, 70, 1);
  product.a.fill(scale);
  product.b.fill(1);
  product.c.fill(scale);
  CHECK(product.verify(product.c).relative_error == 0);
  add_to(product.c, 0, 0, 0, 3 * scale);
  add_to(product.c, 0, 69, 69, -4 * scale);
  CHECK(std::abs(product.verify(product.c).relative_error - 5.0 / 70) < 1e-12);
  product.c.set(0, 5, 5, not_a_number);
  CHECK(product.verify(product.c).relative_error == infinity);

  product.a.fill(scale * (1 + 0x1p-30));
  product.b.fill(1 - 0x1p-30);
  product.c.fill(scale);
  CHECK(std::abs(product.verify(product.c).relative_error * 0x1p60 - 1) < 1e-6);
}

TEST_CASE("the report has the count and the first 20 mismatches and the worst") {
  const Product product(Type::f32, 70, 150, 3, 2, Order::col_major);
  HostMatrix result = product.run();
  for (Index entry = 0; entry < 2; ++entry)
    for (Index row = 60; row < 70; ++row)
      for (const Index col : {1, 70, 140}) add_to(result, entry, row, col, 1);
  result.set(1, 65, 70, not_a_number);

  const reference::Verdict verdict = product.verify(result);
  CHECK(verdict.rows == 140);
  CHECK(verdict.wrong == 60);
  CHECK((verdict.worst.entry == 1 && verdict.worst.row == 65 && verdict.worst.col == 70));
  REQUIRE(verdict.mismatches.size() == 20);
  for (Index i = 0; i < 20; ++i) {
    const reference::Comparison& found = verdict.mismatches[i];
    CHECK((found.entry == 0 && found.row == 60 + i / 3 && found.col / 64 == i % 3));
  }
}

}  // namespace
}  // namespace clgemm::test
