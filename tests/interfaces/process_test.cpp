// Whole processes in each interface: their locale, the cache that they share, and failed builds.
#include "platform/process.hpp"
#include "core/text.hpp"
#include "interfaces/interface.hpp"
#include "support/german.hpp"

#include <future>
#include <locale>
#include <sstream>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;

const exercise::Spec update{.routine = "syrk", .n = 7, .k = 5, .alpha = 0.5};

/// The process that the tests below start. INTERFACE has a digit for each interface to call.
TEST_CASE("a program's first calls", "[.][child]") {
  std::locale::global(std::locale(""));
  std::printf("half is %.1f\n", 0.5);
  for (const char digit : platform::environment("INTERFACE")) {
    const Interface& way = all_interfaces.at(digit - '0');
    const Rig rig;
    way.run(rig, {.m = 1024, .n = 8, .k = 8, .alpha = 0.5});
    exercise::Exercise call(update);
    way.run(rig, call);
  }
}

std::vector<std::string> lines_with(const std::string& log, std::string_view part) {
  std::istringstream text(log);
  std::vector<std::string> found;
  for (std::string line; std::getline(text, line);)
    if (contains(line, part)) found.push_back(line);
  return found;
}

struct ColdCache {
  /// All that the child wrote. Threads may call this.
  static std::string start_child(const std::string& interfaces, const std::string& locale = "C") {
    const TemporaryFolder place;
    const std::string command = formatted(
        "CLGEMM_LOG=builds,calls LC_ALL={} INTERFACE={} '{}' '[child]' >'{}' 2>&1", locale,
        interfaces, fs::read_symlink("/proc/self/exe").string(), (place / "log").string());
    const int status = std::system(command.c_str());
    return read_file(place / "log") + formatted("the status is {}.", status);
  }

  static std::string checked(const std::string& log) {
    CHECK_CONTAINS(log, "the status is 0.");
    return log;
  }

  std::vector<fs::path> files(const char* kind) const {
    return {fs::directory_iterator(folder / kind), {}};
  }

  TemporaryFolder folder;
  TemporaryVariable variable{"CLGEMM_CACHE_DIR", folder.path()};
};

TEST_CASE_METHOD(ColdCache, "a second process builds nothing, even if the first was German") {
  SKIP_IF_SIMULATED();
  const German german;
  const std::string first = checked(start_child("0123", German::name));
  CHECK_CONTAINS(first, "half is 0,5");
  CHECK(!lines_with(first, "clgemm: built ").empty());

  // The source is the key of the cache, so it must have been the same.
  const std::string second = checked(start_child("0123"));
  CHECK_CONTAINS(second, "half is 0.5");
  CHECK_EMPTY(joined(lines_with(second, "clgemm: built "), "\n"));
  CHECK(lines_with(second, "routine=").size() == 8);
  CHECK(lines_with(second, "routine=") == lines_with(first, "routine="));
}

TEST_CASE_METHOD(ColdCache, "processes may race for the cache, and each interface mends it") {
  SKIP_IF_SIMULATED();
  std::array<std::future<std::string>, 8> racers;
  for (std::size_t i = 0; i < racers.size(); ++i)
    racers.at(i) = std::async(std::launch::async, start_child, std::to_string(i % 4), "C");
  for (auto& racer : racers) checked(racer.get());

  for (const char* way : {"0", "1", "2", "3"}) {
    INFO("interface " << way);
    for (bool truncate = false; const fs::path& entry : files("programs")) {
      std::string bytes = read_file(entry);
      truncate = !truncate;
      if (truncate) bytes.resize(bytes.size() / 2);
      if (!truncate) bytes[bytes.size() / 2 + (*way - '0')] ^= 1;
      write_file(entry, bytes);
    }
    const std::string log = checked(start_child(way));
    CHECK_CONTAINS(log, "is damaged");
    CHECK_EMPTY(joined(lines_with(log, "clgemm: loaded "), "\n"));
  }
}

TEST_CASE_METHOD(ColdCache, "each interface does without a cache that it cannot write") {
  SKIP_IF_SIMULATED();
  write_file(folder / "programs", "a file in the folder's place");
  CHECK(lines_with(checked(start_child("0123")), "bypassing the program cache").size() >= 4);
}

TEST_CASE_METHOD(ColdCache, "a failed build gives a status and leaves a full report") {
  SKIP_UNLESS_BUILDS_MAY_FAIL();
  const Interface way = GENERATE(from_range(all_interfaces));
  INFO(way);
  const TemporaryVariable options("CLGEMM_BUILD_OPTIONS", "-Dvoid=@");
  const Rig rig;
  if (way.kind == Interface::host) {
    // It has no status, and reads the variable only once.
    CHECK_CONTAINS(start_child("3"), "plan=system reason=failure");
  } else {
    // This has a single plan to fail.
    Product product(rig, {.m = 4, .n = 3, .k = 5, .alpha = 0, .beta = 3});
    CHECK(error_of([&] { way.enqueue(rig, product); }).status() == Status::build_failed);
    CHECK(values_of(product.download()) == values_of(product.c.host));
    exercise::Exercise call({.routine = "axpy", .n = 5});
    CHECK(error_of([&] { way.enqueue(rig, call); }).status() == Status::build_failed);
  }
  REQUIRE(!files("reports").empty());
  for (const fs::path& file : files("reports")) {
    const std::string report = read_file(file);
    CHECK_CONTAINS(report, rig.device.getInfo<CL_DRIVER_VERSION>());
    for (const char* part : {"device: ", "configuration: ", "-Dvoid=@", "log:", "    1 | #define"})
      CHECK_CONTAINS(report, part);
  }
}

}  // namespace
}  // namespace clgemm::test
