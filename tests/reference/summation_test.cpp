// Long sums: what rounding does to them passes, and what it cannot do does not.
#include "reference/product.hpp"
#include "reference/tolerance.hpp"
#include "support/catch.hpp"

#include <functional>
#include <map>
#include <numbers>

namespace clgemm::test {
namespace {

/// From a term's place and a random number in [-1, 1), to an element of A.
using Data = std::function<double(double place, double random)>;

double sign_of_period(double place, double period) {
  return std::fmod(place, period) < period / 2 ? 1 : -1;
}

const std::map<std::string, Data> kinds_of_data{
    {"random", [](double, double x) { return x; }},
    {"positive", [](double, double x) { return std::abs(x); }},
    {"constant", [](double, double) { return 0.1; }},
    {"nearly constant", [](double, double x) { return 0.3 + 1e-6 * x; }},
    {"two values", [](double, double x) { return x > 0 ? 0.3 : 0.7; }},
    {"two values in turn", [](double p, double) { return 0.5 + 0.2 * sign_of_period(p, 2); }},
    {"random signs", [](double, double x) { return std::copysign(0.1, x); }},
    {"signs in turn", [](double p, double) { return 0.01 + 0.7 * sign_of_period(p, 2); }},
    {"a period of 3", [](double p, double) { return std::fmod(p, 3) == 0 ? -0.6 : 0.3; }},
    {"a period of 17", [](double p, double) { return 0.001 * std::fmod(p, 17); }},
    {"a period of 64", [](double p, double) { return 0.01 + 0.7 * sign_of_period(p, 64); }},
    {"a faint period", [](double p, double x) { return x + 0.1 * sign_of_period(p, 4); }},
    {"a beat", [](double p, double) { return std::cos(p * (std::numbers::pi + 1e-4)); }},
    {"a ramp", [](double p, double) { return 1e-5 * p; }},
    {"one large term", [](double p, double x) { return p == 9 ? 1 : 0x1p-25 * (1.5 + x / 4); }},
    {"a long tail", [](double, double x) { return x * std::exp(8 * x); }}};

/// Term p joins partial sum p / run % sums, and those are added at the end.
struct Summing {
  Index run = 1, sums = 1;
  bool backwards = false;
  bool truncates = false;
};

float truncated(double x) {
  const auto near = static_cast<float>(x);
  return std::abs(near) > std::abs(x) ? std::nextafter(near, 0.0F) : near;
}

/// Of the first `depth` terms.
HostMatrix summed(const Product& product, Index depth, const Summing& order = {}) {
  HostMatrix result(Type::f32, product.c.layout);
  const auto add = [&](float& sum, double term) {
    sum = order.truncates ? truncated(sum + term) : static_cast<float>(sum + term);
  };
  result.generate([&](Index, Index row, Index col) {
    std::vector<float> sums(order.sums);
    for (Index step = 0; step < depth; ++step) {
      const Index p = order.backwards ? depth - 1 - step : step;
      add(sums[p / order.run % order.sums],
          product.a.at(0, row, p).real() * product.b.at(0, p, col).real());
    }
    float total = 0;
    for (const float sum : sums) add(total, sum);
    return total;
  });
  return result;
}

/// One row of A times a constant column.
Product dot_product(Type type, const std::string& kind, Index k) {
  Product product(type, 1, 1, k);
  product.a.generate([&, data = kinds_of_data.at(kind)](Index, Index, Index p) {
    return data(static_cast<double>(p), product.a.at(0, 0, p).real());
  });
  product.b.fill(0.9);
  product.c = HostMatrix(Type::f32, product.c.layout);
  return product;
}

TEST_CASE("no sound order of summation is called wrong, on any data") {
  const Index k = GENERATE(300, 5000, 100'003);
  const Type type = GENERATE(Type::f32, Type::bf16);
  for (const auto& [kind, data] : kinds_of_data) {
    const Product product = dot_product(type, kind, k);
    for (Summing order : {Summing{},
                          {.backwards = true},
                          {1, 2},
                          {1, 3},
                          {1, 16},
                          {32, 2},
                          {8, 6},
                          {3, k},
                          {256, k},
                          {k / 2, 3},
                          {k / 7, 8, true}}) {
      order.truncates = type == Type::bf16;
      const reference::Verdict verdict = product.verify(summed(product, k, order));
      CAPTURE(k, kind, order.run, order.sums, order.backwards, order.truncates, verdict.worst.error,
              verdict.worst.bound);
      CHECK(verdict.wrong == 0);
    }
  }
}

TEST_CASE("a few missing terms of a long sum are wrong") {
  constexpr Index k = 400'000;
  const auto [kind, missing] =
      GENERATE(table<std::string, Index>({{"random", 3}, {"random signs", 1}, {"positive", 256}}));
  const Product product = dot_product(Type::f32, kind, k);
  CAPTURE(kind);
  CHECK(product.verify(summed(product, k)).right());
  CHECK(product.verify(summed(product, k - missing)).wrong == 1);
}

TEST_CASE("neither truncated sums nor tf32 inputs excuse a missing span of a long sum") {
  constexpr Index k = 300'000;
  Product product(GENERATE(Type::f16, Type::bf16, Type::f32), 2, 3, k);
  product.math = F32Math::tf32;
  product.c = HostMatrix(Type::f32, product.c.layout);
  CHECK(product.verify(summed(product, k - 4096)).wrong >= 3);
}

TEST_CASE("errors that pile up in one element do not excuse another") {
  constexpr Index k = 50'000;
  Product product(Type::f32, 2, 2, k);
  for (Index p = 0; p < k; ++p) {
    product.a.set(0, 0, p, 0.1);
    product.b.set(0, p, 0, 1);
  }
  HostMatrix result = summed(product, k);
  const reference::Verdict piled = product.verify(result);
  REQUIRE((piled.right() && piled.worst.error > 1));
  for (const auto& [row, col] : {std::pair(0, 1), {1, 0}, {1, 1}}) add_to(result, 0, row, col, 0.2);
  CHECK(product.verify(result).wrong == 3);
}

TEST_CASE("a result is undecided if rounding can explain errors as large as its values") {
  Product product(Type::f32, 1, 1, 3);
  product.b.fill(1);
  double exact = 0, lost = 0;
  SECTION("terms that cancel") {
    product.a.generate([](Index, Index, Index p) { return std::array{1e8, 1.0, -1e8}.at(p); });
    exact = 1;
  }
  SECTION("terms that underflow") {
    product.a.fill(0x1p-130);
    exact = 0x3p-130;
  }
  SECTION("a partial sum that overflows") {
    product.a.generate([](Index, Index, Index p) { return p < 2 ? 0x1p127 : -0x1p127; });
    exact = 0x1p127;
    lost = not_a_number;
  }
  product.c.fill(exact);
  CHECK(product.verify(product.c).right());
  product.c.fill(lost);
  const reference::Verdict verdict = product.verify(product.c);
  CHECK((verdict.undecided() && !verdict.right() && verdict.wrong == 0));
}

TEST_CASE("a product that is zero but for rounding is judged by the size of its terms") {
  constexpr Index k = 1000;
  Product product(GENERATE(Type::f32, Type::f64), 1, 1, k);
  product.a.generate([](Index, Index, Index p) {
    return std::sin(2 * std::numbers::pi * (static_cast<double>(p) + 0.3) / k);
  });
  product.b.fill(1);
  const double unit = reference::unit_roundoff(product.c.type);
  product.c.fill(800 * unit);
  const reference::Verdict verdict = product.verify(product.c);
  CHECK((verdict.right() && verdict.relative_error > 1));
  product.c.fill(0.1);
  CHECK(product.verify(product.c).wrong == 1);

  // Nor need it be quite zero. But then a zero is not its value.
  product.a.set(0, 0, 0, product.a.at(0, 0, 0) + 16000 * unit);
  const Scalar exact = product.compute().at(0, 0, 0);
  product.c.fill(exact + 800 * unit);
  CHECK(product.verify(product.c).right());
  product.c.fill(0);
  CHECK(!product.verify(product.c).right());

  // Two terms that cancel do not make the others a zero.
  product.a.generate([&](Index, Index, Index p) {
    return p == 0 ? 1024 / unit : p == k - 1 ? -1024 / unit : 0.5;
  });
  product.c.fill(0);
  CHECK(product.verify(product.c).undecided());
}

TEST_CASE("a result that is too small for its type is right as zero") {
  Product product(GENERATE(Type::f32, Type::f16), 1, 1, 1);
  product.a.fill(product.a.type == Type::f32 ? 1e-30 : 1e-4);
  product.b = product.a;
  product.c.fill(0);
  CHECK(product.verify(product.c).right());
}

TEST_CASE("every element of a large product is judged, with or without an activation") {
  constexpr Index side = 1100;
  Product product(Type::f32, 0, 0, 0);
  product.a = product.b = HostMatrix(Type::f32, {side, side, 0, 0});
  product.a.fill(1);
  product.b.fill(1);
  product.c = HostMatrix(Type::f32, Layout::dense(side, side));
  product.c.fill(side);
  for (Index row = 1; row <= 5; ++row) product.c.set(0, row, 200 * row, not_a_number);
  add_to(product.c, 0, 777, 1099, 0.125);
  product.activation = GENERATE(Activation::none, relu);

  reference::Gemm gemm = product.gemm();
  std::vector<double> shares;
  gemm.progress = [&](double share) { shares.push_back(share); };
  CHECK(reference::verify(gemm, product.c.view()).wrong == 6);
  REQUIRE(shares.size() > 10);
  CHECK((std::ranges::is_sorted(shares) && shares.back() == 1));
}

TEST_CASE("an empty result takes no memory, however many rows it has") {
  const HostMatrix tall(Type::f32, Layout::dense(Index{1} << 50, 0));
  const HostMatrix none(Type::f32, Layout::dense(0, 0));
  CHECK(reference::verify({.a = tall.view(), .b = none.view(), .c = tall.view()}, tall.view())
            .right());
}

}  // namespace
}  // namespace clgemm::test
