// clgemm-cli, run as a user would.
#include "cli/shell.hpp"

#include <cmath>
#include <set>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE_METHOD(Shell, "every command has help with examples and the version") {
  for (const std::string command :
       {"", "devices", "run", "check", "kernel", "bench", "tune", "cache"}) {
    const Outcome help = cli(command + " --help");
    CHECK(help.status == 0);
    CHECK_CONTAINS(help.out, "Examples:\n  clgemm-cli " + command);
    CHECK(cli(command + " --version").out ==
          "clgemm-cli " + json("--version")["version"].get<std::string>() + "\n");
  }
}

TEST_CASE_METHOD(Shell, "devices marks the default which a flag or the environment may choose") {
  CHECK_CONTAINS(cli("devices").out, "(default)");
  const Json devices = json("devices --device 0", "CLGEMM_DEVICE=nonesuch")["devices"];
  CHECK(devices.at(0)["default"] == true);
  CHECK_CONTAINS(devices.at(0)["types"].dump(), "bf16");
  const Outcome missing = cli("devices", "CLGEMM_DEVICE=nonesuch");
  CHECK(missing.status == 3);
  CHECK_CONTAINS(missing.err, "CLGEMM_DEVICE: no OpenCL device matches");
  CHECK_CONTAINS(missing.err, "0: " + devices.at(0)["name"].get<std::string>());
}

TEST_CASE_METHOD(Shell, "devices shows the instructions that are not withheld") {
  const Outcome typo = cli("devices", "CLGEMM_WITHHOLD_INSTRUCTIONS=avx2,amx");
  CHECK(typo.status == 2);
  CHECK_CONTAINS(typo.err, "CLGEMM_WITHHOLD_INSTRUCTIONS has \"amx\", but takes only avx2, ");
  if (!contains(json("devices").dump(), "\"avx2\"")) SKIP_TEST("no device uses AVX2");
  CHECK_CONTAINS(cli("devices").out, " avx2");
  CHECK(!contains(json("devices", "CLGEMM_WITHHOLD_INSTRUCTIONS=all").dump(), "\"avx2\""));
}

TEST_CASE_METHOD(Shell, "with no OpenCL runtime it says what to install") {
  const Outcome outcome = cli("devices", "env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=$PWD");
  CHECK(outcome.status == 3);
  CHECK_CONTAINS(outcome.err, "pocl-opencl-icd");
}

TEST_CASE_METHOD(Shell, "run multiplies files of either order and keeps their type") {
  write_numbered("a.npy", Type::f32, 4, 5, Order::col_major);
  write_numbered("b.npy", Type::f32, 5, 3);
  const Outcome outcome = cli("run a.npy b.npy -o c.npy");
  CHECK(outcome.status == 0);
  for (const char* part :
       {"device", "plan", "work-groups", "build", "GFLOP/s", "against a bound", "right: 0 wrong"})
    CHECK_CONTAINS(outcome.out, part);
  const HostMatrix c = read("c.npy");
  CHECK(c.type == Type::f32);
  CHECK(c.at(0, 0, 1) == 2180.0);
  CHECK(c.at(0, 3, 2) == 7195.0);

  write_numbered("bias.npy", Type::f32, 1, 3);
  json(
      "run a.npy b.npy --initial-c c.npy --alpha 3 --beta -2 --bias bias.npy --order-c col --ldc 9 "
      "-o d.mtx");
  CHECK(read("d.mtx").at(0, 3, 2) == 7195.0 + 13);
}

TEST_CASE_METHOD(Shell, "random data that overflows its type draws a warning") {
  const Outcome outcome = cli("run -m 1 -n 1 -k 1 --type f16 --alpha 1e20 --plan plain");
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.err, "1 elements of the result are Inf or NaN; f16 ends at 65504");
}

TEST_CASE_METHOD(Shell, "text is f64 unless the type is given") {
  if (!has_f64()) SKIP_TEST("the device has no f64");
  write_numbered("a.mtx", Type::f32, 2, 3);
  CHECK(json("run a.mtx a.mtx --transpose-b -o c.npy")["product"]["type"] == "f64");
  CHECK(read("c.npy").at(0, 0, 1) == 11.0 * 21 + 12 * 22 + 13 * 23);
  json("run a.mtx a.mtx --transpose-a --type f32 -o c.npy");
  CHECK(read("c.npy").type == Type::f32);
  CHECK(read("c.npy").at(0, 2, 0) == 13.0 * 11 + 23 * 21);
}

