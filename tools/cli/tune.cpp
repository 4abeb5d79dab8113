// clgemm-cli tune
#include "cli/command.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "cli/tune/contest.hpp"
#include "cli/tune/jobs.hpp"
#include "cli/tune/table.hpp"
#include "gemm/tuning/nearby.hpp"
#include "runtime/settings.hpp"

#include <cmath>
#include <map>

namespace clgemm::cli {
namespace {

constexpr const char* out_of_time = "the time ran out";

struct TuneOptions : ListOptions {
  double budget = 60;
  std::optional<double> timeout;
};

Flags::Take seconds_into(auto& target, const char* flag) {
  return [flag, &target](const std::string& given) {
    char* end = nullptr;
    const double seconds = std::strtod(given.c_str(), &end);
    if (*end != '\0' || !std::isfinite(seconds) || seconds <= 0)
      throw UsageError(formatted("{} takes a number of seconds above 0, not \"{}\"", flag, given));
    target = seconds;
  };
}

void add_flags(const Flags& flags, TuneOptions& options) {
  flags.text("--budget", "SECONDS", "The time for all shapes together (60)",
             seconds_into(options.budget, "--budget"));
  flags.text("--timeout", "SECONDS",
             "The time for one candidate's build (a quarter of the budget, from 5 to 30)",
             seconds_into(options.timeout, "--timeout"));
  add_list_flags(flags, options);
  add_scratch_flag(flags, options);
}

Json timing(const std::string& plan, double seconds, double flops) {
  if (seconds == 0) return {{"plan", plan}, {"seconds", nullptr}, {"gflops", nullptr}};
  return {{"plan", plan}, {"seconds", seconds}, {"gflops", flops / seconds * 1e-9}};
}

Json candidate_of(const Trial& trial, double flops) {
  Json candidate = timing(trial.plan, trial.seconds, flops);
  candidate.update({{"gain", trial.gain > 0 ? Json(trial.gain) : Json()},
                    {"origin", trial.origin},
                    {"verdict", trial.verdict},
                    {"detail", trial.detail},
                    {"diagnosis", trial.diagnosis}});
  return candidate;
}

/// Holds a contest for each job, and keeps the report.
class Tuner {
 public:
  explicit Tuner(const TuneOptions& options)
      : options_(options),
        jobs_(jobs_of(options)),
        budget_(options.budget),
        lab_(options, products_, budget_) {
    platform::survive_interrupts();
    for (const Job& job : jobs_) {
      products_.push_back(job.options);
      shapes_.push_back({{"name", job.name},
                         {"product", to_json(make_product(job.options))},
                         {"calls", job.calls},
                         {"model", nullptr},
                         {"best", nullptr},
                         {"gain", nullptr},
                         {"skipped", out_of_time},
                         {"candidates", Json::array()}});
    }
  }

  Exit run() {
    try {
      Venue venue = open();
      for (std::size_t job = 0; job < jobs_.size(); ++job) tune(job, venue);
    } catch (const Stop&) {
      // All that was found is in the file already.
    }
    lab_.start_afresh();
    budget_.hide_bar();
    return conclude();
  }

 private:
  Venue open() {
    opening_ = lab_.ask(Task::open, 0);
    const engine::TuningFile file(tuning_file_);
    try {
      file.check_writable();
    } catch (const std::runtime_error& error) {
      throw UsageError(
          formatted("{}; nothing was tuned or changed. CLGEMM_TUNING_FILE can name another file",
                    error.what()));
    }
    for (const Json& complaint : opening_["complaints"]) warn("warning: " + text(complaint));
    const Json& device = opening_["device"];
    if (!options_.json) print_device(device);
    return {lab_,
            budget_,
            options_.timeout.value_or(std::clamp(options_.budget / 4, 5.0, 30.0)),
            file,
            {device["name"], device["platform"], device["compute_units"]}};
  }

