find_package(PNG REQUIRED) # An imported target is seen only in the folder that finds it.
clgemm_add_tests(cli SOURCES cache_test.cpp check_test.cpp cli_test.cpp coded_files_test.cpp facts_test.cpp
                             files_test.cpp
                             host_test.cpp intel_peers_test.cpp memory_test.cpp models_test.cpp range_test.cpp
                             released_test.cpp routine_test.cpp selftest_test.cpp suite_test.cpp
                             text_test.cpp traces_test.cpp verdict_test.cpp
                 LIBRARIES clgemm_exercise clgemm_matrix_io nlohmann_json::nlohmann_json PNG::PNG)
target_compile_definitions(test_cli PRIVATE CLGEMM_CLI="$<TARGET_FILE:clgemm-cli>")
target_compile_definitions(test_cli PRIVATE CLGEMM_WRONG_RESULTS="${CMAKE_CURRENT_SOURCE_DIR}/wrong-results")
target_compile_definitions(test_cli PRIVATE CLGEMM_DEVICES_DIR="${PROJECT_SOURCE_DIR}/devices")
add_dependencies(test_cli clgemm-cli clgemm_blas)

add_library(fake_cuda MODULE fake_cuda.cpp)
target_link_libraries(fake_cuda PRIVATE clgemm_core)
target_compile_definitions(test_cli PRIVATE CLGEMM_FAKE_CUDA="$<TARGET_FILE:fake_cuda>")
add_dependencies(test_cli fake_cuda)

add_library(fake_intel MODULE fake_intel.cpp)
target_link_libraries(fake_intel PRIVATE clgemm_core)
target_compile_definitions(test_cli PRIVATE CLGEMM_FAKE_INTEL="$<TARGET_FILE:fake_intel>")
add_dependencies(test_cli fake_intel)

add_library(fake_ggml MODULE fake_ggml.cpp)
target_link_libraries(fake_ggml PRIVATE clgemm_core)
target_compile_definitions(test_cli PRIVATE CLGEMM_FAKE_GGML="$<TARGET_FILE:fake_ggml>")
add_dependencies(test_cli fake_ggml)

add_library(renamed_device MODULE renamed_device.cpp)
target_link_libraries(renamed_device PRIVATE clgemm_opencl ${CMAKE_DL_LIBS})
target_compile_definitions(test_cli PRIVATE CLGEMM_RENAMED_DEVICE="$<TARGET_FILE:renamed_device>")
add_dependencies(test_cli renamed_device)

add_library(illegal_tiled MODULE illegal_tiled.cpp)
target_include_directories(illegal_tiled PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(illegal_tiled PRIVATE clgemm_opencl ${CMAKE_DL_LIBS})
target_compile_definitions(test_cli PRIVATE CLGEMM_ILLEGAL_TILED="$<TARGET_FILE:illegal_tiled>")
add_dependencies(test_cli illegal_tiled)

add_library(interrupter MODULE interrupter.cpp)
target_link_libraries(interrupter PRIVATE clgemm_opencl ${CMAKE_DL_LIBS})
target_compile_definitions(test_cli PRIVATE CLGEMM_INTERRUPTER="$<TARGET_FILE:interrupter>")
add_dependencies(test_cli interrupter)

clgemm_add_command_test("cli: the whole selftest passes" WIDE $<TARGET_FILE:clgemm-cli> selftest)