TEST_CASE_METHOD(Shell, "two int8 files give an exact i32 result") {
  write_numbered("a.npy", Type::i8, 4, 5, Order::col_major);
  write_numbered("b.npy", Type::i8, 5, 3);
  write_numbered("bias.mtx", Type::i32, 1, 3);
  const Json report = json("run a.npy b.npy --alpha 200001 --bias bias.mtx -o c.npy");
  CHECK(report["product"]["type"] == "i8");
  CHECK(report["check"]["worst"]["bound"] == 0);
  const HostMatrix c = read("c.npy");
  CHECK(c.type == Type::i32);
  CHECK(c.at(0, 0, 1) == 2180.0 * 200001 + 12);
  CHECK(c.at(0, 3, 2) == 7195.0 * 200001 + 13);
}

TEST_CASE_METHOD(Shell, "other integer files are f64 unless the type is given") {
  if (!has_f64()) SKIP_TEST("the device has no f64");
  write_numbered("i8.npy", Type::i8, 2, 2);
  write_numbered("i32.npy", Type::i32, 2, 2);
  write_numbered("i8.mtx", Type::i8, 2, 2);
  write_numbered("f32.npy", Type::f32, 2, 2);
  for (const std::string files : {"i32.npy i32.npy", "i8.npy f32.npy", "i8.mtx i8.mtx"}) {
    CHECK(json("run --repeat 1 " + files)["product"]["type"] == "f64");
    CHECK(json("run --repeat 1 --type i8 " + files)["product"]["out_type"] == "i32");
  }
}

TEST_CASE_METHOD(Shell, "random i8 spans its range and follows the seed") {
  // C is A times the one element of B.
  const std::string run = "run --type i8 -m 70000 -n 1 -k 1 --repeat 1 -o c.npy --seed ";
  const Json first = json(run + "1")["result"];
  const HostMatrix c = read("c.npy");
  std::set<double> values;
  for (Index row = 0; row < 70000; ++row) values.insert(c.at(0, row, 0).real());
  CHECK(values.size() == 256);
  CHECK(json(run + "1")["result"] == first);
  CHECK(json(run + "2")["result"] != first);
}

TEST_CASE_METHOD(Shell, "the flag or else the environment picks the math mode and its bound") {
  const std::string run = "run -m 9 -n 9 -k 9 --repeat 1 --plan plain ";
  const std::string tf32 = "CLGEMM_F32_MATH=tf32";
  const Json loose = json(run, tf32), strict = json(run + "--math strict", tf32);
  CHECK(loose["product"]["math"] == "tf32");
  CHECK(strict["product"]["math"] == "strict");
  CHECK(loose["check"]["worst"]["bound"] > 100 * strict["check"]["worst"]["bound"].get<double>());
  CHECK(strict["check"]["relative_error"] > 1e-8);
  CHECK(strict["check"]["relative_error"] < 2e-7);
  CHECK(json(run + "--type f16", tf32)["product"]["math"] == "strict");

  const Outcome split = cli(run + "--math split", tf32 + " CLGEMM_LOG=calls");
  CHECK_CONTAINS(split.out, "f32 with split math");
  CHECK_CONTAINS(split.err, "math=split");
  const Outcome unknown = cli(run, "CLGEMM_F32_MATH=fast");
  CHECK(unknown.status == 2);
  CHECK_CONTAINS(unknown.err, "CLGEMM_F32_MATH");
}

TEST_CASE_METHOD(Shell, "real matrices give the figures that SciPy gives") {
  const fs::path matrices = CLGEMM_SHARED_DIR "/matrices";
  if (!fs::exists(matrices)) SKIP_TEST("there is no folder " + matrices.string());
  if (!has_f64()) SKIP_TEST("the device has no f64");
  const auto [name, sum, norm] = GENERATE(table<std::string, double, double>({
      {"west0067", 29.52512362, 21.25392522},
      {"lp_afiro", 69.946676, 50.06039506},
      {"olm1000", 129078284.4, 1.094262168e+10},
      {"karate", 1212, 59.16079783},
      {"LFAT5", 7.895731823e+13, 4.867248969e+14},
  }));
  const std::string file = " '" + (matrices / (name + ".mtx")).string() + "'";
  const Json result =
      json("run --repeat 1" + file + file + (name == "lp_afiro" ? " --transpose-b" : ""))["result"];
  CHECK(std::abs(result["sum"].get<double>() / sum - 1) < 1e-9);
  CHECK(std::abs(result["norm"].get<double>() / norm - 1) < 1e-9);
}

