// What a proof needs of a family, on devices that the tests cannot reach.
#include "gemm/proof.hpp"

#include "platform/process.hpp"
#include "problems.hpp"
#include "runtime/devices.hpp"
#include "runtime/trial.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

#include <map>

namespace clgemm::engine {
namespace {

DeviceFacts with_short_loops() {
  DeviceFacts device = test::pocl(4, 8, 32 << 10);
  device.max_group_size = 32;
  device.loop_limit = 65535;
  return device;
}

/// Square, thin, deep and batched, in each type and mode, with A and B lying either way.
std::vector<Problem> assorted_problems() {
  std::vector<Problem> problems;
  for (const Type type : input_types) {
    for (Problem problem :
         {test::cube(4096, type), test::cube(1001, type), test::product(3, 1000, 2048, type),
          test::product(64, 64, 32768, type), test::product(13, 15, 17, type, 5000)}) {
      for (const F32Math math : {F32Math::strict, F32Math::tf32, F32Math::split}) {
        if (math != F32Math::strict && (!has_f32_math(type) || problem.k < least_k_for_terms))
          continue;
        problem.math = math;
        problem.a.form.along_k = problems.size() % 3 != 0;
        problem.b.form.along_k = problems.size() % 2 != 0;
        problems.push_back(problem);
      }
    }
  }
  return problems;
}

TEST_CASE("each step of each plan has a proof that runs its kernel in the same work-groups") {
  const DeviceFacts device =
      GENERATE(test::h100(), test::rtx_4090(), test::t4(), test::pocl(16, 64, 2 << 20),
               test::pocl(4, 2, 32 << 10), with_short_loops());
  // A program is proved once, whichever plan brings it.
  std::map<std::pair<runtime::ProgramSource, std::string_view>, std::array<Index, 3>> proved;
  for (const Problem& problem : assorted_problems()) {
    for (const Plan& plan : make_plans(problem, device).plans) {
      INFO(device.name << ", " << name_of(problem.a.type) << ", " << plan.name);
      for (const Program& program : plan.programs) {
        for (const Step& step : plan_proof(program, problem, device).second.steps)
          proved.try_emplace({program.source, step.kernel}, step.grid.group_size);
      }
      for (const Step& step : plan.steps)
        REQUIRE(proved.at({plan.programs[step.program].source, step.kernel}) ==
                step.grid.group_size);
    }
  }
}

TEST_CASE("the proof of a stream-k plan has whole tiles and cut ones") {
  for (const auto& [type, name] :
       {std::pair{Type::bf16, "wgmma:tile_m=256,tile_n=192,split_k=3,fix_up=1"},
        {Type::i8, "wgmma:split_k=2,stream_k=132,fix_up=0"},
        {Type::f16, "mma:split_k=9,fix_up=1"},
        {Type::f32, "tiled:split_k=2,stream_k=264"}}) {
    const Problem problem = test::product(500, 600, 9000, type);
    const Plan plan = make_plans(problem, test::h100(), name).plans.at(0);
    Plan small = plan_proof(plan.program(), problem, test::h100()).second;
    const auto& schedule = std::get<std::vector<Index>>((*small.product())["schedule"]);
    INFO(plan.name);
    CHECK(schedule.at(1) == 5);  // whole tiles
    CHECK(schedule.at(2) == 2);  // spans of the others
  }
}

// The other tests run only the variants that their own device gets.
TEST_CASE("the portable kernels pass their proofs as other GPUs get them") {
  const cl::Device own = runtime::find_device(platform::environment("CLGEMM_DEVICE"));
  if (const DeviceFacts facts = runtime::probe(own);
      facts.max_group_size < 256 || facts.local_memory < 48 << 10)
    SKIP_TEST("the device has no room for their tiles");
  const auto [name, type, family] = GENERATE(
      std::tuple("arc_a770", Type::i8, "tiled"), std::tuple("radeon_rx_6800_xt", Type::i8, "tiled"),
      std::tuple("mali_g610", Type::c32, "tiled"), std::tuple("adreno_750", Type::f32, "skinny"));
  const DeviceFacts device = test::recorded_device(name);
  const Problem problem = test::product(48, 4096, 4096, type);
  const Plan plan = make_plans(problem, device, family).plans.at(0);
  INFO(name << ", " << plan.name);

  const cl::Context context(own);
  cl::Program program(context, plan.program().source.text());
  program.build("-cl-std=CL1.2");
  const auto proof = [&](runtime::Trial& trial) { prove(trial, plan.program(), problem); };
  CHECK_EMPTY(runtime::Trial::run(proof, program, {context, own}, device).wrong.value_or(""));
}

TEST_CASE("a CPU gets the same portable kernels, whoever made it") {
  const auto source = [](const char* vendor) {
    DeviceFacts device = test::pocl(8, 4, 512 << 10);
    device.vendor = vendor;
    return make_plans(test::cube(512, Type::i8), device, "tiled").plans.at(0).program().source;
  };
  CHECK(source("GenuineIntel") == source("AuthenticAMD"));
}

}  // namespace
}  // namespace clgemm::engine
