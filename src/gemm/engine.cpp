#include "gemm/engine.hpp"

#include "core/text.hpp"
#include "gemm/launch.hpp"
#include "gemm/planner.hpp"
#include "gemm/proof.hpp"

namespace clgemm::engine {
namespace {

/// Plans are cheap to make again, so when there are more, all are forgotten.
constexpr std::size_t most_choices = 256;

std::string layout_pairs(char name, const runtime::View& view) {
  const Layout& layout = view.layout;
  const bool by_rows = layout.col_stride == 1 && (layout.row_stride != 1 || layout.cols <= 1);
  const char* order = by_rows ? "row" : layout.row_stride == 1 ? "col" : "strided";
  return formatted("{0}={1} {0}_strides={2},{3},{4} {0}_offset={5} {0}_conj={6:d}", name, order,
                   layout.row_stride, layout.col_stride, layout.batch_stride, layout.offset,
                   view.conjugate);
}

/// The call as the caller made it, in key=value pairs.
std::string log_line(const Operands& call, std::string_view plan) {
  const auto scalar = [](Scalar z) {
    return z.imag() == 0 ? formatted("{}", z.real()) : formatted("{}{:+}i", z.real(), z.imag());
  };
  const Layout& c = call.c.layout;
  const char* bias = !call.bias ? "none" : call.bias->layout.cols == c.cols ? "col" : "row";
  return formatted(
      "routine=gemm type={} m={} n={} k={} plan={} batch={} out={} {} {} {} alpha={} beta={} "
      "bias={} bias_type={} activation={}",
      name_of(call.a.type), c.rows, c.cols, call.a.layout.cols, plan, c.batch, name_of(call.c.type),
      layout_pairs('a', call.a), layout_pairs('b', call.b), layout_pairs('c', call.c),
      scalar(call.alpha), scalar(call.beta), bias, call.bias ? name_of(call.bias->type) : "none",
      name_of(call.activation));
}

}  // namespace

/// A plan, and what has become of it. The last two members are guarded by the runtime's mutex.
struct Engine::Candidate {
  Plan plan;
  std::optional<Kernels> kernels;
  std::optional<Error> failure;
};

struct Engine::Choice {
  std::vector<Candidate> candidates;
  std::vector<Refusal> refusals;
};

void Engine::gemm(const Operands& operands, std::string_view forced, const runtime::Events& events,
                  std::string& ran) {
  if (const std::optional<Call> call = validate(operands, runtime_, Buffers::required)) {
    ran = run(*call, events, *choose(call->problem, forced)).name;
  } else {
    runtime::Chain chain(runtime_.queue, events);
    chain.mark(runtime_.out_of_order);
    chain.hand_over();
    ran = "none";
  }
  if (runtime_.settings.log_calls) runtime::print_line(log_line(operands, ran));
}

Offer Engine::explain(const Operands& operands, std::string_view forced) {
  const std::optional<Call> call = validate(operands, runtime_, Buffers::optional);
  if (!call) return {};
  const std::shared_ptr<Choice> choice = choose(call->problem, forced);
  Offer offer{{}, choice->refusals};
  const std::scoped_lock lock(runtime_.mutex);
  for (const Candidate& candidate : choice->candidates) {
    if (const std::optional<Error> obstacle = why_not(candidate)) {
      offer.refusals.push_back({candidate.plan.name, obstacle->what()});
    } else {
      offer.plans.push_back(candidate.plan);
    }
  }
  return offer;
}

std::shared_ptr<Engine::Choice> Engine::choose(const Problem& problem, std::string_view forced) {
  Key key{problem, forced};
  const std::scoped_lock lock(runtime_.mutex);
  if (const auto known = choices_.find(key); known != choices_.end()) return known->second;

  Offer offer = make_plans(problem, runtime_.facts, forced);
  auto choice = std::make_shared<Choice>();
  for (Plan& plan : offer.plans) choice->candidates.push_back({std::move(plan)});
  choice->refusals = std::move(offer.refusals);
  if (choices_.size() >= most_choices) choices_.clear();
  return choices_[std::move(key)] = choice;
}

std::optional<Error> Engine::why_not(const Candidate& candidate) const {
  const Index needed = candidate.plan.scratch_bytes;
  if (needed <= runtime_.scratch.limit()) return candidate.failure;
  return Error(Status::plan_refused,
               formatted("{} needs {} bytes of scratch; the limit is {}", candidate.plan.name,
                         needed, runtime_.scratch.limit()));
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
  if (obstacles.empty())
    throw Error(Status::unsupported, "no kernel can run: " + choice.refusals.back().reason);
  std::string message = "no plan could run:";
  for (const Error& obstacle : obstacles) message.append("\n  ").append(obstacle.what());
  throw Error(obstacles.back().status(), message, {}, obstacles.back().opencl_code());
}

std::optional<Error> Engine::attempt(Candidate& candidate, const Call& call,
                                     const runtime::Events& events) {
  std::unique_lock lock(runtime_.mutex);
  if (std::optional<Error> obstacle = why_not(candidate)) return obstacle;
  try {
    if (!candidate.kernels) {
      lock.unlock();
      Kernels kernels = prepare(candidate.plan, call.problem);
      lock.lock();
      candidate.kernels = std::move(kernels);
    }
    enqueue(candidate.plan, *candidate.kernels, call, events);
    return std::nullopt;
  } catch (const cl::Error& cause) {
    // Another plan cannot mend a bad wait list or a lost device.
    Error error = runtime::to_error(cause);
    if (error.status() != Status::out_of_resources) throw;
    if (!lock) lock.lock();
    runtime_.scratch.release_idle();
    return error;
  } catch (const Error& error) {
    if (!lock) lock.lock();
    if (error.status() != Status::out_of_resources) candidate.failure = error;
    return error;
  }
}

Kernels Engine::prepare(const Plan& plan, const Problem& problem) {
  const auto proof = [&](const cl::Program& program, const cl::CommandQueue& queue) {
    return prove(plan, problem, runtime_.facts, program, queue);
  };
  return {runtime_.programs.get({plan.name, plan.source.text(), proof}), plan, runtime_.device};
}

void Engine::enqueue(const Plan& plan, const Kernels& kernels, const Call& call,
                     const runtime::Events& events) {
  runtime::ScratchPool::Block* block =
      plan.scratch_bytes > 0 ? &runtime_.scratch.take(plan.scratch_bytes) : nullptr;
  runtime::Chain chain(runtime_.queue, events, block != nullptr ? &block->last_use : nullptr);
  launch(plan, kernels, call, block != nullptr ? block->buffer() : nullptr, chain);
  chain.hand_over();
}

}  // namespace clgemm::engine
