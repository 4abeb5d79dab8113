// Programs that rest on what no driver promises.
#include "runtime/programs.hpp"

#include "platform/process.hpp"
#include "runtime/devices.hpp"
#include "runtime/ptx_edit.hpp"
#include "support/catch.hpp"
#include "support/temporary.hpp"

#include <cstdlib>

namespace clgemm::runtime {
namespace {

struct Builder {
  cl::Device device = find_device(platform::environment("CLGEMM_DEVICE"));
  DeviceFacts facts = probe(device);
  cl::Context context{device};
  Log log{false};
};

constexpr auto* empty_kernel = "__kernel void nothing() {}";
const Verdict passed{.kernels = {"nothing"}};

TEST_CASE_METHOD(Builder, "a program whose edit fails is built and reported once and never run") {
  Programs programs(context, device, facts, {}, log);
  const auto proof = [](const cl::Program&, const cl::CommandQueue&) {
    FAIL_CHECK("it ran");
    return passed;
  };
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK_THROWS_AS(programs.get({"sample", empty_kernel, "nothing", proof, retarget_to_sm_90a}),
                    Error);
  }
  CHECK(programs.counts().built == 1);
  REQUIRE(log.report(0) != nullptr);
  CHECK_CONTAINS(*log.report(0), "sample could not be edited: ");
  CHECK(log.report(1) == nullptr);
}

TEST_CASE_METHOD(Builder, "an isolated proof has a context of its own") {
  Programs programs(context, device, facts, {}, log);
  int proofs = 0;
  const auto proof = [&](const cl::Program& program, const cl::CommandQueue& queue) {
    ++proofs;
    CHECK(queue.getInfo<CL_QUEUE_CONTEXT>()() != context());
    CHECK(program.getInfo<CL_PROGRAM_CONTEXT>()() == queue.getInfo<CL_QUEUE_CONTEXT>()());
    return passed;
  };
  const cl::Program program =
      programs.get({"sample", empty_kernel, "nothing", proof, nullptr, true});
  CHECK(program.getInfo<CL_PROGRAM_CONTEXT>()() == context());
  CHECK(proofs == 1);
}

TEST_CASE_METHOD(Builder, "a program from the cache is proved without another context") {
  const test::TemporaryFolder folder;
  for (const bool is_cached : {false, true}) {
    Programs programs(context, device, facts, {.cache_folder = folder.path()}, log);
    std::optional<bool> shared_context;
    const auto proof = [&](const cl::Program&, const cl::CommandQueue& queue) {
      shared_context = queue.getInfo<CL_QUEUE_CONTEXT>()() == context();
      return passed;
    };
    programs.get({"sample", empty_kernel, "nothing", proof, nullptr, true});
    CHECK(shared_context == is_cached);
  }
}

TEST_CASE_METHOD(Builder, "in an isolated proof a shortage passes and a refused launch does not") {
  Programs programs(context, device, facts, {}, log);
  const char* failing = "clCreateBuffer";
  const auto proof = [&](const cl::Program&, const cl::CommandQueue&) -> Verdict {
    throw cl::Error(CL_OUT_OF_RESOURCES, failing);
  };
  CHECK_THROWS_AS(programs.get({"sample", empty_kernel, "nothing", proof, nullptr, true}),
                  cl::Error);
  CHECK(log.report(0) == nullptr);
  failing = "clEnqueueNDRangeKernel";
  CHECK_THROWS_AS(programs.get({"sample", empty_kernel, "nothing", proof, nullptr, true}), Error);
  CHECK(log.report(0) != nullptr);
}

TEST_CASE_METHOD(Builder, "an error counts against a program only if it comes twice") {
  Programs programs(context, device, facts, {}, log);
  const auto [code, times, counts] =
      GENERATE(table<cl_int, int, bool>({{CL_INVALID_VALUE, 1, false},
                                         {CL_INVALID_VALUE, 2, true},
                                         {CL_DEVICE_NOT_AVAILABLE, 2, false}}));
  const cl::Error failure(code, "clCreateKernel");
  int left = times;
  const auto proof = [&](const cl::Program&, const cl::CommandQueue&) {
    if (left-- > 0) throw cl::Error(failure);
    return passed;
  };
  bool works = false;
  for (int call = 0; call < 3; ++call) try {
      works = programs.get({"sample", empty_kernel, "nothing", proof})() != nullptr;
    } catch (const std::exception&) {
      CHECK(times == 2);
    }
  CHECK(works == !counts);
  CHECK((log.report(0) != nullptr) == counts);
  CHECK(programs.counts().built == 1);
}

TEST_CASE_METHOD(Builder, "each kernel of a program is proved once, when it is first wanted") {
  Programs programs(context, device, facts, {}, log);
  std::string proofs;
  const auto get = [&](const std::string& kernel, const Verdict& verdict) {
    programs.get({"sample", empty_kernel, kernel, [&](const cl::Program&, const cl::CommandQueue&) {
                    proofs += kernel;
                    return verdict;
                  }});
  };
  for (const char* kernel : {"a", "b", "a"}) get(kernel, {.kernels = {"a", "b"}});
  for (int call = 0; call < 2; ++call) get("c", {.kernels = {"c"}});
  CHECK_THROWS_AS(get("d", {"it is wrong", {"d"}}), Error);
  CHECK(proofs == "acd");
  CHECK(programs.counts().built == 1);
}

/// Stores 7, or with a `fault` tries to. Returns the report, if there is one.
std::string report_of_storing(const std::filesystem::path& cache, const std::string& fault) {
  Builder builder;
  Programs programs(builder.context, builder.device, builder.facts, {.cache_folder = cache},
                    builder.log);
  const auto proof = [](const cl::Program& program, const cl::CommandQueue& queue) {
    const cl::Buffer word(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, sizeof(cl_int));
    cl::Kernel kernel(program, "store");
    kernel.setArg(0, word);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    cl_int value = 0;
    queue.enqueueReadBuffer(word, CL_TRUE, 0, sizeof value, &value);
    return value == 7 ? Verdict{.kernels = {"store"}} : Verdict{"it is not 7"};
  };
  try {
    const std::string source = "__kernel void store(__global int* to) { " + fault + " *to = 7; }";
    programs.get({"sample", source, "store", proof, nullptr, true});
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

constexpr auto* stray_store = "to[1L << 40] = 1;";

// Hidden, since it loses the device. The next test runs it in a process of its own.
TEST_CASE("fault in a proof", "[.]") {
  CHECK_CONTAINS(report_of_storing(platform::environment("CLGEMM_CACHE_DIR"), stray_store),
                 "and the device is lost");
}

TEST_CASE("a fault in an isolated proof spares the next process") {
  if (Builder().facts.sm_version == 0) SKIP_TEST("the device is no NVIDIA GPU");
  const test::TemporaryFolder folder;
  const test::TemporaryVariable cache("CLGEMM_CACHE_DIR", folder.path());
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  REQUIRE(std::system(("'" + self + "' 'fault in a proof'").c_str()) == 0);
  CHECK_CONTAINS(report_of_storing(folder.path(), stray_store), "faulted before");
  CHECK_EMPTY(report_of_storing(folder.path(), ""));
}

}  // namespace
}  // namespace clgemm::runtime
