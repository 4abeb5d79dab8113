// Devices and machines that are hard to come by: without memory or disk, with kernels that allow
// few work-items, of the embedded profile, or with a hostile name.
#include "core/text.hpp"
#include "runtime/devices.hpp"
#include "stress/job.hpp"
#include "stress/layer.hpp"
#include "support/temporary.hpp"

#include <sys/resource.h>
#include <nlohmann/json.hpp>

#include <csignal>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

using Answer = std::pair<cl_uint, std::string>;
const Answer as_gpu{CL_DEVICE_TYPE, bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU)};

Json explanation(const Rig& rig, const Spec& spec) {
  const Product product(rig, spec);
  return Json::parse(explain_gemm(rig.handle, spec.alpha, product.a.view(), product.b.view(),
                                  spec.beta, product.c.view(), {.plan = spec.plan}));
}

/// A proof's buffers are not refused: it makes its own queue first.
Pretence without_memory() {
  return {.before = [is_proving = false](std::string_view function) mutable {
    if (function.ends_with("CommandQueue")) is_proving = function == "clCreateCommandQueue";
    return function == "clCreateBuffer" && !is_proving ? CL_MEM_OBJECT_ALLOCATION_FAILURE : 0;
  }};
}

TEST_CASE("without memory for scratch a plan runs that needs none") {
  const Rig rig;
  const Spec deep{.m = 8, .n = 8, .k = 20000, .beta = 1};
  if (explanation(rig, deep)["plans"][0]["scratch_bytes"] == 0)
    SKIP_TEST("the device would use no scratch anyway");
  const Job job(rig, deep);
  const std::string usual = last_plan();

  const Handle handle(rig.queue);
  {
    const Pretending full(without_memory());
    CHECK(job.run(handle, rig.queue));
  }
  CHECK(last_plan() != usual);
  CHECK(handle.statistics().scratch_bytes == 0);
  CHECK(job.run(handle, rig.queue));
  CHECK(last_plan() == usual);
}

TEST_CASE("without memory for a workspace a routine does without") {
  const Rig rig;
  const Job job(rig, exercise::Spec{.routine = "symm", .m = 9, .n = 10, .beta = 1});
  REQUIRE(rig.handle.statistics().scratch_bytes > 0);
  const Handle handle(rig.queue);
  const Pretending full(without_memory());
  CHECK(job.run(handle, rig.queue));
}

// SYRK lists products that write C ahead of the first step that uses its workspace.
TEST_CASE("a workspace that is refused at its first use is refused before the output is written") {
  SKIP_IF_SIMULATED();
  const Rig rig;
  const Job job(rig, exercise::Spec{.routine = "syrk", .n = 260, .k = 2, .beta = 1});
  std::string first_command;
  const Pretending full({.before = [&](std::string_view function) {
    const bool fills = function == "clEnqueueFillBuffer";
    if (first_command.empty() && (fills || function == "clEnqueueNDRangeKernel"))
      first_command = function;
    return fills ? CL_MEM_OBJECT_ALLOCATION_FAILURE : 0;
  }});
  CHECK(job.run(rig.handle, rig.queue));
  CHECK(first_command == "clEnqueueFillBuffer");
  CHECK(rig.handle.statistics().scratch_bytes == 0);
}

/// Runs `work` where the device allows what it does, but each kernel 64 work-items, and then 1.
void with_few_items(const std::function<void(const Rig&, std::size_t)>& work) {
  const Rig keeper_of_programs;
  for (const std::size_t items : {64, 1}) {
    INFO(items << " work-items");
    const Pretending few({.answers = {as_gpu}, .kernel_items = items});
    work(Rig(keeper_of_programs.context, 0), items);
  }
}

TEST_CASE("a GEMM whose kernels allow few work-items takes another plan") {
  SKIP_IF_CRAMPED();
  const Spec spec{3, 1000, 2048};
  SKIP_IF_SIMULATED();
  with_few_items([&](const Rig& rig, std::size_t items) {
    const auto best = explanation(rig, spec)["plans"][0]["name"].get<std::string>();
    const Job job(rig, spec);
    CHECK(last_plan() != best);
    if (items == 1) CHECK(last_plan() == "plain:group_m=1,group_n=1");
  });
}

