// Faults inside the sum over k: terms that come twice, and an epilogue that runs on parts of it.
#include "diagnosis/sweep.hpp"

using namespace clgemm;
using namespace clgemm::test;

namespace {

using Indices = std::vector<Index>;

Indices runs(std::initializer_list<std::pair<Index, Index>> ranges) {
  Indices all;
  for (const auto& [first, end] : ranges)
    for (Index p = first; p < end; ++p) all.push_back(p);
  return all;
}

/// The product of these columns of A and these rows of B.
Product of_terms(const Product& product, const Indices& of_a, const Indices& of_b) {
  const Layout& at = product.c.layout;
  Product made = product;
  made.a = HostMatrix(product.a.type,
                      Layout::dense(at.rows, std::ssize(of_a), Order::row_major, at.batch));
  made.b = HostMatrix(product.b.type,
                      Layout::dense(std::ssize(of_b), at.cols, Order::row_major, at.batch));
  made.a.generate([&](Index entry, Index i, Index p) { return product.a.at(entry, i, of_a[p]); });
  made.b.generate([&](Index entry, Index p, Index j) { return product.b.at(entry, of_b[p], j); });
  return made;
}

Product of_terms(const Product& product, const Indices& terms) {
  return of_terms(product, terms, terms);
}

/// Runs the whole GEMM on each part of k. The parts' results are added up, or else each is the
/// next one's initial C.
HostMatrix part_by_part(const Product& product, const Indices& cuts, bool chained = false) {
  HostMatrix total = chained ? product.c : filled(product.c, 0);
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    Product part = of_terms(product, runs({{cuts[i], cuts[i + 1]}}));
    if (chained) part.c = total;
    const HostMatrix result = part.compute();
    total.generate([&](Index entry, Index row, Index col) {
      return result.at(entry, row, col) + (chained ? 0 : total.at(entry, row, col));
    });
  }
  return total;
}

void add_bias(Product& product, double scale) {
  product.bias =
      garbage_like(HostMatrix(product.c.type, Layout::dense(1, product.c.layout.cols)), scale);
}

}  // namespace

TEST_CASE("terms that were used twice are named, with those that were not used") {
  const auto sweep_over = [](Index k, const Indices& terms, const std::string& fact) {
    sweep("repeated-terms", [&](Draw& draw) -> Planted {
      const Product product = draw.product(14, 18, k);
      return {product, of_terms(product, terms).compute(), fact};
    });
  };
  sweep_over(300, runs({{0, 96}, {32, 64}, {128, 300}}),
             "Terms 32 to 63 were used twice, and terms 96 to 127 not at all.");
  sweep_over(300, runs({{0, 101}, {100, 201}, {200, 300}}), "Terms 100 and 200 were used twice.");
  sweep_over(300, runs({{0, 190}, {173, 300}}), "Terms 173 to 189 were used twice.");
  sweep_over(70, runs({{0, 70}, {54, 64}}), "Terms 54 to 63 were used twice.");
  sweep_over(64, runs({{0, 16}, {0, 16}, {0, 16}, {0, 16}}),
             "Terms 0 to 15 were used 4 times, and terms 16 to 63 not at all.");
  sweep_over(60, runs({{0, 9}, {3, 30}, {37, 60}, {50, 52}}),
             "Terms 3 to 8 and 50 to 51 were used twice, and terms 30 to 36 not at all.");
}

TEST_CASE("stale stages of one operand are pinned on it") {
  const auto sweep_over = [](const Indices& stale, const std::string& fact) {
    sweep("repeated-terms", [&](Draw& draw) -> Planted {
      const Product product = draw.product(14, 18, 96);
      const Indices fresh = runs({{0, 96}});
      const bool of_a = draw.flip();
      return {product, of_terms(product, of_a ? stale : fresh, of_a ? fresh : stale).compute(),
              formatted("In {} alone, {}", of_a ? 'A' : 'B', fact)};
    });
  };
  sweep_over(runs({{0, 48}, {16, 32}, {64, 96}}),
             "terms 16 to 31 were used twice, and terms 48 to 63 not at all.");
  sweep_over(runs({{0, 8}, {0, 88}}),
             "terms 0 to 7 were used twice, and terms 88 to 95 not at all.");
  sweep_over(runs({{0, 16}, {0, 16}, {32, 80}, {64, 80}}),
             "terms 0 to 15 and 64 to 79 were used twice, and terms 16 to 31 and 80 to 95 not");
}

