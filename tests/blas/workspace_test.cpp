// How a routine's workspace and GEMM share a handle's scratch.
#include "blas/harness.hpp"
#include "core/text.hpp"

#include <atomic>
#include <thread>

namespace clgemm::test {
namespace {

using exercise::Exercise;

/// Its workspace takes 1 KiB, and so does each span of its product's k.
exercise::Spec deep_update() {
  return {.routine = "syr2k", .n = 16, .k = 40000, .data = exercise::Data::random};
}

/// Its workspace takes 1600 bytes.
exercise::Spec shallow_update() { return {.routine = "syr2k", .n = 20, .k = 4}; }

Index scratch_of(const Rig& rig) {
  return static_cast<Index>(rig.handle.statistics().scratch_bytes);
}

/// The bytes by which a CPU's threads meet to add up spans.
Index counters_of(const Rig& rig) {
  return rig.device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU ? 16384 : 0;
}

TEST_CASE("a GEMM that needs most of the scratch and a routine keep using one block") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  Rig rig;
  rig.handle.set_scratch_limit(3584 + counters_of(rig));
  Product product(rig, {16, 16, 4000, "packed:split_k=3"});
  product.run();
  const Index held = scratch_of(rig);
  CHECK(held >= 3072);
  check(rig, shallow_update());
  CHECK(scratch_of(rig) == held);
  check(rig, deep_update(), {.plan = "packed:split_k=2"});
  CHECK(scratch_of(rig) == held);
}

TEST_CASE("a routine's products are planned for the scratch beside its workspace") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  Rig rig;
  rig.handle.set_scratch_limit(3584 + counters_of(rig));
  const std::vector<HostMatrix> first = check(rig, deep_update(), {.plan = "packed:split_k=2"});
  CHECK(scratch_of(rig) <= 3584 + counters_of(rig));
  check(rig, shallow_update());
  CHECK(check(rig, deep_update(), {.plan = "packed:split_k=2"})[0].bytes == first[0].bytes);

  const Error error = error_of([&] { check(rig, deep_update(), {.plan = "packed:split_k=3"}); });
  CHECK_CONTAINS(error.what(), formatted("needs {} bytes of scratch; the limit is {}",
                                         3072 + counters_of(rig), 2560 + counters_of(rig)));
}

TEST_CASE("another thread's workspace neither refuses a GEMM its scratch nor is overwritten") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  Rig rig;
  rig.handle.set_scratch_limit(3584 + counters_of(rig));
  Product product(rig, {16, 16, 4000, "packed:split_k=3"});
  Exercise update(shallow_update());
  const std::vector<HostMatrix> expected = check(rig, update);
  std::atomic<bool> same = true;
  {
    const std::jthread other([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        update.enqueue(rig.handle);
        if (update.download(rig.queue)[0].bytes != expected[0].bytes) same = false;
      }
    });
    for (int call = 0; call < 200; ++call) product.run();
  }
  CHECK(same);
  CHECK_EMPTY(product.compare(product.download()));
}

TEST_CASE("calls that wait for each other share a workspace on an out-of-order queue") {
  SKIP_IF_SIMULATED();
  if (!has_out_of_order_queues()) SKIP_TEST("the device has no out-of-order queues");
  const Rig rig(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Exercise update(shallow_update());
  check(rig, update);
  const Index held = scratch_of(rig);
  cl::UserEvent gate(rig.context);
  std::vector<cl::Event> last{gate};
  for (int call = 0; call < 20; ++call) {
    cl::Event done;
    update.enqueue(rig.handle, {.wait_for = last, .done = &done});
    last[0] = done;
  }
  CHECK(scratch_of(rig) == held);
  gate.setStatus(CL_COMPLETE);
  CHECK_EMPTY(update.judge(update.download(rig.queue)).fault);
}

}  // namespace
}  // namespace clgemm::test