TEST_CASE("a routine whose kernels allow few work-items runs in threads") {
  std::vector<std::string_view> routines{"axpy", "dot"};
  if (const auto all = exercise::routine_names(); sweep_factor() > 1)
    routines.assign(all.begin(), all.end());
  with_few_items([&](const Rig& rig, std::size_t items) {
    for (const std::string_view routine : routines) {
      INFO(routine);
      // A solve then takes several steps, of which the first writes.
      const Job job(rig, exercise::Spec{.routine = std::string(routine),
                                        .m = routine.ends_with("sv") ? 1 : 140,
                                        .n = routine.ends_with("sv") ? 520 : 140,
                                        .k = 5,
                                        .window = {{9, 3, 1}, {11, 3, 1}}});
      if (items == 1) CHECK(last_plan() != "groups");
      CHECK_EMPTY(joined(rig.handle.reports(), "\n"));
    }
  });
}

TEST_CASE("a device that cannot run the kernels is refused with the reason") {
  const Rig rig;
  const auto refusal = [&](const std::map<cl_uint, std::string>& answers) -> std::string {
    const Pretending device({.answers = answers});
    if (Json::parse(describe_device(rig.device))["usable"]) return {};
    const Error error = error_of([&] { const Handle refused(rig.queue); });
    CHECK(error.status() == Status::unsupported);
    return error.what();
  };
  const Answer embedded{CL_DEVICE_PROFILE, text_of("EMBEDDED_PROFILE")};
  CHECK_CONTAINS(refusal({embedded, {CL_DEVICE_EXTENSIONS, text_of("cl_khr_icd")}}),
                 "cannot be used: it has no 64-bit integers");
  CHECK_EMPTY(refusal({embedded, {CL_DEVICE_EXTENSIONS, text_of("cl_khr_icd cles_khr_int64")}}));
  CHECK_CONTAINS(refusal({{CL_DEVICE_MAX_PARAMETER_SIZE, bytes_of<std::size_t>(256)}}),
                 "256 bytes of arguments");
  CHECK_CONTAINS(refusal({{CL_DEVICE_ENDIAN_LITTLE, bytes_of<cl_bool>(CL_FALSE)}}), "byte order");
  CHECK_CONTAINS(refusal({{CL_DEVICE_COMPILER_AVAILABLE, bytes_of<cl_bool>(CL_FALSE)}}),
                 "no compiler");
}

TEST_CASE("programs for a GPU under Intel's driver can address more than 4 GB") {
  const TemporaryFolder folder;
  const TemporaryVariable cache("CLGEMM_CACHE_DIR", folder.path());
  const auto is_told = [](const char* platform, cl_device_type type, cl_ulong gigabytes) {
    const Pretending device({.before =
                                 [](std::string_view name) {
                                   return name == "clBuildProgram" ? CL_BUILD_PROGRAM_FAILURE : 0;
                                 },
                             .answers = {{CL_PLATFORM_NAME, text_of(platform)},
                                         {CL_DEVICE_TYPE, bytes_of(type)},
                                         {CL_DEVICE_GLOBAL_MEM_SIZE, bytes_of(gigabytes << 30)}}});
    const Rig rig(cl::Context(common_context().getInfo<CL_CONTEXT_DEVICES>()), 0);
    REQUIRE(error_of([&] {
              check_exact(rig, {5, 6, 7, "plain"});
            }).status() == Status::build_failed);
    return contains(rig.handle.reports().at(0), " -cl-intel-greater-than-4GB-buffer-required");
  };
  CHECK(is_told("Intel(R) OpenCL Graphics", CL_DEVICE_TYPE_GPU, 16));
  CHECK(is_told("Intel(R) OpenCL HD Graphics", CL_DEVICE_TYPE_GPU, 6));
  CHECK(!is_told("Intel(R) OpenCL Graphics", CL_DEVICE_TYPE_GPU, 4));
  CHECK(!is_told("Intel(R) OpenCL", CL_DEVICE_TYPE_CPU, 16));
  CHECK(!is_told("rusticl", CL_DEVICE_TYPE_GPU, 16));
}

TEST_CASE("only PoCL's CPUs are held to one width of grid") {
  const Rig rig;
  for (const cl_device_type type : {CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU}) {
    const Pretending pocl({.answers = {{CL_PLATFORM_NAME, text_of("Portable Computing Language")},
                                       {CL_DEVICE_TYPE, bytes_of(type)}}});
    CHECK(runtime::probe(rig.device).needs_widest_grid_first == (type == CL_DEVICE_TYPE_CPU));
  }
}

