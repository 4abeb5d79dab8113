#include "exercise/small_tiles.hpp"
#include "gemm/list.hpp"
#include "problems.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"

#include <set>

namespace clgemm::engine {
namespace {

using namespace test;

TEST_CASE("a CPU gets vectors of its own width") {
  CHECK_CONTAINS(best(cube(1024), pocl(16, 16, 2 << 20)).name, "packed:width=16,");
  CHECK_CONTAINS(best(cube(1024), pocl(8, 2, 512 << 10)).name,
                 "packed:width=8,micro_m=6,micro_n=16,");
  CHECK_CONTAINS(best(cube(1024, Type::f64), pocl(8, 2, 512 << 10)).name, "packed:width=4,");
  CHECK_CONTAINS(best(cube(1024, Type::c64), pocl(4, 4, 32 << 10)).name, "packed:width=2,");
}

TEST_CASE("the selftest's small plans suit every type and width of vector") {
  for (const int width : {4, 8, 16}) {
    for (const Type type : input_types) {
      for (const char* family : {"packed", "skinny", "tiled"}) {
        INFO(width << " wide, " << name_of(type) << ", " << family);
        CHECK_NOTHROW(make_plans(cube(9, type), pocl(width, 2, 32 << 10),
                                 exercise::with_small_tiles(family)));
      }
    }
  }
}

TEST_CASE("every type and order fits every size of local memory") {
  for (const int width : {4, 8, 16}) {
    for (const Index kib : {32, 48, 64, 128, 256, 512, 1024, 1280, 2048, 32768}) {
      for (const Type type : input_types) {
        Problem problem = cube(1000, type);
        for (const int form : {0, 1, 2, 3}) {
          problem.a.form.along_k = form % 2 == 0;
          problem.c_readable = form / 2 == 0;
          INFO(width << " wide, " << kib << " KiB, " << name_of(type) << ", form " << form);
          CHECK_NOTHROW(make_plans(problem, pocl(width, 8, kib << 10), "packed"));
        }
      }
    }
  }
}

TEST_CASE("a large product keeps all cores busy and a tiny one wakes only one") {
  const Index cores = GENERATE(2, 6, 16, 64);
  const DeviceFacts device = pocl(8, cores, 512 << 10);
  const Index groups = best(cube(2048), device).product()->grid.groups[0];
  const Index slots = (groups + cores - 1) / cores * cores;
  CHECK(groups * 10 >= slots * 9);
  CHECK(best(cube(16), device).product()->grid.groups[0] == 1);
}

TEST_CASE("a GPU gets tiles that fill it and hears why packed declined") {
  const Offer offer = make_plans(cube(4096), h200());
  CHECK_CONTAINS(offer.plans.at(0).name, "ffma:tile_m=128,tile_n=128,");
  CHECK(offer.refusals.at(0).name == "packed");
  CHECK(offer.refusals.at(0).reason == "it is for CPUs");
  CHECK(best(cube(512), h200()).product()->grid.groups[0] >= 64);
}

TEST_CASE("a list is only as aligned as all of its entries") {
  const std::vector<ListEntry> entries{
      {.offsets = {3, 5, 0}}, {.offsets = {11, 5, 64}}, {.offsets = {-1, 5, 130}}};
  const Problem whole = List{entries}.whole(cube(8, Type::bf16));
  CHECK(whole.a.form == Form{.along_k = true, .aligned = true});
  CHECK(whole.b.form == Form{.aligned = true, .shared = true, .pitched = true});
  CHECK(whole.c.form == Form{.along_k = true});
}

TEST_CASE("a family that takes no lists is not given one") {
  Problem problem = cube(1024, Type::bf16);
  problem.listed = true;
  CHECK(best(problem, h100()).name.starts_with("mma"));
  CHECK_CONTAINS(refusal_of(problem, h100(), "wgmma"), "it takes no lists");
}

TEST_CASE("large unaligned operands are repacked and the next plan needs no scratch") {
  const Offer offer = make_plans(cube(4095), t4());
  CHECK((repacks(offer.plans.at(0), Operand::a) && repacks(offer.plans.at(0), Operand::b)));
  const auto next = std::ranges::find(offer.plans, 0, &Plan::scratch_bytes);
  REQUIRE(next != offer.plans.end());
  CHECK(next->name.starts_with("tiled"));
  CHECK(best(cube(63), t4()).scratch_bytes() == 0);
}

TEST_CASE("every plan keeps to the limits of the device and the last needs nothing") {
  DeviceFacts device = h200();
  device.max_group_size = GENERATE(1, 64, 256);
  device.local_memory = GENERATE(0, 16 << 10);
  for (const Type type : input_types) {
    const Offer offer =
        make_plans({3, 1000, 2048, 1, {type}, {type}, {cube(1, type).c.type}}, device);
    for (const Plan& plan : offer.plans)
      CHECK(plan.product()->grid.items_per_group() <= device.max_group_size);
    REQUIRE(!offer.plans.empty());
    CHECK(offer.plans.back().name == "plain:group_m=1,group_n=1");
  }
}

TEST_CASE("a runtime that cuts loops short is given no sum that it would not finish") {
  DeviceFacts llvmpipe = pocl(1, 1, 32 << 10);
  llvmpipe.loop_limit = 65535;
  CHECK(best({64, 64, 1000}, llvmpipe).name.starts_with("tiled"));
  CHECK(best({64, 64, 60000}, llvmpipe).name.starts_with("plain"));
  const Offer none = make_plans({64, 64, 70000}, llvmpipe);
  CHECK(none.plans.empty());
  CHECK_CONTAINS(none.refusals.back().reason, "cuts loops short after 65535 turns");
  CHECK(make_plans({.m = 4096, .k = 64000, .groups = 4096}, llvmpipe).plans.empty());
}

TEST_CASE("a program does not depend on the sizes") {
  const DeviceFacts device = GENERATE(h200(), pocl(8, 2, 512 << 10));
  for (Index size = 4; size <= 8192; size += 84) {
    const Plan plan = best(cube(size), device);
    INFO(size << ", " << plan.name);
    CHECK((make_plans(cube(1004), device, plan.name).plans.at(0).program().source ==
           plan.program().source));
  }
}

TEST_CASE("forcing the name of a plan gives that plan") {
  const DeviceFacts device = GENERATE(h200(), pocl(16, 16, 2 << 20));
  for (const Plan& plan : make_plans(cube(1001), device).plans) {
    const Offer forced = make_plans(cube(1001), device, plan.name);
    REQUIRE(forced.plans.size() == 1);
    CHECK(forced.plans[0].name == plan.name);
    CHECK((forced.plans[0].program().source == plan.program().source));
  }
}

TEST_CASE("extents past 2^31 still find a plan") {
  const DeviceFacts device = GENERATE(h200(), pocl(8, 2, 512 << 10));
  constexpr Index huge = Index{1} << 40;
  for (const Problem& problem :
       {Problem{huge, 2, 2}, Problem{2, huge, 2}, Problem{2, 2, huge}, Problem{2, 2, 2, huge}}) {
    const runtime::Grid grid = best(problem, device).product()->grid;
    for (int axis = 0; axis < 3; ++axis)
      CHECK(grid.groups.at(axis) * grid.group_size.at(axis) <= INT32_MAX);
  }
}

}  // namespace
}  // namespace clgemm::engine
