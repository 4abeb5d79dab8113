#include "diagnosis/sweep.hpp"

using namespace clgemm;
using namespace clgemm::test;

namespace {

HostMatrix summed_over(const Product& product, const std::function<bool(Index)>& kept) {
  return computed_with(product, [&](Product& faulty) {
    faulty.a =
        patched(faulty.a, filled(faulty.a, 0), [&](Index, Index, Index p) { return !kept(p); });
  });
}

Planted with_garbage(const Draw& draw, const Product& product, const Where& where,
                     std::string fact) {
  return {product, patched(product.compute(), garbage_like(product.c, 20 * draw.scale), where),
          std::move(fact)};
}

Product retyped(Product product, Type type) {
  for (HostMatrix* matrix : {&product.a, &product.b, &product.c}) {
    *matrix = HostMatrix(type, matrix->layout);
    randomize(*matrix, matrix->layout.rows * matrix->layout.cols + (matrix == &product.b ? 1 : 0));
  }
  return product;
}

HostMatrix summed_in(Type narrow, const Product& product, Index lanes) {
  HostMatrix result = product.c;
  result.generate([&](Index entry, Index row, Index col) {
    std::vector<Scalar> sums(lanes);
    for (Index p = 0; p < product.a.layout.cols; ++p) {
      Scalar& sum = sums[p % lanes];
      sum = round_to(narrow, sum + product.a.at(entry, row, p) * product.b.at(entry, p, col));
    }
    for (Index lane = 1; lane < lanes; ++lane) sums[0] = round_to(narrow, sums[0] + sums[lane]);
    return product.alpha * sums[0] + product.beta * product.c.at(entry, row, col);
  });
  return result;
}

}  // namespace

TEST_CASE("B * A is named as swapped operands") {
  sweep("swapped-operands", [](Draw& draw) -> Planted {
    const Product product = draw.square();
    return {product, computed_with(product, [](Product& p) { std::swap(p.a, p.b); }), "B * A"};
  });
}

TEST_CASE("a transposed matrix is named") {
  const auto transposed = [](const HostMatrix& matrix) {
    return read_as(matrix, other_order(matrix.layout));
  };
  sweep("transposed", [&](Draw& draw) -> Planted {
    const Product product = draw.product(20, draw.between(5, 40), 20);
    return {product, computed_with(product, [&](Product& p) { p.a = transposed(p.a); }),
            "with A transposed"};
  });
  sweep("transposed", [&](Draw& draw) -> Planted {
    const Product product = draw.square();
    return {product, computed_with(product, [&](Product& p) { p.b = transposed(p.b); }),
            "with B transposed"};
  });
  sweep("transposed", [&](Draw& draw) -> Planted {
    const Product product = draw.product(24, 24, draw.between(2, 60));
    return {product, transposed(product.compute()), "the result transposed"};
  });

  Product product(Type::c32, 32, 48, 9);
  const HostMatrix right = product.compute();
  HostMatrix result = right;
  result.generate(
      [&](Index, Index i, Index j) { return right.at(0, i / 8 * 8 + j % 8, j / 8 * 8 + i % 8); });
  check_first_cause(examine(product, result), "transposed", "8 x 8 tile");
  const auto conjugate = [](Product& p) {
    p.b = mapped(p.b, [](Scalar z) { return std::conj(z); });
  };
  check_first_cause(examine(product, computed_with(product, conjugate)), "transposed",
                    "B conjugated");
}

TEST_CASE("the matrices that were taken in the other order are named, and no others") {
  for (int seed = 0; seed < 28; ++seed) {
    Draw draw(seed);
    const Product product = draw.oblong();
    const Index subset = draw.between(1, 7);
    INFO(draw.description << ", subset " << subset);
    HostMatrix result = computed_with(product, [&](Product& p) {
      if ((subset & 1) != 0) p.a = read_as(p.a, other_order(p.a.layout));
      if ((subset & 2) != 0) p.b = read_as(p.b, other_order(p.b.layout));
    });
    if ((subset & 4) != 0) result = written_as(result, other_order(result.layout));
    const Findings findings = examine(product, result);
    REQUIRE(causes_of(findings) == "layout");
    for (int matrix = 0; matrix < 3; ++matrix) {
      const bool named = findings.causes[0].evidence.find(formatted(" {} was ", "ABC"[matrix])) !=
                         std::string::npos;
      CHECK(named == ((subset >> matrix & 1) != 0));
    }
  }
}

