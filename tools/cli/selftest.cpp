// clgemm-cli selftest
#include "cli/command.hpp"
#include "cli/report.hpp"
#include "cli/selftest/runner.hpp"
#include "cli/selftest/summary.hpp"
#include "cli/timing.hpp"
#include "exercise/exercise.hpp"
#include "platform/process.hpp"

#include <filesystem>
#include <map>

namespace clgemm::cli {
namespace {

using namespace selftest;
using Names = std::vector<std::string>;
using Verdict = Outcome::Verdict;

struct SelftestOptions : Options {
  bool quick = false;
  Names routines, types, cases;  ///< Empty for all.
};

bool has(const Names& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

void add_list_flag(const Flags& flags, const std::string& flag, Names& target, const Names& known,
                   const std::string& help) {
  flags.text(flag, "NAMES", help, [=, &target](const std::string& given) {
    target = split(given, ',');
    for (const std::string& name : target) {
      if (!has(known, name))
        throw UsageError(formatted("{} takes {}, not \"{}\"", flag, joined(known, ", "), name));
    }
  });
}

void add_flags(const Flags& flags, SelftestOptions& options) {
  Names routines{"level1", "level2", "level3", "extras", "all", "gemm"}, types;
  for (const std::string_view name : exercise::routine_names()) routines.emplace_back(name);
  for (const Type type : input_types) types.emplace_back(name_of(type));

  flags.toggle("--quick", options.quick, "Only GEMM: each family, on small products");
  add_list_flag(flags, "--routine", options.routines, routines,
                "Such as gemm,trsm; level1, level2, level3 or extras (all)");
  add_list_flag(flags, "--type", options.types, types, "Such as f32,c64 (all)");
  flags.text("--case", "NAMES", "Only these, as a summary names them: trsm.c32.2",
             [&](const std::string& given) { options.cases = split(given, ','); });
  flags.excludes("--quick", {"--routine"});
  flags.excludes("--case", {"--routine", "--type"});
  add_seed_flag(flags, options.product);
  add_queue_flag(flags, options);
}

/// The flags that decide what a case's name stands for.
std::string base_command(const SelftestOptions& options) {
  std::string command = "clgemm-cli selftest";
  if (options.quick) command += " --quick";
  if (!options.device.empty()) command += " --device " + shell_word(options.device);
  if (options.out_of_order) command += " --out-of-order";
  if (options.product.seed != 1) command += formatted(" --seed {}", options.product.seed);
  return command;
}

std::string whole_command(const SelftestOptions& options) {
  const auto flag = [](const char* name, const Names& values) {
    return values.empty() ? "" : formatted(" {} {}", name, joined(values, ","));
  };
  return base_command(options) + flag("--routine", options.routines) +
         flag("--type", options.types) + flag("--case", options.cases);
}

bool is_wanted(const Case& one, const SelftestOptions& options) {
  const auto allows = [](const Names& names, std::string_view name) {
    return names.empty() || has(names, name);
  };
  const Names& routines = options.routines;
  return allows(options.cases, one.name) && allows(options.types, name_of(one.type)) &&
         (allows(routines, one.routine) || has(routines, "all") ||
          (one.routine != "gemm" && has(routines, exercise::routine_named(one.routine).group)));
}

std::vector<Case> chosen_cases(const Device& device, const std::vector<Family>& families,
                               const SelftestOptions& options) {
  std::vector<Case> cases = gemm_cases(device, families, options.quick, options.product.seed);
  if (!options.quick)
    std::ranges::move(routine_cases(options.product.seed), std::back_inserter(cases));
  std::map<std::string, int> counts;
  for (Case& one : cases) {
    const std::string stem = formatted("{}.{}", one.routine, name_of(one.type));
    one.name = formatted("{}.{}", stem, ++counts[stem]);
  }

  for (const std::string& name : options.cases) {
    if (std::ranges::count(cases, name, &Case::name) == 0) {
      throw UsageError(formatted("there is no case \"{}\"{}; a name is like gemm.f32.1", name,
                                 options.quick ? " with --quick" : ""));
    }
  }
  std::erase_if(cases, [&](const Case& one) { return !is_wanted(one, options); });
  if (cases.empty()) {
    throw UsageError(formatted("--routine {} does not take {}", joined(options.routines, ","),
                               joined(options.types, " or ")));
  }
  return cases;
}

Json settings() {
  std::map<std::string, std::string> found = platform::whole_environment();
  std::erase_if(found, [](const auto& variable) { return !variable.first.starts_with("CLGEMM_"); });
  return found;
}

Json circumstances(const Device& device, const std::vector<Family>& families,
                   const SelftestOptions& options) {
  const Product any = make_product({.m = 1, .n = 1, .k = 1});
  const std::string tuning_file = text(device.explain(any, "")["tuning_file"]);
  std::error_code ignored;
  const bool tuned = std::filesystem::is_regular_file(tuning_file, ignored);
  Json report{{"version", clgemm_version()},
              {"host", platform::system_name()},
              {"device", device.facts},
              {"settings", settings()},
              {"tuning_file", tuned ? Json(tuning_file) : Json()},
              {"command", whole_command(options)}};
  for (const auto& [name, refusal] : families) {
    report["families"].push_back({{"name", name}});
    if (!refusal.empty()) report["families"].back()["skipped"] = refusal;
  }
  return report;
}

Json entry_of(const Case& one, const Outcome& outcome, const SelftestOptions& options) {
  Json entry{
      {"name", one.name},          {"routine", one.routine},
      {"type", name_of(one.type)}, {"family", one.family.empty() ? Json() : Json(one.family)},
      {"call", one.call},          {"plan", outcome.plan.empty() ? Json() : Json(outcome.plan)}};
  if (outcome.verdict == Verdict::skipped) entry["skipped"] = outcome.reason;
  if (outcome.failed()) {
    entry["failed"] = outcome.reason;
    entry["repeat"] = formatted("{} --case {}", base_command(options), one.name);
  }
  return entry;
}

Exit test(const SelftestOptions& options) {
  Device device(options);
  const std::vector<Family> families = families_on(device);
  const std::vector<Case> cases = chosen_cases(device, families, options);
  Json report = circumstances(device, families, options);
  Results results;
  report["seconds"] = seconds_of([&] { results = run_cases(device, cases); });
  report["warnings"] = results.warnings;
  for (std::size_t i = 0; i < cases.size(); ++i)
    report["cases"].push_back(entry_of(cases[i], results.outcomes[i], options));

  const auto count = [&](Verdict verdict) {
    return std::ranges::count(results.outcomes, verdict, &Outcome::verdict);
  };
  report["passed"] = count(Verdict::passed);
  report["failed"] = count(Verdict::wrong) + count(Verdict::broken);
  report["skipped"] = count(Verdict::skipped);
  const bool none_ran = count(Verdict::skipped) == std::ssize(cases);
  if (none_ran) warn("nothing was tested: " + results.outcomes.front().reason);
  options.json ? print_json(report) : print_summary(report);
  if (count(Verdict::wrong) > 0) return Exit::wrong_result;
  return none_ran || count(Verdict::broken) > 0 ? Exit::device_failure : Exit::success;
}

}  // namespace

Command selftest_command() {
  return {{"selftest", "Test every routine and type on the device, for a bug report",
           "  clgemm-cli selftest\n"
           "  clgemm-cli selftest --quick\n"
           "  clgemm-cli selftest --routine gemm,level3 --type f32,c32\n"},
          add_flags,
          test};
}

}  // namespace clgemm::cli