TEST_CASE_METHOD(Shell, "a word in CLGEMM_LOG that is no topic is named once") {
  const Outcome outcome = cli("run -m 5 -n 6 -k 7 --plan plain", "CLGEMM_LOG=call");
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "clgemm: CLGEMM_LOG takes calls and builds; \"call\" is ignored\n");
}

TEST_CASE_METHOD(Shell, "run passes every option on and the call is logged") {
  const Outcome outcome =
      cli("run -m 5 -n 6 -k 7 --batch 2 --type bf16 --out-type f32 --alpha 0.5 --beta 2 "
          "--transpose-a --lda 9 --offset-b 3 "
          "--stride-b 0 --order-c col --bias row --activation silu --plan plain --repeat 1",
          "CLGEMM_LOG=calls");
  CHECK(outcome.status == 0);
  const std::string line =
      "routine=gemm type=bf16 m=5 n=6 k=7 plan=plain:group_m=4,group_n=16 batch=2 out=f32 "
      "a=col a_strides=1,9,63 a_offset=0 a_conj=0 b=row b_strides=6,1,0 b_offset=3 b_conj=0 "
      "c=col c_strides=1,5,30 c_offset=0 c_conj=0 alpha=0.5 beta=2 bias=row bias_type=f32 "
      "activation=silu math=strict\n";
  CHECK(outcome.err == line + line);

  const Json report = json("run -m 5 -n 6 -k 7 --type c32 --alpha 1-2i --conjugate-a --plan plain");
  CHECK(report["product"]["alpha"] == Json::array({1, -2}));
  CHECK(report["check"]["method"] == "full");
  CHECK(json("run -m 0 -n 6 -k 7")["plan"].is_null());
}

TEST_CASE_METHOD(Shell,
                 "the library prints nothing unless asked and a second process builds no source") {
  const Outcome first = cli("run -m 9 -n 9 -k 9 --json", "CLGEMM_CACHE_DIR=cache");
  CHECK_EMPTY(first.err);
  CHECK(Json::parse(first.out)["build"]["programs_built"] == 1);
  const Json second =
      json("run -m 11 -n 13 -k 9", "CLGEMM_CACHE_DIR=cache POCL_CACHE_DIR=empty")["build"];
  CHECK(second["programs_built"] == 0);
  CHECK(second["programs_loaded"] == 1);
}

TEST_CASE_METHOD(Shell, "a wrong result exits with 1 and lists its first 20 elements") {
  if (!has_f64()) SKIP_TEST("the device has no f64");
  // GELU's constants lose half their digits: within the proof's tolerance, but not the reference's.
  const std::string arguments =
      "run -m 30 -n 30 -k 4 --type f64 --activation gelu --plan plain -o c.npy";
  const std::string spoil = "CLGEMM_BUILD_OPTIONS=-cl-single-precision-constant";
  const Outcome outcome = cli(arguments, spoil);
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.out, "WRONG");
  CHECK_CONTAINS(outcome.out, "row 0, column 1: ");
  CHECK(!fs::exists(folder / "c.npy"));
  const Json check = Json::parse(cli(arguments + " --json", spoil).out)["check"];
  CHECK_CONTAINS(outcome.out, "\ncause ");
  CHECK(check["wrong"] > 20);
  CHECK(check["mismatches"].size() == 20);
}

TEST_CASE_METHOD(Shell,
                 "Oclgrind finds no stray access or race in buffers of exactly the right size") {
  const std::string simulator = "CLGEMM_CACHE_DIR=cache oclgrind --data-races --check-api";
  if (cli("--version", simulator).status != 0) SKIP_TEST("oclgrind is not installed");
  int turn = 0;
  for (const std::string plan : {"packed", "tiled", "tiled:repack_a=1,repack_b=1", "plain"}) {
    for (const char* form : {" -m 4 -n 5 -k 1", " -m 4 -n 5 -k 3 --type c32 --transpose-b",
                             " -m 8 -n 8 -k 40 --type f16 --transpose-a --beta 1 --bias col"}) {
      if (turn++ % 2 != 0 && sweep_factor() == 1) continue;
      const Outcome outcome =
          cli("run --repeat 1 --device oclgrind --plan " + plan + form, simulator);
      INFO(plan << form);
      CHECK(outcome.status == 0);
      CHECK_EMPTY(outcome.err);
    }
  }
}

