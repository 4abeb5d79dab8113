clgemm_require(CLI11::CLI11 libcli11-dev CLI11 2)
clgemm_require(PNG::PNG libpng-dev PNG 1.6)
find_path(CLGEMM_FFI_DIR ffi.h DOC "The folder that holds libffi's ffi.h")
find_library(CLGEMM_FFI_LIBRARY ffi DOC "libffi")
if(NOT CLGEMM_FFI_DIR OR NOT CLGEMM_FFI_LIBRARY)
  message(FATAL_ERROR "clgemm-cli needs libffi. Install it (on Debian and Ubuntu: libffi-dev), or "
                      "add its prefix to CMAKE_PREFIX_PATH.")
endif()

clgemm_embed(suites suites/*.csv)
add_executable(
  clgemm-cli
  arguments.cpp
  bench.cpp
  bench/c_function.cpp
  bench/cblas.cpp
  bench/clblast.cpp
  bench/contender.cpp
  bench/cublas.cpp
  bench/cublas_groups.cpp
  bench/cublaslt.cpp
  bench/cuda.cpp
  bench/ggml.cpp
  bench/mkl.cpp
  bench/onednn.cpp
  bench/openblas.cpp
  bench/peer.cpp
  bench/plot.cpp
  bench/product_task.cpp
  bench/products.cpp
  bench/race.cpp
  bench/relay.cpp
  bench/report.cpp
  bench/routine_flags.cpp
  bench/routine_task.cpp
  bench/routines.cpp
  cache.cpp
  call_log.cpp
  check.cpp
  check/arithmetic.cpp
  check/judge.cpp
  check/printing.cpp
  child.cpp
  device.cpp
  devices.cpp
  drawn_shapes.cpp
  failure.cpp
  file_bits.cpp
  file_codes.cpp
  file_range.cpp
  file_scales.cpp
  file_shapes.cpp
  files.cpp
  flags.cpp
  kernel.cpp
  main.cpp
  map_image.cpp
  print.cpp
  product.cpp
  product_list.cpp
  progress_bar.cpp
  report.cpp
  run.cpp
  selftest.cpp
  selftest/gemm_cases.cpp
  selftest/paths.cpp
  selftest/routine_cases.cpp
  selftest/runner.cpp
  selftest/speed_cases.cpp
  selftest/summary.cpp
  suites.cpp
  tune.cpp
  tune/search.cpp
  tune/summary.cpp
  tune/tasks.cpp
  tune/trials.cpp
  workload.cpp)
target_include_directories(clgemm-cli SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${CLGEMM_FFI_DIR})
target_link_libraries(
  clgemm-cli PRIVATE clgemm clgemm_exercise clgemm_report clgemm_matrix_io clgemm_opencl clgemm_records
                     clgemm_reference clgemm_runtime CLI11::CLI11 nlohmann_json::nlohmann_json PNG::PNG
                     ${CLGEMM_FFI_LIBRARY})
# The arithmetic is elsewhere; optimising this code further only slows the build.
target_compile_options(clgemm-cli PRIVATE $<$<CONFIG:Release>:-O1>)
# It alone needs CLI11, in which the analyser sees a false leak when it reads a whole unit.
set_source_files_properties(arguments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(CLGEMM_INSTALL)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(clgemm-cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
endif()
