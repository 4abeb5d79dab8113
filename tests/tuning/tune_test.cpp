// clgemm-cli tune, and the library's use of what it saves. actors.cpp plays the candidates.
#include "cli/keys.hpp"

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

const std::string shape = " -m 24 -n 40 -k 32";

std::string text_of(const Json& value) { return value; }

struct Stage : Shell {
  static std::string cast(const std::string& roles) {
    return "LD_PRELOAD=\"" CLGEMM_ACTORS " $LD_PRELOAD\" ROLES='" + roles + "'";
  }

  Json play(const std::string& roles, const std::string& arguments = shape) const {
    return json("tune --budget 300" + arguments, cast(roles));
  }

  Json records() const { return Json::parse(read_file(file))["devices"].at(0)["gemm"]; }
  Json plan_for(const std::string& product) const { return json("kernel" + product)["plan"]; }

  void set_plan(const std::string& plan) const {
    Json document = Json::parse(read_file(file));
    document["devices"].at(0)["gemm"].at(0)["plan"] = plan;
    write_file(file, document.dump());
  }

  fs::path file = folder / "data/tuning.json";
  TemporaryVariable variable{"CLGEMM_TUNING_FILE", file};
};

Words each(const Json& objects, const char* key) {
  Words words;
  for (const Json& object : objects) words.push_back(object[key]);
  return words;
}

TEST_CASE_METHOD(Stage, "candidates that crash or hang or are wrong anywhere never win") {
  const Json report =
      play("usual crashing fast hanging wrong failing", " -m 10 -n 500 -k 64 --timeout 4");
  const Json& result = report["shapes"].at(0);
  const Json& candidates = result["candidates"];
  CHECK(each(candidates, "verdict") ==
        Words{"baseline", "crashed", "best so far", "timed out", "wrong", "failed"});
  CHECK(candidates.at(4)["seconds"].is_null());
  CHECK(result["model"]["plan"] == candidates.at(0)["plan"]);
  CHECK(result["best"]["plan"] == candidates.at(2)["plan"]);
  CHECK(std::abs(report["geometric_mean_gain"].get<double>() - result["gain"].get<double>()) <
        1e-9);

  // The play ends with Ctrl-C.
  CHECK(report["interrupted"] == true);
  CHECK(each(records(), "plan") == Words{text_of(result["best"]["plan"])});
  CHECK(plan_for(" -m 10 -n 500 -k 64")["name"] == result["best"]["plan"]);
}

TEST_CASE_METHOD(Stage, "tune prints its released keys") {
  const Json report = play("usual wrong");
  check_keys(report,
             "device tuning_file budget seconds interrupted shapes shapes_saved shapes_compared "
             "geometric_mean_gain");
  const Json& result = report.at("shapes").at(0);
  check_keys(result, "name product calls model best gain skipped candidates");
  check_keys(result.at("best"), "plan seconds gflops");
  const Json& wrong = result.at("candidates").at(1);
  check_keys(wrong, "plan seconds gflops gain origin verdict detail diagnosis");
  check_keys(wrong.at("diagnosis"), "product check causes map");
}

TEST_CASE_METHOD(Stage, "tune saves where the library reads even if the path is not UTF-8") {
  const TemporaryVariable latin("CLGEMM_TUNING_FILE", folder / "caf\xe9.json");
  write_file(folder / "shapes.csv", "name,m,n,k\nna\xefve,24,40,32\n");
  const Outcome outcome = cli("tune --shapes shapes.csv", cast("usual"));
  CHECK_CONTAINS(outcome.out, "\nna\\xefve ");
  CHECK_CONTAINS(outcome.out, "caf\\xe9.json\n");
  CHECK_CONTAINS(outcome.err, "shape 1 of 1: na\\xefve\n");
  CHECK(plan_for(shape).contains("tuned_for"));
}

TEST_CASE_METHOD(Stage, "a leader that was lucky or is wrong on other shapes is not recorded") {
  const Json result = play("usual lucky narrow slow", " -m 130 -n 293 -k 237")["shapes"].at(0);
  CHECK(each(result["candidates"], "verdict").at(2) == "wrong");
  const Json& diagnosis = result["candidates"].at(2)["diagnosis"];
  CHECK(diagnosis.at("product")["k"] != 237);
  CHECK(diagnosis.at("check")["right"] == false);
  CHECK(result["best"] == result["model"]);
  CHECK(result["gain"] == 1);
  CHECK(each(records(), "plan") == Words{text_of(result["model"]["plan"])});
}

