// Without a GPU, clang and NVIDIA's assembler still find errors in the tensor-core kernels.
#include "core/text.hpp"
#include "problems.hpp"
#include "runtime/ptx_edit.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"
#include "support/temporary.hpp"

namespace clgemm::engine {
namespace {

using namespace test;

class Assembler {
 public:
  bool installed() const { return run("command -v clang && command -v ptxas").first; }

  /// Returns the tools' complaints.
  std::string assemble(const Plan& plan, const DeviceFacts& device) const {
    write_file(folder_ / "kernel.cl", plan.program().source.text());
    const auto [compiled, warnings] =
        run("clang -x cl -cl-std=CL1.2 -target nvptx64-nvidia-nvcl -O2 -Wall -Wno-unused-function "
            "-include '" CLGEMM_NVPTX_BUILTINS "' -S kernel.cl -o kernel.ptx");
    if (!compiled || !warnings.empty()) return "clang: " + warnings;

    std::string target = formatted("sm_{}", device.sm_version);
    std::string ptx = as_the_driver_writes(read_file(folder_ / "kernel.ptx"), target, plan);
    if (plan.program().reliance == Reliance::edited_ptx) ptx = runtime::retarget_to_sm_90a(ptx);
    // Away from the driver, ptxas allows more than 48 KiB of local memory only on sm_90a.
    if (plan.program().reliance != Reliance::inline_ptx) target = "sm_90a";
    write_file(folder_ / "kernel.ptx", ptx);
    const auto [assembled, notes] = run(formatted("ptxas -arch={} kernel.ptx", target));
    return assembled && notes.empty() ? "" : "ptxas: " + notes;
  }

 private:
  static std::string as_the_driver_writes(std::string ptx, const std::string& target,
                                          const Plan& plan) {
    ptx.replace(0, ptx.find(".address_size"),
                formatted(".version 8.3\n.target {}, texmode_independent\n", target));
    const std::size_t entry = ptx.find(".entry gemm");
    if (const std::size_t body = ptx.find('{', entry); ptx.find(".reqntid", entry) > body)
      ptx.insert(body, formatted(".reqntid {}, 1, 1\n", plan.product()->grid.items_per_group()));
    return ptx;
  }

  std::pair<bool, std::string> run(const std::string& command) const {
    const std::string line =
        formatted("cd '{}' && PATH=$PATH:/usr/local/cuda/bin && ({}) >log 2>&1",
                  folder_.path().string(), command);
    const bool succeeded = std::system(line.c_str()) == 0;
    return {succeeded, read_file(folder_ / "log")};
  }

  TemporaryFolder folder_;
};

/// Every type, and between them every order, alignment and kind of epilogue.
std::vector<Problem> samples() {
  std::vector<Problem> all{cube(4096, Type::bf16),
                           cube(1023, Type::f16),
                           cube(1024, Type::i8),
                           cube(1024, Type::f32, F32Math::tf32),
                           cube(512, Type::c32, F32Math::split),
                           cube(1024, Type::f64),
                           cube(1024, Type::c64)};
  all.push_back(product(16, 1024, 500000, Type::bf16));
  all.push_back(product(32, 32, 32, Type::f16, 65536));
  all.push_back(product(7, 4097, 4093, Type::f64));
  all[0].a.form.along_k = all[6].a.form.along_k = false;
  all[0].epilogue.activation = gelu;
  all[1].epilogue.activation = silu;
  all[2].epilogue.activation = relu;
  for (const int i : {0, 2, 4}) all[i].epilogue.bias = all[i].c.type;
  return all;
}

TEST_CASE("the wgmma kernels assemble after the PTX edit") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  for (const Problem& problem : samples()) {
    if (is_double(problem.a.type)) continue;
    const Plan plan = make_plans(problem, h100(), "wgmma").plans.at(0);
    INFO(name_of(problem.a.type) << ", " << plan.name);
    CHECK_EMPTY(assembler.assemble(plan, h100()));
  }
}

TEST_CASE("wgmma's other ways assemble and keep their products in flight") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  for (const char* way :
       {"tile_m=256,tile_n=176,skew=2,split_k=2,fix_up=1", "tile_m=192,tile_n=144,mirror=1",
        "tile_m=128,tile_n=192,teams=2,split_k=3,stream_k=132,fix_up=0"}) {
    const Plan plan =
        make_plans(cube(1032, Type::bf16), h100(), std::string("wgmma:") + way).plans.at(0);
    INFO(plan.name);
    CHECK_EMPTY(assembler.assemble(plan, h100()));
  }
}

