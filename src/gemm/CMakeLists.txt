clgemm_embed(cl_kernels ${PROJECT_SOURCE_DIR}/cl_kernels/*.cl)
add_library(clgemm_records STATIC nearby.cpp plan_name.cpp problem_json.cpp tuning_file.cpp)
target_link_libraries(clgemm_records PUBLIC clgemm_core nlohmann_json::nlohmann_json)

add_library(
  clgemm_gemm STATIC
  cl_kernels.cpp
  call.cpp
  cpu.cpp
  direct.cpp
  engine.cpp
  family.cpp
  gpu_cost.cpp
  launch.cpp
  log_line.cpp
  mma.cpp
  packed.cpp
  pieces.cpp
  plain.cpp
  planner.cpp
  proof.cpp
  repack.cpp
  rules.cpp
  skinny.cpp
  split_k.cpp
  tensor_cores.cpp
  tiled.cpp
  tuning.cpp
  wgmma.cpp)
target_include_directories(clgemm_gemm SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(clgemm_gemm PUBLIC clgemm_records clgemm_runtime clgemm_reference)