TEST_CASE_METHOD(Stage,
                 "run and tune and bench give one diagnosis of a kernel whose sums stop short") {
  const Json candidates = play("usual hasty")["shapes"].at(0)["candidates"];
  CHECK(candidates.at(0)["diagnosis"].is_null());
  const Json& diagnosis = candidates.at(1)["diagnosis"];
  CHECK(diagnosis["causes"].at(0)["id"] == "short-sum");

  fs::remove(folder / "cast");
  const Outcome outcome = cli("run --json --plan plain --repeat 1" + shape, cast("hasty"));
  CHECK(outcome.status == 1);
  const Json run = Json::parse(outcome.out);
  for (const char* key : {"product", "check", "causes", "map"})
    CHECK(run.at(key) == diagnosis.at(key));

  const Outcome bench = cli("bench --plan plain --against none" + shape, cast("hasty"));
  CHECK(bench.status == 1);
  CHECK_CONTAINS(bench.out, "\ncause     short-sum");
}

TEST_CASE_METHOD(Stage, "tune names the causes of each wrong candidate and explains each once") {
  const std::string out = cli("tune" + shape, cast("usual wrong wrong hasty")).out;
  const auto count = [&](const char* part) {
    int found = 0;
    for (std::size_t at = 0; (at = out.find(part, at + 1)) != std::string::npos;) ++found;
    return found;
  };
  INFO(out);
  CHECK(count("at 24 x 40 x 32: scaled") == 2);
  CHECK(count("\ncause     scaled") == 1);
  CHECK(count("\ncause     short-sum") == 1);
  CHECK(count("\nmap ") == 2);
}

TEST_CASE_METHOD(Stage, "scalars that would drown the product do not hide a wrong candidate") {
  const std::string scalars = GENERATE(" --alpha nan", " --alpha 1e-30 --beta 1", " --beta inf");
  const Json result = play("usual wrong", shape + scalars)["shapes"].at(0);
  CHECK(each(result["candidates"], "verdict") == Words{"baseline", "wrong"});
}

TEST_CASE_METHOD(Stage, "an earlier record competes but is not the baseline") {
  const Json first = play("usual fast")["shapes"].at(0);
  const Json second = play("usual fast")["shapes"].at(0);
  CHECK(each(second["candidates"], "origin") == Words{"model", "record"});
  CHECK(second["model"]["plan"] == first["model"]["plan"]);
  CHECK(second["best"]["plan"] == first["best"]["plan"]);

  const std::string before = read_file(file);
  CHECK(play("usual")["shapes_saved"] == 0);
  CHECK(read_file(file) == before);

  play("usual slow");
  CHECK(each(records(), "plan") == Words{text_of(first["model"]["plan"])});
}

TEST_CASE_METHOD(Stage, "the budget ends a candidate that hangs") {
  const Outcome outcome =
      cli("tune --budget 2 --timeout 1000" + shape, cast("hanging") + " timeout -s KILL 30");
  CHECK(outcome.status == 0);
  CHECK_CONTAINS(outcome.out, "not tuned: the time ran out");
  CHECK_CONTAINS(outcome.err, "the budget was too short");
  CHECK(!fs::exists(file));
}

TEST_CASE_METHOD(Stage, "tune prints each candidate and shows its progress without a terminal") {
  const Outcome outcome = cli("tune" + shape, cast("usual wrong"));
  for (const char* part :
       {"GFLOP/s  1.000x  baseline", "wrong elements at 24 x 40 x 32", "the model's",
        "the geometric mean of 1 of 1 shapes", "until the interruption"})
    CHECK_CONTAINS(outcome.out, part);
  CHECK_CONTAINS(outcome.out, text_of(records().at(0)["plan"]));
  CHECK_CONTAINS(outcome.err, "of 60 s  shape 1 of 1: 24x40x32\n");
  CHECK(!contains(outcome.err, "\r"));
  CHECK(!contains(outcome.out, " 0.0 GFLOP/s"));
}

