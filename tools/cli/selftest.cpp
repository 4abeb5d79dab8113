// clgemm-cli selftest
#include "cli/selftest/selftest.hpp"

#include "cli/command.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "exercise/exercise.hpp"
#include "platform/process.hpp"

#include <filesystem>
#include <map>

namespace clgemm::cli::selftest {
namespace {

using Verdict = Outcome::Verdict;

struct SelftestOptions : Options {
  bool quick = false, speed = false;
  Names routines, types, cases;  ///< Empty for all.
};

void add_flags(const Flags& flags, SelftestOptions& options) {
  flags.toggle("--quick", options.quick, "Only GEMM: each family, on small products");
  flags.toggle("--speed", options.speed, "Also time a few calls, as the whole selftest does");
  flags.text("--routine", "NAMES",
             "Such as gemm,trsm; level1, level2, level3, extras, or models for formats, scales, "
             "groups and fused epilogues (all)",
             [&](const std::string& given) {
               Names known = routine_choices();
               known.emplace_back("models");
               options.routines = parse_list("--routine", given, known);
             });
  flags.text("--type", "NAMES", "Such as f32,c64 (all)", [&](const std::string& given) {
    options.types = parse_list("--type", given, input_type_names());
  });
  flags.text("--case", "NAMES", "Only these, as a summary names them: trsm.c32.2",
             [&](const std::string& given) { options.cases = split(given, ','); });
  flags.excludes("--quick", {"--routine"});
  flags.excludes("--case", {"--routine", "--type"});
  add_running_flags(flags, options, {"--seed", "--out-of-order"});
}

std::string command_line(const SelftestOptions& options) {
  std::string command = "clgemm-cli selftest";
  if (options.quick) command += " --quick";
  if (options.speed) command += " --speed";
  if (!options.device.empty()) command += " --device " + shell_word(options.device);
  if (options.out_of_order) command += " --out-of-order";
  if (options.product.seed != 1) command += formatted(" --seed {}", options.product.seed);
  if (!options.routines.empty()) command += " --routine " + joined(options.routines, ",");
  if (!options.types.empty()) command += " --type " + joined(options.types, ",");
  if (!options.cases.empty()) command += " --case " + joined(options.cases, ",");
  return command;
}

bool is_wanted(const Case& one, const SelftestOptions& options) {
  const auto allows = [](const Names& names, std::string_view name) {
    return names.empty() || has(names, name);
  };
  const Names& routines = options.routines;
  const bool is_whole = !options.quick && routines.empty() && options.types.empty();
  if (one.speed && !options.speed && !is_whole && options.cases.empty()) return false;
  return allows(options.cases, one.name) && allows(options.types, name_of(one.type)) &&
         (allows(routines, one.routine) || has(routines, "all") ||
          (!one.is_product() && has(routines, exercise::routine_named(one.routine).group)));
}

/// The types of B in the cases of models that may be wanted. It takes seconds to list them all.
Names wanted_weights(const SelftestOptions& options) {
  Names types = options.types.empty() ? input_type_names() : options.types;
  std::erase_if(types, [&](const std::string& type) {
    const auto is_its = [&](const std::string& name) { return name.starts_with("models." + type); };
    return !options.cases.empty() && std::ranges::none_of(options.cases, is_its);
  });
  const Names& routines = options.routines;
  if (types.empty() || !(routines.empty() || has(routines, "models") || has(routines, "all")))
    return {};
  // A quick test takes a family's first few, and so its cases' names depend on all.
  return options.quick ? input_type_names() : types;
}

/// Names all the cases, and keeps those that are wanted.
void choose(std::vector<Case>& cases, const SelftestOptions& options) {
  std::map<std::string, int> counts;
  for (Case& one : cases) {
    const std::string stem =
        formatted("{}.{}", one.speed ? "speed" : one.routine, name_of(one.type));
    one.name = formatted("{}.{}", stem, ++counts[stem]);
  }
  for (const std::string& name : options.cases) {
    if (std::ranges::count(cases, name, &Case::name) > 0) continue;
    throw UsageError("there is no case \"{}\"{}; a name is like gemm.f32.1", name,
                     options.quick ? " with --quick" : "");
  }
  std::erase_if(cases, [&](const Case& one) { return !is_wanted(one, options); });
  if (!cases.empty()) return;
  throw UsageError("--routine {} does not take {}", joined(options.routines, ","),
                   joined(options.types, " or "));
}

Json circumstances(const Device& device, const SelftestOptions& options) {
  std::map<std::string, std::string> settings = platform::whole_environment();
  std::erase_if(settings, [](const auto& entry) { return !entry.first.starts_with("CLGEMM_"); });
  const Json tuning_file =
      device.explain(make_product({.m = 1, .n = 1, .k = 1}), "")["tuning_file"];
  std::error_code ignored;
  const bool tuned = std::filesystem::is_regular_file(text(tuning_file), ignored);
  return {{"version", clgemm_version()},
          {"host", platform::system_name()},
          {"device", device.facts},
          {"settings", settings},
          {"tuning_file", tuned ? tuning_file : Json()},
          {"command", command_line(options)}};
}

Json entry_of(const Case& one, SelftestOptions options) {
  const auto& [verdict, reason, plan] = one.outcome;
  const bool was_timed = one.speed && one.speed->contains("flags");
  const std::string call = was_timed ? "clgemm-cli bench " + text((*one.speed)["flags"]) : one.call;
  Json entry{{"name", one.name},
             {"routine", one.routine},
             {"type", name_of(one.type)},
             {"family", one.family.empty() ? Json() : Json(one.family)},
             {"call", call},
             {"plan", plan.empty() ? Json() : Json(plan)}};
  if (verdict == Verdict::skipped) entry["skipped"] = reason;
  if (was_timed && verdict == Verdict::passed) entry["speed"] = *one.speed;
  options.routines = options.types = {};
  options.cases = {one.name};
  if (one.outcome.failed()) entry.update({{"failed", reason}, {"repeat", command_line(options)}});
  return entry;
}

/// Of the cases that forced it or ran on it.
void add_verdict(Json& family, const std::vector<Case>& cases) {
  int passed = 0, failed = 0;
  for (const Case& one : cases) {
    const bool is_its =
        one.is_product() &&
        family["name"] == family_of(one.family.empty() ? one.outcome.plan : one.family);
    passed += is_its && one.outcome.verdict == Verdict::passed;
    failed += is_its && one.outcome.failed();
  }
  family.update({{"passed", passed}, {"failed", failed}});
}

Exit test_device(const SelftestOptions& options) {
  Device device(options);
  Json report = circumstances(device, options);
  std::vector<Case> cases;
  report["families"] =
      add_gemm_cases(cases, device, options.quick, wanted_weights(options), options.product.seed);
  if (!options.quick)
    std::ranges::move(routine_cases(options.product.seed), std::back_inserter(cases));
  std::ranges::move(speed_cases(device.facts), std::back_inserter(cases));
  choose(cases, options);

  std::set<std::string> warnings;
  report["seconds"] = seconds_of([&] { warnings = run_cases(device, cases); });
  report["warnings"] = warnings;
  for (Json& family : report["families"]) add_verdict(family, cases);
  std::map<Verdict, std::size_t> counts;
  for (const Case& one : cases) {
    report["cases"].push_back(entry_of(one, options));
    ++counts[one.outcome.verdict];
  }
  report["passed"] = counts[Verdict::passed];
  report["failed"] = counts[Verdict::wrong] + counts[Verdict::broken];
  report["skipped"] = counts[Verdict::skipped];
  const bool none_ran = counts[Verdict::skipped] == cases.size();
  if (none_ran) warn("nothing was tested: " + cases.front().outcome.reason);
  options.json ? print_json(report) : print_summary(without_paths(report));
  if (counts[Verdict::wrong] > 0) return Exit::wrong_result;
  return none_ran || counts[Verdict::broken] > 0 ? Exit::device_failure : Exit::success;
}

}  // namespace
}  // namespace clgemm::cli::selftest

clgemm::cli::Command clgemm::cli::selftest_command() {
  return {{"selftest", "Test every routine and type on the device, and time a few, for a report",
           "  clgemm-cli selftest\n"
           "  clgemm-cli selftest --quick --speed\n"
           "  clgemm-cli selftest --routine gemm,level3 --type f32,c32\n"},
          selftest::add_flags,
          selftest::test_device};
}
