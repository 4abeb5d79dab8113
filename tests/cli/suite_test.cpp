// clgemm-cli bench over many shapes.
#include "cli/fake_cuda.hpp"

#include <cmath>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;

struct Suite : Shell {
  /// The command for these shapes.
  std::string bench(const std::string& csv) const {
    write_file(folder / "shapes.csv", csv);
    return "bench --shapes shapes.csv --rounds 1 --plan plain ";
  }
};

TEST_CASE_METHOD(Suite, "a CSV file is read by its header however a spreadsheet wrote it") {
  const Outcome outcome =
      cli(bench("\xef\xbb\xbf# mine\r\n K ,\"Name\",n,m,Transpose_B,batch,owner\r\n\r\n"
                "3,\"a, \"\"b\"\"\", 4 ,5,TRUE,2,me\r\n  # more\r\n,,,,,,\r\n6,,7,8,,,") +
          "--against none --json");
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.err, "the column 'owner' is ignored");
  const Json cases = Json::parse(outcome.out)["cases"];
  REQUIRE(cases.size() == 2);
  CHECK(cases[0]["shape"] == Json::parse(R"({"name": "a, \"b\"", "m": 5, "n": 4, "k": 3, "batch": 2,
                                             "transpose_a": false, "transpose_b": true})"));
  CHECK(cases[0]["product"]["b"]["order"] == "col");
  CHECK(cases[0]["product"]["batch"] == 2);
  CHECK(cases[1]["shape"]["name"] == "8x7x6");
  CHECK(cases[1]["product"]["batch"] == 1);
}

TEST_CASE_METHOD(Suite, "a saved result without a peer is not plotted") {
  write_file(folder / "alone.json", cli(bench("m,n,k\n2,2,2\n") + "--against none --json").out);
  const Outcome outcome = cli("bench --from alone.json --plot alone.svg");
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, "--plot needs a peer");
  CHECK(!fs::exists(folder / "alone.svg"));
}

TEST_CASE_METHOD(Suite, "bad shapes and flags exit with 2 before anything is measured") {
  fs::create_directory(folder / "folder.svg");
  const std::string good = "m,n,k\n2,2,2\n";
  const auto [csv, flags, cause] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"", "", "shapes.csv: there is no column m"},
      {"m;n;k\n1;2;3\n", "", "shapes.csv, line 1: there is no column m"},
      {"m,n,k,M\n", "", "the column m appears twice"},
      {"m,n,k\n", "", "no shape follows"},
      {good + "\n1,2\n", "", "line 4: 2 values for 3 columns"},
      {good + "1,2.5,3\n", "", "line 3: n is '2.5', not a whole number from 1"},
      {good + "1,2,0\n", "", "k is '0'"},
      {good + "1,2,\"3\n", "", "a quote is not closed"},
      {"m,n,k,transpose_a\n1,2,3,2\n", "", "transpose_a is '2'"},
      {good, "-m 3", "--shapes cannot be given with -m"},
      {good, "--suite cpu", "--suite cannot be given with --shapes"},
      {good, "--all-transposes", "--all-transposes cannot be given with --shapes"},
      {good, "--from x.json", "--from cannot be given with"},
      {good, "--measure first-call", "is for one product"},
      {good, "--type i8 --alpha 0.5", "alpha"},
      {good, "--alpha 0", "no product to time"},
      {good, "--plot nowhere/a.svg", "cannot write nowhere/a.svg"},
      {good, "--plot folder.svg", "it is a folder"},
      {good, "--plot a.png", "ends in .svg"},
      {good, "--plot a.svg --against none", "--plot needs a peer"},
  }));
  INFO(csv << flags);
  const Outcome outcome = cli(bench(csv) + flags);
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, cause);
  CHECK_EMPTY(outcome.out);
}

TEST_CASE_METHOD(Suite, "the built-in suites list every shape and fail if none can run") {
  for (const std::string suite : {"cpu", "gpu"}) {
    const Outcome outcome = cli("bench --against none --plan nonesuch --suite " + suite);
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, "no shape could be run");
    CHECK_CONTAINS(outcome.out, "512x512x512 NN");
    CHECK_CONTAINS(outcome.out, suite == "cpu" ? "32x32x32 NN x4096" : "32x32x32 NN x65536");
  }
}