TEST_CASE("lines and entries that were left unwritten are named, with what they hold") {
  sweep("unwritten", [](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    return {product,
            patched(product.compute(), filled(product.c, 0),
                    [](Index, Index row, Index) { return row >= 16; }),
            "zero in row"};
  });
  sweep("unwritten", [](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    return {
        product,
        patched(product.compute(), product.c, [](Index, Index, Index col) { return col >= 40; }),
        formatted("initial C in columns 40 to {}", product.c.layout.cols - 1)};
  });
  sweep("unwritten", [](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    const Where beyond = [](Index, Index row, Index col) { return row >= 8 || col >= 32; };
    return {product, patched(product.compute(), filled(product.c, not_a_number), beyond),
            "and columns 32 to"};
  });

  const Product product(Type::f32, 24, 40, 9, 4);
  const auto check = [&](Scalar blank, const Where& where, const std::string& fact) {
    check_first_cause(examine(product, patched(product.run(), filled(product.c, blank), where)),
                      "unwritten", fact);
  };
  check(
      0, [](Index entry, Index, Index) { return entry > 1; }, "entries 2 to 3");
  check(
      -1, [](Index entry, Index row, Index) { return entry == 2 && row == 5; },
      "value -1 in row 5 of entry 2");
  check(
      not_a_number, [](Index, Index, Index col) { return col == 39; }, "NaN in column 39 of every");
  check(
      0, [](Index, Index, Index) { return true; }, "All of C");
  check(
      0, [](Index entry, Index, Index) { return entry > 0; }, "first 960 of its 3840");
  check(
      0, [](Index, Index row, Index) { return row % 8 == 7; }, "row 7 of every 8");
  check(
      0, [](Index, Index row, Index col) { return row >= 16 && col >= 32; },
      "rows 16 to 23 meet columns 32 to 39");
}

TEST_CASE("a short sum is named, with its terms") {
  sweep("short-sum", [](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    const Index k = product.a.layout.cols, kept = draw.between(1, k - 1);
    return {product, summed_over(product, [&](Index p) { return p < kept; }),
            formatted("first {} of {}", kept, k)};
  });
  sweep("short-sum", [](Draw& draw) -> Planted {
    const Product product = draw.product(9, 12, 320);
    return {product, summed_over(product, [](Index p) { return p >= 288; }), "last 32 of 320"};
  });
  sweep("short-sum", [](Draw& draw) -> Planted {
    const Product product = draw.product(9, 12, 320);
    return {product, summed_over(product, [](Index p) { return p < 107 || p > 213; }),
            "without terms 107 to 213"};
  });
  sweep("short-sum", [](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    return {product, summed_over(product, [](Index p) { return p % 8 != 7; }),
            "terms 0 to 6 of every 8"};
  });
}

TEST_CASE("a wrong factor is named, with its value") {
  sweep("scaled", [](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    return {product, mapped(product.compute(), [](Scalar z) { return -2.0 * z; }), "-2 times"};
  });
  sweep("scaled", [](Draw& draw) -> Planted {
    Product product = draw.oblong();
    const HostMatrix result = computed_with(product, [](Product& p) { p.beta = 1; });
    return {product, result, "beta = 1 in place of"};
  });
  sweep("scaled", [](Draw& draw) -> Planted {
    Product product = draw.oblong();
    product.beta = 3;
    return {product, computed_with(product, [](Product& p) { p.beta = 0; }),
            "beta = 0 in place of 3"};
  });
  sweep("scaled", [](Draw& draw) -> Planted {
    Product product = draw.oblong();
    product.alpha = 2;
    product.beta = 5;
    return {product, computed_with(product, [](Product& p) { std::swap(p.alpha, p.beta); }),
            "alpha = 5 in place of 2 and beta = 2 in place of 5"};
  });

  Product product(Type::f64, 20, 30, 40);
  check_first_cause(examine(product, mapped(product.compute(), [](Scalar z) { return z / 3.0; })),
                    "scaled", "0.33333333 times");
  product.bias = garbage_like(HostMatrix(Type::f64, Layout::dense(1, 30)), 1);
  product.activation = Activation::gelu;
  check_first_cause(examine(product, computed_with(product, [](Product& p) { p.bias.reset(); })),
                    "scaled", "bias's factor = 0");
}

