// The references and their judge, without a device: against worked values and planted faults.
#include "blas/harness.hpp"

namespace clgemm::test {
namespace {

using exercise::Data;
using exercise::Exercise;
using Values = std::vector<Scalar>;

constexpr Scalar i{0, 1};

/// What a call that does nothing leaves.
std::vector<HostMatrix> untouched(const Exercise& call) {
  std::vector<HostMatrix> results;
  for (const exercise::Operand& operand : call.operands)
    if (operand.written) results.push_back(operand.host);
  return results;
}

/// All of the memory, in its own order.
void overwrite(HostMatrix& matrix, const Values& values) {
  REQUIRE(values.size() * size_of(matrix.type) == matrix.bytes.size());
  for (Index at = 0; at < std::ssize(values); ++at)
    store_element(matrix.type, matrix.bytes.data(), at, values[at]);
}

/// The memory of the first few operands before a call, and that of the outputs after it.
struct Worked {
  exercise::Spec spec;
  std::vector<Values> before, after;

  std::string fault() const {
    Exercise call(spec);
    for (std::size_t at = 0; at < before.size(); ++at)
      overwrite(call.operands[at].host, before[at]);
    std::vector<HostMatrix> results = untouched(call);
    for (std::size_t at = 0; at < results.size(); ++at) overwrite(results[at], after.at(at));
    return call.judge(results).fault;
  }
};

std::vector<Worked> worked_cases() {
  const Scalar nan = not_a_number, inf = infinity, gap{not_a_number, not_a_number};
  constexpr Window strip{{1, 1}, {3, 2, 1, 2}}, flipped{{2, 2}, {2, 1}, 1};
  return {
      {{.routine = "axpy", .n = 2, .increment_x = -1, .alpha = 2}, {{1, 2}, {10, 20}}, {{14, 22}}},
      {{.routine = "scal", .n = 2, .alpha = 0}, {{nan, 2}}, {{nan, 0}}},
      {{.routine = "had", .n = 2, .alpha = 2, .beta = 3}, {{1, 2}, {3, 4}, {1, -1}}, {{9, 13}}},
      {{.routine = "rot", .type = Type::c32, .alpha = 2, .beta = i},
       {{1}, {3}},
       {{2.0 + 3.0 * i}, {6.0 + i}}},
      {{"rotg"}, {{3}, {-4}}, {{-5}, {-1 / 0.6}, {-0.6}, {0.8}}},
      {{"rotg", Type::c64}, {{3.0 * i}, {4}}, {{5.0 * i}, {4}, {0.6}, {0.8 * i}}},
      {{"rotmg"}, {{1}, {1}, {2}, {1}}, {{0.8}, {0.8}, {2.5}, {0, nan, -0.5, 0.5, nan}}},
      {{"rotmg"},
       {{0x1p26}, {0x1p26}, {1}, {1}},
       {{2}, {2}, {8192}, {-1, 4096, -4096, 4096, 4096}}},
      {{.routine = "sum", .type = Type::c32, .n = 2}, {{1.0 + i, -3}}, {{-2.0 + i}}},
      {{.routine = "sum", .type = Type::bf16, .n = 3}, {{256, 1, 2}}, {{260}}},
      {{.routine = "nrm2", .type = Type::f64, .n = 2}, {{3e300, -4e300}}, {{5e300}}},
      {{.routine = "iamax", .type = Type::c32, .n = 3}, {{3, 2.0 - 2.0 * i, 4}}, {{1}}},
      {{.routine = "iamin", .n = 4, .index_base = 1}, {{3, nan, 0, nan}}, {{2}}},
      {{.routine = "imax", .n = 3}, {{-9, 2, 2}}, {{1}}},
      {{.routine = "imin", .n = 0}, {}, {{-1}}},
      {{.routine = "gbmv", .m = 2, .n = 3, .above = 1}, {{1, 2, 3, 4}, {1, 1, inf}}, {{3, inf}}},
      {{.routine = "hpmv", .type = Type::c32, .n = 2},
       {{1.0 + 7.0 * i, i, 2}, {1, 1}},
       {{1.0 - i, 2.0 + i}}},
      {{.routine = "tpsv", .n = 2, .unit_diagonal = true}, {{nan, 3, nan}, {2, 7}}, {{2, 1}}},
      {{.routine = "tpsv", .n = 2}, {{1, 3, 0}, {2, 7}}, {{2, inf}}},
      {{.routine = "her", .type = Type::c32, .n = 2},
       {{1.0 + i, gap, 0, 0}, {1, i}},
       {{2, gap, i, 1}}},
      {{.routine = "omatcopy",
        .type = Type::c32,
        .m = 2,
        .n = 2,
        .transpose_a = true,
        .conjugate = true,
        .alpha = 2},
       {{1, i, 3, 4}},
       {{2, 6, -2.0 * i, 8}}},
      {{.routine = "axpy_list", .batch = 3}, {{1, 2, 3}, {10, 20, 30}}, {{4, 22, 33}}},
      {{.routine = "gemm_list", .batch = 3, .beta = 1},
       {{1, 2, 3}, {4, 5, 6}, {10, 20, nan}},
       {{-40, 32, 12}}},
      {{.routine = "im2col", .window = strip}, {{1, 2, 3}}, {{0, 2, 1, 3}}},
      {{.routine = "im2col", .window = flipped}, {{1, 2, 3, 4}}, {{3, 4, 1, 2}}},
      {{.routine = "col2im", .beta = 10, .window = {{1, 1}, {3, 2}}},
       {{1, 2, 3, 4}, {1, 1, 1}},
       {{11, 15, 14}}},
      {{.routine = "convgemm", .window = strip}, {{10, 1}, {1, 2, 3}}, {{1, 23}}},
  };
}

TEST_CASE("the references give the values worked out on paper, and no others") {
  for (Worked worked : worked_cases()) {
    INFO(describe(worked.spec));
    CHECK_EMPTY(worked.fault());
    for (Values& output : worked.after) {
      for (Scalar& value : output) {
        const Scalar right = std::exchange(
            value, is_finite(value) ? value + std::max(1.0, std::abs(value) / 100) : 0);
        CHECK(!worked.fault().empty());
        value = right;
      }
    }
  }
}

TEST_CASE("a whole result is rounded once, and a Hermitian diagonal is exactly real") {
  CHECK(!Worked{{.routine = "sum", .type = Type::bf16, .n = 3}, {{256, 1, 2}}, {{258}}}
             .fault()
             .empty());
  CHECK(!Worked{{.routine = "her", .type = Type::c32, .data = Data::random},
                {{0.3}, {1}},
                {{1.3 + 1e-12 * i}}}
             .fault()
             .empty());
}

TEST_CASE("no routine passes by doing nothing") {
  Dice dice(1);
  for (const std::string_view routine : exercise::routine_names()) {
    for (const Type type : blas_types) {
      if (!exercise::takes(routine, type)) continue;
      exercise::Spec spec = random_spec(routine, type, dice);
      spec.n += 8;
      spec.batch = 3;
      spec.alpha = spec.beta = 2;
      spec.below = spec.above = 2;
      INFO(describe(spec));
      const Exercise call(spec);
      CHECK_CONTAINS(call.judge(untouched(call)).fault, "but must be");
    }
  }
}

TEST_CASE("an exercise refuses what it cannot be") {
  const auto refusal = [](const exercise::Spec& spec) -> std::string {
    return error_of([&] { Exercise{spec}.judge({}); }).what();
  };
  CHECK_CONTAINS(refusal({"gemmv"}), "no routine named 'gemmv'");
  CHECK_CONTAINS(refusal({"rotm", Type::c32}), "rotm does not take c32");
  CHECK_CONTAINS(refusal({.routine = "dot", .n = -1}), "no negative size");
  CHECK_CONTAINS(refusal({"swap"}), "swap writes 2 operands, not 0");
}

TEST_CASE("an exercise counts its work") {
  const Exercise gbmv({.routine = "gbmv", .m = 4, .n = 4, .below = 1, .batch = 2});
  CHECK(gbmv.flops() == 2 * 2 * 7);
  CHECK(gbmv.bytes() == 2 * 4 * (7 + 4 + 4));
  const Exercise herk({.routine = "herk", .type = Type::c64, .n = 3, .k = 5, .beta = 1});
  CHECK(herk.flops() == 8 * 6 * 5);
  CHECK(herk.bytes() == 16 * (15 + 2 * 6));
}

/// x = inverse(a) * x for a lower triangle, by substitution in f32.
void substitute(const HostMatrix& a, HostMatrix& x) {
  const auto at = [](const HostMatrix& matrix, Index row, Index col) {
    return static_cast<float>(matrix.at(0, row, col).real());
  };
  x.generate([&](Index, Index row, Index col) {
    float rest = at(x, row, col);
    for (Index j = 0; j < row; ++j) rest -= at(a, row, j) * at(x, j, col);
    return Scalar(rest / at(a, row, row));
  });
}

TEST_CASE("a solve by an explicit inverse fails where substitution passes") {
  constexpr Index order = 24;
  Exercise call({.routine = "trsm", .m = order, .n = GENERATE(3, 9000), .data = Data::random});
  HostMatrix &a = call.operand("A").host, &b = call.operand("B").host;
  const auto times = [](const HostMatrix& lower, const HostMatrix& x) {
    HostMatrix product = x;
    product.generate([&](Index, Index row, Index col) {
      Scalar sum = 0;
      for (Index j = 0; j <= row; ++j) sum += lower.at(0, row, j) * x.at(0, j, col);
      return sum;
    });
    return product;
  };
  // The inverse grows as 2^order, and the solution stays below 1.
  a.generate([&](Index, Index row, Index col) { return row == col ? 1 : a.at(0, row, col) - 1.0; });
  b = times(a, b);

  HostMatrix stable = b, inverse = a;
  substitute(a, stable);
  CHECK_EMPTY(call.judge(std::vector{stable}).fault);
  inverse.generate([](Index, Index row, Index col) { return row == col ? 1 : 0; });
  substitute(a, inverse);
  CHECK_CONTAINS(call.judge(std::vector{times(inverse, b)}).fault, "B: element");
}

TEST_CASE("the sample of a long vector has every 31st element and the last") {
  constexpr Index n = 1 << 22;
  const Exercise call({.routine = "scal", .n = n, .sampled = true});
  const auto [place, is_seen] =
      GENERATE_COPY(table<Index, bool>({{3100, true}, {3101, false}, {n - 1, true}}));
  std::vector<HostMatrix> results = untouched(call);
  results[0].set(0, place, 0, 99);
  CHECK(call.judge(results).fault.empty() != is_seen);
}

TEST_CASE("a search of a long vector finds the first of extremes that lie far apart") {
  Exercise call({.routine = "imax", .n = 800000});
  for (const Index place : {300000, 700000}) call.operand("x").set(0, place, 0, 99);
  std::vector<HostMatrix> results = untouched(call);
  overwrite(results[0], {300000});
  CHECK_EMPTY(call.judge(results).fault);
}

}  // namespace
}  // namespace clgemm::test