  void tune(std::size_t number, Venue& venue) {
    const Job& job = jobs_[number];
    Json& shape = shapes_[number];
    const double flops = make_product(job.options).flops();
    budget_.set_label(formatted("shape {} of {}: {}", number + 1, jobs_.size(), job.name));
    venue.on_verdict = [&](const Trial& trial) {
      shape["candidates"].push_back(candidate_of(trial, flops));
      if (trial.origin == "model" && trial.verdict == "wrong") exit_ = Exit::wrong_result;
      budget_.hide_bar();
      if (!options_.json) table_.print_row(shape["candidates"].back());
      std::fflush(stdout);
    };
    venue.on_saving = [&](const engine::Record& record) {
      tuned_[record.problem] = number;
      shape.update({{"model", timing(record.model_plan, record.model_seconds, flops)},
                    {"best", timing(record.plan, record.seconds, flops)},
                    {"gain", record.model_seconds / record.seconds},
                    {"skipped", nullptr}});
    };

    const auto give_up = [&](Exit exit, const std::string& cause) {
      if (jobs_.size() == 1) throw Failure(exit_ == Exit::success ? exit : exit_, cause);
      budget_.hide_bar();
      warn(formatted("warning: {}: {}", job.name, cause));
      if (shape["best"].is_null()) shape["skipped"] = cause;
      if (exit_ == Exit::success) exit_ = exit;
    };
    try {
      const Json explanation = lab_.ask(Task::explain, number);
      if (const std::optional<std::string> cause = why_served(explanation["problem"])) {
        shape["skipped"] = *cause;
        return;
      }
      budget_.hide_bar();
      if (!options_.json) {
        print("\n");
        print_product(shape["product"]);
      }
      std::fflush(stdout);
      Contest(venue, number, explanation)
          .run(share_of(std::span(jobs_).subspan(number), budget_.left()));
    } catch (const Failure& failure) {
      give_up(failure.exit, failure.what());
    } catch (const Mishap& mishap) {
      give_up(Exit::device_failure,
              formatted("the child process {}: {}", mishap.verdict, mishap.what()));
    }
  }

  /// A log may hold hundreds of sizes, so there a neighbour's record will do.
  std::optional<std::string> why_served(const Json& description) const {
    engine::Problem problem;
    try {
      problem = engine::described_problem(description);
    } catch (const std::runtime_error& error) {
      throw Failure(Exit::bad_input, error.what());
    }
    if (const auto same = tuned_.find(problem); same != tuned_.end())
      return formatted("to the planner it is the same as {}", jobs_[same->second].name);
    if (options_.log.empty()) return std::nullopt;
    for (const auto& [other, number] : tuned_) {
      if (engine::distance(problem, other) && engine::are_aligned_alike(problem, other))
        return formatted("it is near enough to {}", jobs_[number].name);
    }
    return std::nullopt;
  }

  Exit conclude() {
    Index saved = 0, unreached = 0;
    std::vector<double> gains;
    for (const Json& shape : shapes_) {
      if (shape["skipped"] == out_of_time) ++unreached;
      if (shape["best"].is_null()) continue;
      ++saved;
      // With no rival, a gain of 1 would say nothing.
      if (shape["candidates"].back()["origin"] != "model") gains.push_back(shape["gain"]);
    }
    if (const Index cut_short = unreached + saved - std::ssize(gains);
        cut_short > 0 && !platform::was_signalled()) {
      warn(formatted("warning: the budget was too short to compare plans for {} of {} shapes",
                     cut_short, shapes_.size()));
    }
    const Json report{
        {"device", opening_["device"]},
        {"tuning_file", tuning_file_},
        {"budget", options_.budget},
        {"seconds", budget_.spent()},
        {"interrupted", platform::was_signalled()},
        {"shapes", shapes_},
        {"shapes_saved", saved},
        {"shapes_compared", gains.size()},
        {"geometric_mean_gain", gains.empty() ? Json() : Json(geometric_mean(gains))}};
    options_.json ? print_json(report) : print_tuning_summary(report);
    return exit_;
  }

  const TuneOptions& options_;
  const std::vector<Job> jobs_;
  Budget budget_;
  std::vector<ProductOptions> products_;
  Lab lab_;
  /// Not as the library explains it, since JSON cannot hold every path.
  const std::string tuning_file_ = runtime::Settings::from_environment().tuning_file;
  Json opening_;
  Json shapes_ = Json::array();
  std::map<engine::Problem, std::size_t> tuned_;  ///< With the job that saved each.
  CandidateTable table_;
  Exit exit_ = Exit::success;
};

Exit tune(const TuneOptions& options) { return Tuner(options).run(); }

}  // namespace

Command tune_command() {
  return {{"tune", "Search for faster plans, and save them for the library",
           "  clgemm-cli tune -m 512 -n 2048 -k 768 --type bf16 --budget 30\n"
           "  clgemm-cli tune --shapes shapes.csv --type f64\n"
           "  CLGEMM_LOG=calls ./program 2> calls.log; clgemm-cli tune --log calls.log\n"},
          add_flags,
          tune};
}

}  // namespace clgemm::cli