TEST_CASE_METHOD(Suite, "a seed draws the shapes that Python's generator gives") {
  const bool is_cpu = json("kernel -m 2 -n 2 -k 2")["device"]["kind"] == "cpu";
  const std::string listing = "bench --against none --plan nonesuch --suite drawn";
  const std::string table = cli(listing + " --seed 7").out;
  for (const char* shape : {is_cpu ? "680x288x1936 TN" : "1936x864x5264 TN",
                            is_cpu ? "718x969x1043 NT" : "2051x2727x2927 NT",
                            is_cpu ? "3x5888x1024 NT" : "3x17408x1408 NT",
                            is_cpu ? "407x1408x2560 NT" : "1345x2560x5504 NT",
                            is_cpu ? "52039x96x32 NT" : "346987x96x32 NT",
                            is_cpu ? "96x72x74904 NT" : "336x208x289000 NT",
                            is_cpu ? "2304x1928x16 NT" : "5888x4680x48 NT",
                            is_cpu ? "16x16x16 NN x2084" : "24x24x24 NN x9264"})
    CHECK_CONTAINS(table, shape);
  CHECK_CONTAINS(cli(listing + " --seed 12345678901234").out,
                 is_cpu ? "128x16x248 NN x40" : "400x16x992 NN x36");

  const Outcome by_chance = cli(listing);
  const std::size_t flag = by_chance.err.find(" --seed ");
  const std::string seed = by_chance.err.substr(flag, by_chance.err.find('\n', flag) - flag);
  CHECK(cli(listing + seed).out == by_chance.out);
}

TEST_CASE_METHOD(Suite, "each kind of shape has a summary, and so have all but the odd ones") {
  const Outcome outcome =
      cli(bench("name,m,n,k\nodd-0,9,7,5\nfat-1,8,8,8\nlone,4,4,4\nfat-20,16,8,4\n") +
              "--against cublas --plot kinds.svg --json",
          with_fake_cuda(*this));
  const Json report = Json::parse(outcome.out);
  const auto speedup = [&](int shape) -> double {
    return report["cases"][shape]["results"][1]["speedup"];
  };
  const Json &kinds = report["peers"][0]["kinds"], &rest = report["peers"][0]["without_odd"];
  REQUIRE(kinds.size() == 2);
  CHECK(kinds[1]["kind"] == "fat");
  CHECK(kinds[1]["geometric_mean"].get<double>() == Approx(std::sqrt(speedup(1) * speedup(3))));
  CHECK(kinds[1]["worst"]["speedup"] == std::min(speedup(1), speedup(3)));
  CHECK(rest["geometric_mean"].get<double>() ==
        Approx(std::cbrt(speedup(1) * speedup(2) * speedup(3))));
  CHECK_CONTAINS(outcome.err, "all but odd");
  CHECK_CONTAINS(read_file(folder / "kinds.svg"), ">fat</text>");
}

TEST_CASE_METHOD(Suite,
                 "the summary covers the shapes that ran and a saved result draws the same") {
  const Outcome outcome =
      cli(bench("name,m,n,k\n<a&b>\xff,9,8,7\nhuge,3000000,3000000,1\nlast,30,20,10\n") +
              "--against cublas,bare --plot first.svg --json",
          with_fake_cuda(*this));
  REQUIRE(outcome.status == 0);
  const Json report = Json::parse(outcome.out);
  CHECK_CONTAINS(report["cases"][1].value("skipped", ""), "holds at most");
  const double first = report["cases"][0]["results"][1]["speedup"];
  const double last = report["cases"][2]["results"][1]["speedup"];
  const Json& peer = report["peers"][0];
  CHECK(peer["detail"] == "cuBLAS 13.1.2");
  CHECK(peer["shapes"] == 2);
  CHECK(std::abs(peer["geometric_mean"].get<double>() / std::sqrt(first * last) - 1) < 1e-12);
  CHECK(peer["worst"]["speedup"] == std::min(first, last));
  CHECK(peer["worst"]["shape"] == report["cases"][first <= last ? 0 : 2]["shape"]["name"]);
  CHECK(report["peers"][1]["geometric_mean"].is_null());
  CHECK_CONTAINS(outcome.err, "bare skipped: the product has no epilogue");

  const std::string svg = read_file(folder / "first.svg");
  CHECK_CONTAINS(svg, ">&#60;a&#38;b&#62;\xef\xbf\xbd</text>");
  CHECK_CONTAINS(svg, "Against cuBLAS (2 of 3 shapes)");
  write_file(folder / "saved.json", outcome.out);
  const Outcome again = cli("bench --from saved.json --plot again.svg", "CLGEMM_DEVICE=nonesuch");
  CHECK(again.status == 0);
  CHECK_CONTAINS(again.out, "over 2 of 3 shapes");
  CHECK(read_file(folder / "again.svg") == svg);

  for (const std::string& damaged : {outcome.out.substr(0, 900), std::string("{\"cases\": []}")}) {
    write_file(folder / "saved.json", damaged);
    const Outcome refused = cli("bench --from saved.json --plot again.svg");
    CHECK(refused.status == 2);
    CHECK_CONTAINS(refused.err, "saved.json: this is not what bench --json prints");
    CHECK(read_file(folder / "again.svg") == svg);
  }
}

