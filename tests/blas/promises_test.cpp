// What GEMM promises of queues, memory and refusals, for every other routine.
#include "blas/harness.hpp"
#include "core/footprint.hpp"

#include <latch>
#include <thread>

namespace clgemm::test {
namespace {

using exercise::Data;
using exercise::Exercise;

struct Case {
  exercise::Spec spec;
  std::string plan = {};
};

/// Large enough to take several launches, where the routine has them.
exercise::Spec spec_of(std::string_view routine) {
  const Exercise probe({std::string(routine)});
  const bool has_matrix = probe.operands.front().name == "A";
  const bool has_vector = std::ranges::count(probe.operands, "x", &exercise::Operand::name) > 0;
  const Index n = !has_vector ? 150 : has_matrix ? 700 : 200001;
  return {.routine = std::string(routine),
          .m = 131,
          .n = n,
          .k = 5,
          .below = 40,
          .above = 3,
          .batch = routine.ends_with("list") ? 3 : 1,
          .offset = 1,
          .alpha = 2,
          .beta = -1,
          .window = {{9, 3, 1}, {11, 3, 1}}};
}

/// Every routine as the device would run it, and a GPU's kernels where they use scratch.
std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const std::string_view routine : exercise::routine_names())
    cases.push_back({spec_of(routine)});
  for (const char* routine : {"dot", "nrm2", "iamax", "gemv", "symv", "trmv", "trsv", "trsm"})
    cases.push_back({spec_of(routine), "groups"});
  return cases;
}

/// A refusal is noted, and the other routines still run.
void for_each_case(const std::function<void(Case)>& test) {
  for (const Case& each : all_cases()) {
    INFO(describe(each.spec) << "; plan '" << each.plan << "'");
    CHECK_NOTHROW(test(each));
  }
}

cl_command_queue_properties any_order() {
  return has_out_of_order_queues() ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
}

/// Holds commands back until it is opened, or at the latest destroyed.
class Gate {
 public:
  explicit Gate(const Rig& rig) : queue_(rig.queue), event_(rig.context) {}
  Gate(const Gate&) = delete;
  ~Gate() {
    if (!opened_) clSetUserEventStatus(event_(), CL_COMPLETE);
    clFinish(queue_());
  }

  std::vector<cl::Event> events() const { return {event_}; }

  /// `done` must be waiting still, and then come.
  void open_for(const cl::Event& done) {
    queue_.flush();
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE);
    opened_ = true;
    event_.setStatus(CL_COMPLETE);
    done.wait();
  }

 private:
  cl::CommandQueue queue_;
  cl::UserEvent event_;
  bool opened_ = false;
};

bool holds(const Rig& rig, const cl::Buffer& buffer, const Bytes& expected) {
  Bytes now(expected.size());
  rig.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, now.size(), now.data());
  return now == expected;
}

/// The call's Error. It must leave every operand as it was.
Error refusal_of(const Rig& rig, Exercise& call) {
  call.upload(rig.context);
  Error error = error_of([&] { call.enqueue(rig.handle); });
  for (const exercise::Operand& operand : call.operands)
    CHECK(holds(rig, operand.buffer, operand.host.bytes));
  return error;
}

/// The names of the routines' operands are enough to tell them apart, so small ones serve.
exercise::Spec shrunk(exercise::Spec spec) {
  spec.m = spec.n = 7;
  spec.below = spec.above = 2;
  return spec;
}

TEST_CASE("every routine waits for its events, never blocks, and is covered by its own") {
  const Rig rig(any_order());
  const cl::CommandQueue second(rig.context, rig.device);
  for_each_case([&](const Case& each) {
    Exercise call(each.spec);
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
    call.enqueue(rig.handle,
                 {.wait_for = uploads, .done = &done, .started = &started, .plan = each.plan});
    gate.open_for(done);
    CHECK(started.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE);
    CHECK_EMPTY(call.judge(call.download(second)).fault);
  });
}

TEST_CASE("every routine gives the same bits each time, and leaves its inputs alone") {
  const Rig rig;
  for_each_case([&](Case each) {
    each.spec.data = Data::random;
    Exercise call(each.spec);
    const std::vector<HostMatrix> first = check(rig, call, {.plan = each.plan});
    for (int round = 0; round < 2; ++round) {
      call.restore(rig.queue);
      call.enqueue(rig.handle, {.plan = each.plan});
      CHECK(std::ranges::equal(call.download(rig.queue), first, {}, &HostMatrix::bytes,
                               &HostMatrix::bytes));
    }
    for (const exercise::Operand& operand : call.operands)
      if (!operand.written) CHECK(holds(rig, operand.buffer, operand.host.bytes));
  });
}

