// The references and their judge, without a device: against worked values, planted faults and
// OpenBLAS.
#include "blas/harness.hpp"

#include <dlfcn.h>

#include <tuple>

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

// ---- OpenBLAS ----

void* openblas() {
  static void* const library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  return library;
}

/// Runs an exercise on copies of its operands.
template <class Real, bool complex>
class Cblas {
 public:
  explicit Cblas(const Exercise& call) : spec_(call.spec), operands_(call.operands) {}

  /// What it has written. Nothing, if CBLAS lacks the routine.
  std::vector<HostMatrix> run() {
    std::vector<HostMatrix> results;
    if (!level_1() && !level_2() && !level_3()) return results;
    for (exercise::Operand& operand : operands_)
      if (operand.written) results.push_back(std::move(operand.host));
    return results;
  }

 private:
  using Element = std::conditional_t<complex, std::complex<Real>, Real>;
  static constexpr char real_letter = sizeof(Real) == 4 ? 's' : 'd';
  static constexpr char letter = !complex ? real_letter : sizeof(Real) == 4 ? 'c' : 'z';

  template <class Result = void, class... Arguments>
  static Result call_named(const std::string& name, Arguments... arguments) {
    void* const function = dlsym(openblas(), ("cblas_" + name).c_str());
    REQUIRE(function != nullptr);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  /// Each tuple stands for its members.
  template <class... Arguments>
  bool call(Arguments... arguments) {
    const std::string name = letter + spec_.routine + (complex && is({"ger"}) ? "u" : "");
    std::apply([&](auto... flat) { call_named(name, flat...); },
               std::tuple_cat(std::tuple(arguments)...));
    return true;
  }

  bool is(std::initializer_list<std::string_view> names) const {
    return std::find(names.begin(), names.end(), spec_.routine) != names.end();
  }
  /// CBLAS has the Hermitian routines for complex types, and in level 2 the symmetric for real.
  bool is(std::string_view if_real, std::string_view if_complex) const {
    return spec_.routine == (complex ? if_complex : if_real);
  }

  Element* data(std::size_t slot) {
    return reinterpret_cast<Element*>(operands_[slot].host.bytes.data()) + operands_[slot].start;
  }
  int ld(std::size_t slot) const { return static_cast<int>(operands_[slot].ld); }
  auto with_ld(std::size_t slot) { return std::tuple(data(slot), ld(slot)); }
  bool give(Scalar value) {
    operands_.back().set(0, 0, 0, value);
    return true;
  }

  static auto passed(const std::complex<Real>& scalar) {
    if constexpr (complex) {
      return &scalar;
    } else {
      return scalar.real();
    }
  }

  bool level_1() {
    if (is({"swap", "copy"})) return call(n, with_ld(0), with_ld(1));
    if (is({"axpy"})) return call(n, passed(alpha), with_ld(0), with_ld(1));
    if (is({"dot", "dotc"})) return give(dot());
    // With a negative increment, these do nothing. OpenBLAS's SCAL by 0 is no product.
    if (spec_.increment_x > 0) {
      const std::string letters = complex ? std::string{real_letter, letter} : std::string{letter};
      if (is({"scal"}) && spec_.alpha != 0.0) return call(n, passed(alpha), with_ld(0));
      if (is({"asum", "nrm2"}))
        return give(call_named<Real>(letters + spec_.routine, n, data(0), ld(0)));
      if (is({"iamax", "iamin"})) {
        const std::string name = std::string{'i', letter} + spec_.routine.substr(1);
        return give(static_cast<double>(call_named<std::size_t>(name, n, data(0), ld(0))));
      }
    }
    if (complex) return false;
    if (is({"rot"})) return call(n, with_ld(0), with_ld(1), alpha.real(), beta.real());
    if (is({"rotm"})) return call(n, with_ld(0), with_ld(1), data(2));
    if (is({"rotg"})) return call(data(0), data(1), data(2), data(3));
    return false;
  }

  Element dot() {
    if constexpr (complex) {
      Element result;
      call_named(letter + std::string(is({"dot"}) ? "dotu_sub" : "dotc_sub"), n, data(0), ld(0),
                 data(1), ld(1), &result);
      return result;
    } else {
      return call_named<Real>(letter + std::string("dot"), n, data(0), ld(0), data(1), ld(1));
    }
  }

  bool level_2() {
    if (operands_.size() < 2) return false;
    const auto a = with_ld(0), x = with_ld(1), y = with_ld(operands_.size() - 1);
    const auto rest = std::tuple_cat(x, std::tuple(passed(beta)), y);
    const int below = static_cast<int>(spec_.below), above = static_cast<int>(spec_.above);
    const int band = spec_.triangle == Triangle::lower ? below : above;
    if (is({"gemv"})) return call(order, transpose, m, n, passed(alpha), a, rest);
    if (is({"gbmv"})) return call(order, transpose, m, n, below, above, passed(alpha), a, rest);
    if (is("symv", "hemv")) return call(order, triangle, n, passed(alpha), a, rest);
    if (is("sbmv", "hbmv")) return call(order, triangle, n, band, passed(alpha), a, rest);
    if (is("spmv", "hpmv")) return call(order, triangle, n, passed(alpha), data(0), rest);
    if (is({"trmv", "trsv"})) return call(order, triangle, transpose, diagonal, n, a, x);
    if (is({"tbmv", "tbsv"})) return call(order, triangle, transpose, diagonal, n, band, a, x);
    if (is({"tpmv", "tpsv"})) return call(order, triangle, transpose, diagonal, n, data(0), x);
    if (is({"ger"}) || is("", "gerc")) return call(order, m, n, passed(alpha), x, y, a);
    if (is("syr", "her")) return call(order, triangle, n, alpha.real(), x, a);
    if (is("spr", "hpr")) return call(order, triangle, n, alpha.real(), x, data(0));
    if (is("syr2", "her2")) return call(order, triangle, n, passed(alpha), x, y, a);
    if (is("spr2", "hpr2")) return call(order, triangle, n, passed(alpha), x, y, data(0));
    return false;
  }

  bool level_3() {
    if (operands_.size() < 2) return false;
    const auto a = with_ld(0), b = with_ld(1), c = with_ld(operands_.size() - 1);
    const int side = spec_.side == Side::left ? 141 : 142;
    const auto update = [&](int how) {
      return std::tuple(order, triangle, spec_.transpose_a ? how : as_it_is, n, k);
    };
    if (is({"symm"}) || is("", "hemm"))
      return call(order, side, triangle, m, n, passed(alpha), a, b, passed(beta), c);
    if (is({"syrk"})) return call(update(transposed), passed(alpha), a, passed(beta), c);
    if (is({"syr2k"})) return call(update(transposed), passed(alpha), a, b, passed(beta), c);
    if (is("", "herk")) return call(update(adjoint), alpha.real(), a, beta.real(), c);
    if (is("", "her2k")) return call(update(adjoint), passed(alpha), a, b, beta.real(), c);
    if (is({"trmm", "trsm"}))
      return call(order, side, triangle, transpose, diagonal, m, n, passed(alpha), a, b);
    return false;
  }

  const exercise::Spec& spec_;
  std::vector<exercise::Operand> operands_;

  static constexpr int as_it_is = 111, transposed = 112, adjoint = 113;
  const int order = spec_.order == Order::row_major ? 101 : 102;
  const int transpose = !spec_.transpose_a ? as_it_is : spec_.conjugate ? adjoint : transposed;
  const int triangle = spec_.triangle == Triangle::upper ? 121 : 122;
  const int diagonal = spec_.unit_diagonal ? 132 : 131;
  const int m = static_cast<int>(spec_.m), n = static_cast<int>(spec_.n),
            k = static_cast<int>(spec_.k);
  const std::complex<Real> alpha{spec_.alpha}, beta{spec_.beta};
};

std::vector<HostMatrix> from_openblas(const Exercise& call) {
  switch (call.spec.type) {
    case Type::f32: return Cblas<float, false>(call).run();
    case Type::f64: return Cblas<double, false>(call).run();
    case Type::c32: return Cblas<float, true>(call).run();
    default: return Cblas<double, true>(call).run();
  }
}

TEST_CASE("the references agree with OpenBLAS") {
  if (openblas() == nullptr) SKIP_TEST("OpenBLAS is not installed");
  Dice dice(2);
  int compared = 0;
  for (const std::string_view routine : exercise::routine_names()) {
    for (int round = 0; round < 64 * sweep_factor(); ++round) {
      exercise::Spec spec = random_spec(routine, blas_types.at(round % 4), dice, 30);
      if (!exercise::takes(routine, spec.type)) continue;
      spec.batch = 1;
      // On AVX-512, OpenBLAS 0.3.21's scasum gets the tail of a contiguous vector wrong.
      if (routine == "asum" && spec.type == Type::c32) spec.increment_x = 2;
      spec.data = dice.pick({Data::whole, Data::random});
      INFO(describe(spec));
      const Exercise call(spec);
      const std::vector<HostMatrix> results = from_openblas(call);
      if (results.empty()) continue;
      CHECK_EMPTY(call.judge(results).fault);
      ++compared;
    }
  }
  CHECK(compared > 1500);
}

TEST_CASE("the screen of a large product passes OpenBLAS, and finds one wrong or stray element") {
  if (openblas() == nullptr) SKIP_TEST("OpenBLAS is not installed");
  Dice dice(3);
  for (const char* routine : {"hemm", "syrk", "her2k", "trmm", "trsm"}) {
    for (const Data data : {Data::whole, Data::random}) {
      exercise::Spec spec = random_spec(routine, Type::c32, dice);
      spec.m = spec.n = spec.k = 330;
      spec.batch = spec.offset = 1;
      spec.alpha = 2.0 - i;
      spec.data = data;
      INFO(describe(spec));
      const Exercise call(spec);
      std::vector<HostMatrix> results = from_openblas(call);
      const exercise::Judgement right = call.judge(results);
      CHECK_EMPTY(right.fault);
      CHECK(right.relative_error < 1e-5);
      HostMatrix& output = results.front();
      store_element(spec.type, output.bytes.data(), 0, 1);
      CHECK_CONTAINS(call.judge(results).fault, "place 0 of its memory is no part of the output");
      output.set(0, 200, 200, output.at(0, 200, 200) + 1.0);
      CHECK_CONTAINS(call.judge(results).fault, "but must be");
    }
  }
}

}  // namespace
}  // namespace clgemm::test
