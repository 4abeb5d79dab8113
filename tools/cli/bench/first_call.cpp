#include "cli/bench/measures.hpp"
#include "cli/child.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "core/text.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"

namespace clgemm::cli {
namespace {

/// A new folder for every cache that could spare a build: ours and the drivers'.
class EmptyCaches {
 public:
  void adopt() const {
    for (const char* variable : {"CLGEMM_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH",
                                 "NEO_CACHE_DIR", "MESA_SHADER_CACHE_DIR", "XDG_CACHE_HOME"})
      platform::set_environment(variable, (folder_ / variable).string());
  }

 private:
  platform::TemporaryFolder folder_;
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

Json in_new_process(const BenchOptions& options, const Entrant& entrant, const EmptyCaches& caches,
                    Budget& budget) try {
  const auto serve = [&](const Json&) {
    caches.adopt();
    return first_call(options, entrant);
  };
  return Child(serve, budget).ask({});
} catch (const Mishap& mishap) {
  throw Failure(Exit::device_failure, formatted("the process that timed {} {}: {}", entrant.name,
                                                mishap.verdict, mishap.what()));
}

}  // namespace

Json time_first_calls(const BenchOptions& options) {
  Budget budget(no_limit);  // It holds a signal back until the child and its caches are gone.
  Json report;
  Json results = Json::array();
  for (const Entrant& entrant : entrants_of(options)) {
    const EmptyCaches caches;
    report = in_new_process(options, entrant, caches, budget);
    results.push_back(report["results"][0]);
    if (entrant.name != "clgemm") continue;
    results.push_back(in_new_process(options, entrant, caches, budget)["results"][0]);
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
