// GEMM's events, scratch and lifetimes in each interface, and devices that are not as usual.
#include "interfaces/interface.hpp"
#include "support/gate.hpp"
#include "support/temporary.hpp"

#include <malloc.h>

#include <future>
#include <latch>

namespace clgemm::test {
namespace {

using Values = std::vector<double>;

const Interface in_two_launches{Interface::native, "tiled:repack_a=1,repack_b=1"};

/// The bytes that this process has from malloc().
Index heap_size() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<Index>(heap.uordblks + heap.hblkhd);
}

cl_uint references_to(const cl::Context& context) {
  return context.getInfo<CL_CONTEXT_REFERENCE_COUNT>();
}

/// Too large for the reference to be quick.
Product ones(const Rig& rig, const Spec& spec) {
  Product product(rig, spec);
  product.a.host.fill(1);
  product.b.host.fill(1);
  return product;
}

bool counts_its_terms(const Product& product) {
  const Spec& spec = product.spec;
  return values_of(product.download()) == Values(spec.m * spec.n, static_cast<double>(spec.k));
}

TEST_CASE("a call needs no event") {
  const Rig rig;
  SKIP_IF_SIMULATED();
  for (const Interface& way : all_interfaces) way.run(rig, {96, 361, 550});
}

TEST_CASE("chained calls wait for their events and never block the host, even the first") {
  SKIP_UNLESS_GATES_WORK();
  const Interface way = GENERATE(from_range(queued), Interface(in_two_launches));
  if (!way.plan.empty()) SKIP_IF_CRAMPED();
  INFO(way);
  const TemporaryFolder folder;
  const TemporaryVariable cold_cache("CLGEMM_CACHE_DIR", folder.path());
  const Rig rig(GENERATE(any_order(), cl_command_queue_properties{0}));

  Product first(rig, {65, 65, 65});
  Product second(rig, {.m = 65, .n = 65, .k = 65, .seed = 2});
  first.a.buffer = cl::Buffer(rig.context, CL_MEM_READ_WRITE, first.a.host.bytes.size());
  first.upload();
  second.a.buffer = first.c.buffer;
  second.upload();

  Gate gate(rig);
  const std::vector<cl::Event> after_gate = gate.events();
  cl::Event upload, middle, done;
  rig.queue.enqueueWriteBuffer(first.a.buffer, CL_FALSE, 0, first.a.host.bytes.size(),
                               first.a.host.bytes.data(), &after_gate, &upload);
  way.enqueue(rig, first, {.wait_for = {upload}, .done = &middle});
  way.enqueue(rig, second, {.wait_for = std::vector{middle, upload}, .done = &done});
  gate.open_for(done);

  const cl::CommandQueue other(rig.context, rig.device);
  second.a.host = first.download(&other);
  CHECK_EMPTY(first.compare(second.a.host));
  CHECK_EMPTY(second.compare(second.download(&other)));
}

TEST_CASE("calls work after one whose gate has failed") {
  SKIP_UNLESS_GATES_WORK();
  const Interface way = GENERATE(from_range(Interfaces{in_two_launches, {Interface::clblas}}));
  INFO(way);
  const Rig rig(any_order());
  if (!lets_calls_overtake(rig.device)) SKIP_TEST("the device runs no queue out of order");
  if (is_intels_cpu()) SKIP_TEST("the runtime crashes when a user event fails");
  Product gated(rig, {65, 65, 65});
  Product free(rig, {.m = 65, .n = 65, .k = 65, .seed = 2});
  cl::Event lost, done;
  {
    Gate gate(rig);
    way.enqueue(rig, gated, {.wait_for = gate.events(), .done = &lost});
    way.enqueue(rig, free, {.done = &done});
    rig.queue.flush();
    CHECK(eventually([&] { return !is_pending(done); }));
    CHECK(is_pending(lost));
    gate.fail();
  }
  CHECK_EMPTY(free.compare(free.download()));
  way.run(rig, gated.spec);
}

TEST_CASE("memory stays flat with 200 deep products in flight") {
  SKIP_IF_CRAMPED();
  const Rig rig;
  SKIP_IF_SIMULATED();
  Product product = ones(rig, {512, 8, 20000});
  for (const Interface& way : queued) {
    INFO(way);
    way.enqueue(rig, product);
    rig.queue.finish();
    const auto scratch = way.statistics(rig).scratch_bytes;
    const Index heap = heap_size();
    Gate gate(rig);
    cl::Event done;
    way.enqueue(rig, product, {.wait_for = gate.events()});
    for (int call = 1; call < 200; ++call) way.enqueue(rig, product, {.done = &done});
    CHECK(way.statistics(rig).scratch_bytes == scratch);
    CHECK(heap_size() - heap < 8 << 20);  // A copy of B for each call would take 128 MB.
    gate.open_for(done);
    CHECK(counts_its_terms(product));
  }
}

TEST_CASE("a deep product needs no scratch") {
  SKIP_IF_CRAMPED();
  const Rig rig;
  SKIP_IF_SIMULATED();
  Product product = ones(rig, {400, 400, 20000});
  for (const Interface& way : queued) {
    INFO(way);
    REQUIRE(clgemm_set_scratch_limit(way.handle(rig), 0) == CLGEMM_SUCCESS);
    product.c.buffer = cl::Buffer();
    way.enqueue(rig, product);
    CHECK(counts_its_terms(product));
    CHECK(way.statistics(rig).scratch_bytes == 0);
  }
}

TEST_CASE("each of 100 contexts gets programs of its own, and is let go") {
  SKIP_IF_SIMULATED();
  const cl::Device device(select_device(), true);
  for (std::size_t round = 0; round < 100; ++round) {
    const cl::Context context(device);
    queued[round % queued.size()].run(Rig(context, 0), {4, 3, 5});
    clear_drop_ins();
    REQUIRE(eventually([&] { return references_to(context) == 1; }));
  }
}

TEST_CASE("5000 calls in one context leave nothing behind") {
  const Interface way = GENERATE(from_range(all_interfaces));
  INFO(way);
  const Rig rig;
  SKIP_IF_SIMULATED();
  Product product(rig, {4, 3, 5});
  const auto call_often = [&](int calls) {
    for (cl::Event done; calls > 0; --calls) {
      way.enqueue(rig, product, {.done = &done});
      if (calls % 50 == 1) rig.queue.finish();
    }
  };
  call_often(500);
  const Index heap = heap_size();
  const cl_uint references = references_to(rig.context);
  call_often(5000);
  CHECK(eventually([&] { return heap_size() - heap < Index{5000} * 32; }));
  CHECK(eventually([&] { return references_to(rig.context) <= references; }));
  CHECK_EMPTY(product.compare(product.download()));
}

TEST_CASE("threads that start together on a cold cache are exact in the drop-ins") {
  SKIP_UNLESS_THREAD_SAFE();
  const bool one_context = GENERATE(true, false);
  const TemporaryFolder folder;
  const TemporaryVariable cold_cache("CLGEMM_CACHE_DIR", folder.path());
  const cl::Device device(select_device(), true);
  const cl::Context common(device);
  std::array<std::future<std::string>, 8> faults;
  std::latch start(faults.size());
  for (unsigned number = 0; number < faults.size(); ++number) {
    faults.at(number) = std::async(std::launch::async, [&, number] {
      start.arrive_and_wait();
      const Rig rig(one_context ? common : cl::Context(device), 0);
      Product product(rig, {.m = 4, .n = 3, .k = 5, .seed = number + 1});
      drop_ins[number % 2].enqueue(rig, product);
      return product.compare(product.download());
    });
  }
  for (auto& fault : faults) fault.wait();
  for (auto& fault : faults) CHECK_EMPTY(fault.get());
}

TEST_CASE("GEMM keeps to the device's work-groups", "[.][limited_gemm]") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  if (rig.device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>() > 64)
    SKIP_TEST("the runtime's work-groups cannot be limited");
  for (const Interface& way : all_interfaces) way.run(rig, {3, 1000, 2048});
  Interface{Interface::native, "plain"}.run(rig, {3, 1000, 2048});
}

}  // namespace
}  // namespace clgemm::test
