// The tuning file, which record applies, and the order of the search. None of it needs a device.
#include "cli/tune/search.hpp"
#include "core/text.hpp"
#include "gemm/plan_name.hpp"
#include "gemm/problems.hpp"
#include "gemm/tuning/tuning.hpp"
#include "support/catch.hpp"
#include "support/recorded_devices.hpp"
#include "support/temporary.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <clocale>
#include <locale>

namespace clgemm::test {
namespace {

namespace fs = std::filesystem;
using engine::Problem;
using engine::Record;

/// Version 1 as it was released. Every later version must read it.
constexpr std::string_view released_text = R"({
  "format": "clgemm-tuning",
  "version": 1,
  "devices": [
    {
      "name": "NVIDIA H200",
      "platform": "NVIDIA CUDA",
      "compute_units": 132,
      "gemm": [
        {
          "size": { "m": 1024, "n": 1024, "k": 1024, "batch": 1 },
          "type": "f32",
          "out_type": "f32",
          "math": "strict",
          "a": { "order": "row", "aligned": true, "pitched": true, "broadcast": false },
          "b": { "order": "row", "aligned": true, "pitched": true, "broadcast": false },
          "c": { "aligned": true, "pitched": true },
          "bias_type": "none",
          "activation": "none",
          "plan": "tiled:tile_m=32,tile_n=64",
          "seconds": 0.001235,
          "model_plan": "tiled",
          "model_seconds": 0.5
        }
      ]
    }
  ]
}
)";

std::string replaced(std::string_view original, std::string_view part, std::string_view by) {
  REQUIRE(contains(original, part));
  return std::string(original).replace(original.find(part), part.size(), by);
}

/// As a call has it: a single matrix serves its whole batch.
Problem single(Index size, Type type = Type::f32, F32Math math = F32Math::strict) {
  Problem problem = cube(size, type, math);
  problem.a.form.shared = problem.b.form.shared = problem.c.form.shared = true;
  return problem;
}

Record record_of(const Problem& problem, const std::string& plan = "tiled:tile_m=32,tile_n=64") {
  return {problem, plan, 0.00123456, "tiled", 0.5};
}

struct Shelf {
  void save(const Record& record) const { file.save(identity, record); }

  std::string failure_of(const Record& record) const {
    try {
      save(record);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return {};
  }

  /// The plan that tuning puts first, if any.
  std::string advice(const Problem& problem, const DeviceFacts& device = h200()) {
    const engine::Tuning tuning(path, device);
    complaints = joined(tuning.complaints(), "\n");
    const engine::Offer models = engine::make_plans(problem, device);
    offer = models;
    const bool tuned = tuning.advise(problem, offer) != nullptr;
    REQUIRE(offer.plans.size() == models.plans.size() + (tuned ? 1 : 0));
    return tuned ? offer.plans.front().name : "";
  }

  TemporaryFolder folder;
  fs::path path = folder / "tuning.json";
  engine::TuningFile file{path};
  engine::TunedDevice identity{"NVIDIA H200", "NVIDIA CUDA", 132};
  engine::Offer offer;
  std::string complaints;
};

struct GermanNumbers : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST_CASE_METHOD(Shelf, "the released format is written and read in any locale") {
  const bool german = GENERATE(false, true);
  if (german) {
    std::locale::global({std::locale::classic(), new GermanNumbers});
    if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) WARN("the C library has no German");
  }
  save(record_of(single(1024)));
  const std::vector<Record> records = file.read(identity).records;
  const std::string plan = advice(single(1024));
  std::locale::global(std::locale::classic());

  CHECK(read_file(path) == released_text);
  REQUIRE(records.size() == 1);
  CHECK(records[0].problem == single(1024));
  CHECK(records[0].seconds == 0.001235);
  CHECK_CONTAINS(plan, "tile_m=32,tile_n=64");
}

