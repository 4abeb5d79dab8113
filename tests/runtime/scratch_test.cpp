// The counters in the scratch.
#include "platform/process.hpp"
#include "runtime/executor.hpp"
#include "runtime/trial.hpp"
#include "support/catch.hpp"

namespace clgemm::runtime {
namespace {

constexpr std::string_view counting_source = R"(
typedef struct { long step, counters; } Counting;
// Reports the sum of the counters, and then adds to the last.
__kernel void count(Counting counting, __global int* sum, __global int* scratch) {
  __global int* counters = scratch + counting.counters / 4;
  int total = 0;
  for (int i = 0; i < 4096; ++i) total += counters[i];
  *sum = total;
  counters[4095] += counting.step;
}
typedef struct { long words; } Soiling;
__kernel void soil(Soiling soiling, __global int* scratch) {
  for (long i = 0; i < soiling.words; ++i) scratch[i] = 1;
})";

const Grid one_item{{1, 1, 1}, {1, 1, 1}};

/// A kernel that leaves a counter above 0 shows whether they are filled again.
struct Counting {
  static Program program() {
    Program made{"counting"};
    made.source.include({counting_source});
    return made;
  }

  static void prove(Trial& trial, Index step) {
    const Trial::Matrix sum = trial.matrix(Type::i32, 1, 1, 1, {}, nullptr);
    trial.kernel(program(), "soil", one_item, {});
    count(trial, trial.matrix(Type::i32, 1, 1, 1, {}, nullptr).view.buffer, step, {});
    trial.expect(sum, [host = sum.host](Index, Index, Index) { return host.at(0, 0, 0); });
  }

  static void count(StepList& list, cl_mem sum, Index step, const Proof& proof) {
    list.use_counters(0);
    Arguments arguments(step, {sum, scratch_buffer()});
    arguments.add_counters();
    list.launch(list.kernel(program(), "count", one_item, proof), one_item, arguments, false);
  }

  void soil(StepList& list, Index bytes) const {
    list.use_scratch(bytes);
    list.launch(list.kernel(program(), "soil", one_item, proof), one_item,
                {bytes / 4, {scratch_buffer()}}, false);
  }

  void run(const std::function<void(StepList&)>& steps) {
    executor.run({}, "the sum", steps);
    queue.finish();
  }

  /// After filling so many bytes of the scratch with ones, in the same call.
  int next_sum(Index soiled = 0) {
    run([&](StepList& list) {
      if (soiled > 0) soil(list, soiled);
      count(list, sum(), 1, proof);
    });
    int value = -1;
    queue.enqueueReadBuffer(sum, CL_TRUE, 0, sizeof value, &value);
    return value;
  }

  Proof proof = [](Trial& trial) { prove(trial, 0); };
  cl::Device device = find_device(platform::environment("CLGEMM_DEVICE"));
  cl::Context context{device};
  cl::CommandQueue queue{context, device};
  cl::Buffer sum{context, CL_MEM_READ_WRITE, sizeof(int)};
  Runtime runtime{queue()};
  Executor executor{runtime};
};

TEST_CASE_METHOD(Counting, "counters are filled again only if other steps have reached them") {
  constexpr Index bytes = 2 * counter_bytes;
  CHECK(next_sum(bytes) == 0);
  run([&](StepList& list) { soil(list, bytes); });
  CHECK(next_sum() == 1);
  CHECK(next_sum(bytes) == 2);

  const Index all = runtime.scratch.held();
  run([&](StepList& list) { soil(list, all); });
  CHECK(next_sum() == 0);
  CHECK(next_sum(all) == 0);
  CHECK(runtime.scratch.held() == all);
}

TEST_CASE_METHOD(Counting, "counters are filled again if their fill has failed with an event") {
  if (!test::contains(
          cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(),
          "Portable"))
    SKIP_TEST("only PoCL is known to go on with an in-order queue after a failure");
  CHECK(next_sum() == 0);
  const Index all = runtime.scratch.held();
  run([&](StepList& list) { soil(list, all); });
  cl::UserEvent gate(context);
  executor.run({{&gate(), 1}}, "the sum", [&](StepList& list) { count(list, sum(), 1, proof); });
  gate.setStatus(CL_OUT_OF_RESOURCES);
  clFinish(queue());
  CHECK(next_sum() == 0);
}

TEST_CASE_METHOD(Counting, "a kernel that leaves a counter above 0 fails its proof") {
  proof = [](Trial& trial) { prove(trial, 1); };
  Program other = program();
  other.source.define("UNPROVED", 1);
  CHECK_THROWS_AS(run([&](StepList& list) { list.kernel(other, "count", one_item, proof); }),
                  Error);
}

}  // namespace
}  // namespace clgemm::runtime
