#include "reference/product.hpp"
#include "support/catch.hpp"

namespace clgemm::test {
namespace {

Product integer_product(Index m, Index n, Index k, Index batch = 1,
                        Order order = Order::row_major) {
  Product product(Type::i8, m, n, k, batch, order);
  product.c = HostMatrix(Type::i32, product.c.layout);
  product.bias = HostMatrix(Type::i32, Layout::dense(1, n));
  randomize(product.a, 1, 128);
  randomize(product.b, 2, 128);
  randomize(product.c, 3, 0x1p31);
  randomize(*product.bias, 4, 0x1p31);
  product.alpha = 0x1p31 - 1;
  product.beta = -1'234'567'891;
  return product;
}

std::int64_t whole(Scalar x) { return static_cast<std::int64_t>(x.real()); }

TEST_CASE("i8 products wrap before relu") {
  Product product = integer_product(67, 66, 259, 2, GENERATE(Order::row_major, Order::col_major));
  product.activation = GENERATE(Activation::none, relu);
  HostMatrix expected(Type::i32, Layout::dense(67, 66, Order::row_major, 2));
  expected.generate([&](Index e, Index i, Index j) {
    std::int64_t sum = 0;
    for (Index l = 0; l < 259; ++l)
      sum += whole(product.a.at(e, i, l)) * whole(product.b.at(e, l, j));
    const auto total = static_cast<std::int32_t>(
        whole(product.alpha) * sum + whole(product.beta) * whole(product.c.at(e, i, j)) +
        whole(product.bias->at(0, 0, j)));
    return product.activation == relu ? std::max(total, 0) : total;
  });
  CHECK((product.compute().bytes == expected.bytes));
}

TEST_CASE("a sum beyond 2^32 times a large alpha keeps its low bits") {
  const Index k = 300'001;
  Product product = integer_product(1, 1, k);
  product.a.fill(127);
  product.b.fill(127);
  product.alpha = 0x1p30 - 1;
  product.beta = 0;
  product.bias.reset();
  const auto expected = static_cast<std::int32_t>(whole(product.alpha) * k * 127 * 127);
  CHECK(whole(product.compute().at(0, 0, 0)) == expected);
}

TEST_CASE("any one wrong bit of an integer result is found") {
  Product product = integer_product(70, 300, 5, 3, GENERATE(Order::row_major, Order::col_major));
  if (GENERATE(false, true)) product.b.layout.batch = 1;
  const HostMatrix right = product.compute();
  CHECK(product.verify(right).right());
  for (int bit = 0; bit < 32; ++bit) {
    const Index row = 1 + 6 * bit;
    HostMatrix result = right;
    add_to(result, row / 70, row % 70, 299 - 9 * bit, std::ldexp(1, bit));
    const reference::Verdict verdict = product.verify(result);
    REQUIRE(verdict.wrong == 1);
    REQUIRE(verdict.worst.entry * 70 + verdict.worst.row == row);
    REQUIRE(verdict.worst.bound == 0);
  }
}

TEST_CASE("integer products that have no exact meaning are refused") {
  Product product = integer_product(2, 2, 2);
  SECTION("a smooth activation") { product.activation = gelu; }
  SECTION("an input of i32") { product.a = product.c; }
  SECTION("a result of i8") { product.c = product.a; }
  CHECK_THROWS_AS(product.compute(), Error);
}

}  // namespace
}  // namespace clgemm::test