TEST_CASE_METHOD(Stage, "real candidates are tuned for each shape of a list") {
  write_file(folder / "shapes.csv", "name,m,n,k\nfirst,48,48,48\nagain,48,48,48\nlast,96,96,96\n");
  // Built ahead, so that the budget is enough on a busy machine.
  for (const char* size : {" -m 48 -n 48 -k 48", " -m 96 -n 96 -k 96"})
    json(std::string("run") + size);
  const Json shapes = json("tune --shapes shapes.csv --budget 12 --timeout 2")["shapes"];
  CHECK(each(shapes, "name") == Words{"first", "again", "last"});
  CHECK_CONTAINS(text_of(shapes.at(1)["skipped"]), "the same as first");
  CHECK(records().size() == 2);
  const Json run = json("run -m 96 -n 96 -k 96");
  CHECK(run["plan"]["name"] == shapes.at(2)["best"]["plan"]);
  CHECK(run["check"]["right"] == true);
}

TEST_CASE_METHOD(Stage, "a log gives back its products with the heaviest first") {
  const std::string odd =
      " -m 9 -n 12 -k 20 --batch 3 --type bf16 --out-type f32 --order col --transpose-a --ldb 23"
      " --stride-b 0 --offset-c 2 --beta 0.5 --bias row --activation relu";
  const auto log_of = [&](const std::string& product) {
    return cli("run --plan plain --repeat 1" + product, "CLGEMM_LOG=calls").err;
  };
  const std::string heavy = log_of(odd), light = log_of(shape + " --math tf32");
  std::string log = "routine=gemm type=f32 m=9 n=9 k=9 plan=system reason=small\n" + light +
                    "routine=gemm type=f32 m=5\n" + log_of(" -m 0 -n 1 -k 1");
  for (int i = 0; i < 50; ++i) log += "step: " + heavy + "loss=0.5\n";
  write_file(folder / "calls.log", log);

  const Outcome outcome = cli("tune --log calls.log --json", cast("usual"));
  CHECK_CONTAINS(outcome.err, "line 4: it has no n");
  const Json shapes = Json::parse(outcome.out)["shapes"];
  REQUIRE(shapes.size() == 2);
  CHECK(shapes[0]["product"] == json("kernel" + odd)["product"]);
  CHECK(shapes[0]["calls"] == 100);
  CHECK(shapes[1]["product"]["math"] == "tf32");
  CHECK(plan_for(odd).contains("tuned_for"));
}

TEST_CASE_METHOD(Stage, "a log gives back formats, scales, groups and the matrices beside C") {
  const std::string size = " -m 9 -n 40 -k 256";
  const Words products{
      size + " --b-type q4_0 --ldb 288 --groups 3 --gate random",
      size + " --type e4m3 --a-scales line --b-scales 32x128 --residual random --pre-activation"};
  for (const std::string& product : products) {
    fs::remove(folder / "cast");
    write_file(folder / "calls.log",
               cli("run --plan plain --repeat 1" + product, "CLGEMM_LOG=calls").err);
    const Json shapes = json("tune --log calls.log --cycle 100K", cast("usual"))["shapes"];
    CHECK(shapes.at(0)["product"] == json("kernel" + product)["product"]);
    CHECK(plan_for(product).contains("tuned_for"));
  }
  CHECK(!plan_for(size + " --transpose-b").contains("tuned_for"));
}

TEST_CASE_METHOD(
    Stage, "a log of many sizes gets rivals for its heaviest and no repeats for their neighbours") {
  const std::string call = cli("run --plan plain --repeat 1" + shape, "CLGEMM_LOG=calls").err;
  const std::size_t at = call.find(" m=24 ");
  std::string log;
  for (int m = 2; m <= 300; ++m)
    log += call.substr(0, at) + " m=" + std::to_string(m) +
           call.substr(at + 5, call.find('\n') - at - 4);
  write_file(folder / "calls.log", log);
  std::string roles;
  for (int i = 0; i < 100; ++i) roles += "usual ";

#ifdef __SANITIZE_THREAD__
  const std::string budget = "60";  // Each candidate's process takes several times as long.
#else
  const std::string budget = "12";
#endif
  const Json shapes = json("tune --log calls.log --budget " + budget, cast(roles))["shapes"];
  CHECK(shapes.at(0)["candidates"].size() > 1);
  CHECK(shapes.at(1)["skipped"] == "it is near enough to 300x40x32");
  CHECK(shapes.at(61)["name"] == "239x40x32");
  CHECK(shapes.at(61)["candidates"].size() > 1);
}