TEST_CASE("a factor for each row, column, entry or block is named") {
  using Factor = std::function<Index(Index entry, Index row, Index col)>;
  const auto sweep_with = [](const Factor& factor, const std::string& fact) {
    sweep("scaled", [&](Draw& draw) -> Planted {
      const Product product = draw.oblong();
      HostMatrix result = product.compute();
      result.generate([&](Index entry, Index row, Index col) {
        return result.at(entry, row, col) * static_cast<double>(factor(entry, row, col));
      });
      return {product, result, fact};
    });
  };
  sweep_with([](Index, Index, Index col) { return 2 + col % 5; },
             "Each column has a factor of its own: 2 in column 0, 3 in column 1");
  sweep_with([](Index, Index row, Index) { return 1 + row % 3; },
             "Each row has a factor of its own: 2 in row 1, 3 in row 2");
  sweep_with([](Index, Index row, Index col) { return 2 + (row / 8 * 2 + col / 12) % 5; },
             "Each block of 8 rows and 12 columns");
  sweep_with([](Index, Index row, Index col) { return (2 + row % 3) * (1 + col % 4); },
             "a factor for its row times a factor for its column");

  Product product(Type::f32, 20, 30, 40, 3);
  product.beta = 2;
  product.activation = Activation::relu;
  const auto scale_entries = [](Product& p) {
    p.b.generate([&](Index entry, Index i, Index j) {
      return p.b.at(entry, i, j) / (2.0 + 2.0 * static_cast<double>(entry));
    });
  };
  check_first_cause(examine(product, computed_with(product, scale_entries)), "scaled",
                    "0.25 in entry 1 and 0.16667 in entry 2. The factors act on the product alone");
  const auto scale_terms = [](Product& p) {
    p.b.generate(
        [&](Index entry, Index i, Index j) { return p.b.at(entry, i, j) * (i < 24 ? 0.7 : 1.3); });
  };
  check_first_cause(examine(product, computed_with(product, scale_terms)), "scaled",
                    "0.7 for terms 0 to 23 and 1.3 for terms 24 to 39");
}

TEST_CASE("an offset or a wrong leading dimension is named, with its size") {
  const auto with_ld = [](Layout layout, Index more) {
    (layout.col_stride == 1 ? layout.row_stride : layout.col_stride) += more;
    return layout;
  };
  const auto late = [](Layout layout, Index by) {
    layout.offset = by;
    return layout;
  };
  sweep("shifted", [&](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    const HostMatrix right = product.compute();
    const Index by = draw.between(2, 16);
    return {product, written_as(right, late(right.layout, by)),
            formatted("C was written {} elements too late", by)};
  });
  sweep("shifted", [&](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    const HostMatrix right = product.compute();
    return {product, written_as(right, with_ld(right.layout, 3)),
            "C was written with a leading dimension"};
  });
  sweep("shifted", [&](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    const Index more = draw.flip() ? 1 : -5;
    return {
        product,
        computed_with(product, [&](Product& p) { p.a = read_as(p.a, with_ld(p.a.layout, more)); }),
        "A was read with a leading dimension"};
  });
  sweep("shifted", [&](Draw& draw) -> Planted {
    const Product product = draw.oblong();
    return {product,
            computed_with(product, [&](Product& p) { p.b = read_as(p.b, late(p.b.layout, 3)); })};
  });

  const Product product(Type::f32, 12, 20, 16, 3);
  const auto shares_b = [](Product& p) { p.b.layout.batch_stride = 0; };
  check_first_cause(examine(product, computed_with(product, shares_b)), "shifted",
                    "B was read with a batch stride of 0");
  const HostMatrix right = product.compute();
  HostMatrix rolled = right;
  rolled.generate(
      [&](Index entry, Index i, Index j) { return right.at(entry, (i + 2) % 12, (j + 19) % 20); });
  check_first_cause(examine(product, rolled), "shifted", "2 rows up and 1 column to the right");
}