TEST_CASE_METHOD(Shell, "a failed build exits with 3 and points to its report") {
  const Outcome outcome = cli("run -m 3 -n 3 -k 3 --plan plain",
                              "CLGEMM_CACHE_DIR=cache CLGEMM_BUILD_OPTIONS=-Dgemm=+");
  CHECK(outcome.status == 3);
  CHECK_CONTAINS(outcome.err, "compiler log:");
  CHECK_CONTAINS(outcome.err,
                 fs::directory_iterator(folder / "cache/reports")->path().filename().string());
}

TEST_CASE_METHOD(Shell, "bad usage and bad input exit with 2 and name the cause") {
  write_numbered("a.npy", Type::f32, 4, 5);
  write_numbered("z.npy", Type::c32, 5, 5);
  matrix_io::write_matrix(folder / "batch.npy",
                          HostMatrix(Type::f32, Layout::dense(3, 4, Order::row_major, 2)).view());
  write_file(folder / "big.mtx", "%%MatrixMarket matrix array real general\n1 1\n1e9\n");
  write_file(folder / "half.mtx", "%%MatrixMarket matrix array real general\n1 1\n0.5\n");
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"", "name a command"},
      {"run --frobnicate", "--frobnicate"},
      {"run -m 3 -n 3", "all of -m, -n and -k"},
      {"run -m 3x -n 3 -k 3", "-m takes a whole number"},
      {"run -m 3 -n 3 -k 3 --type f8", "f32|f64|c32|c64|f16|bf16"},
      {"run -m 3 -n 3 -k 3 --alpha 1,5", "--alpha takes a number"},
      {"run -m 3 -n 3 -k 3 --lda 2", "leading dimension 2 is less than the 3 elements of a row"},
      {"run -m 3 -n 3 -k 3 --batch 2 --stride-c 0", "share memory"},
      {"run -m 3 -n 3 -k 3 --plan tiled:tile_k=3", "is refused"},
      {"run -m 3000000 -n 3000000 -k 3", "holds at most"},
      {"run -m 9000000000000000000 -n 3 -k 3", "too large"},
      {"run a.npy", "two files"},
      {"run a.npy missing.npy", "missing.npy"},
      {"run a.npy a.npy", "is 4 x 5, which do not fit; with B transposed (--transpose-b)"},
      {"run a.npy z.npy --type f32", "z.npy is complex"},
      {"run a.npy z.npy --beta 1", "--initial-c"},
      {"run a.npy z.npy -o nowhere/c.npy", "nowhere"},
      {"run batch.npy a.npy --lda 8 --stride-a 16", "a stride of 16 leaves no room"},
      {"kernel -m 9 -n 9 -k 9 --plan tiled:repack_a=1 --scratch-limit 0", "the limit is 0"},
      {"kernel -m 99 -n 9 -k 99 --plan tiled:repack_a=1 --scratch-limit 1K", "the limit is 1024"},
      {"kernel -m 9 -n 9 -k 9 --scratch-limit 1T", "takes a size such as"},
      {"run big.mtx big.mtx --type f16", "overflows f16"},
      {"run big.mtx big.mtx --type i8",
       "is 1000000000, but i8 holds whole numbers from -128 to 127"},
      {"run -m 1 -n 1 -k 1 --type i8 --bias half.mtx", "half.mtx: element (0, 0) is 0.5, but i32"},
      {"run -m 3 -n 3 -k 3 --type i8 --alpha 0.5", "alpha"},
      {"kernel -m 3 -n 3 -k 3 --type f16 --math tf32", "--math is for f32 and c32, not f16"},
      {"bench -m 3 -n 3 -k 3 --against blis", "blis"},
      {"bench -m 3 -n 3 -k 0", "empty product"},
  }));
  INFO(arguments);
  const Outcome outcome = cli(arguments + " --json");
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, cause);
  CHECK(Json::parse(outcome.out)["exit"] == 2);
}

