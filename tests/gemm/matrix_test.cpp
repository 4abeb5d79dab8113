// The matrix family's plans for other vendors' devices, run here on the models of
// matrix_models.cl.
#include "core/text.hpp"
#include "on_model.hpp"
#include "problems.hpp"
#include "runtime/devices.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"
#include "support/temporary.hpp"

#include <regex>

namespace clgemm::engine {
namespace {

using runtime::Trial;
using test::recorded_device;

struct Modelled {
  DeviceFacts device;
  std::string model;
  Type type;
};

DeviceFacts mi210() {
  DeviceFacts device = recorded_device("instinct_mi300x");
  device.name = device.architecture = "gfx90a";
  return device;
}

std::vector<Modelled> each_unit_and_type() {
  std::vector<Modelled> all;
  for (const auto& [device, model] : {std::pair(recorded_device("radeon_rx_7900_xtx"), "RDNA3"),
                                      {recorded_device("radeon_rx_9070_xt"), "RDNA4"},
                                      {mi210(), "CDNA2"},
                                      {recorded_device("instinct_mi300x"), "CDNA3"},
                                      {recorded_device("arc_a770"), "XMX8"},
                                      {recorded_device("arc_b580"), "XMX16"}}) {
    for (const Type type : {Type::f16, Type::bf16, Type::i8}) all.push_back({device, model, type});
  }
  all.push_back({recorded_device("radeon_rx_6800_xt"), "DOT_AMD", Type::i8});
  all.push_back({recorded_device("iris_xe"), "DOT_KHRONOS", Type::i8});
  all.push_back({recorded_device("mali_g610"), "DOT_ARM", Type::i8});
  return all;
}

void edit(std::string& text, const char* pattern, const char* replacement) {
  const std::string before =
      std::exchange(text, std::regex_replace(text, std::regex(pattern), replacement));
  REQUIRE(text != before);
}

OnModel on_model(const Plan& plan, const Modelled& unit, std::string_view fault = "NO_FAULT") {
  std::string text = plan.program().source.text();
  // Only a kernel can declare local memory, so it hands the model's down to the instruction.
  edit(text, R"(__local uint4 stages_a)", "__local uint model_registers[16 * ITEMS]; $&");
  edit(text, R"((INLINE \w+ multiply_\w+\())", "$1__local uint* model_registers, ");
  edit(text, R"(multiply_(block|slice|stage)\((?!__local))", "$&model_registers, ");
  // PoCL is slow to compile each barrier.
  edit(text, R"(_Pragma\("unroll"\))", R"(_Pragma("nounroll"))");
  const std::string choice = formatted("#define MODEL_{}\n#define MODEL_{}\n", unit.model, fault);
  return {choice + test::read_file(CLGEMM_MATRIX_MODELS) + text, unit.device};
}

bool models_can_run() {
  const DeviceFacts facts = runtime::probe(OnModel::device());
  return facts.max_group_size >= 512 && facts.local_memory >= 128 << 10;
}

#define SKIP_UNLESS_MODELS_RUN() \
  if (!models_can_run()) SKIP_TEST("the device has no room for the models")

TEST_CASE("each unit's plans are exact on its model, in each type") {
  SKIP_UNLESS_MODELS_RUN();
  const std::vector<Modelled> units = each_unit_and_type();
  const unsigned which = GENERATE_COPY(range(0U, static_cast<unsigned>(units.size())));
  const unsigned turn = which + GENERATE(range(0U, test::sweep_factor() > 1 ? 8U : 1U));
  const Modelled& unit = units[which];
  const Problem problem = problem_of_turn(unit.type, turn);

  const std::string rewrites = formatted("matrix:lax=1,split_k={}{}", turn % 5 == 3 ? 3 : 1,
                                         turn % 11 == 4 ? ",repack_a=1,repack_b=1" : "");
  std::vector<Plan> plans = make_plans(problem, unit.device, rewrites).plans;
  std::ranges::sort(plans, {}, &Plan::name);
  const Plan& plan = plans[turn % plans.size()];
  INFO(unit.model << ", " << name_of(unit.type) << ", turn " << turn << ", " << plan.name);

  const OnModel model = on_model(plan, unit);
  CHECK_EMPTY(model.run_proof(plan, problem));
  // Less than a block; one whole stage; and tails of many lengths.
  const auto [m, n, k] = plan.program().proof.least;
  for (const auto& [extents, batch] : {std::pair<Extents, Index>({1, 1, 1}, 1),
                                       {{3, 5, 7}, 3},
                                       {{m, n, k / 3}, 1},
                                       {{m + 1, n - 1, k / 3 + 1 + turn}, 1},
                                       {{m - 3, 2 * n + 6, k - 1}, 1}}) {
    const Problem sized = with_extents(problem, extents, batch);
    INFO(sized.m << " x " << sized.n << " x " << sized.k);
    const Plan again = make_plans(sized, unit.device, plan.name).plans.at(0);
    REQUIRE(again.program().source == plan.program().source);
    CHECK_EMPTY(
        model.run([&](Trial& trial) { list_product(trial, again, sized, sized.batch > 1); }));
  }
}

/// What the proof finds in the unit's plan for small products.
std::string proof_with_fault(const Modelled& unit, std::string_view fault) {
  Problem problem = test::cube(32, unit.type);
  problem.c.type = problem.sums();
  const Plan plan = make_plans(problem, unit.device, "matrix:lax=1").plans.at(0);
  return on_model(plan, unit, fault).run_proof(plan, problem);
}

TEST_CASE("a unit whose lanes are not as its kernel thinks fails the proof") {
  SKIP_UNLESS_MODELS_RUN();
  for (const Modelled& unit : each_unit_and_type()) {
    if (unit.type != Type::bf16 || (test::sweep_factor() == 1 && unit.model != "CDNA3")) continue;
    INFO(unit.model);
    CHECK_CONTAINS(proof_with_fault(unit, "MISPLACED"), "element");
  }
}

TEST_CASE("a unit that reads subnormal f16 as 0 fails the proof, unless that is known of it") {
  SKIP_UNLESS_MODELS_RUN();
  CHECK_CONTAINS(proof_with_fault({recorded_device("arc_b580"), "XMX16", Type::f16}, "FLUSHES"),
                 "element");
  CHECK_EMPTY(proof_with_fault({mi210(), "CDNA2", Type::f16}, "FLUSHES"));
}

TEST_CASE("RDNA 3's inexact sums do not keep a forced plan from running") {
  SKIP_UNLESS_MODELS_RUN();
  CHECK_EMPTY(
      proof_with_fault({recorded_device("radeon_rx_7900_xtx"), "RDNA3", Type::f16}, "INEXACT"));
  if (test::sweep_factor() == 1) return;
  CHECK_CONTAINS(
      proof_with_fault({recorded_device("radeon_rx_9070_xt"), "RDNA4", Type::f16}, "INEXACT"),
      "element");
}

TEST_CASE("a large product goes to the unit, unless its sums would break the manual's promises") {
  for (const Modelled& unit : each_unit_and_type()) {
    INFO(unit.model << ", " << name_of(unit.type));
    const bool flawed = (unit.model == "RDNA3" && unit.type != Type::i8) ||
                        (unit.model == "CDNA2" && unit.type == Type::f16);
    const std::vector<Plan> plans = make_plans(test::cube(4096, unit.type), unit.device).plans;
    CHECK((test::family_of(plans.at(0)) == "matrix") == !flawed);
    for (const Plan& plan : plans) {
      const bool on_unit = test::family_of(plan) == "matrix";
      CHECK(on_unit == (test::reliance_of(plan) == Reliance::matrix_units));
      CHECK(!(on_unit && flawed));
    }
    // The tuner and selftest force each family by its bare name.
    const std::string forced = test::refusal_of(test::cube(4096, unit.type), unit.device, "matrix");
    CHECK(forced.ends_with("only lax=1 accepts that") == flawed);
  }
}

TEST_CASE("a thin product gets a thin tile of the unit") {
  for (const Modelled& unit : each_unit_and_type()) {
    INFO(unit.model << ", " << name_of(unit.type));
    const auto tile = [&](Index m, Index n) {
      const Problem thin = test::product(m, n, 4096, unit.type);
      return make_plans(thin, unit.device, "matrix:lax=1").plans.at(0).program().proof.least;
    };
    CHECK(tile(8, 16384).m <= 32);
    CHECK(tile(16384, 8).n <= 32);
  }
}

TEST_CASE("the matrix family says why it refuses") {
  const DeviceFacts mi300 = recorded_device("instinct_mi300x");
  const Problem bf16 = test::cube(512, Type::bf16);
  CHECK_CONTAINS(test::refusal_of(bf16, test::h100(), "matrix"), "the device has no unit");
  CHECK_CONTAINS(test::refusal_of(bf16, recorded_device("iris_xe"), "matrix"), "for bf16");
  CHECK_CONTAINS(test::refusal_of(test::cube(512), mi300, "matrix"), "for f32");
  for (const auto& [settings, reason] :
       {std::pair("tile_m=96", "not a power of two"),
        {"warp_n=8", "no multiple of a block's 16"},
        {"tile_k=16", "no multiple of a slice of 32"},
        {"tile_k=128", "exceeds 128 bytes"},
        {"tile_m=16,tile_n=64,tile_k=32,warp_m=16,warp_n=16", "less than 16 bytes"},
        {"tile_m=256,tile_n=16,tile_k=32,warp_m=256,warp_n=16", "too much for each"},
        {"tile_m=256,tile_n=256,tile_k=32,warp_m=128,warp_n=128", "registers exceed"},
        {"tile_m=256,tile_n=128,tile_k=64,warp_m=128,warp_n=64", "local memory"}})
    CHECK_CONTAINS(test::refusal_of(bf16, mi300, std::string("matrix:") + settings), reason);
}

}  // namespace
}  // namespace clgemm::engine
