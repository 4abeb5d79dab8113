add_library(test_idle_blas SHARED idle_blas.cpp)

clgemm_add_tests(
  interfaces
  SOURCES interface.cpp process_test.cpp queue_test.cpp signatures.cpp values_test.cpp
          routines/cases.cpp routines/device_test.cpp routines/memory_test.cpp routines/queue_test.cpp
          routines/refusal_test.cpp routines/values_test.cpp
  LIBRARIES clgemm_test_rig clgemm_exercise clgemm_blas test_idle_blas clgemm_clblast clgemm_clBLAS
            clgemm_compat Threads::Threads)

# Hidden cases, by their tags. A runtime reads these variables only as it starts.
set(suite $<TARGET_FILE:test_interfaces>)
clgemm_add_command_test("interfaces: two devices may share a context" env
                        "POCL_DEVICES=pthread pthread" ${suite} [two_devices])
foreach(items 1 64)
  set(limited env POCL_MAX_WORK_GROUP_SIZE=${items} OCLGRIND_MAX_WGSIZE=${items} ${suite})
  clgemm_add_command_test("interfaces: GEMM keeps to work-groups of ${items}" ${limited} [limited_gemm])
  clgemm_add_command_test("interfaces: every routine keeps to work-groups of ${items}" WIDE ${limited}
                          [limited_routines])
endforeach()
clgemm_add_command_test("interfaces: every routine reaches past index 2^31" WIDE ${suite} [far])

add_executable(test_unload_library unload.c)
target_include_directories(test_unload_library PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_unload_library PRIVATE clgemm_opencl ${CMAKE_DL_LIBS})
add_dependencies(test_unload_library clgemm_blas test_idle_blas)
set(unload $<TARGET_FILE:test_unload_library>)
clgemm_add_command_test("interfaces: a program may unload the host BLAS, and exit with no clean-up" env
                        CLGEMM_BLAS_THRESHOLD=0 ${unload} $<TARGET_FILE:clgemm_blas> $<TARGET_FILE:test_idle_blas>)
if(BUILD_SHARED_LIBS)
  clgemm_add_command_test("interfaces: a program may unload libclgemm, and exit with no clean-up" ${unload}
                          $<TARGET_FILE:clgemm>)
endif()
