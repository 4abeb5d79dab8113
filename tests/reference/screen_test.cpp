#include "reference/screen.hpp"

#include "reference/product.hpp"
#include "reference/sample.hpp"
#include "support/catch.hpp"

#include <algorithm>

namespace clgemm::test {
namespace {

using reference::Method;
using reference::Rows;
using reference::Verdict;

Rows flagged_rows(const Product& product, const HostMatrix& result) {
  const auto suspicion = suspicion_of_rows(reference::Problem(product.gemm()), result.view());
  Rows rows;
  for (Index row = 0; row < std::ssize(suspicion); ++row)
    if (suspicion[row] > 1) rows.push_back(row);
  return rows;
}

TEST_CASE("the screen flags exactly the rows that hold one grossly wrong element") {
  const Type type = GENERATE(from_range(floating_types));
  Product product(type, 20, 260, 4096, 1, GENERATE(Order::row_major, Order::col_major));
  product.beta = {0.5, 2};
  product.bias = HostMatrix(sum_type(type), Layout::dense(1, 260));
  randomize(*product.bias, 4, 10);
  HostMatrix result = product.compute();
  const double typical = std::sqrt(4096.0) / 3;
  add_to(result, 0, 3, 100, typical);
  add_to(result, 0, 7, 259, is_complex(type) ? Scalar(0, typical) : -typical);
  result.set(0, 11, 128, not_a_number);
  CHECK(flagged_rows(product, result) == Rows{3, 7, 11});
}

TEST_CASE("the screen flags errors that leave the sum of a row unchanged") {
  const Product product(Type::f32, 20, 21, 64);
  HostMatrix result = product.compute();
  for (Index row = 0; row < 20; ++row) {
    add_to(result, 0, row, row, 1);
    add_to(result, 0, row, row + 1, -1);
  }
  CHECK(flagged_rows(product, result).size() == 20);
}

TEST_CASE("the screen flags no row for the rounding of a long plain sum") {
  const Product product(GENERATE(from_range(floating_types)), 8, 130, 4096);
  CHECK(flagged_rows(product, product.run()).empty());
}

TEST_CASE("the screen flags a term dropped across a tile in f32 at k of 4096") {
  Product product(Type::f32, 40, 256, 4096);
  for (Index row = 16; row < 20; ++row) product.a.set(0, row, 9, 0.5);
  HostMatrix result = product.compute();
  for (Index row = 16; row < 20; ++row)
    for (Index col = 32; col < 40; ++col)
      add_to(result, 0, row, col, -0.5 * product.b.at(0, 9, col));
  CHECK(flagged_rows(product, result) == Rows{16, 17, 18, 19});
}

TEST_CASE("one wrong element is found wherever it is in a batch") {
  Product product(Type::f32, 70, 9, 5, 3);
  if (GENERATE(false, true)) product.b.layout.batch = 1;
  const HostMatrix right = product.compute();
  for (Index row = 0; row < 210; ++row) {
    HostMatrix result = right;
    add_to(result, row / 70, row % 70, row % 9, 0.01);
    const Verdict verdict = product.verify(result, Method::projections);
    REQUIRE(verdict.wrong == 1);
    REQUIRE(verdict.worst.entry * 70 + verdict.worst.row == row);
    REQUIRE(verdict.rows_recomputed < 40);
  }
}

TEST_CASE("a NaN in B does not blind the screen or flag every row") {
  Product product(Type::f32, 50, 200, 30);
  product.b.set(0, 4, 150, not_a_number);
  HostMatrix result = product.compute();
  add_to(result, 0, 5, 151, 1);
  result.set(0, 9, 150, 0);
  CHECK(flagged_rows(product, result) == Rows{5, 9});
}

/// Too large to recompute, with one value throughout.
Product large_uniform_product() {
  Product product(Type::f32, 0, 0, 0);
  product.a = product.b = HostMatrix(Type::f32, {2048, 2048, 0, 0});
  product.a.fill(1);
  product.b.fill(0.5);
  product.c = HostMatrix(Type::f32, Layout::dense(2048, 2048));
  product.c.fill(1024);
  return product;
}

TEST_CASE("size and activation pick the method") {
  Product product = large_uniform_product();
  const Verdict screened = product.verify(product.c);
  CHECK(name_of(screened.method) == "projections");
  CHECK((screened.right() && !screened.screen_loosened && screened.rows_recomputed < 100));

  product.activation = relu;
  product.c.set(0, 2047, 5, 0);
  const Verdict sampled = product.verify(product.c, Method::projections);
  CHECK(name_of(sampled.method) == "sampled rows");
  CHECK(sampled.wrong == 1);
}

TEST_CASE("a wholly wrong result is rejected without recomputing all of it") {
  Product product = large_uniform_product();
  product.c.fill(GENERATE(0.0, not_a_number));
  const Verdict verdict = product.verify(product.c);
  CHECK(verdict.rows_recomputed < verdict.rows / 4);
  CHECK(verdict.rows_recomputed + verdict.rows_unchecked == verdict.rows);
  CHECK(verdict.wrong == verdict.rows_recomputed * 2048);
  REQUIRE(verdict.mismatches.size() == 20);
  CHECK((verdict.mismatches.back().row == 0 && verdict.mismatches.back().col == 19));
}

TEST_CASE("false flags on every row cost a bounded effort and hide no wrong element") {
  Product product = large_uniform_product();
  product.c.fill(1024.1);  // The bound is 0.125.
  const Verdict verdict = product.verify(product.c);
  CHECK((verdict.right() && verdict.screen_loosened && verdict.rows_unchecked == 0));
  CHECK(verdict.rows_recomputed < verdict.rows / 4);

  product.c.set(0, 1500, 77, 0);
  CHECK(product.verify(product.c).wrong == 1);
}

TEST_CASE("rows that cannot be screened are all recomputed before a result passes") {
  Product product = large_uniform_product();
  product.a = HostMatrix(Type::f32, {2048, 2048, 1, 0});
  product.a.generate([](Index, Index row, Index) { return row < 600 ? infinity : 1; });
  product.c.generate([](Index, Index row, Index) { return row < 600 ? infinity : 1024; });
  for (const Index row : {598, 599}) product.c.set(0, row, 7, -infinity);
  CHECK(product.verify(product.c).wrong == 2);
}

TEST_CASE("samples hold the first row and the last and one of every entry") {
  const Product product(Type::f32, 37, 2, 2, 50);
  const Rows rows = sample_rows(reference::Problem(product.gemm()), GENERATE(0, 70, 500, 9999));
  CHECK(rows.front() == 0);
  CHECK(rows.back() == 37 * 50 - 1);
  CHECK(std::adjacent_find(rows.begin(), rows.end(), std::greater_equal()) == rows.end());
  for (Index entry = 0; entry < 50; ++entry)
    CHECK(*std::lower_bound(rows.begin(), rows.end(), entry * 37) / 37 == entry);
}

}  // namespace
}  // namespace clgemm::test
