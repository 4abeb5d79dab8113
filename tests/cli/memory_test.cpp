// Under a limit on memory, clgemm-cli ends with a message and not in a driver's assertion.
#include "cli/shell.hpp"

namespace clgemm::test {
namespace {

TEST_CASE_METHOD(Shell, "what exceeds the limit on memory is refused, and the limit is named") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  SKIP_TEST("a sanitizer needs terabytes of addresses");
#endif
  const Json device = json("kernel -m 1 -n 1 -k 1 --no-source")["device"];
  if (device["kind"] != "cpu" || device["max_allocation"] < 1'200'000'000)
    SKIP_TEST("the device's buffers are small, or not in the host's memory");
  const std::string large = " -m 17000 -n 17000 -k 1";
  const std::pair<std::string, const char*> cases[] = {
      {"run" + large, "-v 2000000"},
      {"bench" + large, "-v 2000000"},
      {"bench --measure first-call" + large, "-v 2000000"},
      {"bench --routine scal --against none -n 289000000", "-v 1500000"},
      {"tune" + large, "-v 2000000"},
      {"run -m 8 -n 8 -k 8", "-v 600000"},
      {"selftest --quick", "-v 300000"},
      {"devices", "-v 250000"}};
  for (const auto& [arguments, limit] : cases) {
    INFO(arguments);
    const Outcome outcome =
        cli(arguments, "ulimit " + std::string(limit) + "; CLGEMM_TUNING_FILE=tuning.json");
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, "the host is out of memory; ulimit " + std::string(limit, 2));
  }
}

}  // namespace
}  // namespace clgemm::test
