#include "cli/bench/race.hpp"

#include "cli/bench/contender.hpp"
#include "cli/bench/report.hpp"
#include "cli/failure.hpp"
#include "cli/timing.hpp"

#include <thread>

namespace clgemm::cli::bench {
namespace {

const OtherLibrary* library_named(std::string_view name) {
  for (const OtherLibrary* library : {&openblas_peer, &clblast_peer, &cublas_peer})
    if (library->name == name) return library;
  return nullptr;
}

std::string describe(const Entrant& entrant, const Device& device) {
  if (const OtherLibrary* library = library_named(entrant.name)) return library->describe(device);
  if (entrant.name == "f32") return "ours, on the same values in f32";
  if (entrant.name == "bare") return "ours, without the bias and the activation";
  return "ours, with --plan " + entrant.plan;
}

std::unique_ptr<Contender> enter(const Entrant& entrant, const Device& device,
                                 const std::shared_ptr<Task>& task) {
  if (const OtherLibrary* library = library_named(entrant.name)) return library->make(device, task);
  if (entrant.name == "host") return make_host_blas(device, task);
  return make_ours(device, entrant.name == "clgemm" ? task : task->variant(entrant.name),
                   entrant.plan);
}

/// The floor under any call: launching a kernel that does nothing.
class EmptyKernel : public Task {
  Launch load(const Device& device, const std::string&) override {
    const cl::Program program(device.context, "__kernel void empty() {}");
    program.build();
    return {{}, [&device, kernel = cl::Kernel(program, "empty")] {
              device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1);
            }};
  }
  Json judge(std::vector<HostMatrix>, std::optional<F32Math>) override { return Json::object(); }
};

double time_calls(Contender& contender, int calls) {
  double total = 0;
  for (int left = calls; left > 0;) {
    const int run = contender.prepare(left);
    total += seconds_of([&] {
      for (int call = 0; call < run; ++call) contender.enqueue();
      contender.finish();
    });
    left -= run;
  }
  return total / calls;
}

/// Makes one call, and adds what ran and how it was judged. Returns its time.
double check_one_call(Contender& contender, Json& result) {
  const double seconds = time_calls(contender, 1);
  result["detail"] = contender.detail();
  result.update(contender.findings());
  return seconds;
}

struct Runner {
  std::size_t result;
  std::unique_ptr<Contender> contender;
  std::vector<double> times;
};

struct Turns : Pace {
  /// One turn, of about `turn_seconds` or one call. As much again goes before it, since a device's
  /// clock follows the power that the last contender drew. A call of many times that needs no
  /// run-up.
  double take(Contender& contender) const {
    if (pause) std::this_thread::sleep_for(std::chrono::milliseconds(200));
    const double first = time_calls(contender, 1);
    if (first > 10 * turn_seconds) return first;
    const int calls = static_cast<int>(std::min(turn_seconds / first, 1000.0)) + 1;
    if (measure == Measure::throughput) {
      if (calls > 1) time_calls(contender, calls - 1);
      return time_calls(contender, calls);
    }
    std::vector<double> times(calls);
    for (double& time : times) time = time_calls(contender, 1);
    return median(times);
  }

  /// Leaves the contender on the way that had the best of two turns each, if that way is right.
  void find_best_way(Contender& contender) const {
    const std::size_t ways = contender.ways();
    if (ways == 1) return;
    std::pair<double, std::size_t> best{HUGE_VAL, 0};
    for (std::size_t turn = 0; turn < 2 * ways; ++turn) {
      try {
        contender.use_way(turn % ways);
        best = std::min(best, {take(contender), turn % ways});
      } catch (const Unavailable&) {
        continue;  // If all are, way 0 will say why.
      }
    }
    contender.use_way(best.second);
    if (best.second == 0) return;
    time_calls(contender, 1);
    contender.use_way(is_wrong(contender.findings()) ? 0 : best.second);
  }

  /// OpenBLAS's threads spin for a while after a call, and would slow whoever came next.
  bool pause = false;
};

/// Its calls overrun a turn, and it has lost by far each time: more turns would tell little.
bool is_outclassed(const Runner& runner, const Runner& first, const Pace& pace) {
  return runner.times.size() >= pace.chances &&
         std::ranges::min(runner.times) > pace.turn_seconds &&
         std::ranges::min(ratios(runner.times, first.times)) > 3;
}

}  // namespace

