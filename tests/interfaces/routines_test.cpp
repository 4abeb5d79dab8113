// What GEMM promises of values, queues, memory and refusals, for every routine in each interface.
#include "core/footprint.hpp"
#include "interfaces/interface.hpp"
#include "interfaces/memory.hpp"
#include "support/gate.hpp"
#include "support/temporary.hpp"

#include <cstring>
#include <latch>
#include <set>

namespace clgemm::test {
namespace {

using exercise::Data;
using exercise::Exercise;
using Call = exercise::Spec;

/// The call to make of each routine. It need not name that routine.
using Calls = std::function<Call(std::string_view routine)>;

/// Large enough to take several launches, where the routine has them.
Call large(std::string_view routine) {
  const Exercise probe({std::string(routine)});
  const bool has_matrix = probe.operands.front().name == "A";
  const bool has_vector = std::ranges::count(probe.operands, "x", &exercise::Operand::name) > 0;
  const Index n = !has_vector ? 150 : has_matrix ? 700 : 200001;
  return {.m = 131, .n = n, .k = 5, .below = 40, .above = 3, .offset = 1, .alpha = 2, .beta = -1};
}

Calls always(const Call& call) {
  return [=](std::string_view) { return call; };
}

const Call small{
    .m = 7, .n = 7, .k = 5, .below = 2, .above = 2, .offset = 1, .alpha = 2, .beta = -1};

/// Between them they have each pattern of kernel, and each use of scratch.
const std::set<std::string_view> patterns{"axpy",     "dot",    "nrm2",  "iamax", "gemv",
                                          "symv",     "trmv",   "trsv",  "ger",   "trsm",
                                          "omatcopy", "im2col", "col2im"};

const Interfaces native_alone{{Interface::native}};

/// Adds a GPU's kernels, for the patterns. They are slow to build on a CPU.
Interfaces with_groups(Interfaces ways) {
  ways.push_back({Interface::native, "groups"});
  return ways;
}

/// A refusal is noted, and the other routines still run.
void for_each_case(const Interfaces& ways, const Calls& calls,
                   const std::function<void(const Interface&, const Call&)>& test) {
  for (const std::string_view routine : exercise::routine_names()) {
    Call call = calls(routine);
    call.routine = routine;
    if (call.batch == 1 && routine.ends_with("list")) call.batch = 3;
    if (call.window.width.image == 0) call.window = {{9, 3, 1, 1, 1}, {11, 3, 1, 1, 1}};
    for (const Interface& way : ways) {
      const std::optional<Call> fitted = way.fitted(call);
      if (!fitted || (way.plan == "groups" && !patterns.contains(routine))) continue;
      INFO(way << ": " << describe(*fitted));
      CHECK_NOTHROW(test(way, *fitted));
    }
  }
}

void check_each_case(const Rig& rig, const Calls& calls, const Interfaces& ways = all_interfaces) {
  for_each_case(ways, calls, [&](const Interface& way, const Call& spec) {
    Exercise call(spec);
    way.run(rig, call);
  });
}

bool holds(const Rig& rig, const exercise::Operand& operand) {
  Bytes now(operand.host.bytes.size());
  if (!now.empty()) rig.queue.enqueueReadBuffer(operand.buffer, CL_TRUE, 0, now.size(), now.data());
  return now == operand.host.bytes;
}

/// The call's Error. It must leave every operand as it was.
Error refusal_of(const Interface& way, const Rig& rig, Exercise call) {
  Error error = error_of([&] { way.enqueue(rig, call); });
  for (const exercise::Operand& operand : call.operands) CHECK(holds(rig, operand));
  return error;
}

Bytes resized(const Bytes& bytes, std::size_t size) {
  Bytes copy(size);
  std::copy_n(bytes.begin(), std::min(size, bytes.size()), copy.begin());
  return copy;
}

// ---- Values ----

// NaN fills the gaps, and whatever a scalar of 0 says must not be read.
TEST_CASE("every routine is exact on thin, odd and offset shapes, and with scalars of 0") {
  constexpr Order columns = Order::col_major;
  std::vector<Call> calls{
      {.m = 1, .n = 7, .k = 1, .order = columns, .transpose_a = true},
      {.m = 10, .n = 10, .k = 10, .order = columns, .transpose_a = true},
      {.m = 50, .n = 1, .k = 2},
      {.m = 1, .n = 50, .k = 2},
      {.m = 50, .n = 1, .k = 2, .batch = 3},
      {.m = 1, .n = 50, .k = 2, .batch = 3},
      {.m = 4, .n = 5, .k = 1},
      {.m = 3, .n = 2, .k = 4, .padding = 1, .offset = 6, .alpha = 10, .beta = 20},
      {.m = 33, .n = 33, .k = 17, .beta = 0},
      {.m = 32, .n = 32, .k = 16, .offset = 1, .beta = 0},
      {.m = 3, .n = 2, .k = 4, .alpha = 0, .beta = 3}};
  for (Index offset = 0; offset < 4; ++offset)
    calls.push_back(
        {.m = 5, .n = 5, .order = columns, .transpose_b = true, .offset = offset, .beta = 1});
  const Rig rig;
  for (Call& call : calls) {
    call.below = 2, call.above = 1;
    if (is_simulated() && call.k > 10) continue;
    check_each_case(rig, always(call), is_simulated() ? native_alone : all_interfaces);
  }
}

TEST_CASE("no routine takes an imaginary scalar for zero") {
  SKIP_IF_SIMULATED();
  const Scalar i(0, 1);
  const Call call{.type = Type::c32, .m = 5, .n = 5, .k = 5, .below = 1, .alpha = i, .beta = i};
  const Rig rig;
  for_each_case(all_interfaces, always(call), [&](const Interface& way, const Call& spec) {
    // A routine has a scalar if 0 there spares it an operand.
    Call zeros = spec;
    zeros.alpha = zeros.beta = 0;
    Exercise exercise(spec);
    if (Exercise(zeros).bytes() < exercise.bytes()) way.run(rig, exercise);
  });
}

TEST_CASE("CLBlast's routines in half precision sum in f32") {
  const Rig rig;
  const Interface way{Interface::clblast};
  for (const char* routine : {"dot", "sum", "asum", "gemv", "syrk"}) {
    INFO(routine);
    const Index n = routine == std::string_view("syrk") ? 1 : 4096;
    Exercise call({.routine = routine, .type = Type::f16, .n = n, .k = 4096});
    for (exercise::Operand& operand : call.operands)
      if (!operand.written) operand.host.fill(1);
    CHECK(values_of(way.run(rig, call).front()) == std::vector<double>{4096});
  }
}

TEST_CASE("every routine shares an input whose stride is 0, and refuses such an output") {
  const Rig rig;
  Call batch = small;
  batch.batch = 2;
  batch.data = Data::random;
  for_each_case(native_alone, always(batch), [&](const Interface& way, const Call& spec) {
    if (spec.routine.ends_with("list")) return;  // Its offsets take the place of strides.
    Exercise call(spec);
    for (exercise::Operand& operand : call.operands)
      if (!operand.written) operand.host.layout.batch_stride = 0;
    for (const exercise::Operand& output : call.operands) {
      if (!output.written) continue;
      Exercise bad = call;
      bad.operand(output.name).host.layout.batch_stride = 0;
      CHECK(refusal_of(way, rig, bad).status() == Status::overlap);
    }
    way.run(rig, call);
  });
}

// ---- Queues ----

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
  SKIP_IF_SIMULATED();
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

// ---- Memory ----

TEST_CASE("every routine works without scratch") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  const Rig rig;
  for (const Interface& way : queued) clgemm_set_scratch_limit(way.handle(rig), 0);
  check_each_case(rig, large, with_groups(queued));
  for (const Interface& way : queued) CHECK(way.statistics(rig).scratch_bytes == 0);
}

TEST_CASE("no routine's scratch grows with calls in flight, and none keeps its context") {
  SKIP_IF_SIMULATED();
  const cl::Context context(cl::Device(select_device(), true));
  {
    const Rig rig(context, 0);
    for_each_case(with_groups(queued), large, [&](const Interface& way, const Call& spec) {
      Exercise call(spec);
      way.enqueue(rig, call);
      const auto held = way.statistics(rig).scratch_bytes;
      cl::Event done, started;
      for (int round = 0; round < 5; ++round)
        way.enqueue(rig, call, {.done = &done, .started = &started});
      CHECK(way.statistics(rig).scratch_bytes == held);
      done.wait();
    });
  }
  clear_drop_ins();
  CHECK(eventually([&] { return context.getInfo<CL_CONTEXT_REFERENCE_COUNT>() == 1; }));
}

TEST_CASE("every routine takes host memory aligned only to its elements, and its sub-buffers") {
  SKIP_IF_SIMULATED();
  SkewedMemory memory;
  const Rig rig;
  // In other memory, all of its rows would be aligned.
  const Call even{.m = 32,
                  .n = 32,
                  .k = 16,
                  .below = 4,
                  .above = 3,
                  .alpha = 2,
                  .beta = -1,
                  .window = {{8, 3, 1, 1, 1}, {16, 3, 1, 1, 1}}};
  for_each_case(with_groups(all_interfaces), always(even),
                [&](const Interface& way, const Call& spec) {
                  for (const std::size_t origin : {std::size_t{0}, base_alignment(rig)}) {
                    Exercise call(spec);
                    for (exercise::Operand& operand : call.operands)
                      operand.buffer = memory.hold(rig, operand.host, origin);
                    way.run(rig, call);
                  }
                });
}

TEST_CASE("every routine takes its operands from sub-buffers of one buffer") {
  const Rig rig;
  constexpr std::size_t slot = 1 << 15;
  const cl::Buffer whole(rig.context, CL_MEM_READ_WRITE, 5 * slot);
  for_each_case(all_interfaces, always(small), [&](const Interface& way, const Call& spec) {
    Exercise call(spec);
    for (std::size_t next = 0; exercise::Operand & operand : call.operands) {
      const Bytes& bytes = operand.host.bytes;
      operand.buffer = sub_buffer(whole, slot * next++, bytes.size());
      rig.queue.enqueueWriteBuffer(operand.buffer, CL_TRUE, 0, bytes.size(), bytes.data());
    }
    way.run(rig, call);
  });
}

/// What leaps by 2^31 bytes: twice at once, or from each of three to the next.
enum class Leap { offset, rows, batch };

/// The same call with all operands in one buffer, each near the starts of its three leaps.
Exercise spread_out(Exercise call, Leap kind, const cl::Buffer& memory) {
  for (Index slot = 0; exercise::Operand & operand : call.operands) {
    Layout& at = operand.host.layout;
    const Index size = size_of(operand.host.type), leap = leap_bytes / size;
    const Index shift = slot++ * 4096 / size + (kind == Leap::offset ? 2 * leap : 0);
    operand.buffer = memory;
    at.offset += shift, operand.start += shift;
    const bool has_ld = operand.name.size() == 1 && at.rows == 3 && !operand.structure.packed;
    if (kind == Leap::rows && has_ld) at.row_stride += leap, operand.ld += leap;
    if (kind != Leap::batch) continue;
    const auto stretch = [&](Index& offset) { offset += offset / at.batch_stride * leap; };
    for (GemmEntry& entry : call.gemm_entries)
      stretch(slot == 1 ? entry.a_offset : slot == 2 ? entry.b_offset : entry.c_offset);
    for (AxpyEntry& entry : call.axpy_entries) stretch(slot == 1 ? entry.x_offset : entry.y_offset);
    at.batch_stride += leap;
  }
  return call;
}

void check_far(const Interface& way, const Rig& rig, const Exercise& near, Exercise far) {
  constexpr Index window = far_buffer_bytes - 2 * leap_bytes;
  std::vector<std::byte> windows(3 * window, std::byte{0xff});
  // Calls `move` with an element's index in the usual memory, and its bytes in the windows.
  const auto for_each_element = [&](std::size_t slot, const auto& move) {
    const exercise::Operand& operand = near.operands[slot];
    const Region from(operand.host.layout, operand.structure);
    const Region to(far.operands[slot].host.layout, operand.structure);
    const Index size = size_of(operand.host.type);
    for (Index entry = 0; entry < from.layout.batch; ++entry) {
      for (Index row = 0; row < from.stored_rows(); ++row) {
        for (Index col = from.first_col(row); col < from.end_col(row); ++col) {
          const Index byte = to.index(entry, row, col) * size;
          move(from.index(entry, row, col) * size,
               &windows.at(byte / leap_bytes * window + byte % leap_bytes), size);
        }
      }
    }
  };
  for (std::size_t slot = 0; slot < near.operands.size(); ++slot) {
    for_each_element(slot, [&](Index at, std::byte* place, Index size) {
      std::memcpy(place, near.operands[slot].host.bytes.data() + at, size);
    });
  }
  const cl::Buffer memory = far.operands.front().buffer;
  for (Index i = 0; i < 3; ++i)
    rig.queue.enqueueWriteBuffer(memory, CL_TRUE, i * leap_bytes, window, &windows[i * window]);
  way.enqueue(rig, far);
  for (Index i = 0; i < 3; ++i)
    rig.queue.enqueueReadBuffer(memory, CL_TRUE, i * leap_bytes, window, &windows[i * window]);

  std::vector<HostMatrix> results;
  for (std::size_t slot = 0; slot < near.operands.size(); ++slot) {
    if (!near.operands[slot].written) continue;
    Bytes& bytes = results.emplace_back(near.operands[slot].host).bytes;
    for_each_element(slot, [&](Index at, const std::byte* place, Index size) {
      std::memcpy(bytes.data() + at, place, size);
    });
  }
  CHECK_EMPTY(near.judge(results).fault);
}

void check_far(const Rig& rig, Type type, const Interfaces& ways, const std::vector<Leap>& leaps) {
  const cl::Buffer memory(rig.context, CL_MEM_READ_WRITE, far_buffer_bytes);
  for (const Leap kind : leaps) {
    INFO("leap " << static_cast<int>(kind));
    const Call call{.type = type,
                    .m = 3,
                    .n = 3,
                    .k = 3,
                    .below = 1,
                    .above = 1,
                    .batch = kind == Leap::batch ? 3 : 1,
                    .alpha = 2,
                    .beta = -1,
                    .window = {{3, 2, 0, 1, 1}, {3, 2, 0, 1, 1}}};
    for_each_case(ways, always(call), [&](const Interface& way, const Call& spec) {
      const Exercise near(spec);
      check_far(way, rig, near, spread_out(near, kind, memory));
    });
  }
}

TEST_CASE("every routine reaches past byte 2^32") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  SKIP_UNLESS_FAR(rig);
  check_far(rig, Type::f32, queued, {Leap::offset, Leap::batch});
}

