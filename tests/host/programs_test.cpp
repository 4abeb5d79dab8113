// Whole programs on libclgemm_blas.so, each with an environment of its own.
#include "core/text.hpp"
#include "host/device/placement.hpp"
#include "host/trial.hpp"
#include "support/catch.hpp"
#include "support/temporary.hpp"

#include <sys/wait.h>

#include <sstream>

using namespace clgemm;
using test::contains;

namespace {

/// With that memory a tile has 20 x 20 elements of f64, and twelve fit.
const std::string all = "CLGEMM_BLAS_THRESHOLD=0 ", in_tiles = all + "CLGEMM_BLAS_MEMORY=64K ";
constexpr int real_routines = 6;

struct Run {
  std::string out, log;

  int lines(std::string_view part) const {
    std::istringstream text(log);
    int count = 0;
    for (std::string line; std::getline(text, line);) count += contains(line, part);
    return count;
  }
  int on_device() const { return lines("routine=") - lines("plan=system") - lines("plan=none"); }
};

Run run(const std::string& variables, const std::string& command, int exit = 0) {
  const test::TemporaryFolder folder;
  const int status = std::system(formatted("cd '{}' && CLGEMM_LOG=calls {} {} >out 2>log",
                                           folder.path().string(), variables, command)
                                     .c_str());
  Run result{test::read_file(folder / "out"), test::read_file(folder / "log")};
  INFO(variables << command << '\n'
                 << result.log.substr(result.log.size() -
                                      std::min<std::size_t>(result.log.size(), 999)));
  REQUIRE(WIFEXITED(status));
  REQUIRE(WEXITSTATUS(status) == exit);
  return result;
}

/// Its results must be right, whoever serves it.
Run client(const std::string& variables, const std::string& arguments) {
  Run result = run(variables, "'" CLGEMM_HOST_CLIENT "' " + arguments);
  CHECK_EMPTY(result.out);
  return result;
}

#define NEEDS_BLAS() \
  if (test::system_blas() == nullptr) SKIP_TEST("there is no libblas.so.3")

}  // namespace

TEST_CASE("every routine is exact on matrices larger than the device's memory") {
  NEEDS_BLAS();
  const std::string type = GENERATE("f32", "c64");
  if (type == "c64" && !host::device::place({}).has_f64) SKIP_TEST("the device has no f64");
  const Run result =
      client(in_tiles, formatted("sweep {} {} 0 120", type, 12 * test::sweep_factor()));
  CHECK(result.lines("plan=system") == 0);
  CHECK(result.on_device() > 12 * real_routines * 5);  // Several steps for a call.
}

TEST_CASE("empty matrices and zero scalars are served as BLAS defines them") {
  NEEDS_BLAS();
  const Run result = client(all, "sweep c32 40 0 2");
  CHECK(result.lines("plan=system") == 0);
  CHECK(result.lines("routine=") == 40 * 9);
}

TEST_CASE("blocks that many threads copy arrive whole") {
  NEEDS_BLAS();
  CHECK(client(all, "sweep f32 1 520 600").on_device() == real_routines);
}

TEST_CASE("small calls go to the system's BLAS, and OpenCL is left alone") {
  NEEDS_BLAS();
  const Run result =
      client(GENERATE(as<std::string>{}, "", "CLGEMM_BLAS_THRESHOLD=13 "), "sweep f64 5 1 10");
  CHECK(result.lines("plan=system reason=small") == 5 * real_routines);
  CHECK(result.lines("") == 5 * real_routines);
  CHECK_CONTAINS(result.log, "routine=syr2k type=f64 m=");
}

TEST_CASE("a CPU device leaves even large calls to the system's BLAS") {
  NEEDS_BLAS();
  if (!host::device::place({}).is_cpu) SKIP_TEST("the device is no CPU");
  // So many ranks leave this one a single core, on any machine.
  const Run result = client("MPI_LOCALRANKID=0 MPI_LOCALNRANKS=9999 ", "sweep f64 1 600 600");
  CHECK(result.lines("plan=system reason=cpu") == real_routines);
}

TEST_CASE("without a device the system's BLAS serves") {
  NEEDS_BLAS();
  const std::string lack =
      GENERATE("OCL_ICD_VENDORS=/nowhere OCL_ICD_FILENAMES= ", "CLGEMM_DEVICE=nonesuch ");
  const Run result = client(all + lack, "sweep f32 3 1 30");
  CHECK(result.lines("plan=system reason=no-device") == 3 * real_routines);
  CHECK(result.lines("no OpenCL device") == 1);
}

TEST_CASE("a device that builds nothing leaves the answers right") {
  NEEDS_BLAS();
  const Run result =
      client(all + "CLGEMM_BUILD_OPTIONS=-Dvoid=@ CLGEMM_CACHE_DIR=cache ", "sweep f32 2 1 9");
  CHECK(result.lines("plan=system reason=failure") == 2 * real_routines);
}

TEST_CASE("when the device fails within a call, the system's BLAS finishes it") {
  NEEDS_BLAS();
  // Each call has at least ten tiles, and three at most are on their way.
  const char* fault =
      GENERATE("FAIL_UPLOAD=16", "LOSE_UPLOAD=16", "FAIL_DOWNLOAD=7", "LOSE_DOWNLOAD=6");
  const Run result = client(in_tiles + fault, "flaky c32 2 70 80");
  CHECK(result.lines("plan=system reason=failure") == 9);
  CHECK(result.lines("tiles_done=") >= (contains(fault, "DOWNLOAD") ? 9 : 0));
}

