file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl_kernels/*.cl)
set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/cl_kernels.hpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${kernel_sources}" -DOUTPUT=${embedded} -P ${embed}
  DEPENDS ${kernel_sources} ${embed}
  COMMENT "Embedding the OpenCL C sources"
  VERBATIM)

# What the tuner shares with the library. It needs no device.
add_library(clgemm_records STATIC plan_name.cpp tuning_file.cpp)
target_link_libraries(clgemm_records PUBLIC clgemm_core nlohmann_json::nlohmann_json)

add_library(
  clgemm_gemm STATIC
  ${embedded}
  call.cpp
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
  skinny.cpp
  split_k.cpp
  tensor_cores.cpp
  tiled.cpp
  tuning.cpp
  wgmma.cpp)
target_include_directories(clgemm_gemm SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(clgemm_gemm PUBLIC clgemm_records clgemm_runtime clgemm_reference)
