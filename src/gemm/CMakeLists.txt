clgemm_embed(cl_kernels ${PROJECT_SOURCE_DIR}/cl_kernels/*/*.cl)

add_library(clgemm_records STATIC facts_json.cpp plan_name.cpp tuning/nearby.cpp
                                  tuning/problem_json.cpp tuning/tuning_file.cpp)
target_link_libraries(clgemm_records PUBLIC clgemm_core nlohmann_json::nlohmann_json)

file(GLOB families CONFIGURE_DEPENDS families/*/*.cpp)
add_library(
  clgemm_gemm STATIC
  cl_kernels.cpp
  ahead.cpp
  arrangement.cpp
  bind.cpp
  call.cpp
  conversion.cpp
  cost.cpp
  engine.cpp
  family.cpp
  families/registry.cpp
  feedback/entrant.cpp
  feedback/feedback.cpp
  feedback/race.cpp
  feedback/size_class.cpp
  feedback/spills.cpp
  feedback/stand_in.cpp
  hardware.cpp
  list.cpp
  log_line.cpp
  plan.cpp
  planner.cpp
  prepare.cpp
  proof.cpp
  rewrites/bf16_terms.cpp
  rewrites/cut_to_fit.cpp
  rewrites/decode.cpp
  rewrites/leave_panels.cpp
  rewrites/repack.cpp
  rewrites/reshape.cpp
  rewrites/split_k.cpp
  rules.cpp
  scheduler.cpp
  tuning/tuning.cpp
  ${families})
target_include_directories(clgemm_gemm SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(clgemm_gemm PUBLIC clgemm_records clgemm_runtime clgemm_reference)
