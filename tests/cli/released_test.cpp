// The flags and JSON keys that scripts rely on. These lists may grow, but never lose a word.
#include "cli/keys.hpp"

#include <map>

namespace clgemm::test {
namespace {

std::vector<std::string> words_of(const std::string& text, char separator) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

// A flag that takes a value is followed by its choices, or by samples.
const std::string common = "--json --device=0|cpu|gpu|name";
const std::string product =
    " -m=1 -n=1 -k=1 --batch=1 --type=f32|f64|c32|c64|f16|bf16|i8"
    " --out-type=f32|f64|c32|c64|f16|bf16|i32 --math=strict|split|tf32 --alpha=2|-0.5|1+2i|2j"
    " --beta=0|1e-3 --transpose-a --transpose-b --conjugate-a --conjugate-b --bias=row|col|file"
    " --bias-type=f32|f64|c32|c64|f16|bf16|i32 --activation=none|relu|gelu|gelu_tanh|silu"
    " --order=row|col --order-a=row|col --order-b=row|col --order-c=row|col --lda=1 --ldb=1 --ldc=1"
    " --offset-a=0 --offset-b=0 --offset-c=0 --stride-a=0 --stride-b=0 --stride-c=0";
const std::string planning = " --plan=plain --scratch-limit=0";
const std::string shape_flags = " --suite=cpu|gpu --shapes=file";

std::string files() {
  std::string flags = " --initial-c=file --map=file";
  for (const std::string suffix : {"=", "-a=", "-b=", "-c="}) {
    for (const auto& [name, values] :
         {std::pair("format", "npy|mtx|table|raw"),
          std::pair("separator", "comma|semicolon|tab|space|:"),
          std::pair("decimal", "point|comma"), std::pair("header", "yes|no"),
          std::pair("index", "yes|no"), std::pair("skip-lines", "0")})
      flags.append(" --").append(name).append(suffix).append(values);
  }
  return flags;
}

const std::map<std::string, std::string> flags_of{
    {"devices", common},
    {"run", common + product + planning + files() + " -o=file --seed=0 --out-of-order --repeat=1"},
    {"run a b", "--output=file"},
    {"check a b c", common + product + files()},
    {"kernel", common + product + planning + " --no-source --out-of-order"},
    {"bench",
     common + product + planning + shape_flags +
         " --against=openblas|clblast|cublas|f32|bare|none|clblast,openblas,cublas"
         " --measure=throughput|latency|first-call --all-transposes --host --rounds=1 --seed=0"
         " --plot=file --from=file --routine=gemm|gemv,trsm --side=left|right"
         " --triangle=lower|upper --unit-diagonal --conjugate --below=0 --above=0 --increment-x=-1"
         " --increment-y=-1 --image=3|3x5 --window=3|3x5 --window-padding=0 --window-stride=1"
         " --window-dilation=1 --window-flipped"},
    {"tune",
     common + product + shape_flags + " --log=file --budget=0.5 --timeout=0.5 --scratch-limit=0"},
    {"bench --routine all", "--type=f32,f64"},
    {"selftest", common + " --quick --routine=gemm,level3|all --type=f32,c32 --case=trsm.c32.2 "
                          "--seed=0 --out-of-order"},
    {"cache show", common},
    {"cache clear", common},
    {"cache fill", common + product + planning + shape_flags + " --log=file --out-of-order"}};

TEST_CASE_METHOD(Shell, "each command takes its released flags and their values") {
  constexpr std::size_t most_values = 7;
  for (const auto& [command, flags] : flags_of) {
    for (std::size_t turn = 0; turn < most_values; ++turn) {
      std::string line = command;
      for (const std::string& flag : words_of(flags, ' ')) {
        const std::vector<std::string> parts = words_of(flag, '=');
        line += ' ' + parts[0];
        if (parts.size() == 1) continue;
        const std::vector<std::string> values = words_of(parts[1], '|');
        line += ' ' + values[turn % values.size()];
      }
      // The parser reads all the values, and then names all the flags that it does not know.
      INFO(line);
      CHECK_CONTAINS(cli(line + " --nonesuch").err, "argument was not expected: --nonesuch;");
    }
  }
}

TEST_CASE_METHOD(Shell, "devices and kernel and cache print their released keys") {
  const Json device = json("devices").at("devices").at(0);
  check_keys(
      device,
      "number default name kind vendor version driver platform platform_version usable types "
      "compute_units max_group_size vector_width sm_version local_memory global_memory "
      "max_allocation out_of_order_queues");

  const Json kernel = json("kernel -m 2 -n 2 -k 0 --beta 2 --bias row");
  check_keys(kernel, "device product plan fallbacks declined tuning_file");
  check_keys(kernel.at("product"),
             "type out_type math m n k batch alpha beta a b c bias activation");
  check_keys(kernel.at("product").at("a"), "order ld offset batch_stride conjugate");
  check_keys(kernel.at("product").at("bias"), "per type");
  check_keys(kernel.at("plan"), "name launches scratch_bytes source");
  check_keys(kernel.at("plan").at("launches").at(0), "kernel groups group_size");
  check_keys(kernel.at("declined").at(0), "name reason");

  const TemporaryVariable cache("CLGEMM_CACHE_DIR", folder / "cache");
  const Json filled = json("cache fill -m 2 -n 2 -k 2 --plan plain");
  check_keys(filled, "device folder products programs_built programs_loaded seconds");
  check_keys(filled.at("products").at(0), "name plan programs_built");
  check_keys(json("cache"), "folder bytes entries limit unusable");
  const Json cleared = json("cache clear");
  check_keys(cleared, "folder bytes entries");
  check_keys(cleared.at("entries").at(0), "kind file bytes device description");
}

TEST_CASE_METHOD(Shell, "run and check print their released keys") {
  write_numbered("a.npy", Type::f32, 2, 2);
  const Json run = json("run a.npy a.npy --plan plain --repeat 1 -o c.bin");
  check_keys(run,
             "device files product plan build calls seconds gflops result output output_dump check "
             "causes map");
  check_keys(run.at("build"), "seconds programs_built programs_loaded programs_failed");
  check_keys(run.at("result"), "sum norm not_finite");
  check_keys(run.at("output_dump"), "type order");

  write_file(folder / "c.txt", "0.125 0.375\n0.625 0.875\n");
  const Json wrong = Json::parse(cli("check a.npy a.npy c.txt --json").out);
  check_keys(wrong, "files product assumptions digits check causes map");
  check_keys(wrong.at("files"), "a b c");
  check_keys(wrong.at("files").at("c"), "name format notes");
  check_keys(wrong.at("digits"), "of_size of_result absolute of_typical_element");
  check_keys(wrong.at("check"),
             "right method bound screen_loosened rows rows_recomputed rows_unchecked wrong "
             "relative_error worst mismatches");
  check_keys(wrong.at("check").at("mismatches").at(0), "entry row col got expected error bound");
  check_keys(wrong.at("causes").at(0), "id share evidence advice");
  check_keys(wrong.at("map"), "batch rows cols recomputed wrong cell lines");
  check_keys(wrong.at("map").at("cell"), "entries rows cols");
  check_keys(wrong.at("map").at("lines").at(0), "entry row cells");
  check_keys(Json::parse(cli("check --json").out), "error exit");
}

TEST_CASE_METHOD(Shell, "selftest prints its released keys") {
  const Json report = json("selftest --quick --case gemm.f32.1");
  check_keys(report,
             "version host device settings tuning_file command families seconds warnings cases "
             "passed failed skipped");
  check_keys(report.at("families").at(0), "name");
  check_keys(report.at("cases").at(0), "name routine type family call plan");
}

TEST_CASE_METHOD(Shell, "bench reads the released columns and prints its released keys") {
  const std::string bench = "bench --plan plain --plan plain --rounds 1 --against f32 ";
  const Json one = json(bench + "-m 2 -n 2 -k 2");
  check_keys(one, "version device cases");
  check_keys(one.at("cases").at(0), "product scratch_bytes scratch_limit results");
  const Json& results = one.at("cases").at(0).at("results");
  check_keys(results.at(0), "name detail check seconds turns speedup gflops");
  check_keys(results.at(2), "name skipped");

  write_file(folder / "shapes.csv", "name,m,n,k,transpose_a,transpose_b,batch\nown,2,3,4,0,0,1\n");
  const Outcome outcome = cli(bench + "--shapes shapes.csv --json");
  CHECK(!contains(outcome.err, "is ignored"));
  const Json many = Json::parse(outcome.out);
  check_keys(many, "version tuning_file device description peers cases");
  check_keys(many.at("peers").at(0), "name detail shapes geometric_mean worst");
  check_keys(many.at("peers").at(0).at("worst"), "shape speedup");
  check_keys(many.at("cases").at(0), "shape product results");
  check_keys(many.at("cases").at(0).at("shape"), "name m n k transpose_a transpose_b batch");

  const Json routine =
      json("bench --routine axpy -n 50 --increment-y -2 --rounds 1 --against none");
  check_keys(routine, "version device peers cases");
  check_keys(routine.at("cases").at(0), "call results");
  const Json& result = routine.at("cases").at(0).at("results").at(0);
  check_keys(result, "name detail check seconds turns speedup gflops gbps");
  check_keys(result.at("check"), "right relative_error");
}

}  // namespace
}  // namespace clgemm::test
