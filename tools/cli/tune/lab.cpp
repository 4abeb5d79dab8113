#include "cli/tune/lab.hpp"

#include "cli/device.hpp"
#include "cli/report.hpp"
#include "cli/timing.hpp"
#include "cli/tune/other_shapes.hpp"
#include "core/text.hpp"
#include "platform/process.hpp"

#include <set>

namespace clgemm::cli {
namespace {

/// With scalars that take the same branches, but cannot drown a wrong sum as NaN or 1e-30 would.
ProductOptions with_telling_scalars(ProductOptions options) {
  const auto replace = [](Scalar& scalar) {
    if (scalar != 0.0 && scalar != 1.0) scalar = scalar.imag() == 0 ? Scalar(-1) : Scalar(0, 1);
  };
  replace(options.alpha);
  replace(options.beta);
  return options;
}

/// A product's data, on the host and on the device.
class Specimen {
 public:
  Specimen(const Device& device, const ProductOptions& options)
      : queue_(device.queue),
        workload_(make_workload(with_telling_scalars(options),
                                [&](const Product& made) { device.check(made, {}); })),
        buffers_(device, workload_) {}

  void launch(const std::string& plan) {
    queue_.enqueueWriteBuffer(buffers_.c, CL_TRUE, 0, workload_.c.bytes.size(),
                              workload_.c.bytes.data());
    Gemm(buffers_, workload_.product, plan).enqueue();
    queue_.flush();
    built_.insert(plan);
  }

  std::string verify() {
    const HostMatrix result = buffers_.result();
    // Most plans sum in the same order as an earlier one, and so give the same bits.
    const std::size_t digest = std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(result.bytes.data()), result.bytes.size()});
    if (!right_results_.contains(digest)) {
      const Product& product = workload_.product;
      const auto verdict = diagnosis::judge(workload_.gemm(product), workload_.view_of(result));
      if (!verdict.right()) {
        return formatted(
            "{} at {} x {} x {}",
            verdict.undecided() ? "undecided" : formatted("{} wrong elements", verdict.wrong),
            product.m(), product.n(), product.k());
      }
      right_results_.insert(digest);
    }
    return {};
  }

  /// Of the result that verify() has just found wrong.
  Json diagnose() const {
    const Product& product = workload_.product;
    const HostMatrix result = buffers_.result();
    Json report{{"product", to_json(product)}};
    report.update(to_json(diagnosis::examine(workload_.gemm(product), workload_.view_of(result)),
                          result.type));
    return report;
  }

  /// As many calls again go before the turn, since a device's clock follows the power that the last
  /// plan drew.
  double time(const std::string& plan) {
    constexpr double turn_seconds = 0.02;
    const Gemm call(buffers_, workload_.product, plan);
    const auto time_calls = [&](int calls) {
      const double total = seconds_of([&] {
        for (int i = 0; i < calls; ++i) call.enqueue();
        queue_.finish();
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
  const cl::CommandQueue& queue_;
  const Workload workload_;
  const Buffers buffers_;
  std::set<std::string> built_;
  std::set<std::size_t> right_results_;
};

/// Does the tasks, in the child.
class Technician {
 public:
  Technician(const Options& options, const std::vector<ProductOptions>& products)
      : device_(options), products_(products) {
    // All that matters ends up in a verdict.
    device_.handle.set_log_callback({});
  }

  Json perform(Task task, std::size_t number, const std::string& plan) {
    const ProductOptions& product = products_.at(number);
    switch (task) {
      case Task::open: return open();
      case Task::explain: return explain(product, plan);
      case Task::load:
        if (loaded_ != number || !specimen_) specimen_.emplace(device_, product);
        loaded_ = number;
        return {};
      case Task::launch: specimen_.value().launch(plan); return {};
      case Task::finish: device_.queue.finish(); return {};
      case Task::verify: return specimen_.value().verify();
      case Task::verify_elsewhere: return verify_elsewhere(product, plan);
      case Task::diagnose: return (elsewhere_ ? elsewhere_ : specimen_).value().diagnose();
      case Task::time: return specimen_.value().time(plan);
    }
    return {};
  }

 private:
  Json open() const {
    // A handle voices its complaints at its first call.
    device_.explain(make_product({.m = 1, .n = 1, .k = 1}), "");
    return {{"device", device_.facts}, {"complaints", device_.handle.reports()}};
  }

  Json explain(const ProductOptions& product, const std::string& plan) const {
    Json explanation = device_.explain(make_product(product), plan);
    for (Json& offered : explanation["plans"]) offered.erase("source");
    return explanation;
  }

  /// Nothing, if the plan is illegal there.
  Json program_of(const ProductOptions& product, const std::string& plan) const {
    try {
      return device_.explain(make_product(product), plan)["plans"][0]["source"];
    } catch (const Error&) {
      return {};
    }
  }

  /// A record serves only shapes that run its program, so those are the ones to try. They are small
  /// if the plan allows that.
  std::string verify_elsewhere(const ProductOptions& product, const std::string& plan) {
    constexpr int enough = 3;
    const Json program = program_of(product, plan);
    int verified = 0;
    for (const ProductOptions& centre : {shrunk(product), product}) {
      for (const ProductOptions& other : shapes_around(centre)) {
        if (verified == enough || program_of(other, plan) != program) continue;
        Specimen& specimen = elsewhere_.emplace(device_, other);
        specimen.launch(plan);
        if (std::string fault = specimen.verify(); !fault.empty()) return fault;
        elsewhere_.reset();
        ++verified;
      }
      if (verified > 0) return {};
    }
    throw Error(Status::plan_refused, "there is no other shape to verify it on");
  }

  Device device_;
  const std::vector<ProductOptions>& products_;
  std::optional<Specimen> specimen_;
  std::optional<Specimen> elsewhere_;  ///< Of another shape; kept only if its result is wrong.
  std::size_t loaded_ = 0;
};

Child::Serve server(const Options& options, const std::vector<ProductOptions>& products) {
  return [&, technician = std::shared_ptr<Technician>()](const Json& request) mutable {
    if (!technician) {
      // A line for each call would be timed along with it.
      platform::unset_environment("CLGEMM_LOG");
      technician = std::make_shared<Technician>(options, products);
    }
    return technician->perform(request["task"], request["product"], request["plan"]);
  };
}

}  // namespace

Lab::Lab(const Options& options, const std::vector<ProductOptions>& products, Budget& budget)
    : child_(server(options, products), budget) {}

Json Lab::ask(Task task, std::size_t product, const std::string& plan, double limit) {
  return child_.ask({{"task", task}, {"product", product}, {"plan", plan}}, limit);
}

}  // namespace clgemm::cli