TEST_CASE("every routine reaches past index 2^31", "[.][far]") {
  const Rig rig;
  SKIP_UNLESS_FAR(rig);
  check_far(rig, Type::f16, with_groups(queued), {Leap::offset, Leap::rows, Leap::batch});
}

// ---- Devices ----

TEST_CASE("every routine keeps to the device's work-groups", "[.][limited_routines]") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  if (rig.device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>() > 64)
    SKIP_TEST("the runtime's work-groups cannot be limited");
  check_each_case(rig, large, with_groups(all_interfaces));
}

TEST_CASE("each of two devices in one context gets programs of its own", "[.][two_devices]") {
  std::vector<cl::Device> devices;
  cl::Platform(cl::Device(select_device(), true).getInfo<CL_DEVICE_PLATFORM>())
      .getDevices(CL_DEVICE_TYPE_ALL, &devices);
  if (devices.size() < 2) SKIP_TEST("the platform has one device");
  const cl::Context context(std::vector{devices[0], devices[1]});
  const auto rig_on = [&](const cl::Device& device) {
    Rig rig(context, 0);
    rig.device = device;
    rig.queue = cl::CommandQueue(context, device);
    rig.handle = Handle(rig.queue);
    return rig;
  };
  {
    // The second device fills the cache, and the first may load from it.
    const TemporaryFolder folder;
    const TemporaryVariable cold_cache("CLGEMM_CACHE_DIR", folder.path());
    const Rig first = rig_on(devices[0]), second = rig_on(devices[1]);
    for (const Rig* rig : {&second, &first, &second})
      for (const Interface& way : queued) way.run(*rig, {4, 3, 5});
    clear_drop_ins();
  }
  const Rig first = rig_on(devices[0]), second = rig_on(devices[1]);
  for_each_case(queued, always(small), [&](const Interface& way, const Call& spec) {
    for (const Rig* rig : {&first, &second}) {
      Exercise call(spec);
      way.run(*rig, call);
    }
  });
}

