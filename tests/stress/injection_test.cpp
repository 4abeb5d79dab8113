// Each OpenCL call fails in turn. The caller gets the right result or a clear error, nothing leaks,
// and the next call runs the plan that it would have run anyway.
#include "core/text.hpp"
#include "stress/job.hpp"
#include "stress/layer.hpp"
#include "support/temporary.hpp"

#include <future>

#define EACH_ORDER() GENERATE(as<cl_command_queue_properties>{}, 0, out_of_order)

namespace clgemm::test {
namespace {

/// The two shortages that any function may report, and what else drivers return from this one.
std::vector<cl_int> plausible_codes(std::string_view function) {
  constexpr cl_int nvidias_own = -9999;
  static const std::map<std::string_view, std::vector<cl_int>> by_start{
      {"clBuildProgram", {CL_BUILD_PROGRAM_FAILURE, CL_COMPILER_NOT_AVAILABLE, CL_INVALID_BINARY}},
      {"clCreateBuffer", {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_INVALID_BUFFER_SIZE}},
      {"clCreateCommandQueue", {CL_INVALID_DEVICE, CL_DEVICE_NOT_AVAILABLE}},
      {"clCreateKernel", {CL_INVALID_PROGRAM_EXECUTABLE}},
      {"clCreateProgramWithBinary", {CL_INVALID_BINARY}},
      {"clCreateProgramWithSource", {CL_INVALID_CONTEXT}},
      {"clEnqueue", {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_INVALID_COMMAND_QUEUE, nvidias_own}},
      {"clEnqueueNDRangeKernel", {CL_INVALID_WORK_GROUP_SIZE}},
      {"clEnqueueReadBuffer", {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST}},
      {"clGet", {CL_INVALID_VALUE}},
      {"clSetKernelArg", {CL_INVALID_MEM_OBJECT}}};
  std::vector<cl_int> codes{CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY};
  for (const auto& [start, more] : by_start)
    if (function.starts_with(start)) codes.insert(codes.end(), more.begin(), more.end());
  return codes;
}

struct Fault {
  std::size_t position = SIZE_MAX;
  cl_int code = CL_SUCCESS;
  bool lasts = false;  ///< The later calls fail too, but for releases.
};

struct Outcome {
  std::vector<std::string_view> calls;
  Error error{Status::success, ""};
};

Outcome suffer(const Fault& fault, const std::function<void()>& call) {
  Outcome outcome;
  const Pretending pretending({.before = [&](std::string_view function) {
    const std::size_t position = outcome.calls.size();
    outcome.calls.push_back(function);
    const bool still = fault.lasts && position > fault.position && !contains(function, "Release");
    return position == fault.position || still ? fault.code : CL_SUCCESS;
  }});
  outcome.error = error_of(call);
  return outcome;
}

/// Gives `trial` a fault at each call that it makes without one. Where trials are `dear`, a
/// function gets all of its codes the first time, and from then on one after another.
void sweep(bool dear, const std::function<Outcome(const Fault&)>& trial) {
  const Outcome usual = trial({});
  REQUIRE(usual.error.status() == Status::success);
  REQUIRE(!usual.calls.empty());
  std::map<std::string_view, std::size_t> seen;
  for (std::size_t position = 0; position < usual.calls.size(); ++position) {
    const std::string_view function = usual.calls[position];
    const std::vector<cl_int> codes = plausible_codes(function);
    std::vector<Fault> faults{{position, CL_OUT_OF_HOST_MEMORY, true}};
    for (const cl_int code : codes) faults.push_back({position, code});
    if (const std::size_t turn = seen[function]++; dear && turn > 0 && sweep_factor() == 1)
      faults = {faults[turn % faults.size()]};

    for (const Fault& fault : faults) {
      INFO(formatted("call {}, {}, fails with {}{}", position, function, fault.code,
                     fault.lasts ? " from then on" : ""));
      const auto [calls, error] = trial(fault);
      REQUIRE(calls.at(position) == function);
      if (error.status() == Status::success) continue;
      INFO(error.what());
      CHECK(error.opencl_code() == fault.code);
      CHECK(contains(error.what(), formatted("({})", fault.code)));
      // The bindings have one name for all retains, and one for all releases.
      const bool is_named = !fault.lasts && !function.starts_with("clRe");
      CHECK(contains(error.what(), is_named ? function : " failed with "));
      CHECK((error.status() == Status::out_of_resources || error.status() == Status::opencl_error));
    }
  }
}

/// Where a call finds its programs.
enum class Start { source, disk, context, handle };

void sweep(Rig& rig, const Job& job, Start start) {
  const bool is_cold = start == Start::source || start == Start::disk;
  const std::string usual_plan = last_plan();
  // While a handle lives, its context keeps the programs.
  if (is_cold) const Handle gone = std::move(rig.handle);

  sweep(is_cold, [&](const Fault& fault) {
    if (start == Start::source)
      std::filesystem::remove_all(std::filesystem::path(getenv("CLGEMM_CACHE_DIR")) / "programs");
    const Census census;
    Outcome outcome;
    {
      const Handle handle(rig.queue);
      // With nothing to wait for, lest the next call's questions about events depend on timing.
      if (start == Start::handle) job.enqueue(handle, {});
      rig.queue.finish();
      const cl::Event restored = job.restore(rig.queue);
      rig.queue.finish();
      cl::Event done, started;
      const BlasOptions options{.wait_for = {restored}, .done = &done, .started = &started};
      outcome = suffer(fault, [&] { job.enqueue(handle, options); });
      rig.queue.finish();

      INFO(outcome.error.what());
      if (outcome.error.status() == Status::success) {
        CHECK(job.is_right(rig.queue));
        CHECK((done() != nullptr && started() != nullptr));
      } else if (!contains(outcome.error.what(), "may be partly written")) {
        CHECK(job.is_untouched(rig.queue));
      }
      if (fault.code == CL_SUCCESS) {
        CHECK(handle.statistics().programs_built == (start == Start::source ? 1 : 0));
        CHECK(handle.statistics().programs_loaded == (start == Start::disk ? 1 : 0));
      }
      // From another thread, which would hang on any lock that this one has kept.
      const auto next = [&] { return job.run(handle, rig.queue) ? last_plan() : "wrong"; };
      CHECK(std::async(std::launch::async, next).get() == usual_plan);
      CHECK_EMPTY(joined(handle.reports(), "\n"));
    }
    std::vector<std::string> leaks = census.changes();
    if (!is_cold) std::erase(leaks, "program");
    CHECK_EMPTY(joined(leaks, " "));
    return outcome;
  });
  rig.handle = Handle(rig.queue);
}

TEST_CASE("any OpenCL call may fail as a handle is made") {
  const Rig rig;
  sweep(false, [&](const Fault& fault) {
    const Census census;
    std::optional<Handle> handle;
    Outcome outcome = suffer(fault, [&] { handle.emplace(rig.queue); });
    CHECK(Handle(rig.queue).get() != nullptr);
    handle.reset();
    CHECK_EMPTY(joined(census.changes(), " "));
    return outcome;
  });
}

/// Also sees to it that nothing at all is left in the end.
void sweep_job(Start start, cl_command_queue_properties properties, const auto& spec) {
  if (properties == out_of_order && !has_out_of_order_queues())
    SKIP_TEST("the device has no out-of-order queues");
  const Census census;
  {
    Rig rig(properties);
    sweep(rig, Job(rig, spec), start);
  }
  CHECK_EMPTY(joined(census.changes(), " "));
}

// With beta = 1, a product that runs twice is wrong.
const Spec smallest{.m = 5, .n = 6, .k = 7, .plan = "plain", .beta = 1};
const Spec with_scratch{.m = 9, .n = 10, .k = 70, .plan = three_launches, .beta = 1};

TEST_CASE("any OpenCL call may fail in a GEMM that builds and proves its program") {
  SKIP_IF_SIMULATED();
  const TemporaryFolder folder;
  const TemporaryVariable cache("CLGEMM_CACHE_DIR", folder.path());
  sweep_job(Start::source, 0, smallest);
}

TEST_CASE("any OpenCL call may fail in a GEMM that loads its program") {
  SKIP_IF_SIMULATED();
  const TemporaryFolder folder;
  const TemporaryVariable cache("CLGEMM_CACHE_DIR", folder.path());
  sweep_job(Start::disk, 0, smallest);
}

TEST_CASE("any OpenCL call may fail in a warm GEMM") {
  sweep_job(Start::handle, 0, Spec{.m = 5, .n = 6, .k = 7, .beta = 1});
}

TEST_CASE("any OpenCL call may fail in a GEMM with nothing to compute") {
  sweep_job(Start::handle, EACH_ORDER(), Spec{.m = 5, .n = 6, .alpha = 0, .beta = 1});
}

TEST_CASE("any OpenCL call may fail in a GEMM of several launches") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  sweep_job(GENERATE(Start::context, Start::handle), 0, with_scratch);
}

TEST_CASE("any OpenCL call may fail in a GEMM of several launches on an out-of-order queue") {
  SKIP_IF_SIMULATED();
  SKIP_IF_CRAMPED();
  sweep_job(GENERATE(Start::context, Start::handle), out_of_order, with_scratch);
}

}  // namespace
}  // namespace clgemm::test
