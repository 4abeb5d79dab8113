// What the parts of tune share. The search runs in this process, and all that touches the device in
// a child, where a candidate may do its worst.
#pragma once

#include "cli/child.hpp"
#include "cli/product_list.hpp"
#include "gemm/tuning/tuning_file.hpp"

#include <map>
#include <set>

namespace clgemm::cli::tune {

struct Job : ListedProduct {
  double weight = 1;  ///< Its claim on the budget.
};

/// What the child does with a job and a plan, and what it answers.
enum class Task {
  open,              ///< The "device", and the library's "complaints" about the tuning file.
  explain,           ///< What the library would do, without the sources.
  load,              ///< Makes the data, unless it is there. All that follow need it.
  choose,            ///< The plan that the library runs without tuning, after any race.
  launch,            ///< Builds the plan, and starts it on a fresh C.
  finish,            ///< Waits for that.
  verify,            ///< What is wrong with the result, or "".
  verify_elsewhere,  ///< The same, for other shapes.
  diagnose,          ///< The "product" that was just found wrong, and the findings on its result.
  time,              ///< The seconds of one call, from a turn of calls back to back.
};

/// Serves requests of the form [task, job, plan].
Child::Serve task_server(const ListOptions& options, const std::vector<Job>& jobs);

/// One run of the command.
struct Session {
  /// Throws Stop, a Mishap, or the Failure that the task met with.
  Json ask(Task task, std::size_t job, const std::string& plan = {}, double limit = no_limit) {
    return child.ask({task, job, plan}, limit);
  }

  const ListOptions& options;
  const std::vector<Job> jobs;
  const double build_timeout;
  Budget budget;
  Child child{task_server(options, jobs), budget};
  engine::TunedDevice device;
  bool is_on_gpu = false;
  /// Not as the library explains it, since JSON cannot hold every path.
  std::string tuning_file;
  std::map<engine::Problem, std::string> saved;  ///< With the name of the job that saved each.
  std::set<std::string> causes_shown;
  Exit exit = Exit::success;
};

/// Tries plans for one job, and enters them in its `shape` of the report. A winner is saved at
/// once, so that it may be cut short at any time. After the first rival, it starts none that would
/// end much later than in `seconds`. Throws Stop, or a Failure or Mishap if it finds no baseline.
void run_trials(Session& session, std::size_t job, const Json& explanation, Json& shape,
                double seconds);

/// One fault often spoils many candidates, so only the first with its causes gets its diagnosis.
void print_candidate(const Json& candidate, std::set<std::string>& causes_shown);
void print_summary(const Json& report);

}  // namespace clgemm::cli::tune
