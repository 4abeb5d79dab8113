// What the planner chooses on CPUs, from their recorded facts.
#include "problems.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

#include <set>

namespace clgemm::engine {
namespace {

using namespace test;

DeviceFacts two_avx2_cores() { return pocl(8, 2, 512 << 10); }
DeviceFacts sixteen_avx512_cores() { return pocl(16, 16, 2 << 20); }

/// Bits 0 and 1 of `transposes` transpose a row-major A and B.
Problem shape(Index m, Index n, Index k, int transposes = 0, Type type = Type::f32) {
  Problem problem = cube(1, type);
  std::tie(problem.m, problem.n, problem.k) = std::tie(m, n, k);
  problem.a.form.along_k = (transposes & 1) == 0 || m == 1;
  problem.b.form.along_k = (transposes & 2) != 0;
  return problem;
}

TEST_CASE("a block of decoded weights fits its room, however k divides") {
  for (Index k = 416; k <= 1536; k += 32) {
    Problem problem = shape(60, 320, k);
    problem.b = {Type::q8_0, {.along_k = true}};
    const char* name = "packed:micro_m=6,micro_n=64,block_n=128,block_k=768,step_k=384,split_k=1";
    Step step = *make_plans(problem, pocl(16, 1, 1 << 20), name).plans.at(0).product();
    INFO(k);
    CHECK(std::get<Index>(step["job_n"]) * std::get<Index>(step["step_k"]) <= Index{128} * 768);
  }
}

TEST_CASE("a CPU reads the wide operand of a thin product in place and packs a square one") {
  const DeviceFacts device = GENERATE(two_avx2_cores(), sixteen_avx512_cores());
  const Type type = GENERATE(Type::f32, Type::f64);
  for (const int transposes : {0, 1, 2, 3}) {
    const auto chosen = [&](Index m, Index n, Index k) {
      return best(shape(m, n, k, transposes, type), device).name;
    };
    for (const Index few : {2, 7, 16}) {
      CHECK_CONTAINS(chosen(few, 3000, 2000), "wide_a=0");
      CHECK_CONTAINS(chosen(3000, few / 2 + 1, 2000), "wide_a=1");
    }
    for (const Index size : {16, 1000, 4096}) CHECK(chosen(size, size, size).starts_with("packed"));
    CHECK_CONTAINS(chosen(2000, 2000, 48), "packed");
  }
}

TEST_CASE("an operand that is contiguous in neither direction is never read in place") {
  Problem problem = shape(4, 3000, 2000);
  problem.b.form.strided = true;
  const Offer offer = make_plans(problem, two_avx2_cores());
  for (const Plan& plan : offer.plans) CHECK(!contains(plan.name, "wide_a=0"));
  CHECK_CONTAINS(offer.refusals.at(0).reason, "contiguous in neither direction");
}

TEST_CASE("a packed tile is no wider than a tall C") {
  const auto packed = [](Index n, const DeviceFacts& device) {
    return make_plans(shape(50000, n, 24), device, "packed").plans.at(0).name;
  };
  CHECK_CONTAINS(packed(32, sixteen_avx512_cores()), "micro_n=32,");
  CHECK_CONTAINS(packed(64, sixteen_avx512_cores()), "micro_n=64,");
  CHECK_CONTAINS(packed(8, two_avx2_cores()), "micro_n=8,");
}

TEST_CASE("tall products and batches of small ones leave A unpacked, in few programs") {
  const DeviceFacts device = GENERATE(two_avx2_cores(), sixteen_avx512_cores());
  const Type type = GENERATE(Type::f32, Type::f64);
  std::set<std::string> tall, batched;
  for (Index side = 2; side <= 128; side += 1 + side / 8) {
    Problem batch = shape(side, side, side, 0, type);
    batch.batch = 10000;
    const Plan plan = best(batch, device);
    CHECK_CONTAINS(plan.name, "unpacked");
    batched.insert(plan.program().source.text());
    if (side < 16) continue;
    const Plan tall_plan = best(shape(50000, side, 24, 0, type), device);
    CHECK_CONTAINS(tall_plan.name, "unpacked");
    tall.insert(tall_plan.program().source.text());
  }
  CHECK(tall.size() == 1);
  CHECK(batched.size() <= 5);
}

TEST_CASE("a large batch of matrices under 16 a side gets the program with the least set-up") {
  const DeviceFacts device = GENERATE(two_avx2_cores(), sixteen_avx512_cores());
  const Type type = GENERATE(Type::f32, Type::f64);
  for (int number = 0; number < 4 * 5 * 5 * 5; ++number) {
    const auto side = [&](int digit) { return std::array{2, 3, 8, 13, 15}.at(number / digit % 5); };
    Problem problem = shape(side(4), side(20), side(100), number % 4, type);
    problem.batch = 50000;
    INFO(problem.m << " x " << problem.n << " x " << problem.k << ", " << number % 4);
    CHECK_CONTAINS(best(problem, device).name, "carry_m=0,copy_b=");
  }
}

TEST_CASE("thin and deep products keep all cores busy") {
  const Index cores = GENERATE(2, 6, 16, 64);
  const DeviceFacts device = pocl(16, cores, 2 << 20);
  for (const int transposes : {0, 1, 2, 3}) {
    for (const Problem& problem :
         {shape(1, 8000, 4000, transposes), shape(9000, 20, 3000, transposes),
          shape(40, 40, 500000, transposes)}) {
      const Plan plan = best(problem, device);
      INFO(plan.name << " on " << cores);
      const Index groups = plan.product()->grid.groups[0];
      CHECK(groups * 10 >= (groups + cores - 1) / cores * cores * 7);
    }
  }
}

TEST_CASE("k is split only for a small C and a plan without scratch remains") {
  const DeviceFacts device = GENERATE(two_avx2_cores(), sixteen_avx512_cores());
  const Offer deep = make_plans(shape(48, 48, 100000, 1), device);
  CHECK(splits_k(deep.plans.at(0)));
  const auto plain = std::ranges::find(deep.plans, 0, &Plan::scratch_bytes);
  REQUIRE(plain != deep.plans.end());
  CHECK((contains(plain->name, "packed") || plain->name.starts_with("direct")));
  CHECK(!splits_k(best(shape(2000, 2000, 100000), device)));
  CHECK(!splits_k(best(shape(48, 48, 256), device)));
}

TEST_CASE("a sweep over m needs few programs on a CPU") {
  const DeviceFacts device = GENERATE(two_avx2_cores(), sixteen_avx512_cores());
  const auto [n, k] = GENERATE(std::pair(4096, 4096), std::pair(768, 3072), std::pair(64, 64));
  for (const int transposes : {0, 2}) {
    std::set<std::string> sources;
    for (Index m = 1; m <= 4096; m += 1 + m / 32)
      sources.insert(best(shape(m, n, k, transposes), device).program().source.text());
    CHECK(sources.size() <= 6);
  }
}

TEST_CASE("a CPU decodes weights in place for few rows, in one program, and packs them for many") {
  const Type type = GENERATE(Type::q4_0, Type::q6_k, Type::f16);
  for (const DeviceFacts& device :
       {two_avx2_cores(), sixteen_avx512_cores(), pocl(4, 4, 512 << 10)}) {
    const auto chosen = [&](Index m) {
      Problem problem = shape(m, 4096, 4096, 2);
      problem.b.type = type;
      return best(problem, device);
    };
    for (const Index m : {1, 2, 5, 16}) {
      CHECK(family_of(chosen(m)) == "decoding");
      CHECK(chosen(m).program().source == chosen(1).program().source);
    }
    CHECK(family_of(chosen(2048)) == "packed");
  }
}

TEST_CASE("direct and unpacked fit the local memory of every CPU runtime") {
  for (const int width : {4, 8, 16}) {
    for (const Index kib : {64, 256, 512, 1280, 2048, 32768}) {
      for (const Type type : input_types) {
        for (const int transposes : {0, 2}) {
          INFO(width << " wide, " << kib << " KiB, " << name_of(type) << ", " << transposes);
          const Problem problem = shape(1, 5000, 3000, transposes, type);
          CHECK_CONTAINS(best(problem, pocl(width, 8, kib << 10)).name, "direct");
          CHECK(!make_plans(problem, pocl(width, 8, kib << 10), "unpacked").plans.empty());
        }
      }
    }
  }
}

}  // namespace
}  // namespace clgemm::engine
