add_library(test_host_trial STATIC trial.cpp)
target_include_directories(test_host_trial PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_host_trial PUBLIC clgemm_core ${CMAKE_DL_LIBS})

# It exports the OpenCL functions that it makes fail.
add_executable(test_host_client client.cpp)
target_link_libraries(test_host_client PRIVATE test_host_trial clgemm_blas clgemm_opencl
                                               Threads::Threads)

add_executable(test_host_errors errors.c)
target_link_libraries(test_host_errors PRIVATE clgemm_blas)

clgemm_add_tests(host SOURCES block_cache_test.cpp gain_test.cpp programs_test.cpp settings_test.cpp
                              tiling_test.cpp
                 LIBRARIES clgemm_host_device clgemm test_host_trial)
target_compile_definitions(test_host PRIVATE CLGEMM_HOST_BLAS="$<TARGET_FILE:clgemm_blas>"
                                             CLGEMM_HOST_CLIENT="$<TARGET_FILE:test_host_client>"
                                             CLGEMM_HOST_ERRORS="$<TARGET_FILE:test_host_errors>")
add_dependencies(test_host test_host_client test_host_errors)

# callers.sh builds these itself, in many forms. Here the compiler and the linters see them.
add_library(test_host_callers OBJECT callers/blas.c callers/loader.c callers/plugin.c)
function(clgemm_test_callers check title)
  clgemm_add_command_test("host: ${title}" ${CMAKE_CURRENT_SOURCE_DIR}/callers.sh
                          $<TARGET_FILE:clgemm_blas> ${CMAKE_C_COMPILER} ${check})
endfunction()
clgemm_test_callers(own "each plug-in's calls reach its own BLAS")
clgemm_test_callers(global "a global BLAS comes first where the dynamic linker would have it so")
clgemm_test_callers(unloading "a plug-in that takes another's place does not take its BLAS")
clgemm_test_callers(jumps "a call that returns to another object is right")
clgemm_test_callers(fixed "a program at a fixed address does not pass for a BLAS")
clgemm_test_callers(crowd "threads and forked children reach their own BLAS")
clgemm_test_callers(wide "integers of 64 bits are neither cut nor expected")
clgemm_test_callers(constructor "a plug-in may multiply while it is loaded or unloaded")
clgemm_test_callers(thin "small calls need only the C library")
clgemm_test_callers(runtime "a plug-in gets its own libstdc++ after a call on the device")
clgemm_test_callers(device_part "the device part is sought beside the real file, and may be missing")

set(outside ${CMAKE_CURRENT_SOURCE_DIR}/outside.sh $<TARGET_FILE:clgemm_blas>)
clgemm_add_command_test("host: the library exports level 3 and nothing else" ${outside} symbols)
foreach(letter s d c z)
  set(wide WIDE)
  if(letter STREQUAL d)
    unset(wide)
  endif()
  clgemm_add_command_test("host: Netlib's Fortran tester passes for ${letter}" ${wide} ${outside}
                          netlib ${letter})
  clgemm_add_command_test("host: Netlib's Fortran tester passes in tiles for ${letter}" WIDE
                          ${outside} netlib_in_tiles ${letter})
  clgemm_add_command_test("host: Netlib's CBLAS tester passes for ${letter}" WIDE ${outside}
                          netlib_cblas ${letter})
  clgemm_add_command_test("host: ScaLAPACK's PBLAS tester passes on four ranks for ${letter}" WIDE
                          ${outside} pblas ${letter})
endforeach()
clgemm_add_command_test("host: ScaLAPACK's LU passes on four ranks" WIDE ${outside} lu)
clgemm_add_command_test("host: hpcc passes on four ranks" WIDE ${outside} hpcc)
clgemm_add_command_test("host: NumPy gets right answers" WIDE ${outside} numpy)
