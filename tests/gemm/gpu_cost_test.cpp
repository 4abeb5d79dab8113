// What the cost model makes of thin, deep and small products on GPUs.
#include "problems.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

#include <set>

namespace clgemm::engine {
namespace {

using namespace test;

TEST_CASE("a few rows or columns go to skinny unless tensor cores serve them") {
  for (const Index few : {1, 3, 8, 16}) {
    INFO(few);
    CHECK(family_of(best(product(few, 12000, 5000), h100())) == (few < 16 ? "skinny" : "ffma"));
    CHECK(family_of(best(product(few, 12000, 5000), t4())) == "skinny");
  }
  CHECK(family_of(best(product(12000, 8, 5000), h100())) == "skinny");
  CHECK(family_of(best(product(16, 12000, 5000, Type::bf16), a100())) == "mma");
  CHECK(family_of(best(product(128, 12000, 5000), t4())) == "tiled");
}

TEST_CASE("a thin product does not copy its broad operand") {
  for (const Type type : {Type::bf16, Type::f32, Type::f64})
    CHECK(!repacks(best(product(4, 9001, 9001, type), h100()), Operand::b));
  Problem split = product(4, 8192, 8192);
  split.math = F32Math::split;
  CHECK(family_of(best(split, h100())) == "skinny");
}

TEST_CASE("k is split where C alone would leave compute units idle") {
  const DeviceFacts device = GENERATE(h100(), a100());
  for (const Type type : {Type::bf16, Type::f32, Type::f64, Type::i8}) {
    INFO(device.name << ", " << name_of(type));
    for (const Index side : {1, 40, 200}) {
      const Offer offer = make_plans(product(side, side, 400000, type), device);
      CHECK(splits_k(offer.plans.at(0)));
      CHECK(offer.plans.at(0).product()->grid.groups[0] * 2 > device.compute_units);
      CHECK(std::ranges::any_of(offer.plans, [](const Plan& plan) {
        return plan.scratch_bytes() == 0 && family_of(plan) != "plain";
      }));
    }
    CHECK(!splits_k(best(cube(8192, type), device)));
    CHECK(!splits_k(best(cube(96, type), device)));
  }
}

TEST_CASE("spans cover k once and start on whole steps") {
  for (const Type type : {Type::f32, Type::i8}) {
    for (const Index k : {1, 64, 65, 1000, 4096, 500001}) {
      for (const int split_k : {2, 3, 33, 1024}) {
        const auto [count, length] = spans_of(product(8, 8, k, type), split_k);
        INFO(name_of(type) << ", k " << k << ", split_k " << split_k);
        CHECK(count <= split_k);
        CHECK(count * length >= k);
        CHECK((count - 1) * length < k);
        if (count > 1) CHECK(length * size_of(type) % 128 == 0);
      }
    }
  }
}

TEST_CASE("more tiles than a kernel can count are refused") {
  const Problem problem = product(1, Index{1} << 31, 4);
  CHECK_CONTAINS(refusal_of(problem, h100(), "skinny:tile_m=1,tile_n=4,tile_k=4,share=4,lanes_k=1"),
                 "536870912 tiles are too many");
  CHECK_CONTAINS(refusal_of(product(1, 1, 1, Type::f32, Index{1} << 32), h100(),
                            "tiled:tile_m=16,tile_n=16,tile_k=8,item_m=4,item_n=4,teams=16"),
                 "4294967296 tiles are too many");
}

TEST_CASE("a work-group takes several matrices of a large batch of small ones") {
  for (const Type type : {Type::bf16, Type::f32, Type::f64}) {
    INFO(name_of(type));
    CHECK(best(product(12, 12, 12, type, 100000), h100()).product()->grid.groups[0] <= 50000);
  }
}

TEST_CASE("a sweep over m compiles at most 30 programs on a GPU") {
  const DeviceFacts device = GENERATE(h100(), rtx_4090());
  const Type type = GENERATE(Type::bf16, Type::f32, Type::f64);
  for (const auto& [n, k] : {std::pair{4096, 4096}, {1024, 1024}, {14336, 4096}, {768, 3072}}) {
    std::set<std::string> sources;
    for (Index m = 1; m <= 4096; m += 1 + m / 64)
      sources.insert(best(product(m, n, k, type), device).program().source.text());
    INFO(device.name << ", " << name_of(type) << ", n " << n << ", k " << k);
    CHECK(sources.size() <= 30);
  }
}

}  // namespace
}  // namespace clgemm::engine
