add_library(
  clgemm_runtime STATIC
  chain.cpp
  compiler.cpp
  devices.cpp
  disk_cache.cpp
  executor.cpp
  findings.cpp
  instructions.cpp
  log.cpp
  opencl.cpp
  operand.cpp
  private_memory.cpp
  program_source.cpp
  programs.cpp
  ptx_edit.cpp
  report.cpp
  scratch.cpp
  settings.cpp
  step_list.cpp
  stopwatch.cpp
  trial.cpp
  vendors.cpp)
target_link_libraries(clgemm_runtime PUBLIC clgemm_core clgemm_opencl Threads::Threads)