TEST_CASE("errors that repeat, or follow tiles, are a pattern") {
  const auto sweep_at = [](const Where& where, const std::string& fact) {
    sweep("pattern", [&](Draw& draw) {
      return with_garbage(draw, draw.product(draw.between(66, 70), draw.between(66, 78), 12), where,
                          fact);
    });
  };
  sweep_at([](Index, Index, Index col) { return col % 32 >= 16; }, "columns 16 to 31 of every 32");
  sweep_at([](Index, Index row, Index) { return row % 6 == 5; }, "row 5 of every 6");
  sweep_at([](Index, Index row, Index col) { return row % 16 == 15 || col % 16 == 15; },
           "row 15 of every 16 and in column 15");
  sweep_at([](Index, Index row, Index col) { return (row / 8 + col / 8) % 2 == 1; },
           "every 16 x 16 tile");
  sweep_at([](Index, Index row, Index col) { return row >= 64 || col >= 64; }, "and columns 64 to");
  sweep_at([](Index, Index row, Index col) { return row / 16 == 1 && col / 16 == 2; },
           "tiles of 16 x 16");
}

TEST_CASE("a narrow format is named, for inputs, sums or the result") {
  const auto wide = [](Draw& draw) {
    return retyped(draw.oblong(), draw.flip() ? Type::f32 : Type::f64);
  };
  const auto with_inputs = [](const Product& product,
                              const std::function<Scalar(Scalar)>& convert) {
    return computed_with(product, [&](Product& p) {
      p.a = mapped(p.a, convert);
      p.b = mapped(p.b, convert);
    });
  };
  for (const Type narrow : {Type::bf16, Type::f16}) {
    const auto convert = [=](Scalar z) { return round_to(narrow, z); };
    const std::string name(name_of(narrow));
    sweep("low-precision", [&](Draw& draw) -> Planted {
      const Product product = wide(draw);
      return {product, with_inputs(product, convert), "inputs rounded to " + name};
    });
    sweep("low-precision", [&](Draw& draw) -> Planted {
      const Product product = wide(draw);
      return {product, mapped(product.compute(), convert), "the result rounded to " + name};
    });
    sweep("low-precision", [&](Draw& draw) -> Planted {
      const Product product = draw.flip() ? wide(draw) : retyped(draw.oblong(), narrow);
      return {product, summed_in(narrow, product, draw.flip() ? 1 : 4), "sums in " + name};
    });
  }
  sweep("low-precision", [&](Draw& draw) -> Planted {
    const Product product = retyped(draw.oblong(), draw.flip() ? Type::f32 : Type::c32);
    return {product, with_inputs(product, to_tf32), "tf32"};
  });
  sweep("low-precision", [&](Draw& draw) -> Planted {
    const Product product = retyped(draw.oblong(), Type::f64);
    return {product, summed_in(Type::f32, product, 8), "sums in f32"};
  });
}

TEST_CASE("errors of no known kind are not given a cause") {
  sweep("unexplained", [](Draw& draw) {
    return with_garbage(
        draw, draw.oblong(), [](Index, Index, Index) { return true; }, "None");
  });
  for (const Index one_in : {3, 30, 300}) {
    sweep("unexplained", [&](Draw& draw) {
      const Product product = draw.oblong();
      return with_garbage(
          draw, product,
          [&](Index, Index row, Index col) {
            return (row == 3 && col == 5) || draw.between(1, one_in) == 1;
          },
          "None");
    });
  }
  sweep("unexplained", [](Draw& draw) {
    const Product product = draw.oblong();
    const Index row = draw.between(0, 15), col = draw.between(0, 47);
    const Where one = [&](Index entry, Index i, Index j) {
      return entry == 0 && i == row && j == col;
    };
    return with_garbage(draw, product, one, formatted("row {}; column {}", row, col));
  });
  // Noise of the size that f16 or bf16 would make.
  for (const double noise : {1e-4, 1e-3, 1e-2}) {
    sweep("unexplained", [&](Draw& draw) -> Planted {
      const Product product = retyped(draw.oblong(), Type::f32);
      const auto shaken = [&](Scalar z) {
        return z + noise * 2e-6 * static_cast<double>(draw.between(-999999, 999999));
      };
      return {product, mapped(product.compute(), shaken)};
    });
  }
  const Product product(Type::f32, 20, 30, 40);
  check_first_cause(examine(product, mapped(product.compute(), [](Scalar z) { return z + 1.5; })),
                    "unexplained", "off by 1.5");
}

