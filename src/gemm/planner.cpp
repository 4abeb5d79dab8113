#include "gemm/planner.hpp"

#include "core/text.hpp"

#include <charconv>

namespace clgemm::engine {
namespace {

/// In order of preference. Within a tier, costs decide.
const std::array<std::vector<const Family*>, 3> tiers{
    {{&packed_family},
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

Overrides parse_overrides(std::string_view text) {
  Overrides overrides;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    const std::size_t equals = item.find('=');
    const std::string_view digits = equals == std::string_view::npos ? "" : item.substr(equals + 1);
    std::uint16_t value = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value);
    if (failure != std::errc{} || end != digits.end()) {
      throw Error(Status::plan_refused,
                  formatted("\"{}\" is not parameter=number, with a number up to 65535", item));
    }
    overrides[std::string(item.substr(0, equals))] = value;
  }
  return overrides;
}

Offer forced_plans(const Problem& problem, const DeviceFacts& device, std::string_view forced) {
  const std::string_view name = forced.substr(0, forced.find(':'));
  const Family& family = family_named(name);
  forced.remove_prefix(std::min(name.size() + 1, forced.size()));
  Offer offer = family.offer(problem, device, parse_overrides(forced));
  if (offer.plans.empty()) {
    const Refusal& first = offer.refusals.front();
    throw Error(Status::plan_refused, formatted("{} is refused: {}", first.name, first.reason));
  }
  return offer;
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
    const auto preferred = std::ssize(all.plans);
    for (const Family* family : tier) {
      const bool idle = problem.k == 0 && family != &plain_family;
      if (const Reason reason = idle ? "alpha or k is 0" : family->why_unsuited(problem, device)) {
        all.refusals.push_back({std::string(family->name), *reason});
        continue;
      }
      Offer offer = family->offer(problem, device, {});
      std::ranges::move(offer.plans, std::back_inserter(all.plans));
      std::ranges::move(offer.refusals, std::back_inserter(all.refusals));
    }
    std::ranges::stable_sort(all.plans.begin() + preferred, all.plans.end(), {}, &Plan::cost);
  }
  return all;
}

}  // namespace clgemm::engine
