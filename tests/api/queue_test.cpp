// Events, out-of-order queues, threads, lifetimes, and the same bits each time.
#include "support/gate.hpp"
#include "support/temporary.hpp"

#include <deque>
#include <latch>
#include <set>
#include <thread>

namespace clgemm::test {
namespace {

constexpr auto* two_launches = "tiled:repack_a=1,repack_b=1";
constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

/// The event of a command that waits for a gate, which the library cannot see from it.
cl::Event command_behind(const cl::Event& gate, const cl::CommandQueue& queue) {
  const std::vector gates{gate};
  cl::Event command;
  queue.enqueueMarkerWithWaitList(&gates, &command);
  queue.flush();
  return command;
}

TEST_CASE("the event covers every launch and the first launch can be timed") {
  SKIP_IF_CRAMPED();
  const Rig rig(CL_QUEUE_PROFILING_ENABLE | any_order());
  Product product(rig, {65, 65, 65, two_launches});
  cl::Event done;
  cl::Event started;
  product.enqueue({.done = &done, .started = &started});
  done.wait();
  const cl::CommandQueue second(rig.context, rig.device);
  CHECK_EMPTY(product.compare(product.download(&second)));
  CHECK(started() != done());
  CHECK(started.getProfilingInfo<CL_PROFILING_COMMAND_END>() <=
        done.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

TEST_CASE("a call does not wait for an unrelated one that holds scratch") {
  SKIP_UNLESS_GATES_WORK();
  if (!has_out_of_order_queues()) SKIP_TEST("the device has no out-of-order queues");
  const Rig rig(out_of_order);
  Product gated(rig, {65, 65, 65, two_launches});
  Product free(rig, {.m = 65, .n = 65, .k = 65, .plan = two_launches, .seed = 2});
  Product empty(rig, {0, 1, 1});
  check_exact(rig, free.spec);  // A proof must not find the driver held up by the gate.
  free.upload();
  cl::UserEvent gate(rig.context);
  const cl::CommandQueue other(rig.context, rig.device);
  cl::Event done;
  cl::Event nothing_done;
  gated.enqueue({.wait_for = {GENERATE(true, false) ? gate : command_behind(gate, other)}});
  const auto one_block = rig.handle.statistics().scratch_bytes;
  free.enqueue({.done = &done});
  empty.enqueue({.done = &nothing_done});
  const auto held = (lets_calls_overtake(rig.device) ? 2 : 1) * one_block;
  CHECK(rig.handle.statistics().scratch_bytes == held);
  rig.queue.flush();
  const bool overtook = lets_calls_overtake(rig.device) &&
                        eventually([&] { return !is_pending(done) && !is_pending(nothing_done); });
  gate.setStatus(CL_COMPLETE);
  CHECK_EMPTY(gated.compare(gated.download()));
  CHECK_EMPTY(free.compare(free.download()));
  check_exact(rig, gated.spec);
  CHECK(rig.handle.statistics().scratch_bytes == held);
  if (!overtook && !lets_calls_overtake(rig.device))
    SKIP_TEST("this driver runs an out-of-order queue in order; the results are right");
  CHECK(overtook);
}

TEST_CASE("calls take turns on scratch that fills the limit") {
  SKIP_UNLESS_GATES_WORK();
  if (!has_out_of_order_queues()) SKIP_TEST("the device has no out-of-order queues");
  Rig rig(out_of_order);
  std::deque<Product> products;
  for (unsigned seed = 1; seed <= 6; ++seed)
    products.emplace_back(rig, Spec{.m = 65, .n = 65, .k = 65, .plan = two_launches, .seed = seed});
  products.front().run();
  const auto one_block = rig.handle.statistics().scratch_bytes;
  rig.handle.set_scratch_limit(one_block);
  for (Product& product : products) product.upload();

  // Each waits for the call before it, for the one gate, or for nothing.
  const int way = GENERATE(0, 1, 2);
  cl::UserEvent gate(rig.context);
  std::vector<cl::Event> events;
  if (way < 2) events.push_back(gate);
  for (Product& product : products) {
    cl::Event done;
    product.enqueue({.wait_for = events, .done = &done});
    if (way == 0) events = {done};
  }
  CHECK(rig.handle.statistics().scratch_bytes == one_block);
  gate.setStatus(CL_COMPLETE);
  for (Product& product : products) CHECK_EMPTY(product.compare(product.download()));
}

TEST_CASE("no call takes its turn behind an event that it does not wait for") {
  SKIP_UNLESS_GATES_WORK();
  SKIP_IF_CRAMPED();
  Rig rig(any_order());
  if (!lets_calls_overtake(rig.device)) SKIP_TEST("the device runs no queue out of order");
  Product product(rig, {65, 65, 65, two_launches});
  product.run();
  rig.handle.set_scratch_limit(rig.handle.statistics().scratch_bytes);
  cl::UserEvent gate(rig.context);
  const cl::CommandQueue other(rig.context, rig.device);
  const cl::Event event = GENERATE(true, false) ? gate : command_behind(gate, other);
  cl::Event first;
  product.enqueue({.wait_for = {event}, .done = &first});
  Product second(rig, product.spec), third(rig, product.spec);
  second.enqueue({.wait_for = {first}});
  CHECK(error_of([&] { third.enqueue(); }).status() == Status::out_of_resources);
  gate.setStatus(CL_COMPLETE);
  first.wait();
  third.run();
}

TEST_CASE("a call overtakes any number that wait for other events") {
  SKIP_UNLESS_GATES_WORK();
  SKIP_IF_CRAMPED();
  const Rig rig(any_order());
  if (!lets_calls_overtake(rig.device)) SKIP_TEST("the device runs no queue out of order");
  const Spec spec{9, 10, 11, two_launches};
  check_exact(rig, spec);
  const auto one_block = rig.handle.statistics().scratch_bytes;
  std::deque<Product> gated;
  while (gated.size() < 70) gated.emplace_back(rig, spec).upload();
  Product free(rig, spec);
  free.upload();

  const cl::CommandQueue other(rig.context, rig.device);
  cl::UserEvent gate(rig.context);
  for (Product& product : gated) product.enqueue({.wait_for = {command_behind(gate, other)}});
  cl::Event done;
  free.enqueue({.done = &done});
  rig.queue.flush();
  CHECK(eventually([&] { return !is_pending(done); }));
  CHECK(rig.handle.statistics().scratch_bytes == 71 * one_block);
  gate.setStatus(CL_COMPLETE);
  for (Product& product : gated) CHECK_EMPTY(product.compare(product.download()));
  rig.queue.finish();
  free.run();
  CHECK(rig.handle.statistics().scratch_bytes <= 32 * one_block);
}

TEST_CASE("a call may overlap with a narrower one of the same kernel") {
  SKIP_IF_SIMULATED();
  if (!has_out_of_order_queues()) SKIP_TEST("the device has no out-of-order queues");
  const std::string family = GENERATE(as<std::string>{}, "packed", "plain");
  const Rig rig(out_of_order);
  Product slow(rig, {5, 15, 60001, family});
  slow.upload();
  for (Index n = 1001; n < 9000; n += 1000) {
    Product wide(rig, {7, n, 33, family});
    wide.upload();
    slow.enqueue();
    wide.enqueue();
    CHECK_EMPTY(wide.compare(wide.download()));
  }
  CHECK_EMPTY(slow.compare(slow.download()));
}

TEST_CASE("an empty product still waits for its events") {
  SKIP_UNLESS_GATES_WORK();
  const Rig rig;
  cl::UserEvent gate(rig.context);
  cl::Event done;
  Product(rig, {0, 1, 1}).enqueue({.wait_for = {gate}, .done = &done});
  rig.queue.flush();
  CHECK(is_pending(done));
  gate.setStatus(CL_COMPLETE);
  done.wait();
}

TEST_CASE("a call gives the same bits each time") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  Product product(rig, {.m = 150, .n = 130, .k = 601, .plan = EACH_FAMILY(), .alpha = 0.3});
  product.randomise();
  product.enqueue();
  const HostMatrix first = product.download();
  for (int round = 0; round < 5; ++round) {
    product.enqueue();
    CHECK((product.download().bytes == first.bytes));
  }
}

TEST_CASE("a plan that does without scratch gives the bits of the one that it replaces") {
  SKIP_IF_CRAMPED();
  const Rig rig;
  const auto bits = [&](const char* plan) {
    Product product(rig, {.m = 65, .n = 67, .k = 203, .plan = plan, .alpha = 0.3, .beta = 0.7});
    product.randomise();
    return product.bits();
  };
  const auto repacked = bits(two_launches);
  CHECK((bits("tiled:repack_a=0,repack_b=0") == repacked));
  CHECK((bits("tiled:tile_m=64,tile_n=32") == repacked));
  CHECK((bits("unstaged:split_k=1") == repacked));
}

TEST_CASE("threads that start together on a cold cache are all exact") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  enum class Share { handle, context, nothing };
  const Share share = GENERATE(Share::handle, Share::context, Share::nothing);
  const TemporaryFolder folder;
  const TemporaryVariable cold_cache("CLGEMM_CACHE_DIR", folder.path());
  const Rig common;
  std::array<std::string, 8> findings;
  std::array<std::set<std::string>, 8> plans;
  std::atomic<std::uint64_t> built = 0;
  std::latch start(findings.size());
  const auto work = [&](unsigned number) {
    start.arrive_and_wait();
    std::optional<Rig> own;
    if (share == Share::context) own.emplace(common.context, 0);
    if (share == Share::nothing) own.emplace();
    const Rig& rig = own ? *own : common;
    for (unsigned call = 0; call < 20; ++call) {
      Product product(rig, {.m = 33 + 2 * number,
                            .n = 35,
                            .k = 19 + 2 * call,
                            .plan = call % 2 == 0 ? "" : two_launches,
                            .seed = number + 1});
      product.enqueue();
      plans.at(number).emplace(last_plan());
      findings.at(number) += product.compare(product.download());
    }
    if (own) built += rig.handle.statistics().programs_built;
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(findings.size());
    for (unsigned number = 0; number < findings.size(); ++number) {
      threads.emplace_back([&, number] {
        const Error error = error_of([&] { work(number); });
        if (error.status() != Status::success) findings.at(number) = error.what();
      });
    }
  }
  for (const std::string& finding : findings) CHECK_EMPTY(finding);
  std::set<std::string> distinct;
  for (auto& some : plans) distinct.merge(some);
  CHECK(built + common.handle.statistics().programs_built == distinct.size());
}

TEST_CASE("destroying the handle lets go of the context and the queue") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  const cl::Context context(cl::Device(select_device(), true));
  const auto references = [&] { return context.getInfo<CL_CONTEXT_REFERENCE_COUNT>(); };
  const cl_uint before = references();
  for (int round = 0; round < 5; ++round) {
    const Rig rig(context, 0);
    Product product(rig, {33, 9, 5, two_launches});
    cl::Event done;
    for (int call = 0; call < 100; ++call) product.enqueue({.done = &done, .started = &done});
    CHECK_EMPTY(product.compare(product.download()));
  }
  CHECK(eventually([&] { return references() == before; }));
}

TEST_CASE("calls in the queue outlive their handle") {
  SKIP_IF_CRAMPED();
  Rig rig;
  Product product(rig, {65, 65, 65, two_launches});
  cl::UserEvent gate(rig.context);
  product.enqueue({.wait_for = {gate}});
  rig.handle = Handle(rig.queue);
  gate.setStatus(CL_COMPLETE);
  CHECK_EMPTY(product.compare(product.download()));
}

}  // namespace
}  // namespace clgemm::test
