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

void add_launches(Json& launches, const engine::Plan& plan) {
  const auto add = [&](const char* kernel, const runtime::Grid& grid) {
    launches.push_back(
        {{"kernel", kernel}, {"groups", grid.groups}, {"group_size", grid.group_size}});
  };
  if (plan.repack_a) add("pack", plan.repack_a->grid);
  if (plan.repack_b) add("pack", plan.repack_b->grid);
  if (plan.standby) add("standby", plan.standby->grid);
  add("gemm", plan.grid);
  if (plan.split) add("add_spans", plan.split->grid);
}

Json to_json(const engine::Plan& plan) {
  Json launches = Json::array();
  if (plan.pieces.empty()) add_launches(launches, plan);
  for (const engine::Piece& piece : plan.pieces) add_launches(launches, *piece.plan);
  return {{"name", plan.name},
          {"launches", launches},
          {"scratch_bytes", plan.scratch_bytes},
          {"source", plan.source.text()}};
}

}  // namespace

clgemm_status clgemm_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                          const clgemm_matrix* b, clgemm_scalar beta, const clgemm_matrix* c,
                          const clgemm_gemm_options* options) {
  return guarded([&] {
    const clgemm_gemm_options given = read_options(options);
    auto& [runtime, engine, workshop] = required(handle, "handle");
    const runtime::Events events = api::read_events(given);
    const auto operands =
        api::read_operands(alpha, a, b, beta, c, given, runtime.settings.f32_math);
    std::string& plan = api::thread_texts().plan;
    engine.gemm(operands, api::read_plan(given), events, plan);
    if (runtime.settings.log_calls) print_line(engine::log_line(operands, plan));
  });
}

clgemm_status clgemm_explain_gemm(clgemm_handle handle, clgemm_scalar alpha, const clgemm_matrix* a,
                                  const clgemm_matrix* b, clgemm_scalar beta,
                                  const clgemm_matrix* c, const clgemm_gemm_options* options,
                                  const char** json) {
  return guarded([&] {
    const clgemm_gemm_options given = read_options(options);
    auto& [runtime, engine, workshop] = required(handle, "handle");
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
