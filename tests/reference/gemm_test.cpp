#include "reference/product.hpp"
#include "support/catch.hpp"

namespace clgemm::test {
namespace {

using reference::activate;

void fill_with_integers(HostMatrix& matrix, Index seed) {
  matrix.generate([=](Index entry, Index row, Index col) {
    const Index mix = seed + 7 * entry + row * row + 3 * col + row * col;
    return Scalar(static_cast<double>(mix % 5 - 2), static_cast<double>(mix % 3 - 1));
  });
}

TEST_CASE("integer products are exact in every type and order") {
  const Type type = GENERATE(from_range(floating_types));
  Product product(type, 67, 66, 259, 2, GENERATE(Order::row_major, Order::col_major));
  fill_with_integers(product.a, 1);
  fill_with_integers(product.b, 2);
  fill_with_integers(product.c, 3);
  product.alpha = {2, -1};
  product.beta = {-3, 2};

  const HostMatrix computed = product.compute();
  HostMatrix expected = computed;
  expected.generate(
      [plain = product.run()](Index e, Index i, Index j) { return plain.at(e, i, j); });
  CHECK((computed.bytes == expected.bytes));
}

TEST_CASE("a sample meets every row, every column and every run of 31 elements") {
  const auto [m, n] = GENERATE(table<Index, Index>({{67, 40}, {5, 70}, {33, 1}}));
  Product product(Type::f32, m, n, 9, 2, GENERATE(Order::row_major, Order::col_major));
  product.beta = 2;
  randomize(product.bias.emplace(Type::f32, Layout::dense(1, n)), 4);
  const HostMatrix right = product.compute();
  CHECK(reference::verify_sample(product.gemm(), right.view()).right());

  const auto is_found = [&](Index row, Index col, Index rows, Index cols) {
    HostMatrix result = right;
    for (Index i = 0; i < rows * cols; ++i) add_to(result, 1, row + i / cols, col + i % cols, 1);
    const auto found = reference::verify_sample(product.gemm(), result.view()).mismatches;
    return !found.empty() && found[0].row >= row && found[0].col >= col;
  };
  const Index down = std::min(m, reference::sample_period);
  const Index across = std::min(n, reference::sample_period);
  for (Index row = 0; row < m; ++row) CHECK(is_found(row, n - across, 1, across));
  for (Index col = 0; col < n; ++col) CHECK(is_found(m - down, col, down, 1));
}

TEST_CASE("offsets and leading dimensions select a window") {
  const auto numbered = [](Index rows, Index cols) {
    HostMatrix matrix(Type::f32, Layout::dense(rows, cols));
    matrix.generate([](Index, Index i, Index j) { return static_cast<double>(10 * i + j + 11); });
    return matrix;
  };
  Product product(Type::f32, 0, 0, 0);
  product.a = numbered(4, 5);
  product.b = product.c = numbered(5, 3);
  product.a.layout = {3, 4, 5, 1, 6};
  product.b.layout = {4, 2, 3, 1, 4};
  product.c.layout = {3, 2, 3, 1, 4};
  product.alpha = 10;
  product.beta = 20;
  CHECK(product.compute().at(0, 0, 0) == 35720.0);
  CHECK(product.compute().at(0, 2, 1) == 67480.0);
}

TEST_CASE("a conjugated view is conjugated") {
  Product product(Type::c32, 1, 1, 1);
  product.a.fill({1, 2});
  product.b.fill({3, 4});
  reference::Gemm gemm = product.gemm();
  gemm.a = gemm.a.conjugated();
  CHECK(reference::compute(gemm).at(0, 0, 0) == Scalar(11, -2));
}

TEST_CASE("a batch of one and the bias are broadcast before the activation") {
  Product product(Type::f16, 2, 3, 4, 2);
  product.a = HostMatrix(Type::f16, Layout::dense(2, 4));
  product.a.fill(1);
  product.b.generate([](Index entry, Index, Index) { return entry == 0 ? 1 : -1; });
  product.c = HostMatrix(Type::f32, product.c.layout);
  product.activation = relu;
  const bool per_row = GENERATE(true, false);
  product.bias = HostMatrix(Type::f32, per_row ? Layout::dense(2, 1) : Layout::dense(1, 3));
  product.bias->generate([](Index, Index i, Index j) { return 4097 * static_cast<double>(i + j); });

  const HostMatrix result = product.compute();
  CHECK(result.at(0, 1, 2) == (per_row ? 4101.0 : 8198.0));
  CHECK(result.at(1, 1, 0) == (per_row ? 4093.0 : 0.0));
}

TEST_CASE("an operand with a zero scalar is not read") {
  Product product(Type::f32, 3, 2, GENERATE(0, 4));
  product.c.fill(2);
  reference::Gemm gemm = product.gemm();
  gemm.alpha = 0;
  gemm.beta = 3;
  gemm.a.data = gemm.b.data = nullptr;
  const HostMatrix result = reference::compute(gemm);
  CHECK(result.at(0, 2, 1) == 6.0);
  CHECK(reference::verify(gemm, result.view()).right());

  gemm.beta = 0;
  gemm.c.data = nullptr;
  CHECK(reference::compute(gemm).at(0, 2, 1) == 0.0);
}

TEST_CASE("sums keep bits that the operands' own type would lose") {
  const Type type = GENERATE(Type::f32, Type::f64, Type::c32, Type::c64);
  const double small = is_double(type) ? 0x1p-30 : 0x1p-15;
  Product product(type, 1, 1, GENERATE(1, 300));
  const auto k = static_cast<double>(product.a.layout.cols);
  product.a.fill(1 + small);
  product.b.fill(1 - small);
  product.c.fill(k);
  product.beta = -1;
  CHECK(product.compute().at(0, 0, 0) == -k * small * small);
}

TEST_CASE("activations have their standard values and limits") {
  CHECK(std::abs(activate(gelu, 1) - 0.8413447460685429) < 1e-15);
  CHECK(std::abs(activate(gelu_tanh, 1) - 0.8411919906082768) < 1e-15);
  CHECK(std::abs(activate(silu, 1) - 0.7310585786300049) < 1e-15);
  for (const Activation activation : {relu, gelu, gelu_tanh, silu}) {
    CHECK(std::isnan(activate(activation, not_a_number)));
    CHECK(activate(activation, -infinity) == 0);
    CHECK(activate(activation, -1e300) == 0);
    CHECK(activate(activation, infinity) == infinity);
  }
}

TEST_CASE("an empty result is right") {
  for (const Product& product :
       {Product(Type::f32, 0, 3, 2), Product(Type::f32, 3, 0, 2), Product(Type::f32, 3, 3, 2, 0)})
    CHECK(product.verify(product.compute()).right());
}

TEST_CASE("shapes that do not fit are refused with their numbers") {
  Product product(Type::f32, 4, 3, 5);
  HostMatrix result = product.c;
  const HostMatrix misfit(Type::f32, Layout::dense(7, 1));
  SECTION("an operand") { product.b = misfit; }
  SECTION("the bias") { product.bias = misfit; }
  SECTION("the result") { result = misfit; }
  try {
    product.verify(result);
    FAIL("it was accepted");
  } catch (const Error& error) {
    CHECK(error.status() == Status::invalid_shape);
    CHECK_CONTAINS(error.what(), "7 x 1");
    CHECK_CONTAINS(error.what(), "4 x 3");
  }
}

}  // namespace
}  // namespace clgemm::test
