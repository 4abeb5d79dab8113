#include "cli/tune/contest.hpp"

#include "cli/failure.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "cli/tune/search.hpp"

namespace clgemm::cli {
namespace {

/// A smaller gain is not worth a record.
constexpr double least_gain = 1.02;

/// Of times that were taken in alternation.
double median_ratio(std::vector<double> times, const std::vector<double>& others) {
  std::ranges::transform(times, others, times.begin(), std::divides{});
  return median(times);
}

/// A work-group of one item is a CPU's thread, and on a GPU a waste.
bool has_lone_items(const Json& plan) {
  const Json& launches = plan["launches"];
  return std::all_of(launches.begin(), launches.end(), [](const Json& launch) {
    return launch["kernel"] != "gemm" || launch["group_size"] == Json{1, 1, 1};
  });
}

}  // namespace

void Contest::run(double seconds) {
  const Budget& budget = venue_.budget;
  const double end = budget.spent() + seconds;
  venue_.lab.ask(Task::load, product_);
  find_baseline(std::max(venue_.timeout, seconds));

  std::vector<std::string> starts;
  for (const Json& plan : explanation_["plans"]) starts.push_back(plan["name"]);
  // The model may be wrong to pass a family over.
  for (const Json& refusal : explanation_["declined"])
    if (const std::string name = refusal["name"]; name == family_of(name)) starts.push_back(name);
  Search search(starts, [this](const std::string& name) { return resolve(name); });
  for (const Trial& trial : trials_) search.note(trial.plan, trial.gain);

  // An earlier record has its say before it is replaced.
  if (const Json& first = explanation_["plans"][0];
      first.contains("tuned_for") && first["name"] != best_.plan)
    search.note(first["name"], challenge(first["name"], "record"));
  if (best_.plan == best_.model_plan) save();

  const double start = budget.spent();
  // The baseline may have taken the whole share, and is worth nothing without a rival.
  for (int tried = 0;
       tried == 0 || budget.spent() + (budget.spent() - start) / (2 * tried + 1) < end; ++tried) {
    const std::optional<std::string> plan = search.next();
    if (!plan) return;
    const bool listed = std::ranges::count(starts, *plan) > 0;
    search.note(*plan, challenge(*plan, listed ? "planner" : "search"));
  }
}

/// The first of the model's plans that works, as in the library.
void Contest::find_baseline(double limit) {
  for (const Json& plan : explanation_["plans"]) {
    if (plan.contains("tuned_for")) continue;
    Trial trial{plan["name"], "model"};
    judge(trial, [&] {
      run_once(trial.plan, limit, limit);
      verify(Task::verify_elsewhere, trial.plan, limit);
      Times times{time(trial.plan, limit)};
      while (times.size() < 3 && times.front() < 0.1) times.push_back(time(trial.plan, limit));
      trial = {trial.plan, trial.origin, "baseline", "", median(times), 1};
    });
    if (trial.verdict != "baseline") continue;
    baseline_ = plan;
    best_ = {engine::described_problem(explanation_["problem"]), trial.plan, trial.seconds,
             trial.plan, trial.seconds};
    return;
  }
  throw Failure(Exit::device_failure, "none of the model's plans works");
}

double Contest::challenge(const std::string& plan, const char* origin) {
  const double to_beat = best_.model_seconds / best_.seconds;
  Trial trial{plan, origin};
  judge(trial, [&] {
    const double first = run_once(plan, venue_.timeout, 2 + 50 * best_.model_seconds);
    const int rounds = first > 0.1 + 3 * best_.model_seconds ? 1 : 3;
    Times own, models;
    do {
      own.push_back(time(plan, turn_limit()));
      models.push_back(time(best_.model_plan, turn_limit()));
      trial.gain = median_ratio(models, own);
    } while (std::ssize(own) < rounds && trial.gain * 1.5 > to_beat);
    trial.seconds = median(own);
    const bool leads =
        trial.gain >= to_beat * least_gain || (trial.origin == "record" && trial.gain > 0.9);
    const bool wins = leads && wins_rematch(trial);
    trial.verdict = wins ? "best so far" : trial.gain * least_gain < to_beat ? "slower" : "no gain";
  });
  if (trial.verdict != "best so far") return std::min(trial.gain, to_beat);
  save();
  return std::max(trial.gain, to_beat * least_gain);
}

void Contest::judge(Trial& trial, const std::function<void()>& examine) {
  const auto reject = [&](const std::string& verdict, const std::string& detail) {
    trial = {trial.plan, trial.origin, verdict, detail};
    if (verdict == "wrong") trial.diagnosis = diagnose();
    venue_.lab.start_afresh();
  };
  try {
    examine();
  } catch (const Mishap& mishap) {
    reject(mishap.verdict, mishap.what());
  } catch (const Failure& failure) {
    constexpr std::string_view preamble = "no plan can run: ";
    const std::string what = failure.what();
    reject("failed", what.substr(what.starts_with(preamble) ? preamble.size() : 0));
  }
  trials_.push_back(trial);
  venue_.on_verdict(trial);
}

/// Outside the candidate's limits on time. The verdict stands, whatever becomes of this.
Json Contest::diagnose() {
  try {
    return venue_.lab.ask(Task::diagnose, product_);
  } catch (...) {
    // A Stop will be thrown again at the next request.
    return {};
  }
}

/// The times that singled a plan out flatter it, so it needs new ones. It must beat the model's
/// choice and the best so far in nearly every round, which luck does once in 50 times, and by a
/// margin too.
bool Contest::wins_rematch(Trial& trial) {
  const int rounds = best_.model_seconds < 0.1 ? 9 : 6;
  std::map<std::string, Times> times{{trial.plan, {}}, {best_.plan, {}}, {best_.model_plan, {}}};
  const Times &own = times[trial.plan], &bests = times[best_.plan],
              &models = times[best_.model_plan];
  std::vector<std::string> order;
  order.reserve(times.size());
  for (const auto& [plan, none] : times) order.push_back(plan);
  int spare_losses = rounds / 9;
  for (int round = 0; round < rounds && spare_losses >= 0; ++round) {
    for (const std::string& plan : order) times[plan].push_back(time(plan, turn_limit()));
    std::rotate(order.begin(), order.begin() + 1, order.end());
    if (own.back() >= std::min(bests.back(), models.back())) --spare_losses;
  }
  trial.seconds = median(own);
  trial.gain = median_ratio(models, own);
  if (spare_losses < 0 || std::min(trial.gain, median_ratio(bests, own)) < least_gain) return false;

  verify(Task::verify_elsewhere, trial.plan, venue_.timeout);
  best_.plan = trial.plan;
  best_.seconds = trial.seconds;
  best_.model_seconds = trial.seconds * trial.gain;
  return true;
}

void Contest::save() {
  std::vector<std::string> illegal;
  for (const Json& refusal : explanation_["declined"]) illegal.push_back(refusal["name"]);
  try {
    venue_.file.save(venue_.device, best_, illegal);
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
  venue_.on_saving(best_);
}

/// Builds, runs and verifies the plan. Returns about how long it ran.
double Contest::run_once(const std::string& plan, double build_limit, double run_limit) {
  Lab& lab = venue_.lab;
  lab.ask(Task::load, product_);
  lab.ask(Task::launch, product_, plan, build_limit);
  const double seconds = seconds_of([&] { lab.ask(Task::finish, product_, plan, run_limit); });
  verify(Task::verify, plan, no_limit);
  return seconds;
}

void Contest::verify(Task task, const std::string& plan, double limit) {
  const std::string fault = venue_.lab.ask(task, product_, plan, limit);
  if (!fault.empty()) throw Mishap("wrong", fault);
}

double Contest::time(const std::string& plan, double limit) {
  const double seconds = venue_.lab.ask(Task::time, product_, plan, limit);
  if (seconds <= 0) throw Mishap("failed", "it took no time");
  return seconds;
}

/// Hopeless are the last resort, and plans that are made for another kind of device.
std::optional<std::string> Contest::resolve(const std::string& name) {
  const std::string last_resort = family_of(explanation_["plans"].back()["name"]);
  if (family_of(name) == last_resort && family_of(best_.model_plan) != last_resort)
    return std::nullopt;
  try {
    const Json plan = venue_.lab.ask(Task::explain, product_, name)["plans"][0];
    if (has_lone_items(plan) == has_lone_items(baseline_)) return text(plan["name"]);
  } catch (const Failure&) {
    // The planner refuses it.
  } catch (const Mishap&) {
    // Or dies of it.
  }
  return std::nullopt;
}

}  // namespace clgemm::cli
