#include "cli/tune/jobs.hpp"

#include "cli/call_log.hpp"
#include "cli/product.hpp"

namespace clgemm::cli {
namespace {

Job job_for(const ProductOptions& options) {
  const Product product = make_product(options);
  if (product.flops() == 0 || product.alpha == 0.0)
    throw UsageError("there is nothing to tune: an extent or alpha is 0");
  return {formatted("{}x{}x{}", product.m(), product.n(), product.k()), options};
}

/// In proportion to its time, roughly: a byte from memory costs as much as many operations.
double work_of(const Product& product) {
  double work = product.flops();
  for (const Operand& operand : {product.a, product.b, product.c}) {
    const Layout& at = operand.layout;
    work += 16.0 * size_of(operand.type) * static_cast<double>(at.rows * at.cols) *
            static_cast<double>(at.batch_stride == 0 ? 1 : at.batch);
  }
  return work;
}

}  // namespace

std::vector<Job> jobs_of(const std::string& log, const ShapeOptions& shapes,
                         const ProductOptions& product) {
  std::vector<Job> jobs;
  if (!log.empty()) {
    for (const auto& [logged, calls] : read_call_log(log)) {
      Job& job = jobs.emplace_back(job_for(logged));
      job.calls = calls;
      job.weight = static_cast<double>(calls) * work_of(make_product(logged));
    }
  } else if (shapes.given()) {
    for (const Shape& shape : shapes.read())
      jobs.emplace_back(job_for(shape.applied_to(product))).name = shape.name;
  } else if (product.m || product.n || product.k) {
    jobs.push_back(job_for(product));
  } else {
    throw UsageError("say what to tune: -m, -n and -k, or --shapes, --suite or --log");
  }
  std::ranges::stable_sort(jobs, std::greater{}, &Job::weight);
  return jobs;
}

double share_of(std::span<const Job> jobs, double seconds) {
  double weight = 0;
  for (const Job& job : jobs) weight += job.weight;
  const auto count = static_cast<double>(jobs.size());
  const double equal = std::min(seconds / 2, 3 * count);
  return equal / count + (seconds - equal) * jobs.front().weight / weight;
}

}  // namespace clgemm::cli