TEST_CASE_METHOD(Stage, "the library runs a record on nearby shapes after its proof") {
  play("usual");
  set_plan("plain:group_m=2,group_n=8");
  const std::string nearby = " -m 26 -n 40 -k 36";
  CHECK(json("run" + nearby)["plan"]["name"] == "plain:group_m=2,group_n=8");
  CHECK_CONTAINS(cli("kernel --no-source" + nearby).out, "tuned for m = 24, n = 40, k = 32");
  CHECK(!plan_for(" -m 48 -n 40 -k 32").contains("tuned_for"));
  CHECK(!plan_for(shape + " --plan plain").contains("tuned_for"));

  // Only the plain kernel strides by this.
  const Outcome spoiled =
      cli("run --json" + shape, "CLGEMM_BUILD_OPTIONS=-Dget_global_id=get_global_size");
  CHECK(spoiled.status == 0);
  CHECK_CONTAINS(spoiled.err, "plain:group_m=2,group_n=8 failed");
  CHECK(Json::parse(spoiled.out)["plan"]["name"] == records().at(0)["model_plan"]);
}

TEST_CASE_METHOD(Stage, "an illegal entry is reported and outlives the tuning of its shape") {
  play("usual");
  set_plan("plain:group_m=0");
  CHECK_CONTAINS(cli("kernel --no-source" + shape).err,
                 "group_m must be at least 1; it is ignored");
  CHECK_CONTAINS(cli("tune" + shape, cast("usual")).err, "group_m must be at least 1");
  REQUIRE(records().size() == 2);
  CHECK(records()[0]["plan"] == "plain:group_m=0");
  CHECK(plan_for(shape).contains("tuned_for"));
}

TEST_CASE_METHOD(Stage, "an entry whose plan cannot be parsed does not stop tune") {
  play("usual");
  set_plan("plain:group_m=x");
  const Outcome tuned = cli("tune" + shape, cast("usual"));
  CHECK(tuned.status == 0);
  CHECK_CONTAINS(tuned.err, "is not parameter=number");
  CHECK(plan_for(shape).contains("tuned_for"));
}

TEST_CASE_METHOD(Stage, "a damaged file stops tune before any candidate and nothing else") {
  fs::create_directory(file.parent_path());
  write_file(file, "{\"format\": ");
  const Outcome tuned = cli("tune" + shape, cast("usual"));
  CHECK(tuned.status == 2);
  CHECK_CONTAINS(tuned.err, file.string() + " is damaged");
  CHECK(!fs::exists(folder / "cast"));
  CHECK(read_file(file) == "{\"format\": ");

  const Outcome ran = cli("run --plan plain" + shape);
  CHECK(ran.status == 0);
  CHECK_CONTAINS(ran.err, file.string() + " is damaged");
}

TEST_CASE_METHOD(Stage, "the tuning file is by default in the data folder of the user") {
  const auto file_with = [&](const std::string& variables) {
    return fs::path(
        text_of(json("kernel" + shape, "CLGEMM_TUNING_FILE= " + variables)["tuning_file"]));
  };
  const std::string home = "'" + folder.path().string() + "'";
  CHECK(file_with("XDG_DATA_HOME=" + home) == folder / "clgemm/tuning.json");
  CHECK(file_with("XDG_DATA_HOME= HOME=" + home) == folder / ".local/share/clgemm/tuning.json");
}

TEST_CASE_METHOD(Stage, "tune names the cause of bad input") {
  write_file(folder / "empty.log", "no calls here\n");
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "say what to tune"},
      {" -m 4 -n 4", "all of -m, -n and -k"},
      {" -m 4 -n 4 -k 0", "nothing to tune"},
      {shape + " --budget 0", "--budget takes a number of seconds"},
      {shape + " --timeout 1m", "--timeout takes a number of seconds"},
      {shape + " --type c32 --activation relu", "for real types"},
      {" --log absent.log", "cannot read the log"},
      {" --log empty.log", "holds no products"},
      {" --log empty.log --type f16", "cannot be given with"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = cli("tune" + arguments);
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, cause);
  }
  CHECK(!fs::exists(file));
  CHECK_CONTAINS(cli("tune" + shape, "CLGEMM_TUNING_FILE=.").err, "cannot be read");
  CHECK_CONTAINS(cli("tune" + shape, "CLGEMM_TUNING_FILE=empty.log/tuning.json").err,
                 "cannot create the folder of the tuning file");
  CHECK_CONTAINS(cli("tune" + shape, "CLGEMM_TUNING_FILE=new/").err, "not a regular");
  CHECK(!fs::exists(folder / "new"));
}

}  // namespace
}  // namespace clgemm::test
