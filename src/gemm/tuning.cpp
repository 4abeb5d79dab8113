#include "gemm/tuning.hpp"

#include "core/text.hpp"
#include "gemm/plan_name.hpp"
#include "gemm/planner.hpp"

namespace clgemm::engine {
namespace {

/// By how much each extent of a nearby problem may differ.
constexpr double reach = 1.25;

/// What two problems must have in common, whatever their sizes and alignment.
auto kind_of(const Problem& problem) {
  return std::tie(problem.input, problem.output, problem.math, problem.bias, problem.activation,
                  problem.a.along_k, problem.a.shared, problem.b.along_k, problem.b.shared);
}

/// From 1 up, and nothing unless the problems are nearby.
std::optional<double> distance(const Problem& x, const Problem& y) {
  if (kind_of(x) != kind_of(y)) return std::nullopt;
  double product = 1;
  for (Index Problem::*extent : {&Problem::m, &Problem::n, &Problem::k, &Problem::batch}) {
    const auto less = static_cast<double>(std::min(x.*extent, y.*extent));
    const auto more = static_cast<double>(std::max(x.*extent, y.*extent));
    if (more > reach * less) return std::nullopt;
    product *= more / less;
  }
  return product;
}

bool are_aligned_alike(const Problem& x, const Problem& y) {
  return std::tie(x.a, x.b, x.c) == std::tie(y.a, y.b, y.c);
}

}  // namespace

Tuning::Tuning(const std::filesystem::path& file, const DeviceFacts& device) : device_(device) {
  TuningFile::Contents contents;
  try {
    contents = TuningFile(file).read({device.name, device.platform, device.compute_units});
  } catch (const std::runtime_error& error) {
    contents.complaints.emplace_back(error.what());
  }
  for (const Record& record : contents.records) {
    const Problem& problem = record.problem;
    try {
      plan_for(record, problem);
      records_.push_back(record);
    } catch (const Error& error) {
      illegal_.push_back({problem, {record.plan, formatted("from tuning, but {}", error.what())}});
      contents.complaints.push_back(formatted(
          "the entry for {} {} x {} x {} in the tuning file {}: {}", name_of(problem.input),
          problem.m, problem.n, problem.k, file.string(), error.what()));
    }
  }
  std::ranges::reverse(records_);
  for (const std::string& complaint : contents.complaints)
    complaints_.push_back(complaint + "; it is ignored");
}

const Record* Tuning::advise(const Problem& problem, Offer& offer) const {
  for (const auto& [recorded, refusal] : illegal_) {
    if (distance(recorded, problem)) offer.refusals.push_back(refusal);
  }
  const Record* nearest = nullptr;
  std::pair<double, bool> least;
  for (const Record& record : records_) {
    const std::optional<double> away = distance(record.problem, problem);
    if (!away) continue;
    const std::pair rank(*away, !are_aligned_alike(record.problem, problem));
    if ((nearest == nullptr || rank < least) && applies(record, problem)) {
      nearest = &record;
      least = rank;
    }
  }
  if (nearest == nullptr) return nullptr;

  // Where the model won, it is trusted with the neighbours too.
  if (nearest->plan == nearest->model_plan && least.first > 1 &&
      (offer.plans.empty() || offer.plans.front().name != nearest->plan))
    return nullptr;
  try {
    offer.plans.insert(offer.plans.begin(), plan_for(*nearest, problem));
    return nearest;
  } catch (const Error& error) {
    offer.refusals.push_back({nearest->plan, formatted("from tuning, but {}", error.what())});
    return nullptr;
  }
}

Plan Tuning::plan_for(const Record& record, const Problem& problem) const {
  const std::string name = PlanName::parse(record.plan).with_usual_accuracy().text();
  if (name.empty()) throw Error(Status::plan_refused, "it names no plan");
  return make_plans(problem, device_, name).plans.front();
}

/// Alignment counts only where it changes what runs.
bool Tuning::applies(const Record& record, const Problem& problem) const {
  if (are_aligned_alike(record.problem, problem)) return true;
  try {
    const Plan plan = plan_for(record, problem);
    return !plan.repack_a && !plan.repack_b &&
           plan.source == plan_for(record, record.problem).source;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace clgemm::engine