TEST_CASE("a device that fails three calls in a row is not tried again") {
  NEEDS_BLAS();
  const Run result = client(all + "FAIL_UPLOAD=1", "sweep f32 1 1 9");
  CHECK(result.lines("plan=system reason=failure") == real_routines);
  CHECK(result.lines("clEnqueueWriteBuffer failed") == 3);
}

TEST_CASE("a forked child is served by the system's BLAS, and its parent by the device") {
  NEEDS_BLAS();
  const Run result = client(all, "fork f32 1 1 20");
  CHECK(result.lines("plan=system reason=fork") == real_routines);
  CHECK(result.on_device() == 2 * real_routines);
}

TEST_CASE("an exit handler may still call BLAS") {
  NEEDS_BLAS();
  CHECK(client(all, "exit f32 1 1 20").lines("plan=system reason=exit") == real_routines);
}

TEST_CASE("threads may call BLAS together") {
  NEEDS_BLAS();
  const Run result = client(in_tiles, "threads f32 3 1 70");
  CHECK(result.lines("plan=system") == 0);
  CHECK(result.on_device() >= 4 * 3 * real_routines);
}

TEST_CASE("a thread with a small stack may call BLAS, and is not cancelled within") {
  NEEDS_BLAS();
  CHECK(client(all + "CLGEMM_CACHE_DIR=cache ", "frail f32 1 5 9").on_device() == 1);
}

TEST_CASE("the program keeps its signals") {
  NEEDS_BLAS();
  // With its own handler PoCL installs LLVM's as it starts, and without, at the first build.
  const char* handler = GENERATE("POCL_SIGFPE_HANDLER=1", "POCL_SIGFPE_HANDLER=0");
  CHECK(client(all + "CLGEMM_CACHE_DIR=cache " + handler, "signals f32 1 1 9").on_device() ==
        real_routines);
}

TEST_CASE("directed rounding is left to the system's BLAS") {
  NEEDS_BLAS();
  CHECK(client(all, "upward f32 1 1 9").lines("plan=system reason=rounding") == real_routines);
}

TEST_CASE("the program's floating-point traps do not fire in the driver") {
  NEEDS_BLAS();
  CHECK(client(all + "CLGEMM_CACHE_DIR=cache ", "traps f32 1 5 9").on_device() == 1);
}

TEST_CASE("each rank takes a device by its local rank") {
  NEEDS_BLAS();
  const auto log_of = [](const std::string& variables) {
    return client(all + "POCL_DEVICES='pthread pthread' CLGEMM_DEVICE=pocl " + variables,
                  "traps f32 1 5 9")
        .log;
  };
  const std::string alone = log_of(""), start = "local rank 0 takes device ";
  if (contains(alone, "reason=no-device")) SKIP_TEST("PoCL is not installed");
  REQUIRE(contains(alone, start));
  const int first = std::stoi(alone.substr(alone.find(start) + start.size()));
  const auto takes = [&](int rank, int device) {
    return formatted("local rank {} takes device {},", rank, first + device);
  };
  CHECK_CONTAINS(log_of("OMPI_COMM_WORLD_LOCAL_RANK=1 SLURM_LOCALID=0"), takes(1, 1));
  CHECK_CONTAINS(log_of("MPI_LOCALRANKID=2"), takes(2, 0));
  CHECK_CONTAINS(log_of("SLURM_LOCALID=3 SLURM_STEP_TASKS_PER_NODE='4(x2)'"), takes(3, 1));
  CHECK_CONTAINS(log_of(formatted("MV2_COMM_WORLD_LOCAL_RANK=1 CLGEMM_DEVICE={}", first)),
                 takes(1, 0));
}

TEST_CASE("a variable that makes no sense is named once, and ignored") {
  NEEDS_BLAS();
  const std::string name = GENERATE("CLGEMM_BLAS_THRESHOLD", "CLGEMM_BLAS_MEMORY");
  const std::string value = GENERATE("-1", "1.5", "1K", "99999999999999G");
  const Run result = client(formatted("{}={} ", name, value), "sweep f32 1 1 9");
  CHECK(result.lines(formatted("{} is \"{}\", but must be", name, value)) == 1);
  CHECK(result.lines("plan=system reason=small") == real_routines);
}

TEST_CASE("an illegal argument reaches the program's own xerbla, and nothing is written") {
  NEEDS_BLAS();
  CHECK(run(all, "'" CLGEMM_HOST_ERRORS "'").out == "11\n[DGEMM ] 1\n[DGEMM ] 4\n[DGEMM ] 10\n7\n");
}

TEST_CASE("with no other BLAS the device takes small calls, and an error ends the program") {
  if (!host::device::place({}).has_f64) SKIP_TEST("the device has no f64");
  const test::TemporaryFolder folder;
  for (const char* name :
       {"libblas.so.3", "libcblas.so.3", "libopenblas.so.0", "libflexiblas.so.3"})
    std::filesystem::create_symlink(CLGEMM_HOST_BLAS, folder / name);
  const std::string alone =
      formatted("LD_LIBRARY_PATH='{}':$LD_LIBRARY_PATH ", folder.path().string());

  const Run result = run(alone, "'" CLGEMM_HOST_ERRORS "'", EXIT_FAILURE);
  CHECK(result.out == "11\n");
  CHECK_CONTAINS(result.log, "dgemm_ has an illegal argument, and no other BLAS was found");
  CHECK_CONTAINS(
      run(alone + "CLGEMM_DEVICE=nonesuch", "'" CLGEMM_HOST_ERRORS "'", EXIT_FAILURE).log,
      "dgemm_ cannot run on a device (no-device)");
}
