#include "api/arguments.hpp"
#include "api/json.hpp"
#include "core/log.hpp"
#include "gemm/log_line.hpp"

using namespace clgemm;
using api::guarded;
using api::Json;
using api::required;

namespace {

clgemm_gemm_options read_options(const clgemm_gemm_options* options) {
  return api::read_options<offsetof(clgemm_gemm_options, f32_math) + sizeof(int32_t)>(
      options, "clgemm_gemm_options");
}

Json to_json(const engine::Plan& plan) {
  Json launches = Json::array();
  for (const engine::Step& step : plan.steps) {
    launches.push_back({{"kernel", step.program == 0 ? step.kernel : "standby"},
                        {"groups", step.grid.groups},
                        {"group_size", step.grid.group_size}});
  }
  return {{"name", plan.name},
          {"launches", launches},
          {"scratch_bytes", plan.scratch_bytes()},
          {"source", plan.program().source.text()}};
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
    const auto [problem, offer, record] =
        engine.explain(api::read_operands(alpha, a, b, beta, c, given, runtime.settings.f32_math),
                       api::read_plan(given));
    Json plans = Json::array();
    Json declined = Json::array();
    for (const engine::Plan& plan : offer.plans) plans.push_back(to_json(plan));
    if (record != nullptr) plans[0]["tuned_for"] = engine::describe(record->problem)["size"];
    for (const auto& [name, reason] : offer.refusals)
      declined.push_back({{"name", name}, {"reason", reason}});
    std::string& text = api::thread_texts().explanation;
    text = api::to_text({{"plans", plans},
                         {"declined", declined},
                         {"problem", problem ? engine::describe(*problem) : Json()},
                         {"tuning_file", runtime.settings.tuning_file.string()}});
    required(json, "json") = text.c_str();
  });
}

const char* clgemm_last_plan() {
  const char* name = "";
  guarded([&] { name = api::thread_texts().plan.c_str(); });
  return name;
}
