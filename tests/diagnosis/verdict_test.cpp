#include "diagnosis/planting.hpp"

#include <numeric>

using namespace clgemm;
using namespace clgemm::test;

namespace {

using Terms = std::vector<float>;

float in_sequence(const Terms& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0F); }

float in_lanes(const Terms& terms, std::size_t lanes) {
  Terms sums(lanes);
  for (std::size_t p = 0; p < terms.size(); ++p) sums[p % lanes] += terms[p];
  return in_sequence(sums);
}

float in_blocks(const Terms& terms, std::size_t block) {
  Terms sums(terms.size() / block + 1);
  for (std::size_t p = 0; p < terms.size(); ++p) sums[p / block] += terms[p];
  return in_sequence(sums);
}

float sorted_by(Terms terms, const std::function<float(float)>& key) {
  std::sort(terms.begin(), terms.end(), [&](float x, float y) { return key(x) < key(y); });
  return in_sequence(terms);
}

const std::vector<std::function<float(Terms)>> orders{
    in_sequence,
    [](const Terms& terms) { return std::accumulate(terms.rbegin(), terms.rend(), 0.0F); },
    [](const Terms& terms) { return in_lanes(terms, 2); },
    [](const Terms& terms) { return in_lanes(terms, 16); },
    [](const Terms& terms) { return in_blocks(terms, 3); },
    [](const Terms& terms) { return in_blocks(terms, 1500); },
    [](const Terms& terms) { return sorted_by(terms, [](float x) { return x; }); },
    [](const Terms& terms) { return sorted_by(terms, [](float x) { return -std::abs(x); }); },
    [](const Terms& terms) {
      return sorted_by(terms, [](float x) { return x > 0 ? 1.0F : 0.0F; });
    },
    [](Terms terms) {
      std::shuffle(terms.begin(), terms.end(), std::mt19937());
      return in_sequence(terms);
    }};

HostMatrix summed(const Product& product, const std::function<float(Terms)>& order) {
  HostMatrix result = product.c;
  result.generate([&](Index, Index row, Index col) {
    Terms terms(product.a.layout.cols);
    for (Index p = 0; p < std::ssize(terms); ++p)
      terms[p] = static_cast<float>((product.a.at(0, row, p) * product.b.at(0, p, col)).real());
    return order(terms);
  });
  return result;
}

}  // namespace

TEST_CASE("a right result is not called wrong, in any order of summation and at any scale") {
  constexpr Index k = 6000;
  // From a term's number and a random number in [-1, 1), to a factor of it.
  const std::vector<std::function<double(Index, double)>> kinds_of_data{
      [](Index, double x) { return x; },
      [](Index, double x) { return std::abs(x); },
      [](Index, double) { return 0.1; },
      [](Index, double x) { return x > 0 ? 0.3 : 0.7; },
      [](Index, double x) { return x * std::exp(12 * x); },
      [](Index p, double) { return p % 2 == 0 ? 0.7 : -0.7; },
      [](Index p, double) { return p < k / 2 ? 1.1 : -1.1; },
      [](Index p, double x) { return p == k / 3 ? 1 : 0x1p-25 * (1.5 + x / 4); },
      [](Index p, double) { return 0.001 * static_cast<double>(p % 17); }};
  for (std::size_t kind = 0; kind < kinds_of_data.size(); ++kind) {
    for (const double scale : {1e-36, 1.0, 1e25}) {
      Product product(Type::f32, 3, 2, k);
      product.a.generate([&](Index, Index row, Index p) {
        return scale * kinds_of_data[kind](p, product.a.at(0, row, p).real());
      });
      product.b.generate([](Index, Index, Index col) { return col == 0 ? 1 : 0.9; });
      for (std::size_t order = 0; order < orders.size(); ++order) {
        const Findings findings = examine(product, summed(product, orders[order]));
        INFO("data " << kind << ", scale " << scale << ", order " << order << ": "
                     << story_of(findings));
        CHECK(findings.verdict.wrong == 0);
        // Where the terms cancel altogether, only their rounding errors are left.
        if (kind != 5 && kind != 6) CHECK((findings.verdict.right() && findings.causes.empty()));
      }
    }
  }
}

TEST_CASE("a kernel that adds each scaled term to C is right") {
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
    Product product(type, 2, 2, 5000);
    product.a.fill({1, 1});
    product.b.fill(1);
    product.c.fill(1e4);
    product.alpha = 0.1;
    product.beta = 1;
    const Findings findings = examine(product, product.run({.block = 1}));
    INFO(story_of(findings));
    CHECK(findings.verdict.right());
  }
}

