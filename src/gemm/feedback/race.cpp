#include "gemm/feedback/race.hpp"

#include "core/text.hpp"
#include "gemm/feedback/size_class.hpp"
#include "gemm/planner.hpp"

#include <cmath>
#include <list>
#include <set>

namespace clgemm::engine {
namespace {

/// A turn is so many runs back to back that the wait for the last hardly counts.
constexpr double turn_seconds = 1e-3;
constexpr int most_runs = 32;
/// A plan's first turn also warms it up. It gets more than two only while they are short.
constexpr int least_turns = 2, most_turns = 4;
constexpr double seconds_for_each_plan = 5e-3;
/// A stand-in grows while one run should take less than this.
constexpr double longest_run = 4e-3;
constexpr double clear_gain = 1.05;
/// A split of k is tried for each of these numbers of jobs, from a phone's to the largest GPU's.
constexpr std::array<Index, 4> job_counts{16, 64, 256, 1024};

struct Runner {
  Entrant entrant;
  Plan plan;               ///< For the stand-in.
  double best = HUGE_VAL;  ///< The seconds of one run.
  double spent = 0;
  int turns = 0;

  int runs() const {
    return static_cast<int>(std::clamp<double>(turn_seconds / best, 1, most_runs));
  }
  bool is_done() const {
    return turns == most_turns || (turns >= least_turns && spent > seconds_for_each_plan);
  }
  bool is_on_matrix_units() const { return plan.program().reliance == Reliance::matrix_units; }
};

class Race {
 public:
  Race(const Field& field, const DeviceFacts& device, const Track& track)
      : field_(field), device_(device), track_(track) {}

  Finish run() {
    // Builds take far longer than all the runs, so there are at most four tiles.
    const std::size_t few = field_.on_matrix_units.empty() ? 3 : 2;
    std::vector<const Plan*> plans = first_that_fit(field_.portable, track_.gauge, few);
    if (plans.empty() || !find_stand_in(entrant_of(*plans.front()))) return {};
    for (const Plan* plan : first_that_fit(field_.on_matrix_units, track_.gauge, few))
      plans.push_back(plan);
    for (const Plan* plan : plans) enter(entrant_of(*plan));
    if (runners_.empty() || runners_.front().is_on_matrix_units()) return {};
    take_turns();
    if (std::isinf(runners_.front().best)) return {};

    // The model's split of k rests on the number of multiprocessors, which may be a guess.
    const Runner& first = runners_.front();
    const Runner& leader = *std::ranges::min_element(runners_, {}, &Runner::best);
    for (const Runner* runner : {&first, &leader}) enter_other_splits(runner->entrant.name);
    take_turns();
    const Runner& portable = challenge(first, fastest(false));
    return {ranking_behind(challenge(portable, fastest(true))), times()};
  }

 private:
  Entrant entrant_of(const Plan& plan) const { return Entrant::of(plan, field_.size_class); }

  double time(const Plan& plan, int runs) const {
    return track_.seconds(plan, stand_in_, runs).value_or(HUGE_VAL);
  }

  /// The largest that the model's first plan runs briefly. Time grows no faster than effort, so the
  /// last one's time tells how far it is safe to leap.
  bool find_stand_in(const Entrant& first) {
    const std::vector<Problem> stand_ins = stand_ins_for(field_.size_class);
    double limit = 0;
    for (auto next = stand_ins.begin();;) {
      stand_in_ = *next;
      const std::optional<Plan> plan = first.plan_for(stand_in_, device_);
      if (!plan) return false;
      const double seconds = std::min({time(*plan, 1), time(*plan, 1), time(*plan, 1)});
      if (std::isinf(seconds)) return false;
      // The smallest takes little but the driver's latency, which must not end the climb.
      if (limit == 0) limit = longest_run + std::min(2 * seconds, longest_run);
      const auto too_long = std::find_if(next + 1, stand_ins.end(), [&](const Problem& larger) {
        return seconds * effort_of(larger) > limit * effort_of(stand_in_);
      });
      if (too_long == next + 1) return true;
      next = too_long - 1;
    }
  }

