// How every routine behaves with events, queues and threads.
#include "interfaces/routines/cases.hpp"
#include "support/gate.hpp"

#include <latch>

namespace clgemm::test {
namespace {

TEST_CASE("every routine waits for its events, never blocks, and is covered by its own") {
  SKIP_IF_SIMULATED();
  const Rig rig(any_order());
  const cl::CommandQueue second(rig.context, rig.device);
  for_each_case(with_groups(queued), large, [&](const Interface& way, const Call& spec) {
    Exercise call(spec);
    Gate gate(rig);
    const std::vector<cl::Event> after_gate = gate.events();
    std::vector<cl::Event> uploads;
    for (exercise::Operand& operand : call.operands) {
      const Bytes& bytes = operand.host.bytes;
      operand.buffer =
          cl::Buffer(rig.context, CL_MEM_COPY_HOST_PTR, bytes.size(), Bytes(bytes.size()).data());
      rig.queue.enqueueWriteBuffer(operand.buffer, CL_FALSE, 0, bytes.size(), bytes.data(),
                                   &after_gate, &uploads.emplace_back());
    }
    cl::Event done, started;
    way.enqueue(rig, call, {.wait_for = uploads, .done = &done, .started = &started});
    gate.open_for(done);
    if (way.kind == Interface::native) CHECK(eventually([&] { return !is_pending(started); }));
    CHECK_EMPTY(call.judge(call.download(second)).fault);
  });
}

TEST_CASE("the whole of every routine can be timed, from `started` or from a marker before it") {
  SKIP_IF_SIMULATED();
  const Rig rig(CL_QUEUE_PROFILING_ENABLE);
  const auto start_of = [](const cl::Event& event) {
    return event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
  };
  const auto end_of = [](const cl::Event& event) {
    event.wait();
    return event.getProfilingInfo<CL_PROFILING_COMMAND_END>();
  };
  const auto marker = [&] {
    cl::Event event;
    rig.queue.enqueueMarkerWithWaitList(nullptr, &event);
    return event;
  };
  const cl_ulong earlier = end_of(marker());
  if (end_of(marker()) == earlier) SKIP_TEST("the times of the runtime's markers stand still");
  for_each_case(queued, large, [&](const Interface& way, const Call& spec) {
    Exercise call(spec);
    call.upload(rig.context);
    const cl::Event before = marker();
    cl::Event done, started;
    way.enqueue(rig, call, {.done = &done, .started = &started});
    const cl_ulong end = end_of(done);
    const cl::Event& first = way.kind == Interface::native ? started : done;
    CHECK(end_of(before) > 0);
    CHECK(end_of(before) <= start_of(first));
    CHECK(start_of(first) <= start_of(done));
    CHECK(start_of(done) <= end);
  });
}

TEST_CASE("no routine waits for an unrelated call that holds scratch") {
  SKIP_IF_SIMULATED();
  const Rig rig(any_order());
  if (!lets_calls_overtake(rig.device)) SKIP_TEST("the device runs no queue out of order");
  const Interfaces with_wait_lists{{Interface::native}, {Interface::clblas}};
  for_each_case(with_groups(with_wait_lists), large, [&](const Interface& way, const Call& spec) {
    Exercise gated(spec), free = gated;
    Gate gate(rig);
    cl::Event late, early;
    way.enqueue(rig, gated, {.wait_for = gate.events(), .done = &late});
    way.enqueue(rig, free, {.done = &early});
    rig.queue.flush();
    CHECK(eventually([&] { return !is_pending(early); }));
    gate.open_for(late);
    for (const Exercise* call : {&gated, &free})
      CHECK_EMPTY(call->judge(call->download(rig.queue)).fault);
  });
}

TEST_CASE("every routine gives the same bits each time, and leaves its inputs alone") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  for_each_case(with_groups(native_alone), large, [&](const Interface& way, Call spec) {
    spec.data = Data::random;
    Exercise call(spec);
    const std::vector<HostMatrix> first = way.run(rig, call);
    for (int round = 0; round < 2; ++round) {
      call.restore(rig.queue);
      way.enqueue(rig, call);
      CHECK(std::ranges::equal(call.download(rig.queue), first, {}, &HostMatrix::bytes,
                               &HostMatrix::bytes));
    }
    for (const exercise::Operand& operand : call.operands)
      if (!operand.written) CHECK(holds(rig, operand));
  });
}

TEST_CASE(
    "every routine takes empty operands, but the drop-ins refuse them as their originals do") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const Rig unordered(rig.context, any_order());
  for (Index Call::*const extent : {&Call::m, &Call::n, &Call::k, &Call::batch}) {
    Call empty = small;
    empty.*extent = 0;
    for_each_case(all_interfaces, always(empty), [&](const Interface& way, const Call& spec) {
      Exercise call(spec);
      const auto is_empty = [](const exercise::Operand& operand) {
        return operand.host.bytes.empty();
      };
      if (std::ranges::none_of(call.operands, is_empty)) return;
      if (way.is_drop_in()) {
        CHECK(refusal_of(way, rig, call).status() == Status::invalid_shape);
      } else if (way.kind == Interface::host) {
        way.run(rig, call);
      } else {
        Gate gate(unordered);
        cl::Event done;
        way.enqueue(unordered, call, {.wait_for = gate.events(), .done = &done});
        gate.open_for(done);
        CHECK_EMPTY(call.judge(call.download(rig.queue)).fault);
      }
    });
  }
}

TEST_CASE("threads may share a queue in every routine") {
  SKIP_UNLESS_THREAD_SAFE();
  const Rig ordered;
  const auto check = [](const Rig& rig, const Interfaces& ways, const Calls& calls) {
    for_each_case(ways, calls, [&](const Interface& way, const Call& common) {
      std::array<std::string, 3> faults;
      std::latch start(faults.size());
      const auto work = [&](unsigned number) {
        Call spec = common;
        spec.seed += number;
        Exercise call(spec);
        call.upload(rig.context);
        start.arrive_and_wait();
        const Error error = error_of([&] { way.enqueue(rig, call); });
        faults.at(number) = error.status() == Status::success
                                ? call.judge(call.download(rig.queue)).fault
                                : error.what();
      };
      {
        const std::jthread first(work, 0), second(work, 1);
        work(2);
      }
      for (const std::string& fault : faults) CHECK_EMPTY(fault);
    });
  };
  check(ordered, all_interfaces, always(small));
  check(ordered, with_groups(native_alone), large);
  check(Rig(ordered.context, any_order()), with_groups(native_alone), large);
}

}  // namespace
}  // namespace clgemm::test
