#include "cli/selftest/summary.hpp"

#include "cli/report.hpp"

#include <map>
#include <set>
#include <utility>

namespace clgemm::cli::selftest {
namespace {

using Words = std::vector<std::string>;

/// Over as many lines as it takes.
void print_list(std::string_view label, const Words& words) {
  constexpr std::size_t width = 88;
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty() && line.size() + word.size() >= width)
      print_field(std::exchange(label, ""), std::exchange(line, ""));
    line += (line.empty() ? "" : " ") + word;
  }
  print_field(label, line.empty() ? "none" : line);
}

void print_system(const Json& report) {
  const Json& device = report["device"];
  print_field("libclgemm", formatted("{} on {}", text(report["version"]), text(report["host"])));
  print_field("platform",
              formatted("{}; {}", text(device["platform"]), text(device["platform_version"])));
  print_field("device", formatted("{} ({}, {} compute units)", text(device["name"]),
                                  text(device["kind"]), device["compute_units"].get<Index>()));
  print_field("driver", formatted("{}; {}", text(device["driver"]), text(device["version"])));
  print_list("types", device["types"].get<Words>());
  Words settings;
  for (const auto& [name, value] : report["settings"].items())
    settings.push_back(name + '=' + shell_word(text(value)));
  print_list("settings", settings);
  print_field("tuning", report["tuning_file"].is_null() ? "none" : text(report["tuning_file"]));
}

void print_run(const Json& report) {
  print_field("command", text(report["command"]));
  Words families;
  for (const Json& family : report["families"])
    if (!family.contains("skipped")) families.push_back(text(family["name"]));
  print_list("families", families);
  for (const Json& family : report["families"]) {
    if (family.contains("skipped"))
      print_field("", formatted("not {}: {}", text(family["name"]), text(family["skipped"])));
  }
  print_field("time", format_seconds(report["seconds"].get<double>()));
  for (const Json& warning : report["warnings"]) print_field("warning", text(warning));
}

void print_skipped(const Json& cases) {
  std::map<std::string, int> counts;
  for (const Json& one : cases)
    if (one.contains("skipped")) ++counts[text(one["skipped"])];
  for (const auto& [reason, count] : counts)
    print_field("skipped", formatted("{} ({} case{})", reason, count, count == 1 ? "" : "s"));
}

/// One fault tends to fail many cases. Those that are much like an earlier one are only named.
void print_failures(const Json& cases) {
  constexpr std::size_t most_in_full = 10;
  std::set<std::string> shown;
  Words others;
  for (const Json& one : cases) {
    if (!one.contains("failed")) continue;
    const std::string like = Json{one["routine"], one["type"], one["family"]}.dump();
    if (shown.size() == most_in_full || !shown.insert(like).second) {
      others.push_back(text(one["name"]));
      continue;
    }
    print("\n");
    print_field("FAILED", formatted("{}: {}", text(one["name"]), text(one["failed"])));
    print_field("  call", text(one["call"]));
    if (!one["plan"].is_null()) print_field("  ran", text(one["plan"]));
    print_field("  repeat", text(one["repeat"]));
  }
  if (others.empty()) return;
  print("\nThese failed too; --case repeats each:\n");
  print_list("", others);
}

}  // namespace

void print_summary(const Json& report) {
  print_system(report);
  print_run(report);
  print_skipped(report["cases"]);
  print_failures(report["cases"]);
  print("\n{} passed, {} failed, {} skipped\n", report["passed"].get<int>(),
        report["failed"].get<int>(), report["skipped"].get<int>());
}

}  // namespace clgemm::cli::selftest
