// The child's side of tune: it builds, verifies and times plans on the device.
#include "cli/device.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "cli/tune/tune.hpp"
#include "core/arithmetic.hpp"
#include "platform/process.hpp"

namespace clgemm::cli::tune {
namespace {

/// With scalars that take the same branches, but cannot drown a wrong sum as NaN or 1e-30 would.
ProductOptions with_telling_scalars(ProductOptions product) {
  for (Scalar* scalar : {&product.alpha, &product.beta})
    if (*scalar != 0.0 && *scalar != 1.0) *scalar = scalar->imag() == 0 ? Scalar(-1) : Scalar(0, 1);
  return product;
}

/// With the longest cut until the product is quick to verify. Their alignment stays.
Extents quick_to_verify(Extents extents) {
  const auto elements = [&] {
    const auto& [m, n, k, batch] = extents;
    return (m * k + k * n + m * n) * batch;
  };
  while (elements() > Index{1} << 20) {
    Index& longest = *std::ranges::max_element(extents);
    longest = aligned_like(longest, longest / 2);
  }
  return extents;
}

/// A little larger or smaller: some aligned alike, some with odd tails.
std::vector<Extents> extents_around(const Extents& centre) {
  const auto step = [&](int axis) { return round_down(centre[axis] / 5, alignment_period); };
  std::vector<Extents> around;
  for (Extents other : std::initializer_list<Extents>{{1, 3, 5, 0},
                                                      {step(0), step(1), step(2), 0},
                                                      {-3, -1, -1, -1},
                                                      {-step(0), -step(1), -step(2), 0},
                                                      {1, 0, alignment_period, 0},
                                                      {0, -1, 0, 0},
                                                      {0, 0, alignment_period, 0}}) {
    for (int axis = 0; axis < 4; ++axis)
      other[axis] = std::max<Index>(centre[axis] + other[axis], 1);
    if (other != centre && std::ranges::count(around, other) == 0) around.push_back(other);
  }
  return around;
}

std::size_t digest_of(const HostMatrix& matrix) {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(matrix.bytes.data()), matrix.bytes.size()});
}

/// A product's data, on the host and on the device.
class LoadedProduct {
 public:
  LoadedProduct(const Device& device, const ProductOptions& options, Index cycle_bytes = 0)
      : device_(device), workload_(device.random_workload(with_telling_scalars(options))) {
    while (std::ssize(copies_) < copies_to_cycle(cycle_bytes, product_.bytes()))
      copies_.emplace_back(device_, workload_);
  }

  void launch(const std::string& plan) {
    buffers_.restore();
    buffers_.call(plan)();
    device_.queue.flush();
    built_.insert(plan);
  }

  void launch_on(const Handle& handle) const { buffers_.call("", product_, handle)(); }

  std::string verify() {
    const Results results = buffers_.results();
    // Most plans sum in the same order as an earlier one, and so give the same bits.
    const std::pair digest(digest_of(results.c), digest_of(results.pre_activation));
    if (right_results_.contains(digest)) return {};
    const auto verdict = diagnosis::judge(workload_.gemm(results), workload_.view_of(results.c));
    if (verdict.right()) {
      right_results_.insert(digest);
      return {};
    }
    return formatted(
        "{} at {} x {} x {}",
        verdict.undecided() ? "undecided" : formatted("{} wrong elements", verdict.wrong),
        product_.m(), product_.n(), product_.k());
  }

  /// Of the result that verify() has just found wrong.
  Json diagnose() const {
    const Results results = buffers_.results();
    Json report{{"product", to_json(product_)}};
    report.update(to_json(diagnosis::examine(workload_.gemm(results), workload_.view_of(results.c)),
                          results.c.type));
    return report;
  }

  /// As many calls again go before the turn, since a device's clock follows the power that the last
  /// plan drew.
  double time(const std::string& plan) {
    constexpr double turn_seconds = 0.02;
    std::vector<std::function<void()>> each(copies_.size());
    std::ranges::transform(copies_, each.begin(), [&](const Buffers& of) { return of.call(plan); });
    const auto time_calls = [&](int calls) {
      const double total = seconds_of([&] {
        for (int i = 0; i < calls; ++i) each[calls_made_++ % each.size()]();
        device_.queue.finish();
      });
      return total / calls;
    };
    if (built_.insert(plan).second) time_calls(1);
    const double first = time_calls(1);
    const int calls = static_cast<int>(std::min(turn_seconds / first, 1000.0));
    if (calls == 0) return first;
    if (calls > 1) time_calls(calls - 1);
    return time_calls(calls);
  }

