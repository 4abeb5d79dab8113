// Where every routine's operands may lie, and how it uses scratch.
#include "interfaces/memory.hpp"
#include "interfaces/routines/cases.hpp"
#include "support/gate.hpp"

#include <cstring>

namespace clgemm::test {
namespace {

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
  const cl::Context context(device_under_test());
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

TEST_CASE("every routine of the drop-ins overlooks access flags") {
  const Rig rig;
  const auto check = [&](const Interface& way, const Call& spec) {
    Exercise call(spec);
    for (exercise::Operand& operand : call.operands) {
      const cl_mem_flags wrong = operand.written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
      Bytes& bytes = operand.host.bytes;
      operand.buffer =
          cl::Buffer(rig.context, wrong | CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
    }
    way.run(rig, call);
  };
  for_each_case(drop_ins, always(small), check);
  Call strided = small;
  strided.increment_x = 2, strided.increment_y = 3, strided.padding = 2;
  for_each_case(drop_ins, always(strided), check);
  strided.increment_y = -3;
  for_each_case({{Interface::clblas}}, always(strided), check);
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

}  // namespace
}  // namespace clgemm::test
