// tune's report as text.
#include "cli/report.hpp"
#include "cli/tune/tune.hpp"

namespace clgemm::cli::tune {
namespace {

/// The rate of a tiny product keeps two digits.
std::string format_rate(const Json& timed) {
  return format_members(timed["gflops"] < 1 ? "{gflops:.2g}" : "{gflops:.1f}", timed);
}

}  // namespace

void print_candidate(const Json& candidate, std::set<std::string>& causes_shown) {
  const Json& diagnosis = candidate["diagnosis"];
  std::string rate, causes, detail = candidate["detail"];
  if (!candidate["gain"].is_null())
    rate = format_rate(candidate) + format_members(" GFLOP/s {gain:6.3f}x", candidate);
  for (const Json& cause : diagnosis.is_null() ? diagnosis : diagnosis["causes"])
    causes += (causes.empty() ? ": " : ", ") + text(cause["id"]);
  if (!detail.empty()) detail = " (" + detail + causes + ")";
  print("{:<8}{:>24}  {}{}\n", text(candidate["origin"]), rate,
        format_members("{verdict:<12} {plan}", candidate), detail);
  if (!causes.empty() && causes_shown.insert(causes).second) {
    print("\n");
    print_product(diagnosis["product"]);
    print_findings(diagnosis);
    print("\n");
  }
  std::fflush(stdout);
}

void print_summary(const Json& report) {
  constexpr const char* columns = "{:<24}{:>14}{:>14}{:>8}{:>7}  {}\n";
  print("\n");
  print(columns, "shape", "model GFLOP/s", "tuned GFLOP/s", "gain", "tried", "plan");
  for (const Json& shape : report["shapes"]) {
    const Json &model = shape["model"], &best = shape["best"];
    if (best.is_null()) {
      print("{:<24}not tuned: {}\n", text(shape["name"]), text(shape["skipped"]));
      continue;
    }
    print(columns, text(shape["name"]), format_rate(model), format_rate(best),
          format_members("{gain:.3f}x", shape), shape["candidates"].size(),
          best == model ? "the model's" : text(best["plan"]));
  }
  print("\n");
  const char* gain =
      "{geometric_mean_gain:.3f}x, the geometric mean of {shapes_compared} of {shapes:count} "
      "shapes";
  if (!report["geometric_mean_gain"].is_null()) print_field("gain", gain, report);
  print_field("time", format_seconds(report["seconds"]) +
                          (report["interrupted"] ? ", until the interruption" : ""));
  const char* saved = "{shapes_saved} of {shapes:count} shapes, in {tuning_file}";
  print_field("saved", report["shapes_saved"] == 0 ? "nothing" : saved, report);
}

}  // namespace clgemm::cli::tune
