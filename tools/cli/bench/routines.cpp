// bench for the routines other than GEMM.
#include "cli/bench/race.hpp"
#include "cli/bench/report.hpp"

namespace clgemm::cli::bench {
namespace {

using exercise::Routine;
using exercise::routine_named;
using exercise::Spec;
using Kind = Routine::Kind;

constexpr std::string_view call_columns = "{:<9} {:<4} {:<26} {:>9} {:>15}";

/// Roughly the bytes of its largest operand.
double size_of_largest(const Spec& call) {
  const Routine& routine = routine_named(call.routine);
  const auto real = [](Index value) { return static_cast<double>(value); };
  const double m = real(call.m), n = real(call.n), k = real(call.k);
  const auto places = [&](const clgemm_window_axis& axis) {
    return real(axis.image + 2 * axis.padding) / real(axis.stride);
  };
  const auto& [height, width, flipped] = call.window;
  const double increment = real(std::max(std::abs(call.increment_x), std::abs(call.increment_y)));
  double elements = routine.has("x") ? std::max(m, n) * increment : 1;
  const auto count = [&](double others) { elements = std::max(elements, others); };
  if (routine.kind == Kind::dense || routine.computes()) count(m * std::max(n, k));
  if (routine.kind == Kind::banded) count(std::max(m, n) * real(call.below + call.above + 1));
  if (routine.kind == Kind::packed) count(n * n / 2);
  if (routine.has("side")) count(call.side == Side::left ? m * m : n * n);
  if (routine.has("op_b")) count(k * n);
  if (routine.kind == Kind::window) {
    const double taps = k * real(height.kernel * width.kernel);
    count(k * real(height.image * width.image));
    count(m * taps);
    count((routine.computes() ? m : taps) * places(height) * places(width));
  }
  return elements * real(call.batch) * size_of(call.type);
}

Json to_json(const clgemm_window_axis& axis) {
  return {{"image", axis.image},
          {"kernel", axis.kernel},
          {"padding", axis.padding},
          {"stride", axis.stride},
          {"dilation", axis.dilation}};
}

/// Only what the routine has.
Json to_json(const Spec& call) {
  const Routine& routine = routine_named(call.routine);
  Json json{{"routine", call.routine}, {"type", name_of(call.type)}, {"batch", call.batch}};
  const auto add = [&](std::string_view flag, const char* key, const Json& value) {
    if (uses(routine, flag)) json[key] = value;
  };
  if (routine.computes()) json["math"] = name_of(call.math);
  if (call.out) json["out_type"] = name_of(*call.out);
  add("-m", "m", call.m);
  add("-n", "n", call.n);
  add("-k", "k", call.k);
  if (routine.kind != Kind::list) {
    add("--alpha", "alpha", number(call.alpha, call.type));
    add("--beta", "beta", number(call.beta, call.type));
  }
  add("--order", "order", call.order == Order::row_major ? "row" : "col");
  add("--transpose-a", "transpose_a", call.transpose_a);
  add("--transpose-b", "transpose_b", call.transpose_b);
  add("--conjugate", "conjugate", call.conjugate);
  add("--side", "side", call.side == Side::left ? "left" : "right");
  add("--triangle", "triangle", call.triangle == Triangle::lower ? "lower" : "upper");
  add("--unit-diagonal", "unit_diagonal", call.unit_diagonal);
  if (routine.has("below") || call.triangle == Triangle::lower) add("--below", "below", call.below);
  if (routine.has("above") || call.triangle == Triangle::upper) add("--above", "above", call.above);
  add("--increment-x", "increment_x", call.increment_x);
  add("--increment-y", "increment_y", call.increment_y);
  add("--window", "window",
      {{"height", to_json(call.window.height)},
       {"width", to_json(call.window.width)},
       {"flipped", call.window.flipped != 0}});
  return json;
}

/// "4096x4096 left lower T"
std::string format_call(const Json& call) {
  std::string sizes, words, ops;
  for (const char* key : {"m", "n", "k"})
    if (call.contains(key)) sizes += (sizes.empty() ? " " : "x") + call[key].dump();
  if (call["batch"] > 1) words += " x{batch}";
  for (const auto& [key, pattern] : {std::pair("below", " -{below}"),
                                     {"above", " +{above}"},
                                     {"window", " {window/height/kernel}x{window/width/kernel}"},
                                     {"window", " on {window/height/image}x{window/width/image}"},
                                     {"side", " {side}"},
                                     {"triangle", " {triangle}"}})
    if (call.contains(key)) words += pattern;

  if (call.value("unit_diagonal", false)) words += " unit";
  for (const char* key : {"transpose_a", "transpose_b"})
    if (call.contains(key))
      ops += call[key] == false ? 'N' : call.value("conjugate", false) ? 'C' : 'T';
  return format_members(sizes + words + (ops.empty() ? "" : " " + ops), call).erase(0, 1);
}

/// The key of the rate that tells most, and its unit.
std::pair<const char*, const char*> rate_of(const Json& call) {
  if (routine_named(text(call["routine"])).computes()) return {"gflops", "GFLOP/s"};
  return {"gbps", "GB/s"};
}

void print_call(const Table& table, const Json& one) {
  const Json &call = one["call"], &ours = result_of(one, 0);
  const auto [key, unit] = rate_of(call);
  const auto seconds = figure(ours, "seconds");
  table.print_row(
      formatted(call_columns, text(call["routine"]), text(call["type"]), format_call(call),
                seconds ? format_seconds(*seconds) : "",
                ours.contains(key) ? formatted("{:.1f} {:<7}", ours[key].get<double>(), unit) : ""),
      one, "skipped",
      ours.contains("skipped") ? "skipped: " + text(ours["skipped"])
      : is_wrong(ours)         ? "WRONG: " + text(ours["check"]["fault"])
                               : "right");
}

/// Its `results`.
Json time_call(const Device& device, const Spec& call, const std::vector<Entrant>& entrants,
               const Pace& pace) {
  const double bytes = size_of_largest(call), most = device.facts["max_allocation"].get<double>();
  if (bytes > most) {
    throw UsageError(
        "an operand of {} takes about {:.3g} bytes, but a buffer on {} holds at most {}",
        call.routine, bytes, text(device.facts["name"]), most);
  }
  device.require_host_memory(bytes);
  const auto task = routine_task(call, std::ranges::count(entrants, "clgemm", &Entrant::name));
  return {{"results", race(device, task, entrants, pace)}};
}

}  // namespace

Exit time_routines(const BenchOptions& options) {
  const Device device(options);
  const std::vector<Spec> calls = calls_of(options, device.is_cpu());
  Names usual = peers_that_suit(device);
  std::erase(usual, "onednn");  // It has only GEMM.
  const std::vector<Entrant> entrants = entrants_of(options, usual);
  std::vector<Entrant> present = entrants;
  Json report{{"version", clgemm_version()},
              {"device", device.facts},
              {"peers", call_roll(present, device)}};
  Json& cases = report["cases"];
  for (const Spec& call : calls) cases.push_back({{"call", to_json(call)}});

  Exit exit = Exit::success;
  if (calls.size() == 1) {
    Json& one = cases[0];
    one.update(time_call(device, calls[0], entrants, pace_of(options, 1)));
    exit = verdict_on(cases);
    if (!options.json) {
      const auto [key, unit] = rate_of(one["call"]);
      print_device(device.facts);
      print_field("call",
                  format_members("{routine} {type} ", one["call"]) + format_call(one["call"]));
      print_results(one["results"], key, unit);
    }
  } else {
    Pace pace = pace_of(options, 1);
    if (!options.was_given("--rounds")) pace.rounds = 5;
    if (!options.was_given("--turn-ms")) pace.turn_seconds = 0.01;
    const Table table(report, options.table_stream());
    table.print_line(format_device(device.facts));
    table.print_heading(formatted(call_columns, "routine", "type", "call", "time", "rate"),
                        "result");
    const auto run = [&](std::size_t i) { return time_call(device, calls[i], present, pace); };
    exit = run_cases(cases, "routine", run, [&](const Json& one) { print_call(table, one); });
  }
  if (options.json) print_json(report);
  return exit;
}

}  // namespace clgemm::cli::bench