TEST_CASE("wgmma assembles with groups and the matrices beside C, through the ring or gathered") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  Problem problem = cube(1024, Type::bf16);
  problem.groups = 5;
  problem.epilogue = {.activation = silu, .gate = true, .residual = true, .pre_activation = true};
  for (const char* name : {"wgmma:tile_m=128,tile_n=256", "wgmma:tile_m=64,tile_n=64,teams=2"})
    CHECK_EMPTY(assembler.assemble(make_plans(problem, h100(), name).plans.at(0), h100()));
}

TEST_CASE("wgmma assembles for fp8 and i8 with each kind of scale") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  std::vector<Problem> problems{scaled_product(4096, 4096, 4096, Type::e4m3, {1, 128}, {128, 128}),
                                scaled_product(4096, 4096, 4096, Type::e5m2, {}, {1}),
                                scaled_product(4096, 4096, 4096, Type::i8, {1}, {}),
                                scaled_product(24, 4096, 4095, Type::i8, {1, 128}, {1, 256})};
  problems[1].a.type = Type::e4m3;
  for (const Problem& problem : problems) {
    const Plan plan = make_plans(problem, h100(), "wgmma").plans.at(0);
    INFO(name_of(problem.b.type) << ", " << plan.name);
    CHECK_EMPTY(assembler.assemble(plan, h100()));
  }
}

TEST_CASE("the mma kernels assemble for each architecture") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  const int parity = GENERATE(0, 1);
  const DeviceFacts device = parity == 0 ? a100() : h100();
  for (int turn = 0; const Problem& problem : samples()) {
    if (turn++ % 2 != parity && sweep_factor() == 1) continue;
    const std::vector<Plan> plans = make_plans(problem, device, "mma").plans;
    const auto plan = std::ranges::find(plans, Reliance::inline_ptx, reliance_of);
    REQUIRE(plan != plans.end());
    INFO(device.name << ", " << name_of(problem.a.type) << ", " << plan->name);
    CHECK_EMPTY(assembler.assemble(*plan, device));
    if (plan != plans.begin()) CHECK_EMPTY(assembler.assemble(plans.front(), device));
  }
}

TEST_CASE("the tall kernels assemble for each architecture") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  std::vector<Problem> problems{
      product(500000, 40, 80, Type::bf16), product(24, 500000, 24, Type::f16),
      product(500000, 23, 24, Type::f64), product(500000, 16, 64, Type::i8)};
  problems[0].epilogue = {Type::f32, gelu};
  for (int turn = 0; const Problem& problem : problems) {
    const DeviceFacts device = turn++ % 2 == 0 ? a100() : h100();
    const Plan plan = make_plans(problem, device, "tall:warps=2").plans.at(0);
    INFO(device.name << ", " << name_of(problem.a.type) << ", " << plan.name);
    CHECK_EMPTY(assembler.assemble(plan, device));
  }
}

TEST_CASE("the qmma kernels assemble for each format and architecture") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  int turn = 0;
  for (const Type weights : {Type::q4_0, Type::q8_0, Type::q4_k, Type::q5_k, Type::q6_k,
                             Type::mxfp4, Type::e4m3, Type::e5m2, Type::i8}) {
    const DeviceFacts device = turn % 2 == 0 ? a100() : h100();
    Problem problem =
        layer(turn % 4 < 2 ? 8 : 1, std::array{Type::bf16, Type::f32, Type::f16}.at(turn % 3),
              weights, turn % 4 == 0 ? 8 : 0);
    problem.a.form.pitched = problem.b.form.pitched = turn % 4 != 1;
    if (weights == Type::e4m3) problem.b.scaling = {128, 128};
    const Plan plan =
        make_plans(problem, device,
                   formatted("qmma:tile_wide=32,warps_k=2,stages=2,split_k={}", 1 + turn++ % 2))
            .plans.at(0);
    INFO(device.name << ", " << name_of(weights) << ", " << plan.name);
    CHECK_EMPTY(assembler.assemble(plan, device));
  }
}

TEST_CASE("the ffma kernels assemble with operands turned, kept and unaligned") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  Problem problem = GENERATE(cube(4096), product(500000, 32, 64), product(63, 63, 100001));
  if (problem.n == 32) problem.epilogue = {Type::f32, relu};
  const DeviceFacts device = problem.n == 32 ? a100() : h100();
  const Plan plan = make_plans(problem, device, "ffma").plans.at(0);
  INFO(plan.name);
  CHECK_EMPTY(assembler.assemble(plan, device));
}

TEST_CASE("the assembler rejects the wgmma kernel on an older target") {
  const Assembler assembler;
  if (!assembler.installed()) SKIP_TEST("clang or ptxas is not installed");
  Plan plan =
      make_plans(cube(64, Type::bf16), h100(), "wgmma:tile_m=64,tile_n=64,stages=2").plans.at(0);
  plan.program().reliance = Reliance::inline_ptx;
  CHECK_CONTAINS(assembler.assemble(plan, a100()), "requires .target sm_90");
}

}  // namespace
}  // namespace clgemm::engine
