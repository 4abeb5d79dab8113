#include "cli/bench/race.hpp"

#include "cli/bench/relay.hpp"
#include "cli/bench/report.hpp"
#include "cli/failure.hpp"
#include "cli/timing.hpp"
#include "platform/busy_threads.hpp"

#include <thread>

namespace clgemm::cli::bench {
namespace {

std::string describe(const Entrant& entrant, const Device& device) {
  if (const OtherLibrary* library = library_named(entrant.name)) return library->describe(device);
  if (entrant.name == "f32") return "ours, on the same values in f32";
  if (entrant.name == "bare") return "ours, without the epilogue";
  return "ours, with --plan " + entrant.plan;
}

Relay enter(const Entrant& entrant, const Device& device, const std::shared_ptr<Task>& task,
            Index cycle_bytes = 0) {
  const OtherLibrary* library = library_named(entrant.name);
  const bool is_ours = library == nullptr && entrant.name != "host";
  if (library != nullptr) library->describe(device);  // Nothing is decoded for one that is missing.
  const bool takes_it = entrant.name == "clgemm" || (library != nullptr && library->decodes);
  const auto own = takes_it  ? task
                   : is_ours ? task->variant(entrant.name)
                             : task->in_plain_numbers();
  const auto make = library != nullptr ? library->make : make_host_blas;
  return Relay([&] { return is_ours ? make_ours(device, own, entrant.plan) : make(device, own); },
               cycle_bytes);
}

bool is_on_host(const Entrant& entrant) {
  const OtherLibrary* library = library_named(entrant.name);
  return library != nullptr && library->is_on_host && !entrant.sits_out;
}

/// Each notes its count of threads when it is loaded, which must be before another changes
/// OpenMP's.
void load_host_libraries(const std::vector<Entrant>& entrants, const Device& device) {
  for (const Entrant& entrant : entrants) try {
      if (is_on_host(entrant)) describe(entrant, device);
    } catch (const Unavailable&) {
      continue;  // It says why when it enters.
    }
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

Relay empty_kernel(const Device& device) {
  return Relay([&] { return make_ours(device, std::make_shared<EmptyKernel>(), ""); });
}

struct Runner {
  std::size_t result;
  Relay contender;
  std::vector<double> times;
  bool is_rival = true;  ///< The empty kernel is none.
};

/// The threads of a library on the host spin for a while after a call, and would slow whoever came
/// next. Some never stop.
void wait_for_rest() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 250ms;
  while (platform::count_busy_threads() > 1 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

struct Turns : Pace {
  /// One turn, of about `turn_seconds` or one call. As much again goes before it, since a device's
  /// clock follows the power that the last contender drew. A call of many times that needs no
  /// run-up.
  double take(Relay& contender) const {
    if (rests) wait_for_rest();
    const double first = contender.time_calls(1);
    if (needs_no_run_up(first)) return first;
    const int calls = calls_of(first);
    if (measure == Measure::throughput) {
      // The first call had threads to wake, so the run-up tells better how many fill a turn.
      return contender.time_calls(calls > 1 ? calls_of(contender.time_calls(calls - 1)) : 1);
    }
    std::vector<double> times(calls);
    for (double& time : times) time = contender.time_calls(1);
    return median(times);
  }

  /// The way that had the best of two turns. One that has lost its first by far gets no second,
  /// unless that was a lone call, which may have set the library up.
  std::size_t fastest_way(Relay& contender) const {
    std::vector<double> times(contender.ways(), HUGE_VAL);
    for (std::size_t turn = 0; times.size() > 1 && turn < 2 * times.size(); ++turn) {
      double& time = times[turn % times.size()];
      if (time > 2 * std::ranges::min(times) && !needs_no_run_up(time)) continue;
      try {
        contender.use_way(turn % times.size());
        time = std::min(time, take(contender));
      } catch (const Unavailable&) {
        continue;  // If all are, way 0 will say why.
      }
    }
    return std::ranges::min_element(times) - times.begin();
  }

  /// Leaves the contender on its fastest way, if that is right, and adds how it was judged.
  void check_best_way(Relay& contender, Json& result) const {
    for (const std::size_t way : {fastest_way(contender), std::size_t{0}}) {
      if (contender.ways() > 1) contender.use_way(way);
      contender.check_one_call(result);
      if (way == 0 || !is_wrong(result)) return;
    }
  }

  bool needs_no_run_up(double call) const { return call > 10 * turn_seconds; }
  int calls_of(double call) const {
    return static_cast<int>(std::min(turn_seconds / call, 1000.0)) + 1;
  }

  bool rests;
};

/// Its calls overrun a turn, and even its best has lost by far: more turns would tell little.
bool is_outclassed(const Runner& runner, const std::vector<Runner>& all, const Pace& pace) {
  if (&runner == &all.front() || runner.times.size() < pace.chances) return false;
  const double best = std::ranges::min(runner.times);
  return best > pace.turn_seconds && std::ranges::any_of(all, [&](const Runner& other) {
           return other.is_rival && best > 3 * median(other.times);
         });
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
  if (device.is_cpu()) return {"openblas", "mkl", "onednn", "clblast"};
  if (text(device.facts["platform"]).starts_with("NVIDIA")) return {"cublas", "clblast"};
  return {"clblast"};
}

Pace pace_of(const BenchOptions& options, std::size_t chances) {
  return {options.measure, options.rounds, chances, options.turn_ms * 1e-3};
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
  const Turns turns{pace, std::ranges::any_of(entrants, is_on_host)};
  Json results = Json::array();
  std::vector<Runner> runners;
  for (const Entrant& entrant : entrants) {
    Json result{{"name", entrant.name}};
    if (entrant.sits_out) {
      results.push_back(result);
      continue;
    }
    try {
      if (is_on_host(entrant)) load_host_libraries(entrants, device);
      Relay contender = enter(entrant, device, task, pace.cycle_bytes);
      turns.check_best_way(contender, result);
      contender.warm_up();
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
    runners.push_back({results.size(), empty_kernel(device), {}, false});
    results.push_back({{"name", "empty"}, {"detail", "an empty kernel of one work-item"}});
  }

  for (int round = 0; round < pace.rounds; ++round) {
    for (Runner& runner : runners)
      if (!is_outclassed(runner, runners, pace))
        runner.times.push_back(turns.take(runner.contender));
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

std::function<double()> launch_timer(const Device& device, const Pace& pace) {
  const auto empty = std::make_shared<Relay>(empty_kernel(device));
  empty->time_calls(1);  // Some runtimes finish compiling at the first launch.
  return [empty, turns = Turns{pace, true}] { return turns.take(*empty); };
}

Json time_one_call(const Device& device, const std::shared_ptr<Task>& task,
                   const Entrant& entrant) {
  Json result{{"name", entrant.name}};
  try {
    const double seconds = enter(entrant, device, task).check_one_call(result);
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
