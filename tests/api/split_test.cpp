// The math modes split and tf32, on a GPU that has them.
#include "reference/verify.hpp"
#include "support/rig.hpp"

#include <cmath>
#include <random>

namespace clgemm::test {
namespace {

constexpr auto* strict_in_order = "tiled:split_k=1";

using Draw = std::function<double(std::mt19937&)>;

double error_in_norm(const Rig& rig, const Spec& spec, const Draw& draw) {
  Product product(rig, spec);
  std::mt19937 engine(spec.seed);
  for (Operand* operand : {&product.a, &product.b})
    operand->host.generate([&](Index, Index, Index) { return Scalar{draw(engine), draw(engine)}; });
  product.enqueue();
  const HostMatrix result = product.download();
  const auto verdict = reference::verify({.a = product.a.host.view(),
                                          .b = product.b.host.view(),
                                          .c = product.c.host.view(),
                                          .math = spec.math},
                                         result.view());
  CHECK(verdict.right());
  return verdict.relative_error;
}

TEST_CASE("split is no less accurate than strict") {
  SKIP_UNLESS_TENSOR_CORES();
  const std::string family = EACH_TENSOR_FAMILY();
  // The tiles of large products.
  const std::string plan =
      family + (family == "wgmma" ? ":tile_m=128,tile_n=128" : ":tile_m=128,tile_n=64");
  const Type type = GENERATE(Type::f32, Type::c32);
  const std::vector<std::pair<std::string, Draw>> distributions{
      {"normal", std::normal_distribution<>()},
      {"from 0 to 1", std::uniform_real_distribution<>(0, 1)},
      {"from 1 to 1.1", std::uniform_real_distribution<>(1, 1.1)},
      {"log-normal", std::lognormal_distribution<>(0, 1)},
      {"wide log-normal", std::lognormal_distribution<>(0, 2)}};
  const Rig rig;
  for (const auto& [name, draw] : distributions) {
    for (const Index k : {256, 301, 1023, 1024, 4096, 30000}) {
      const double split = error_in_norm(
          rig, {.m = 64, .n = 48, .k = k, .plan = plan, .type = type, .math = F32Math::split},
          draw);
      const double strict = error_in_norm(rig,
                                          {.m = 64,
                                           .n = 48,
                                           .k = k,
                                           .plan = strict_in_order,
                                           .type = type,
                                           .math = F32Math::strict},
                                          draw);
      INFO(family << ", " << name_of(type) << ", " << name << ", k = " << k);
      CHECK(split <= strict);
    }
  }
}

TEST_CASE("split stays near one rounding where a few products make up each sum") {
  SKIP_UNLESS_TENSOR_CORES();
  const std::string family = EACH_TENSOR_FAMILY();
  const Rig rig;
  const Draw sparse = [](std::mt19937& engine) {
    return engine() % 16 == 0 ? std::uniform_real_distribution<>(0, 1)(engine) : 0;
  };
  for (const Index k : {256, 1024}) {
    const Spec spec{.m = 64, .n = 48, .k = k, .plan = family, .math = F32Math::split};
    CHECK(error_in_norm(rig, spec, sparse) < 0x1p-24);
    CHECK(error_in_norm(rig, spec, std::lognormal_distribution<>(0, 4)) < 0x1p-22);
  }
}

TEST_CASE("tf32 rounds its inputs and does not cut them off") {
  SKIP_UNLESS_TENSOR_CORES();
  const Spec spec{.m = 64, .n = 48, .k = 512, .plan = EACH_TENSOR_FAMILY(), .math = F32Math::tf32};
  // Cutting off would leave each positive product short by about 2^-11.
  const double error = error_in_norm(Rig(), spec, std::uniform_real_distribution<>(0, 1));
  CHECK(error < 0x1p-14);
  CHECK(error > 0x1p-18);
}

/// Whether split gives strict's bits for random inputs that `change` has changed.
bool runs_as_strict(const Rig& rig, Spec spec, const std::function<void(Product&)>& change) {
  const auto bits = [&] {
    Product product(rig, spec);
    product.randomise();
    change(product);
    return product.bits();
  };
  spec.math = F32Math::split;
  const auto split = bits();
  spec.math = F32Math::strict;
  spec.plan = strict_in_order;
  return split == bits();
}

TEST_CASE("inputs that bf16 terms cannot hold get the bits of strict") {
  SKIP_UNLESS_TENSOR_CORES();
  const Spec spec{.m = 131,
                  .n = 70,
                  .k = 300,
                  .plan = EACH_TENSOR_FAMILY(),
                  .type = GENERATE(Type::f32, Type::c32),
                  .batch = 2,
                  .beta = 1};
  const Rig rig;
  const auto planted = [&](double in_a, double in_b) {
    return runs_as_strict(rig, spec, [&](Product& product) {
      product.a.host.set(1, 130, 299, in_a);
      product.b.host.set(1, 299, 3, is_complex(spec.type) ? Scalar(1, in_b) : in_b);
    });
  };
  for (const double value : {infinity, -infinity, not_a_number, 3.4e38, -1e-33, 1e-42}) {
    INFO(value);
    CHECK(planted(value, 1));
    CHECK(planted(1, value));
  }
  CHECK(planted(1e25, 1e25));    // their terms' products would be Inf and -Inf
  CHECK(planted(1e-20, 1e-20));  // or underflow
  CHECK(!planted(0, -0.0));
  CHECK(!planted(1e25, 1e-17));
}

TEST_CASE("split is as accurate near the ends of the range that it takes") {
  SKIP_UNLESS_TENSOR_CORES();
  const Spec spec{.m = 64, .n = 48, .k = 256, .plan = EACH_TENSOR_FAMILY(), .math = F32Math::split};
  const Rig rig;
  const auto error_at = [&](double scale) {
    return error_in_norm(rig, spec, std::uniform_real_distribution<>(scale, 2 * scale));
  };
  CHECK(error_at(0x1p-58) <= 1.1 * error_at(1));
  CHECK(error_at(0x1p57) == error_at(1));
}

TEST_CASE("split runs as strict for a short k and without scratch") {
  SKIP_UNLESS_TENSOR_CORES();
  Rig rig;
  CHECK(runs_as_strict(rig, {200, 200, 255}, [](Product&) {}));
  rig.handle.set_scratch_limit(0);
  CHECK(runs_as_strict(rig, {200, 200, 256}, [](Product&) {}));
}

}  // namespace
}  // namespace clgemm::test