TEST_CASE_METHOD(Suite, "a peer that is wrong or missing is shown and never counted") {
  const std::string run = bench("m,n,k\n9,8,7\n") + "--against cublas --json";
  const std::string cuda = with_fake_cuda(*this);
  const Outcome wrong = cli(run, cuda + " FAKE_CUDA_SPOIL=gemm");
  CHECK(wrong.status == 0);
  CHECK_CONTAINS(wrong.err, "WRONG");
  const Json report = Json::parse(wrong.out);
  CHECK(report["cases"][0]["results"][1]["check"]["right"] == false);
  CHECK(!report["cases"][0]["results"][1].contains("seconds"));
  CHECK(report["peers"][0]["shapes"] == 0);

  const Json missing = json(run, cuda + " FAKE_CUDA_NAME=other");
  CHECK_CONTAINS(missing["peers"][0].value("skipped", ""), "is not a CUDA device");
  CHECK(missing["cases"][0]["results"].size() == 1);
}

TEST_CASE_METHOD(Suite, "the table says on which shapes a plan from the tuning file ran") {
  const Json device = json("kernel -m 1 -n 1 -k 1")["device"];
  Json records = Json::parse(R"({"gemm": [{
      "size": {"m": 9, "n": 9, "k": 9, "batch": 1}, "type": "f32", "out_type": "f32", "math": "strict",
      "a": {"order": "row", "aligned": false, "pitched": false, "broadcast": false},
      "b": {"order": "row", "aligned": false, "pitched": false, "broadcast": false},
      "c": {"aligned": false, "pitched": false},
      "bias_type": "none", "activation": "none", "plan": "plain:group_m=4,group_n=16"}]})");
  for (const char* key : {"name", "platform", "compute_units"}) records[key] = device[key];
  write_file(folder / "tuning.json",
             Json{{"format", "clgemm-tuning"}, {"version", 1}, {"devices", Json::array({records})}}
                 .dump());
  write_file(folder / "shapes.csv", "m,n,k\n9,9,9\n");
  const std::string run = "bench --shapes shapes.csv --rounds 1 --against none";
  const std::string tuned = cli(run, "CLGEMM_TUNING_FILE=tuning.json").out;
  for (const char* part : {"/tuning.json\n", "group_n=16 (tuned)\n", "tuned on 1 of 1 shapes"})
    CHECK_CONTAINS(tuned, part);
  CHECK_CONTAINS(cli(run + " --plan plain", "CLGEMM_TUNING_FILE=tuning.json").out, "untuned");
}

TEST_CASE_METHOD(Suite, "a wrong result of ours exits with 1 and has no ratio") {
  if (!has_f64()) SKIP_TEST("the device has no f64");
  const Outcome outcome =
      cli(bench("m,n,k\n30,30,4\n") + "--type f64 --activation gelu --against bare --json",
          "CLGEMM_BUILD_OPTIONS=-cl-single-precision-constant");
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.err, "WRONG");
  CHECK(Json::parse(outcome.out)["peers"][0]["shapes"] == 0);
}

TEST_CASE_METHOD(Suite, "a peer gets GEMV for a single row or column unless that is wrong") {
  const std::string run = bench(
                              "m,n,k,transpose_a,transpose_b,batch\n1,7,5,0,0,1\n1,7,5,1,1,3\n7,1,"
                              "5,0,1,3\n7,1,5,1,0,1\n") +
                          "--against cublas --beta 2 --offset-b 3 ";
  const std::string cuda = with_fake_cuda(*this);
  const auto check = [&](const std::string& arguments, const char* spoil, const char* detail) {
    const Json report = json(arguments, cuda + " FAKE_CUDA_SPOIL=" + spoil);
    for (const Json& one : report["cases"]) {
      INFO(one["product"].dump());
      CHECK(one["results"][1].value("detail", "") == detail);
      CHECK(one["results"][1].contains("speedup"));
    }
  };
  check(run, "nothing", "cuBLAS 13.1.2; GEMV");
  const std::string padded =
      "bench -m 1 -n 7 -k 5 --rounds 1 --plan plain --against cublas --order col --lda 8 --ldb 9 "
      "--ldc 10 ";
  check(padded + "--all-transposes", "nothing", "cuBLAS 13.1.2; GEMV");
  check(padded, "gemv", "cuBLAS 13.1.2");
}

TEST_CASE_METHOD(Suite, "OpenBLAS is right whichever way it takes a batch of vectors") {
  const Json report = json(bench("m,n,k,batch\n1,300,200,33\n") + "--against openblas --beta 2");
  if (report["peers"][0].contains("skipped")) SKIP_TEST("OpenBLAS is not installed");
  CHECK_CONTAINS(report["peers"][0].value("detail", ""), " threads");
  CHECK(report["peers"][0]["shapes"] == 1);
}

}  // namespace
}  // namespace clgemm::test
