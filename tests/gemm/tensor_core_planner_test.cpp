#include "gemm/proof.hpp"
#include "gemm/rewrites/cut_to_fit.hpp"
#include "gemm/rewrites/decode.hpp"
#include "problems.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

#include <algorithm>
#include <set>

namespace clgemm::engine {
namespace {

using namespace test;

std::vector<Problem> each_type(Index size) {
  return {cube(size, Type::bf16),
          cube(size, Type::f16),
          cube(size, Type::i8),
          cube(size, Type::f32, F32Math::tf32),
          cube(size, Type::c32, F32Math::tf32),
          cube(size, Type::f32, F32Math::split),
          cube(size, Type::c32, F32Math::split),
          cube(size, Type::f64),
          cube(size, Type::c64),
          cube(size, Type::f32),
          cube(size, Type::c32)};
}

TEST_CASE("each card gets the fastest family that it has for each type") {
  const auto families = [](const DeviceFacts& device) {
    std::string names;
    for (const Problem& problem : each_type(4096)) names += family_of(best(problem, device)) + " ";
    return names;
  };
  CHECK(families(h100()) == "wgmma wgmma wgmma wgmma wgmma wgmma wgmma mma mma ffma tiled ");
  CHECK(families(a100()) == "mma mma mma mma mma mma mma mma mma ffma tiled ");
  CHECK(families(rtx_4090()) == "mma mma mma mma mma ffma tiled tiled tiled ffma tiled ");
  CHECK(families(t4()) == "tiled tiled tiled tiled tiled tiled tiled tiled tiled tiled tiled ");
}

TEST_CASE("Hopper multiplies fp8 and i8 as they are if a step of k has one scale") {
  const Type type = GENERATE(Type::e4m3, Type::e5m2, Type::i8);
  for (const Scaling of_b : {Scaling{}, {1}, {128, 128}, {1, 128}, {4, 384}}) {
    for (const Index m : {4096, 200}) {
      const Problem problem = scaled_product(m, 4096, 4096, type, {1, of_b.depth}, of_b);
      const Plan plan = best(problem, h100());
      INFO(plan.name);
      CHECK(family_of(plan) == "wgmma");
      CHECK(plan.steps.size() == 1);
      CHECK_NOTHROW(plan_proof(plan.program(), problem, h100()));
    }
  }
  Problem problem = scaled_product(4096, 4096, 4096, type, {1, 64}, {});
  CHECK(decodes_first(best(problem, h100())));
  problem.a.scaling = Scaling{};
  problem.a.type = type == Type::i8 ? Type::e4m3 : Type::i8;
  CHECK(decodes_first(best(problem, h100())));
}

TEST_CASE("the tensor cores sum all of k only for i8 that cannot wrap") {
  const auto refusal = [](Index k, Type type, Scaling scaling) {
    return refusal_of(scaled_product(4096, 4096, k, type, scaling, {}), h100(), "wgmma:flush=0");
  };
  CHECK_CONTAINS(refusal((1 << 17) - 1, Type::i8, {1}), "none: ");
  CHECK_CONTAINS(refusal(1 << 17, Type::i8, {1}), "flush is 4");
  CHECK_CONTAINS(refusal(4096, Type::i8, {1, 128}), "flush is 4");
  CHECK_CONTAINS(refusal(4096, Type::e4m3, {}), "flush is 4");
}

TEST_CASE("no step of wgmma straddles two blocks of scales") {
  const Problem problem = scaled_product(64, 64, 4112, Type::e4m3, {1, 128}, {128, 128});
  for (int split_k = 2; split_k < 40; ++split_k)
    CHECK(spans_of(problem, split_k).length % 128 == 0);
  CHECK_CONTAINS(refusal_of(problem, h100(), "wgmma:skew=1"), "would straddle");
}

TEST_CASE("wgmma is offered from driver 580 on") {
  const Problem problem = cube(4096, Type::bf16);
  DeviceFacts device = h100();
  for (const char* driver : {"580.65.06", "581.15", "1000.1"}) {
    device.driver = driver;
    CHECK(family_of(best(problem, device)) == "wgmma");
  }
  for (const char* driver : {"575.57.08", "535.183.01", ""}) {
    device.driver = driver;
    CHECK(family_of(best(problem, device)) == "mma");
    CHECK_CONTAINS(refusal_of(problem, device, "wgmma"), "it needs driver 580 or later");
  }
}

TEST_CASE("wgmma waits for an empty group after it acquires a tensor map") {
  const std::string source = best(cube(4096, Type::bf16), h100()).program().source.text();
  const std::size_t fence = source.find("fence.proxy.tensormap::generic.acquire");
  REQUIRE(fence != std::string::npos);
  const std::string statement = source.substr(fence, source.find(");", fence) - fence);
  CHECK(statement.find("cp.async.bulk.commit_group") < statement.find("cp.async.bulk.wait_group"));
  CHECK_CONTAINS(statement, "cp.async.bulk.wait_group.read 0");
}

TEST_CASE("mma needs no edit and has plans within the reported local memory") {
  const DeviceFacts device = GENERATE(h100(), a100(), rtx_4090());
  for (const Problem& problem : each_type(GENERATE(4096, 4095))) {
    if (has_f32_math(problem.a.type) && problem.math == F32Math::strict) continue;
    const std::vector<Plan> plans = make_plans(problem, device, "mma").plans;
    CHECK(std::ranges::count(plans, Reliance::edited_ptx, reliance_of) == 0);
    CHECK(std::ranges::count(plans, Reliance::inline_ptx, reliance_of) > 0);
  }
}

TEST_CASE("without scratch Hopper falls back on mma") {
  for (const Index size : {4096, 4095}) {
    for (const Problem& problem :
         {cube(size, Type::bf16), cube(size, Type::i8), cube(size, Type::f32, F32Math::tf32)}) {
      const Offer offer = make_plans(problem, h100());
      const auto first = std::ranges::find(offer.plans, 0, &Plan::scratch_bytes);
      REQUIRE(first != offer.plans.end());
      CHECK(family_of(*first) == "mma");
    }
  }
}

TEST_CASE("wgmma fills the card from 1024 cubed on") {
  for (const Index size : {1024, 1536, 2048, 3072, 4096, 8192}) {
    INFO(size);
    CHECK(best(cube(size, Type::bf16), h100()).product()->grid.groups[0] >= 96);
    CHECK(best(cube(size, Type::bf16), h100()).product()->grid.groups[0] <= 132);
  }
  CHECK_CONTAINS(best(cube(4096, Type::bf16), h100()).name, "tile_m=128,tile_n=256,");
  Problem many = cube(4, Type::bf16);
  many.batch = 1000000;
  CHECK(family_of(best(many, h100())) != "wgmma");
}

TEST_CASE("only what the copy engine cannot take is repacked") {
  const auto repacked = [](const Problem& problem) {
    const Plan plan = best(problem, h100());
    return std::string(repacks(plan, Operand::a) ? "A" : "") +
           (repacks(plan, Operand::b) ? "B" : "");
  };
  Problem ragged = cube(4095, Type::bf16);
  CHECK(repacked(ragged) == "AB");
  ragged.a.form.pitched = true;
  CHECK(repacked(ragged) == "B");
  CHECK(repacked(cube(4096, Type::bf16)).empty());
  Problem bytes = cube(4096, Type::i8);
  CHECK(repacked(bytes) == "B");
  bytes.b.form.along_k = true;
  CHECK(repacked(bytes).empty());
}

TEST_CASE("the copy engine does not write a row of C that ends inside 16 bytes") {
  const auto source = [](Index n) {
    return make_plans(product(4096, n, 4096, Type::bf16), h100(), "wgmma:boxes=2,mirror=0")
        .plans.at(0)
        .program()
        .source.text();
  };
  CHECK_CONTAINS(source(4096), "#define ENGINE_WRITES_C 1");
  CHECK_CONTAINS(source(4092), "#define ENGINE_WRITES_C 0");
}

TEST_CASE("rows that start in the middle of 32 bytes cost more and get the skew") {
  const auto name = [](Index size) { return best(cube(size, Type::bf16), h100()).name; };
  CHECK_CONTAINS(name(3208), "skew=2");
  const auto cost = [](Index size) {
    const std::string plan = "wgmma:tile_m=128,tile_n=128,skew=0,split_k=1,repack_a=0,repack_b=0";
    return make_plans(cube(size, Type::bf16), h100(), plan).plans.at(0).cost;
  };
  CHECK(cost(3192) > 1.5 * cost(3200));
  CHECK_CONTAINS(name(3200), "skew=0");
  CHECK_CONTAINS(refusal_of(cube(6151, Type::bf16), h100(), "wgmma:skew=1"), "read in place");
  CHECK_CONTAINS(refusal_of(product(63, 64, 72, Type::bf16), h100(), "wgmma:skew=2"), "an even m");
}

TEST_CASE("tensor cores leave a last wave whole that is nearly full") {
  for (Problem problem :
       {cube(4096, Type::bf16), cube(4096, Type::i8), cube(4096, Type::f32, F32Math::tf32)}) {
    problem.b.form.along_k = true;
    INFO(best(problem, h100()).name);
    CHECK(!splits_k(best(problem, h100())));
  }
}

TEST_CASE("an m just past a multiple of 64 is mirrored") {
  Problem problem = product(140, 16896, 8192, Type::bf16);
  problem.b.form.along_k = true;
  CHECK_CONTAINS(best(problem, h100()).name, "tile_m=128,tile_n=144");
  CHECK_CONTAINS(best(problem, h100()).name, "mirror=1");
}

TEST_CASE("a forced tile or repack is mirrored only on request") {
  Problem problem = product(140, 16896, 8192, Type::bf16);
  problem.b.form.along_k = true;
  for (const char* name : {"wgmma:tile_m=128,tile_n=144", "wgmma:repack_a=1"}) {
    for (const Plan& plan : make_plans(problem, h100(), name).plans)
      CHECK_CONTAINS(plan.name, "mirror=0");
  }
  const auto name = [&](const char* forced) {
    return std::string(make_plans(problem, h100(), forced).plans.at(0).name);
  };
  CHECK_CONTAINS(name("wgmma"), "mirror=1");
  CHECK_CONTAINS(name("wgmma:tile_m=128,mirror=1"), "tile_n=144");
}

TEST_CASE("split has the strict program of tiled standing by and leaves a short k to strict") {
  Problem problem = cube(8192, Type::f32, F32Math::split);
  const Plan plan = best(problem, h100());
  REQUIRE(plan.programs.size() == 2);
  CHECK((plan.programs[1].source ==
         make_plans(cube(8192), h100(), "tiled:split_k=1").plans.at(0).program().source));
  CHECK(plan.scratch_bytes() <= Index{1} << 30);
  problem.k = 256;
  CHECK(family_of(best(problem, h100())) == "wgmma");
  problem.k = 255;
  CHECK(family_of(best(problem, h100())) == "ffma");
}

TEST_CASE("pieces cover C once and keep to the limit and the program of the whole") {
  Problem problem =
      GENERATE(cube(16384, Type::f32, F32Math::split), cube(8192, Type::c32, F32Math::split),
               cube(20001, Type::bf16), cube(1001, Type::bf16));
  if (problem.m == 1001) problem.batch = 1001;
  const DeviceFacts device = GENERATE(h100(), a100());
  constexpr Index limit = Index{1} << 30;
  Plan plan = best(problem, device);
  REQUIRE(plan.scratch_bytes() > limit);
  cut_to_fit(plan, problem, device, limit);
  CHECK(plan.scratch_bytes() <= limit);
  Index covered = 0;
  std::set<std::array<Index, 3>> starts;
  for (Step& step : plan.steps) {
    if (step.program != 0 || !step.writes_c) continue;
    covered +=
        std::get<Index>(step["batch"]) * std::get<Index>(step["m"]) * std::get<Index>(step["n"]);
    const auto c = std::get<OfCall>(step["c"]);
    CHECK(starts.insert({c.entry, c.row, c.col}).second);
  }
  CHECK(starts.size() <= 16);
  CHECK(covered == problem.batch * problem.m * problem.n);
}

TEST_CASE("a plan stays whole if a piece would be refused") {
  // The whole leaves 20 tiles over, and half of it 510, which are too many for a fix-up.
  const Problem problem = product(2176, 1919, 8191, Type::bf16);
  const std::string name = "wgmma:tile_m=64,tile_n=64,mirror=0,split_k=2,stream_k=1000,fix_up=1";
  Plan plan = make_plans(problem, h100(), name).plans.at(0);
  const Index needed = plan.scratch_bytes();
  cut_to_fit(plan, problem, h100(), needed - 1);
  CHECK(plan.scratch_bytes() == needed);
}

TEST_CASE("a plan is not cut into pieces that would leave the card idle") {
  const Problem problem = cube(4095, Type::bf16);
  Plan plan = best(problem, h100());
  cut_to_fit(plan, problem, h100(), GENERATE(0, 8 << 20));
  CHECK(plan.steps.size() == best(problem, h100()).steps.size());
  CHECK(plan.scratch_bytes() == best(problem, h100()).scratch_bytes());
}

TEST_CASE("a tensor-core plan that cannot run is refused with its reason") {
  const Problem problem = cube(4096, Type::bf16);
  CHECK_CONTAINS(refusal_of(problem, a100(), "wgmma"), "for NVIDIA's Hopper");
  CHECK_CONTAINS(refusal_of(problem, pocl(8, 2, 1 << 20), "mma"), "from sm_80 on");
  CHECK_CONTAINS(refusal_of(cube(4096), h100(), "mma"), "no strict f32");
  CHECK_CONTAINS(refusal_of(cube(4096, Type::f64), h100(), "wgmma"), "no f64");
  CHECK_CONTAINS(refusal_of(cube(4096, Type::f64), a100(), "mma:isa=90"), "beyond sm_80");
  CHECK_CONTAINS(refusal_of(problem, h100(), "wgmma:tile_m=128,tile_n=256,stages=5"),
                 "exceed the hardware's 232448");
  CHECK_CONTAINS(refusal_of(problem, h100(), "mma:tile_m=96"), "not a power of two");
  CHECK_CONTAINS(refusal_of(cube(4095, Type::bf16), h100(), "wgmma:repack_a=0"),
                 "the copy engine needs");
}

TEST_CASE("forcing the name of a tensor-core plan gives that plan") {
  for (const Problem& problem : each_type(1001)) {
    for (const Plan& plan : make_plans(problem, h100()).plans) {
      const Offer forced = make_plans(problem, h100(), plan.name);
      REQUIRE(forced.plans.size() == 1);
      CHECK((forced.plans[0].program().source == plan.program().source));
    }
  }
}

TEST_CASE("a plan that may be forced on a product may be forced with alpha at 0") {
  for (const Problem& problem : each_type(4096)) {
    Problem epilogue = problem;
    epilogue.k = 0;
    epilogue.a.form = epilogue.b.form = {};
    CHECK(family_of(make_plans(epilogue, h100(), best(problem, h100()).name).plans.at(0)) ==
          "plain");
  }
}

TEST_CASE("a long operand streams past a small one in one launch") {
  const DeviceFacts device = GENERATE(h100(), a100());
  for (const Type type : {Type::bf16, Type::f64}) {
    INFO(device.name << ", " << name_of(type));
    const Plan plan = best(product(800000, 24, 40, type), device);
    CHECK_CONTAINS(plan.name, "tall:wide=0");
    CHECK(plan.steps.size() == 1);
    CHECK(plan.product()->grid.groups[0] == device.compute_units);
    CHECK_CONTAINS(best(product(24, 800000, 24, type), device).name, "tall:wide=1");
    CHECK(family_of(best(product(2000, 24, 40, type), device)) != "tall");
    CHECK(family_of(best(product(800000, 1024, 256, type), device)) != "tall");
  }
}

TEST_CASE("tall has few programs and proves each within its steps") {
  std::set<runtime::ProgramSource> sources;
  for (Index n = 8; n <= 128; n += 8) {
    for (Index k = 8; k <= 128; k += 24) {
      const Problem problem = product(500000 + n, n, k, Type::bf16);
      const Plan plan = make_plans(problem, h100(), "tall:warps=8").plans.at(0);
      if (sources.insert(plan.program().source).second)
        CHECK_NOTHROW(plan_proof(plan.program(), problem, h100()));
    }
  }
  CHECK(sources.size() <= 24);
}

TEST_CASE("tall refuses what it cannot hold or copy") {
  const auto refusal = [](Index k, Type type, std::string_view plan) {
    return refusal_of(product(500000, 32, k, type), h100(), plan);
  };
  CHECK_CONTAINS(refusal(72, Type::f16, "tall:tile_k=32,steps=2"), "must hold a k of 72");
  CHECK_CONTAINS(refusal(8192, Type::f16, "tall"), "bytes of local memory exceed");
  CHECK_CONTAINS(refusal(36, Type::f16, "tall:repack_a=0"), "must be repacked");
  CHECK_CONTAINS(refusal(32, Type::c64, "tall"), "neither complex types");
  CHECK_CONTAINS(refusal(32, Type::f16, "tall:warps=3"), "warps is 2, 4 or 8");
  Problem by_columns = product(500000, 16, 256, Type::f64);
  by_columns.a.form.along_k = false, by_columns.b.form.along_k = true;
  CHECK_CONTAINS(refusal_of(by_columns, h100(), "tall:tile_k=256,stages=1"), "a held tile exceeds");
}

TEST_CASE("a tensor-core program does not depend on the sizes") {
  const DeviceFacts device = GENERATE(h100(), a100(), rtx_4090());
  for (Index size = 8; size <= 8192; size += 168) {
    const Plan plan = best(cube(size, Type::bf16), device);
    INFO(size << ", " << plan.name);
    const Offer other = make_plans(product(72, 64, 4104, Type::bf16), device, plan.name);
    CHECK((other.plans.at(0).program().source == plan.program().source));
  }
}

TEST_CASE("extents past 32-bit positions stay off the tensor cores") {
  for (Index Problem::*extent : {&Problem::m, &Problem::n, &Problem::k, &Problem::batch}) {
    Problem problem = cube(16, Type::bf16);
    problem.*extent = Index{1} << 31;
    CHECK(!family_of(best(problem, h100())).ends_with("mma"));
  }
}

TEST_CASE("few rows meet coded weights in one launch of qmma, and many have them decoded first") {
  const DeviceFacts device = GENERATE(a100(), h100());
  for (const Type weights : {Type::q4_0, Type::q4_k, Type::q6_k, Type::mxfp4, Type::e4m3}) {
    for (const Problem& few : {layer(1, Type::bf16, weights), layer(16, Type::f16, weights),
                               layer(4, Type::f32, weights), layer(256, Type::bf16, weights, 64)}) {
      const Plan plan = best(few, device);
      INFO(few.m << " rows of " << name_of(weights) << ": " << plan.name);
      CHECK(family_of(plan) == "qmma");
      CHECK(plan.steps.size() == 1);
    }
    CHECK(best(layer(512, Type::bf16, weights), device).steps.size() > 1);
  }
}

TEST_CASE("qmma refuses what it cannot multiply as promised") {
  Problem problem = layer(1, Type::f32, Type::q4_0);
  problem.k = 224;
  CHECK_CONTAINS(refusal_of(problem, h100(), "qmma"), "only from k = 256");
  problem = layer(1, Type::bf16, Type::i8);
  problem.b.form.along_k = false;
  CHECK_CONTAINS(refusal_of(problem, h100(), "qmma"), "contiguous in k");
  CHECK_CONTAINS(refusal_of(cube(64, Type::bf16), h100(), "qmma"), "multiplies blocks");
}

}  // namespace
}  // namespace clgemm::engine