// ---- Refusals ----

TEST_CASE("every routine refuses a buffer that is one element short, and names it") {
  const Rig rig;
  for_each_case(queued, always(small), [&](const Interface& way, const Call& spec) {
    const Exercise whole(spec);
    for (const exercise::Operand& operand : whole.operands) {
      INFO(operand.name);
      Exercise call = whole;
      const Index needed = hull_of(operand.host.layout, operand.structure).value_or(Layout{}).end();
      call.operand(operand.name).host.bytes =
          resized(operand.host.bytes, (needed - 1) * size_of(operand.host.type));
      const Error error = refusal_of(way, rig, call);
      CHECK(error.status() == Status::buffer_too_small);
      if (way.kind == Interface::native) CHECK(error.operand() == operand.name);
    }
  });
}

constexpr std::array huge_sizes{INT64_MAX, INT64_MAX / 3 * 2 + 2, Index{1} << 62, INT64_MIN};

TEST_CASE("every routine refuses sizes near 2^63 before they can wrap") {
  const Rig rig;
  for_each_case(native_alone, always(small), [&](const Interface& way, const Call& spec) {
    const Exercise sound(spec);
    for (const exercise::Operand& operand : sound.operands) {
      std::vector members{&Layout::offset,     &Layout::rows,       &Layout::cols,
                          &Layout::row_stride, &Layout::col_stride, &Layout::batch_stride};
      if (!operand.listed) members.push_back(&Layout::batch);
      for (const Index huge : huge_sizes) {
        for (Index Layout::*const member : members) {
          Exercise call = sound;
          call.operand(operand.name).host.layout.*member = huge;
          const Error error = refusal_of(way, rig, call);
          INFO(error.what());
          CHECK(error.status() == Status::invalid_shape);
          CHECK(error.operand() == operand.name);
        }
      }
    }
  });
}

