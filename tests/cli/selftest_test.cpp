#include "cli/shell.hpp"
#include "core/text.hpp"
#include "exercise/exercise.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <set>

namespace clgemm::test {
namespace {

struct Selftest : Shell {
  /// Whatever its exit status.
  Json report(const std::string& arguments, int status, const std::string& variables = "") const {
    const Outcome outcome = cli(arguments + " --json", variables);
    INFO(arguments << '\n' << outcome.err);
    CHECK(outcome.status == status);
    return Json::parse(outcome.out);
  }

  static std::string arguments_of(const Json& command) {
    const auto line = command.get<std::string>();
    return line.substr(line.find(' ') + 1);
  }
};

TEST_CASE_METHOD(Selftest, "a quick selftest passes on every family and type") {
  const Json quick = report("selftest --quick", 0);
  CHECK(quick["passed"] >= 20);
  CHECK(quick["failed"] == 0);
  CHECK(quick["cases"].size() == quick["passed"].get<size_t>() + quick["skipped"].get<size_t>());

  std::set<std::string> ran, types;
  for (const Json& one : quick["cases"]) {
    if (one.contains("skipped")) continue;
    const auto plan = one["plan"].get<std::string>();
    ran.insert(plan.substr(0, plan.find(':')));
    types.insert(one["type"].get<std::string>());
  }
  CHECK(std::ranges::includes(types, quick["device"]["types"].get<std::set<std::string>>()));

  std::vector<std::string> families;
  for (const Json& family : quick["families"]) {
    const std::string& name = families.emplace_back(family["name"].get<std::string>());
    INFO(name);
    CHECK(ran.contains(name) != family.contains("skipped"));
    if (family.contains("skipped"))
      CHECK(cli("kernel --type bf16 -m 9 -n 9 -k 9 --plan " + name).status == 2);
  }
  CHECK_CONTAINS(cli("kernel -m 9 -n 9 -k 9 --plan unheard").err,
                 "there are " + joined(families, ", ") + '\n');
}

TEST_CASE_METHOD(Selftest, "a selftest has each format, kind of scales and epilogue of models") {
  // Nothing builds, which is the quickest way through.
  const Json all = report("selftest --routine models --type q6_k,e4m3", 3,
                          "CLGEMM_BUILD_OPTIONS='-no-such-option -Dvoid=@' CLGEMM_CACHE_DIR=cache");
  CHECK(all["passed"] == 0);
  for (const char* flags : {"--b-type q6_k", "--b-scales line", "--b-scales 128x128", "--groups"}) {
    INFO(flags);
    std::set<Json> families;
    for (const Json& one : all["cases"])
      if (contains(one["call"].get<std::string>(), flags)) families.insert(one["family"]);
    for (const Json& family : {Json(), Json("tiled"), Json("plain")})
      CHECK(families.contains(family));
  }
  CHECK(report("selftest --case models.q4_0.1", 0)["passed"] == 1);
}

TEST_CASE_METHOD(Selftest, "a selftest splits k on every family that has the parameter") {
  // Nothing builds, which is the quickest way through.
  const Json cases =
      report("selftest --routine gemm --type f32", 3,
             "CLGEMM_BUILD_OPTIONS='-no-such-option -Dvoid=@' CLGEMM_CACHE_DIR=cache")["cases"];
  std::set<std::string> able, split;
  for (const Json& one : cases) {
    if (one["family"].is_null()) continue;
    const std::string call = one["call"], family = one["family"];
    if (contains(call, "split_k=")) able.insert(family);
    if (contains(call, "split_k=3")) split.insert(family);
  }
  CHECK(split == able);
  CHECK(split.contains("tiled"));
  CHECK(!split.contains("plain"));
}

TEST_CASE_METHOD(Selftest, "a selftest fails if a family that the planner offers is refused") {
  const Json quick = report("selftest --quick --type f32", 3,
                            "LD_PRELOAD=\"" CLGEMM_ILLEGAL_TILED " $LD_PRELOAD\"");
  CHECK(quick["failed"] > 0);
  for (const Json& one : quick["cases"])
    CHECK(contains(one.value("failed", ""), "is refused") == (one["family"] == "tiled"));
}

TEST_CASE_METHOD(Selftest, "a selftest's summary tells of the system and ends with the counts") {
  const std::string arguments = "selftest --routine copy --type f32";
  const Json device = json(arguments)["device"];
  const Outcome outcome = cli(arguments, "CLGEMM_NOTE=\"it's here\" SECRET=hidden");
  CHECK(outcome.status == 0);
  for (const char* key : {"name", "platform", "driver"})
    CHECK_CONTAINS(outcome.out, device[key].get<std::string>());
  CHECK_CONTAINS(outcome.out, std::string("libclgemm ") + clgemm_version());
  CHECK_CONTAINS(outcome.out, "CLGEMM_NOTE='it'\\''s here'");
  CHECK(!contains(outcome.out, "hidden"));
  CHECK_CONTAINS(outcome.out, "clgemm-cli " + arguments + '\n');
  CHECK(outcome.out.ends_with("\n4 passed, 0 failed, 0 skipped\n"));
  CHECK_CONTAINS(outcome.err, "[....................] 0 of 4  copy\n");
  CHECK(outcome.err.find_first_of("\r\033") == std::string::npos);
}

TEST_CASE_METHOD(Selftest, "a selftest times what it is asked to, and only right results") {
  const Json timed = report("selftest --case speed.f32.1", 0)["cases"].at(0);
  const Json sizes = json(arguments_of(timed["call"]) + " --rounds 1")["cases"][0]["product"];
  const double flops = 2 * std::pow(sizes["m"].get<double>(), 3);
  const Json& speed = timed["speed"];
  CHECK(speed["gflops"].get<double>() * speed["seconds"].get<double>() == Approx(flops * 1e-9));

  const std::string axpy = "selftest --routine axpy --type f32";
  CHECK_CONTAINS(cli(axpy + " --speed").out, " GB/s for --routine axpy -n ");
  CHECK(!contains(cli(axpy).out, "GB/s"));

  const Json broken =
      report("selftest --case speed.f32.1", 3, "CLGEMM_BUILD_OPTIONS=-Dgemm=+")["cases"][0];
  CHECK(broken.contains("failed"));
  CHECK(!broken.contains("speed"));
}

TEST_CASE_METHOD(Selftest, "a selftest's summary names no path, and serves as a file of facts") {
  write_file(folder / "Ada Lovelace.json", "damaged");
  const std::string variables =
      "CLGEMM_CACHE_DIR='Ada Lovelace' CLGEMM_TUNING_FILE='Ada Lovelace.json' "
      "CLGEMM_BUILD_OPTIONS='-Dgemm=+ -I/Lovelace'";
  const Json device = json("kernel -m 9 -n 9 -k 9")["device"];
  const std::string command = "selftest --quick --case gemm.i8.1";
  const std::string summary = cli(command, variables).out;
  CHECK_CONTAINS(summary, "(report: <cache>/reports/");
  CHECK_CONTAINS(summary, "the tuning file <path> is damaged");
  CHECK_CONTAINS(summary, "plain: 0 passed, 1 failed");
  CHECK(!contains(summary, "Lovelace"));
  CHECK(!contains(summary, folder.path().string()));

  // Programs get the paths, as they did from release 0.1.
  const Json whole = report(command, 3, variables);
  CHECK(whole["failed"] == 1);
  CHECK(whole["settings"]["CLGEMM_CACHE_DIR"] == "Ada Lovelace");
  CHECK_CONTAINS(whole["tuning_file"].get<std::string>(), "Ada Lovelace.json");
  CHECK_CONTAINS(whole["cases"][0]["failed"].get<std::string>(), "Ada Lovelace/reports/");

  for (const std::string& shown : {summary, whole.dump()}) {
    write_file(folder / "report", shown);
    const Json read = json("kernel -m 9 -n 9 -k 9 --facts report")["device"];
    for (const char* key : {"name", "platform_version", "multiprocessors", "types"})
      CHECK(read[key] == device[key]);
  }
}

TEST_CASE_METHOD(Selftest, "on a terminal, a selftest's bar is redrawn and then wiped") {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (terminal < 0) SKIP_TEST("there are no pseudo-terminals");
  REQUIRE(grantpt(terminal) + unlockpt(terminal) == 0);
  const std::string command =
      formatted("TERM=xterm '{}' selftest --case copy.f32.1,copy.f32.2 >/dev/null 2>{}", CLGEMM_CLI,
                ptsname(terminal));
  CHECK(std::system(command.c_str()) == 0);
  std::string shown;
  for (char letter = 0; ::read(terminal, &letter, 1) == 1;) shown += letter;
  close(terminal);
  CHECK(shown ==
        "\r[....................] 0 of 2  copy.f32.1\033[K"
        "\r[##########..........] 1 of 2  copy.f32.2\033[K\r\033[K");
}

TEST_CASE_METHOD(Selftest, "a selftest counts a wrong result, goes on, and can repeat it") {
  if (!has_f64()) SKIP_TEST("the device has no f64");
  // This spoils GELU in f64 by too little for the proof to see.
  const std::string spoil = "CLGEMM_BUILD_OPTIONS=-cl-single-precision-constant";
  const std::string arguments = "selftest --quick --case gemm.f64.4,gemm.i8.1 --seed 3";
  const Outcome outcome = cli(arguments, spoil);
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.out, "FAILED    gemm.f64.4: C: element (");
  CHECK_CONTAINS(outcome.out, "  repeat  clgemm-cli selftest --quick --seed 3 --case gemm.f64.4\n");
  CHECK(outcome.out.ends_with("\n1 passed, 1 failed, 0 skipped\n"));

