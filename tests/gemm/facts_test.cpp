// Files of facts, and what the planner makes of the recorded ones.
#include "gemm/facts_json.hpp"
#include "gemm/hardware.hpp"
#include "problems.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

#include <nlohmann/json.hpp>

namespace clgemm::engine {
namespace {

using namespace test;

std::string refusal_of_facts(const std::string& json) {
  try {
    return "none: " + read_facts(json).name;
  } catch (const Error& error) {
    CHECK(error.status() == Status::invalid_argument);
    return error.what();
  }
}

void check_plans_fit(const DeviceFacts& device) {
  for (const Type type : input_types) {
    if (!device.supports(type)) continue;
    for (const auto& [m, n, k] : {Extents{1, 1, 1},
                                  {4096, 4096, 4096},
                                  {1001, 515, 259},
                                  {3, 9000, 4100},
                                  {9000, 8, 4096},
                                  {40, 40, 300001}}) {
      INFO(device.name << ", " << name_of(type) << ", " << m << " x " << n << " x " << k);
      const Problem problem = product(m, n, k, type);
      const Offer offer = make_plans(problem, device);
      REQUIRE(!offer.plans.empty());
      CHECK(make_plans(problem, device, offer.plans[0].name).plans.at(0).name ==
            offer.plans[0].name);
      CHECK((m == 1 || family_of(offer.plans[0]) != "plain"));
      for (const Plan& plan : offer.plans) {
        CHECK(std::isfinite(plan.cost));
        for (const Step& step : plan.steps)
          CHECK(step.grid.items_per_group() <= device.max_group_size);
      }
    }
  }
}

TEST_CASE("every recorded device has plans that fit it, for every type that it supports") {
  const std::vector<DeviceFacts> devices = recorded_devices();
  REQUIRE(devices.size() >= 10);
  for (const DeviceFacts& device : devices) check_plans_fit(device);
}

TEST_CASE("a GPU finds its row of the table, and only NVIDIA's own driver is known") {
  for (const auto& [file, row] : {std::pair("adreno_750", "Adreno"),
                                  {"apple_m1", "Apple"},
                                  {"arc_a770", "Xe-HPG"},
                                  {"arc_b580", "Xe2"},
                                  {"instinct_mi300x", "CDNA"},
                                  {"iris_xe", "Xe-LP"},
                                  {"mali_g610", "Mali Valhall"},
                                  {"radeon_rx_6800_xt", "RDNA 1 and 2"},
                                  {"radeon_rx_7900_xtx", "RDNA 3"},
                                  {"radeon_rx_9070_xt", "RDNA 4"}}) {
    const Gpu& gpu = gpu_of(recorded_device(file));
    CHECK(gpu.name == row);
    CHECK(!gpu.is_known);
    CHECK(gpu.resident_groups(64, 32, 0) > 1);
  }
  for (const DeviceFacts& device : {h200(), a100(), rtx_4090(), t4()})
    CHECK(gpu_of(device).is_known);
  CHECK(gpu_of(t4()).resident_groups(256, 16, 0) == 4);
  CHECK(gpu_of(rtx_4090()).resident_groups(256, 16, 0) == 6);
  const Gpu& zink = gpu_of({.name = "zink Vulkan 1.4(NVIDIA H200 (NVIDIA_PROPRIETARY))"});
  CHECK(!zink.is_known);
  CHECK(zink.memory_rate == gpu_of(h200()).memory_rate);
  CHECK(gpu_of({.name = "PowerVR"}).name == "unknown");
}

TEST_CASE("only Intel's own compiler is told to double the registers") {
  const auto doubles = [](const DeviceFacts& device) {
    return std::ranges::any_of(make_plans(cube(4096), device).plans, [](const Plan& plan) {
      return contains(plan.program().source.options(), "-cl-intel");
    });
  };
  DeviceFacts arc = recorded_device(GENERATE("arc_a770", "arc_b580"));
  CHECK(doubles(arc));
  arc.platform = "rusticl";
  CHECK(!doubles(arc));
}

TEST_CASE("facts survive a round trip, alone or in a report") {
  const DeviceFacts odd{.name = "a \"name\"\n",
                        .vendor = "v",
                        .version = "w",
                        .driver = "d",
                        .platform = "p",
                        .platform_version = "q",
                        .kind = DeviceKind::cpu,
                        .compute_units = 2,
                        .reported_units = 3,
                        .max_group_size = 4,
                        .max_group_extents = {5, 6, 7},
                        .local_memory = 8,
                        .global_memory = Index{9} << 32,
                        .max_allocation = 10,
                        .vector_width = 11,
                        .sm_version = 12,
                        .architecture = "a",
                        .sub_group_size = 13,
                        .matrix_unit = MatrixUnit::xmx,
                        .dot_product = DotProduct::arm,
                        .instructions = {"i", "j"},
                        .processor = "c",
                        .loop_limit = 14,
                        .needs_widest_grid_first = true,
                        .emulates_local_memory = true,
                        .has_f16 = true,
                        .has_f64 = true,
                        .has_fma = true,
                        .has_out_of_order_queues = true,
                        .why_unusable = "u"};
  std::vector<DeviceFacts> devices = recorded_devices();
  devices.push_back(odd);
  for (const DeviceFacts& device : devices) {
    const std::string json = write_facts(device);
    INFO(json);
    for (const std::string& whole :
         {json, R"({"device":)" + json + '}', R"({"devices":[)" + json + "]}"})
      CHECK((read_facts(whole) == device));
  }
  CHECK(recorded_device("radeon_rx_7900_xtx").matrix_unit == MatrixUnit::wmma_gfx11);
  CHECK(recorded_device("arc_a770").compute_units == 32);
  CHECK(recorded_device("arc_a770").reported_units == 512);
}

TEST_CASE("bad facts are refused with the cause") {
  const std::string good = write_facts(recorded_device("apple_m1"));
  for (const auto& [key, value, cause] :
       {std::tuple("name", "7", "must be a string"),
        {"kind", R"("GPU")", "must be one of cpu, gpu, other"},
        {"fma", "1", "must be true or false"},
        {"multiprocessors", "0", "must be from 1 to 65536, not 0"},
        {"multiprocessors", "8.5", "must be a whole number"},
        {"sm_version", "4294967296", "must be from 0 to"},
        {"global_memory", "18446744073709551615", "must be from 1 to"},
        {"local_memory", "-1", "must be from 0 to"},
        {"max_group_extents", "[256, 256]", "must be three whole numbers"},
        {"max_group_extents", "[256, 0, 256]", "must be from 1 to"}}) {
    auto facts = nlohmann::json::parse(good);
    facts[key] = nlohmann::json::parse(value);
    const std::string quoted = '"' + std::string(key) + "\" ";
    CHECK_CONTAINS(refusal_of_facts(facts.dump()), quoted + cause);
    facts.erase(key);
    CHECK_CONTAINS(refusal_of_facts(facts.dump()), quoted + "is missing");
  }
  auto numbered = nlohmann::json::parse(good);
  numbered["instructions"] = {"avx2", 512};
  CHECK_CONTAINS(refusal_of_facts(numbered.dump()), "must be a list of strings");
  CHECK_CONTAINS(refusal_of_facts(good.substr(0, 40)), "parse error");
  CHECK_CONTAINS(refusal_of_facts("[]"), "must be an object");
  CHECK_CONTAINS(refusal_of_facts(R"({"devices":[{},{}]})"), "must hold one device, not 2");
  CHECK_CONTAINS(refusal_of_facts(std::string(100000, '[')), "nested too deeply");
}

TEST_CASE("a tile can be forced on a GPU whose own shapes are all smaller") {
  const DeviceFacts mali = recorded_device("mali_g610"), m1 = recorded_device("apple_m1");
  CHECK_CONTAINS(test::best(test::cube(1001), mali).name, "item_m=4");
  CHECK_CONTAINS(test::refusal_of(test::cube(1001), mali, "tiled:tile_m=64,tile_n=32"), "none: ");
  CHECK_CONTAINS(test::refusal_of(test::cube(1001, Type::c32), m1, "skinny:tile_m=16,tile_n=64"),
                 "none: ");
}

TEST_CASE("a large tile that is forced gets no teams from a small one") {
  for (const Plan& plan : make_plans(test::cube(4096), test::h200(),
                                     "tiled:tile_m=128,tile_n=128,tile_k=8,item_m=16,item_n=8")
                              .plans)
    CHECK_CONTAINS(plan.name, "teams=1");
}

}  // namespace
}  // namespace clgemm::engine
