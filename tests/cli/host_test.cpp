#include "cli/shell.hpp"

using namespace clgemm::test;

TEST_CASE_METHOD(Shell, "bench --host times the host BLAS on the device, and verifies it") {
  const Outcome outcome =
      cli("bench -m 9 -n 12 -k 20 --beta 2 --host --rounds 1 --json", "CLGEMM_LOG=calls");
  INFO(outcome.err.substr(0, 999));
  REQUIRE(outcome.status == 0);
  const Json ours = Json::parse(outcome.out)["cases"][0]["results"][0];
  CHECK(ours["name"] == "host");
  CHECK(ours["check"]["right"] == true);
  CHECK(ours["seconds"] > 0);
  CHECK(contains(outcome.err, "routine=gemm type=f32"));
  CHECK(!contains(outcome.err, "plan=system"));
}

TEST_CASE_METHOD(Shell, "bench --host refuses what the host BLAS has no say in") {
  const std::string flag =
      GENERATE("--plan plain", "--suite cpu", "--routine trsm", "--type bf16", "--bias row");
  const Outcome outcome = cli("bench -m 9 -n 9 -k 9 --host " + flag);
  INFO(flag << '\n' << outcome.out << outcome.err);
  CHECK(outcome.status == 2);
}
