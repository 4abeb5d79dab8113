// At ten times the usual scale, OpenCL calls, programs and memory grow only as the work does.
#include "core/text.hpp"
#include "stress/job.hpp"
#include "stress/layer.hpp"
#include "support/temporary.hpp"

namespace clgemm::test {
namespace {

using Calls = std::map<std::string_view, Index>;

Calls calls_of(const std::function<void()>& work) {
  Calls calls;
  const Pretending counting({.before = [&](std::string_view function) {
    ++calls[function];
    ++calls["all"];
    return CL_SUCCESS;
  }});
  work();
  return calls;
}

Calls calls_of(const Rig& rig, const Job& job) {
  return calls_of([&] { CHECK(job.run(rig.handle, rig.queue)); });
}

TEST_CASE("ten times the size or the batch takes the same program and the same calls") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Rig rig;
  const Spec usual{.m = 33, .n = 35, .k = 131, .plan = three_launches, .batch = 10};
  const Calls calls = calls_of(rig, Job(rig, usual));
  const Statistics before = rig.handle.statistics();
  CHECK(calls.at("clEnqueueNDRangeKernel") == 3);
  for (Index Spec::*extent : {&Spec::m, &Spec::n, &Spec::k, &Spec::batch}) {
    Spec large = usual;
    large.*extent *= 10;
    CHECK(calls_of(rig, Job(rig, large)) == calls);
  }
  const Statistics after = rig.handle.statistics();
  CHECK(after.programs_built + after.programs_loaded == 1);
  // Blocks are powers of two.
  CHECK(after.scratch_bytes <= 16 * before.scratch_bytes);
}

TEST_CASE("a list of ten times the entries takes the same launches") {
  const Rig rig;
  SKIP_IF_SIMULATED();
  const auto measure = [&](Index entries) {
    const exercise::Spec list{.routine = "gemm_list", .m = 3, .n = 4, .k = 5, .batch = entries};
    const Calls calls = calls_of(rig, Job(rig, list));
    return std::pair(calls.at("clEnqueueNDRangeKernel"), rig.handle.statistics().scratch_bytes);
  };
  const auto [launches, scratch] = measure(300);
  const auto [more_launches, more_scratch] = measure(3000);
  CHECK(more_launches == launches);
  CHECK(more_scratch <= 16 * scratch);
}

/// Products of ones in the same buffers, all of another shape and all with the same program.
struct Shapes {
  void multiply(Index count) const {
    for (Index i = 0; i < count; ++i) {
      const Index m = 2 + i % 16, n = 2 + i / 16 % 16, k = 2 + i / 256;
      gemm(rig.handle, 1, ones.a.view().block(0, 0, m, k), ones.b.view().block(0, 0, k, n), 0,
           ones.c.view().block(0, 0, m, n), {.plan = "plain"});
      REQUIRE(ones.download().at(0, m - 1, n - 1).real() == k);
    }
  }

  Shapes() {
    ones.a.set_all(1);
    ones.b.set_all(1);
    ones.upload();
  }

  Rig rig;
  Product ones{rig, {17, 17, 17}};
};

TEST_CASE_METHOD(Shapes, "ten times the shapes that a handle remembers take no more memory") {
  SKIP_IF_SIMULATED();
  multiply(1);
  const Census census;
  const Index empty = heap_in_use();
  multiply(256);
  const Index full = heap_in_use();
  const std::size_t kernels = census.changes().size();
  multiply(2560);
  CHECK(heap_in_use() - empty < 2 * (full - empty));
  // The first shape's kernel may have given way to another, which makes two changes.
  CHECK(census.changes().size() <= kernels + 2);
  const Statistics statistics = rig.handle.statistics();
  CHECK(statistics.programs_built + statistics.programs_loaded == 1);
}

TEST_CASE_METHOD(Shapes, "a cycle of a few more shapes than that finds most of them planned") {
  SKIP_IF_SIMULATED();
  multiply(280);
  CHECK(calls_of([&] { multiply(280); })["clCreateKernel"] < 100);
}

TEST_CASE("ten times the calls in flight ask OpenCL ten times as much") {
  if (!has_out_of_order_queues()) SKIP_TEST("the device has no out-of-order queues");
  const Rig rig(out_of_order);
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const Job job(rig, Spec{9, 10, 70, three_launches});
  const auto block = rig.handle.statistics().scratch_bytes;
  const auto measure = [&](Index count) {
    job.restore(rig.queue).wait();
    cl::UserEvent gate(rig.context);
    const Calls calls = calls_of([&] {
      for (Index i = 0; i < count; ++i) job.enqueue(rig.handle, {.wait_for = {gate}});
    });
    CHECK(rig.handle.statistics().scratch_bytes == block);
    gate.setStatus(CL_COMPLETE);
    rig.queue.finish();
    CHECK(job.is_right(rig.queue));
    return calls.at("all");
  };
  const Index usual = measure(100);
  CHECK(measure(1000) < 13 * usual);
}

TEST_CASE("ten times the tuning records take ten times the memory and the right one applies") {
  const Rig rig;
  const std::string facts = describe_device(rig.device);
  const TemporaryFolder folder;
  const TemporaryVariable file("CLGEMM_TUNING_FILE", folder / "tuning.json");
  const auto measure = [&](Index count) {
    std::vector<std::string> records;
    for (Index m = 2; m < 2 + count; ++m) {
      records.push_back(formatted(
          R"({{"size": {{"m": {0}, "n": 7, "k": 7, "batch": 1}}, "plan": "plain:group_m={1}",
              "type": "f32", "out_type": "f32", "math": "strict", "a": {2}, "b": {2}, "c": {2},
              "bias_type": "none", "activation": "none"}})",
          m, m == count ? 3 : 2,
          R"({"order": "row", "aligned": false, "pitched": false, "broadcast": false})"));
    }
    // The facts have the device's name, platform and compute units under the file's own keys.
    write_file(
        folder / "tuning.json",
        formatted(R"({{"format": "clgemm-tuning", "version": 1, "devices": [{}, "gemm": [{}]}}]}})",
                  facts.substr(0, facts.size() - 1), joined(records, ",")));
    const Index before = heap_in_use();
    const Handle handle(rig.queue);
    const Index held = heap_in_use() - before;
    const Product product(rig, {count, 7, 7});
    CHECK_CONTAINS(explain_gemm(handle, 1, product.a.view(), product.b.view(), 0, product.c.view()),
                   R"({"plans":[{"name":"plain:group_m=3,)");
    return held;
  };
  const Index usual = measure(256);
  // Vectors grow in powers of two.
  CHECK(measure(2560) < 16 * usual);
}

}  // namespace
}  // namespace clgemm::test
