// The tuning file as released. clgemm-cli tune wrote released/0.1.json on three devices, and every
// later version must read it: never change it.
#include "gemm/plan_name.hpp"
#include "gemm/problems.hpp"
#include "gemm/tuning/tuning.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"
#include "support/temporary.hpp"

#include <nlohmann/json.hpp>

namespace clgemm::test {
namespace {

using engine::Problem;

const std::filesystem::path released = CLGEMM_RELEASED "/0.1.json";

DeviceFacts epyc() {
  DeviceFacts device = pocl(16, 2, 1 << 20);
  device.name = "pthread-skylake-avx512-AMD EPYC";
  return device;
}

DeviceFacts small_device(const char* name, const char* platform, DeviceKind kind, Index units) {
  return {.name = name,
          .platform = platform,
          .kind = kind,
          .compute_units = units,
          .max_group_size = 1024,
          .max_group_extents = {1024, 1024, 1024},
          .local_memory = 32 << 10,
          .has_f64 = kind == DeviceKind::gpu};
}

DeviceFacts oclgrind() {
  return small_device("Oclgrind Simulator", "Oclgrind", DeviceKind::gpu, 1);
}
DeviceFacts llvmpipe() {
  return small_device("llvmpipe (LLVM 15.0.6, 256 bits)", "rusticl", DeviceKind::cpu, 8);
}

engine::TunedDevice identity_of(const DeviceFacts& device) {
  return {device.name, device.platform, device.reported_units};
}

/// As a call has it: a single matrix serves its whole batch.
Problem single(Index m, Index n, Index k, Type type = Type::f32) {
  Problem problem = product(m, n, k, type);
  problem.a.form.shared = problem.b.form.shared = problem.c.form.shared = true;
  return problem;
}

struct Tuned {
  DeviceFacts device;
  Problem problem;
  const char* plan;
};

/// The calls that were tuned, and what won.
std::vector<Tuned> all_tuned() {
  Problem transposed = single(700, 3, 512, Type::f64);
  transposed.a.form.along_k = false;
  Problem layer = single(200, 130, 96, Type::bf16);
  layer.c.type = Type::f32;
  layer.epilogue.bias = Type::f32;
  layer.epilogue.activation = Activation::gelu;
  Problem batch = product(4, 4, 5, Type::c32, 10);
  batch.b.form.shared = true;
  batch.math = F32Math::tf32;
  Problem quantised = single(64, 64, 64, Type::i8);
  quantised.b.form.along_k = true;
  quantised.epilogue.activation = Activation::relu;

  const char* packed =
      "packed:width=16,micro_m=6,micro_n=64,block_m=6,block_n=512,block_k=256,carry_m=0,split_k=1";
  const char* teams =
      "tiled:tile_m=16,tile_n=16,tile_k=8,item_m=4,item_n=4,teams=4,split_k=1,repack_a=0,repack_b="
      "0";
  return {{epyc(), single(256, 192, 320), packed},
          {epyc(), transposed,
           "direct:width=8,wide_a=1,micro_narrow=6,micro_wide=32,block_narrow=96,block_wide=512,"
           "block_k=128,pass_k=32,split_k=1"},
          {epyc(), layer, packed},
          {oclgrind(), single(32, 48, 16, Type::f16),
           "tiled:tile_m=32,tile_n=32,tile_k=16,item_m=4,item_n=4,teams=1,split_k=1,repack_a=0,"
           "repack_b=0"},
          {oclgrind(), single(2, 64, 128, Type::c64),
           "skinny:tile_m=1,tile_n=8,tile_k=128,share=2,lanes_k=32,split_k=1"},
          {oclgrind(), single(1, 16, 2048),
           "skinny:tile_m=1,tile_n=16,tile_k=512,share=4,lanes_k=32,split_k=1"},
          {oclgrind(), batch, teams},
          {oclgrind(), single(20, 20, 4), teams},
          {llvmpipe(), quantised, "plain:group_m=1,group_n=1"}};
}

/// A later version may add parameters, but must keep the meaning of these.
void check_settings(const std::string& name, std::string_view wanted) {
  const auto plan = engine::PlanName::parse(name), old = engine::PlanName::parse(wanted);
  CHECK(plan.family == old.family);
  for (const auto& setting : old.settings) {
    INFO(setting.parameter << " in " << name);
    CHECK(std::ranges::any_of(plan.settings, [&](const auto& own) {
      return own.parameter == setting.parameter && own.value == setting.value;
    }));
  }
}

void check_all_serve(const std::filesystem::path& file) {
  for (const Tuned& tuned : all_tuned()) {
    INFO(tuned.plan);
    const engine::Tuning tuning(file, tuned.device);
    CHECK(tuning.complaints().empty());
    engine::Offer offer;
    const engine::Record* record = tuning.advise(tuned.problem, offer);
    REQUIRE(record != nullptr);
    CHECK(engine::describe(record->problem) == engine::describe(tuned.problem));
    check_settings(offer.plans.at(0).name, tuned.plan);
  }
}

TEST_CASE("the released file opens whole") {
  std::vector<engine::Record> records;
  for (const DeviceFacts& device : {epyc(), oclgrind(), llvmpipe()}) {
    const auto contents = engine::TuningFile(released).read(identity_of(device));
    CHECK(contents.complaints.empty());
    records.insert(records.end(), contents.records.begin(), contents.records.end());
  }
  REQUIRE(records.size() == all_tuned().size());
  CHECK(records[0].seconds == 0.0004444);
  CHECK(records[0].model_seconds == 0.0004444);
  CHECK(records[0].model_plan == all_tuned()[0].plan);
}

TEST_CASE("each record of the released file serves its own device and no other") {
  check_all_serve(released);
  for (Tuned tuned : all_tuned()) {
    ++tuned.device.reported_units;
    engine::Offer offer;
    CHECK(engine::Tuning(released, tuned.device).advise(tuned.problem, offer) == nullptr);
  }
}

TEST_CASE("saving into a copy of the released file keeps every record") {
  const TemporaryFolder folder;
  const std::filesystem::path copy = folder / "tuning.json";
  write_file(copy, read_file(released));
  for (const DeviceFacts& device : {llvmpipe(), h200()})
    engine::TuningFile(copy).save(identity_of(device), {single(9, 9, 9), "plain", 1, "plain", 1});

  const auto changes = nlohmann::json::diff(nlohmann::json::parse(read_file(released)),
                                            nlohmann::json::parse(read_file(copy)));
  INFO(changes.dump());
  CHECK(changes.size() == 2);
  for (const auto& change : changes) CHECK(change["op"] == "add");
  check_all_serve(copy);
}

/// Each is like `plain` but for one thing that release 0.1 does not know.
std::vector<Problem> extensions_of(const Problem& plain) {
  std::vector<Problem> all;
  all.emplace_back(plain).b.type = Type::f16;
  all.emplace_back(plain).b.type = Type::q4_0;
  all.emplace_back(plain).c.type = Type::bf16;
  for (const engine::Scaling scaling : {engine::Scaling{0, 0}, {1, 0}, {1, 128}, {128, 128}})
    all.emplace_back(plain).b = {Type::e4m3, plain.b.form, 128, scaling};
  all.emplace_back(plain).epilogue.gate = true;
  all.emplace_back(plain).epilogue.residual = true;
  all.emplace_back(plain).epilogue.pre_activation = true;
  all.emplace_back(plain).b.form.in_panels = true;
  all.emplace_back(plain).groups = 8;
  all.back().b.form.shared = false;
  return all;
}

TEST_CASE("a record of what the release lacks is where it cannot see it, and serves only its own") {
  const TemporaryFolder folder;
  const std::filesystem::path copy = folder / "tuning.json";
  write_file(copy, read_file(released));
  Problem plain = single(64, 256, 512);
  plain.b.form.along_k = true;
  const std::vector<Problem> problems = extensions_of(plain);
  const engine::TuningFile file(copy);
  for (const Problem& problem : problems)
    file.save(identity_of(epyc()), {problem, "plain", 1, "plain", 1});

  // Release 0.1 passes over keys that it does not know, and keeps them.
  const auto changes = nlohmann::json::diff(nlohmann::json::parse(read_file(released)),
                                            nlohmann::json::parse(read_file(copy)));
  REQUIRE(changes.size() == 1);
  CHECK(changes[0]["path"] == "/devices/0/extended_gemm");
  CHECK(changes[0]["value"].size() == problems.size());

  const DeviceFacts device = epyc();
  const engine::Tuning tuning(copy, device);
  CHECK(tuning.complaints().empty());
  engine::Offer offer;
  CHECK(tuning.advise(plain, offer) == nullptr);
  for (const Problem& problem : problems) {
    INFO(engine::describe(problem).dump());
    const engine::Record* record = tuning.advise(problem, offer);
    REQUIRE(record != nullptr);
    CHECK(record->problem == problem);
  }
}

TEST_CASE("the released names of plans for tensor cores are still plans") {
  for (const char* name : {"wgmma:tile_m=128,tile_n=256,stages=4,boxes=2,held=4,flush=4,split_k=1,"
                           "repack_a=0,repack_b=0",
                           "mma:tile_m=128,tile_n=128,tile_k=64,warp_m=64,warp_n=64,stages=3,isa="
                           "80,teams=1,split_k=1,repack_a=0,repack_b=0"}) {
    const engine::Offer offer = engine::make_plans(cube(4096, Type::bf16), h200(), name);
    check_settings(offer.plans.at(0).name, name);
  }
}

}  // namespace
}  // namespace clgemm::test