TEST_CASE("every routine of the drop-ins refuses sizes near 2^63 before they can wrap") {
  const Rig rig;
  for_each_case(drop_ins, always(small), [&](const Interface& way, const Call& spec) {
    const Exercise sound(spec);
    const auto check_refused = [&](const std::function<void(Exercise&)>& spoil) {
      Exercise call = sound;
      spoil(call);
      const Error error = refusal_of(way, rig, call);
      INFO(error.what());
      CHECK(
          (error.status() == Status::buffer_too_small || error.status() == Status::invalid_stride));
    };
    for (const Index huge : huge_sizes) {
      INFO(huge);
      if (sound.operands.front().host.layout.rows > 1)
        check_refused([&](Exercise& call) { call.spec.m = call.spec.n = call.spec.k = huge; });
      if (sound.operands.back().name == "image" || sound.operands.front().name == "image" ||
          spec.routine == "convgemm")
        check_refused([&](Exercise& call) { call.spec.window.width.kernel = huge; });
      for (const exercise::Operand& operand : sound.operands) {
        INFO(operand.name);
        check_refused([&](Exercise& call) { call.operand(operand.name).start = huge; });
        // clBLAS's increments have 32 bits.
        const Layout& at = operand.host.layout;
        if (operand.name.size() == 1 && at.rows > 1 && !operand.structure.packed &&
            (at.cols > 1 || way.kind == Interface::clblast))
          check_refused([&](Exercise& call) { call.operand(operand.name).ld = huge; });
      }
    }
  });
}