struct ColdCache {
  /// One exact product in a new context. Returns the warnings.
  std::string multiply() {
    Rig rig;
    std::string warnings;
    rig.handle.set_log_callback([&](LogLevel level, const std::string& text) {
      if (level == LogLevel::warning) warnings += text;
    });
    check_exact(rig, {5, 6, 7, "plain"});
    built = rig.handle.statistics().programs_built;
    return warnings;
  }

  TemporaryFolder folder;
  TemporaryVariable variable{"CLGEMM_CACHE_DIR", folder.path()};
  std::uint64_t built = 0;
};

TEST_CASE_METHOD(ColdCache, "a full disk leaves nothing half written in the cache") {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  {
    // From the moment that we have the binary. The driver's own files are not under test.
    const Pretending disk(
        {.before = [&](std::string_view) { return setrlimit(RLIMIT_FSIZE, &usual); },
         .after =
             [&](std::string_view function) {
               if (function == "clGetProgramInfo") setrlimit(RLIMIT_FSIZE, &full);
             }});
    CHECK_CONTAINS(multiply(),
                   "bypassing the program cache: cannot write " + folder.path().string());
  }
  std::signal(SIGXFSZ, handler);
  CHECK(fs::is_empty(folder / "programs"));
  CHECK_EMPTY(multiply());
  CHECK(!fs::is_empty(folder / "programs"));
}

TEST_CASE_METHOD(ColdCache, "a cache that others can write to is neither read nor written") {
  CHECK_EMPTY(multiply());
  for (const int mode : {0777, 0770}) {
    fs::permissions(folder.path(), static_cast<fs::perms>(mode));
    CHECK_CONTAINS(multiply(), formatted("others can write to {}: its mode is {:o}",
                                         folder.path().string(), mode));
    CHECK(built == 1);
    CHECK(fs::exists(folder / "programs") == (mode == 0777));
    fs::remove_all(folder / "programs");
  }
}

TEST_CASE("a device's name and a path stay text in JSON and source and reports") {
  const std::string hostile = "a\"b' */ \\\n#error\tc\noptions: \x1b[2J\xff";
  const std::string in_json = hostile.substr(0, hostile.size() - 1) + "\xef\xbf\xbd";
  const std::string in_reports = R"(a"b' */ \\n#error\x09c\noptions: \x1b[2J\xff)";
  const Spec spec{50, 60, 70};
  const Rig honest;
  const Json usual = explanation(honest, spec)["plans"];

  const TemporaryFolder folder;
  const TemporaryVariable cache("CLGEMM_CACHE_DIR", folder.path() / fs::path(hostile));
  const TemporaryVariable tuning("CLGEMM_TUNING_FILE",
                                 folder.path().string() + '/' + hostile + ".json");
  const Pretending named({.answers = {{CL_DEVICE_NAME, text_of(hostile)}}});
  const Rig rig(honest.context, 0);
  CHECK(Json::parse(describe_device(rig.device))["name"] == in_json);
  const Json explained = explanation(rig, spec);
  CHECK(explained["tuning_file"] == folder.path().string() + '/' + in_json + ".json");
  // Where the name told of a limit, some plans are new. The last is always there.
  CHECK(explained["plans"].back() == usual.back());
  for (const Json& plan : explained["plans"])
    CHECK(!contains(plan["source"].get<std::string>(), "a\"b'"));
  check_exact(rig, {5, 6, 7, "plain"});
  const Rig second(cl::Context(rig.device), 0);
  check_exact(second, {5, 6, 7, "plain"});
  CHECK(second.handle.statistics().programs_loaded == 1);

  const Pretending broken({.before = [](std::string_view function) {
    return function == "clBuildProgram" ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
  }});
  const auto other_program = [&] { check_exact(rig, {5, 6, 7, "plain", Type::c32}); };
  REQUIRE(error_of(other_program).status() == Status::build_failed);
  const std::string report = rig.handle.reports().at(0);
  CHECK_CONTAINS(report.substr(0, report.find('\n')), in_reports + "/reports/");
  CHECK(report.find("\ndevice: " + in_reports + " (") == report.find('\n'));
}

}  // namespace
}  // namespace clgemm::test
