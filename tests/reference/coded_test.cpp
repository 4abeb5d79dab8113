// Mixed types, blocks, scales, groups and the matrices beside C.
#include "reference/coded.hpp"

#include "reference/verify.hpp"
#include "support/catch.hpp"

namespace clgemm::test {
namespace {

using enum Type;
using reference::verify;
using reference::verify_sample;

bool passes(const Coded& product, const HostMatrix& result) {
  return verify(product.gemm(), result.view()).right();
}

/// The product with each decoded weight rounded to `type`.
HostMatrix with_rounded_weights(const Coded& product, Type type) {
  return product.with_weights([&](Index group, Index p, Index col) {
    return round_to(type, product.b_at(group, p, col)).real();
  });
}

const std::vector<CodedSpec> coded_products{
    {.b = bf16},
    {.a = f16, .b = bf16, .c = f16},
    {.b = q4_0},
    {.a = q8_0},
    {.a = bf16, .b = q4_k},
    {.a = f16, .b = q5_k, .c = f16},
    {.b = q6_k, .beta = 2, .bias = true, .gate = true, .activation = Activation::silu},
    {.a = bf16, .b = mxfp4, .c = bf16, .residual = true},
    {.a = e4m3, .b = e5m2, .a_scales = {1, 0}},
    {.a = e4m3, .b = e4m3, .m = 200, .k = 300, .a_scales = {1, 128}, .b_scales = {16, 128}},
    {.a = i8, .b = i8, .a_scales = {8, 0}, .b_scales = {0, 32}},
    {.b = e4m3,
     .m = 250,
     .k = 64,
     .b_scales = {1, 32},
     .offsets = {3, 3, 10, 240, 240},
     .bias = true}};

TEST_CASE("coded products are computed, pass when right, and fail for one missing term") {
  for (const CodedSpec& spec : coded_products) {
    INFO(name_of(spec.a) << " times " << name_of(spec.b));
    const Coded product(spec);
    const HostMatrix right = product.result();
    CHECK(passes(product, right));
    CHECK(passes(product, reference::compute(product.gemm())));
    CHECK(verify_sample(product.gemm(), right.view()).right());

    const HostMatrix wrong = product.with_weights(
        [&](Index group, Index p, Index col) { return p == 7 ? 0 : product.b_at(group, p, col); });
    CHECK(verify(product.gemm(), wrong.view()).wrong > spec.m * spec.n / 8);
    CHECK(verify_sample(product.gemm(), wrong.view()).wrong > 0);
  }
}

TEST_CASE("weights may be rounded to the digits of a 16-bit operand, and no further") {
  for (const Type weights : {q4_0, q4_k, q6_k, e4m3}) {
    INFO(name_of(weights));
    for (const auto& [beside, to_f16, to_bf16] :
         {std::tuple(f32, false, false), {f16, true, false}, {bf16, true, true}}) {
      INFO(name_of(beside));
      const Coded product({.a = beside, .b = weights, .k = 256, .b_scales = {1, 32}});
      CHECK(passes(product, with_rounded_weights(product, f16)) == to_f16);
      CHECK(passes(product, with_rounded_weights(product, bf16)) == to_bf16);
    }
  }
  const Coded by_line({.a = bf16, .b = e4m3, .b_scales = {1, 0}});
  CHECK_FALSE(passes(by_line, with_rounded_weights(by_line, bf16)));
}

TEST_CASE("fp8 may be summed in the few bits of tensor cores, but for 128 terms only") {
  std::mt19937 random(1);
  const auto binades = [&](std::size_t count) {
    return std::exp2(static_cast<double>(random() % (8 * count)) / 8 - 6);
  };
  const auto sign = [&] { return random() % 2 == 0 ? 1 : -1; };
  const std::vector<std::function<double(Index)>> kinds{
      [&](Index) { return sign() * binades(4); }, [&](Index) { return sign() * binades(14); },
      [&](Index p) { return p % 128 == 0 ? 256 : 2.75; }, [&](Index) { return binades(4); }};
  for (const Index k : {128, 2048}) {
    Coded product({.a = e4m3, .b = e4m3, .k = k});
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      INFO("k " << k << ", kind " << kind);
      for (HostMatrix* matrix : {&product.a, &product.b})
        matrix->generate([&](Index, Index, Index p) { return kinds[kind](p); });
      const reference::Verdict verdict =
          verify(product.gemm(), product.with_short_sums(128).view());
      CHECK(verdict.wrong == 0);
      // The small terms vanish beside the large one, and they are 1.5% of the sum.
      CHECK(verdict.undecided() == (kind == 2));
    }
    CHECK(passes(product, product.with_short_sums(k)) == (k == 128));
  }
}

TEST_CASE("a subnormal fp8 counts as the least normal one, as it does in tensor cores") {
  Coded product({.a = e4m3, .b = e4m3, .k = 32});
  product.a.generate([](Index, Index, Index p) { return p == 0 ? 0x1p-9 : 0x1p-6; });
  product.b.generate([](Index, Index, Index p) { return p == 0 ? 256 : 15 * 0x1p-9; });
  const reference::Verdict verdict = verify(product.gemm(), product.with_short_sums(128).view());
  CHECK(verdict.relative_error > 0x1p-6);
  CHECK(verdict.wrong == 0);
}

TEST_CASE("a zero point may be taken off the sums, even where all weights are 0") {
  Coded product({.b = q4_0, .k = 32});
  for (Index i = 0; i < std::ssize(product.b.bytes); ++i)
    if (i % 18 >= 2)
      product.b.bytes[i] = std::byte{i % 18 == 2 ? std::uint8_t{0x89} : std::uint8_t{0x88}};
  product.a.generate(
      [&](Index, Index row, Index p) { return product.a.at(0, row, p) / (p == 0 ? 64.0 : 1); });
  const reference::Input weights{product.b.view()};
  const HostMatrix result = product.result_of([&](Index, Index row, Index col) {
    float codes = 0, all = 0;
    for (Index p = 0; p < 32; ++p) {
      const auto x = static_cast<float>(product.a_at(row, p));
      codes += x * static_cast<float>(weights.parts_at(0, col, p).code), all += x;
    }
    return weights.parts_at(0, col, 0).scale * (codes - 8 * all);
  });
  CHECK(passes(product, result));
}

TEST_CASE("rows in no group must keep the initial C, if that is known") {
  Coded product({.k = 8, .offsets = {2, 9, 20}, .gate = true, .activation = Activation::relu});
  product.c.set(0, 0, 0, std::nan(""));
  HostMatrix result = product.result();
  CHECK(passes(product, result));
  result.set(0, 0, 0, 0);
  result.set(0, 23, 5, result.at(0, 23, 5) * (1 + 0x1p-22));
  reference::Gemm gemm = product.gemm();
  CHECK(verify(gemm, result.view()).wrong == 2);
  gemm.knows_c = false;
  CHECK(verify(gemm, result.view()).right());
}

TEST_CASE("the pre-activation is judged beside C") {
  const Coded product(
      {.k = 8, .offsets = {2, 9, 20}, .residual = true, .activation = Activation::gelu});
  reference::Gemm gemm = product.gemm();
  const HostMatrix result = product.result();
  HostMatrix before = reference::compute(gemm.before_activation());
  before.set(0, 0, 0, 77);
  gemm.pre_activation = before.view();
  CHECK(verify(gemm, result.view()).right());
  before.set(0, 5, 5, 77);
  for (const reference::Verdict& verdict :
       {verify(gemm, result.view()), verify_sample(gemm, result.view())}) {
    CHECK(verdict.wrong == 1);
    CHECK(verdict.of_pre_activation);
  }
}

TEST_CASE("a gate scales the bound, and its Inf and NaN must arrive") {
  Coded product({.k = 64, .gate = true});
  product.gate.set(0, 0, 0, 1e-6);
  product.gate.set(0, 0, 1, INFINITY);
  product.gate.set(0, 0, 2, NAN);
  const HostMatrix right = product.result();
  CHECK(passes(product, right));
  for (Index col = 0; col < 3; ++col) {
    HostMatrix wrong = right;
    wrong.set(0, 0, col, col == 0 ? right.at(0, 0, 0) + 1e-9 : 1);
    CHECK(verify(product.gemm(), wrong.view()).wrong == 1);
  }
}

}  // namespace
}  // namespace clgemm::test