TEST_CASE_METHOD(Shell,
                 "kernel shows the plan and the refusals and the source without allocating") {
  const Outcome outcome = cli("kernel -m 1000000 -n 1000000 -k 0 --beta 2");
  CHECK_CONTAINS(outcome.out, "plan      plain:");
  CHECK_CONTAINS(outcome.out, "declined  packed: alpha or k is 0");
  CHECK_CONTAINS(outcome.out, " void gemm(");
  const Json plan =
      json("kernel -m 40 -n 80 -k 60 --plan tiled:tile_m=64,tile_n=32,teams=1")["plan"];
  CHECK(plan["launches"].at(0)["groups"] == Json::array({3, 1, 1}));
  CHECK_CONTAINS(plan["source"].get<std::string>(), "#define TILE_M 64\n");
}

/// Every contender ran and was right, unless it is not installed.
void check_contenders(const Json& report, std::size_t cases, std::size_t results) {
  REQUIRE(report["cases"].size() == cases);
  for (const Json& one : report["cases"]) {
    REQUIRE(one["results"].size() == results);
    for (const Json& result : one["results"]) {
      INFO(result.dump());
      if (contains(result.value("skipped", ""), "not installed"))
        SKIP_TEST(result["name"].dump() + " is not installed");
      CHECK(result.at("speedup") > 0);
      if (result["name"] != "empty") CHECK(result.at("check")["right"] == true);
    }
  }
}

TEST_CASE_METHOD(Shell, "bench gives OpenBLAS the same product in every order") {
  const std::string bench = "bench -m 13 -n 7 -k 5 --rounds 1 --plan plain --against openblas ";
  check_contenders(json(bench + "--all-transposes --beta 2 --offset-a 3"), 4, 2);
  check_contenders(
      json(bench +
           "--type c32 --order col --transpose-b --conjugate-b --alpha 1+2i --batch 3 --ldc 20"),
      1, 2);
}

TEST_CASE_METHOD(Shell, "bench checks a sample of a large product and run checks all of it") {
  const std::string product = " -m 512 -n 512 -k 256 --plan plain";
  const Json report = json("bench --rounds 1 --against bare" + product);
  CHECK(report["cases"][0]["results"][0]["check"]["method"] == "sample");
  CHECK(json("run --repeat 1" + product)["check"]["method"] == "full");
}

TEST_CASE_METHOD(Shell, "bench gives CLBlast the same product") {
  check_contenders(
      json(
          "bench -m 13 -n 7 -k 5 --rounds 1 --transpose-a --beta 2 --plan plain --against clblast"),
      1, 2);
}

TEST_CASE_METHOD(Shell, "bench runs the bare product without the bias and the activation") {
  const std::string bench = "bench -m 13 -n 7 -k 5 --rounds 1 --plan plain --against bare ";
  const Outcome outcome =
      cli(bench + "--type i8 --bias col --activation relu --json", "CLGEMM_LOG=calls");
  check_contenders(Json::parse(outcome.out), 1, 2);
  CHECK_CONTAINS(outcome.err, "bias=col bias_type=i32 activation=relu");
  CHECK_CONTAINS(outcome.err, "bias=none bias_type=none activation=none");
  const std::string table = cli(bench).out;
  CHECK_CONTAINS(table, "rel. error");
  CHECK_CONTAINS(table, "skipped: the product has no epilogue");
}

TEST_CASE_METHOD(Shell, "bench holds a peer to its own math and skips it for i8") {
  const std::string bench = "bench -m 13 -n 7 -k 5 --rounds 1 --plan plain --against openblas ";
  const Json report = json(bench + "--math tf32");
  check_contenders(report, 1, 2);
  const Json& results = report["cases"][0]["results"];
  CHECK(results[0]["check"]["worst"]["bound"] >
        100 * results[1]["check"]["worst"]["bound"].get<double>());
  CHECK_CONTAINS(cli(bench + "--type i8").out, "skipped: it has no integer GEMM");
}

TEST_CASE_METHOD(Shell, "bench measures latency and first calls and says why a peer is skipped") {
  const std::string bench = "bench -m 16 -n 16 -k 16 --rounds 1 --plan plain ";
  check_contenders(json(bench + "--measure latency --type f16 --against f32"), 1, 3);
  const Json first = json(bench + "--measure first-call");
  check_contenders(first, 1, 2);
  CHECK(first["cases"][0]["results"][0]["programs_built"] == 1);
  CHECK(first["cases"][0]["results"][1]["programs_built"] == 0);
  CHECK_CONTAINS(cli(bench + "--against f32").out, "skipped: it is a peer for f16, bf16 and coded");
}

}  // namespace
}  // namespace clgemm::test
