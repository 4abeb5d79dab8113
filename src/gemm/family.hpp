// What a kernel family offers the planner, and the parts that all families share.
#pragma once

#include "core/device_facts.hpp"
#include "gemm/plan.hpp"
#include "gemm/problem.hpp"
#include "gemm/scheduler.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

namespace clgemm::engine {

/// Parameters that the caller has forced, by name.
using Overrides = std::map<std::string, int, std::less<>>;

struct Offer {
  std::vector<Plan> plans;  ///< Best first.
  std::vector<Refusal> refusals;
};

/// The planner tries them in this order. Within one, costs decide.
enum class Tier { cpu, gpu, last_resort };

/// Each includes those before. For lists, a kernel adds listed_a() and listed_b() to its operands,
/// and finds C by the epilogue. For a taper, it takes k from its job alone.
enum class Batches { strided, listed_too, tapered_too };

struct Family {
  std::string_view name;
  Tier tier;
  Offer (*offer)(const Problem&, const DeviceFacts&, const Overrides&);
  /// Why the planner passes the family over, if it ever does. It can still be forced.
  Reason (*why_unsuited)(const Problem&, const DeviceFacts&) = nullptr;
  Batches batches = Batches::strided;
  /// Whether its kernel heeds all that the scheduler says of groups: a job's rows start and end
  /// anywhere, and it may have none.
  bool takes_groups = false;
  /// Whether it is given a coded problem as it is. Else it gets what rewrites/decode.hpp leaves.
  bool (*decodes)(const Problem&) = nullptr;
  /// Likewise for one that has an operand in panels, which is otherwise copied out of them first.
  bool (*reads_panels)(const Problem&) = nullptr;
};

/// All that families/registry.cpp lists.
std::span<const Family* const> families();
/// Throws Status::plan_refused if there is none.
const Family& family_named(std::string_view name);

template <class Config>
struct Parameter {
  std::string_view name;
  int Config::*member;
  int least = 1;
  int most = 65535;
};

/// For a family that derives some parameters from others.
int overridden(const Overrides& overrides, std::string_view name, int otherwise);

/// Throws Status::plan_refused if an override is not one of `known`.
void check_names(std::string_view family, std::span<const std::string_view> known,
                 const Overrides& overrides);

template <class Config>
Config with_overrides(Config config, const Overrides& overrides) {
  for (const auto& parameter : Config::parameters())
    config.*parameter.member = overridden(overrides, parameter.name, config.*parameter.member);
  return config;
}

template <class Config>
Reason why_refused(const Config& config, const Problem& problem, const DeviceFacts& device) {
  for (const auto& [key, member, least, most] : Config::parameters()) {
    if (config.*member < least)
      return std::string(key) + " must be at least " + std::to_string(least);
    if (config.*member > most) return std::string(key) + " must be at most " + std::to_string(most);
  }
  return why_illegal(config, problem, device);
}

/// Applies the overrides to each candidate, and sorts them into plans and refusals. A Config lists
/// its `parameters()` and `family`, and has why_illegal() and make_plan() beside it.
template <class Config>
Offer make_offer(const std::vector<Config>& candidates, const Problem& problem,
                 const DeviceFacts& device, const Overrides& overrides) {
  std::vector<std::string_view> known;
  for (const auto& parameter : Config::parameters()) known.push_back(parameter.name);
  check_names(Config::family, known, overrides);

  Offer offer;
  std::vector<std::string> seen;
  for (const Config& candidate : candidates) {
    const Config config = with_overrides(candidate, overrides);
    std::string name(Config::family);
    for (const auto& parameter : Config::parameters()) {
      name.append(name == Config::family ? ":" : ",").append(parameter.name);
      name.append("=").append(std::to_string(config.*parameter.member));
    }
    if (std::ranges::find(seen, name) != seen.end()) continue;
    seen.push_back(name);

    if (const Reason reason = why_refused(config, problem, device)) {
      offer.refusals.push_back({name, *reason});
    } else {
      Plan& plan = offer.plans.emplace_back(make_plan(config, problem, device));
      plan.name = plan.program().configuration = name;
    }
  }
  std::ranges::stable_sort(offer.plans, {}, &Plan::cost);
  return offer;
}

/// As an `input`, it makes `input_t` a byte.
inline constexpr Type any_coded_type = Type::q4_0;

/// Element arithmetic on vectors of `width` reals, and the arguments.
runtime::ProgramSource arithmetic_source(Type input, Type output, const DeviceFacts& device,
                                         int width);

/// That, the scheduler and the epilogue. plan_of() adds the scheduler's constants. For a coded
/// problem, `input_t` is `beside_codes`, and with a `width` of 4 or more, formats.cl reads the
/// operands.
runtime::ProgramSource common_source(const Problem& problem, const DeviceFacts& device, int width,
                                     bool c_aligned, Type beside_codes = any_coded_type);

/// A family's kernel, which is called `gemm`.
struct Product {
  runtime::ProgramSource source;
  Schedule schedule;
  runtime::Grid grid;
  bool strides = false;  ///< As in Step.
  Index step_k = 0;      ///< How much of k a job takes at a time, if that is not in the source.
  Extents proof;         ///< The least problem that takes it through all of its loops.
  Reliance reliance = Reliance::none;
  double cost = 0;
};

/// The plan that launches it once, on the call's own matrices.
Plan plan_of(Product product, const Problem& problem);

/// Rules that many configurations have.
Reason unless_multiple(std::string_view name, Index value, std::string_view unit_name, Index unit);
Reason unless_loops_finish(Index k, Index turns_per_step, const DeviceFacts& device);
Reason unless_launchable(const runtime::Grid& grid, Index local_bytes, const DeviceFacts& device);

}  // namespace clgemm::engine
