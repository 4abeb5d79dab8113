#include "reference/product.hpp"
#include "support/catch.hpp"

#include <bit>

namespace clgemm::test {
namespace {

float truncated(double x, int bits) {
  auto near = static_cast<float>(x);
  if (std::abs(near) > std::abs(x)) near = std::nextafter(near, 0.0F);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(near) & (~0U << (24 - bits)));
}

std::array<double, 3> split(double x) {
  const double high = truncated(x, 8), middle = truncated(x - high, 8);
  return {high, middle, truncated(x - high - middle, 8)};
}

/// A * B on a matrix unit that truncates its inputs, and its sum after every 4 values of k.
HostMatrix run_on_matrix_unit(const Product& product) {
  const Index k = product.a.layout.cols;
  HostMatrix result = product.c;
  result.generate([&](Index, Index row, Index col) {
    double sum = 0;
    for (Index l = 0; l < k; ++l) {
      const double a = product.a.at(0, row, l).real(), b = product.b.at(0, l, col).real();
      if (product.math == F32Math::tf32) {
        sum += double{truncated(a, 11)} * truncated(b, 11);
      } else {
        const auto x = split(a), y = split(b);
        sum += x[0] * (y[0] + y[1] + y[2]) + x[1] * (y[0] + y[1]) + x[2] * y[0];
      }
      if (l % 4 == 3 || l == k - 1) sum = truncated(sum, 24);
    }
    return sum;
  });
  return result;
}

TEST_CASE("each math mode admits its own error and no coarser one") {
  Product product(Type::f32, 8, 8, GENERATE(1, 64));
  product.math = F32Math::split;
  CHECK(product.verify(run_on_matrix_unit(product)).right());

  product.math = F32Math::tf32;
  HostMatrix result = run_on_matrix_unit(product);
  CHECK(product.verify(result).right());
  product.math = GENERATE(F32Math::strict, F32Math::split);
  CHECK(product.verify(result).wrong > 32);
}

TEST_CASE("the worst tf32 inputs come near the bound") {
  Product product(Type::f32, 1, 1, 4);
  product.math = F32Math::tf32;
  product.a.fill(1 + 0x1p-10 - 0x1p-23);
  product.b = product.a;
  product.b.layout = product.a.layout.transposed();
  const reference::Verdict verdict = product.verify(run_on_matrix_unit(product));
  CHECK(verdict.right());
  CHECK(verdict.worst.error > 0.99 * verdict.worst.bound);
}

TEST_CASE("tf32 leaves the bound of beta times C alone and that of other types") {
  Product product(GENERATE(Type::f32, Type::f64), 1, 1, 1);
  product.math = F32Math::tf32;
  product.a.fill(1);
  product.b.fill(1);
  product.c.fill(1000);
  product.beta = product.c.type == Type::f32 ? 1 : 0;
  HostMatrix result = product.compute();
  add_to(result, 0, 0, 0, 1e-4 * result.at(0, 0, 0));
  CHECK_FALSE(product.verify(result).right());
}

TEST_CASE("split may lose the low terms of tiny numbers and the kind of an Inf") {
  Product product(Type::f32, 1, 1, 1);
  product.b.fill(0x1p100);
  HostMatrix result = product.c;
  SECTION("a tiny number") {
    product.a.fill(0x1p-120 + 0x1p-130);
    result.fill(0x1p-20);
  }
  SECTION("Inf") {
    product.a.fill(infinity);
    result.fill(not_a_number);
  }
  CHECK_FALSE(product.verify(result).right());
  product.math = F32Math::split;
  CHECK(product.verify(result).right());
}

TEST_CASE("one wrong element stands out from the errors of a math mode") {
  Product product(Type::f32, 24, 129, 4096);
  product.math = GENERATE(F32Math::split, F32Math::tf32);
  HostMatrix result = run_on_matrix_unit(product);
  add_to(result, 0, 5, 100, 1);
  CHECK(product.verify(result).wrong == 1);
}

}  // namespace
}  // namespace clgemm::test