 private:
  const Device& device_;
  const Workload workload_;
  const Product& product_ = workload_.product;
  std::vector<Buffers> copies_{
      Buffers(device_, workload_)};  ///< Timed calls take turns among them.
  const Buffers buffers_ = copies_.front();
  std::size_t calls_made_ = 0;
  std::set<std::string> built_;
  std::set<std::pair<std::size_t, std::size_t>> right_results_;
};

class TaskRunner {
 public:
  explicit TaskRunner(const ListOptions& options)
      : device_(options), cycle_bytes_(bytes_to_cycle(options, device_, 1)) {
    device_.handle.set_log_callback({});  // All that matters ends up in a verdict.
  }

  Json perform(Task task, const ProductOptions& product, const std::string& plan) {
    switch (task) {
      case Task::open:
        // A handle voices its complaints at its first call.
        device_.explain(make_product({.m = 1, .n = 1, .k = 1}), "");
        return {{"device", device_.facts}, {"complaints", device_.handle.reports()}};
      case Task::explain: {
        Json explanation = device_.explain(make_product(product), plan);
        for (Json& offered : explanation["plans"]) {
          offered.erase("source");
          offered.erase("programs");
        }
        return explanation;
      }
      case Task::load:
        if (loaded_from_ != &product || !loaded_) loaded_.emplace(device_, product, cycle_bytes_);
        loaded_from_ = &product;
        return {};
      case Task::choose: return untuned_plan();
      case Task::launch: loaded_.value().launch(plan); return {};
      case Task::finish: device_.queue.finish(); return {};
      case Task::verify: return loaded_.value().verify();
      case Task::verify_elsewhere: return verify_elsewhere(product, plan);
      case Task::diagnose: return (elsewhere_ ? elsewhere_ : loaded_).value().diagnose();
      case Task::time: return loaded_.value().time(plan);
    }
    return {};
  }

 private:
  std::string untuned_plan() {
    // The handle that explains has read the file already.
    platform::set_environment("CLGEMM_TUNING_FILE", "/dev/null");
    Handle untuned(device_.queue);
    untuned.set_scratch_limit(device_.handle.statistics().scratch_limit);
    loaded_.value().launch_on(untuned);
    device_.queue.finish();
    return last_plan();
  }

  /// A record serves only shapes that run its program, so those are the ones to try. They are small
  /// if the plan allows that.
  std::string verify_elsewhere(const ProductOptions& product, const std::string& plan) {
    constexpr int enough = 3;
    const Json source = device_.source_of(product, plan);
    int verified = 0;
    for (const Extents& centre : {quick_to_verify(extents_of(product)), extents_of(product)}) {
      for (const Extents& extents : extents_around(centre)) {
        const ProductOptions other = resized(product, extents);
        if (verified == enough || device_.source_of(other, plan) != source) continue;
        elsewhere_.emplace(device_, other).launch(plan);
        if (std::string fault = elsewhere_->verify(); !fault.empty()) return fault;
        elsewhere_.reset();
        ++verified;
      }
      if (verified > 0) return {};
    }
    throw Error(Status::plan_refused, "there is no other shape to verify it on");
  }

  Device device_;
  Index cycle_bytes_;
  const ProductOptions* loaded_from_ = nullptr;
  std::optional<LoadedProduct> loaded_;
  std::optional<LoadedProduct> elsewhere_;  ///< Of another shape; kept only if its result is wrong.
};

}  // namespace

Child::Serve task_server(const ListOptions& options, const std::vector<Job>& jobs) {
  return [&, runner = std::shared_ptr<TaskRunner>()](const Json& request) mutable {
    if (!runner) {
      platform::unset_environment("CLGEMM_LOG");  // A line for each call would be timed with it.
      runner = std::make_shared<TaskRunner>(options);
    }
    return runner->perform(request[0], jobs.at(request[1]).options, request[2]);
  };
}

}  // namespace clgemm::cli::tune