std::vector<Entrant> entrants_of(const BenchOptions& options, const Names& usual_peers) {
  std::vector<Entrant> entrants;
  entrants.reserve(options.plans.size());
  for (const std::string& plan : options.plans) entrants.push_back({"clgemm", plan});
  if (entrants.empty()) entrants.push_back({options.host ? "host" : "clgemm", ""});
  for (const std::string& peer : options.was_given("--against") ? options.against : usual_peers)
    entrants.push_back({peer, peer == "bare" ? options.plan() : ""});
  return entrants;
}

Names peers_that_suit(const Device& device) {
  if (device.is_cpu()) return {"openblas", "clblast"};
  if (text(device.facts["platform"]).starts_with("NVIDIA")) return {"cublas", "clblast"};
  return {"clblast"};
}

Json call_roll(std::vector<Entrant>& entrants, const Device& device) {
  Json peers = Json::array();
  for (auto entrant = entrants.begin() + 1; entrant != entrants.end();) {
    try {
      const std::string detail = describe(*entrant, device);
      peers.push_back({{"name", entrant++->name}, {"detail", detail}});
    } catch (const Unavailable& cause) {
      peers.push_back({{"name", entrant->name}, {"skipped", cause.what()}});
      entrant = entrants.erase(entrant);
    }
  }
  return peers;
}

Json race(const Device& device, const std::shared_ptr<Task>& task,
          const std::vector<Entrant>& entrants, const Pace& pace) {
  Turns turns{pace};
  Json results = Json::array();
  std::vector<Runner> runners;
  for (const Entrant& entrant : entrants) {
    Json result{{"name", entrant.name}};
    try {
      auto contender = enter(entrant, device, task);
      turns.pause = turns.pause || entrant.name == "openblas";
      turns.find_best_way(*contender);
      check_one_call(*contender, result);
      if (!is_wrong(result)) runners.push_back({results.size(), std::move(contender)});
    } catch (const Unavailable& cause) {
      result["skipped"] = cause.what();
    } catch (...) {
      const Failure failure = current_failure();
      const bool ours = library_named(entrant.name) == nullptr;
      if (results.empty() || (ours && failure.exit != Exit::bad_input)) throw;
      result["skipped"] = failure.what();
    }
    results.push_back(result);
  }
  if (pace.measure == Measure::latency) {
    runners.push_back({results.size(), make_ours(device, std::make_shared<EmptyKernel>(), "")});
    results.push_back({{"name", "empty"}, {"detail", "an empty kernel of one work-item"}});
  }

  for (int round = 0; round < pace.rounds; ++round) {
    for (Runner& runner : runners)
      if (!is_outclassed(runner, runners.front(), pace))
        runner.times.push_back(turns.take(*runner.contender));
  }
  for (const Runner& runner : runners) {
    Json& result = results[runner.result];
    const double seconds = median(runner.times);
    result["seconds"] = seconds;
    result["turns"] = runner.times;
    if (runners.front().result == 0)
      result["speedup"] = median(ratios(runner.times, runners[0].times));
    if (pace.measure != Measure::throughput) continue;
    for (const auto& [key, amount] : task->amounts) result[key] = amount / seconds * 1e-9;
  }
  return results;
}

Json time_one_call(const Device& device, const std::shared_ptr<Task>& task,
                   const Entrant& entrant) {
  Json result{{"name", entrant.name}};
  try {
    const double seconds = check_one_call(*enter(entrant, device, task), result);
    if (!is_wrong(result)) result["seconds"] = seconds;
  } catch (const Unavailable& cause) {
    result["skipped"] = cause.what();
  }
  return result;
}

Exit verdict_on(const Json& cases) {
  Exit exit = Exit::success;
  for (const Json& one : cases) {
    for (const Json& result : one.value("results", Json::array())) {
      if (!is_wrong(result) || library_named(text(result.at("name"))) != nullptr) continue;
      if (!is_undecided(result)) return Exit::wrong_result;
      exit = Exit::undecided;
    }
  }
  return exit;
}

Exit run_cases(Json& cases, std::string_view noun, const std::function<Json(std::size_t)>& run,
               const std::function<void(const Json&)>& show) {
  std::vector<Failure> failures;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    try {
      cases[i].update(run(i));
    } catch (...) {
      cases[i]["skipped"] = failures.emplace_back(current_failure()).what();
    }
    cases[i] = in_utf8(cases[i]);
    show(cases[i]);
  }
  if (failures.size() == cases.size())
    throw Failure(failures[0].exit, formatted("no {} could be run: {}", noun, failures[0].what()));
  const Exit verdict = verdict_on(cases);
  const bool broke = std::ranges::count(failures, Exit::device_failure, &Failure::exit) > 0;
  return verdict == Exit::success && broke ? Exit::device_failure : verdict;
}

}  // namespace clgemm::cli::bench
