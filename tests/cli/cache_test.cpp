// clgemm-cli cache
#include "cli/shell.hpp"

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;

struct ColdCache : Shell {
  TemporaryVariable variable{"CLGEMM_CACHE_DIR", folder / "cache"};
};

TEST_CASE_METHOD(ColdCache, "fill builds what a logged product needs on small matrices") {
  const std::string run =
      "run -m 300 -n 203 -k 101 --lda 333 --offset-b 5 --transpose-b --bias col --repeat 1";
  write_file(folder / "calls.log", cli(run, "CLGEMM_LOG=calls").err);
  CHECK(json("cache clear")["entries"].size() == 1);

  const Outcome fill = cli("cache fill --log calls.log --json", "CLGEMM_LOG=calls");
  REQUIRE(fill.status == 0);
  CHECK_CONTAINS(fill.err, "routine=gemm");
  CHECK(!contains(fill.err, " m=300 n=203 k=101 "));
  const Json report = json(run);
  CHECK(report["build"]["programs_built"] == 0);
  CHECK(Json::parse(fill.out)["products"][0]["plan"] == report["plan"]["name"]);

  const Json entry = json("cache")["entries"].at(0);
  CHECK(entry["kind"] == "program");
  CHECK(entry["description"] == report["plan"]["name"]);
  CHECK(entry["bytes"] == fs::file_size(entry["file"].get<std::string>()));
  CHECK_CONTAINS(cli("cache show").out, "device    " + report["device"]["name"].get<std::string>());
}

TEST_CASE_METHOD(ColdCache,
                 "fill takes shapes beyond any memory and goes on past one that it cannot") {
  write_file(folder / "shapes.csv",
             "m,n,k\n9000000000000000000,3,3\n900000,900000,900000\n9,9,9\n");
  const Outcome outcome = cli("cache fill --shapes shapes.csv --plan plain --json");
  CHECK(outcome.status == 2);
  const Json products = Json::parse(outcome.out)["products"];
  CHECK_CONTAINS(products.at(0).value("skipped", ""), "too large");
  CHECK(products.at(1)["programs_built"] == 1);
  CHECK(products.at(2).contains("plan"));
}

TEST_CASE_METHOD(ColdCache, "failures are listed and clear removes our own files alone") {
  CHECK(json("cache")["entries"].empty());
  CHECK(json("cache clear")["entries"].empty());
  CHECK(!fs::exists(folder / "cache"));

  CHECK(cli("cache fill -m 3 -n 3 -k 3 --plan plain", "CLGEMM_BUILD_OPTIONS=-Dgemm=+").status == 3);
  write_file(folder / "cache/programs/0123456789abcdef.bin", "cut short");
  const std::array others{"0123456789abcdef.bin", "programs/notes.bin",
                          "programs/0123456789abcdef.jpg", "programs/fedcba9876543210.bin/inner",
                          "reports/.clgemm-notes"};
  fs::create_directory(folder / "cache/programs/fedcba9876543210.bin");
  for (const char* name : others) write_file(folder / "cache" / name, "the user's");

  // The damaged one, and a report for each of plain's two work-groups.
  const std::string listing = cli("cache").out;
  for (const char* part : {"3 entries", "\ndamaged ", "\nreport ", "failed to build"})
    CHECK_CONTAINS(listing, part);
  CHECK_CONTAINS(cli("cache clear").out, "removed   3 entries");
  CHECK(json("cache")["entries"].empty());
  for (const char* name : others) CHECK(read_file(folder / "cache" / name) == "the user's");
}

TEST_CASE_METHOD(ColdCache,
                 "fill fails if the folder cannot be created, whatever its permissions") {
  const Outcome outcome = cli("cache fill -m 3 -n 3 -k 3", "CLGEMM_CACHE_DIR=/proc/clgemm");
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, "cannot be filled");
}

TEST_CASE_METHOD(ColdCache,
                 "cache refuses stray flags and a folder that the library would not use") {
  fs::create_directory(folder / "cache");
  fs::permissions(folder / "cache", fs::perms::all);
  CHECK_CONTAINS(cli("cache").out, "unusable  others can write to");
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"purge", "show|fill|clear"},
      {"clear --suite cpu", "--suite is for cache fill only"},
      {"-m 3 -n 3 -k 3", "-m is for cache fill only"},
      {"fill", "say what to build"},
      {"fill --log calls.log --type f64", "--log cannot be given with --type"},
      {"fill --suite cpu", "cannot be filled: others can write to"},
  }));
  const Outcome outcome = cli("cache " + arguments);
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, cause);
}

}  // namespace
}  // namespace clgemm::test
