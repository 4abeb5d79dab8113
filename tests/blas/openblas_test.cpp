// The references and their judge, without a device: against OpenBLAS.
#include "blas/harness.hpp"
#include "exercise/host_copy.hpp"

#include <dlfcn.h>

#include <tuple>

namespace clgemm::test {
namespace {

using exercise::Data;
using exercise::Exercise;

void* openblas() {
  static void* const library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  return library;
}

/// Runs an exercise on copies of its operands.
template <class Real, bool complex>
class Cblas {
 public:
  explicit Cblas(const Exercise& call) : spec_(call.spec), operands_(call.operands) {
    memory_.reserve(operands_.size());
    for (const exercise::Operand& operand : operands_)
      memory_.emplace_back(operand.host, operand.ld);
  }

  /// What it has written. Nothing, if CBLAS lacks the routine.
  std::vector<HostMatrix> run() {
    std::vector<HostMatrix> results;
    if (!level_1() && !level_2() && !level_3()) return results;
    for (std::size_t slot = 0; slot < operands_.size(); ++slot)
      if (operands_[slot].written)
        memory_[slot].copy_to(results.emplace_back(operands_[slot].host));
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
    return reinterpret_cast<Element*>(memory_[slot].data()) + operands_[slot].start;
  }
  int ld(std::size_t slot) const { return static_cast<int>(operands_[slot].ld); }
  auto with_ld(std::size_t slot) { return std::tuple(data(slot), ld(slot)); }
  bool give(Scalar value) {
    const exercise::Operand& result = operands_.back();
    store_element(result.host.type, memory_.back().data(), result.start, value);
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
  const std::vector<exercise::Operand>& operands_;
  std::vector<exercise::HostCopy> memory_;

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

TEST_CASE("the audit of a large product passes OpenBLAS, and finds one wrong or stray element") {
  if (openblas() == nullptr) SKIP_TEST("OpenBLAS is not installed");
  Dice dice(3);
  for (const char* routine : {"hemm", "syrk", "her2k", "trmm", "trsm"}) {
    for (const Data data : {Data::whole, Data::random}) {
      exercise::Spec spec = random_spec(routine, Type::c32, dice);
      spec.m = spec.n = spec.k = 330;
      spec.batch = spec.offset = 1;
      spec.alpha = Scalar(2, -1);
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
