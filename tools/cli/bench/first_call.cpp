#include "cli/bench/measures.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "core/temporary_folder.hpp"
#include "core/text.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace clgemm::cli {
namespace {

namespace fs = std::filesystem;

/// A new folder for every cache that could spare a build: ours and the drivers'.
class EmptyCaches {
 public:
  void adopt() const {
    for (const char* variable : {"CLGEMM_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH",
                                 "NEO_CACHE_DIR", "MESA_SHADER_CACHE_DIR", "XDG_CACHE_HOME"})
      setenv(variable, (folder_ / variable).c_str(), 1);
  }

  fs::path answer() const { return folder_ / "answer.json"; }

 private:
  TemporaryFolder folder_;
};

Json first_call(const BenchOptions& options, const Entrant& entrant) {
  const Device device(options);
  const Workload workload = make_workload(
      options.product, [&](const Product& product) { device.check(product, options.plans); });
  Json result{{"name", entrant.name}};
  try {
    const auto contender = make_contender(entrant, device, workload);
    const double seconds = seconds_of([&] {
      contender->enqueue();
      contender->finish();
    });
    result["detail"] = contender->detail();
    note_tuning(result, entrant, device, workload.product);
    result.update(contender->findings());
    if (!is_wrong(result)) result["seconds"] = seconds;
    if (entrant.name == "clgemm")
      result["programs_built"] = device.handle.statistics().programs_built;
  } catch (const Unavailable& cause) {
    result["skipped"] = cause.what();
  }
  return {{"device", device.facts}, {"product", to_json(workload.product)}, {"results", {result}}};
}

Json in_new_process(const BenchOptions& options, const Entrant& entrant,
                    const EmptyCaches& caches) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    Json answer;
    try {
      caches.adopt();
      answer = first_call(options, entrant);
    } catch (...) {
      const Failure failure = current_failure();
      answer = {{"exit", failure.exit}, {"message", failure.what()}};
    }
    std::ofstream(caches.answer()) << to_text(answer);
    _exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
    throw Failure(Exit::device_failure, formatted("the process that timed {} died", entrant.name));
  Json answer = Json::parse(std::ifstream(caches.answer()));
  if (answer.contains("exit")) throw Failure(answer["exit"].get<Exit>(), text(answer["message"]));
  return answer;
}

}  // namespace

Json time_first_calls(const BenchOptions& options) {
  Json report;
  Json results = Json::array();
  for (const Entrant& entrant : entrants_of(options)) {
    const EmptyCaches caches;
    report = in_new_process(options, entrant, caches);
    results.push_back(report["results"][0]);
    if (entrant.name != "clgemm") continue;
    results.push_back(in_new_process(options, entrant, caches)["results"][0]);
    results.back()["name"] = "again";
  }
  for (Json& result : results) {
    if (result.contains("seconds") && results[0].contains("seconds"))
      result["speedup"] = result["seconds"].get<double>() / results[0]["seconds"].get<double>();
  }
  report["results"] = results;
  return report;
}

}  // namespace clgemm::cli
