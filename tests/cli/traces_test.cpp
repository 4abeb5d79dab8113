// What clgemm-cli leaves in the file system, when it finishes and when it is cut short.
#include "cli/shell.hpp"

#include <csignal>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;

const std::string small = " -m 8 -n 8 -k 8";
const std::string run = "run --plan plain --repeat 1" + small;

struct Workplace : Shell {
  Workplace() { fs::create_directory(work); }

  /// The status is -1 if the signal ended it.
  Outcome interrupted(const std::string& arguments, int signal,
                      const std::string& more = "") const {
    return cli(arguments, "exec env TMPDIR=\"$PWD/work\" CLGEMM_TUNING_FILE=work/tuning.json " +
                              more + " SIGNAL=" + std::to_string(signal) +
                              " ASAN_OPTIONS=\"$ASAN_OPTIONS:verify_asan_link_order=0\""
                              " LD_PRELOAD=\"" CLGEMM_INTERRUPTER " $LD_PRELOAD\"");
  }

  fs::path work = folder / "work";
};

TEST_CASE_METHOD(Workplace,
                 "a result, a map and a plot keep the mode of the file that they replace") {
  write_file(folder / "shapes.csv", "m,n,k\n2,2,2\n");
  const auto names = {"c.csv", "map.png", "plot.svg"};
  const auto closed = fs::perms::owner_read | fs::perms::owner_write;
  for (const char* name : names) {
    write_file(work / name, "");
    fs::permissions(work / name, closed);
  }
  json(run + " -o work/c.csv --map work/map.png");
  json(
      "bench --shapes shapes.csv --plan plain --plan plain --against none --rounds 1"
      " --plot work/plot.svg");
  for (const char* name : names) {
    CHECK(fs::file_size(work / name) > 0);
    CHECK(fs::status(work / name).permissions() == closed);
  }
}

TEST_CASE_METHOD(Workplace, "a signal during a write leaves nothing, on any file system") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGHUP, SIGPIPE);
  const std::string system = GENERATE("", "NFS=1");
  CAPTURE(signal, system);
  CHECK(interrupted(run + " -o work/c.csv", signal, system).status == -1);
  CHECK(fs::is_empty(work));
}

TEST_CASE_METHOD(Workplace, "a signal that is ignored stays so") {
  CHECK(interrupted(run + " -o work/c.csv", SIGHUP, "NOHUP=1 NFS=1").status == 0);
  CHECK(read("work/c.csv").layout.rows == 8);
}

TEST_CASE_METHOD(Workplace, "a signal leaves no child process, temporary folder or lock") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGHUP, SIGPIPE);
  const std::string command = GENERATE("tune", "bench --measure first-call");
  CAPTURE(signal, command);
  const bool concludes = command == "tune" && (signal == SIGINT || signal == SIGTERM);
  CHECK(interrupted(command + small, signal).status == (concludes ? 0 : -1));
  CHECK(fs::is_empty(work));
  // On a busy machine it may be dead and not yet buried.
  const std::string state = read_file("/proc/" + read_file(folder / "child") + "/status");
  CHECK(!contains(state, "sleeping"));
}

TEST_CASE_METHOD(Workplace,
                 "a result beyond the limit on a file's size is an error that leaves nothing") {
  const Outcome outcome =
      cli("run -m 600 -n 600 -k 1 --plan plain --repeat 1 -o work/c.csv", "ulimit -f 4000;");
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, "cannot write work/c.csv: File too large");
  CHECK(fs::is_empty(work));
}

}  // namespace
}  // namespace clgemm::test