/// Gives two operands the same bytes, and with `shared` one buffer.
void alias(const Rig& rig, exercise::Operand& first, exercise::Operand& second, bool shared) {
  Bytes& bytes = first.host.bytes;
  bytes = Bytes(std::max(bytes.size(), second.host.bytes.size()));
  for (std::size_t i = 0; i < bytes.size() / sizeof(float); ++i)
    store_element(Type::f32, bytes.data(), static_cast<Index>(i), static_cast<double>(i % 5 + 1));
  second.host.bytes = bytes;
  if (!shared) return;
  first.buffer = second.buffer =
      cl::Buffer(rig.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
}

TEST_CASE("every routine refuses an output that overlaps another operand, and names both") {
  const Rig rig;
  for_each_case(native_alone, always(small), [&](const Interface& way, Call spec) {
    spec.increment_x = -1;  // Or HAD could work in place.
    const Exercise apart(spec);
    for (const exercise::Operand& output : apart.operands) {
      for (const exercise::Operand& other : apart.operands) {
        if (!output.written || &other == &output || (output.name == "z" && other.name == "y"))
          continue;
        INFO(output.name << " over " << other.name);
        Exercise call = apart;
        alias(rig, call.operand(output.name), call.operand(other.name), true);
        const Error error = refusal_of(way, rig, call);
        CHECK(error.status() == Status::overlap);
        CHECK((error.operand() == output.name || error.operand() == other.name));
        CHECK_CONTAINS(std::string(error.what()),
                       error.operand() == other.name ? output.name : other.name);
      }
    }
  });
}

TEST_CASE("every routine of the drop-ins reads an input as it was, if an output overlaps it") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  for_each_case(drop_ins, always(small), [&](const Interface& way, const Call& spec) {
    const Exercise apart(spec);
    for (const exercise::Operand& output : apart.operands) {
      for (const exercise::Operand& input : apart.operands) {
        if (!output.written || input.written) continue;
        INFO(output.name << " over " << input.name);
        const auto results = [&](bool shared) {
          Exercise call = apart;
          alias(rig, call.operand(output.name), call.operand(input.name), shared);
          way.enqueue(rig, call);
          return call.download(rig.queue);
        };
        CHECK(std::ranges::equal(results(true), results(false), {}, &HostMatrix::bytes,
                                 &HostMatrix::bytes));
      }
    }
  });
}

