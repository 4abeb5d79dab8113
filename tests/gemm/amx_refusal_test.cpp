// Plans for AMX, where the system does not allow it.
#include "gemm/engine.hpp"
#include "platform/process.hpp"
#include "platform/processor.hpp"
#include "problems.hpp"
#include "runtime/executor.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

namespace clgemm::engine {
namespace {

TEST_CASE("a program with AMX's instructions says that it relies on them") {
  const DeviceFacts xeon = test::recorded_device("xeon_emerald_rapids");
  int with_tiles = 0;
  for (const Type type : {Type::f32, Type::bf16, Type::i8}) {
    for (const auto& [m, n, k] :
         {Extents{2048, 2048, 2048}, {8, 4096, 4096}, {50000, 32, 32}, {32, 32, 50000}}) {
      Problem problem = test::product(m, n, k, type);
      if (type == Type::f32) problem.math = F32Math::split;
      for (const Plan& plan : make_plans(problem, xeon).plans) {
        for (const Program& program : plan.programs) {
          INFO(plan.name);
          const bool has_tiles = test::contains(program.source.text(), "#define UNIT 3\n");
          CHECK(has_tiles == (program.reliance == Reliance::amx));
          with_tiles += has_tiles ? 1 : 0;
        }
      }
    }
  }
  CHECK(with_tiles > 0);
}

TEST_CASE("if the system refuses AMX, the next plan runs without a word") {
  const cl::Device device = runtime::find_device(platform::environment("CLGEMM_DEVICE"));
  DeviceFacts facts = runtime::probe(device);
  if (facts.kind != DeviceKind::cpu || platform::instruction_sets().contains("amx_int8"))
    SKIP_TEST("it takes a CPU without AMX, for which the system is sure to refuse");
  facts.instructions = {"amx_int8"};
  facts.vector_width = 16;
  runtime::Runtime runtime(cl::CommandQueue(cl::Context(device), device)(), facts);
  runtime::Executor executor(runtime);
  Engine engine(runtime);

  constexpr Index side = 512;
  std::vector<cl_char> twos(side * side, 2);
  std::vector<cl_int> result(side * side);
  const cl::Buffer in(runtime.queue, twos.begin(), twos.end(), true);
  const cl::Buffer out(runtime.queue, result.begin(), result.end(), false);
  const runtime::View input{"", in(), Type::i8, Layout::dense(side, side)};
  const Operands operands{1, input, input, 0, {"", out(), Type::i32, Layout::dense(side, side)}};
  const auto multiply = [&](const std::string& forced) {
    executor.run({}, "C", [&](runtime::StepList& list) { engine.gemm(list, operands, forced); });
  };

  const Plan first = engine.explain(operands, "").offer.plans.at(0);
  REQUIRE(test::reliance_of(first) == Reliance::amx);
  multiply("");
  cl::copy(runtime.queue, out, result.begin(), result.end());
  CHECK(std::ranges::count(result, 4 * side) == side * side);
  CHECK(runtime.log.report(0) == nullptr);
  const std::vector<Plan> left = engine.explain(operands, "").offer.plans;
  CHECK(std::ranges::count(left, Reliance::amx, test::reliance_of) == 0);
  CHECK_THROWS_WITH(multiply(first.name),
                    "no plan can run: the system does not let this process use AMX");
}

}  // namespace
}  // namespace clgemm::engine
