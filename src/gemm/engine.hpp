// GEMM on one device: validate, plan, and list the steps of the best plan that can run.
#pragma once

#include "gemm/call.hpp"
#include "gemm/family.hpp"
#include "gemm/feedback/feedback.hpp"
#include "gemm/tuning/tuning.hpp"
#include "runtime/step_list.hpp"

#include <atomic>
#include <map>
#include <memory>

namespace clgemm::engine {

struct Explanation {
  std::optional<Problem> problem;  ///< Nothing, if C would stay as it is.
  Offer offer;
  const Record* record = nullptr;  ///< If the first plan comes from tuning. The model's all follow.
  Advice advice;
};

class Engine {
 public:
  explicit Engine(runtime::Runtime& runtime) : runtime_(runtime) {}

  /// Adds the product to `list`, and returns its plan, or null if there is nothing to do. It leaves
  /// alone the first `workspace` bytes of the scratch.
  std::shared_ptr<const Plan> gemm(runtime::StepList& list, const Operands& operands,
                                   std::string_view forced, Index workspace = 0,
                                   Buffers buffers = Buffers::required);

  /// The plans that gemm would try. Those that it knows would fail count as refused. It builds
  /// and runs nothing.
  Explanation explain(const Operands& operands, std::string_view forced);

 private:
  struct Candidate;
  struct Choice;
  using Key = std::tuple<Problem, std::string, Index>;  ///< With the forced plan and scratch limit.

  /// Feedback may build kernels through `list`, if there is one.
  std::shared_ptr<Choice> choose(Key key, runtime::StepList* list);
  std::shared_ptr<Choice> make_choice(const Key& key, runtime::StepList* list);
  /// These two return what stands in the candidate's way, if another plan might get round it.
  std::optional<Error> why_not(const Candidate& candidate);
  std::optional<Error> try_to_list(Candidate& candidate, const Call& call, Index scratch_start,
                                   runtime::StepList& list);

  runtime::Runtime& runtime_;
  const Tuning tuning_{runtime_.settings.tuning_file, runtime_.facts};
  Feedback feedback_{runtime_};
  /// Not on creation, when nobody can be listening yet.
  std::atomic<bool> has_complained_ = false;
  std::mutex mutex_;  ///< Guards the rest, and what has become of each candidate.
  std::map<Key, std::shared_ptr<Choice>> choices_;
  /// What the driver has turned out not to do. No other plan that relies on it is tried, unless
  /// forced.
  std::map<Reliance, Error> disproved_;
};

}  // namespace clgemm::engine
