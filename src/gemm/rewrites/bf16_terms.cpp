#include "gemm/rewrites/bf16_terms.hpp"

namespace clgemm::engine {
namespace {

/// The copies have taken the scratch.
Offer strict_plans(Problem problem, const DeviceFacts& device) {
  problem.math = F32Math::strict;
  return family_named("tiled").offer(problem, device,
                                     {{"split_k", 1}, {"repack_a", 0}, {"repack_b", 0}});
}

}  // namespace

Reason why_no_standby(const Problem& problem, const DeviceFacts& device) {
  if (problem.math != F32Math::split || !strict_plans(problem, device).plans.empty())
    return std::nullopt;
  return "no strict plan can stand by";
}

void add_standby(Plan& plan, const Problem& problem, const DeviceFacts& device) {
  if (problem.math != F32Math::split) return;
  plan.scratch.push_back({exponents_region, region_alignment, true});
  plan.insert(plan.product(), strict_plans(problem, device).plans.at(0));
}

}  // namespace clgemm::engine
