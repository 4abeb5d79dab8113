#include "api/arguments.hpp"
#include "api/json.hpp"
#include "api/public_view.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "gemm/ahead.hpp"
#include "gemm/facts_json.hpp"
#include "gemm/log_line.hpp"
#include "gemm/planner.hpp"
#include "gemm/prepare.hpp"
#include "gemm/rewrites/cut_to_fit.hpp"

#include <utility>

using namespace clgemm;
using api::guarded;
using api::Json;
using api::required;

namespace {

clgemm_gemm_options read_options(const clgemm_gemm_options* options) {
  return api::read_options<offsetof(clgemm_gemm_options, a_scales),
                           offsetof(clgemm_gemm_options, group_offsets) + sizeof(void*)>(
      options, "clgemm_gemm_options");
}

Json to_json(const engine::Plan& plan, const std::string& build_options) {
  Json launches = Json::array();
  for (const engine::Step& step : plan.steps) {
    launches.push_back(
        {{"kernel",
          step.program > 0 && step.kernel == std::string_view("gemm") ? "standby" : step.kernel},
         {"program", step.program},
         {"groups", step.grid.groups},
         {"group_size", step.grid.group_size}});
  }
  Json programs = Json::array();
  for (const engine::Program& program : plan.programs) {
    programs.push_back({{"name", program.configuration},
                        {"options", build_options + program.source.options()},
                        {"source", program.source.text()}});
  }
  return {{"name", plan.name},
          {"launches", launches},
          {"scratch_bytes", plan.scratch_bytes()},
          {"source", programs[0]["source"]},
          {"programs", programs}};
}

Json to_json(const engine::Explanation& explanation, const DeviceFacts& device,
             const runtime::Settings& settings) {
  const auto& [problem, offer, record, advice] = explanation;
  Json plans = Json::array();
  Json declined = Json::array();
  for (const engine::Plan& plan : offer.plans)
    plans.push_back(to_json(plan, runtime::build_options(device, settings)));
  if (record != nullptr) plans[0]["tuned_for"] = engine::describe(record->problem)["size"];
  for (const auto& [name, reason] : offer.refusals)
    declined.push_back({{"name", name}, {"reason", reason}});
  return {{"plans", plans},
          {"declined", declined},
          {"feedback", advice.remark.empty() ? Json() : Json(advice.remark)},
          {"settled", advice.is_final},
          {"problem", problem ? engine::describe(*problem) : Json()},
          {"tuning_file", settings.tuning_file.string()},
          {"device", Json::parse(engine::write_facts(device))}};
}

/// What the cost models alone would choose, on a new handle.
engine::Explanation explain_for(const DeviceFacts& device, const engine::Operands& operands,
                                std::string_view forced) {
  const std::optional<engine::Call> call = engine::validate(operands, device);
  if (!call) return {};
  engine::Offer offer = engine::make_plans(call->problem, device, forced);
  const Index limit = runtime::most_scratch(device);
  for (engine::Plan& plan : std::exchange(offer.plans, {})) {
    engine::cut_to_fit(plan, call->problem, device, limit);
    if (plan.scratch_bytes() <= limit) {
      offer.plans.push_back(std::move(plan));
    } else {
      offer.refusals.push_back(
          {plan.name, formatted("{} needs {} bytes of scratch; the limit is {}", plan.name,
                                plan.scratch_bytes(), limit)});
    }
  }
  if (offer.plans.empty()) {
    throw Error(forced.empty() ? Status::unsupported : Status::plan_refused,
                "no plan can run: " + offer.refusals.back().reason);
  }
  if (!forced.empty() || !engine::takes_feedback(device)) return {call->problem, std::move(offer)};
  const char* remark =
      "on the device, spills and a race decide; matrix units serve only if they win";
  return {call->problem, std::move(offer), nullptr, {remark, false}};
}

const char* kept(const Json& explanation) {
  return (api::thread_texts().explanation = api::to_text(explanation)).c_str();
}

}  // namespace

