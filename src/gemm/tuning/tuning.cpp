#include "gemm/tuning/tuning.hpp"

#include "core/printable.hpp"
#include "core/text.hpp"
#include "gemm/plan_name.hpp"
#include "gemm/planner.hpp"
#include "gemm/rewrites/repack.hpp"
#include "gemm/tuning/nearby.hpp"

namespace clgemm::engine {
namespace {

/// Leaves to the planner what suits only the very shape that was tuned: the skew follows the pitch
/// of A, and the cut of a last wave follows the number of tiles that are left over.
Record for_neighbour(Record record) {
  PlanName name = PlanName::parse(record.plan);
  const auto exceeds = [&](std::string_view parameter, int least) {
    const auto found = std::ranges::find(name.settings, parameter, &PlanName::Setting::parameter);
    return found != name.settings.end() && found->value > least;
  };
  std::vector<std::string_view> open{"skew"};
  if (exceeds("split_k", 1) && exceeds("stream_k", 0))
    open.insert(open.end(), {"split_k", "stream_k", "fix_up"});
  std::erase_if(name.settings, [&](const PlanName::Setting& setting) {
    return std::ranges::count(open, setting.parameter) > 0;
  });
  record.plan = name.text();
  return record;
}

}  // namespace

Tuning::Tuning(const std::filesystem::path& file, const DeviceFacts& device) : device_(device) {
  TuningFile::Contents contents;
  try {
    contents = TuningFile(file).read({device.name, device.platform, device.reported_units});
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
          "the entry for {} {} x {} x {} in the tuning file {}: {}", name_of(problem.a.type),
          problem.m, problem.n, problem.k, file.string(), error.what()));
    }
  }
  std::ranges::reverse(records_);
  for (const std::string& complaint : contents.complaints)
    complaints_.push_back(printable(complaint) + "; it is ignored");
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
  const bool is_neighbour = least.first > 1;
  if (nearest->plan == nearest->model_plan && is_neighbour &&
      (offer.plans.empty() || offer.plans.front().name != nearest->plan))
    return nullptr;
  try {
    offer.plans.insert(offer.plans.begin(),
                       plan_for(is_neighbour ? for_neighbour(*nearest) : *nearest, problem));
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
    return !repacks(plan, Operand::a) && !repacks(plan, Operand::b) &&
           plan.program().source == plan_for(record, record.problem).program().source;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace clgemm::engine