TEST_CASE_METHOD(Shelf, "a merge replaces one record and keeps all else") {
  std::string text =
      replaced(released_text, R"("version")", R"("owner": [1, {"x": null}], "version")");
  text = replaced(text, R"("gemm": [)", R"("trsm": ["later"], "gemm": [{"size": "odd"},)");
  write_file(folder / "target", replaced(text, R"("plan")", R"("note": "mine", "plan")"));
  fs::permissions(folder / "target", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("target", path);

  file.save({"NVIDIA H200", "NVIDIA CUDA", 16}, record_of(single(1024), "a slice's"));
  save(record_of(single(64), "small"));
  save(record_of(single(1024), "new"));
  for (const char* part : {R"("x": null)", "later", "odd", "mine", "a slice's", "small", "new"})
    CHECK_CONTAINS(read_file(folder / "target"), part);
  CHECK(file.read(identity).records.size() == 2);
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE_METHOD(Shelf, "a device of any name finds its records again") {
  DeviceFacts device = h200();
  device.name = identity.name = "\"}],\\\n\x1b\xff";
  save(record_of(single(1024)));
  save(record_of(single(64)));
  CHECK_CONTAINS(read_file(path), R"("name": "\"}],\\\n\u001b)");
  CHECK(file.read(identity).records.size() == 2);
  CHECK_CONTAINS(advice(single(1024), device), "tile_n=64");
}

TEST_CASE_METHOD(Shelf, "a link to a file that is yet to be written stays a link") {
  fs::create_symlink("elsewhere/target", path);
  save(record_of(single(1024)));
  CHECK(fs::is_symlink(path));
  CHECK(read_file(folder / "elsewhere/target") == released_text);
}

TEST_CASE_METHOD(Shelf, "racing processes lose no record and never see half a file") {
  std::vector<pid_t> writers;
  for (Index writer = 0; writer < 8; ++writer) {
    writers.push_back(fork());
    if (writers.back() != 0) continue;
    try {
      for (Index i = 1; i <= 5; ++i) {
        save(record_of(single(10 * writer + i)));
        if (std::ssize(file.read(identity).records) < i) _exit(1);
      }
    } catch (...) {
      _exit(2);
    }
    _exit(0);
  }
  for (const pid_t writer : writers) {
    int status = -1;
    waitpid(writer, &status, 0);
    CHECK(status == 0);
  }
  CHECK(file.read(identity).records.size() == 40);
}

TEST_CASE_METHOD(Shelf, "a damaged or later file is reported and neither obeyed nor overwritten") {
  const std::vector<std::pair<std::string, const char*>> files{
      {std::string(released_text.substr(0, released_text.size() - 9)),
       "is damaged: parse error at line"},
      {"\xff\xfe", "is damaged"},
      {"[]", R"("format" must be)"},
      {std::string(100'000, '['), "nested too deeply"},
      {replaced(released_text, "0.5", "1e999"), "is damaged"},
      {replaced(released_text, "132", "null"), R"("compute_units" must be)"},
      {replaced(released_text, R"("version": 1)", R"("version": 2)"), "is of version 2"}};
  for (const auto& [text, cause] : files) {
    write_file(path, text);
    CHECK_EMPTY(advice(single(1024)));
    CHECK_CONTAINS(complaints, cause);
    CHECK_CONTAINS(complaints, path.string());
    CHECK_CONTAINS(failure_of(record_of(single(64))), cause);
    CHECK(read_file(path) == text);
  }
}

TEST_CASE_METHOD(Shelf, "an illegal entry is reported and the others still serve") {
  const std::vector<std::array<const char*, 3>> faults{
      {"tile_m=32", "tile_m=33", "tile_m 33"},
      {"tile_m=32", "tile_m=x", "not parameter=number"},
      {"tiled:", "nonesuch:", "no kernel family"},
      {"tiled:tile_m=32,tile_n=64", "", "names no plan"},
      {"tiled:tile_m=32,tile_n=64", "wgmma", "no strict f32"},
      {R"("k": 1024)", R"("k": 0)", R"("k" must be at least 1)"},
      {R"("k": 1024)", R"("k": 9223372036854775807)", "too large"},
      {R"("type": "f32")", R"("type": "f8")", "unknown"},
      {R"("type": "f32")", R"("type": "f64")", "do not go together"},
      {R"("type": "f32")", R"("type": "e4m3")", R"("scales" do not go with)"},
      {R"("type": "f32")", R"("type": "f32", "b_type": "q4_0")", "must run along k"},
      {R"("type": "f32")", R"("type": "f32", "groups": 4097)", "must be at most 4096"},
      {"0.001235", "0", R"("seconds" must be more than 0)"}};
  for (const auto& [part, by, cause] : faults) {
    write_file(path, replaced(released_text, part, by));
    save(record_of(single(64)));
    CHECK_EMPTY(advice(single(1024)));
    CHECK_CONTAINS(complaints, cause);
    CHECK_CONTAINS(advice(single(64)), "tile_n=64");
  }
}

TEST_CASE_METHOD(Shelf, "a time of 0 is never recorded") {
  Record record = record_of(single(64));
  record.seconds = 0;
  CHECK_CONTAINS(failure_of(record), "more than 0");
  CHECK(!fs::exists(path));
}

TEST_CASE_METHOD(Shelf, "a record serves nearby shapes of its kind on its device") {
  save(record_of(single(1024)));
  save(record_of(single(1200), "tiled:tile_m=64,tile_n=32"));
  for (const Index size : {820, 1024, 1100}) CHECK_CONTAINS(advice(single(size)), "tile_n=64");
  for (const Index size : {1120, 1500}) CHECK_CONTAINS(advice(single(size)), "tile_n=32");
  for (const Index size : {816, 1023, 1504}) CHECK_EMPTY(advice(single(size)));
  CHECK_EMPTY(advice(single(1024), h100()));

  std::vector<Problem> others(6, single(1024));
  others[0].k = 0;
  others[1].b.form.along_k = true;
  others[2].epilogue.bias = Type::f32;
  others[3].epilogue.activation = relu;
  others[4].math = F32Math::tf32;
  others[5] = single(1024, Type::f16);
  for (const Problem& other : others) CHECK_EMPTY(advice(other));
  CHECK_EMPTY(complaints);
}

TEST_CASE_METHOD(Shelf, "alignment counts only where it changes the program") {
  save(record_of(single(1024), "plain:group_m=2,group_n=2"));
  CHECK(advice(single(1023)) == "plain:group_m=2,group_n=2");
}

TEST_CASE_METHOD(Shelf, "where the model won it keeps the neighbours") {
  save(record_of(single(1200)));
  save({single(1024), "plain", 1, "plain", 1});
  CHECK_CONTAINS(advice(single(1024)), "plain");
  CHECK_EMPTY(advice(single(1040)));
}

TEST_CASE_METHOD(Shelf, "a neighbour gets the tuned tile with a last wave and a skew of its own") {
  // A wave leaves 12 of its 144 tiles over. The first neighbour has 121.
  save(record_of(single(1536, Type::bf16),
                 "wgmma:tile_m=128,tile_n=128,skew=0,split_k=11,stream_k=132,repack_a=0"));
  CHECK_CONTAINS(advice(single(1536, Type::bf16)), "skew=0,split_k=11,stream_k=132");
  CHECK_CONTAINS(advice(single(1408, Type::bf16)), "tile_m=128,tile_n=128,");
  CHECK_CONTAINS(advice(single(1408, Type::bf16)), "split_k=1,");
  CHECK_CONTAINS(advice(single(1528, Type::bf16)), "skew=2");
}

TEST_CASE_METHOD(Shelf, "a plan that is illegal for a neighbour gives way to the model") {
  save(record_of(single(256, Type::f32, F32Math::split), "mma"));
  CHECK_EMPTY(advice(single(240, Type::f32, F32Math::split)));
  CHECK_CONTAINS(offer.refusals.back().reason, "from tuning");
  CHECK_EMPTY(complaints);
}

TEST_CASE_METHOD(Shelf, "a record never loosens the arithmetic") {
  save(record_of(single(512, Type::f32, F32Math::tf32), "wgmma"));
  CHECK_EMPTY(advice(single(512)));
  save(record_of(single(512, Type::f32, F32Math::split), "wgmma:flush=4"));
  CHECK_CONTAINS(advice(single(512, Type::f32, F32Math::split)), "flush=1");

  const DeviceFacts rdna_3 = recorded_device("radeon_rx_7900_xtx");
  identity = {rdna_3.name, rdna_3.platform, rdna_3.reported_units};
  save(record_of(single(512, Type::f16), "matrix:lax=1"));
  CHECK_EMPTY(advice(single(512, Type::f16), rdna_3));
  CHECK_CONTAINS(complaints, "only lax=1 accepts that");
}

TEST_CASE("the search lets families take turns and then climbs to the peak") {
  // The peak lies beyond plans that are illegal unless two parameters change together.
  const auto value = [](const std::string& plan, int at) {
    return engine::PlanName::parse(plan).settings.at(at).value;
  };
  const auto resolve = [&](const std::string& plan) -> std::optional<std::string> {
    if (engine::PlanName::parse(plan).settings.size() != 3) return std::nullopt;
    if (value(plan, 0) * value(plan, 1) != 256 || value(plan, 2) < 1) return std::nullopt;
    return plan;
  };
  const std::string tile = ":tile_m=16,tile_n=16,stages=";
  cli::tune::Search search(
      {"good" + tile + "2", "good" + tile + "1", "bad" + tile + "2", "bad" + tile + "1"}, resolve);
  std::vector<std::string> tried;
  for (auto plan = search.next(); plan && tried.size() < 100; plan = search.next()) {
    CHECK(std::ranges::count(tried, *plan) == 0);
    tried.push_back(*plan);
    const int off = std::abs(value(*plan, 0) - 64) + std::abs(value(*plan, 2) - 5);
    search.note(*plan, plan->starts_with("bad") ? 1e-3 : 1.0 / (1 + off));
  }
  CHECK(tried.at(1) == "bad" + tile + "2");
  CHECK(tried.at(2) == "good" + tile + "1");
  CHECK(std::ranges::count(tried, "bad" + tile + "1") == 0);
  CHECK(std::ranges::count(tried, "good:tile_m=64,tile_n=4,stages=5") == 1);
  CHECK(tried.size() < 100);
}

}  // namespace
}  // namespace clgemm::test
