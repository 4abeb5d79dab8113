// x86's instructions for short types. They run here if the processor has them, and else on
// x86_model.cl.
#include "core/text.hpp"
#include "gemm/families/cpu/units.hpp"
#include "on_model.hpp"
#include "problems.hpp"
#include "runtime/devices.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"
#include "support/temporary.hpp"

#include <set>

namespace clgemm::engine {
namespace {

struct CpuUnit {
  int unit;
  Type type;
  int width;
  std::string set;
};

const std::vector<CpuUnit>& cpu_units() {
  static const std::vector<CpuUnit> all{
      {unit::amx, Type::bf16, 16, "amx_bf16"},
      {unit::amx, Type::i8, 16, "amx_int8"},
      {unit::dot_products, Type::bf16, 16, "avx512_bf16"},
      {unit::dot_products, Type::i8, 16, "avx512_vnni"},
      {unit::dot_products, Type::i8, 8, "avx_vnni"},
      {unit::i16_pairs, Type::i8, 16, "avx512bw"},
      {unit::i16_pairs, Type::i8, 8, "avx2"},
  };
  return all;
}

DeviceFacts cpu_with(const CpuUnit& unit, Index cores = 2, Index cache = 256 << 10) {
  DeviceFacts device = test::pocl(unit.width, cores, cache);
  device.instructions = {unit.set};
  if (unit.set == "amx_bf16") device.instructions.insert("avx512_bf16");
  return device;
}

#define SKIP_UNLESS_POCL()                                        \
  if (!runtime::probe(OnModel::device()).needs_widest_grid_first) \
  SKIP_TEST(                                                      \
      "the model needs "                                          \
      "PoCL")

OnModel on_x86_model(const Plan& plan, const DeviceFacts& device, const std::string& fault = "") {
  return {fault + test::read_file(CLGEMM_X86_MODEL) + plan.program().source.text(), device,
          "-Werror"};
}

/// In the plan's program: less than a square, the edges of tiles, and several blocks each way.
void check_on_model(const Problem& problem, const DeviceFacts& device, const std::string& forced) {
  const Plan plan = make_plans(problem, device, forced).plans.at(0);
  INFO(name_of(problem.a.type) << ", " << plan.name);
  const OnModel model = on_x86_model(plan, device);
  CHECK_EMPTY(model.run_proof(plan, problem));
  const auto [m, n, k] = plan.program().proof.least;
  for (const auto& [extents, batch] : {std::pair<Extents, Index>({1, 1, 1}, 1),
                                       {{3, 5, 7}, 3},
                                       {{17, 16, 64}, 1},
                                       {{16, 17, 65}, 2},
                                       {{64, 96, 127}, 1},
                                       {{80, 40, 128}, 1},
                                       {{m + 31, 33, k + 3}, 1},
                                       {{5, 2 * n + 6, k - 1}, 1},
                                       {{33, 5 * n + 1, 30}, 1},
                                       {{19, 21, 1700}, 1}}) {
    const Problem sized = with_extents(problem, extents, batch);
    INFO(sized.m << " x " << sized.n << " x " << sized.k);
    const Plan again = make_plans(sized, device, plan.name).plans.at(0);
    REQUIRE(again.program().source == plan.program().source);
    const bool strided = batch == 3 && plan.name.starts_with("packed");
    CHECK_EMPTY(model.run([&](runtime::Trial& trial) {
      list_product(trial, again, sized, strided);
      list_product(trial, again, sized, false, 1, 0, 64);
    }));
  }
}

TEST_CASE("packed is exact on a model of each of x86's units") {
  SKIP_UNLESS_POCL();
  const unsigned which = GENERATE(range(0U, static_cast<unsigned>(cpu_units().size())));
  const CpuUnit& unit = cpu_units()[which];
  // AMX meets all four layouts, since few machines that run the tests have it.
  const unsigned turns = test::sweep_factor() > 1 ? 16 : unit.unit == unit::amx ? 4 : 1;
  for (unsigned turn = 4 * which; turn < 4 * which + turns; ++turn) {
    Problem problem = problem_of_turn(unit.type, turn + 2);
    problem.a.form.along_k = (turn + which) % 2 == 0;
    problem.b.form.along_k = (turn + which) / 2 % 2 == 0;
    check_on_model(problem, cpu_with(unit),
                   formatted("packed:unit={},split_k={}", unit.unit, turn % 5 == 1 ? 3 : 1));
  }
}

TEST_CASE("AMX takes panels in place, and weights that packed decodes, on its model") {
  SKIP_UNLESS_POCL();
  const DeviceFacts device = cpu_with(cpu_units()[0]);
  Problem problem = test::cube(512, Type::bf16);
  problem.b = GENERATE(Side{Type::bf16, {.along_k = true, .in_panels = true}},
                       Side{Type::q5_k, {.along_k = true}});
  const Plan plan = make_plans(problem, device, "packed:unit=3,split_k=1").plans.at(0);
  CHECK(plan.steps.size() == 1);
  CHECK_EMPTY(on_x86_model(plan, device).run_proof(plan, problem));
}

TEST_CASE("AMX rounds a product of bf16 to f16 if C is that, on its model") {
  SKIP_UNLESS_POCL();
  const DeviceFacts device = cpu_with(cpu_units()[0]);
  Problem problem = test::cube(512, Type::bf16);
  problem.c.type = Type::f16;
  const Plan plan = make_plans(problem, device, "packed:unit=3,split_k=1").plans.at(0);
  // With alpha 1 and beta 0, the sums take a shorter way than in the proof.
  CHECK_EMPTY(on_x86_model(plan, device).run([&](runtime::Trial& trial) {
    const Problem small = with_extents(problem, {33, 40, 64}, 1);
    list_product(trial, make_plans(small, device, plan.name).plans.at(0), small, false, 1, 0, 64);
  }));
}

TEST_CASE("panels are read in place on every CPU whose tiles take them whole") {
  for (const Type type : {Type::f32, Type::bf16, Type::i8}) {
    for (const Index m : {1, 8, 40, 2000}) {
      Problem problem = with_extents(test::cube(1, type), {m, 4096, 4096}, 1);
      problem.a.form.along_k = true;
      problem.b.form = {.along_k = true, .in_panels = true};
      std::vector devices{test::recorded_device("xeon_emerald_rapids")};
      if (type == Type::f32) devices.push_back(test::pocl(8, 4, 512 << 10));
      for (const DeviceFacts& device : devices) {
        const Plan plan = make_plans(problem, device).plans.at(0);
        INFO(plan.name);
        CHECK_CONTAINS(plan.program().source.text(), "#define B_IN_PLACE 1");
      }
    }
  }
}

TEST_CASE("direct is exact on a model of each of x86's units") {
  SKIP_UNLESS_POCL();
  const unsigned which = GENERATE(range(0U, static_cast<unsigned>(cpu_units().size())));
  const CpuUnit& unit = cpu_units()[which];
  const unsigned turns = test::sweep_factor() > 1 ? 16 : unit.unit == unit::amx ? 2 : 1;
  for (unsigned turn = 2 * which; turn < 2 * which + turns; ++turn) {
    Problem problem = problem_of_turn(unit.type, turn + 2);
    const bool wide_a = (turn + which / 2) % 2 == 1;
    (wide_a ? problem.a : problem.b).form.along_k = true;
    (wide_a ? problem.b : problem.a).form.along_k = turn % 3 != 0;
    check_on_model(
        problem, cpu_with(unit),
        formatted("direct:unit={},wide_a={:d},dot_lanes={},block_k=128,split_k={}", unit.unit,
                  wide_a, (turn / 2 + turn / 8) % 2 == 0 ? 4 : unit.width, turn % 5 == 1 ? 3 : 1));
  }
}

TEST_CASE("unpacked is exact on a model of x86's dot products") {
  SKIP_UNLESS_POCL();
  for (unsigned turn = 0; turn < (test::sweep_factor() > 1 ? 18U : 3U); ++turn) {
    const CpuUnit& unit = cpu_units()[2 + turn % 3];
    Problem problem = problem_of_turn(unit.type, turn + 1);
    problem.a.form = {.along_k = true, .aligned = true};
    problem.b.form.along_k = turn % 2 == 1;
    check_on_model(problem, cpu_with(unit),
                   formatted("unpacked:unit=2,split_k={}", turn % 5 == 2 ? 3 : 1));
  }
}

TEST_CASE("an AMX whose words are not where the kernel thinks fails the proof") {
  SKIP_UNLESS_POCL();
  const DeviceFacts device = cpu_with(cpu_units()[0]);
  const Problem problem = test::cube(512, Type::bf16);
  const Plan plan = make_plans(problem, device, "packed:unit=3,split_k=1").plans.at(0);
  CHECK(!on_x86_model(plan, device, "#define MODEL_MISPLACED\n").run_proof(plan, problem).empty());
}

TEST_CASE("a large product gets the unit that its CPU has, and one without stands by") {
  for (const CpuUnit& unit : cpu_units()) {
    for (const Index kib : {64, 256, 512, 1280, 2048, 32768}) {
      INFO(unit.set << ", " << kib << " KiB");
      const Offer offer = make_plans(test::cube(2000, unit.type), cpu_with(unit, 16, kib << 10));
      CHECK_CONTAINS(offer.plans.at(0).name, formatted("unit={}", unit.unit));
      CHECK(std::ranges::any_of(
          offer.plans, [](const Plan& plan) { return test::contains(plan.name, "unit=0"); }));
    }
  }
}

TEST_CASE("a thin product gets its CPU's unit in direct if the wide operand is contiguous in k") {
  for (const CpuUnit& unit : cpu_units()) {
    for (const Index kib : {64, 256, 512, 1280, 2048, 32768}) {
      INFO(unit.set << ", " << kib << " KiB");
      Problem problem = with_extents(test::cube(1, unit.type), {12, 4096, 2048}, 1);
      problem.a.form.along_k = problem.b.form.along_k = true;
      const DeviceFacts device = cpu_with(unit, 16, kib << 10);
      const std::string name = make_plans(problem, device).plans.at(0).name;
      CHECK_CONTAINS(name, "direct");
      CHECK_CONTAINS(name, formatted("unit={}", unit.unit));
      problem.b.form.along_k = false;
      CHECK_CONTAINS(
          test::refusal_of(problem, device, formatted("direct:wide_a=0,unit={}", unit.unit)),
          "contiguous in k");
    }
  }
}

TEST_CASE("a layer of short types goes to AMX from a few rows on, in few programs") {
  const DeviceFacts device = test::recorded_device("xeon_emerald_rapids");
  Problem problem = with_extents(test::cube(1, GENERATE(Type::bf16, Type::i8)), {1, 3072, 4096}, 1);
  problem.a.form.along_k = problem.b.form.along_k = true;
  std::set<std::string> sources;
  for (; problem.m <= 1024; problem.m += 1 + problem.m / 8) {
    const Plan plan = make_plans(problem, device).plans.at(0);
    if (problem.m > 6) CHECK_CONTAINS(plan.name, "unit=3");
    sources.insert(plan.program().source.text());
  }
  CHECK(sources.size() <= 6);
}

TEST_CASE("Intel's slow dot products of bf16 are passed over") {
  DeviceFacts device = test::recorded_device("xeon_emerald_rapids");
  device.instructions.erase("amx_bf16");
  CHECK_CONTAINS(test::best(test::cube(2000, Type::bf16), device).name, "unit=0");
}

TEST_CASE("no plan has an instruction that its CPU lacks") {
  for (const CpuUnit& unit : cpu_units()) {
    DeviceFacts device = cpu_with(unit);
    device.instructions.erase(unit.set);
    const Problem problem = test::cube(500, unit.type);
    CHECK_CONTAINS(test::refusal_of(problem, device, formatted("packed:unit={}", unit.unit)),
                   "the device has no " + unit.set);
    device.instructions.clear();
    for (const Plan& plan : make_plans(problem, device).plans)
      CHECK(!test::contains(plan.program().source.text(), "#define UNIT "));
  }
}

}  // namespace
}  // namespace clgemm::engine
