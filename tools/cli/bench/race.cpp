#include "cli/bench/measures.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"

#include <thread>

namespace clgemm::cli {
namespace {

/// The floor under any call: launching a kernel that does nothing.
class EmptyKernel : public Contender {
 public:
  explicit EmptyKernel(const Device& device) : queue_(device.queue) {
    const cl::Program program(device.context, "__kernel void empty() {}");
    program.build();
    kernel_ = cl::Kernel(program, "empty");
  }

  void enqueue() override { queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, 1, 1); }
  void finish() override { queue_.finish(); }
  Json findings() override { return Json::object(); }
  std::string detail() const override { return "an empty kernel of one work-item"; }

 private:
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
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

/// Turn against turn, since neighbouring turns share whatever else the machine was doing.
std::vector<double> ratios(const Runner& runner, const Runner& first) {
  std::vector<double> all = runner.times;
  for (std::size_t turn = 0; turn < all.size(); ++turn) all[turn] /= first.times[turn];
  return all;
}

/// Its calls overrun a turn, and it has lost by far each time: more turns would tell little.
bool is_outclassed(const Runner& runner, const Runner& first, const Pace& pace) {
  return runner.times.size() >= pace.chances &&
         std::ranges::min(runner.times) > pace.turn_seconds &&
         std::ranges::min(ratios(runner, first)) > 3;
}

}  // namespace

Json race(const Device& device, const std::vector<Entrant>& entrants, const MakeContender& make,
          const Pace& pace) {
  Turns turns{pace};
  Json results = Json::array();
  std::vector<Runner> runners;
  for (const Entrant& entrant : entrants) {
    Json result{{"name", entrant.name}};
    try {
      auto contender = make(entrant);
      turns.pause = turns.pause || entrant.name == "openblas";
      turns.find_best_way(*contender);
      time_calls(*contender, 1);
      result["detail"] = contender->detail();
      result.update(contender->findings());
      if (!is_wrong(result)) runners.push_back({results.size(), std::move(contender)});
    } catch (const Unavailable& cause) {
      result["skipped"] = cause.what();
    } catch (...) {
      const Failure failure = current_failure();
      if (results.empty() || (is_ours(entrant.name) && failure.exit != Exit::bad_input)) throw;
      result["skipped"] = failure.what();
    }
    results.push_back(result);
  }
  if (pace.measure == Measure::latency) {
    runners.push_back({results.size(), std::make_unique<EmptyKernel>(device)});
    results.push_back({{"name", "empty"}, {"detail", runners.back().contender->detail()}});
  }

  for (int round = 0; round < pace.rounds; ++round) {
    for (Runner& runner : runners)
      if (!is_outclassed(runner, runners.front(), pace))
        runner.times.push_back(turns.take(*runner.contender));
  }
  for (const Runner& runner : runners) {
    Json& result = results[runner.result];
    result["seconds"] = median(runner.times);
    result["turns"] = runner.times;
    if (runners.front().result == 0) result["speedup"] = median(ratios(runner, runners.front()));
  }
  return results;
}

void add_rate(Json& results, const char* key, double amount) {
  for (Json& result : results)
    if (result.contains("seconds")) result[key] = amount / result["seconds"].get<double>() * 1e-9;
}

Json race(const Device& device, const Workload& workload, const std::vector<Entrant>& entrants,
          const BenchOptions& options) {
  const auto make = [&](const Entrant& one) { return make_contender(one, device, workload); };
  Json results = race(device, entrants, make, {options.measure, options.rounds});
  for (std::size_t i = 0; i < entrants.size(); ++i)
    note_tuning(results[i], entrants[i], device, workload.product);
  if (options.measure == Measure::throughput) add_rate(results, "gflops", workload.product.flops());
  const Statistics statistics = device.handle.statistics();
  return {{"product", to_json(workload.product)},
          {"scratch_bytes", statistics.scratch_bytes},
          {"scratch_limit", statistics.scratch_limit},
          {"results", results}};
}

}  // namespace clgemm::cli
