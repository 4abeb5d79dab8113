// Failed builds and proofs, their reports, and the caches. Build options spoil the kernels.
#include "support/rig.hpp"
#include "support/temporary.hpp"

#include <algorithm>
#include <map>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;

struct ColdCache {
  std::vector<fs::path> files(const char* kind) const {
    if (!fs::exists(folder / kind)) return {};
    return {fs::directory_iterator(folder / kind), {}};
  }

  /// One exact product in a new context.
  Statistics multiply(const Spec& spec = {5, 6, 7, "plain"}) {
    Rig rig;
    listen(rig);
    check_exact(rig, spec);
    return rig.handle.statistics();
  }

  void listen(Rig& rig) {
    heard.clear();
    rig.handle.set_log_callback(
        [this](LogLevel level, const std::string& text) { heard[level] += text; });
  }

  TemporaryFolder folder;
  TemporaryVariable variable{"CLGEMM_CACHE_DIR", folder.path()};
  std::map<LogLevel, std::string> heard;
};

TEST_CASE_METHOD(ColdCache, "a failed build is reported in full and the next plan runs") {
  SKIP_UNLESS_BUILDS_MAY_FAIL();
  SKIP_IF_CRAMPED();
  // Only the packed, skinny and tiled kernels use these names.
  const TemporaryVariable options(
      "CLGEMM_BUILD_OPTIONS", "-Dsliver=sliver+oops -Dslabs=slabs+oops -Dloader_a=loader_a+oops");
  Rig rig;
  listen(rig);
  Product product(rig, {5, 6, 7});
  product.enqueue();
  CHECK(last_plan().starts_with("plain"));
  CHECK_EMPTY(product.compare(product.download()));

  const std::vector<std::string> reports = rig.handle.reports();
  REQUIRE(!reports.empty());
  const std::string& report = reports.front();
  CHECK_CONTAINS(report, "failed to build");
  CHECK_CONTAINS(report, "device: " + rig.device.getInfo<CL_DEVICE_NAME>());
  CHECK_CONTAINS(report, "driver: " + rig.device.getInfo<CL_DRIVER_VERSION>());
  CHECK_CONTAINS(report, "configuration: " + report.substr(0, report.find(' ')));
  CHECK_CONTAINS(report, "options: -cl-std=CL1.2 -Dsliver");
  CHECK_CONTAINS(report.substr(0, report.find("\nsource:\n")).substr(report.find("compiler log:")),
                 "error");
  CHECK_CONTAINS(report, "    1 | #define REAL float\n    2 | ");
  CHECK_CONTAINS(heard[LogLevel::error], report);
  CHECK(std::ranges::any_of(files("reports"), [&](const fs::path& file) {
    return contains(report, file.string()) &&
           read_file(file).ends_with(report.substr(report.find('\n')));
  }));

  // Remembered: another size neither builds nor reports again.
  const auto built = rig.handle.statistics().programs_built;
  Product(rig, {5, 7, 6}).enqueue();
  CHECK(rig.handle.statistics().programs_built == built);
  CHECK(rig.handle.reports() == reports);
}

TEST_CASE_METHOD(ColdCache, "a program that builds but is wrong never touches C") {
  SKIP_IF_CRAMPED();
  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS", "-Dodd=even");
  const Rig rig;
  Product product(rig,
                  {.m = 5, .n = 6, .k = 7, .plan = EACH_FAMILY(), .type = Type::c32, .beta = 1});
  const Error error = error_of([&] { product.enqueue(); });
  CHECK(error.status() == Status::build_failed);
  CHECK_CONTAINS(error.what(), "failed its proof: in a ");
  CHECK((product.download().bytes == product.c.host.bytes));
  CHECK(!rig.handle.reports().empty());
  CHECK(files("programs").empty());
}

TEST_CASE_METHOD(ColdCache, "plain in groups of one does not share the fate of larger groups") {
  SKIP_IF_CRAMPED();
  SKIP_IF_SIMULATED();
  // The two are the same only in a group of one.
  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS", "-Dget_global_id=get_group_id");
  const Rig rig;
  Product product(rig, {5, 6, 7, "plain"});
  product.enqueue();
  CHECK(last_plan() == "plain:group_m=1,group_n=1");
  CHECK_EMPTY(product.compare(product.download()));
  CHECK(rig.handle.reports().size() == 1);
}

TEST_CASE_METHOD(ColdCache, "with no plan left the call fails and C is untouched") {
  SKIP_UNLESS_BUILDS_MAY_FAIL();
  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS", "-Dgemm=+");
  const Rig rig;
  Product product(rig, {.m = 5, .n = 6, .k = 7, .beta = 1});
  const Error error = error_of([&] { product.enqueue(); });
  CHECK(error.status() == Status::build_failed);
  CHECK(error.opencl_code() == CL_BUILD_PROGRAM_FAILURE);
  CHECK_CONTAINS(error.what(), "plain:");
  CHECK((product.download().bytes == product.c.host.bytes));

  // A second handle of the context meets the same failures, without building.
  const Rig second(rig.context, 0);
  CHECK(error_of([&] { Product(second, {5, 6, 7}).enqueue(); }).status() == Status::build_failed);
  CHECK(second.handle.reports() == rig.handle.reports());
  CHECK(second.handle.statistics().programs_built == 0);
}

TEST_CASE_METHOD(ColdCache,
                 "a program is built once and then loaded whatever the sizes and scalars") {
  CHECK(multiply().programs_built == 1);
  CHECK_CONTAINS(heard[LogLevel::info], "built plain");
  const Statistics again =
      multiply({.m = 50, .n = 3, .k = 9, .plan = "plain", .alpha = 2, .beta = 3});
  CHECK(again.programs_built == 0);
  CHECK(again.programs_loaded == 1);

  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS", "-DANOTHER");
  CHECK(multiply().programs_built == 1);
}

TEST_CASE_METHOD(ColdCache, "a damaged cache entry is rebuilt") {
  multiply();
  const fs::path entry = files("programs").at(0);
  for (const bool truncate : {true, false}) {
    std::string bytes = read_file(entry);
    if (truncate) bytes.resize(bytes.size() / 2);
    if (!truncate) bytes[bytes.size() - 9] ^= 1;
    write_file(entry, bytes);
    CHECK(multiply().programs_built == 1);
    CHECK_CONTAINS(heard[LogLevel::warning], "is damaged");
    CHECK(multiply().programs_built == 0);
  }
}

TEST_CASE_METHOD(ColdCache, "a cache that cannot be written is bypassed") {
  write_file(folder / "programs", "a file in the folder's place");
  CHECK(multiply().programs_built == 1);
  CHECK_CONTAINS(heard[LogLevel::warning], "bypassing the program cache");
}

TEST_CASE_METHOD(ColdCache, "the log callback may call the library and may throw") {
  Rig rig;
  std::uint64_t seen = 0;
  rig.handle.set_log_callback([&](LogLevel, const std::string&) {
    check_exact(rig, {2, 3, 4, "plain"});
    seen = rig.handle.statistics().programs_built;
    throw Error(Status::internal_error, "the listener's own trouble");
  });
  check_exact(rig, {5, 6, 7, "plain"});
  CHECK(seen == 1);
}

}  // namespace
}  // namespace clgemm::test
