#include "gemm/feedback/feedback.hpp"

#include "core/text.hpp"
#include "gemm/feedback/size_class.hpp"
#include "gemm/feedback/stand_in.hpp"
#include "gemm/proof.hpp"
#include "runtime/private_memory.hpp"

#include <set>

namespace clgemm::engine {
namespace {

/// One race at a time, lest they disturb each other.
std::mutex& race_mutex() {
  static std::mutex& mutex = *new std::mutex;
  return mutex;
}

/// Nothing if a kernel has failed. A shortage says nothing of it, and is passed on.
template <class Use>
auto unless_broken(Use use) -> std::optional<decltype(use())> {
  try {
    return use();
  } catch (const Error& error) {
    if (error.status() == Status::out_of_resources) throw;
    return std::nullopt;
  }
}

/// The plan that the race gives the problem, and behind it the same tile for when scratch is short.
std::vector<Plan> plans_of(const Ranking& ranking, const Problem& problem,
                           const DeviceFacts& device) {
  const Entrant* best = ranking.best_for(problem, device);
  if (best == nullptr) return {};
  std::vector<Plan> plans;
  for (const auto& plan : {best->plan_for(problem, device), best->bare_plan_for(problem, device)})
    if (plan && (plans.empty() || plan->name != plans.front().name)) plans.push_back(*plan);
  return plans;
}

void put_first(const std::vector<Plan>& plans, Offer& offer) {
  const auto is_among = [&](const auto& other) {
    return std::ranges::count(plans, other.name, &Plan::name) > 0;
  };
  std::erase_if(offer.plans, is_among);
  std::erase_if(offer.refusals, is_among);
  offer.plans.insert(offer.plans.begin(), plans.begin(), plans.end());
}

}  // namespace

Advice Feedback::advise(Offer& offer, const Problem& problem, Index scratch_limit,
                        runtime::StepList* call) {
  const DeviceFacts& device = runtime_.facts;
  if (!takes_feedback(device) || problem.k == 0) {
    bar_matrix_units(offer, false);
    return {};
  }

  Advice advice{runtime_.settings.races ? "it is too small for a race" : "races are turned off"};
  std::vector<Plan> winners;
  if (const auto size_class = size_class_of(problem, device);
      size_class && runtime_.settings.races) {
    const std::optional<std::string> verdict = verdict_on(*size_class, call);
    winners = plans_of(Ranking::parse(verdict.value_or("")), problem, device);
    const char* outcome = !verdict          ? "is still to come"
                          : winners.empty() ? "has left it to the model"
                                            : "has chosen the plan";
    advice = {formatted("the race of {} {}", in_words(*size_class), outcome), verdict.has_value()};
  }
  const bool has_winner = std::ranges::any_of(
      winners, [&](const Plan& plan) { return plan.scratch_bytes() <= scratch_limit; });

  // Behind a winner nothing more is built: what is known orders the fallbacks.
  bool is_gauged = true;
  const auto gauge = [&](const Plan& plan) -> std::optional<Index> {
    if (plan.scratch_bytes() > scratch_limit) return std::nullopt;
    std::optional<Index> known;
    if (call == nullptr || has_winner) {
      known = known_spilled_bytes(runtime_, plan.program(), plan.product()->kernel);
    } else {
      try {
        return build_and_gauge(plan, problem, *call);
      } catch (const Error&) {
        // Memory is short just now. The next call tries again.
      }
    }
    is_gauged = known.has_value();
    return known.value_or(0);
  };
  bar_matrix_units(offer, false);
  step_down(offer, gauge);
  if (!winners.empty()) {
    const std::string family = Build::of(winners.front()).family;
    std::erase_if(offer.refusals, [&](const Refusal& refusal) { return refusal.name == family; });
    put_first(winners, offer);
  }
  if (is_gauged || has_winner) return advice;
  return {advice.remark + "; the kernel is still to be checked for spills", false};
}

std::optional<std::string> Feedback::verdict_on(const Problem& size_class,
                                                runtime::StepList* call) {
  std::unique_lock lock(mutex_);
  if (const auto known = verdicts_.find(size_class); known != verdicts_.end()) return known->second;
  lock.unlock();

  const Field field(size_class, runtime_.facts);
  std::optional<std::string> verdict = findings_.find(field.identity());
  if (!verdict && call == nullptr) return std::nullopt;
  if (!verdict) verdict = hold_race(field, *call);
  lock.lock();
  return verdicts_.try_emplace(size_class, std::move(*verdict)).first->second;
}

std::string Feedback::hold_race(const Field& field, runtime::StepList& call) {
  const runtime::Log::Delay delay;
  const std::scoped_lock lock(race_mutex());
  const std::string question = field.identity();
  if (std::optional<std::string> verdict = findings_.find(question)) return std::move(*verdict);

  std::optional<StandIn> stand_in;
  double running = 0;
  const Track track{
      .gauge = [&](const Plan& plan) { return build_and_gauge(plan, field.size_class, call); },
      .seconds =
          [&](const Plan& plan, const Problem& problem, int runs) {
            if (!stand_in || stand_in->problem() != problem)
              stand_in.emplace(problem, runtime_, call);
            const auto seconds = unless_broken([&] { return stand_in->seconds(plan, runs); });
            running += seconds.value_or(0);
            return seconds;
          }};
  const std::string title = "the race of " + in_words(field.size_class);
  std::string cause;
  try {
    if (const auto [ranking, times] = race(field, runtime_.facts, track); !ranking.places.empty()) {
      const std::string outcome =
          formatted("{} went to {}", title, ranking.places.front().entrant.name);
      runtime_.log.write(runtime::Level::info,
                         formatted("{} in {:.3f} s of runs, {}", outcome, running, times));
      return findings_.keep(question, ranking.text(), outcome);
    }
  } catch (const cl::Error& error) {
    cause = runtime::to_error(error).what();
  } catch (const std::exception& error) {
    cause = error.what();
  }
  // Another process may have better luck, but this one must not change its mind.
  if (!cause.empty())
    runtime_.log.write(runtime::Level::warning, formatted("{} was called off: {}", title, cause));
  return findings_.keep_in_memory(question, "");
}

std::optional<Index> Feedback::build_and_gauge(const Plan& plan, const Problem& problem,
                                               runtime::StepList& call) {
  return unless_broken([&] {
    try {
      const Step& product = *plan.product();
      const Index bytes = spilled_bytes(runtime_, plan.program(), product.kernel);
      if (bytes == 0) proved_kernel(call, plan, product, problem);
      return bytes;
    } catch (const cl::Error& error) {
      // Programs has taken those that speak against the kernel, so this one may pass.
      throw Error(Status::out_of_resources, runtime::to_error(error).what());
    }
  });
}

void bar_matrix_units(Offer& offer, bool vouched_for) {
  const auto relies = [](const Plan& plan) {
    return plan.program().reliance == Reliance::matrix_units;
  };
  if (vouched_for && relies(offer.plans.front())) {
    offer.plans.erase(std::remove_if(offer.plans.begin() + 1, offer.plans.end(), relies),
                      offer.plans.end());
    return;
  }
  std::set<std::string> families;
  for (const Plan& plan : offer.plans)
    if (relies(plan)) families.insert(Build::of(plan).family);
  for (const std::string& family : families)
    offer.refusals.push_back({family, "matrix units serve only where they have won a race"});
  std::erase_if(offer.plans, relies);
}

}  // namespace clgemm::engine
