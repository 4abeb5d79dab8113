// bench --routine. The JSON report is the record, and the table is made from it.
#include "cli/bench/measures.hpp"
#include "cli/bench/routine_calls.hpp"
#include "cli/bench/routine_contender.hpp"
#include "cli/bench/routine_flags.hpp"
#include "cli/bench/scores.hpp"
#include "cli/failure.hpp"
#include "cli/memory.hpp"
#include "cli/report.hpp"

namespace clgemm::cli {
namespace {

using exercise::Spec;

bool computes(const Spec& call) { return routine_named(call.routine).computes(); }

Json race_on(const Spec& call, const Device& device, const std::vector<Entrant>& entrants,
             const BenchOptions& options, const Pace& pace) {
  const auto most = device.facts["max_allocation"].get<double>();
  if (const double bytes = size_of_largest(call); bytes > most) {
    throw UsageError(
        formatted("an operand of {} takes about {:.3g} bytes, but a buffer on {} holds at most {}",
                  call.routine, bytes, text(device.facts["name"]), most));
  }
  // The host keeps that operand and a result, and on a CPU its buffer too.
  require_physical_memory(size_of_largest(call) * (device.facts["kind"] == "cpu" ? 3 : 2));
  Task task(call, options);
  const auto make = [&](const Entrant& entrant) { return make_contender(entrant, device, task); };
  Json results = race(device, entrants, make, pace);
  if (options.measure == Measure::throughput) {
    add_rate(results, "gflops", task.exercise.flops());
    add_rate(results, "gbps", task.exercise.bytes());
  }
  return results;
}

class RoutineTable {
 public:
  RoutineTable(const Json& report, std::FILE* stream) : stream_(stream) {
    print_text(format_device(report["device"]));
    std::vector<std::string> names;
    int plans = 1;
    for (const Json& peer : report["peers"]) {
      const std::string name =
          peer["name"] == "clgemm" ? formatted("plan {}", ++plans) : text(peer["name"]);
      const bool missing = peer.contains("skipped");
      print_text(
          format_field(name, missing ? "skipped: " + text(peer["skipped"]) : text(peer["detail"])));
      if (!missing) names.push_back(name);
    }
    peers_ = names.size();
    Table::print_legend(stream, peers_);
    print_line("routine", "type", "call", "time", "rate", names, "result");
  }

  void print_row(const Spec& call, const Json& one) const {
    const Json results = one.value("results", Json::array({one}));
    const Json& ours = results[0];
    std::vector<std::string> cells(peers_, "-");
    for (std::size_t i = 1; i <= peers_ && i < results.size(); ++i) cells[i - 1] = cell(results[i]);
    const char* key = computes(call) ? "gflops" : "gbps";
    const char* unit = computes(call) ? "GFLOP/s" : "GB/s   ";
    print_line(call.routine, name_of(call.type), format_call(call),
               ours.contains("seconds") ? format_seconds(ours["seconds"].get<double>()) : "",
               ours.contains(key) ? formatted("{:.1f} {}", ours[key].get<double>(), unit) : "",
               cells,
               ours.contains("skipped") ? "skipped: " + text(ours["skipped"])
               : is_wrong(ours)         ? "WRONG: " + text(ours["check"]["fault"])
                                        : "right");
  }

 private:
  static std::string cell(const Json& result) {
    if (result.contains("speedup")) return format_speedup(result["speedup"].get<double>());
    return is_wrong(result) ? "WRONG" : result.contains("skipped") ? "skipped" : "-";
  }

  void print_line(std::string_view routine, std::string_view type, std::string_view call,
                  std::string_view time, std::string_view rate,
                  const std::vector<std::string>& cells, std::string_view verdict) const {
    std::string line =
        formatted("{:<9} {:<4} {:<26} {:>9} {:>15}", routine, type, call, time, rate);
    for (const std::string& one : cells) line += formatted(" {:>8}", one);
    print_text(formatted("{}  {}", line, verdict));
  }

  void print_text(const std::string& line) const { print_at_once(stream_, line); }

  std::FILE* stream_;
  std::size_t peers_ = 0;
};

Exit bench_one(const Spec& call, const Device& device, const BenchOptions& options, Json& report) {
  const Pace pace{options.measure, options.rounds, Pace::usual_turn, 1};
  const Json results = race_on(call, device, entrants_of(options), options, pace);
  report["cases"].push_back({{"call", to_json(call)}, {"results", results}});
  if (!options.json) {
    print_device(device.facts);
    print_field("call", formatted("{} {} {}", call.routine, name_of(call.type), format_call(call)));
    computes(call) ? print_results(results) : print_results(results, "gbps", "GB/s");
  }
  return verdict_on(report["cases"]);
}

Exit bench_many(const std::vector<Spec>& calls, const Device& device,
                const std::vector<Entrant>& entrants, const BenchOptions& options, Json& report) {
  constexpr double short_turn = 0.01;
  const Pace pace{options.measure, options.was_given("--rounds") ? options.rounds : 5, short_turn,
                  1};
  const RoutineTable table(report, table_stream(options));
  std::vector<Failure> failures;
  for (const Spec& call : calls) {
    Json one{{"call", to_json(call)}};
    try {
      one["results"] = race_on(call, device, entrants, options, pace);
    } catch (...) {
      one["skipped"] = failures.emplace_back(current_failure()).what();
    }
    table.print_row(call, one);
    report["cases"].push_back(one);
  }
  if (failures.size() == calls.size())
    throw Failure(failures[0].exit, formatted("no routine could be run: {}", failures[0].what()));
  const Exit verdict = verdict_on(report["cases"]);
  const bool broke = std::ranges::count(failures, Exit::device_failure, &Failure::exit) > 0;
  return verdict == Exit::success && broke ? Exit::device_failure : verdict;
}

}  // namespace

Exit bench_routines(BenchOptions options) {
  check_routine_flags(options);
  const Device device(options);
  const std::vector<Spec> calls = calls_of(options, device.facts);
  if (!options.against) options.against = usual_peers(device.facts);
  std::vector<Entrant> present = entrants_of(options);
  Json report{{"version", clgemm_version()},
              {"device", device.facts},
              {"peers", call_roll(present, device)},
              {"cases", Json::array()}};
  const Exit exit = calls.size() == 1 ? bench_one(calls[0], device, options, report)
                                      : bench_many(calls, device, present, options, report);
  if (options.json) print_json(report);
  return exit;
}

}  // namespace clgemm::cli