TEST_CASE("a long sum cannot hide a fault within the worst-case bound") {
  const auto check = [](const Product& product, const HostMatrix& result, std::string_view id,
                        const std::string& fact) {
    const Findings findings = examine(product, result);
    CHECK(findings.verdict.bound == reference::Bound::usual);
    check_first_cause(findings, id, fact);
  };
  const Product product(Type::f32, 32, 32, 4096);
  Product faulty = product;
  faulty.a = mapped(product.a, to_tf32);
  faulty.b = mapped(product.b, to_tf32);
  check(product, faulty.run(), "low-precision", "tf32");

  const Product deep(Type::f32, 4, 4, 16385);
  faulty = deep;
  faulty.a.layout.cols = faulty.b.layout.rows = 16384;
  check(deep, faulty.run(), "short-sum", "first 16384 of 16385");

  const Product deeper(Type::f32, 2, 2, 300'000);
  check(deeper, filled(deeper.c, 0), "unwritten", "All of C");
}

TEST_CASE("small whole numbers must add up exactly, and large ones need not") {
  for (const double largest : {100.0, 3000.0}) {
    Product product(Type::f32, 9, 9, 400);
    for (HostMatrix* matrix : {&product.a, &product.b})
      *matrix = mapped(*matrix, [&](Scalar z) { return std::floor(largest * std::abs(z)); });
    HostMatrix result = product.run();
    CHECK(examine(product, result).verdict.right());
    add_to(result, 0, 4, 5, 1);
    CHECK(examine(product, result).verdict.wrong == (largest == 100 ? 1 : 0));
  }
}

TEST_CASE("a bound that few digits have widened does not make causes fit") {
  const Product product(Type::f32, 30, 30, 60);
  const auto causes_with = [](reference::Gemm gemm, double slack, const HostMatrix& result) {
    gemm.slack.absolute = slack;
    return causes_of(diagnosis::examine(gemm, result.view()));
  };
  CHECK(causes_with(product.gemm(), 5, garbage_like(product.c, 3)) == "unexplained");

  Product positive = product;
  for (HostMatrix* matrix : {&positive.a, &positive.b})
    *matrix = mapped(*matrix, [](Scalar z) { return std::abs(z); });
  Product faulty = positive;
  faulty.a.layout.cols = faulty.b.layout.rows = 55;
  CHECK(causes_with(positive.gemm(), 1.5, faulty.run()) == "short-sum");

  // Sums in f16 would overflow here, and could then be off by any amount.
  Product large = product;
  for (HostMatrix* matrix : {&large.a, &large.b})
    *matrix = mapped(*matrix, [](Scalar z) { return 250.0 * z; });
  CHECK(causes_with(large.gemm(), 50, garbage_like(large.c, 6e4)) == "unexplained");
}

TEST_CASE("slack lets a result pass that was printed with few digits, and no worse one") {
  const Product product(Type::f32, 20, 30, 10);
  const auto to_decimals = [](double shift) {
    return [=](Scalar z) { return std::rint(z.real() * shift) / shift; };
  };
  const HostMatrix three = mapped(product.run(), to_decimals(1e3)),
                   two = mapped(product.run(), to_decimals(1e2));
  reference::Gemm gemm = product.gemm();
  CHECK_FALSE(diagnosis::judge(gemm, three.view()).right());
  gemm.slack.absolute = 0.5e-3;
  CHECK(diagnosis::judge(gemm, three.view()).right());
  CHECK_FALSE(diagnosis::judge(gemm, two.view()).right());
}

TEST_CASE("the map marks the wrong elements, and its picture counts them") {
  const Product product(Type::f32, 20, 70, 5, 2);
  const Where where = [](Index entry, Index row, Index col) {
    return entry == 1 && row < 3 && col >= 64;
  };
  const Findings findings = examine(product, patched(product.run(), filled(product.c, 99), where));
  Index misplaced = 0;
  findings.map.for_each([&](const diagnosis::Position& at, diagnosis::Mark mark) {
    misplaced += (mark == diagnosis::Mark::wrong) != where(at.entry, at.row, at.col) ? 1 : 0;
  });
  CHECK(misplaced == 0);
  CHECK(findings.map.census().known == 2800);

  const diagnosis::Picture picture = findings.map.picture(10, 10);
  CHECK(picture.cell_rows == 4);
  CHECK(picture.cell_cols == 8);
  CHECK(picture.at(5, 8).wrong == 18);
  CHECK(picture.at(5, 8).known == 24);
}

TEST_CASE("empty products and empty sums are examined") {
  for (const auto& [m, n] : {std::pair(0, 3), std::pair(3, 0)}) {
    const Product product(Type::f32, m, n, 4);
    CHECK(examine(product, product.c).verdict.right());
  }
  Product product(Type::f32, 6, 6, 0);
  product.beta = 2;
  check_first_cause(examine(product, product.c), "unwritten", "the initial C");
}
