// bench against MKL and oneDNN, and against whichever peer is the fastest.
#include "cli/shell.hpp"
#include "platform/topology.hpp"

#include <cmath>

namespace clgemm::test {
namespace {

struct IntelPeers : Shell {
  /// The variables that put fake_intel.cpp in the place of both.
  std::string fakes() const {
    std::error_code is_there;
    for (const char* name : {"libmkl_rt.so.3", "libdnnl.so.3"})
      std::filesystem::create_symlink(CLGEMM_FAKE_INTEL, folder / name, is_there);
    return "LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH MKL_NUM_THREADS=2";
  }

  /// What ran, if it was right and timed; else why not.
  std::string outcome_of(const std::string& peer, const std::string& flags,
                         const std::string& variables) const {
    const Json result = json(bench + "-m 13 -n 7 -k 5 --against " + peer + " " + flags,
                             variables)["cases"][0]["results"][1];
    return result.contains("speedup") ? result.value("detail", "")
                                      : "no: " + result.value("skipped", "wrong");
  }

  const std::string bench = "bench --rounds 1 --turn-ms 1 --plan plain ";
};

TEST_CASE_METHOD(IntelPeers, "MKL gets each type and batch in the form that it takes") {
  const auto [flags, remarks] = GENERATE(table<std::string, std::string>(
      {{"--batch 3 --transpose-a --beta 2 --offset-b 3", "; strided batch"},
       {"--batch 8 --stride-b 0", "; each thread makes calls of its own"},
       {"--type bf16 --order col --beta 2", "; C in f32"},
       {"--type bf16 --out-type f32", ""},
       {"--type i8 --transpose-b", "; s8 by u8, on inputs without their sign bits"}}));
  INFO(flags);
  CHECK(outcome_of("mkl", flags, fakes()) == "MKL 2031.4 for abacuses, 2 threads" + remarks);
}

TEST_CASE_METHOD(IntelPeers, "MKL's bytes are so small that their sums do not overflow") {
  const Json report =
      json(bench + "-m 2 -n 2 -k 4000 --alpha 200 --type i8 --against mkl", fakes());
  CHECK(report["cases"][0]["results"][1].contains("speedup"));
}

TEST_CASE_METHOD(IntelPeers, "an MKL that would end the process is skipped") {
  const std::string variables = fakes() + " FAKE_MKL_IS_INCOMPLETE=1";
  CHECK_CONTAINS(outcome_of("mkl", "", variables), "no: a process that tried it failed");
  write_file(folder / "shapes.csv", "m,n,k\n4,4,4\n");
  CHECK(cli(bench + "--shapes shapes.csv --type bf16", variables).status == 0);
}

TEST_CASE_METHOD(IntelPeers, "a peer keeps its threads beside one that runs on fewer") {
  for (const std::string peers : {"mkl,onednn", "onednn,mkl"}) {
    const Json report =
        json(bench + "-m 13 -n 7 -k 5 --batch 8 --stride-b 0 --against " + peers, fakes());
    CHECK_CONTAINS(report.dump(), "each thread makes calls of its own");
    CHECK_CONTAINS(report.dump(), "oneDNN 3.45.6, 2 threads; brg_matmul");
  }
}

TEST_CASE_METHOD(IntelPeers, "oneDNN is also tried with one thread for each core") {
  const int cores = platform::count_physical_cores();
  if (cores < 2) SKIP_TEST("it takes two cores");
  CHECK_CONTAINS(
      outcome_of("onednn", "--type bf16", fakes() + " OMP_NUM_THREADS= FAKE_OPENMP_IS_CROWDED=1"),
      "4096 threads; brg_matmul; on " + std::to_string(cores) + " of them");
}

TEST_CASE_METHOD(IntelPeers, "oneDNN gets the whole product, and never runs its reference") {
  const auto [flags, expected] = GENERATE(table<std::string, std::string>(
      {{"--type bf16 --batch 3 --stride-a 0 --transpose-b --offset-a 3", "2 threads; brg_matmul"},
       {"--order col --alpha 2 --beta 3 --bias row --activation relu", "; brg_matmul, mirrored"},
       {"--transpose-a --ldb 9 --beta 2", "oneDNN 3.45.6, 2 threads; "},
       {"--type f16", "no: it has only its reference implementation"},
       {"--type i8 --beta 1", "no: it scales and adds to integers in f32"},
       {"--type c32", "no: it has no c32"}}));
  INFO(flags);
  CHECK_CONTAINS(outcome_of("onednn", flags, fakes()), expected);
}

TEST_CASE_METHOD(IntelPeers, "an installed MKL or oneDNN is given the product that we are given") {
  for (const std::string peer : {"mkl", "onednn"}) {
    for (const char* flags : {"--all-transposes --beta 2", "--order col --alpha 2 --batch 9"}) {
      const std::string outcome = outcome_of(peer, flags, "");
      if (contains(outcome, "not installed")) SKIP_TEST(peer + " is not installed");
      INFO(flags << ": " << outcome);
      CHECK(!outcome.starts_with("no: "));
    }
  }
}

TEST_CASE_METHOD(IntelPeers, "the summary has the fastest library of each shape, by its time") {
  write_file(folder / "shapes.csv", "name,m,n,k\na-0,4,4,4\na-1,5,5,5\nb-0,6,6,6\n");
  Json report = json(bench + "--shapes shapes.csv --against mkl,onednn,f32 --type bf16", fakes());
  CHECK(report["fastest_peer"]["shapes"] == 3);
  if (report["device"]["kind"] == "cpu") CHECK(report["empty_launch_seconds"] > 0);

  // Ours takes 1 ms. Our own f32 is the fastest of all, but no library.
  const std::vector<std::array<double, 3>> speedups{{8, 2, 0.1}, {0.5, 3, 0.1}, {0.25, 0.2, 0.1}};
  for (std::size_t shape = 0; shape < 3; ++shape) {
    for (std::size_t peer = 0; peer < 3; ++peer) {
      const double speedup = speedups[shape][peer];
      report["cases"][shape]["results"][peer + 1].update(
          Json{{"speedup", speedup}, {"seconds", speedup * 1e-3}});
    }
  }
  report["empty_launch_seconds"] = 0.3e-3;
  write_file(folder / "saved.json", report.dump());
  const std::string table = cli("bench --from saved.json").out;
  for (const char* line : {"fastest   geometric mean 0.585 over 3 of 3 shapes; worst 0.200, on b-0",
                           "a            1.000 over 2; worst 0.500, on a-1",
                           "over 0.5 ms  2.000 over 1; worst 2.000, on a-0",
                           "shorter      0.632 over 2; worst 0.500, on b-0"})
    CHECK_CONTAINS(table, line);
}

}  // namespace
}  // namespace clgemm::test