TEST_CASE("several runs of missing terms are a short sum") {
  sweep("short-sum", [](Draw& draw) -> Planted {
    const Product product = draw.product(14, 18, 60);
    return {product, of_terms(product, runs({{0, 7}, {12, 41}, {50, 60}})).compute(),
            "without terms 7 to 11 and 41 to 49"};
  });
}

TEST_CASE("an addend that comes once for each part of k is a fault of the epilogue") {
  sweep("epilogue", [](Draw& draw) -> Planted {
    Product product = draw.product(14, 18, 40);
    const Index which = draw.between(0, 2);
    product.beta = which == 0 ? 0 : 2;
    if (which != 1) add_bias(product, draw.scale);
    const HostMatrix result = computed_with(product, [](Product& p) {
      p.beta *= 4;
      if (p.bias) p.bias = mapped(*p.bias, [](Scalar z) { return 4.0 * z; });
    });
    return {product, result,
            formatted("{} 4 times", std::array{"the bias", "beta * C", "C and the bias"}[which])};
  });
  sweep("epilogue", [](Draw& draw) -> Planted {
    Product product = draw.product(14, 18, 90);
    product.beta = 2;
    return {product, part_by_part(product, {0, 32, 64, 90}, true),
            "beta to the running sum after each of 3 parts"};
  });
}

TEST_CASE("an activation on each part of k is named, wherever the parts end") {
  const Type type = GENERATE(Type::f32, Type::f64, Type::f16, Type::bf16);
  const auto [activation, chained, cuts,
              fact] = GENERATE(table<Activation, bool, Indices, std::string>({
      {Activation::relu, false, {0, 50, 100, 150, 200}, "4 parts of k: terms 0 to 49, terms 50 to"},
      {Activation::gelu, false, {0, 131, 200}, "terms 0 to 130 and terms 131 to 199"},
      {Activation::relu, false, {0, 23, 90, 161, 200}, "terms 23 to 89, terms 90 to 160"},
      {Activation::silu, true, {0, 64, 128, 192, 200}, "running sum after each of 4 parts"},
  }));
  Product product(type, 14, 18, 200);
  product.activation = activation;
  product.beta = chained ? 1 : 0;
  if (type == Type::f64) add_bias(product, 1);
  check_first_cause(examine(product, part_by_part(product, cuts, chained)), "epilogue", fact);
}

TEST_CASE(
    "another activation, one that comes too early, and a bias along the wrong axis are named") {
  Product product(Type::f32, 18, 18, 20);
  const auto check = [&](const std::function<void(Product&)>& change, const std::string& fact) {
    check_first_cause(examine(product, computed_with(product, change)), "epilogue", fact);
  };
  check([](Product& p) { p.activation = Activation::relu; }, "relu in place of no activation");
  product.activation = Activation::gelu;
  check([](Product& p) { p.activation = Activation::gelu_tanh; }, "in place of gelu.");

  HostMatrix early = product.compute();
  add_bias(product, 1);
  early.generate(
      [&](Index, Index i, Index j) { return early.at(0, i, j) + product.bias->at(0, 0, j); });
  check_first_cause(examine(product, early), "epilogue", "before the bias is added");
  check([](Product& p) { p.bias->layout = p.bias->layout.transposed(); }, "indexed by the row");
}

TEST_CASE("faults inside the sum that are of no known kind are not given a cause") {
  sweep("unexplained", [](Draw& draw) -> Planted {
    const Product product = draw.product(14, 18, 48);
    Indices backwards = runs({{0, 48}});
    std::ranges::reverse(backwards);
    return {product, of_terms(product, backwards, runs({{0, 48}})).compute()};
  });

  // Half of these values are a short sum, and a quarter are zeros.
  Product product(Type::f32, 30, 40, 64);
  product.activation = Activation::relu;
  const HostMatrix first = of_terms(product, runs({{0, 32}})).compute();
  HostMatrix larger = of_terms(product, runs({{32, 64}})).compute();
  larger.generate([&](Index, Index i, Index j) {
    return std::max(first.at(0, i, j).real(), larger.at(0, i, j).real());
  });
  check_first_cause(examine(product, larger), "unexplained");
}

TEST_CASE("the terms are told exactly where k is long") {
  const Product product(Type::f32, 4, 5, 100003);
  check_first_cause(examine(product, of_terms(product, runs({{0, 83619}})).compute()), "short-sum",
                    "first 83619 of");
  check_first_cause(
      examine(product,
              of_terms(product, runs({{0, 8192}, {4096, 8192}, {12288, 100003}})).compute()),
      "repeated-terms", "4096 to 8191 were used twice, and terms 8192 to 12287 not");
}
