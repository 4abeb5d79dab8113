// A wrong leading dimension or batch index is pinned on the matrix that has it.
#include "diagnosis/sweep.hpp"

using namespace clgemm;
using namespace clgemm::test;

namespace {

using Indexing = std::function<Index(Index)>;

Index& ld_of(Layout& layout) {
  return layout.col_stride == 1 ? layout.row_stride : layout.col_stride;
}

/// The result, if matrix 0, 1 or 2 is taken to have another layout.
HostMatrix misplaced(const Product& product, Index matrix,
                     const std::function<void(Layout&)>& change) {
  const HostMatrix right = product.compute();
  Layout assumed = std::array{product.a.layout, product.b.layout, right.layout}[matrix];
  change(assumed);
  if (matrix == 2) return written_as(right, assumed);
  return computed_with(product, [&](Product& p) {
    HostMatrix& operand = matrix == 0 ? p.a : p.b;
    operand = read_as(operand, assumed);
  });
}

HostMatrix reindexed(const HostMatrix& matrix, const Indexing& index_for) {
  HostMatrix seen = matrix;
  seen.generate([&](Index entry, Index i, Index j) { return matrix.at(index_for(entry), i, j); });
  return seen;
}

}  // namespace

TEST_CASE("a leading dimension that is too short is pinned on its matrix") {
  for (const Index divisor : {2, 3}) {
    sweep("shifted", [&](Draw& draw) -> Planted {
      const Product product = draw.product(18, 24, 36);
      const Index matrix = draw.between(0, 2);
      Index used = 0;
      const HostMatrix result =
          misplaced(product, matrix, [&](Layout& layout) { used = ld_of(layout) /= divisor; });
      return {product, result,
              formatted("{} was {} with a leading dimension of {} in", "ABC"[matrix],
                        matrix == 2 ? "written" : "read", used)};
    });
  }
}

TEST_CASE("a wrong batch stride is pinned on its matrix") {
  sweep("shifted", [](Draw& draw) -> Planted {
    const Product product = draw.product(9, 14, 20, 4);
    const Index matrix = draw.between(0, 2), less = draw.between(1, 70);
    Index used = 0;
    const HostMatrix result =
        misplaced(product, matrix, [&](Layout& layout) { used = layout.batch_stride -= less; });
    return {product, result,
            formatted("{} was {} with a batch stride of {} in", "ABC"[matrix],
                      matrix == 2 ? "written" : "read", used)};
  });
}

TEST_CASE("a wrong batch index is pinned on the operands that have it") {
  const std::vector<std::pair<Indexing, std::string>> faults{
      {[](Index) { return 0; }, "a batch stride of 0: entries 1 to 6 used entry 0"},
      {[](Index e) { return std::min<Index>(e, 3); }, "a batch index that stops at 3"},
      {[](Index e) { return e % 3; }, "a batch index modulo 3: entry 3 used entry 0"},
      {[](Index e) { return (e + 1) % 7; }, "a batch index that is 1 too high"},
      {[](Index e) { return e / 2; }, "a batch index divided by 2"},
      {[](Index e) { return e * 3 % 7; }, "a wrong batch index: entry 1 used entry 3"}};
  for (const auto& fault : faults) {
    sweep("shifted", [&](Draw& draw) -> Planted {
      const Product product = draw.product(draw.between(5, 12), 14, 20, 7);
      const Index which = draw.between(0, 2);
      const HostMatrix result = computed_with(product, [&](Product& p) {
        if (which != 1) p.a = reindexed(p.a, fault.first);
        if (which != 0) p.b = reindexed(p.b, fault.first);
      });
      return {product, result,
              formatted("if {} read with {}", std::array{"A was", "B was", "A and B were"}[which],
                        fault.second)};
    });
  }
}

TEST_CASE("entries that were stored over one another are not merely unwritten") {
  sweep("shifted", [](Draw& draw) -> Planted {
    const Product product = draw.product(8, 14, 20, 7);
    const HostMatrix last = reindexed(product.compute(), [](Index e) { return e == 2 ? 6 : e; });
    return {product, patched(last, product.c, [](Index entry, Index, Index) { return entry > 2; }),
            "C was written with a batch index that stops at 2"};
  });
}

TEST_CASE("where the numbers cannot tell two matrices apart, both are named") {
  const Product product(Type::f32, 12, 20, 16);
  const Findings findings =
      examine(product, misplaced(product, 0, [](Layout& layout) { layout.offset = 32; }));
  check_first_cause(findings, "shifted", "C was written 2 rows too early");
  check_first_cause(findings, "shifted", "A was read 2 rows too late");
}

TEST_CASE("a cause that few of the errors can test is called a guess") {
  const Product product(Type::f32, 4, 20, 16);
  const HostMatrix right = product.compute();
  HostMatrix upside_down = right;
  upside_down.generate([&](Index, Index row, Index col) { return right.at(0, 3 - row, col); });
  check_first_cause(examine(product, upside_down), "shifted", "a guess: only 20 of 80 errors");
}

TEST_CASE("a C whose gaps are filled is not blamed for a fault of B") {
  // Column j of entry 1 holds column j + 35, as far as there is one. The rest needs unknown memory.
  const Product product(Type::f32, 18, 44, 64, 2);
  const HostMatrix right = product.compute(), garbage = garbage_like(right, 3);
  HostMatrix result = right;
  result.generate([&](Index entry, Index row, Index col) {
    if (entry == 0) return right.at(0, row, col);
    return col < 9 ? right.at(1, row, col + 35) : garbage.at(1, row, col);
  });
  check_first_cause(examine(product, result), "unexplained", "lie in entry 1.");
}
