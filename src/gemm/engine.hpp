// GEMM on one queue: validate, plan, prepare the best plan that works, and launch it.
#pragma once

#include "gemm/call.hpp"
#include "gemm/family.hpp"
#include "gemm/launch.hpp"
#include "gemm/tuning/tuning.hpp"

#include <atomic>
#include <map>
#include <memory>

namespace clgemm::engine {

struct Explanation {
  std::optional<Problem> problem;  ///< Nothing, if C would stay as it is.
  Offer offer;
  const Record* record = nullptr;  ///< If the first plan comes from tuning. The model's all follow.
};

class Engine {
 public:
  explicit Engine(runtime::Runtime& runtime) : runtime_(runtime) {}

  /// Enqueues the product, and stores the name of the plan that runs it in `ran`. `loaned` is
  /// the scratch that the caller holds.
  void gemm(const Operands& operands, std::string_view forced, const runtime::Events& events,
            std::string& ran, Index loaned = 0);

  /// The plans that gemm would try. Those that it knows would fail count as refused.
  Explanation explain(const Operands& operands, std::string_view forced);

 private:
  struct Candidate;
  struct Choice;
  using Key = std::tuple<Problem, std::string, Index>;  ///< With the forced plan and scratch limit.

  std::shared_ptr<Choice> choose(const Problem& problem, std::string_view forced, Index loaned);
  std::shared_ptr<Choice> make_choice(const Key& key) const;
  const Plan& run(const Call& call, const runtime::Events& events, Choice& choice);
  /// These two return what stands in the candidate's way, if another plan might get round it.
  std::optional<Error> why_not(const Candidate& candidate) const;
  std::optional<Error> attempt(Candidate& candidate, const Call& call,
                               const runtime::Events& events);
  Kernels prepare(const Plan& plan, const Problem& problem);
  void enqueue(const Plan& plan, const Kernels& kernels, const Call& call,
               const runtime::Events& events);

  runtime::Runtime& runtime_;
  const Tuning tuning_{runtime_.settings.tuning_file, runtime_.facts};
  /// Not on creation, when nobody can be listening yet.
  std::atomic<bool> has_complained_ = false;
  // These are guarded by the runtime's mutex.
  std::map<Key, std::shared_ptr<Choice>> choices_;
  /// What the driver has turned out not to do. No other plan that relies on it is tried, unless
  /// forced.
  std::map<Reliance, Error> disproved_;
};

}  // namespace clgemm::engine