clgemm_status clgemm_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                          const clgemm_gemm_options* options) {
  return guarded([&] {
    const clgemm_gemm_options given = read_options(options);
    clgemm_handle_s& own = required(handle, "handle");
    const runtime::Settings& settings = own.runtime.settings;
    const runtime::Events events = api::read_events(given);
    const auto operands = api::read_operands(alpha, a, b, beta, c, given, settings.f32_math);
    std::shared_ptr<const engine::Plan> plan;
    own.executor.run(events, "C", [&](runtime::StepList& list) {
      plan = own.engine.gemm(list, operands, api::read_plan(given));
    });
    std::string& name = api::thread_texts().plan;
    name = plan != nullptr ? std::string_view(plan->name) : "none";
    if (settings.log_calls) print_line(engine::log_line(operands, name));
  });
}

clgemm_status clgemm_explain_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                                  const clgemm_matrix* b, clgemm_scalar beta,
                                  const clgemm_matrix* c, const clgemm_gemm_options* options,
                                  const char** json) {
  return guarded([&] {
    const clgemm_gemm_options given = read_options(options);
    auto& [runtime, executor, engine] = required(handle, "handle");
    const auto operands =
        api::read_operands(alpha, a, b, beta, c, given, runtime.settings.f32_math);
    required(json, "json") = kept(
        to_json(engine.explain(operands, api::read_plan(given)), runtime.facts, runtime.settings));
  });
}

clgemm_status clgemm_explain_gemm_for(const char* facts, clgemm_scalar alpha,
                                      const clgemm_matrix* a, const clgemm_matrix* b,
                                      clgemm_scalar beta, const clgemm_matrix* c,
                                      const clgemm_gemm_options* options, const char** json) {
  return guarded([&] {
    const clgemm_gemm_options given = read_options(options);
    const DeviceFacts device = engine::read_facts(&required(facts, "facts"));
    api::require_usable(device);
    runtime::Settings settings = runtime::Settings::from_environment();
    settings.tuning_file.clear();
    const auto operands = api::read_operands(alpha, a, b, beta, c, given, settings.f32_math);
    required(json, "json") =
        kept(to_json(explain_for(device, operands, api::read_plan(given)), device, settings));
  });
}

const char* clgemm_last_plan() {
  const char* name = "";
  guarded([&] { name = api::thread_texts().plan.c_str(); });
  return name;
}

clgemm_status clgemm_build_ahead(clgemm_handle handle, size_t count,
                                 const clgemm_gemm_call* calls) {
  return guarded([&] {
    clgemm_handle_s& own = required(handle, "handle");
    if (count > 0) required(calls, "calls");
    engine::build_ahead(own.engine, own.executor, own.runtime.facts, count, [&](std::size_t i) {
      const auto& [alpha, a, b, beta, c, options] = calls[i];
      const clgemm_gemm_options given = read_options(options);
      return engine::Foreseen{
          api::read_operands(alpha, a, b, beta, c, given, own.runtime.settings.f32_math),
          api::read_plan(given)};
    });
  });
}

clgemm_status clgemm_prepare_weights(clgemm_handle handle, const clgemm_matrix* b,
                                     clgemm_type activations, const clgemm_gemm_options* options,
                                     clgemm_matrix* prepared) {
  return guarded([&] {
    const clgemm_gemm_options given = read_options(options);
    clgemm_handle_s& own = required(handle, "handle");
    clgemm_matrix& result = required(prepared, "prepared");
    const runtime::Events events = api::read_events(given);
    const runtime::View weights = api::read_plain_view(b, "B");
    const engine::Use use{static_cast<Type>(activations), given.b_scales.values != nullptr,
                          api::read_math(given, own.runtime.settings.f32_math)};
    auto [buffer, copy] = engine::make_room_for(weights, use, own.runtime);
    own.executor.run(events, "the prepared weights",
                     [&](runtime::StepList& list) { engine::prepare(list, weights, copy); });
    result = public_view(std::exchange(buffer(), nullptr), copy.type, copy.layout, copy.conjugate);
    if (copy.in_panels) result.flags |= CLGEMM_PANELS;
  });
}
