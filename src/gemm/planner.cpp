#include "gemm/planner.hpp"

#include "core/text.hpp"
#include "gemm/feedback/spills.hpp"
#include "gemm/plan_name.hpp"
#include "gemm/rewrites/decode.hpp"
#include "gemm/rewrites/leave_panels.hpp"
#include "gemm/rewrites/split_k.hpp"

#include <map>

namespace clgemm::engine {
namespace {

Reason why_not_this_batch(const Family& family, const Problem& problem) {
  if (problem.listed && family.batches < Batches::listed_too) return "it takes no lists";
  if (problem.taper != 0 && family.batches < Batches::tapered_too) return "it takes no taper";
  if (problem.groups > 0 && !family.takes_groups) return "it takes no groups";
  return std::nullopt;
}

bool needs_decoding(const Family& family, const Problem& problem) {
  return problem.is_coded() && (family.decodes == nullptr || !family.decodes(problem));
}

bool needs_lines(const Family& family, const Problem& problem) {
  return has_panels(problem) && (family.reads_panels == nullptr || !family.reads_panels(problem));
}

Offer offer_of(const Family& family, const Problem& problem, const DeviceFacts& device,
               const Overrides& overrides) {
  if (needs_lines(family, problem)) {
    Offer offer = offer_of(family, out_of_panels(problem), device, overrides);
    for (Plan& plan : offer.plans) leave_panels(plan, problem, device);
    return offer;
  }
  if (!needs_decoding(family, problem)) return family.offer(problem, device, overrides);
  Offer offer = family.offer(decoded(problem), device, overrides);
  for (Plan& plan : offer.plans) decode(plan, problem, device);
  return offer;
}

Offer forced_plans(const Problem& problem, const DeviceFacts& device, std::string_view forced) {
  const PlanName name = PlanName::parse(forced);
  Overrides overrides;
  for (const auto& [parameter, value] : name.settings) overrides[parameter] = value;
  const Family& family = family_named(name.family);
  const Reason unfit = why_not_this_batch(family, problem);
  Offer offer = unfit ? Offer{.refusals = {{std::string(family.name), *unfit}}}
                      : offer_of(family, problem, device, overrides);
  if (offer.plans.empty()) {
    const Refusal& first = offer.refusals.front();
    throw Error(Status::plan_refused, formatted("{} is refused: {}", first.name, first.reason));
  }
  return offer;
}

Reason why_passed_over(const Family& family, const Problem& problem, const DeviceFacts& device) {
  if (problem.k == 0 && family.tier != Tier::last_resort) return "alpha or k is 0";
  if (auto reason = why_not_this_batch(family, problem)) return reason;
  if (family.why_unsuited == nullptr) return std::nullopt;
  if (needs_lines(family, problem)) return why_passed_over(family, out_of_panels(problem), device);
  return family.why_unsuited(
      (needs_decoding(family, problem) ? decoded(problem) : problem).typical(), device);
}

/// Sorts a tier's plans, and keeps the best few. Of the rest it keeps those that could stand in if
/// these fail: the best of each family with and without each reliance, scratch and a split of k,
/// and where that may spill, each that has a smaller share than all before it. Plans on matrix
/// units may never serve, so they take no place among the few.
void keep_best(std::vector<Plan>& plans, bool may_spill) {
  constexpr std::size_t few = 8;
  std::ranges::stable_sort(plans, {}, &Plan::cost);
  std::map<std::tuple<std::string, Reliance, bool, bool>, double> least_shares;
  std::size_t counted = 0;
  std::vector<Plan> kept;
  for (Plan& plan : plans) {
    const Build build = Build::of(plan);
    const Reliance reliance = plan.program().reliance;
    const auto [least, is_first] = least_shares.try_emplace(
        {build.family, reliance, plan.scratch.empty(), splits_k(plan)}, build.share);
    const bool is_smaller = may_spill && build.share < least->second;
    if (is_smaller) least->second = build.share;
    if (!is_first && !is_smaller && counted >= few) continue;
    if (reliance != Reliance::matrix_units) ++counted;
    kept.push_back(std::move(plan));
  }
  plans = std::move(kept);
}

}  // namespace

Offer make_plans(const Problem& problem, const DeviceFacts& device, std::string_view forced) {
  // Without a product, only the epilogue is left. A forced plan must still make sense.
  if (problem.k == 0 && !forced.empty()) {
    Problem with_product = problem;
    with_product.k = problem.math == F32Math::split || problem.is_coded() ? least_k_for_terms : 1;
    with_product.a.form = with_product.b.form = {.along_k = true, .aligned = true, .pitched = true};
    forced_plans(with_product, device, forced);
  } else if (!forced.empty()) {
    return forced_plans(problem, device, forced);
  }

  Offer all;
  for (const Tier tier : {Tier::cpu, Tier::gpu, Tier::last_resort}) {
    std::vector<Plan> plans;
    for (const Family* family : families()) {
      if (family->tier != tier) continue;
      if (const Reason reason = why_passed_over(*family, problem, device)) {
        all.refusals.push_back({std::string(family->name), *reason});
        continue;
      }
      Offer offer = offer_of(*family, problem, device, {});
      std::ranges::move(offer.plans, std::back_inserter(plans));
      std::ranges::move(offer.refusals, std::back_inserter(all.refusals));
    }
    keep_best(plans, takes_feedback(device));
    std::ranges::move(plans, std::back_inserter(all.plans));
  }
  return all;
}

}  // namespace clgemm::engine