TEST_CASE("a view whose structure is unsound, or not the routine's, is refused with the cause") {
  const Rig rig;
  const cl::Buffer memory(rig.context, CL_MEM_READ_WRITE, 400),
      other(rig.context, CL_MEM_READ_WRITE, 400);
  const Matrix dense = row_major<float>(memory, 4, 4),
               packed = row_major_packed(memory, Type::f32, 4);
  const auto band = [&](Index below, Index above, Index ld) -> Matrix {
    return col_major_banded(memory, Type::f32, 4, 4, below, above, ld).lower();
  };
  const auto with = [](Matrix view, std::uint32_t flags) {
    view.flags |= flags;
    return view;
  };
  Matrix two_strides = packed.lower();
  two_strides.row_stride = 4;
  const Matrix x = vector_view<float>(other, 4), y = x.shifted(4);
  const auto check_refused = [&](const Matrix& a, Status status, std::string_view cause) {
    const Error error = error_of([&] { symv(rig.handle, 1, a, x, 0, y); });
    CHECK_CONTAINS(std::string(error.what()), cause);
    CHECK(error.status() == status);
    CHECK(error.operand() == "A");
  };
  check_refused(dense, Status::invalid_argument, "which triangle");
  check_refused(packed, Status::invalid_argument, "triangle");
  check_refused(with(dense.lower(), CLGEMM_UPPER), Status::invalid_argument, "");
  check_refused(with(packed.lower(), CLGEMM_BANDED), Status::invalid_argument, "");
  check_refused(dense.lower().unit_diagonal(), Status::invalid_argument, "no unit diagonal");
  check_refused(row_major<float>(memory, 4, 5).lower(), Status::invalid_shape, "must be 4 x 4");
  check_refused(band(-1, 0, 0), Status::invalid_shape, "-1 diagonals below");
  check_refused(band(2, 0, 2), Status::invalid_stride, "must be at least 3");
  check_refused(band(1, 0, INT64_MAX), Status::invalid_shape, "too large");
  check_refused(two_strides, Status::invalid_stride, "packed");
  check_refused(row_major_packed(memory, Type::f32, INT64_MAX).lower(), Status::invalid_shape,
                "too large");
  CHECK(error_of([&] { gemm(rig.handle, 1, dense.lower(), x, 0, y); }).operand() == "A");
}

}  // namespace
}  // namespace clgemm::test
