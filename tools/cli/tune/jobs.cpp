#include "cli/tune/jobs.hpp"

#include "cli/product.hpp"

namespace clgemm::cli {
namespace {

/// In less, a job could not build and time a single rival.
constexpr double least_share = 2;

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

std::vector<Job> jobs_of(const ListOptions& options) {
  std::vector<Job> jobs;
  for (const ListedProduct& listed : products_of(options, "tune")) {
    const Product product = make_product(listed.options);
    if (product.flops() == 0 || product.alpha == 0.0)
      throw UsageError("there is nothing to tune: an extent or alpha is 0");
    jobs.push_back(
        {listed, options.log.empty() ? 1 : static_cast<double>(listed.calls) * work_of(product)});
  }
  std::ranges::stable_sort(jobs, std::greater{}, &Job::weight);
  return jobs;
}

double share_of(std::span<const Job> jobs, double seconds) {
  const double room = std::clamp(seconds / least_share, 1.0, static_cast<double>(jobs.size()));
  jobs = jobs.first(static_cast<std::size_t>(room));
  double weight = 0;
  for (const Job& job : jobs) weight += job.weight;
  const auto count = static_cast<double>(jobs.size());
  const double equal = std::min(seconds / 2, 3 * count);
  return equal / count + (seconds - equal) * jobs.front().weight / weight;
}

}  // namespace clgemm::cli
