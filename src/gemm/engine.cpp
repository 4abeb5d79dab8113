#include "gemm/engine.hpp"

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "gemm/bind.hpp"
#include "gemm/planner.hpp"
#include "gemm/proof.hpp"
#include "gemm/rewrites/cut_to_fit.hpp"

#include <random>
#include <utility>

namespace clgemm::engine {
namespace {

constexpr std::size_t most_choices = 256;

/// Forgetting by age would leave a program that cycles through a few too many shapes no hits at
/// all.
void forget_any(auto& choices) {
  thread_local std::minstd_rand chance;
  choices.erase(std::next(choices.begin(), static_cast<Index>(chance() % choices.size())));
}

Error no_plan(const std::vector<Error>& obstacles, const std::vector<Refusal>& refusals) {
  if (obstacles.empty())
    return {Status::unsupported, "no kernel can run: " + refusals.back().reason};
  std::string message = "no plan can run";
  for (const Error& obstacle : obstacles)
    message.append(&obstacle == obstacles.data() ? ": " : "; ").append(obstacle.what());
  return {obstacles.back().status(), message, {}, obstacles.back().opencl_code()};
}

}  // namespace

/// A plan, and what has become of it.
struct Engine::Candidate {
  Plan plan;
  Index scratch_limit;
  bool forced = false;
  const Record* record = nullptr;  ///< If the plan comes from tuning.
  std::optional<Error> failure;
  bool has_kernels = false;
};

struct Engine::Choice {
  std::vector<Candidate> candidates;
  std::vector<Refusal> refusals;
  Advice advice;
};

std::shared_ptr<const Plan> Engine::gemm(runtime::StepList& list, const Operands& operands,
                                         std::string_view forced, Index workspace,
                                         Buffers buffers) {
  const std::optional<Call> call = validate(operands, runtime_, buffers);
  if (!call) return nullptr;
  const Index start = round_up(workspace, region_alignment);
  const std::shared_ptr<Choice> choice =
      choose({call->problem, std::string(forced), std::max<Index>(list.scratch_limit() - start, 0)},
             &list);
  std::vector<Error> obstacles;
  for (Candidate& candidate : choice->candidates) {
    const std::optional<Error> obstacle = try_to_list(candidate, *call, start, list);
    if (!obstacle) return {choice, &candidate.plan};
    obstacles.push_back(*obstacle);
  }
  throw no_plan(obstacles, choice->refusals);
}

Explanation Engine::explain(const Operands& operands, std::string_view forced) {
  const std::optional<Call> call = validate(operands, runtime_, Buffers::optional);
  if (!call) return {};
  const std::shared_ptr<Choice> choice =
      choose({call->problem, std::string(forced), runtime_.scratch_limit()}, nullptr);
  Offer offer{{}, choice->refusals};
  const Record* record = nullptr;
  std::vector<Error> obstacles;
  for (const Candidate& candidate : choice->candidates) {
    if (const std::optional<Error> obstacle = why_not(candidate)) {
      offer.refusals.push_back({candidate.plan.name, obstacle->what()});
      obstacles.push_back(*obstacle);
    } else {
      if (offer.plans.empty()) record = candidate.record;
      offer.plans.push_back(candidate.plan);
    }
  }
  if (offer.plans.empty()) throw no_plan(obstacles, choice->refusals);
  return {call->problem, std::move(offer), record, choice->advice};
}

std::shared_ptr<Engine::Choice> Engine::choose(Key key, runtime::StepList* list) {
  std::unique_lock lock(mutex_);
  if (const auto known = choices_.find(key); known != choices_.end()) return known->second;

  lock.unlock();
  if (!has_complained_.exchange(true)) {
    for (const std::string& complaint : tuning_.complaints())
      runtime_.log.write(runtime::Level::error, complaint);
  }
  std::shared_ptr<Choice> choice = make_choice(key, list);
  // A call may find out what an explanation could not, if only that a kernel fails.
  if (!choice->advice.is_final || (list == nullptr && !choice->advice.remark.empty()))
    return choice;
  lock.lock();
  if (choices_.size() >= most_choices) forget_any(choices_);
  return choices_.emplace(std::move(key), std::move(choice)).first->second;
}

std::shared_ptr<Engine::Choice> Engine::make_choice(const Key& key, runtime::StepList* list) {
  const auto& [problem, forced, scratch_limit] = key;
  Offer offer = make_plans(problem, runtime_.facts, forced);
  const Record* record = forced.empty() ? tuning_.advise(problem, offer) : nullptr;
  auto choice = std::make_shared<Choice>();
  if (record != nullptr) {
    bar_matrix_units(offer, true);
  } else if (forced.empty()) {
    choice->advice = feedback_.advise(offer, problem, scratch_limit, list);
  }
  for (Plan& plan : offer.plans) {
    cut_to_fit(plan, problem, runtime_.facts, scratch_limit);
    choice->candidates.push_back(
        {std::move(plan), scratch_limit, !forced.empty(), std::exchange(record, nullptr)});
  }
  choice->refusals = std::move(offer.refusals);
  return choice;
}

std::optional<Error> Engine::why_not(const Candidate& candidate) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = disproved_.find(candidate.plan.program().reliance);
      known != disproved_.end() && !candidate.forced && !candidate.has_kernels)
    return known->second;
  const Index needed = candidate.plan.scratch_bytes();
  if (needed <= candidate.scratch_limit) return candidate.failure;
  return Error(Status::plan_refused,
               formatted("{} needs {} bytes of scratch; the limit is {}", candidate.plan.name,
                         needed, candidate.scratch_limit));
}

std::optional<Error> Engine::try_to_list(Candidate& candidate, const Call& call,
                                         Index scratch_start, runtime::StepList& list) {
  const Plan& plan = candidate.plan;
  std::optional<Error> obstacle = why_not(candidate);
  if (!obstacle && !plan.scratch.empty())
    obstacle = list.why_no_room(scratch_start + plan.scratch_bytes());
  if (obstacle) return obstacle;

  std::vector<const runtime::Kernel*> kernels;
  for (const Step& step : plan.steps) {
    const Program& program = plan.programs[step.program];
    try {
      kernels.push_back(&proved_kernel(list, plan, step, call.problem));
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      if (error.status() != Status::out_of_resources) candidate.failure = error;
      // Only the model's plans are sure enough for their failure to speak against the driver.
      const bool is_broken = error.status() == Status::build_failed && !candidate.forced &&
                             candidate.record == nullptr;
      const bool is_forbidden =
          error.status() == Status::unsupported && program.reliance == Reliance::amx;
      if ((is_broken && program.reliance != Reliance::none) || is_forbidden)
        disproved_.emplace(program.reliance, error);
      return error;
    }
  }
  add_steps(plan, kernels, call.operands, scratch_start, list);
  const std::scoped_lock lock(mutex_);
  candidate.has_kernels = true;
  return std::nullopt;
}

}  // namespace clgemm::engine
