#include "gemm/planner.hpp"

#include "core/text.hpp"
#include "gemm/plan_name.hpp"

#include <set>

namespace clgemm::engine {
namespace {

/// In order of preference. Within a tier, costs decide.
const std::array<std::vector<const Family*>, 3> tiers{
    {{&packed_family, &direct_family},
     {&wgmma_family, &mma_family, &skinny_family, &tiled_family},
     {&plain_family}}};

const Family& family_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (const auto& tier : tiers) {
    for (const Family* family : tier) {
      if (family->name == name) return *family;
      known.push_back(family->name);
    }
  }
  throw Error(Status::plan_refused, formatted("there is no kernel family \"{}\"; there are {}",
                                              name, joined(known, ", ")));
}

Offer forced_plans(const Problem& problem, const DeviceFacts& device, std::string_view forced) {
  const PlanName name = PlanName::parse(forced);
  Overrides overrides;
  for (const auto& [parameter, value] : name.settings) overrides[parameter] = value;
  Offer offer = family_named(name.family).offer(problem, device, overrides);
  if (offer.plans.empty()) {
    const Refusal& first = offer.refusals.front();
    throw Error(Status::plan_refused, formatted("{} is refused: {}", first.name, first.reason));
  }
  return offer;
}

/// Sorts a tier's plans, and keeps the best few. Of the rest it keeps those that could stand in if
/// these fail: the best of each family with and without each reliance, scratch and a split of k.
void keep_best(std::vector<Plan>& plans) {
  constexpr std::size_t few = 8;
  std::ranges::stable_sort(plans, {}, &Plan::cost);
  std::set<std::tuple<std::string, Reliance, bool, bool>> kinds;
  std::vector<Plan> kept;
  for (Plan& plan : plans) {
    const std::string family = PlanName::parse(plan.name).family;
    if (kinds.emplace(family, plan.reliance, plan.scratch_bytes > 0, plan.split.has_value())
            .second ||
        kept.size() < few)
      kept.push_back(std::move(plan));
  }
  plans = std::move(kept);
}

}  // namespace

Offer make_plans(const Problem& problem, const DeviceFacts& device, std::string_view forced) {
  // Without a product, only the epilogue is left. A forced plan must still make sense.
  if (problem.k == 0 && !forced.empty()) {
    Problem with_product = problem;
    with_product.k = problem.math == F32Math::split ? least_split_k : 1;
    with_product.a = with_product.b = {.along_k = true, .aligned = true, .pitched = true};
    forced_plans(with_product, device, forced);
  } else if (!forced.empty()) {
    return forced_plans(problem, device, forced);
  }

  Offer all;
  for (const auto& tier : tiers) {
    std::vector<Plan> plans;
    for (const Family* family : tier) {
      const bool idle = problem.k == 0 && family != &plain_family;
      if (const Reason reason = idle ? "alpha or k is 0" : family->why_unsuited(problem, device)) {
        all.refusals.push_back({std::string(family->name), *reason});
        continue;
      }
      Offer offer = family->offer(problem, device, {});
      std::ranges::move(offer.plans, std::back_inserter(plans));
      std::ranges::move(offer.refusals, std::back_inserter(all.refusals));
    }
    keep_best(plans);
    std::ranges::move(plans, std::back_inserter(all.plans));
  }
  return all;
}

bool is_for_cpus(std::string_view family) {
  return std::ranges::count(tiers[0], &family_named(family)) > 0;
}

void keep_bits_without_scratch(Offer& offer) {
  std::vector<Plan>& plans = offer.plans;
  for (const Plan& plan : plans) {
    if (plan.split)
      offer.refusals.push_back({plan.name, "on an out-of-order queue, k is split only if forced"});
  }
  std::erase_if(plans, [](const Plan& plan) { return plan.split.has_value(); });
  for (auto plan = plans.begin(); plan != plans.end(); ++plan) {
    if (plan->scratch_bytes == 0 || plan->summation == Summation::own) continue;
    const Summation summation = plan->summation;
    const auto twin = std::find_if(plan, plans.end(), [&](const Plan& other) {
      return other.summation == summation && other.scratch_bytes == 0;
    });
    if (twin == plans.end()) continue;
    // What sums alike keeps its order, up to the twin.
    std::stable_partition(plan, twin + 1,
                          [&](const Plan& other) { return other.summation == summation; });
  }
}

}  // namespace clgemm::engine