  void enter(const Entrant& entrant) {
    std::optional<Plan> plan = entrant.plan_for(stand_in_, device_);
    if (!plan || plan->scratch_bytes() > race_memory(device_)) return;
    const auto is_it = [&](const Runner& runner) { return runner.plan.name == plan->name; };
    if (std::ranges::none_of(runners_, is_it)) runners_.push_back({entrant, std::move(*plan)});
  }

  /// Only those that differ for the class itself: a large C needs no build for a split.
  void enter_other_splits(const std::string& name) {
    enter({name, 0});
    for (const Index jobs : job_counts) {
      const std::optional<Plan> plan = Entrant{name, jobs}.plan_for(field_.size_class, device_);
      if (plan) enter(entrant_of(*plan));
    }
  }

  /// In rotation, so that a change of the device's clock or load meets all alike.
  void take_turns() {
    while (!std::ranges::all_of(runners_, &Runner::is_done)) {
      for (Runner& runner : runners_) {
        if (runner.is_done()) continue;
        const int runs = runner.runs();
        const double seconds = time(runner.plan, runs);
        runner.best = std::min(runner.best, seconds / runs);
        runner.spent += seconds;
        ++runner.turns;
      }
    }
  }

  const Runner* fastest(bool on_matrix_units) const {
    const Runner* fastest = nullptr;
    for (const Runner& runner : runners_) {
      if (runner.is_on_matrix_units() == on_matrix_units &&
          (fastest == nullptr || runner.best < fastest->best))
        fastest = &runner;
    }
    return fastest;
  }

  /// The times that singled the challenger out flatter it, so it must win two of three new rounds.
  const Runner& challenge(const Runner& holder, const Runner* challenger) const {
    if (challenger == nullptr || challenger->best * clear_gain >= holder.best) return holder;
    const int runs = holder.runs();
    int wins = 0, losses = 0;
    while (wins < 2 && losses < 2) {
      const double own = time(challenger->plan, runs);
      ++(own * clear_gain < time(holder.plan, runs) ? wins : losses);
    }
    return wins > losses ? *challenger : holder;
  }

  /// None counts as faster than the winner, or a lucky turn would decide after all.
  Ranking ranking_behind(const Runner& winner) const {
    std::vector<const Runner*> others;
    for (const Runner& runner : runners_)
      if (!runner.is_on_matrix_units() && !std::isinf(runner.best)) others.push_back(&runner);
    std::ranges::stable_sort(others, {}, &Runner::best);

    Ranking ranking{{{winner.entrant, 1000}}};
    const auto tile_of = [](const Runner& runner) {
      const Build build = Build::of(runner.plan);
      return std::pair(build.tile_m, build.tile_n);
    };
    std::set tiles{tile_of(winner)};
    for (const Runner* other : others) {
      if (!tiles.insert(tile_of(*other)).second) continue;
      const double pace = std::max(other->best / winner.best, 1.0) *
                          covered_by(winner.plan, stand_in_) / covered_by(other->plan, stand_in_);
      ranking.places.push_back({other->entrant, std::llround(1000 * pace)});
    }
    return ranking;
  }

  std::string times() const {
    std::string lines = "timed on " + in_words(stand_in_);
    for (const Runner& runner : runners_)
      lines += formatted("\n{:10.1f} us  {}", runner.best * 1e6, runner.plan.name);
    return lines;
  }

  const Field& field_;
  const DeviceFacts& device_;
  const Track& track_;
  Problem stand_in_;
  std::list<Runner> runners_;
};

}  // namespace

Field::Field(const Problem& its_class, const DeviceFacts& device) : size_class(its_class) {
  Offer offer = make_plans(size_class, device);
  for (Plan& plan : offer.plans) {
    const bool relies = plan.program().reliance == Reliance::matrix_units;
    (relies ? on_matrix_units : portable).push_back(std::move(plan));
  }
}

std::string Field::identity() const {
  std::string plans;
  for (const std::vector<Plan>* kind : {&portable, &on_matrix_units}) {
    for (const Plan& plan : *kind)
      plans += plan.name + plan.program().source.options() + plan.program().source.text();
  }
  return formatted("the race of {}, shared {:d}{:d}, among {:x}", in_words(size_class),
                   size_class.a.form.shared, size_class.b.form.shared,
                   std::hash<std::string>{}(plans));
}

Finish race(const Field& field, const DeviceFacts& device, const Track& track) {
  return Race(field, device, track).run();
}

}  // namespace clgemm::engine
