#include "host/device/tiling.hpp"

#include "host/trial.hpp"
#include "support/catch.hpp"

#include <dlfcn.h>

#include <list>

using namespace clgemm;
using namespace clgemm::host;
using namespace clgemm::host::device;

TEST_CASE("the steps of all tiles, done in order, are the call") {
  if (test::system_blas() == nullptr) SKIP_TEST("there is no libblas.so.3");
  std::mt19937 dice(1);
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (const Routine routine : test::routines_for(type)) {
      for (int round = 0; round < 300 * test::sweep_factor(); ++round) {
        const test::Trial trial(dice, routine, type, 0, 14);
        const Call call = to_call(trial.arguments()).value();
        const Index edge = 1 + round % 7;
        const Tiling tiling(call, edge, 9 + round % 5 * 20);
        Index longest = 0;
        for (const Tile tile : call.changes_c() ? tiling.tiles() : std::vector<Tile>{}) {
          for (const Call& step : tiling.steps(tile)) {
            longest = std::max({longest, step.c.rows, step.c.cols, step.depth()});
            const Symbol symbol{round % 2 == 0 ? Interface::fortran : Interface::cblas,
                                step.routine, type};
            run_on_system(dlsym(test::system_blas(), symbol.name().data()), symbol.interface, step);
          }
        }
        CHECK(longest <= edge);
        CHECK_EMPTY(trial.fault());
      }
    }
  }
}

TEST_CASE("a product that does not fit sends few of its blocks twice") {
  constexpr int n = 20, room = 200;
  std::vector<float> a(std::size_t{n} * n), b = a, c = a;
  const Call call = to_call({.routine = Routine::gemm,
                             .type = Type::f32,
                             .m = n,
                             .n = n,
                             .k = n,
                             .alpha = 1,
                             .a = {a.data(), n},
                             .b = {b.data(), n},
                             .c = {c.data(), n}})
                        .value();
  const Tiling tiling(call, 1, room);
  std::list<Block> recent;
  int uploads = 0;
  for (const Tile tile : tiling.tiles()) {
    for (const Call& step : tiling.steps(tile)) {
      for (const Block& block : {step.c, step.a.block, step.b.block}) {
        uploads += recent.remove(block) == 0 && block != step.c;
        recent.push_front(block);
        if (recent.size() > room) recent.pop_back();
      }
    }
  }
  // A once, and B once for each of three bands. Row by row, it would be B twenty times.
  CHECK(uploads == 4 * n * n);
}
