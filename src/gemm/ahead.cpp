#include "gemm/ahead.hpp"

#include "core/text.hpp"
#include "gemm/feedback/spills.hpp"
#include "platform/parallel.hpp"

#include <set>

namespace clgemm::engine {
namespace {

void for_each_call(std::size_t count, const std::function<void(std::size_t)>& task) {
  for (std::size_t i = 0; i < count; ++i) {
    try {
      task(i);
    } catch (const Error& error) {
      throw Error(error.status(), formatted("call {}: {}", i, error.what()), error.operand(),
                  error.opencl_code());
    }
  }
}

/// Other threads' proofs would spoil the timing of a race.
int builders_for(const DeviceFacts& device) {
  constexpr unsigned most = 8;  // A compiler takes hundreds of megabytes.
  if (takes_feedback(device) || device.sm_version == 0) return 1;
  return static_cast<int>(std::min(std::thread::hardware_concurrency(), most));
}

/// The log's listener hears of them all on this thread. A failure is left to be met again.
void build_side_by_side(const std::vector<std::size_t>& calls, int builders,
                        const std::function<void(std::size_t)>& build) {
  std::vector<runtime::Log::Delay::Tellings> news(calls.size());
  platform::Team(builders).for_each(std::ssize(calls), [&](std::int64_t i) {
    runtime::Log::Delay delay;
    try {
      build(calls[i]);
    } catch (...) {
      // Alone, it may find the memory that it lacked.
    }
    news[i] = delay.take();
  });
  for (const auto& tellings : news)
    for (const auto& tell : tellings) tell();
}

}  // namespace

void build_ahead(Engine& engine, runtime::Executor& executor, const DeviceFacts& device,
                 std::size_t count, const std::function<Foreseen(std::size_t)>& call) {
  std::set<runtime::ProgramSource> programs;
  std::vector<std::size_t> with_new_programs;
  for_each_call(count, [&](std::size_t i) {
    const auto [operands, forced] = call(i);
    const std::vector<Plan> plans = engine.explain(operands, forced).offer.plans;
    if (!plans.empty() && programs.insert(plans.front().program().source).second)
      with_new_programs.push_back(i);
  });

  const auto build = [&](std::size_t i) {
    const Foreseen one = call(i);
    executor.rehearse([&](runtime::StepList& list) {
      engine.gemm(list, one.operands, one.forced, 0, Buffers::optional);
    });
  };
  const auto builders = std::min<Index>(builders_for(device), std::ssize(with_new_programs));
  if (builders > 1) build_side_by_side(with_new_programs, static_cast<int>(builders), build);
  for_each_call(count, build);
}

}  // namespace clgemm::engine
