// What keeps an instruction from a processor that cannot execute it.
#include "runtime/instructions.hpp"

#include "core/text.hpp"
#include "platform/process.hpp"
#include "platform/processor.hpp"
#include "runtime/executor.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"
#include "support/temporary.hpp"

#include <csignal>

namespace clgemm::runtime {
namespace {

struct Xeon {
  std::string usable() const {
    return joined(usable_instructions(device, offers, withheld_instructions()), " ");
  }

  const test::TemporaryVariable unset{"CLGEMM_WITHHOLD_INSTRUCTIONS", ""};
  DeviceFacts device = test::recorded_device("xeon_emerald_rapids");
  InstructionSets offers = device.instructions;
  const std::string all = joined(offers, " ");
};

TEST_CASE_METHOD(Xeon, "only PoCL's own drivers for CPUs get the host's instructions") {
  CHECK(usable() == all);
  const std::string own = device.version;
  device.version = "OpenCL 3.0 PoCL HSTR: pthread-x86_64-pc-linux-gnu-znver4";
  CHECK(usable() == all);
  for (const std::string& version : {own + " HSTR: pocl-remote: cpu",
                                     own + " HSTR: pocl-proxy: cpu", std::string("OpenCL 3.0")}) {
    device.version = version;
    CHECK_EMPTY(usable());
  }
  device.version = own;
  for (const char* platform : {"Intel(R) OpenCL", "rusticl", "Oclgrind"}) {
    device.platform = platform;
    CHECK_EMPTY(usable());
  }
}

TEST_CASE_METHOD(Xeon, "a compiler that is too old, or aims lower, is not given what it lacks") {
  device.version = "OpenCL 3.0 PoCL HSTR: cpu-x86_64-conda-linux-gnu-haswell";
  CHECK(usable() == "avx2 avx_vnni rdpid");
  device.platform_version = "OpenCL 2.0 pocl 1.8  Linux, None+Asserts, RELOC, LLVM 11.1.0, SLEEF";
  CHECK_EMPTY(usable());
}

TEST_CASE_METHOD(Xeon, "a set that is withheld or masked takes those that build on it along") {
  const auto [withheld, left] = GENERATE(table<std::string, std::string>(
      {{"amx_int8, amx_bf16,avx_vnni rdpid", "avx2 avx512_bf16 avx512_vnni avx512bw"},
       {"avx512bw,rdpid", "avx2 avx_vnni"},
       {"all", ""}}));
  const test::TemporaryVariable variable("CLGEMM_WITHHOLD_INSTRUCTIONS", withheld);
  CHECK(usable() == left);
  offers.erase("avx2");
  CHECK_EMPTY(usable());
}

TEST_CASE("the host offers the sets that Linux lists") {
  const std::string listing = test::read_file("/proc/cpuinfo");
  const InstructionSets offers = platform::instruction_sets();
  for (const std::string& set : test::recorded_device("xeon_emerald_rapids").instructions) {
    INFO(set);
    const bool is_listed =
        test::contains(listing, " " + set + " ") || test::contains(listing, " " + set + "\n");
    // Older kernels have no names for the later ones.
    if (is_listed || set == "avx2" || set.starts_with("amx") || set == "avx512bw")
      CHECK(offers.contains(set) == is_listed);
  }
}

cl::CommandQueue new_queue() {
  const cl::Device device = find_device(platform::environment("CLGEMM_DEVICE"));
  return {cl::Context(device), device};
}

TEST_CASE("a program that one processor has cached is not loaded on another") {
  const test::TemporaryFolder folder;
  const auto is_loaded_on = [&](const std::string& processor) {
    Runtime runtime(new_queue()());
    DeviceFacts facts = runtime.facts;
    CHECK(facts.processor.empty() == (facts.kind != DeviceKind::cpu));
    facts.processor = processor;
    Programs programs(runtime.context, runtime.device, facts, {.cache_folder = folder.path()},
                      runtime.log);
    const cl::Program program = programs.get({"sample", "__kernel void nothing() {}", "nothing",
                                              [](const cl::Program&, const cl::CommandQueue&) {
                                                return Verdict{.kernels = {"nothing"}};
                                              }});
    const bool loaded = programs.counts().loaded == 1;
    // The driver's own cache goes by the options.
    if (!loaded)
      CHECK_CONTAINS(program.getBuildInfo<CL_PROGRAM_BUILD_OPTIONS>(runtime.device), processor);
    return loaded;
  };
  CHECK(!is_loaded_on("1a2b"));
  CHECK(!is_loaded_on("3c4d"));
  CHECK(is_loaded_on("1a2b"));
}

TEST_CASE("if the system refuses AMX, its program is neither built nor blamed") {
  const test::TemporaryFolder folder;
  const test::TemporaryVariable cache("CLGEMM_CACHE_DIR", folder.path());
  Runtime runtime(new_queue()());
  // A processor that has AMX is refused for a signal stack that cannot hold its registers.
  std::array<char, 8192> small{};
  stack_t before{};
  const stack_t stack{.ss_sp = small.data(), .ss_flags = 0, .ss_size = small.size()};
  if (sigaltstack(&stack, &before) != 0) SKIP_TEST("this process may use AMX already");

  Program program{.configuration = "tiles", .reliance = Reliance::amx};
  program.source.include({"__kernel void nothing() {}"});
  std::string refusal;
  try {
    Executor(runtime).run({}, "C", [&](StepList& list) {
      list.kernel(program, "nothing", {}, [](Trial&) { FAIL_CHECK("it ran"); });
    });
  } catch (const Error& error) {
    CHECK(error.status() == Status::unsupported);
    refusal = error.what();
  }
  sigaltstack(&before, nullptr);
  CHECK_CONTAINS(refusal, "does not let this process use AMX");
  CHECK(runtime.programs.counts().built == 0);
  CHECK(runtime.log.report(0) == nullptr);
  CHECK(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace clgemm::runtime