TEST_CASE("a result that was added to an unknown C brings the advice to give that C") {
  for (const Type type : {Type::f32, Type::i8}) {
    Draw draw(type == Type::f32 ? 0 : 6);
    Product product = draw.oblong();
    product.beta = 0;
    const HostMatrix result = computed_with(product, [](Product& p) { p.beta = 1; });
    check_first_cause(examine(product, result), "scaled", "beta = 1");
    const Findings known = examine(product, garbage_like(result, draw.scale));
    CHECK_FALSE(contains(story_of(known), "--initial-c"));

    product.c = diagnosis::unknown_initial_c(result.type, result.layout);
    const Findings unknown = examine(product, result);
    check_first_cause(unknown, "unexplained");
    CHECK_CONTAINS(unknown.causes.at(0).advice, "--initial-c");
  }
}

TEST_CASE("two faults are both named, the one that explains more first") {
  const Product product(Type::f32, 70, 70, 37);
  const HostMatrix short_sum = summed_over(product, [](Index p) { return p < 32; });
  const Where last_rows = [](Index, Index row, Index) { return row >= 64; };
  const Findings both = examine(product, patched(short_sum, filled(product.c, 0), last_rows));
  REQUIRE(causes_of(both) == "short-sum unwritten");
  CHECK(both.causes[0].share > 0.8);
  CHECK(both.causes[1].share < 0.2);

  const Findings in_places = examine(product, patched(product.compute(), short_sum, last_rows));
  REQUIRE(causes_of(in_places) == "pattern short-sum");
  CHECK_CONTAINS(in_places.causes[1].evidence, "only in places");
}

TEST_CASE("causes that regular data cannot tell apart come in the table's order") {
  Product product(Type::f32, 16, 16, 37);
  product.a.fill(1);
  product.b.fill(1);
  const Findings findings = examine(product, filled(product.c, 32));
  INFO(story_of(findings));
  REQUIRE(causes_of(findings) == "short-sum scaled");
  CHECK_CONTAINS(findings.causes[0].advice, "try random data");
}

TEST_CASE("the smallest examples are explained") {
  Product product(Type::f64, 2, 2, 2);
  product.a.generate([](Index, Index i, Index j) { return static_cast<double>(1 + 2 * i + j); });
  product.b = mapped(product.a, [](Scalar z) { return z + 4.0; });
  const HostMatrix right = product.compute();
  check_first_cause(examine(product, read_as(right, other_order(right.layout))), "transposed");
  check_first_cause(examine(product, summed_over(product, [](Index p) { return p == 0; })),
                    "short-sum");
  check_first_cause(examine(product, mapped(right, [](Scalar z) { return 2.0 * z; })), "scaled");

  // Some factor turns any one number into any other.
  const Product dot(Type::f32, 1, 1, 50);
  check_first_cause(examine(dot, filled(dot.c, 0.7310586)), "unexplained");
  check_first_cause(examine(dot, filled(dot.c, 0)), "unwritten");
}

TEST_CASE("a large product is explained") {
  const Product product(Type::c64, 1100, 1050, 500);
  const HostMatrix right = product.compute();
  const auto check = [&](const HostMatrix& other, const Where& where, std::string_view id,
                         const std::string& fact) {
    const Findings findings = examine(product, patched(right, other, where));
    check_first_cause(findings, id, fact);
  };
  check(
      filled(right, 0), [](Index, Index row, Index) { return row >= 1088; }, "unwritten",
      "rows 1088 to 1099");
  check(
      garbage_like(right, 9), [](Index, Index row, Index) { return row % 64 == 63; }, "pattern",
      "row 63 of every 64");
  check(
      garbage_like(right, 9), [](Index, Index row, Index col) { return row == 701 && col == 333; },
      "unexplained", "row 701; column 333");
}
