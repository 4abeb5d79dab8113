#include "cli/bench/report.hpp"

#include "cli/bench/contender.hpp"
#include "cli/flags.hpp"
#include "cli/timing.hpp"

#include <functional>
#include <utility>

namespace clgemm::cli::bench {
namespace {

/// Further plans of ours are numbered.
Json named_peers(const Json& report) {
  Json peers = report.at("peers");
  int plans = 1;
  for (Json& peer : peers)
    if (peer.at("name") == "clgemm") peer["name"] = formatted("plan {}", ++plans);
  return peers;
}

/// Empty, unless the name is KIND-NUMBER.
std::string kind_of(const std::string& name) {
  const std::size_t dash = name.find_last_not_of("0123456789");
  const bool numbered = dash != name.npos && name[dash] == '-' && dash + 1 < name.size();
  return numbered ? name.substr(0, dash) : "";
}

/// Of a case, if it has one.
using Speedup = std::function<std::optional<double>(const Json&)>;
using Wanted = std::function<bool(const std::string&)>;

/// Of the shapes whose names are `wanted`.
Json summarise(const Json& cases, const Speedup& speedup_of, const Wanted& wanted = {}) {
  std::vector<double> speedups;
  Json worst;
  for (const Json& one : cases) {
    const std::string name = text(one.at("shape").at("name"));
    const auto speedup = speedup_of(one);
    if (!speedup || (wanted && !wanted(name))) continue;
    speedups.push_back(*speedup);
    if (worst.is_null() || *speedup < worst["speedup"].get<double>())
      worst = {{"shape", name}, {"speedup", *speedup}};
  }
  return {{"shapes", speedups.size()},
          {"geometric_mean", speedups.empty() ? Json() : Json(geometric_mean(speedups))},
          {"worst", worst}};
}

Json summarise_with_kinds(const Json& cases, const Speedup& speedup_of) {
  Json summary = summarise(cases, speedup_of);
  summary["without_odd"] = summarise(cases, speedup_of, [](const std::string& name) {
    return name != "odd" && kind_of(name) != "odd";
  });
  Json& kinds = summary["kinds"] = Json::array();
  Names seen{""};
  for (const Json& one : cases) {
    const std::string kind = kind_of(text(one["shape"]["name"]));
    if (has(seen, kind)) continue;
    seen.push_back(kind);
    kinds.push_back({{"kind", kind}});
    kinds.back().update(summarise(cases, speedup_of,
                                  [&](const std::string& name) { return kind_of(name) == kind; }));
  }
  return summary;
}

/// The result of the library that leaves ours the least speed-up, or an empty one.
Json fastest_library(const Json& one) {
  Json fastest = Json::object();
  for (const Json& result : one.value("results", Json::array())) {
    const auto speedup = figure(result, "speedup");
    if (speedup && library_named(text(result.at("name"))) != nullptr &&
        *speedup < figure(fastest, "speedup").value_or(HUGE_VAL))
      fastest = result;
  }
  return fastest;
}

}  // namespace

bool is_wrong(const Json& result) {
  return result.contains("check") && !result["check"].at("right").get<bool>();
}

bool is_undecided(const Json& result) {
  return is_wrong(result) && result["check"].value("verdict", "") == "undecided";
}

std::optional<double> figure(const Json& result, const char* key) {
  if (!result.contains(key)) return std::nullopt;
  const auto value = result[key].get<double>();
  if (value <= 0) throw std::invalid_argument(formatted("{} is {}", key, value));
  return value;
}

const Json& result_of(const Json& one, std::size_t number) {
  static const Json empty = Json::object();
  return one.contains("results") ? one["results"].at(number) : number == 0 ? one : empty;
}

std::vector<Json> peers_present(const Json& report) {
  std::vector<Json> present;
  for (const Json& peer : named_peers(report))
    if (!peer.contains("skipped")) present.push_back(peer);
  return present;
}

Json summary_of(const Json& cases, std::size_t number) {
  return summarise_with_kinds(
      cases, [&](const Json& one) { return figure(result_of(one, number), "speedup"); });
}

Json summary_of_fastest(const Json& report) {
  const Json& cases = report.at("cases");
  Json summary = summarise_with_kinds(
      cases, [](const Json& one) { return figure(fastest_library(one), "speedup"); });
  const auto launch = figure(report, "empty_launch_seconds");
  if (!launch) return summary;
  constexpr double longest_short_call = 0.5e-3;
  for (const bool is_short : {false, true}) {
    summary[is_short ? "short" : "long"] =
        summarise(cases, [&](const Json& one) -> std::optional<double> {
          const Json peer = fastest_library(one);
          const auto seconds = figure(peer, "seconds");
          if (!seconds || (*seconds <= longest_short_call) != is_short) return std::nullopt;
          return peer["speedup"].get<double>() * (is_short ? 1 + *launch / *seconds : 1);
        });
  }
  return summary;
}

std::vector<Json> parts_of_summary(const Json& summary) {
  std::vector<Json> parts;
  for (const Json& kind : summary["kinds"]) parts.emplace_back(kind)["label"] = kind["kind"];
  if (const Json& rest = summary["without_odd"]; rest["shapes"] != summary["shapes"])
    parts.emplace_back(rest)["label"] = "all but odd";
  for (const auto& [key, label] : {std::pair("long", "over 0.5 ms"), {"short", "shorter"}})
    if (summary.contains(key)) parts.emplace_back(summary[key])["label"] = label;
  std::erase_if(parts, [](const Json& part) { return part["shapes"] == 0; });
  return parts;
}

std::string format_tuning(const Json& cases) {
  const auto tuned = std::count_if(cases.begin(), cases.end(), [](const Json& one) {
    return result_of(one, 0).contains("tuned_for");
  });
  return tuned == 0 ? "untuned" : formatted("tuned on {} of {} shapes", tuned, cases.size());
}

std::string format_size(const Json& shape) {
  const auto op = [&](const char* key) { return shape.at(key).get<bool>() ? 'T' : 'N'; };
  const auto size = [&](const char* key) { return shape.at(key).get<Index>(); };
  return formatted("{}x{}x{} {}{}{}", size("m"), size("n"), size("k"), op("transpose_a"),
                   op("transpose_b"), size("batch") == 1 ? "" : formatted(" x{}", size("batch")));
}

std::string format_speedup(double speedup) {
  return formatted("{:.{}f}", speedup, speedup < 10 ? 2 : speedup < 100 ? 1 : 0);
}

std::string what_ran(const Json& result) {
  return text(result.at("detail")) + (result.contains("tuned_for") ? " (tuned)" : "");
}

void print_results(const Json& results, const char* rate, const char* unit) {
  constexpr std::string_view columns = "{:>10} {:>9} {:>8}  {:<6} {:>10}  {}";
  print_field("", formatted(columns, "time", unit, "speed-up", "result", "rel. error", "what ran"));
  for (const Json& result : results) {
    if (result.contains("skipped")) {
      print_field(text(result["name"]), "skipped: " + text(result["skipped"]));
      continue;
    }
    const auto shown = [&](const char* key, const std::string& pattern) {
      return result.contains(key) ? format_members(pattern, result) : "";
    };
    const auto seconds = figure(result, "seconds");
    const bool checked = result.contains("check");
    const char* verdict = is_undecided(result) ? "unsure" : is_wrong(result) ? "WRONG" : "right";
    print_field(text(result["name"]),
                formatted(columns, seconds ? format_seconds(*seconds) : "",
                          shown(rate, formatted("{{{}:.1f}}", rate)),
                          shown("speedup", "{speedup:.3f}"), checked ? verdict : "",
                          checked ? format_number(result["check"]["relative_error"], 3) : "",
                          shown("programs_built", "{programs_built} built from source; ") +
                              what_ran(result)));
    if (!is_wrong(result)) continue;
    const Json& check = result["check"];
    check.contains("fault") ? print_field("", text(check["fault"])) : print_findings(result);
  }
}

Table::Table(const Json& report, std::FILE* stream)
    : peers_(peers_present(report)), report_(report), stream_(stream), excuses_(peers_.size()) {}

void Table::print_line(const std::string& line) const {
  if (stream_ != nullptr) print_at_once(stream_, line);
}

void Table::print_heading(const std::string& left, std::string_view right) const {
  for (const Json& peer : named_peers(report_)) {
    const bool missing = peer.contains("skipped");
    print_line(format_field(text(peer["name"]), missing ? "skipped: " + text(peer["skipped"])
                                                        : text(peer.at("detail"))));
  }
  print_line("");
  if (!peers_.empty())
    print_line("Under each peer is its time over ours: above 1, ours is faster.");
  std::string line = left;
  for (const Json& peer : peers_) line += formatted(" {:>8}", text(peer["name"]));
  print_line(formatted("{}  {}", line, right));
}

void Table::print_row(std::string left, const Json& one, const char* skipped,
                      std::string_view right) const {
  for (std::size_t number = 1; number <= peers_.size(); ++number) {
    const Json& result = result_of(one, number);
    const char* word = is_wrong(result) ? "WRONG" : result.contains("skipped") ? skipped : "-";
    const auto speedup = figure(result, "speedup");
    left += formatted(" {:>8}", speedup ? format_speedup(*speedup) : word);
  }
  print_line(formatted("{}  {}", left, right));
}

void Table::print_excuses(const Json& one) {
  for (std::size_t i = 0; i < peers_.size(); ++i) {
    const std::string excuse = result_of(one, i + 1).value("skipped", "");
    if (!excuse.empty() && std::exchange(excuses_[i], excuse) != excuse)
      print_line(formatted("  {} skipped: {}", text(peers_[i]["name"]), excuse));
  }
}

}  // namespace clgemm::cli::bench
