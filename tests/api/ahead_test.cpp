// Building programs ahead of their first use.
#include "support/catch.hpp"
#include "support/layer.hpp"

#include <thread>

namespace clgemm::test {
namespace {

std::uint64_t programs_of(const Rig& rig) {
  const Statistics statistics = rig.handle.statistics();
  return statistics.programs_built + statistics.programs_loaded;
}

GemmCall without_buffers(const Layer& layer) {
  GemmCall call{layer.spec.alpha, layer.a, layer.b, layer.spec.beta, layer.c, layer.options};
  call.a.buffer = call.b.buffer = call.c.buffer = nullptr;
  return call;
}

}  // namespace

TEST_CASE("calls that were built ahead build nothing, and share their programs") {
  Rig rig;
  std::vector<std::thread::id> tellers;
  rig.handle.set_log_callback(
      [&](LogLevel, const std::string&) { tellers.push_back(std::this_thread::get_id()); });
  const Layer plain(rig, {.m = 9, .n = 21, .k = 64, .plan = "plain", .b = Type::q4_0});
  const Layer wide(rig, {.m = 9, .n = 21, .k = 64, .b = Type::q4_0, .c_by_rows = false});
  build_ahead(rig.handle, {without_buffers(plain), without_buffers(wide), without_buffers(plain)});
  const Statistics ahead = rig.handle.statistics();
  CHECK(programs_of(rig) >= 2);
  CHECK(ahead.scratch_bytes == 0);
  CHECK(tellers.size() >= 2);
  CHECK(tellers == std::vector(tellers.size(), std::this_thread::get_id()));

  plain.run();
  wide.run();
  // Loading and proving count too.
  CHECK(rig.handle.statistics().build_seconds == ahead.build_seconds);
}

TEST_CASE("building ahead leaves the buffers and the events of its calls alone") {
  const Rig rig;
  const Layer layer(rig, {.m = 5, .n = 6, .k = 7, .plan = "plain", .beta = 1});
  cl::Event done;
  GemmOptions options = layer.options;
  options.done = &done;
  build_ahead(rig.handle, {{1, layer.a, layer.b, 1, layer.c, options}});
  CHECK(done() == nullptr);
  layer.run();
}

TEST_CASE("a bad call in a list to build ahead is named, before anything is built") {
  const Rig rig;
  const Matrix square = row_major<float>(nullptr, 8, 8), wide = row_major<float>(nullptr, 8, 9);
  const GemmCall good{1, square, square, 0, square};
  const Error shape = error_of([&] {
    build_ahead(rig.handle, {good, good, {1, square, wide, 0, square}});
  });
  CHECK(shape.status() == Status::invalid_shape);
  CHECK(shape.operand() == "C");
  CHECK_CONTAINS(std::string(shape.what()), "call 2: C: it is 8 x 8");
  const Error plan = error_of([&] {
    build_ahead(rig.handle, {good, {1, square, square, 0, square, {.plan = "plane"}}});
  });
  CHECK(plan.status() == Status::plan_refused);
  CHECK_CONTAINS(std::string(plan.what()), "call 1: ");
  CHECK(programs_of(rig) == 0);

  CHECK(clgemm_build_ahead(rig.handle.get(), 0, nullptr) == CLGEMM_SUCCESS);
  CHECK(clgemm_build_ahead(rig.handle.get(), 1, nullptr) == CLGEMM_INVALID_ARGUMENT);
  const clgemm_gemm_call unset{};
  CHECK(clgemm_build_ahead(rig.handle.get(), 1, &unset) == CLGEMM_INVALID_ARGUMENT);
  CHECK_CONTAINS(std::string(clgemm_last_error()->message), "call 0: A: the view is null");
}

}  // namespace clgemm::test
