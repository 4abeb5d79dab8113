#include "cli/bench/contender.hpp"
#include "cli/bench/measures.hpp"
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
  reference::Verdict verify() override { return {}; }
  std::string detail() const override { return "an empty kernel of one work-item"; }

 private:
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
};

double time_calls(Contender& contender, int calls) {
  const double total = seconds_of([&] {
    for (int call = 0; call < calls; ++call) contender.enqueue();
    contender.finish();
  });
  return total / calls;
}

/// One turn, of about 50 ms or one call. As much again goes before it, since a device's clock
/// follows the power that the last contender drew.
double take_turn(Contender& contender, Measure measure) {
  const int calls = static_cast<int>(std::min(0.05 / time_calls(contender, 1), 1000.0)) + 1;
  if (measure == Measure::throughput) {
    if (calls > 1) time_calls(contender, calls - 1);
    return time_calls(contender, calls);
  }
  std::vector<double> times(calls);
  for (double& time : times) time = time_calls(contender, 1);
  return median(times);
}

struct Runner {
  std::size_t result;
  std::unique_ptr<Contender> contender;
  std::vector<double> times;
};

}  // namespace

Json race(const BenchOptions& options) {
  const Device device(options);
  const Workload workload = make_workload(
      options.product, [&](const Product& product) { device.check(product, options.plans); });

  Json results = Json::array();
  std::vector<Runner> runners;
  for (const Entrant& entrant : entrants_of(options)) {
    Json result{{"name", entrant.name}};
    try {
      auto contender = make_contender(entrant, device, workload);
      time_calls(*contender, 1);
      result["detail"] = contender->detail();
      result["check"] = to_json(contender->verify(), workload.c.type);
      runners.push_back({results.size(), std::move(contender)});
    } catch (const Unavailable& cause) {
      result["unavailable"] = cause.what();
    }
    results.push_back(result);
  }
  if (options.measure == Measure::latency) {
    runners.push_back({results.size(), std::make_unique<EmptyKernel>(device)});
    results.push_back({{"name", "empty"}, {"detail", runners.back().contender->detail()}});
  }

  // OpenBLAS's threads spin for a while after a call, and would slow whoever came next.
  const bool pause = std::ranges::count(options.against, "openblas") > 0;
  for (int round = 0; round < options.rounds; ++round) {
    for (Runner& runner : runners) {
      if (pause) std::this_thread::sleep_for(std::chrono::milliseconds(200));
      runner.times.push_back(take_turn(*runner.contender, options.measure));
    }
  }
  for (const Runner& runner : runners) {
    Json& result = results[runner.result];
    result["seconds"] = median(runner.times);
    result["turns"] = runner.times;
    if (options.measure == Measure::throughput)
      result["gflops"] = workload.product.flops() / median(runner.times) * 1e-9;
  }
  const Statistics statistics = device.handle.statistics();
  return {{"device", device.facts},
          {"product", to_json(workload.product)},
          {"scratch_bytes", statistics.scratch_bytes},
          {"scratch_limit", statistics.scratch_limit},
          {"results", results}};
}

}  // namespace clgemm::cli
