// clgemm-cli tune
#include "cli/tune/tune.hpp"

#include "cli/command.hpp"
#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "gemm/tuning/nearby.hpp"
#include "runtime/settings.hpp"

#include <cmath>
#include <span>

namespace clgemm::cli::tune {
namespace {

constexpr const char* out_of_time = "the time ran out";

struct TuneOptions : ListOptions {
  double budget = 60;
  std::optional<double> timeout;
};

void add_flags(const Flags& flags, TuneOptions& options) {
  const auto add_seconds = [&](const char* flag, auto& target, const char* help) {
    flags.text(flag, "SECONDS", help, [flag, &target](const std::string& given) {
      char* end = nullptr;
      const double seconds = std::strtod(given.c_str(), &end);
      if (*end != '\0' || !std::isfinite(seconds) || seconds <= 0)
        throw UsageError("{} takes a number of seconds above 0, not \"{}\"", flag, given);
      target = seconds;
    });
  };
  add_seconds("--budget", options.budget, "The time for all shapes together (60)");
  add_seconds("--timeout", options.timeout,
              "The time for one candidate's build (a quarter of the budget, from 5 to 30)");
  add_cycle_flag(flags, options);
  add_list_flags(flags, options);
  add_running_flags(flags, options, {"--scratch-limit", "--seed"});
}

/// In proportion to its time, roughly: a byte from memory costs as much as many operations.
double work_of(const Product& product) {
  double work = product.flops();
  for (const Operand& operand : {product.a, product.b, product.c}) {
    const Layout& at = operand.layout;
    work += 16.0 * static_cast<double>(format_of(operand.type).bytes(at.rows * at.cols)) *
            static_cast<double>(at.batch_stride == 0 ? 1 : at.batch);
  }
  return work;
}

/// The heaviest first.
std::vector<Job> jobs_of(const ListOptions& options) {
  std::vector<Job> jobs;
  for (const ListedProduct& listed : products_of(options, "tune")) {
    const Product product = make_product(listed.options);
    if (product.flops() == 0 || product.alpha == 0.0)
      throw UsageError("there is nothing to tune: an extent or alpha is 0");
    jobs.push_back(
        {listed, options.log.empty() ? 1 : static_cast<double>(listed.calls) * work_of(product)});
  }
  std::ranges::stable_sort(jobs, std::greater{}, &Job::weight);
  return jobs;
}

/// The first job's part of `seconds`. Up to half is shared equally, so that light jobs get a turn.
/// Of more jobs than there is time for, the last get none.
double share_of(std::span<const Job> jobs, double seconds) {
  constexpr double least_share = 2;  // In less, a job could not build and time a single rival.
  const double count =
      std::clamp(std::floor(seconds / least_share), 1.0, static_cast<double>(jobs.size()));
  double weight = 0;
  for (const Job& job : jobs.first(static_cast<std::size_t>(count))) weight += job.weight;
  const double equal = std::min(seconds / 2, 3 * count);
  return equal / count + (seconds - equal) * jobs.front().weight / weight;
}

/// Returns the device's facts, once it is known that records can be saved.
Json open_session(Session& session) {
  const Json opening = session.ask(Task::open, 0);
  try {
    engine::TuningFile(session.tuning_file).check_writable();
  } catch (const std::runtime_error& error) {
    throw UsageError("{}; nothing was tuned or changed. CLGEMM_TUNING_FILE can name another file",
                     error.what());
  }
  for (const Json& complaint : opening["complaints"]) warn("warning: " + text(complaint));
  const Json& device = opening["device"];
  if (!session.options.json) print_device(device);
  session.device = {device["name"], device["platform"], device["compute_units"]};
  session.is_on_gpu = device["kind"] == "gpu";
  return device;
}

/// Why a problem needs no tuning of its own. A log may hold hundreds of sizes, so there a
/// neighbour's record will do.
std::optional<std::string> why_served(const Session& session, const Json& description) {
  engine::Problem problem;
  try {
    problem = engine::described_problem(description);
  } catch (const std::runtime_error& error) {
    throw Failure(Exit::bad_input, error.what());
  }
  if (session.saved.contains(problem))
    return "to the planner it is the same as " + session.saved.at(problem);
  if (session.options.log.empty()) return std::nullopt;
  for (const auto& [other, name] : session.saved) {
    if (engine::distance(problem, other) && engine::are_aligned_alike(problem, other))
      return "it is near enough to " + name;
  }
  return std::nullopt;
}

/// Among several jobs, one that fails is only skipped.
void tune_job(Session& session, std::size_t job, Json& shape) {
  const std::span jobs(session.jobs);
  Budget& budget = session.budget;
  const auto give_up = [&](Exit exit, const std::string& cause) {
    if (session.exit == Exit::success) session.exit = exit;
    if (jobs.size() == 1) throw Failure(session.exit, cause);
    budget.hide_bar();
    warn(formatted("warning: {}: {}", jobs[job].name, cause));
    if (shape["best"].is_null()) shape["skipped"] = cause;
  };
  budget.set_label(formatted("shape {} of {}: {}", job + 1, jobs.size(), jobs[job].name));
  try {
    const Json explanation = session.ask(Task::explain, job);
    if (const auto cause = why_served(session, explanation["problem"])) {
      shape["skipped"] = *cause;
      return;
    }
    budget.hide_bar();
    if (!session.options.json) {
      print("\n");
      print_product(shape["product"]);
      std::fflush(stdout);
    }
    run_trials(session, job, explanation, shape, share_of(jobs.subspan(job), budget.left()));
  } catch (const Failure& failure) {
    give_up(failure.exit, failure.what());
  } catch (const Mishap& mishap) {
    give_up(Exit::device_failure,
            formatted("the child process {}: {}", mishap.verdict, mishap.what()));
  }
}

Json report_on(const Session& session, const Json& device, const Json& shapes, double budget) {
  std::size_t saved = 0, unreached = 0;
  std::vector<double> gains;
  for (const Json& shape : shapes) {
    if (shape["skipped"] == out_of_time) ++unreached;
    if (shape["best"].is_null()) continue;
    ++saved;
    // With no rival, a gain of 1 would say nothing.
    if (shape["candidates"].back()["origin"] != "model") gains.push_back(shape["gain"]);
  }
  if (const auto cut_short = unreached + saved - gains.size();
      cut_short > 0 && !platform::was_signalled()) {
    warn(formatted("warning: the budget was too short to compare plans for {} of {} shapes",
                   cut_short, shapes.size()));
  }
  return {{"device", device},
          {"tuning_file", session.tuning_file},
          {"budget", budget},
          {"seconds", session.budget.spent()},
          {"interrupted", platform::was_signalled()},
          {"shapes", shapes},
          {"shapes_saved", saved},
          {"shapes_compared", gains.size()},
          {"geometric_mean_gain", gains.empty() ? Json() : Json(geometric_mean(gains))}};
}

Exit tune_all(const TuneOptions& options) {
  Session session{options, jobs_of(options),
                  options.timeout.value_or(std::clamp(options.budget / 4, 5.0, 30.0)),
                  Budget(options.budget)};
  session.tuning_file = runtime::Settings::from_environment().tuning_file;
  platform::survive_interrupts();
  Json device, shapes;
  for (const Job& job : session.jobs) {
    shapes.push_back({{"name", job.name},
                      {"product", to_json(make_product(job.options))},
                      {"calls", job.calls},
                      {"model", nullptr},
                      {"best", nullptr},
                      {"gain", nullptr},
                      {"skipped", out_of_time},
                      {"candidates", Json::array()}});
  }
  try {
    device = open_session(session);
    for (std::size_t job = 0; job < shapes.size(); ++job) tune_job(session, job, shapes[job]);
  } catch (const Stop&) {
    // All that was found is in the file already.
  }
  session.child.end();
  session.budget.hide_bar();
  const Json report = report_on(session, device, shapes, options.budget);
  options.json ? print_json(report) : print_summary(report);
  return session.exit;
}

}  // namespace
}  // namespace clgemm::cli::tune

clgemm::cli::Command clgemm::cli::tune_command() {
  return {{"tune", "Search for faster plans, and save them for the library",
           "  clgemm-cli tune -m 512 -n 2048 -k 768 --type bf16 --budget 30\n"
           "  clgemm-cli tune --shapes shapes.csv --type f64\n"
           "  CLGEMM_LOG=calls ./program 2> calls.log; clgemm-cli tune --log calls.log\n"},
          tune::add_flags,
          tune::tune_all};
}