TEST_CASE("every routine works without scratch") {
  Rig rig;
  rig.handle.set_scratch_limit(0);
  for_each_case([&](const Case& each) { check(rig, each.spec, {.plan = each.plan}); });
  CHECK(rig.handle.statistics().scratch_bytes == 0);
}

TEST_CASE("every routine takes empty operands with null buffers, and gives a usable event") {
  using exercise::Spec;
  const Rig rig(any_order());
  for_each_case([&](const Case& each) {
    for (Index Spec::*const extent : {&Spec::m, &Spec::n, &Spec::k, &Spec::batch}) {
      Spec spec = shrunk(each.spec);
      spec.*extent = 0;
      Exercise call(spec);
      const auto is_empty = [](const exercise::Operand& operand) {
        return operand.host.bytes.empty();
      };
      if (std::ranges::none_of(call.operands, is_empty)) continue;
      INFO(describe(spec));
      call.upload(rig.context);
      Gate gate(rig);
      cl::Event done;
      call.enqueue(rig.handle, {.wait_for = gate.events(), .done = &done, .plan = each.plan});
      gate.open_for(done);
      CHECK_EMPTY(call.judge(call.download(rig.queue)).fault);
    }
  });
}

Bytes resized(const Bytes& bytes, std::size_t size) {
  Bytes copy(size);
  std::copy_n(bytes.begin(), std::min(size, bytes.size()), copy.begin());
  return copy;
}

TEST_CASE("every routine refuses a buffer that is one element short, and names it") {
  const Rig rig;
  for_each_case([&](const Case& each) {
    const Exercise whole(shrunk(each.spec));
    for (const exercise::Operand& operand : whole.operands) {
      INFO(operand.name);
      Exercise call = whole;
      const Index needed = hull_of(operand.host.layout, operand.structure).value_or(Layout{}).end();
      call.operand(operand.name).host.bytes =
          resized(operand.host.bytes, (needed - 1) * size_of(operand.host.type));
      const Error error = refusal_of(rig, call);
      CHECK(error.status() == Status::buffer_too_small);
      CHECK(error.operand() == operand.name);
    }
  });
}

/// Gives two operands one buffer, from its start.
void alias(const Rig& rig, exercise::Operand& first, exercise::Operand& second) {
  Bytes& bytes = first.host.bytes;
  bytes = second.host.bytes = resized(bytes, std::max(bytes.size(), second.host.bytes.size()));
  first.buffer = second.buffer =
      cl::Buffer(rig.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
}

TEST_CASE("every routine refuses an output that overlaps another operand, and names both") {
  const Rig rig;
  for_each_case([&](Case each) {
    each.spec.increment_x = -1;  // Or HAD could work in place.
    const Exercise apart(shrunk(each.spec));
    for (const exercise::Operand& output : apart.operands) {
      for (const exercise::Operand& other : apart.operands) {
        if (!output.written || &other == &output || (output.name == "z" && other.name == "y"))
          continue;
        INFO(output.name << " over " << other.name);
        Exercise call = apart;
        alias(rig, call.operand(output.name), call.operand(other.name));
        const Error error = refusal_of(rig, call);
        CHECK(error.status() == Status::overlap);
        CHECK((error.operand() == output.name || error.operand() == other.name));
        CHECK_CONTAINS(std::string(error.what()),
                       error.operand() == other.name ? output.name : other.name);
      }
    }
  });
}

TEST_CASE("threads may share a handle in every routine") {
  const Rig rig(GENERATE(cl_command_queue_properties{0}, any_order()));
  for_each_case([&](const Case& each) {
    std::array<std::string, 3> faults;
    std::latch start(faults.size());
    const auto work = [&](unsigned number) {
      exercise::Spec spec = each.spec;
      spec.seed += number;
      Exercise call(spec);
      call.upload(rig.context);
      start.arrive_and_wait();
      const Error error = error_of([&] { call.enqueue(rig.handle, {.plan = each.plan}); });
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
