// clgemm-cli bench --routine
#include "cli/fake_cuda.hpp"
#include "exercise/exercise.hpp"

#include <set>

namespace clgemm::test {
namespace {

std::string bench(const std::string& routines) {
  return "bench --rounds 1 --turn-ms 1 --routine " + routines + " ";
}

/// Each result of each case must be right and timed. False if the peer is not installed.
bool all_agree(const Json& report) {
  if (report["peers"][0].contains("skipped")) return false;
  for (const Json& one : report["cases"]) {
    INFO(one.dump());
    REQUIRE(one["results"].size() == 2);
    for (const Json& result : one["results"]) CHECK(result.contains("speedup"));
  }
  return true;
}

TEST_CASE_METHOD(Shell, "all is every routine that there is") {
  // No buffer holds such a batch, so only the routines on scalars run.
  const Json report = json(bench("all,rotg") +
                           "-n 2000000000 -k 2000000000 -m 9 --batch 64 "
                           "--image 2000000x2000000 --against none");
  std::multiset<std::string> named;
  for (const Json& one : report["cases"]) named.insert(one["call"].value("routine", ""));
  const auto known = exercise::routine_names();
  CHECK(named == std::multiset<std::string>(known.begin(), known.end()));
  CHECK_CONTAINS(report["cases"][0].value("skipped", ""), "an operand of swap takes about");
}

TEST_CASE_METHOD(Shell, "a routine's report has the arguments that it takes and both rates") {
  const Json one = json(bench("axpy") + "-n 50 --increment-y -2 --against none")["cases"][0];
  CHECK(one["call"] == Json::parse(R"({"routine": "axpy", "type": "f32", "batch": 1, "n": 50,
                                       "alpha": 1, "increment_x": 1, "increment_y": -2})"));
  const Json& ours = one["results"][0];
  CHECK(ours["check"]["right"] == true);
  const double nanoseconds = ours["seconds"].get<double>() * 1e9;
  CHECK(std::lround(ours["gflops"].get<double>() * nanoseconds) == 100);
  CHECK(std::lround(ours["gbps"].get<double>() * nanoseconds) == 600);
}

TEST_CASE_METHOD(Shell, "several routines get a row for each type and transposition") {
  const std::string table =
      cli(bench("copy,omatcopy") + "-m 5 -n 7 --type f32,c32 --all-transposes --against none").out;
  for (const char* row : {"\ncopy      f32  7 ", "\ncopy      c32  7 ", "\nomatcopy  f32  5x7 N ",
                          "\nomatcopy  c32  5x7 T ", " GB/s     right\n"})
    CHECK_CONTAINS(table, row);
}

TEST_CASE_METHOD(Shell, "a peer's search is not called wrong for the way it breaks a tie") {
  // The random vector of the default size has its largest value more than once.
  if (!all_agree(json(bench("imax") + "--against clblast"))) SKIP_TEST("CLBlast is not installed");
}

TEST_CASE_METHOD(Shell, "OpenBLAS is given the call that we are given") {
  const Json report =
      json(bench("dotc,nrm2,iamax,gbmv,tpsv,her2k,trsm,axpy_list") +
           "--type c32 -m 6 -n 9 -k 4 --batch 2 --below 1 --above 2 --triangle upper --side right "
           "--transpose-a --conjugate --alpha 1+2i --beta 0.5 --increment-y -2 --against openblas");
  if (!all_agree(report)) SKIP_TEST("OpenBLAS is not installed");
}

TEST_CASE_METHOD(Shell, "OpenBLAS takes real scalars and returns real results by value") {
  const Json report =
      json(bench("dot,rot,rotmg") + "--type f32,f64 -n 9 --batch 2 --against openblas");
  if (!all_agree(report)) SKIP_TEST("OpenBLAS is not installed");
}

TEST_CASE_METHOD(Shell, "OpenBLAS may load one step beyond either end of a vector") {
  const std::string increment = GENERATE("100000", "-100000");
  const Json report =
      json(bench("dot") + "--type c64 -n 15 --against openblas --increment-x " + increment);
  if (!all_agree(report)) SKIP_TEST("OpenBLAS is not installed");
}

TEST_CASE_METHOD(Shell, "CLBlast is given the call that we are given") {
  const Json report =
      json(bench("axpy,axpy_list") +
           "--type c32 -n 9 --batch 3 --alpha 1+2i --increment-x 2 --against clblast");
  if (!all_agree(report)) SKIP_TEST("CLBlast is not installed");
}

TEST_CASE_METHOD(Shell, "cuBLAS keeps a result on the device and data never drifts out of range") {
  const std::string cuda = with_fake_cuda(*this);
  for (const char* alpha : {"1e9", "1e-9"})
    CHECK(all_agree(json(bench("scal,iamax") + "-n 9 --against cublas --alpha " + alpha, cuda)));
}

TEST_CASE_METHOD(Shell, "a peer that is wrong or lacks a routine does not fail the command") {
  const std::string cuda = with_fake_cuda(*this) + " FAKE_CUDA_SPOIL=gemv";
  const Outcome outcome = cli(bench("gemv,sum") + "-n 9 --against cublas --json", cuda);
  REQUIRE(outcome.status == 0);
  CHECK_CONTAINS(outcome.err, "WRONG  right\n");
  CHECK_CONTAINS(outcome.err, "skipped  right\n");
  const Json wrong = Json::parse(outcome.out)["cases"][0]["results"][1];
  CHECK_CONTAINS(wrong["check"].value("fault", ""), "y: element (0, 0)");
  CHECK(!wrong.contains("seconds"));
  CHECK_CONTAINS(cli(bench("gemv") + "-n 9 --order row --against cublas", cuda).out,
                 "skipped: it is column-major only");
}

TEST_CASE_METHOD(Shell, "the routine gemm is the product's benchmark") {
  const Json report = json(bench("gemm") + "-m 2 -n 3 -k 4 --plan plain");
  CHECK(report["cases"][0]["product"]["k"] == 4);
}

TEST_CASE_METHOD(Shell, "flags that make no sense for a routine exit with 2") {
  const std::pair<const char*, const char*> refusals[] = {
      {"sgemv", "not \"sgemv\""},
      {"gemv,", "not \"\""},
      {"gemv,gemm", "gemm cannot be in a list"},
      {"gemm --side left", "--side needs --routine"},
      {"gemv --side left", "--side cannot be given with --routine gemv"},
      {"level1 -k 3", "-k cannot be given with --routine level1"},
      {"all --suite cpu", "--suite cannot be given"},
      {"symm --bias row", "--bias cannot be given"},
      {"dot --measure first-call", "for GEMM alone"},
      {"dot --against bare", "for GEMM alone"},
      {"dot -n 0", "an empty call"},
      {"dot --increment-x 0", "--increment-x cannot be 0"},
      {"rotm --type c32", "takes none of the types"},
      {"dot --type f32,f33", "not \"f33\""},
      {"gemm -m 1 -n 1 -k 1 --type f32,f64", "--type takes several only with"},
      {"axpy --alpha 2i", "must be real for f32"},
      {"gemv --conjugate", "--conjugate needs"},
      {"im2col --window 3x0", "--window takes a whole number from 1"},
      {"im2col --image 2 --window 9", "does not fit"},
      {"trsm -n 2000000000", "holds at most"}};
  for (const auto& [arguments, message] : refusals) {
    const Outcome outcome = cli(bench(arguments));
    INFO(arguments);
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, message);
  }
}

}  // namespace
}  // namespace clgemm::test
