// clgemm-cli bench
#include "cli/bench/measures.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "core/text.hpp"

namespace clgemm::cli {
namespace {

bool is_wrong(const Json& result) {
  return result.contains("check") && !result["check"]["right"].get<bool>();
}

/// Turn against turn, since neighbouring turns share whatever else the machine was doing.
double speedup(const Json& ours, const Json& theirs) {
  if (!ours.contains("turns"))
    return theirs["seconds"].get<double>() / ours["seconds"].get<double>();
  auto ratios = theirs["turns"].get<std::vector<double>>();
  for (std::size_t turn = 0; turn < ratios.size(); ++turn)
    ratios[turn] /= ours["turns"][turn].get<double>();
  return median(ratios);
}

void print_case(const Json& report) {
  print("\n");
  print_product(report["product"]);
  if (report.contains("scratch_bytes")) {
    print_field("scratch",
                formatted("{} of at most {}", format_bytes(report["scratch_bytes"].get<Index>()),
                          format_bytes(report["scratch_limit"].get<Index>())));
  }
  constexpr std::string_view columns = "{:>10} {:>9} {:>8}  {:<6} {:>10}  {}";
  print_field(
      "", formatted(columns, "time", "GFLOP/s", "speed-up", "result", "rel. error", "what ran"));
  for (const Json& result : report["results"]) {
    if (result.contains("unavailable")) {
      print_field(text(result["name"]), "skipped: " + text(result["unavailable"]));
      continue;
    }
    std::string detail = text(result["detail"]);
    if (result.contains("programs_built"))
      detail = formatted("{} built from source; {}", result["programs_built"].get<int>(), detail);
    const std::string rate =
        result.contains("gflops") ? formatted("{:.1f}", result["gflops"].get<double>()) : "";
    const char* verdict = !result.contains("check") ? "" : is_wrong(result) ? "WRONG" : "right";
    const std::string error =
        result.contains("check") ? format_number(result["check"]["relative_error"], 3) : "";
    print_field(
        text(result["name"]),
        formatted(columns, format_seconds(result["seconds"].get<double>()), rate,
                  formatted("{:.3f}", result["speedup"].get<double>()), verdict, error, detail));
    if (is_wrong(result)) print_verdict(result["check"]);
  }
  std::fflush(stdout);
}

std::vector<Options> cases_of(const Options& options) {
  const ProductOptions& product = options.product;
  if (make_product(product).flops() == 0) throw UsageError("an empty product has no speed");
  if (!options.all_transposes) return {options};
  std::vector<Options> cases(4, options);
  for (int i = 0; i < 4; ++i) {
    cases[i].product.a.transpose = i / 2 == 1;
    cases[i].product.b.transpose = i % 2 == 1;
  }
  return cases;
}

}  // namespace

Exit bench_command(const Options& options) {
  Json whole{{"device", nullptr}, {"cases", Json::array()}};
  bool all_right = true;
  for (const Options& one : cases_of(options)) {
    Json report = options.measure == Measure::first_call ? time_first_calls(one) : race(one);
    const Json ours = report["results"][0];
    for (Json& result : report["results"]) {
      if (result.contains("seconds")) result["speedup"] = speedup(ours, result);
      all_right = all_right && !is_wrong(result);
    }
    if (!options.json && whole["cases"].empty()) print_device(report["device"]);
    if (!options.json) print_case(report);
    whole["device"] = report["device"];
    report.erase("device");
    whole["cases"].push_back(report);
  }
  if (options.json) print_json(whole);
  return all_right ? Exit::success : Exit::wrong_result;
}

}  // namespace clgemm::cli
