#include "gemm/engine.hpp"

#include "core/text.hpp"
#include "gemm/launch.hpp"
#include "gemm/planner.hpp"
#include "gemm/proof.hpp"
#include "gemm/rewrites/cut_to_fit.hpp"
#include "runtime/ptx_edit.hpp"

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

/// A plan, and what has become of it. The last two members are guarded by the runtime's mutex.
struct Engine::Candidate {
  Plan plan;
  Index scratch_limit;
  bool forced = false;
  const Record* record = nullptr;  ///< If the plan comes from tuning.
  std::optional<Kernels> kernels;
  std::optional<Error> failure;
};

struct Engine::Choice {
  std::vector<Candidate> candidates;
  std::vector<Refusal> refusals;
};

void Engine::gemm(const Operands& operands, std::string_view forced, const runtime::Events& events,
                  std::string& ran, Index loaned) {
  if (const std::optional<Call> call = validate(operands, runtime_, Buffers::required)) {
    ran = run(*call, events, *choose(call->problem, forced, loaned)).name;
  } else {
    runtime::Chain chain(runtime_.queue, events);
    chain.mark(runtime_.out_of_order);
    chain.hand_over();
    ran = "none";
  }
}

Explanation Engine::explain(const Operands& operands, std::string_view forced) {
  const std::optional<Call> call = validate(operands, runtime_, Buffers::optional);
  if (!call) return {};
  const std::shared_ptr<Choice> choice = choose(call->problem, forced, 0);
  Offer offer{{}, choice->refusals};
  const Record* record = nullptr;
  std::vector<Error> obstacles;
  const std::scoped_lock lock(runtime_.mutex);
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
  return {call->problem, std::move(offer), record};
}

std::shared_ptr<Engine::Choice> Engine::choose(const Problem& problem, std::string_view forced,
                                               Index loaned) {
  std::unique_lock lock(runtime_.mutex);
  Key key{problem, forced, runtime_.scratch.limit_beside(loaned)};
  if (const auto known = choices_.find(key); known != choices_.end()) return known->second;

  lock.unlock();
  if (!has_complained_.exchange(true)) {
    for (const std::string& complaint : tuning_.complaints())
      runtime_.log.write(runtime::Level::error, complaint);
  }
  std::shared_ptr<Choice> choice = make_choice(key);
  lock.lock();
  if (choices_.size() >= most_choices) forget_any(choices_);
  return choices_.emplace(std::move(key), std::move(choice)).first->second;
}

std::shared_ptr<Engine::Choice> Engine::make_choice(const Key& key) const {
  const auto& [problem, forced, scratch_limit] = key;
  Offer offer = make_plans(problem, runtime_.facts, forced);
  const Record* record = forced.empty() ? tuning_.advise(problem, offer) : nullptr;
  if (runtime_.out_of_order && forced.empty()) {
    if (record != nullptr && offer.plans.front().split) record = nullptr;
    keep_bits_without_scratch(offer);
  }
  auto choice = std::make_shared<Choice>();
  for (Plan& plan : offer.plans) {
    divide_to_fit(plan, problem, runtime_.facts, scratch_limit);
    choice->candidates.push_back(
        {std::move(plan), scratch_limit, !forced.empty(), std::exchange(record, nullptr)});
  }
  choice->refusals = std::move(offer.refusals);
  return choice;
}

std::optional<Error> Engine::why_not(const Candidate& candidate) const {
  if (const auto known = disproved_.find(candidate.plan.reliance);
      known != disproved_.end() && !candidate.forced && !candidate.kernels)
    return known->second;
  const Index needed = candidate.plan.scratch_bytes;
  if (needed <= candidate.scratch_limit) return candidate.failure;
  return Error(Status::plan_refused,
               formatted("{} needs {} bytes of scratch; the limit is {}", candidate.plan.name,
                         needed, candidate.scratch_limit));
}

const Plan& Engine::run(const Call& call, const runtime::Events& events, Choice& choice) {
  std::vector<Error> obstacles;
  for (Candidate& candidate : choice.candidates) {
    if (std::optional<Error> obstacle = attempt(candidate, call, events)) {
      obstacles.push_back(*obstacle);
    } else {
      return candidate.plan;
    }
  }
  throw no_plan(obstacles, choice.refusals);
}

std::optional<Error> Engine::attempt(Candidate& candidate, const Call& call,
                                     const runtime::Events& events) {
  std::unique_lock lock(runtime_.mutex);
  if (std::optional<Error> obstacle = why_not(candidate)) return obstacle;
  const Plan& plan = candidate.plan;
  Reliance at_stake = Reliance::none;
  try {
    if (!candidate.kernels) {
      if (plan.scratch_bytes > 0) runtime_.scratch.check_room(plan.scratch_bytes);
      lock.unlock();
      cl::Kernel standby = plan.standby ? prepare(*plan.standby, call.problem).gemm : cl::Kernel();
      // Only the model's plans are sure enough for their failure to speak against the driver.
      if (!candidate.forced && candidate.record == nullptr) at_stake = plan.reliance;
      Kernels kernels = prepare(plan, call.problem);
      kernels.standby = std::move(standby);
      lock.lock();
      if (!candidate.kernels) candidate.kernels = std::move(kernels);
    }
    std::unique_lock turn(runtime_.scratch_turn, std::defer_lock);
    if (plan.scratch_bytes > 0) {
      lock.unlock();
      std::lock(turn, lock);
    }
    enqueue(plan, *candidate.kernels, call, events);
    return std::nullopt;
  } catch (const cl::Error& cause) {
    // Another plan cannot mend a bad wait list or a lost device.
    if (!runtime::is_shortage(cause)) throw;
    if (!lock) lock.lock();
    runtime_.scratch.release_idle();
    return runtime::to_error(cause);
  } catch (const Aborted&) {
    throw;
  } catch (const Error& error) {
    if (!lock) lock.lock();
    if (error.status() != Status::out_of_resources) candidate.failure = error;
    if (error.status() == Status::build_failed && at_stake != Reliance::none)
      disproved_.emplace(at_stake, error);
    return error;
  }
}

Kernels Engine::prepare(const Plan& plan, const Problem& problem) {
  const auto proof = [&](const cl::Program& program, const cl::CommandQueue& queue) {
    return prove(plan, problem, runtime_.facts, program, queue);
  };
  const bool edited = plan.reliance == Reliance::edited_ptx;
  const cl::Program program =
      runtime_.programs.get({.configuration = plan.name,
                             .source = plan.source.text(),
                             .proof = proof,
                             .edit = edited ? runtime::retarget_to_sm_90a : nullptr,
                             .isolated = edited || plan.reliance == Reliance::more_local_memory});
  return {program, plan, runtime_.device};
}

void Engine::enqueue(const Plan& plan, const Kernels& kernels, const Call& call,
                     const runtime::Events& events) {
  runtime::ScratchPool::Block* block =
      plan.scratch_bytes > 0 ? &runtime_.scratch.take(plan.scratch_bytes) : nullptr;
  const bool tracked = block != nullptr && runtime_.out_of_order;
  try {
    runtime::Chain chain(runtime_.queue, events, tracked ? &block->last_use : nullptr);
    launch(plan, kernels, call, block != nullptr ? block->buffer() : nullptr, chain);
    chain.hand_over();
  } catch (...) {
    // Nothing will wait for the launches that did go out, and they write to the block.
    if (tracked) runtime_.scratch.retire(*block);
    throw;
  }
}

}  // namespace clgemm::engine