  const Json failure = report(arguments, 1, spoil)["cases"][0];
  CHECK(report(arguments_of(failure["repeat"]), 1, spoil)["cases"] == Json::array({failure}));
}

TEST_CASE_METHOD(Selftest, "a selftest counts each case of a routine that fails its proof") {
  // This spoils products of complex numbers.
  const Outcome outcome =
      cli("selftest --routine scal --type c32", "CLGEMM_BUILD_OPTIONS=-Dodd=even");
  CHECK(outcome.status == 3);
  CHECK_CONTAINS(outcome.out, "FAILED    scal.c32.1: ");
  CHECK_CONTAINS(outcome.out, "failed its proof");
  CHECK(outcome.out.ends_with("\n0 passed, 2 failed, 0 skipped\n"));
}

TEST_CASE_METHOD(Selftest, "a selftest counts each case of a program that fails its build") {
  const Outcome outcome = cli("selftest --quick --type i8", "CLGEMM_BUILD_OPTIONS=-Dgemm=+");
  CHECK(outcome.status == 3);
  CHECK_CONTAINS(outcome.out, "FAILED    gemm.i8.1: plain:");
  CHECK_CONTAINS(outcome.out, "failed to build");
  CHECK_CONTAINS(outcome.out, "gemm.i8.2 gemm.i8.3 gemm.i8.4\n");
  CHECK(outcome.out.ends_with("\n0 passed, 4 failed, 0 skipped\n"));
}

TEST_CASE_METHOD(Selftest, "a selftest fails every case in which another plan had to stand in") {
  // Only the packed, skinny and tiled kernels use these names. Both cases would run one program.
  const Json cases = report("selftest --case gemm.f32.1,gemm.f32.2", 3,
                            "CLGEMM_BUILD_OPTIONS='-Dsliver=sliver+oops -Dslabs=slabs+oops "
                            "-Dloader_a=loader_a+oops'")["cases"];
  REQUIRE(cases.size() == 2);
  for (const Json& one : cases) {
    CHECK_CONTAINS(one.value("failed", ""), "another plan had to stand in");
    CHECK(one.value("plan", "").starts_with("plain"));
  }
}

TEST_CASE_METHOD(Selftest, "run repeats a selftest's wrong product") {
  if (!has_f64()) SKIP_TEST("the device has no f64");
  // GELU's constants lose half their digits: within the proof's tolerance, but not the reference's.
  const std::string spoil = "CLGEMM_BUILD_OPTIONS=-cl-single-precision-constant";
  const Json failure = report("selftest --quick --case gemm.f64.4 --seed 3", 1, spoil)["cases"][0];
  const Json first = report(arguments_of(failure["call"]), 1, spoil)["check"]["mismatches"][0];
  CHECK_CONTAINS(failure.value("failed", ""),
                 formatted("element ({}, {}) of entry 0 is {},", first["row"].get<int>(),
                           first["col"].get<int>(), first["got"].get<double>()));
}

TEST_CASE_METHOD(Selftest, "a type that the device lacks is skipped by selftest, else an error") {
  if (has_f64()) SKIP_TEST("the device has f64");
  const Outcome some = cli("selftest --routine copy --type f32,f64,c64");
  CHECK(some.status == 0);
  CHECK_CONTAINS(some.out, "skipped   the device lacks c64 (2 cases)\n");
  CHECK_CONTAINS(some.out, "skipped   the device lacks f64 (2 cases)\n");
  CHECK(some.out.ends_with("\n4 passed, 0 failed, 4 skipped\n"));

  const Outcome all = cli("selftest --type f64");
  CHECK(all.status == 3);
  CHECK_CONTAINS(all.err, "nothing was tested: the device lacks f64");

  for (const std::string command :
       {"run -m 3 -k 3", "kernel -m 3 -k 3", "bench -m 3 -k 3", "bench --routine axpy",
        "cache fill -m 3 -k 3", "tune -m 3 -k 3"}) {
    const Outcome outcome = cli(command + " -n 3 --type c64", "CLGEMM_TUNING_FILE=tuning.json");
    INFO(command);
    CHECK(outcome.status == 3);
    CHECK_CONTAINS(outcome.out + outcome.err, "c64 needs cl_khr_fp64, which ");
  }

  const cl::Device device(select_device(), true);
  const cl::Context context(device);
  const Handle handle(cl::CommandQueue(context, device));
  for (const std::string_view routine : exercise::routine_names()) {
    INFO(routine);
    exercise::Exercise call(
        {.routine = std::string(routine), .type = Type::f64, .window = {{3, 1}, {3, 1}}});
    call.upload(context);
    CHECK_THROWS_AS(call.enqueue(handle), Error);
    CHECK(clgemm_last_error()->status == CLGEMM_UNSUPPORTED);
    CHECK_CONTAINS(std::string(clgemm_last_error()->message), "f64 needs cl_khr_fp64, which ");
  }
}

TEST_CASE_METHOD(Selftest, "a selftest has cases for every routine and each type that it takes") {
  // Nothing builds, which is the quickest way through.
  const Json all = report("selftest --routine level1,level2,level3,extras --type c32", 3,
                          "CLGEMM_BUILD_OPTIONS='-no-such-option -Dvoid=@' CLGEMM_CACHE_DIR=cache");
  CHECK(all["passed"] == 0);
  std::set<std::string> tested;
  for (const Json& one : all["cases"]) tested.insert(one["routine"].get<std::string>());
  for (const std::string_view routine : exercise::routine_names()) {
    INFO(routine);
    CHECK(tested.contains(std::string(routine)) == exercise::takes(routine, Type::c32));
  }
}

TEST_CASE_METHOD(Selftest, "a selftest refuses what would select nothing") {
  for (const auto& [arguments, cause] : {std::pair("--routine sgemm", "not \"sgemm\""),
                                         {"--type f32,", "not \"\""},
                                         {"--routine rotm --type c32", "rotm does not take c32"},
                                         {"--case trsm.c32.99", "no case \"trsm.c32.99\""},
                                         {"--quick --case trsm.c32.1", "with --quick"},
                                         {"--quick --routine trsm", "cannot be given with"}}) {
    const Outcome outcome = cli(std::string("selftest ") + arguments);
    INFO(arguments);
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, cause);
    CHECK_EMPTY(outcome.out);
  }
}

}  // namespace
}  // namespace clgemm::test
