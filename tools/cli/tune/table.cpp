#include "cli/tune/table.hpp"

#include "cli/report.hpp"
#include "gemm/plan_name.hpp"

namespace clgemm::cli {
namespace {

/// The rate of a tiny product keeps two digits.
std::string format_rate(const Json& timed) {
  const double gflops = timed["gflops"];
  return gflops < 1 ? formatted("{:.2g}", gflops) : formatted("{:.1f}", gflops);
}

bool splits_k(const std::string& plan) {
  return std::ranges::any_of(engine::PlanName::parse(plan).settings, [](const auto& setting) {
    return setting.parameter == "split_k" && setting.value > 1;
  });
}

/// "short-sum, pattern", or nothing if the candidate has no diagnosis.
std::string causes_of(const Json& candidate) {
  if (candidate["diagnosis"].is_null()) return {};
  std::vector<std::string> ids;
  for (const Json& cause : candidate["diagnosis"]["causes"]) ids.push_back(cause["id"]);
  return joined(ids, ", ");
}

}  // namespace

void CandidateTable::print_row(const Json& candidate) {
  const std::string rate = candidate["gain"].is_null()
                               ? ""
                               : formatted("{} GFLOP/s {:6.3f}x", format_rate(candidate),
                                           candidate["gain"].get<double>());
  std::string detail = text(candidate["detail"]);
  const std::string causes = causes_of(candidate);
  if (!causes.empty()) detail += ": " + causes;
  print_at_once(stdout, formatted("{:<8}{:>24}  {:<12} {}{}", text(candidate["origin"]), rate,
                                  text(candidate["verdict"]), text(candidate["plan"]),
                                  detail.empty() ? "" : " (" + detail + ")"));
  if (causes.empty() || !causes_shown_.insert(causes).second) return;
  print("\n");
  print_product(candidate["diagnosis"]["product"]);
  print_findings(candidate["diagnosis"]);
  print("\n");
}

void print_tuning_summary(const Json& report) {
  print("\n{:<24}{:>14}{:>14}{:>8}{:>7}  {}\n", "shape", "model GFLOP/s", "tuned GFLOP/s", "gain",
        "tried", "plan");
  bool any_split = false;
  for (const Json& shape : report["shapes"]) {
    if (shape["best"].is_null()) {
      print("{:<24}not tuned: {}\n", text(shape["name"]), text(shape["skipped"]));
      continue;
    }
    print("{:<24}{:>14}{:>14}{:>7.3f}x{:>7}  {}\n", text(shape["name"]),
          format_rate(shape["model"]), format_rate(shape["best"]), shape["gain"].get<double>(),
          shape["candidates"].size(),
          shape["best"] == shape["model"] ? "the model's" : text(shape["best"]["plan"]));
    any_split = any_split || splits_k(shape["best"]["plan"]);
  }
  print("\n");
  if (!report["geometric_mean_gain"].is_null()) {
    print_field("gain", formatted("{:.3f}x, the geometric mean of {} of {} shapes",
                                  report["geometric_mean_gain"].get<double>(),
                                  report["shapes_compared"].get<int>(), report["shapes"].size()));
  }
  print_field("time", format_seconds(report["seconds"]) +
                          (report["interrupted"].get<bool>() ? ", until the interruption" : ""));
  const int saved = report["shapes_saved"];
  print_field("saved", saved == 0
                           ? "nothing"
                           : formatted("{} of {} shapes, in {}", saved, report["shapes"].size(),
                                       text(report["tuning_file"])));
  if (any_split)
    print_field("note", "a plan with split_k above 1 does not serve out-of-order queues");
}

}  // namespace clgemm::cli
